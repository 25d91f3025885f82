"""Figures of posterior draws. Each function returns a matplotlib Figure."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from analysis.models.bayes.bayesian import BayesianUpdate, load_arviz
from analysis.report import style
from analysis.report.plots import name_rows

Labels = Mapping[str, str] | None
_MARKERS = "osD^"


def traces(fit: BayesianUpdate, terms: Sequence[str], labels: Labels = None) -> Figure:
    """ArviZ's trace plot: for each term, every chain's density beside its path."""
    figure, grid = style.canvas(
        len(terms), 2, 0.5 + 1.4 * len(terms), squeeze=False, width_ratios=[1, 2]
    )
    load_arviz().plot_trace(
        fit.to_arviz(),
        var_names=list(terms),
        axes=grid,
        compact=False,
        chain_prop={"color": style.PALETTE[: len(fit.chains)]},
        plot_kwargs={"linewidth": 1.3},
        trace_kwargs={"linewidth": 0.5, "alpha": 0.6},
    )
    for term, (density, path) in zip(terms, grid, strict=True):
        for axes in (density, path):
            axes.set_title("")
            axes.tick_params(labelsize="medium")
        density.set_title(_label(term, labels))
        path.set_title(
            f"R-hat {fit.diagnostics.loc[term, 'r_hat']:.3f}", loc="right", weight="normal"
        )
    grid[-1, 0].set_xlabel("Coefficient")
    grid[-1, 1].set_xlabel("Draw kept")
    return figure


def coefficients(
    fits: Mapping[str, BayesianUpdate],
    published: Mapping[str, float] | None = None,
    labels: Labels = None,
    leave_out: Sequence[str] = (),
) -> Figure:
    """A forest plot of each fit's posterior means and 95% intervals, without the intercept.

    `published` coefficients are marked with crosses.
    """
    summaries = {
        name: fit.summary().set_index("term").drop(["intercept", *leave_out])
        for name, fit in fits.items()
    }
    terms = list(dict.fromkeys(term for summary in summaries.values() for term in summary.index))
    figure, axes = style.canvas(height=1.2 + len(terms) * (0.16 + 0.1 * len(fits)))
    axes.axvline(0, color=style.GREY, linestyle=style.DOTTED, linewidth=1.2)
    places = np.arange(len(terms))
    for place in places[::2]:
        axes.axhspan(place - 0.5, place + 0.5, color=style.GREY, alpha=0.08, linewidth=0)
    for number, (name, summary) in enumerate(summaries.items()):
        rows = summary.reindex(terms)
        shifted = places + 0.7 * ((number + 0.5) / len(fits) - 0.5)
        colour = (
            style.colour("Bayesian update")
            if number == len(fits) - 1
            else style.PALETTE[2 * number]
        )
        axes.hlines(shifted, rows["lower"], rows["upper"], color=colour)
        axes.plot(rows["mean"], shifted, _MARKERS[number], color=colour, markersize=5, label=name)
    if published is not None:
        values = [published.get(term, np.nan) for term in terms]
        axes.plot(values, places, "x", color=style.BLACK, label="Published")
    name_rows(axes, [_label(term, labels) for term in terms])
    axes.set_xlabel("Coefficient (log-odds)")
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def _label(term: str, labels: Labels) -> str:
    plain = term.replace("_", " ").replace("=", ": ")
    return (labels or {}).get(term, plain[0].upper() + plain[1:])
