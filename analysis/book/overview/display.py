"""The four worked studies side by side, for the discussion."""

import pandas as pd

from analysis.report.table import intervals


def recommendations(gaps: pd.DataFrame) -> pd.DataFrame:
    """A column for each study: what it recommended, and the log loss saved per 1,000 people."""
    columns = {}
    for cohort, rows in gaps.groupby("cohort", sort=False):
        first = rows.iloc[0]
        columns[f"{cohort} ({'simulated' if first['simulated'] else 'real'})"] = {
            "Held-out events": int(first["held_out_events"]),
            "The model to beat": first["reference"],
            "The recommendation": first["recommended"],
            **dict(zip("Saved by " + rows["model"], intervals(rows, ".1f", 1000), strict=True)),
        }
    return pd.DataFrame(columns).rename_axis(index="Study").reset_index()
