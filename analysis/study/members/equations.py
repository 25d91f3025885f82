"""Risks from a typed equation, or from a published table of points to risk."""

import numpy as np
from scipy.special import expit

from analysis.reading.described.typed import Typed
from analysis.study.file.models import ByLabel, PublishedModel, band


def equation_risks(model: PublishedModel, table: Typed) -> np.ndarray:
    """Each row's risk, or NaN where a term is undefined or a label has no value."""
    total = np.zeros(len(table))
    for term, expression in model.terms(table).items():
        total += each_row(model.coefficients[term], table) * expression.evaluate(table, model.knots)
    if model.intercept is not None:
        return expit(each_row(model.intercept, table) + total)
    if model.baseline_survival is not None:
        log_survival = np.log(each_row(model.baseline_survival, table))
    else:
        log_survival = np.log1p(-each_row(model.baseline_incidence or 0, table))
    with np.errstate(over="ignore"):
        return -np.expm1(log_survival * np.exp(total - each_row(model.centre or 0, table)))


def why_undefined(model: PublishedModel, table: Typed) -> np.ndarray:
    """For each row without an `equation_risks`, the cause."""
    causes = np.full(len(table), None, dtype=object)
    for term, expression in model.terms(table).items():
        causes[np.isnan(expression.evaluate(table, model.knots))] = f"{term} is undefined"
    for number in model.numbers_by_label:
        causes[np.isnan(each_row(number, table))] = f"its {next(iter(number))} is not listed"
    return causes


def each_row(number: float | ByLabel, table: Typed) -> np.ndarray:
    """A number that may depend on a column's label."""
    if not isinstance(number, dict):
        return np.asarray(number)
    ((name, by_label),) = number.items()
    held = [table.holds(name, [label]) for label in by_label]
    return np.select(held, list(by_label.values()), np.nan)


def looked_up(risks: dict[str, float], points: np.ndarray) -> np.ndarray:
    """The published risk for each total of points, or NaN if the table has none."""
    # Fractions of a point add up only to within rounding.
    points = points.round(9)
    held = [(low <= points) & (points <= high) for low, high in map(band, risks)]
    return np.select(held, list(risks.values()), np.nan)
