"""A class-weighted support vector machine on random Fourier features."""

import numpy as np
from sklearn.linear_model import SGDClassifier

from analysis.models.algorithms.base import Rows
from analysis.models.algorithms.calibration import FOLDS, BlendedLearner, folds
from analysis.models.encoding import blocks
from analysis.models.frozen import parts as frozen
from analysis.models.frozen.parts import Part

_FEATURES = 384
_GAMMA = 0.2
_C = 4.0
_STEP = 0.7
_MIN_STEPS = 40_000
_EPOCHS = (2, 40)


class WeightedSVM(BlendedLearner):
    """An SVM with a Gaussian kernel, approximated so that no patient is a support vector."""

    training = (
        "Hinge loss with balanced class weights on 384 random Fourier features. Three machines "
        "are each fitted to two thirds of the rows, and mapped to risks on the other third."
    )
    updating = (
        "New machines are fitted to the new rows, and a logistic regression on their held-out "
        "margins blends them with the first."
    )

    def _grow(self, rows: Rows) -> tuple[Part, np.ndarray]:
        """The mean of the machines, and each row's margin from the one that did not see it."""
        rng = np.random.default_rng([self.seed, len(rows.y)])
        size, features = rows.matrix.shape
        variance = sum(float(term.var()) for term in rows.matrix.T) or 1.0
        spread = np.sqrt(2 * _GAMMA / variance)
        frequencies = rng.normal(0, spread, (features, _FEATURES)).astype(np.float32)
        phases = rng.uniform(0, 2 * np.pi, _FEATURES).astype(np.float32)
        balanced = rows.weights * (size / 2 / np.bincount(rows.y))[rows.y]
        fold = folds(rows, rng)

        def expand(batch: np.ndarray | slice) -> np.ndarray:
            return frozen.fourier_features(rows.matrix[batch], frequencies, phases)

        # Centring removes the one large direction that all rows share, which slows the descent.
        centre = expand(rng.permutation(size)[:4096]).mean(axis=0)
        machines = [_machine(rows, self.seed) for _ in range(FOLDS)]
        for _ in range(int(np.clip(_MIN_STEPS // size, *_EPOCHS))):
            order = rng.permutation(size)
            for batch in np.array_split(order, len(list(blocks(size)))):
                expanded = expand(batch) - centre
                for number, machine in enumerate(machines):
                    seen = fold[batch] != number
                    chosen = batch[seen]
                    machine.partial_fit(expanded[seen], rows.y[chosen], [0, 1], balanced[chosen])
        slopes = np.array([machine.coef_[0] for machine in machines], dtype=float)
        margins = np.empty(size)
        for block in blocks(size):
            every = (expand(block) - centre) @ slopes.T
            margins[block] = np.take_along_axis(every, fold[block, None], axis=1)[:, 0]
        mean = slopes.mean(axis=0)
        part = {"kind": "fourier", "frequencies": frequencies, "phases": phases, "slopes": mean}
        return part, margins + centre @ mean


def _machine(rows: Rows, seed: int) -> SGDClassifier:
    return SGDClassifier(
        alpha=1 / (_C * 2 * rows.rarer),
        learning_rate="constant",
        eta0=_STEP * 2 * rows.rarer / len(rows.y),
        average=True,
        shuffle=False,
        random_state=seed,
    )
