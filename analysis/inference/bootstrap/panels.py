"""Calibration regressions for many resamples, without going back to the patients.

Within a narrow panel of log-odds, the logistic function matches a polynomial to about ten
digits. So a panel's patients can be replaced by weights on a few Chebyshev nodes, found from
their power sums, and Newton's method runs on those nodes alone.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit

from analysis.inference.bootstrap.kernel import POWERS
from analysis.threads import one_thread

_NODES = np.polynomial.chebyshev.chebpts1(POWERS)
_POWER_SUMS_TO_WEIGHTS = np.linalg.inv(np.vander(_NODES, increasing=True))
# In units of fitted log-odds: a panel's width, and the most at which it is still accurate.
_WIDTH = 1.0
_WIDEST = 1.6
_MAX_STEPS = 8
_SINGULAR = 1e-6
# Newton's method doubles the correct digits with the step that passes this test.
_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Panels:
    """The panels that hold any patient. `bounds` are their places among the sorted patients."""

    bounds: np.ndarray
    centres: np.ndarray
    radius: float

    @classmethod
    def covering(cls, sorted_log_odds: np.ndarray, slope: float) -> Self:
        width = _WIDTH / float(np.fmax(1, abs(slope)))
        numbers = np.floor(sorted_log_odds / width)
        starts = np.flatnonzero(np.append(True, numbers[1:] > numbers[:-1]))
        return cls(np.append(starts, len(numbers)), (numbers[starts] + 0.5) * width, width / 2)

    @one_thread()
    def fit(self, moments: np.ndarray, observed: np.ndarray, start: np.ndarray) -> np.ndarray:
        """The coefficients of `calibration_fit` in each resample, NaN where not to be trusted.

        `observed` holds the weight of the cases and the sum of their log-odds. The length of
        `start`, the full sample's coefficients, says whether the slope is fitted.
        """
        weights = moments.transpose(2, 0, 1).reshape(-1, POWERS) @ _POWER_SUMS_TO_WEIGHTS
        weights = weights.reshape(-1, len(self.centres), POWERS)
        first = np.array([0.0, 1.0])
        first[: len(start)] += start
        with_slope = len(start) == 2
        line = _newton(weights, self.centres, self.radius * _NODES, observed, first, with_slope)
        line[:, ~(np.abs(line[1]) * 2 * self.radius < _WIDEST)] = np.nan
        line[1] -= 1
        return line[: len(start)]


@njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract"})
def _newton(
    weights: np.ndarray,
    centres: np.ndarray,
    offsets: np.ndarray,
    observed: np.ndarray,
    first: np.ndarray,
    with_slope: bool,
) -> np.ndarray:
    """Each resample's intercept and slope, or NaN if they do not settle.

    A node lies at a panel's centre plus an offset, so its odds against the event are the product
    of two factors, and few exponentials are needed.
    """
    line = np.full((2, len(weights)), np.nan)
    at_offsets = np.empty(len(offsets))
    for resample in range(len(weights)):
        intercept, slope = first[0], first[1]
        for number in range(_MAX_STEPS):
            if with_slope or number == 0:
                for node in range(len(offsets)):
                    at_offsets[node] = np.exp(-slope * offsets[node])
            score, slope_score = observed[0, resample], observed[1, resample]
            variance = cross = square = 0.0
            for panel, centre in enumerate(centres):
                at_centre = np.exp(-intercept - slope * centre)
                for node in range(len(offsets)):
                    log_odds, risk = centre + offsets[node], 1 / (1 + at_centre * at_offsets[node])
                    expected = weights[resample, panel, node] * risk
                    information = expected * (1 - risk)
                    score -= expected
                    slope_score -= expected * log_odds
                    variance += information
                    cross += information * log_odds
                    square += information * log_odds * log_odds
            step, slope_step = score / variance, 0.0
            if with_slope:
                determinant = variance * square - cross**2
                if not determinant > _SINGULAR * variance * square:
                    break
                step = (square * score - cross * slope_score) / determinant
                slope_step = (variance * slope_score - cross * score) / determinant
            intercept, slope = intercept + step, slope + slope_step
            if abs(step) < _TOLERANCE and abs(slope_step) < _TOLERANCE:
                line[0, resample], line[1, resample] = intercept, slope
                break
    return line
