"""The baseline table as a journal prints it."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

SUMMARIES = {"mean": ", mean (SD)", "median": ", median (quartiles)", "count": ""}
SMALLEST_P = 0.001


def baseline_display(tidy: pd.DataFrame, labels: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Lay out the result of `baseline_table` with a column of text for each group.

    Parameters
    ----------
    tidy
        The result of `analysis.study.findings.baseline.baseline_table`.
    labels
        Headings for the variables. Others keep their column names.

    Examples
    --------
    >>> from analysis.study.findings.baseline import baseline_table
    >>> ages = [50, 60, 70, 65, 75, 85]
    >>> patients = pd.DataFrame({"age": ages, "arm": list("AAABBB")})
    >>> tidy = baseline_table(patients, ["age"], by="arm")
    >>> baseline_display(tidy, {"age": "Age"})
       Characteristic            A            B   p (test)
    0        Patients            3            3...
    1  Age, mean (SD)  60.0 (10.0)  75.0 (10.0)  0.140 (t)
    """
    labels = labels or {}
    sizes = tidy.drop_duplicates("group")
    groups = [str(group) for group in sizes["group"]]
    lines = [["Patients", *(f"{size:,}" for size in sizes["n"] + sizes["missing"]), "", ""]]
    for variable, rows in tidy.groupby("variable", sort=False):
        first = rows.iloc[0]
        heading = labels.get(variable, variable) + SUMMARIES[first["summary"]]
        blanks = rows.drop_duplicates("group")["missing"].sum()
        notes = [f"{blanks:,}", _test(first)]
        for level, cells in rows.groupby("level", sort=False, dropna=False):
            name = heading if pd.isna(level) else f"{heading}: {level}"
            lines.append([name, *map(_cell, cells.to_dict("records")), *notes])
            notes = ["", ""]
    table = pd.DataFrame(lines, columns=["Characteristic", *groups, "Missing", "p (test)"])
    return table if tidy["missing"].any() else table.drop(columns="Missing")


def _cell(row: Mapping[str, Any]) -> str:
    if row["n"] == 0:
        return "not recorded"
    if row["summary"] == "count":
        return f"{row['count']:,.0f} ({row['share']:.1%})"
    if row["summary"] == "mean":
        return f"{_number(row['mean'])} ({_number(row['sd'])})"
    quartiles = [row["median"], row["lower_quartile"], row["upper_quartile"]]
    whole = all(float(value).is_integer() for value in quartiles)
    median, lower, upper = (f"{value:,.0f}" if whole else _number(value) for value in quartiles)
    return f"{median} ({lower} to {upper})"


def _number(value: float) -> str:
    if pd.isna(value):
        return "–"
    return f"{value:.2g}" if abs(value) < 1 else f"{value:,.1f}"


def _test(row: pd.Series) -> str:
    if pd.isna(row["test"]):
        return ""
    p = f"<{SMALLEST_P}" if row["p_value"] < SMALLEST_P else f"{row['p_value']:.3f}"
    return f"{p} ({row['test'].replace('chi-square', 'χ²')})"
