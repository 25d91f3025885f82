"""Blocks of resamples, and what NumPy can do with them before anything is compiled.

Loading the compiled loops takes longer than a small bootstrap does, and compiling them far longer.
So `kernel` is imported only where it is called.
"""

from typing import Any, NamedTuple

import numpy as np

# A patient's counts in so many resamples fill one cache line.
LANES = 64
POWERS = 10
# The rows of the sums.
CASES, CONTROLS, EXPECTED, CONCORDANT, SQUARED_ERROR, LOSS, CASE_LOG_ODDS = range(7)
CACHE_LINE = 64


class Patients(NamedTuple):
    """One model's patients in order of risk. `unit` is a patient's row among the counts."""

    unit: np.ndarray
    is_case: np.ndarray
    weights: np.ndarray
    risks: np.ndarray
    log_odds: np.ndarray
    losses: np.ndarray


class Table:
    """Each unit's part in the sums of `kernel.walk`, so that a walk is a product of matrices.

    Concordance is no sum over units, and the case's log-odds serve only the fits: both are NaN.
    """

    def __init__(self, patients: Patients, stops: np.ndarray, units: int) -> None:
        unit, is_case, weights, risks, _, losses = patients
        stretches = len(stops) - 1
        cases = weights * is_case
        by_stretch = cases, weights - cases, weights * risks
        overall = np.square(errors := is_case - risks, out=errors), losses
        if units == 1:
            parts = [np.add.reduceat(part, stops[:-1]) for part in by_stretch]
            parts += [np.einsum("i,i->", weights, part)[None] for part in overall]
        else:
            cell = np.repeat(np.arange(stretches) * units, np.diff(stops)) + unit
            parts = [np.bincount(cell, part, stretches * units) for part in by_stretch]
            unit = unit.astype(np.intp)
            parts += [np.bincount(unit, weights * part, units) for part in overall]
        self._parts = np.concatenate(parts).reshape(-1, units)

    def walk(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `kernel.walk`, for any number of lanes."""
        sums, lanes = self._parts @ counts.astype(float), counts.shape[1]
        at_stops = np.zeros((len(sums) // 3 + 1, 3, lanes))
        sums[:-2].reshape(3, -1, lanes).swapaxes(0, 1).cumsum(axis=0, out=at_stops[1:])
        totals = np.full((CASE_LOG_ODDS + 1, lanes), np.nan)
        totals[:CONCORDANT], totals[[SQUARED_ERROR, LOSS]] = at_stops[-1], sums[-2:]
        return totals, at_stops


def count_draws(counts: np.ndarray, bits: np.ndarray, totals: np.ndarray) -> None:
    """Exactly as `kernel.count_draws`, in twice the time."""
    lanes = np.repeat(np.arange(LANES, dtype=np.uint16), totals)
    cells = (bits[: len(lanes)] & (len(counts) - 1)) * LANES + lanes
    counts[:] = np.bincount(cells, minlength=counts.size).reshape(counts.shape)


def aligned_zeros(rows: int, dtype: Any) -> np.ndarray:
    """Rows of `LANES` zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(rows * LANES + CACHE_LINE, dtype)
    start = (CACHE_LINE - np.intp(spare.ctypes.data % CACHE_LINE)) // spare.itemsize
    return spare[start : start + rows * LANES].reshape(rows, LANES)
