"""Figures of the cardiac study. Each function returns a matplotlib Figure."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from analysis.report import style
from analysis.report.plots import GUIDE, percentages

_ZOOM = np.array([-0.08, 0.08])


def drift(by_year: pd.DataFrame, edges: list[int]) -> Figure:
    """Death rates against the scores' mean risks, and their ratio. `edges` start the periods."""
    figure, (rates, ratios) = style.canvas(1, 2, sharex=True)
    for model, rows in by_year.groupby("model", sort=False):
        rates.plot(rows["year"], rows["expected"], label=model, **style.line(model))
        ratios.plot(rows["year"], rows["oe_ratio"], **style.line(model))
    observed = by_year.drop_duplicates("year")
    rates.plot(observed["year"], observed["observed"], "o", ms=4, color=style.BLACK, label="Died")
    rates.set(title="Predicted and observed", ylabel="Death in hospital", ylim=(0, None))
    rates.legend(loc="lower left", ncols=3, columnspacing=0.8, handlelength=1, handletextpad=0.4)
    percentages(rates.yaxis)
    ratios.axhline(1, **GUIDE)
    ratios.set(title="Observed / expected", ylim=(0, None))
    for axes in (rates, ratios):
        axes.axvspan(edges[0] - 0.5, edges[1] - 0.5, color=style.GREY, alpha=0.12, linewidth=0)
        axes.set_xlabel("Year")
    return figure


def roc(curves: pd.DataFrame) -> Figure:
    """Whole ROC curves, and beside them an enlargement of their bend."""
    figure, (whole, bend) = style.canvas(1, 2, height=4.1)
    whole.axline((0, 0), slope=1, **GUIDE)
    for model, curve in curves.groupby("model", sort=False):
        for axes in (whole, bend):
            look = style.line(model) | {"linewidth": 1.1, "label": model}
            axes.plot(1 - curve["specificity"], curve["sensitivity"], **look)
    corner = curves.loc[(curves["sensitivity"] + curves["specificity"]).idxmax()]
    across, up = 1 - corner["specificity"] + _ZOOM, corner["sensitivity"] + _ZOOM
    whole.add_patch(
        Rectangle((across[0], up[0]), *np.diff([across, up]).flat, fill=False, zorder=3)
    )
    whole.set(title="Whole curves", ylabel="Sensitivity", xlim=(0, 1), ylim=(0, 1.005))
    bend.set(title="Inside the box", xlim=across, ylim=up)
    for axes in (whole, bend):
        axes.set_xlabel("1 − specificity")
        percentages(axes.xaxis, axes.yaxis)
    figure.legend(*bend.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
