"""Tables for the chapters on the methods."""

from collections.abc import Mapping
from typing import Any, Unpack

import pandas as pd

from analysis.inference.evaluation import evaluate
from analysis.inputs import Design
from analysis.metrics.definitions import METRICS
from analysis.models.formula import Combination, Update
from analysis.report import words

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SMALLEST_SHOWN = 1e-99
_TESTS = {
    "one_way_anova": "One-way ANOVA",
    "repeated_measures_anova": "Repeated-measures ANOVA",
    "greenhouse_geisser": "Greenhouse-Geisser correction",
    "mauchly": "Mauchly's test of sphericity",
    "shapiro_wilk": "Shapiro-Wilk",
    "outliers": "Outliers",
}


def chosen_thresholds(
    rules: Mapping[str, pd.DataFrame], y: Any, risk: Any, **design: Unpack[Design]
) -> pd.DataFrame:
    """Each `rule`'s threshold as it was chosen, and its measures on other patients."""
    tables = []
    for rule, chosen in rules.items():
        is_cut = chosen["metric"] == "threshold"
        metrics, cut = chosen.loc[~is_cut, "metric"], chosen.loc[is_cut, "estimate"]
        judged = evaluate(y, risk, metrics, cut, **design)
        tables.append(pd.concat([chosen[is_cut], judged]).assign(rule=rule))
    return pd.concat(tables, ignore_index=True)


def thresholds_display(chosen: pd.DataFrame) -> pd.DataFrame:
    """The result of `chosen_thresholds`, with a column for each rule."""
    cells: dict[str, dict[str, str]] = {}
    for row in chosen.itertuples():
        label = "Threshold" if row.metric == "threshold" else METRICS[row.metric].label
        spec = ".2f" if row.metric in ("youden", "positive_likelihood_ratio") else ".1%"
        cell = words.with_interval(row.estimate, row.lower, row.upper, spec)
        cells.setdefault(row.rule, {})[label] = cell
    return pd.DataFrame(cells).rename_axis("Measure").reset_index()


def updates(fits: Mapping[str, Update]) -> pd.DataFrame:
    """Each update's intercept and slope."""
    rows = [(name, fit.intercept, fit.slope) for name, fit in fits.items()]
    return pd.DataFrame(rows, columns=["Model", "Intercept, a", "Slope, b"])


def weights(fits: Mapping[str, Combination], heading: str) -> pd.DataFrame:
    """A row of weights for each combination."""
    table = pd.DataFrame({name: fit.weights for name, fit in fits.items()}).T
    return table.rename_axis(index=heading, columns=None).reset_index()


def weight(value: float) -> str:
    """A weight to three decimals or in powers of ten, never rounded to all or nothing.

    >>> weight(0.25271), weight(2.585e-9), weight(0.0), weight(0.9999)
    ('0.253', '2.6×10⁻⁹', '<10⁻⁹⁹', '>0.999')
    """
    if value < _SMALLEST_SHOWN:
        return "<10⁻⁹⁹"
    if value > 0.999:
        return ">0.999"
    return f"{value:.3f}" if value >= 0.001 else scientific(value, 1)


def scientific(value: float, digits: int = 2) -> str:
    """A number in powers of ten."""
    mantissa, exponent = f"{value:.{digits}e}".split("e")
    return f"{mantissa}×10{str(int(exponent)).translate(_SUPERSCRIPTS)}"


def checks_display(tests: pd.DataFrame) -> pd.DataFrame:
    """The overall tests and the checks of assumptions in a result of `replicate_tests`."""
    rows = tests[tests["test"].isin(list(_TESTS))]
    symbols = {"mauchly": "W = {:.3f}", "shapiro_wilk": "W = {:.3f}", "outliers": "{:.0f}"}
    symbols["greenhouse_geisser"] = "ε = {:.2f}"
    return pd.DataFrame(
        {
            "Test": rows["test"].map(_TESTS),
            "Of": rows["contrast"],
            "Statistic": [
                symbols.get(row.test, "F = {:,.0f}").format(row.statistic)
                for row in rows.itertuples()
            ],
            "p": rows["p_value"].map(words.p_value),
        }
    )


def p_values_beside_intervals(
    gaps: pd.DataFrame, tests: pd.DataFrame, control: str
) -> pd.DataFrame:
    """One measure's `compare` result, with the p-values that `replicate_tests` gives each gap."""
    p_values = tests.set_index(["test", "contrast"])["p_value"]

    def of(test: str, model: str) -> float:
        return p_values[test].get(
            f"{model} - {control}", p_values[test].get(f"{control} - {model}")
        )

    names = {
        "paired_t_bonferroni": "Bonferroni p",
        "dunnett": "Dunnett p",
        "dunnett_paired": "Paired Dunnett p",
    }
    return pd.DataFrame(
        {
            "Model": row.model,
            "Difference": words.interval(gaps, row.model, row.metric),
            "Paired bootstrap p": row.p_value,
        }
        | {heading: of(test, row.model) for test, heading in names.items()}
        for row in gaps.itertuples()
    )


def agreement_display(summary: pd.DataFrame) -> pd.DataFrame:
    """The result of `agreement.summarise`, for reading."""
    units = summary["scale"].map({"absolute": "", "relative": " relative", "posterior SD": " SD"})
    return pd.DataFrame(
        {
            "Quantity": summary["quantity"],
            "Against": summary["against"],
            "Values": summary["values"],
            "Largest gap": summary["gap"].map(_small),
            "Tolerance": summary["tolerance"].map(_small) + units,
            "Within": summary["agrees"],
        }
    )


def _small(value: float) -> str:
    return f"{value:.2g}" if value >= 0.001 or value == 0 else f"{value:.0e}".replace("e-0", "e-")
