"""A model's performance, centre by centre."""

import pandas as pd
from matplotlib.figure import Figure

from analysis.metrics.definitions import METRICS
from analysis.report import style

MOST_TICKS = 26


def centres(tidy: pd.DataFrame) -> Figure:
    """A panel for each measure of `by_centre`, with an interval for each centre."""
    measures = tidy.groupby("metric", sort=False)
    figure, panels = style.canvas(len(measures), 1, height=5, sharex=True)
    for axes, (metric, rows) in zip(panels, measures, strict=True):
        if metric == "oe_ratio":
            axes.axhline(1, color=style.GREY, linestyle=style.DOTTED, linewidth=1.2)
        places = range(len(rows))
        axes.vlines(places, rows["lower"], rows["upper"], color=style.GREY, linewidth=1)
        axes.plot(places, rows["estimate"], "o", color=style.BLACK, markersize=4)
        axes.set_ylabel(METRICS[metric].label)
    panels[-1].set_xlabel("Centre, from the largest")
    names = [str(name)[:20] for name in tidy["centre"].unique()]
    step, turn = -(-len(names) // MOST_TICKS), 90 * (max(map(len, names)) > 2)
    panels[-1].set_xticks(range(0, len(names), step), names[::step], rotation=turn)
    return figure
