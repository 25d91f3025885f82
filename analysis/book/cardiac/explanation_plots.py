"""Figures of SHAP values, in log-odds. Each function returns a matplotlib Figure."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.book.cardiac.explain import Explanation
from analysis.report import style, words
from analysis.report.plots import GUIDE, name_rows

CONTRIBUTION = "Contribution to log-odds"
_ROW_INCHES = 0.3
_SWARM_BINS = 60
_MOST_LEVELS = 5
_MARKERS = "osD^v"


def one_patient(found: Explanation, patient: int, most: int = 6) -> Figure:
    """Steps from the base log-odds to those of the `patient` in this row, largest first."""
    parts, values = found.contributions.iloc[patient], found.values.iloc[patient]
    order = parts.abs().sort_values(ascending=False).index
    steps = {f"{name}: {as_text(values[name])}": parts[name] for name in order[:most]}
    steps["All other variables"] = parts[order[most:]].sum()
    sizes = np.array(list(steps.values()))
    figure, axes = style.canvas(height=1.2 + _ROW_INCHES * len(steps))
    colours = np.where(sizes > 0, style.VERMILION, style.BLUE)
    starts = found.base + sizes.cumsum() - sizes
    bars = axes.barh(range(len(sizes)), sizes, left=starts, color=colours, height=0.65)
    backing = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
    axes.bar_label(bars, [words.number(size, "+.2f") for size in sizes], padding=3, bbox=backing)
    for place, label in ((found.base, "Base"), (found.log_odds.iloc[patient], "This patient")):
        axes.axvline(place, **GUIDE)
        axes.text(place, 1.01, label, transform=axes.get_xaxis_transform(), ha="center")
    axes.use_sticky_edges = False
    axes.margins(x=0.14)
    axes.set_xlabel("Log-odds")
    name_rows(axes, list(steps))
    return figure


def beeswarm(found: Explanation) -> Figure:
    """A row for each variable and a dot for each patient, coloured by the variable's value."""
    order = list(found.ranking()["variable"])
    figure, axes = style.canvas(height=1.0 + 1.15 * _ROW_INCHES * len(order))
    axes.axvline(0, color=style.GREY, linewidth=0.8, zorder=0)
    width = np.ptp(found.contributions.to_numpy()) / _SWARM_BINS or 1
    for place, name in enumerate(order):
        parts = found.contributions[name]
        bins = parts.groupby((parts / width).round().to_numpy())
        crowd = bins.transform("size")
        spread = ((bins.cumcount() + 0.5) / crowd - 0.5) * np.sqrt(crowd / crowd.max())
        level = _low_to_high(found.values[name])
        dots = axes.scatter(
            parts, place + 0.8 * spread, 9, level, vmin=0, vmax=1, linewidths=0, rasterized=True
        )
        dots.set_cmap("viridis")
    bar = figure.colorbar(dots, ax=axes, shrink=0.4, aspect=18, label="The variable's value")
    bar.set_ticks([0, 1], labels=["Low, or\nabsent", "High, or\npresent"])
    axes.set_xlabel(CONTRIBUTION)
    name_rows(axes, order)
    return figure


def interaction(explanations: Mapping[str, Explanation], variable: str, by: str) -> Figure:
    """A panel for each model: a variable's contribution against its value, by a category."""
    figure, panels = style.canvas(1, len(explanations), 4.0, sharey=True, squeeze=False)
    for axes, (model, found) in zip(panels.flat, explanations.items(), strict=True):
        groups, across = found.values.groupby(by, observed=True), found.values[variable]
        levels = across.astype("category").cat
        is_category = len(levels.categories) <= _MOST_LEVELS
        if is_category:
            axes.set_xticks(range(len(levels.categories)), map(as_text, levels.categories))
            across = levels.codes.where(across.notna())
        for number, (level, rows) in enumerate(groups):
            shift = is_category * (0.8 * (number + 0.5) / len(groups) - 0.4)
            axes.scatter(
                across[rows.index] + shift,
                found.contributions.loc[rows.index, variable],
                s=14,
                label=as_text(level),
                color=style.PALETTE[number],
                marker=_MARKERS[number],
                alpha=0.75,
                linewidths=0,
            )
        axes.set(title=model, xlabel=variable)
    panels[0, 0].set_ylabel(CONTRIBUTION)
    entries = axes.get_legend_handles_labels()
    figure.legend(
        *entries, title=by, markerscale=1.8, loc="outside lower center", ncols=_MOST_LEVELS
    )
    return figure


def _low_to_high(values: pd.Series) -> pd.Series:
    """From 0 to 1, with categories in their own order. Blanks stay blank, and are not drawn."""
    if not pd.api.types.is_numeric_dtype(values):
        values = values.astype("category").cat.codes.where(values.notna())
    return (values - values.min()) / (values.max() - values.min() or 1)


def as_text(value: Any) -> str:
    """A patient's value as it reads in a label."""
    if pd.isna(value):
        return "blank"
    if isinstance(value, str):
        return value.replace("_", " ").replace("cabg", "CABG").replace("non ", "non-")
    return {0: "no", 1: "yes"}.get(value, f"{value:g}")
