"""Which rows each fit may see."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from analysis.study.patients.rows import CROSS_FIT, HOLDOUT, TRAIN, Cohort, Patients

FOLDS = 5
# Above this many rows, fewer fits estimate log loss well enough to choose by.
LARGE = 50_000
FOLDS_IF_LARGE = 3
FEWEST_EVENTS = 10

HELD_OUT, ALWAYS_FITTED = -1, -2

LeftOut = frozenset[int]
NOTHING: LeftOut = frozenset()


@dataclass(frozen=True)
class Folds:
    """A fold for each row outside the training period. A fit is named by the folds it leaves out.

    Under cross-fitting, the folds other than the one being judged serve as its inner folds, so
    the fit that leaves out two folds is made once and used for both.
    """

    labels: np.ndarray
    cross_fitted: bool

    @property
    def numbers(self) -> list[int]:
        """The folds that are validated on."""
        return list(range(self.labels.max() + 1))

    @property
    def fits(self) -> list[LeftOut]:
        """Every fit that the study needs."""
        sizes = (0, 1, 2) if self.cross_fitted else (0, 1)
        return [frozenset(out) for size in sizes for out in combinations(self.numbers, size)]

    def seen(self, left_out: LeftOut) -> np.ndarray:
        """The rows that a fit is made on."""
        return ~np.isin(self.labels, [HELD_OUT, *left_out])

    def unseen(self, left_out: LeftOut) -> np.ndarray:
        """The rows that a fit predicts."""
        return np.isin(self.labels, list(left_out) or [HELD_OUT])


def make_folds(cohort: Cohort, seed: int) -> Folds:
    """Divide the fitting rows. Nothing about the holdout affects the division."""
    part = cohort.part[cohort.part != TRAIN]
    fitting = (part != HOLDOUT).to_numpy()
    in_cohort = (~cohort.part.isin([TRAIN, HOLDOUT])).to_numpy()
    patients = cohort.patients.take(in_cohort)
    events = int(patients.y.sum())
    if min(events, len(patients.y) - events) < FEWEST_EVENTS:
        raise ValueError(
            f"The fitting rows hold {events} events among {len(patients.y)} patients. At least "
            f"{FEWEST_EVENTS} with the event and {FEWEST_EVENTS} without are needed."
        )
    cross_fitted = bool((part == CROSS_FIT).all())
    labels = np.full(len(part), HELD_OUT)
    if len(patients.y) <= LARGE:
        labels[fitting] = _balanced(patients, FOLDS, seed)
    elif cohort.order is None:
        labels[fitting] = _balanced(patients, FOLDS_IF_LARGE, seed)
    else:
        labels[fitting] = _latest_third(cohort.order[in_cohort], seed)
    return Folds(labels, cross_fitted)


def _balanced(patients: Patients, count: int, seed: int) -> np.ndarray:
    """Folds with like event rates. Centres stay whole when there are enough of them."""
    # Slow to import, and a page that only reads a finished study has no need of it.
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    y, centres = patients.y, patients.design.get("cluster")
    if centres is not None and len(np.unique(centres[y == 1])) >= 2 * count:
        splits = StratifiedGroupKFold(count, shuffle=True, random_state=seed).split(y, y, centres)
    else:
        splits = StratifiedKFold(count, shuffle=True, random_state=seed).split(y, y)
    labels = np.empty(len(y), dtype=int)
    for number, (_, rows) in enumerate(splits):
        labels[rows] = number
    return labels


def _latest_third(order: np.ndarray, seed: int) -> np.ndarray:
    """One temporal split. Ties are broken at random, as a file may be sorted by outcome."""
    ranked = np.lexsort((np.random.default_rng(seed).random(len(order)), order))
    labels = np.full(len(order), ALWAYS_FITTED)
    labels[ranked[-(len(order) // FOLDS_IF_LARGE) :]] = 0
    return labels
