"""The tables and words about blank inputs."""

import pandas as pd

from analysis.report import words
from analysis.report.user import tables
from analysis.study.findings.shareable import Findings


def fills(found: Findings) -> pd.DataFrame:
    """The value that fills each blank, and any shift that goes with it."""
    table, rows = tables.fills(found), found.tables["fills"]
    if "shift" not in rows:
        return table
    rows = rows[rows["shift"] != 0]
    written = rows["shift"].map(lambda shift: words.number(shift, tables.EXACT))
    shifts = (written + " in " + rows["member"]).groupby(rows["column"]).agg("; ".join)
    return table.assign(**{"Shift in log-odds": table["Column"].map(shifts).fillna("none")})


def about_shifts(found: Findings) -> list[str]:
    """A footnote to `fills`, if it needs one."""
    note = (
        "Some blanks went with a higher or lower risk than the filled value gives. Work out the "
        "member’s risk (for a bare score, with its intercept and slope), and add to its log-odds "
        "the shift of each input that was blank. Any update or combination comes after that."
    )
    return [note] * ("shift" in found.tables["fills"])
