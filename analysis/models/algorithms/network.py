"""A small committee of neural networks."""

from itertools import pairwise

import numpy as np
from sklearn.neural_network import MLPClassifier

from analysis.models.algorithms.base import Learner, Rows, widened
from analysis.models.algorithms.calibration import FOLDS, calibrate, centred, folds
from analysis.models.frozen import parts as frozen
from analysis.models.frozen.parts import Model, Part

_HIDDEN = (90, 36)
_EPOCHS = 15
_PATIENCE = 3
_LEARNING_RATE = 0.003
_MIN_STEPS_PER_EPOCH = 16
_MAX_BATCH = 512
_ROWS_PER_CALL = 131_072


class NeuralNetwork(Learner):
    """Three networks, each stopped and calibrated on the third of the rows it did not see."""

    training = (
        "Three networks with ReLU layers of 90 and 36 units, each trained by Adam on two thirds "
        "of the rows for up to 15 epochs, and stopped and calibrated on the other third."
    )
    updating = "Training continues on the new rows, with stopping and calibration as before."

    def _train(self, rows: Rows) -> Model:
        rng = np.random.default_rng(self.seed)
        return _fit([_untrained(rows.matrix.shape[1], rng) for _ in range(FOLDS)], rows, rng)

    def _update(self, earlier: Model, rows: Rows) -> Model:
        return _fit(earlier["parts"], rows, np.random.default_rng(self.seed))


def _untrained(features: int, rng: np.random.Generator) -> Part:
    """Small weights and a silent output, so that stopping early leaves a smooth function."""
    layers = [
        {"slopes": rng.normal(0, inputs**-0.5, (inputs, units)), "biases": np.zeros(units)}
        for inputs, units in pairwise([features, *_HIDDEN, 1])
    ]
    layers[0]["slopes"] *= 0.3
    layers[-1]["slopes"] *= 0
    return {"kind": "network", "layers": layers}


def _fit(starts: list[Part], rows: Rows, rng: np.random.Generator) -> Model:
    fold = folds(rows, rng)
    parts, unseen = [], np.empty(len(fold))
    for number, start in enumerate(starts):
        part, unseen[fold == number] = _descend(start, rows, fold == number, rng)
        parts.append(part)
    intercept, (slope,) = calibrate(unseen[:, None], rows)
    parts = [part | {"weight": slope / FOLDS} for part in parts]
    return centred({"intercept": intercept, "parts": parts}, rows)


def _descend(
    start: Part, rows: Rows, is_held: np.ndarray, rng: np.random.Generator
) -> tuple[Part, np.ndarray]:
    """The network at the epoch that suits the held rows best, and its log-odds for them."""
    held, fitting = rows.matrix[is_held], np.flatnonzero(~is_held)
    network = _library_network(start, rows, fitting, rng)
    history: list[float] = []
    for epoch in range(_EPOCHS):
        for batch in np.array_split(rng.permutation(fitting), 1 + len(fitting) // _ROWS_PER_CALL):
            network.partial_fit(rows.matrix[batch], rows.y[batch], rows.weights[batch])
        part = as_part(network)
        log_odds = frozen.output(part, held)
        loss = rows.loss(log_odds, is_held)
        if not history or loss < min(history):
            best = part, log_odds
        history.append(loss)
        if epoch - np.argmin(history) >= _PATIENCE:
            break
    return best


def _library_network(
    start: Part, rows: Rows, fitting: np.ndarray, rng: np.random.Generator
) -> MLPClassifier:
    """scikit-learn's network with the weights of `start`, moved to these rows' event rate."""
    batch = int(np.clip(len(fitting) // _MIN_STEPS_PER_EPOCH, 1, _MAX_BATCH))
    network = MLPClassifier(
        _HIDDEN,
        # scikit-learn divides the penalty by the batch. This is a unit normal prior on all rows.
        alpha=batch / len(fitting),
        learning_rate_init=_LEARNING_RATE,
        batch_size=batch,
        shuffle=False,
        random_state=int(rng.integers(2**31)),
    )
    # scikit-learn creates its arrays at the first step, and only then can they be overwritten.
    first = fitting[:batch]
    network.partial_fit(rows.matrix[first], rows.y[first], classes=[0, 1])
    for slopes, biases, layer in zip(
        network.coefs_, network.intercepts_, start["layers"], strict=True
    ):
        slopes[:], biases[:] = widened(layer["slopes"], len(slopes)), layer["biases"]
    sample = rng.permutation(fitting)[:_ROWS_PER_CALL]
    odds = np.exp(frozen.output(as_part(network), rows.matrix[sample]).clip(-30, 30))
    mean_risk = np.average(odds / (1 + odds), weights=rows.weights[sample])
    network.intercepts_[-1] += rows.log_odds - np.log(mean_risk / (1 - mean_risk))
    return network


def as_part(network: MLPClassifier) -> Part:
    """A copy of a network's weights as plain data."""
    layers = zip(network.coefs_, network.intercepts_, strict=True)
    return {
        "kind": "network",
        "layers": [{"slopes": slopes.copy(), "biases": biases.copy()} for slopes, biases in layers],
    }
