"""Whether a study has enough events to fit its models and to judge them."""

import numpy as np
import pandas as pd

from analysis.inputs import logit
from analysis.metrics.logistic import fit_logistic
from analysis.target import Target

# This many events fix the overall level of risk to within about a fifth.
FEWEST_EVENTS = 100
SHRINKAGE = 0.9
OPTIMISM = 0.05
MARGIN = 0.05
TARGET_WIDTHS = {"auc": 0.1, "oe_ratio": 0.2, "calibration_slope": 0.2}


def patients_to_fit(parameters: int, r_squared: float, rate: float) -> float:
    """The patients needed to fit a logistic regression, by the criteria of Riley et al. (2018).

    The largest of the sizes that keep expected shrinkage to 10%, optimism in Nagelkerke's
    R-squared to 0.05, and the margin of error of the event rate to 0.05.

    Parameters
    ----------
    parameters
        The number of candidate terms, without the intercept.
    r_squared
        The expected Cox-Snell R-squared.
    rate
        The share of patients with the event.

    Examples
    --------
    >>> patients_to_fit(24, r_squared=0.288, rate=0.174)
    662.0
    """
    if not r_squared > 0:
        return np.nan
    largest_r_squared = 1 - (rate**rate * (1 - rate) ** (1 - rate)) ** 2
    shrinkage = max(SHRINKAGE, r_squared / (r_squared + OPTIMISM * largest_r_squared))
    for_terms = parameters / ((shrinkage - 1) * np.log(1 - r_squared / shrinkage))
    return float(np.ceil(max(for_terms, (1.96 / MARGIN) ** 2 * rate * (1 - rate))))


def events_to_fit(fits: dict[str | None, tuple[int, np.ndarray]], r_squared: float) -> pd.DataFrame:
    """Events available and needed, from the parameters and outcomes of each `variable_set`.

    Riley's criteria fix the event rate only to within 0.05, which says little of a rare outcome. So
    `FEWEST_EVENTS` are always needed, and as many patients without the event.

    Examples
    --------
    >>> events_to_fit({None: (1, np.arange(1000) < 20)}, r_squared=0.1)["needed"].tolist()
    [100.0]
    """
    rows = []
    for name, (parameters, y) in fits.items():
        rate, events = y.mean(), int(y.sum())
        by_riley = patients_to_fit(parameters, r_squared, rate) * rate
        fewest = FEWEST_EVENTS * max(1, events / (len(y) - events))
        needed = np.fmax(by_riley, fewest) if name is None else np.maximum(by_riley, fewest)
        rows.append((name, parameters, events, np.ceil(needed)))
    return pd.DataFrame(rows, columns=["variable_set", "parameters", "events", "needed"])


def events_to_judge(measured: pd.DataFrame, events: int) -> pd.DataFrame:
    """The events that would narrow one model's intervals to `TARGET_WIDTHS`.

    Examples
    --------
    >>> measured = pd.DataFrame([{"metric": "auc", "lower": 0.5, "upper": 0.75}])
    >>> events_to_judge(measured, events=16)["needed"].tolist()
    [100.0]
    """
    rows = measured[measured["metric"].isin(list(TARGET_WIDTHS))]
    width, target = rows["upper"] - rows["lower"], rows["metric"].map(TARGET_WIDTHS)
    needed = np.ceil(events * (width.where(width > 0) / target) ** 2)
    columns = {"width": width, "target": target, "events": events, "needed": needed}
    return rows[["metric"]].assign(**columns)


def r_squared(target: Target, risk: np.ndarray) -> float:
    """Cox-Snell R-squared of a model, recalibrated, in the sample as it was drawn."""
    known = target.row_weights > 0
    y = target.y[known]
    terms = np.column_stack([np.ones(len(y)), logit(risk[known])])
    try:
        gain = fit_logistic(terms, y).log_likelihood - fit_logistic(terms[:, :1], y).log_likelihood
    except ValueError:
        return np.nan
    return float(1 - np.exp(-2 * gain / len(y)))
