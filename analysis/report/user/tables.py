"""The findings' tidy frames, laid out with headings for a reader."""

import textwrap
from functools import partial

import numpy as np
import pandas as pd

from analysis.metrics.definitions import METRICS
from analysis.report import words
from analysis.report.table import Cell, grid, headed
from analysis.study.findings.shareable import Findings

ACCURACY = ["auc", "log_loss", "brier"]
CALIBRATION = ["oe_ratio", "calibration_in_the_large", "calibration_slope"]
MAIN = ["auc", "log_loss", "oe_ratio", "calibration_slope"]
AT_THRESHOLDS = ["net_benefit", "sensitivity", "specificity"]
MOST_SIDE_BY_SIDE = 4
# A log loss above the reference's by this share would squash the rest of a figure.
FAR_WORSE = 0.1
LONGEST_LABEL = 40
EXACT = ".5g"
COUNTS = {"patients": ("Patients", words.count), "events": ("Events", words.count)}


def in_families(found: Findings, *families: str) -> list[str]:
    """The candidates of the given families."""
    candidates = found.tables["candidates"]
    return candidates.loc[candidates["family"].isin(families), "model"].tolist()


def parts(found: Findings) -> pd.DataFrame:
    """Patients and events in each part of the study."""
    counts = found.tables["parts"]
    table = headed(counts, part="Part", patients="Patients", events="Events")
    if counts["censored"].any():
        return table.assign(**{"Censored early": counts["censored"]})
    return table.assign(Share=(counts["events"] / counts["patients"]).apply(Cell, spec=".1%"))


def missing(found: Findings) -> pd.DataFrame:
    """Blanks in each column, by part."""
    blanks = found.tables["missing_values"]
    table = headed(blanks, column="Column")
    for part, size in found.tables["parts"].set_index("part")["patients"].items():
        table[f"{part}: blank"] = [Cell(n, aside=Cell(n / size, ".1%")) for n in blanks[part]]
    return table.assign(Imputed=blanks["imputed"])


def enough_events(found: Findings) -> pd.DataFrame:
    """Events available against events needed, for fitting and for judging."""
    fit, judge = found.tables["events_to_fit"], found.tables["events_to_judge"]
    purposes = [
        "Recalibrate one model" if pd.isna(name) else f"Fit {terms} terms ({name})"
        for name, terms in zip(fit["variable_set"], fit["parameters"], strict=True)
    ] + [
        f"{METRICS[metric].label}: an interval {target:g} wide"
        for metric, target in zip(judge["metric"], judge["target"], strict=True)
    ]
    rows = pd.concat([fit, judge], ignore_index=True).astype({"needed": "Int64"})
    rows = rows.assign(purpose=purposes, enough=rows["events"] >= rows["needed"])
    return headed(rows, purpose="Aim", events="Events", needed="Needed", enough="Enough")


def weights(found: Findings) -> pd.DataFrame:
    """Each published model's weight under each way of combining."""
    table = found.tables["weights"].pivot_table("weight", "member", "model", sort=False)
    return table.rename_axis(index="Published model", columns=None).reset_index()


def choice(found: Findings) -> pd.DataFrame:
    """Cross-validated log loss, best first, and what the rule made of it."""
    rows = found.tables["candidates"].sort_values("log_loss", kind="stable")
    status = np.select([rows["chosen"], rows["within_noise"]], ["chosen", "within noise"], "")
    return headed(
        rows.assign(status=status),
        model="Candidate",
        family="Kind",
        log_loss=("Log loss", ".4f"),
        gap=("Gap", ".4f"),
        gap_se=("SE of gap", ".4f"),
        status="Result",
    )


def contenders(found: Findings) -> pd.DataFrame:
    """The paired differences, less those of candidates that are far behind, for a figure."""
    gaps = found.tables["differences"]
    base = words.estimate(found.tables["performance"], found.reference, "log_loss")
    behind = gaps.loc[(gaps["metric"] == "log_loss") & (gaps["lower"] > FAR_WORSE * base), "model"]
    shown = gaps[~gaps["model"].isin(behind) | (gaps["model"] == found.challenger)]
    return shown.assign(model=[textwrap.fill(name, LONGEST_LABEL) for name in shown["model"]])


def thresholds(found: Findings) -> pd.DataFrame:
    """What follows from acting on the leading models at each threshold."""
    rows = found.rows("performance", [found.judged, found.reference], AT_THRESHOLDS)
    rows = rows.sort_values("threshold", kind="stable")
    return grid(rows, {"threshold": ("Threshold", words.threshold), "model": "Model"})


def subgroups(found: Findings) -> pd.DataFrame:
    """The recommended model within each subgroup."""
    rows = found.tables["subgroups"]
    rows = rows.assign(subgroup=rows["variable"] + ": " + rows["group"])
    return grid(rows, {"subgroup": "Subgroup", **COUNTS})


def centres(found: Findings) -> pd.DataFrame:
    """The recommended model within each large centre."""
    return grid(found.tables["centres"], {"centre": "Centre", **COUNTS})


def members(found: Findings) -> pd.DataFrame:
    """The final model's members, with whichever numbers apply to them."""
    rows = found.tables["members"].dropna(axis=1, how="all")
    names = ["member", "source", "weight", "intercept", "slope"]
    return headed(rows, **{name: (name.capitalize(), EXACT) for name in names if name in rows})


def coefficients(found: Findings) -> pd.DataFrame:
    """Each term's coefficient, with a column for each member if they are few."""
    rows = found.tables["coefficients"]
    if not 1 < rows["member"].nunique() <= MOST_SIDE_BY_SIDE:
        return headed(rows, member="Member", term="Term", coefficient=("Coefficient", EXACT))
    table = rows.pivot_table("coefficient", "term", "member", sort=False).add_prefix("In ")
    return table.map(Cell, spec=EXACT).rename_axis(index="Term", columns=None).reset_index()


def fills(found: Findings) -> pd.DataFrame:
    """The value that fills each column's blanks, by member where members differ."""
    rows = found.tables["fills"]
    cells = {
        name: same["value"].iloc[0]
        if same["value"].nunique() == 1
        else "; ".join(same["value"] + " in " + same["member"])
        for name, same in rows.groupby("column", sort=False)
    }
    return pd.DataFrame(cells.items(), columns=["Column", "Value"])


def across_centres(found: Findings) -> pd.DataFrame:
    """The typical centre, and the range expected in another."""
    rows = found.tables["across_centres"]
    return pd.DataFrame(
        {
            "Measure": [METRICS[metric].label for metric in rows["metric"]],
            "Centres": rows["centres"],
            "Typical centre": rows["estimate"].apply(Cell, spec=".2f"),
            "Expected range": [Cell((row.lower, row.upper), ".2f") for row in rows.itertuples()],
        }
    )


def by_measure(tidy: pd.DataFrame, keys: list[str], finer: int = 0) -> pd.DataFrame:
    """A row for each value of `keys` and a column for each measure, with `finer` extra decimals."""
    return grid(tidy, {key: key for key in keys}, spec=partial(words.spec_for, finer=finer))
