"""Updating one model to local patients."""

from typing import Any, Literal, Unpack

import numpy as np

from analysis.inputs import Design, checked_target, logit, warn_of_clipping
from analysis.models.fitting import Outcomes
from analysis.models.formula import Update, bare_score, only_column

Method = Literal["intercept", "recalibrate", "score"]


def update(y: Any, risk: Any, method: Method = "recalibrate", **design: Unpack[Design]) -> Update:
    """Fit an update of one model by unpenalised logistic regression.

    Parameters
    ----------
    y : array-like
        The outcome.
    risk : array-like
        The model's risks or, for ``method="score"``, its points.
    method : {"recalibrate", "intercept", "score"}
        Refit the intercept and slope on the log-odds, refit the intercept alone, or map a bare
        score to risk.
    **design
        See `analysis.inputs.Design`. With `prevalence`, the result gives the population's risks.

    Returns
    -------
    Update
        With `.intercept`, `.slope` and `.predict(risk)`.

    Examples
    --------
    >>> fitted = update([0, 0, 0, 1], [0.5, 0.5, 0.5, 0.5], method="intercept")
    >>> fitted.predict([0.5]).round(6).tolist()
    [0.25]
    """
    if method not in ("intercept", "recalibrate", "score"):
        raise ValueError(f"`method` is 'intercept', 'recalibrate' or 'score', not {method!r}.")
    if method == "score":
        target, points = checked_target(y, risk, **design)
        return fit_update(Outcomes.of(target), bare_score(points), "score")
    outcomes, risks = Outcomes.checked(y, risk, **design)
    warn_of_clipping(risks)
    return fit_update(outcomes, only_column(risks), method)


def fit_update(outcomes: Outcomes, values: np.ndarray, method: Method) -> Update:
    """As `update`, for inputs that have been checked."""
    of_score = method == "score"
    x = values if of_score else logit(values)
    if method == "intercept" or np.ptp(x[outcomes.weights > 0]) == 0:
        slope = 0.0 if of_score else 1.0
        intercept, _ = outcomes.regress(np.empty((len(x), 0)), offset=slope * x)
    else:
        intercept, (slope,) = outcomes.regress(x[:, None])
    return Update(intercept=intercept, slope=slope, of_score=of_score)
