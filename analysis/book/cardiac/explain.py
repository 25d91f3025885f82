"""SHAP values: how much each variable moves a patient's log-odds, for any fitted model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.columns import pick
from analysis.inputs import logit
from analysis.models.encoding import distinct_rows
from analysis.resources import DEFAULT_SEED

_LEFT_OUT = -1
_ROWS_PER_CALL = 1_000_000


@dataclass(frozen=True)
class Explanation:
    """A model's log-odds for some patients, split among its variables.

    Attributes
    ----------
    base
        The mean log-odds of the background patients.
    contributions
        A row per patient and a column per variable. `base` plus a row's sum is its `log_odds`.
    values
        The patients' values, in the same layout. A group of columns shows its first.
    kinds
        In the same layout, a code that is equal where patients agree on all of a group's columns.
    log_odds
        The model's output for each patient.
    """

    base: float
    contributions: pd.DataFrame
    values: pd.DataFrame
    kinds: pd.DataFrame
    log_odds: pd.Series

    def ranking(self) -> pd.DataFrame:
        """Variables by mean absolute contribution, with its standard error and the largest.

        `interaction_share` is the part of the variance of a variable's contributions that lies
        among patients with the same value. It is 0 in a model that is additive in log-odds.
        """
        size = self.contributions.abs()
        within = {
            name: (part - part.groupby(self.kinds[name]).transform("mean")).var()
            for name, part in self.contributions.items()
        }
        table = pd.DataFrame(
            {
                "importance": size.mean(),
                "se": size.sem(),
                "largest": size.max(),
                "interaction_share": pd.Series(within) / self.contributions.var(),
            }
        )
        return table.sort_values("importance", ascending=False).reset_index(names="variable")


def explain(
    predict: Callable[[pd.DataFrame], ArrayLike],
    patients: pd.DataFrame,
    background: pd.DataFrame,
    variables: Sequence[str] | Mapping[str, Sequence[str]],
    permutations: int = 1,
    seed: int = DEFAULT_SEED,
) -> Explanation:
    """Explain a model's log-odds with shap's permutation explainer.

    The model is only ever called, so an ensemble is explained as a whole. Adding up its
    members' SHAP values would be wrong, since a mean of risks is not additive in log-odds.

    Parameters
    ----------
    predict
        Takes a frame and returns risks, as a study's ``models[name].predict`` does.
    patients
        The rows to explain. Text, categories and blanks are all allowed.
    background
        The rows whose values stand in for a variable that is left out.
    variables
        Every column that the model reads. A mapping from names to groups of columns moves each
        group as one, which suits columns that record the same fact in different ways.
    permutations
        Orderings of the variables per patient, each run forwards and backwards. One is exact
        for a model with at most two-way interactions; the sum is exact for any model.
    seed
        Fixes the orderings.

    Examples
    --------
    >>> from scipy.special import expit
    >>> def model(frame):
    ...     is_emergency = frame["urgency"] == "emergency"
    ...     return expit(-3 + 0.05 * frame["age"] + 0.7 * is_emergency)
    >>> usual = pd.DataFrame({"age": [50, 70], "urgency": "elective"})
    >>> patient = pd.DataFrame({"age": [80], "urgency": "emergency"})
    >>> explain(model, patient, usual, ["age", "urgency"]).contributions.round(6)
       age  urgency
    0  1.0      0.7
    """
    if patients.empty or background.empty:
        raise ValueError("SHAP needs at least one patient and one background row.")
    groups = variables if isinstance(variables, Mapping) else {name: [name] for name in variables}
    rows = pd.concat([patients, background], ignore_index=True)
    blocks = [pick(rows, columns) for columns in groups.values()]
    # shap masks numbers only, so a value is coded as the first row that holds it.
    codes = np.column_stack([_first_row_alike(block) for block in blocks])
    explained, reference = codes[: len(patients)], codes[len(patients) :]

    def mean_log_odds(partial: np.ndarray) -> np.ndarray:
        filled = np.where(partial[:, None] == _LEFT_OUT, reference, partial[:, None])
        distinct, inverse = distinct_rows(filled.reshape(-1, len(groups)))
        parts = [
            block.iloc[places].reset_index(drop=True)
            for block, places in zip(blocks, distinct.T.astype(int), strict=True)
        ]
        log_odds = logit(np.asarray(predict(pd.concat(parts, axis=1)), dtype=float))
        return log_odds[inverse].reshape(len(partial), -1).mean(axis=1)

    # shap asks about one patient at a time, and each call to a model is slow. So a first pass
    # only collects the questions, and a second gets answers that were computed in bulk.
    asked: list[np.ndarray] = []

    def collect(partial: np.ndarray) -> np.ndarray:
        asked.append(partial.copy())
        return np.zeros(len(partial))

    def look_up(partial: np.ndarray) -> np.ndarray:
        return np.array([answers[tuple(row)] for row in partial])

    _permute(collect, explained, permutations, seed)
    questions = np.unique(np.vstack(asked), axis=0)
    batches = np.array_split(questions, 1 + len(questions) * len(reference) // _ROWS_PER_CALL)
    worth = np.concatenate([mean_log_odds(batch) for batch in batches])
    answers = dict(zip(map(tuple, questions), worth, strict=True))
    found = _permute(look_up, explained, permutations, seed)
    shown = pick(patients, [columns[0] for columns in groups.values()])
    return Explanation(
        base=float(found.base_values[0]),
        contributions=pd.DataFrame(found.values, index=patients.index, columns=list(groups)),
        values=shown.set_axis(list(groups), axis="columns"),
        kinds=pd.DataFrame(explained, patients.index, list(groups)).astype(int),
        log_odds=pd.Series(logit(np.asarray(predict(patients), dtype=float)), patients.index),
    )


def _permute(
    worth: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, permutations: int, seed: int
) -> Any:
    import shap

    def leave_out(mask: np.ndarray, row: np.ndarray) -> np.ndarray:
        return np.where(mask, row, _LEFT_OUT)[None]

    evaluations = permutations * (2 * rows.shape[1] + 1)
    return shap.PermutationExplainer(worth, leave_out, seed=seed)(
        rows, max_evals=evaluations, batch_size=evaluations, main_effects=False, silent=True
    )


def _first_row_alike(block: pd.DataFrame) -> np.ndarray:
    kinds = block.groupby(list(block), dropna=False, sort=False).ngroup().to_numpy()
    return np.unique(kinds, return_index=True)[1][kinds].astype(np.float32)
