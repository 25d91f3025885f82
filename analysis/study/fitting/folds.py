"""Which rows each fit may see."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from analysis.study.patients.rows import CROSS_FIT, HOLDOUT, TRAIN, Cohort
from analysis.target import Target

FOLDS = 5
# Above this many rows, fewer fits estimate log loss well enough to choose by.
LARGE = 50_000
FOLDS_IF_LARGE = 3
FEWEST_EVENTS = 10
# With fewer centres than this, their spread is too rough a guide to the noise.
FEWEST_CENTRES = 10

HELD_OUT = -1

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
    count = FOLDS if len(patients.y) <= LARGE else FOLDS_IF_LARGE
    labels[fitting] = _balanced(patients.target, count, seed)
    return Folds(labels, cross_fitted)


def independent_units(target: Target) -> np.ndarray:
    """Each row's centre if there are enough of them, and otherwise its patient, from 0."""
    centres = _centres(target)
    is_enough = centres is not None and len(np.unique(centres)) >= FEWEST_CENTRES
    return np.unique(centres, return_inverse=True)[1] if is_enough else _patients(target)


def _patients(target: Target) -> np.ndarray:
    return np.arange(len(target)) if target.patient is None else pd.factorize(target.patient)[0]


def _centres(target: Target) -> Any:
    """Each row's centre, if known. A patient seen in several stays with the first."""
    if target.centre is None:
        return None
    return pd.Series(target.centre).groupby(_patients(target)).transform("first").to_numpy()


def _balanced(target: Target, count: int, seed: int) -> np.ndarray:
    """Folds with like event rates. Patients stay whole, as do centres if there are enough."""
    # Slow to import, and a page that only reads a finished study has no need of it.
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    y, centres, unit = target.y, _centres(target), np.arange(len(target))
    if centres is not None and len(np.unique(centres[y == 1])) >= 2 * count:
        splits = StratifiedGroupKFold(count, shuffle=True, random_state=seed).split(y, y, centres)
    else:
        unit = _patients(target)
        y = np.bincount(unit, y) > 0
        splits = StratifiedKFold(count, shuffle=True, random_state=seed).split(y, y)
    labels = np.empty(len(y), dtype=int)
    for number, (_, rows) in enumerate(splits):
        labels[rows] = number
    return labels[unit]
