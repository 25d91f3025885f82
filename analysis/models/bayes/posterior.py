"""Logistic regression with independent normal priors: its density, slope and mode."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from analysis.metrics.logistic import newton
from analysis.models.encoding import blocks

_MAX_STEPS = 100
_TOLERANCE = 1e-9
_CELLS = 65_536
_NO_PEAK = "The posterior has no clear peak. Narrow the priors or rescale the terms."


@dataclass(frozen=True)
class Posterior:
    """The posterior of an intercept followed by a slope for each column of `matrix`.

    A row stands for `totals` patients, of whom `events` had the event. Either may be fractional.
    """

    matrix: np.ndarray
    events: np.ndarray
    totals: np.ndarray
    prior_mean: np.ndarray
    prior_sd: np.ndarray
    offset: np.ndarray | None = None

    def log_density(self, points: np.ndarray) -> np.ndarray:
        """The log density, up to a constant, at each row of `points`."""
        density = -0.5 * (((points - self.prior_mean) / self.prior_sd) ** 2).sum(axis=1)
        for rows in blocks(len(self.matrix)):
            terms = self._terms(rows)
            step = _CELLS // len(terms)
            for start in range(0, len(points), step):
                batch = slice(start, start + step)
                z = self._log_odds(points[batch], terms, rows)
                density[batch] += z @ self.events[rows] - _softplus(z) @ self.totals[rows]
        return density

    def gradient(self, points: np.ndarray) -> np.ndarray:
        """The gradient of the log density at each row of `points`."""
        gradient = (self.prior_mean - points) / self.prior_sd**2
        for rows in blocks(len(self.matrix)):
            terms = self._terms(rows)
            risks = 0.5 + 0.5 * np.tanh(0.5 * self._log_odds(points, terms, rows))
            residuals = self.events[rows] - risks * self.totals[rows]
            gradient[:, 0] += residuals.sum(axis=1)
            gradient[:, 1:] += residuals @ terms
        return gradient

    def information(self, point: np.ndarray) -> np.ndarray:
        """Minus the second derivatives of the log density."""
        information = np.diag(self.prior_sd**-2.0)
        for rows in blocks(len(self.matrix)):
            terms = self._terms(rows)
            risks = special.expit(self._log_odds(point[None], terms, rows)[0])
            root = np.sqrt(self.totals[rows] * risks * (1 - risks))
            scaled = np.column_stack([root, terms * root[:, None]])
            information += scaled.T @ scaled
        return information

    def mode(self) -> np.ndarray:
        """The most probable coefficients, by Newton's method with step halving."""
        starts = np.array([self.prior_mean, 0 * self.prior_mean])
        densities = self.log_density(starts)
        point, here = starts[densities.argmax()], (densities.max(),)
        return newton(point, here, self._survey, self._advance, _MAX_STEPS, _NO_PEAK)

    def _survey(self, point: np.ndarray) -> tuple[float]:
        return (self.log_density(point[None])[0],)

    def _advance(self, point: np.ndarray, _: object) -> tuple[np.ndarray, np.ndarray | None]:
        gradient = self.gradient(point[None])[0]
        step = np.linalg.solve(self.information(point), gradient)
        return step, point + step if step @ gradient < _TOLERANCE else None

    def _terms(self, rows: slice) -> np.ndarray:
        return self.matrix[rows].astype(float, copy=False)

    def _log_odds(self, points: np.ndarray, terms: np.ndarray, rows: slice) -> np.ndarray:
        z = points[:, 1:] @ terms.T
        z += points[:, :1]
        if self.offset is not None:
            z += self.offset[rows]
        return z


def whole_patients(y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
    """Weights that average 1 among events and among the rest, and what that adds to the log-odds.

    The likelihood then holds as much evidence as there are patients, whatever the scale of the
    weights, and every case in a case-control sample counts in full.

    Examples
    --------
    >>> y = np.array([1, 0, 0])
    >>> weights, tilt = whole_patients(y, np.array([1.0, 10, 30]))
    >>> weights.tolist(), round(float(np.exp(tilt)))
    ([1.0, 0.5, 1.5], 20)
    """
    counts = np.bincount(y[weights > 0], minlength=2)
    if not counts.all():
        return weights * counts.sum() / weights.sum(), 0.0
    means = np.bincount(y, weights) / counts
    return weights / means[y], float(np.log(means[0] / means[1]))


def _softplus(z: np.ndarray) -> np.ndarray:
    """log(1 + exp(z)), several times faster than `np.logaddexp`."""
    if z.max() > 700:
        return np.logaddexp(0, z)
    result = np.exp(z)
    result += 1
    return np.log(result, out=result)
