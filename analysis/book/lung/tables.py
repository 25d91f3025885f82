"""The lung cancer study's tables, worded for the page."""

import pandas as pd

from analysis.book.lung import screening
from analysis.book.methods.method_tables import weight
from analysis.report import words

_SETTING = ["version", "rule", "sample"]
# Each term's heading, and the format of its mean.
_TERMS = {
    "age": ("Age", ".1f"),
    "female": ("Female", ".1%"),
    "status=former": ("Former smoker", ".1%"),
    "status=current": ("Current smoker", ".1%"),
    "cpd": ("Cigarettes a day", ".1f"),
    "years_smoked": ("Years smoked", ".1f"),
    "years_quit": ("Years quit, if former", ".1f"),
    "pack_years": ("Pack-years", ".1f"),
    "bmi": ("Body mass index", ".1f"),
    "copd": ("COPD", ".1%"),
    "prior_cancer": ("Previous cancer", ".1%"),
    "family_lung_cancer": ("Lung cancer in the family", ".1%"),
    "education=1": ("No high-school diploma", ".1%"),
    "education=6": ("Postgraduate degree", ".1%"),
    "race=white": ("White", ".1%"),
    "lung_cancer": ("Diagnosed in six years", ".1%"),
    "incidence": ("Cases per 10,000 person-years", ".1f"),
    "plcom2012": ("Mean PLCOm2012 risk", ".2%"),
}
LABELS = {term: heading for term, (heading, _) in _TERMS.items()} | {"status": "Smoking"}


def marginals(rows: pd.DataFrame) -> pd.DataFrame:
    """Published and simulated figures, from `cohort.marginals`."""

    def cell(row: pd.Series, prefix: str) -> str:
        spread = f" ({row[prefix + 'sd']:.1f})" if pd.notna(row["sd"]) else ""
        return format(row[prefix + "mean"], _TERMS[row["term"]][1]) + spread

    return pd.DataFrame(
        {
            "Group": _once(rows["group"]),
            "Characteristic": rows["term"].map(LABELS),
            "Published": rows.apply(cell, axis=1, prefix=""),
            "Simulated": rows.apply(cell, axis=1, prefix="simulated_"),
        }
    )


def weights(rows: pd.DataFrame) -> pd.DataFrame:
    """Printed and simulated weights, from `screening.weights`."""
    return pd.DataFrame(
        {
            "Version": _once(rows["version"]),
            "Model": rows["model"],
            "Printed weight": rows["printed"].map(weight),
            "Simulated weight": rows["ours"].map(weight),
            "Log-likelihood below the best": rows["evidence"].abs().map("{:.1f}".format),
        }
    )


def variants(table: pd.DataFrame) -> pd.DataFrame:
    """Weights by variant, from `corrections.variant_weights`."""
    shown = table.map(weight, na_action="ignore").rename_axis(columns=None).reset_index()
    shown["version"] = _once(shown["version"])
    return shown.rename(columns={"version": "Version", "variant": "Variant"})


def beside_printed(method: str) -> pd.DataFrame:
    """A method's validation results, with each printed row followed by its simulated one."""
    ours = screening.validation().query("model == @method").drop(columns="model")
    sources = {"Printed": screening.printed_validation(method), "Simulated": ours}
    table = pd.concat(sources, names=["source"]).reset_index("source")
    order = table.groupby(_SETTING, sort=False).ngroup().to_numpy().argsort(kind="stable")
    return table.iloc[order].reset_index(drop=True)


def fit_columns(rows: pd.DataFrame) -> pd.DataFrame:
    """The calibration and discrimination columns of `beside_printed`."""
    tests = rows["hl_p_value"].map(words.p_value) + rows["hl_statistic"].map(" ({:.0f})".format)
    limits = zip(rows["auc"], rows["auc_lower"], rows["auc_upper"], strict=True)
    return _setting(rows).assign(
        **{
            "Hosmer-Lemeshow p (χ²)": tests,
            "Brier, sample": rows["brier"],
            "Brier, population": rows["population_brier"].map(lambda b: words.number(b, ".4f")),
            "AUC": [words.with_interval(*values) for values in limits],
        }
    )


def threshold_columns(rows: pd.DataFrame) -> pd.DataFrame:
    """The columns of `beside_printed` that depend on a threshold."""
    return _setting(rows).assign(
        **{
            "Threshold": rows["threshold"].map("{:.2%}".format),
            "Sens.": rows["sensitivity"].map(words.percent),
            "Spec.": rows["specificity"].map(words.percent),
            "Youden": rows["youden"],
            "PLR": rows["positive_likelihood_ratio"].map("{:.2f}".format),
        }
    )


def transported(tidy: pd.DataFrame) -> pd.DataFrame:
    """A row for each model or set of criteria, from `screening.transported`."""

    def cells(metric: str, spec: str) -> list[str]:
        limits = tidy.loc[tidy["metric"] == metric, ["estimate", "lower", "upper"]]
        return [
            words.with_interval(value, low, high, spec) for value, low, high in limits.to_numpy()
        ]

    models = tidy[tidy["metric"] == "sensitivity"]
    return pd.DataFrame(
        {
            "Model or rule": models["model"],
            "Threshold": models["threshold"].map(lambda risk: words.percent(risk, 2)),
            "Sensitivity": cells("sensitivity", ".1%"),
            "Specificity": cells("specificity", ".1%"),
            "Youden": cells("youden", ".2f"),
            "PLR": cells("positive_likelihood_ratio", ".2f"),
        }
    )


def in_brief(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each model, from one setting of `screening.validation`."""
    rates = threshold_columns(rows.assign(source=""))[["Threshold", "Sens.", "Spec.", "Youden"]]
    return rows[["model", "auc"]].set_axis(["Model", "AUC"], axis=1).join(rates)


def differences(found: pd.DataFrame) -> pd.DataFrame:
    """Differences in AUC and log loss, in thousandths. One too small to print reads "none"."""
    limits = 1000 * found[["estimate", "lower", "upper"]]
    cells = limits.apply(lambda row: words.with_interval(**row, spec=".2f"), axis=1)
    cells = cells.mask((limits.round(2) == 0).all(axis=1), "none")
    table = found.assign(cell=cells).pivot_table("cell", "model", "metric", "first", sort=False)
    headings = {"auc": "AUC × 1,000", "log_loss": "Log loss × 1,000"}
    return table.rename(columns=headings).reset_index(names="Model")


def per_thousand(gaps: pd.DataFrame, model: str) -> str:
    """A model's difference in net benefit, with its interval, per 1,000 people."""
    found = words.row(gaps, model, "net_benefit")
    estimate, lower, upper = 1000 * found[["estimate", "lower", "upper"]]
    return words.with_interval(estimate, lower, upper, ".1f")


def net_benefit(gaps: pd.DataFrame) -> pd.DataFrame:
    """Differences in net benefit per 1,000, with a verdict on each."""
    models = gaps["model"]
    return pd.DataFrame(
        {
            "Model or rule": models,
            "Net cases found per 1,000": [per_thousand(gaps, model) for model in models],
            "Verdict": [f"{words.verdict(gaps, m, 'net_benefit')} USPSTF 2021" for m in models],
        }
    )


def implied_df(tests: pd.DataFrame) -> pd.DataFrame:
    """The result of `corrections.implied_degrees_of_freedom`."""
    table = tests[["method", "hl_statistic", "hl_p_value", "df"]].set_axis(
        ["Method", "χ²", "p-value", "Degrees of freedom"], axis=1
    )
    table.insert(1, "Setting", tests[_SETTING].agg(", ".join, axis=1))
    return table


def groupings(tests: pd.DataFrame) -> pd.DataFrame:
    """The result of `corrections.hosmer_lemeshow_groupings`."""
    table = tests[["model", "grouping", "statistic", "df", "p_value"]].reset_index(drop=True)
    table["model"] = _once(table["model"])
    return table.set_axis(["Model", "Grouping", "χ²", "Degrees of freedom", "p-value"], axis=1)


def patterns(reproduced: pd.DataFrame) -> pd.DataFrame:
    """The result of `corrections.reproduced`, with only its matches marked."""
    table = reproduced.map(lambda holds: "yes" if holds else "").reset_index()
    table["method"] = _once(table["method"])
    return table.rename(columns={"method": "Method", "variant": "Variant"})


def collapse(summary: pd.DataFrame) -> pd.DataFrame:
    """Excess log loss in thousandths, from `collapse.summary`."""
    loss = 1000 * summary["excess_log_loss"]
    errors = loss["sem"].map(lambda error: " (<0.01)" if error < 0.01 else f" ({error:.2f})")
    cells = loss["mean"].map("{:.2f}".format) + errors
    return cells.unstack("method", sort=False).rename_axis("People").reset_index()


def against_truth(rows: pd.DataFrame) -> pd.DataFrame:
    """The measures of `prevalence.against_truth`."""
    return pd.DataFrame(
        {
            "Mean risk": rows["mean_risk"].map(words.percent),
            "Times the truth": rows["ratio"].map("{:.2f}".format),
            "Mean error (points)": (100 * rows["absolute_error"]).map("{:.2f}".format),
            "Screened": rows["screened"].map("{:.0%}".format),
            "Net benefit per 1,000": (1000 * rows["net_benefit"]).map("{:.1f}".format),
        }
    )


def repair(rows: pd.DataFrame) -> pd.DataFrame:
    """One population's rows of `prevalence.repair`."""
    names = (rows["model"] + ", " + rows["form"]).str.removesuffix(", ")
    return names.to_frame("Model").join(against_truth(rows))


def _setting(rows: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {"Setting": _once(rows[_SETTING].agg(", ".join, axis=1)), "Source": rows["source"]}
    )


def _once(labels: pd.Series) -> pd.Series:
    """Labels with each repeat left empty, as in a printed table."""
    return labels.mask(labels == labels.shift(), "")
