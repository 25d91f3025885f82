"""Whether a study has enough events to fit its models and to judge them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.inputs import logit
from analysis.metrics.logistic import fit_logistic
from analysis.models.encoding import learn
from analysis.study.fitting.choosing import best_recalibrated
from analysis.study.patients.rows import HOLDOUT, TRAIN
from analysis.study.result import Result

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


def events_to_fit(result: Result) -> pd.DataFrame:
    """Events available and needed, to recalibrate (no `variable_set`) and for each set."""
    r_squared = _r_squared(result)
    rows = []
    for name, parameters, y in _fits(result):
        needed = np.ceil(patients_to_fit(parameters, r_squared, y.mean()) * y.mean())
        rows.append((name, parameters, int(y.sum()), needed))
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


def _fits(result: Result) -> Iterator[tuple[str | None, int, np.ndarray]]:
    yield None, 1, result.fitting.y
    for name, columns in result.study.predictors.items():
        usable = result.part != HOLDOUT
        in_train = result.part == TRAIN
        if (
            result.patients.typed.predictors(dict(zip(columns, columns, strict=True)))[in_train]
            .isna()
            .all()
            .any()
        ):
            usable &= ~in_train
        table = result.patients.typed.predictors(dict(zip(columns, columns, strict=True)))[usable]
        yield name, len(learn(table)["features"]), result.patients.y[usable.to_numpy()]


def _r_squared(result: Result) -> float:
    """Cox-Snell R-squared of the best published model in the fitting sample, as it was drawn."""
    known = result.fitting.weights() > 0
    y = result.fitting.y[known]
    risk = result.models[best_recalibrated(result.candidates)].predict(result.fitting.frame)
    terms = np.column_stack([np.ones(len(y)), logit(risk[known])])
    try:
        gain = fit_logistic(terms, y).log_likelihood - fit_logistic(terms[:, :1], y).log_likelihood
    except ValueError:
        return np.nan
    return float(1 - np.exp(-2 * gain / len(y)))
