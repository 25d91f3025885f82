"""Unpenalised logistic regression, light enough for hot loops."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.threads import one_thread

_MAX_STEPS = 60
_MAX_HALVINGS = 60
_LOG_ODDS_TOLERANCE = 1e-8
_SINGULAR = 1e-12
# So many patients' intermediate values stay in the processor's cache.
_ROWS_AT_ONCE = 2**14


@dataclass(frozen=True)
class LogisticFit:
    """A maximum likelihood fit. `covariance` is the inverse of the information matrix."""

    coefficients: np.ndarray
    covariance: np.ndarray
    log_likelihood: float


@one_thread()
def fit_logistic(X: Any, y: Any, weights: Any = None, offset: Any = None) -> LogisticFit:
    """Fit by Newton's method, halving any step that lowers the likelihood.

    Parameters
    ----------
    X : array-like, patients by terms
        No intercept is added.
    y : array-like
        Outcomes as 0 and 1.
    weights, offset : array-like, optional
        A weight counts as that many copies of the row. The offset is added to the log-odds.

    Raises
    ------
    ValueError
        If the terms are collinear or separate the outcomes, so that no finite fit exists.

    Examples
    --------
    >>> fit = fit_logistic(np.ones((4, 1)), [0, 0, 0, 1])
    >>> np.exp(fit.coefficients).round(4).tolist()
    [0.3333]
    """
    sign = 2 * np.asarray(y, dtype=float) - 1
    # With the outcome's sign folded in, a margin is the log-odds of what happened.
    terms = np.multiply(np.asarray(X, dtype=float).reshape(len(sign), -1).T, sign, order="C")
    weights = np.ones(len(sign)) if weights is None else np.asarray(weights, dtype=float)
    margin = np.zeros(len(sign)) if offset is None else sign * np.asarray(offset, dtype=float)
    if not (np.isfinite(terms).all() and np.isfinite(margin).all()):
        raise ValueError("The logistic regression was given missing or infinite values.")

    coefficients = np.zeros(len(terms))
    log_likelihood, score, information = _likelihood(terms, margin, weights)
    for _ in range(_MAX_STEPS):
        covariance = _inverse(information)
        if covariance is None:
            break
        step = covariance @ score
        change = step @ terms
        if max(change.max(), -change.min()) < _LOG_ODDS_TOLERANCE:
            return LogisticFit(coefficients + step, covariance, log_likelihood)
        floor = log_likelihood - 1e-12 * abs(log_likelihood)
        for _ in range(_MAX_HALVINGS):
            moved = margin + change
            log_likelihood, score, information = _likelihood(terms, moved, weights)
            if log_likelihood >= floor:
                break
            step, change = step / 2, change / 2
        coefficients, margin = coefficients + step, moved
    raise ValueError(
        "The logistic regression has no finite fit: the outcome has one class, or the "
        "predictors are constant, collinear or separate the outcomes perfectly."
    )


def _likelihood(
    terms: np.ndarray, margins: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The log-likelihood, its gradient and the information matrix."""
    total, score, information = 0.0, np.zeros(len(terms)), np.zeros((len(terms), len(terms)))
    for start in range(0, len(margins), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        part, margin, weight = terms[:, rows], margins[rows], weights[rows]
        odds = np.exp(-np.abs(margin))
        larger = 1 / (1 + odds)
        smaller = odds * larger
        total += float(weight @ (np.minimum(margin, 0) - np.log1p(odds)))
        score += part @ (weight * np.where(margin > 0, smaller, larger))
        information += (part * (weight * larger * smaller)) @ part.T
    return total, score, information


def _inverse(information: np.ndarray) -> np.ndarray | None:
    """The inverse, or None if singular, judged apart from the units of the terms."""
    scale = np.sqrt(information.diagonal())
    if not (scale > 1e-100).all():
        return None
    units = scale[:, None] * scale
    values, vectors = np.linalg.eigh(information / units)
    return None if (values < _SINGULAR).any() else (vectors / values) @ vectors.T / units
