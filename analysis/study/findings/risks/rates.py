"""The share of some patients who have some trait, under the study's design."""

import numpy as np

from analysis.inference.bootstrap.spread import Bootstrap
from analysis.target import Target

LIMITS = ["estimate", "lower", "upper"]


def rate(
    target: Target, has: np.ndarray, among: np.ndarray, weights: np.ndarray | None = None
) -> dict[str, float]:
    """The weighted share of the rows `among` that `has`, with Wilson's 95% interval.

    Where patients are weighted or clustered, the interval is for the number of independent
    patients that would be as precise. Censoring weights are taken as known.

    >>> y = np.array([1] * 2 + [0] * 8)
    >>> [round(value, 4) for value in rate(Target(y), y, y >= 0).values()]
    [0.2, 0.0567, 0.5098]
    """
    weights = (target.row_weights if weights is None else weights) * among
    if not weights.any():
        return dict.fromkeys(LIMITS, np.nan)
    weights = weights / weights.sum()
    share = float(weights @ has)
    errors, size = weights * (has - share), 1 / (weights @ weights)
    if target.prevalence is not None:
        # The numbers of cases and controls are fixed by design, and add no noise.
        errors -= (np.bincount(target.y, errors) / np.bincount(target.y))[target.y]
    variances, reach = [errors @ errors], Bootstrap(target, 0, 0).reach()
    if target.cluster is not None:
        totals = np.bincount(target.cluster, errors)
        variances.append(totals @ totals * len(totals) / max(len(totals) - 1, 1))
    if max(variances) > 1e-20:
        size = share * (1 - share) / max(variances)
    pull = reach**2 / size
    margin = np.sqrt(pull * max(share * (1 - share), 0) + pull**2 / 4)
    lower, upper = np.clip((share + pull / 2 + np.array([-margin, margin])) / (1 + pull), 0, 1)
    return {"estimate": share, "lower": float(lower), "upper": float(upper)}
