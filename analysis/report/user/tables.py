"""The findings' tidy frames, laid out with headings for a reader."""

import textwrap

import numpy as np
import pandas as pd

from analysis.metrics.definitions import METRICS
from analysis.report import words
from analysis.study.findings.shareable import Findings

ACCURACY = ["auc", "log_loss", "brier"]
CALIBRATION = ["oe_ratio", "calibration_in_the_large", "calibration_slope"]
MAIN = ["auc", "log_loss", "oe_ratio", "calibration_slope"]
AT_THRESHOLDS = ["net_benefit", "sensitivity", "specificity"]
MOST_SIDE_BY_SIDE = 4
# A log loss above the reference's by this share would squash the rest of a figure.
FAR_WORSE = 0.1
LONGEST_LABEL = 40


def headed(frame: pd.DataFrame, **headings: str) -> pd.DataFrame:
    """The named columns of `frame`, under their headings."""
    return frame[list(headings)].rename(columns=headings)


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
    return table.assign(Share=(counts["events"] / counts["patients"]).map(words.percent))


def missing(found: Findings) -> pd.DataFrame:
    """Blanks in each column, by part."""
    blanks = found.tables["missing_values"]
    table = headed(blanks, column="Column")
    for part, size in found.tables["parts"].set_index("part")["patients"].items():
        table[f"{part}: blank"] = [f"{count:,} ({count / size:.1%})" for count in blanks[part]]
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
    grid = found.tables["weights"].pivot_table("weight", "member", "model", sort=False)
    return grid.rename_axis(index="Published model", columns=None).reset_index()


def choice(found: Findings) -> pd.DataFrame:
    """Cross-validated log loss, best first, and what the rule made of it."""
    rows = found.tables["candidates"].sort_values("log_loss", kind="stable")
    status = np.select([rows["chosen"], rows["within_noise"]], ["chosen", "within noise"], "")
    return headed(
        rows.assign(status=status),
        model="Candidate",
        family="Kind",
        log_loss="Log loss",
        gap="Gap",
        gap_se="SE of gap",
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
    rows = rows.assign(Model=rows["model"], Threshold=(100 * rows["threshold"]).map("{:g}%".format))
    return by_measure(rows.sort_values("threshold", kind="stable"), ["Threshold", "Model"])


def subgroups(found: Findings) -> pd.DataFrame:
    """The recommended model within each subgroup."""
    rows = found.tables["subgroups"]
    rows = rows.assign(Subgroup=rows["variable"] + ": " + rows["group"])
    return by_measure(_with_counts(rows), ["Subgroup", "Patients", "Events"])


def centres(found: Findings) -> pd.DataFrame:
    """The recommended model within each large centre."""
    rows = _with_counts(found.tables["centres"]).rename(columns={"centre": "Centre"})
    return by_measure(rows, ["Centre", "Patients", "Events"])


def members(found: Findings) -> pd.DataFrame:
    """The final model's members, with whichever numbers apply to them."""
    names = ["member", "source", "weight", "intercept", "slope"]
    return found.tables["members"][names].dropna(axis=1, how="all").rename(columns=str.capitalize)


def coefficients(found: Findings) -> pd.DataFrame:
    """Each term's coefficient, with a column for each member if they are few."""
    rows = found.tables["coefficients"]
    if not 1 < rows["member"].nunique() <= MOST_SIDE_BY_SIDE:
        return headed(rows, member="Member", term="Term", coefficient="Coefficient")
    grid = rows.pivot_table("coefficient", "term", "member", sort=False).add_prefix("In ")
    return grid.rename_axis(index="Term", columns=None).reset_index()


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
            "Typical centre": rows["estimate"].map("{:.2f}".format),
            "Expected range": [f"{row.lower:.2f} to {row.upper:.2f}" for row in rows.itertuples()],
        }
    )


def by_measure(tidy: pd.DataFrame, keys: list[str], finer: int = 0) -> pd.DataFrame:
    """A row for each value of `keys` and a column for each measure, with `finer` extra decimals."""
    columns = {}
    for metric, rows in tidy.groupby("metric", sort=False):
        spec = f".{words.decimals(rows) + finer}f"
        limits = rows[["estimate", "lower", "upper"]].itertuples(index=False)
        cells = [words.with_interval(value, low, high, spec) for value, low, high in limits]
        columns[METRICS[metric].label] = pd.Series(cells, pd.MultiIndex.from_frame(rows[keys]))
    return pd.DataFrame(columns).reset_index()


def _with_counts(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(
        Patients=rows["patients"].map(words.count), Events=rows["events"].map(words.count)
    )
