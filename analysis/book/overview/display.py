"""The four worked studies side by side, for the discussion."""

import pandas as pd

from analysis.report.table import intervals


def recommendations(gaps: pd.DataFrame) -> pd.DataFrame:
    """A column for each study: the log loss saved per 1,000 people."""
    columns = {}
    for cohort, rows in gaps.groupby("cohort", sort=False):
        first = rows.iloc[0]
        columns[f"{cohort} ({'simulated' if first['simulated'] else 'real'})"] = {
            "Held-out events": int(first["held_out_events"]),
            **dict(zip("Saved by " + rows["model"], intervals(rows, ".1f", 1000), strict=True)),
        }
    return pd.DataFrame(columns).rename_axis(index="Study").reset_index()


def choices(gaps: pd.DataFrame) -> list[str]:
    """A sentence for each study, naming its model to beat and its recommendation."""
    return [
        f"{study.cohort}: the model to beat is “{study.reference}”, and the recommendation is "
        f"“{study.recommended}”."
        for study in gaps.drop_duplicates("cohort").itertuples()
    ]
