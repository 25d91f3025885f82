"""The four cohorts side by side, for the front page and the discussion."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from analysis.report import plots, style, words
from analysis.report.table import Cell, intervals
from analysis.study.fitting.candidates import RECOMMENDED


def change(gaps: pd.DataFrame, cohort: str, model: str = RECOMMENDED) -> str:
    """A change in log loss, as a percentage with its interval."""
    found = words.row(gaps[gaps["cohort"] == cohort], model, "log_loss")
    return words.with_interval(found["estimate"], found["lower"], found["upper"], "+.1%")


def forest(gaps: pd.DataFrame) -> Figure:
    """The change in log loss of each way of combining, with a panel for each cohort."""
    cohorts = gaps[gaps["metric"] == "log_loss"].groupby("cohort", sort=False)
    figure, panels = style.canvas(
        len(cohorts), height=6.2, sharex=True, height_ratios=cohorts.size().tolist()
    )
    for axes, (cohort, rows) in zip(panels, cohorts, strict=True):
        axes.axvline(0, **plots.GUIDE)
        for place, row in enumerate(rows.itertuples()):
            colour = style.colour(row.model)
            axes.plot([row.lower, row.upper], [place, place], color=colour)
            axes.plot(row.estimate, place, "o", color=colour)
        plots.name_rows(axes, rows["model"].tolist())
        kind = "simulated" if rows["simulated"].any() else "real"
        axes.set_title(f"{cohort}: {words.count(rows['patients'].iloc[0])} {kind} people")
    panels[-1].xaxis.set_major_formatter(FuncFormatter(lambda x, _: words.number(x, "+.0%")))
    panels[-1].set_xlabel("Change in log loss; further left is better")
    return figure


def recommendations(gaps: pd.DataFrame) -> pd.DataFrame:
    """What each study recommended, and what that gained."""
    rows = []
    for cohort, found in gaps.groupby("cohort", sort=False):
        first = found.iloc[0]
        rows.append(
            {
                "Cohort": f"{cohort} ({'simulated' if first['simulated'] else 'real'})",
                "Held-out events": int(first["held_out_events"]),
                "Reference": first["reference"],
                "Recommended": first["recommended"],
                "Change in log loss": _or_none(found, "log_loss", "+.1%"),
                "Change in AUC": _or_none(found, "auc"),
            }
        )
    return pd.DataFrame(rows)


def _or_none(gaps: pd.DataFrame, metric: str, spec: str | None = None) -> Cell | None:
    """Nothing where there can be no difference: the same model, or the same ranking."""
    rows = gaps[gaps["metric"] == metric]
    (cell,) = intervals(rows[rows["model"] == RECOMMENDED], spec or words.spec_for(rows))
    return cell if cell.aside and cell.aside[1] - cell.aside[0] > 1e-9 else None
