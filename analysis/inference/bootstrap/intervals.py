"""Intervals and p-values from bootstrap replicates, which lie along the first axis."""

from math import ceil

import numpy as np
from scipy import special

from analysis.inputs import Sample
from analysis.metrics.definitions import Metric

ALPHA = 0.05
Z = float(special.ndtri(1 - ALPHA / 2))
# A sample with a single event loses it in more than this share of resamples.
_MOST_UNDEFINED = 0.25


def multiplier(sample: Sample, critical: np.ndarray | float = Z) -> np.ndarray | float:
    """How many bootstrap standard errors a 95% interval reaches either side of its estimate.

    With centres, the normal `critical` value becomes that of Student's t, and the bootstrap's
    variance is freed of its downward bias, both by the effective number of centres. In a
    case-control sample the smaller class plays that part.
    """
    if sample.cluster is None and sample.prevalence is None:
        return critical
    freedom = _degrees_of_freedom(sample)
    return -special.stdtrit(freedom, special.ndtr(-critical)) * inflation(sample)


def inflation(sample: Sample) -> float:
    """The factor that frees a bootstrap standard error of its downward bias."""
    if sample.cluster is None and sample.prevalence is None:
        return 1.0
    return float(np.sqrt(1 + 1 / _degrees_of_freedom(sample)))


def standard_error(values: np.ndarray, sample: Sample) -> np.ndarray:
    """The spread of the finite replicates, or NaN where it says nothing of sampling error."""
    is_finite = np.isfinite(values)
    count = is_finite.sum(axis=0)
    is_usable = (count > 1) & (count > (1 - _MOST_UNDEFINED) * len(values))
    if len(sample.y) < 2 or (sample.prevalence is not None and np.bincount(sample.y).min() < 2):
        is_usable &= False
    squares = (_centred(values) ** 2).sum(axis=0)
    return np.sqrt(squares / np.where(is_usable, count - 1, np.nan))


def single_interval(
    metric: Metric, estimates: np.ndarray, values: np.ndarray, sample: Sample, floors: np.ndarray
) -> np.ndarray:
    """Lower and upper 95% limits, stacked, for one measure. No error is below its floor."""
    sides = np.array([-1.0, 1.0]).reshape(2, *[1] * estimates.ndim)
    reach = multiplier(sample)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        values = np.log(values) if metric.scale == "log" else values
        error = np.maximum(standard_error(values, sample), floors)
        if metric.has_long_tail:
            reach = _lengthened(reach, sides * _skewness(values))
        spread = estimates * (1 - estimates)
        if metric.scale == "plain":
            return estimates + sides * reach * error
        if metric.scale == "log":
            return estimates * np.exp(sides * reach * error)
        if metric.scale == "logit":
            limits = special.expit(special.logit(estimates) + sides * reach * error / spread)
            return np.where(spread > 0, limits, estimates + 0 * error)
        # Wilson's interval, on the number of patients that would give the bootstrap's variance.
        weights = sample.row_weights[sample.y == (metric.scale == "share of cases")]
        size = np.where(error > 1e-12, spread / error**2, _effective_number(weights) + 0 * error)
        pull = reach**2 / size
        return (estimates + pull / 2 + sides * np.sqrt(pull * spread + pull**2 / 4)) / (1 + pull)


def widened_if_separated(limits: np.ndarray, aucs: np.ndarray, sample: Sample) -> np.ndarray:
    """The `limits` of `aucs`, with a bound in place of the empty interval around 0 or 1.

    If the sample holds k independent pairs of a case and a control, the chance that all are in
    order is AUC ** k. Perfect separation is no likelier than that.
    """
    is_perfect, is_reversed = aucs > 1 - 1e-12, aucs < 1e-12
    if not (is_perfect | is_reversed).any():
        return limits
    unit = np.arange(len(sample.y)) if sample.cluster is None else sample.cluster
    is_counted = sample.row_weights > 0
    pairs = min(len(np.unique(unit[is_counted & (sample.y == label)])) for label in (0, 1))
    bound = (ALPHA / 2) ** (1 / pairs)
    widened = [np.where(is_perfect, bound, limits[0]), np.where(is_reversed, 1 - bound, limits[1])]
    return np.where(np.isnan(limits), np.nan, widened)


def simultaneous_intervals(
    estimates: np.ndarray,
    values: np.ndarray,
    errors: np.ndarray,
    sample: Sample,
    has_long_tail: np.ndarray,
    floors: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Limits and p-values that hold jointly along the first axis of `estimates`.

    They refer each estimate to the largest standardised deviation in each resample, so an
    interval excludes 0 exactly when its p-value is below 0.05. An error of 0 marks an
    estimate that no resample can move. `has_long_tail` is that of each column's measure.
    An error below its floor is raised to it, once the critical value is known.
    """
    n_boot = len(values)
    unit = np.where(errors > 0, errors, np.inf)
    largest = np.sort((np.abs(_centred(values)) / unit).max(axis=1), axis=0)
    largest = np.asarray(multiplier(sample, largest))
    beyond = ceil(ALPHA * (n_boot + 1)) - 1
    critical = largest[-beyond] if beyond else np.nan
    skewness = _skewness(values) * has_long_tail
    errors = np.maximum(errors, floors)
    with np.errstate(divide="ignore", invalid="ignore"):
        statistics = np.where(estimates == 0, 0, np.abs(estimates) / errors)
    towards_zero = _lengthened(largest[:, None], -np.sign(estimates) * skewness)
    p_values = (1 + (towards_zero >= statistics).sum(axis=0)) / (n_boot + 1)
    return (
        estimates - _lengthened(critical, -skewness) * errors,
        estimates + _lengthened(critical, skewness) * errors,
        np.where(np.isnan(estimates + errors), np.nan, p_values),
    )


def _lengthened(reach: np.ndarray | float, skewness: np.ndarray) -> np.ndarray:
    """`reach`, with the Cornish-Fisher term of a studentised mean on the side of the long tail.

    A sample that lacks its share of rare large values has a low mean and a low standard error
    together. The other side is not shortened, since the skewness is itself uncertain.
    """
    return reach + np.maximum(skewness, 0) * (2 * reach**2 + 1) / 6


def _skewness(values: np.ndarray) -> np.ndarray:
    """That of the replicates, up to 1: the most for a resampled mean, when one patient rules it."""
    deviations = _centred(values)
    squares = deviations**2
    scale = squares.sum(axis=0) ** 1.5
    cubes = (squares * deviations).sum(axis=0) * np.sqrt(len(values))
    return np.clip(cubes / np.where(scale > 0, scale, 1), -1, 1)


def _centred(values: np.ndarray) -> np.ndarray:
    """Deviations from the mean of the finite replicates, and 0 for the others."""
    is_finite = np.isfinite(values)
    mean = values.sum(axis=0, where=is_finite) / np.maximum(is_finite.sum(axis=0), 1)
    return np.where(is_finite, values - mean, 0)


def _effective_number(sizes: np.ndarray) -> float:
    return sizes.sum() ** 2 / (sizes**2).sum()


def _degrees_of_freedom(sample: Sample) -> float:
    if sample.cluster is None:
        return max(np.bincount(sample.y).min() - 1, 1)
    return max(_effective_number(np.bincount(sample.cluster, sample.row_weights)) - 1, 1)
