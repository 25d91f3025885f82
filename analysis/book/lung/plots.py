"""Figures for the lung cancer study."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from analysis.book.lung.prevalence import CORRECTED, UNCORRECTED
from analysis.report import plots, style

_STATUS = {"current": "Still smoking", "former": "Stopped"}
_RISK_TICKS = (0.003, 0.01, 0.03, 0.1, 0.3, 1)


def by_age(risks: pd.DataFrame) -> Figure:
    """Each model's risk against age, with a panel for each smoking status."""
    figure, panels = style.canvas(1, 2, height=3.8, sharey=True)
    for axes, (status, title) in zip(panels, _STATUS.items(), strict=True):
        for model, curve in risks.loc[status].items():
            axes.plot(curve, label=model, **style.line(model))
        axes.set(title=title, xlabel="Age", yscale="log")
        axes.grid(axis="y")
    panels[0].set_ylabel("Six-year risk (log scale)")
    _ticks(panels[0].yaxis, _RISK_TICKS[1:-1], "{x:.0%}")
    _legend(figure, panels[0])
    return figure


def roc_with_criteria(y: np.ndarray, risks: pd.DataFrame, rules: pd.DataFrame) -> Figure:
    """ROC curves, and a point for each yes-or-no rule."""
    figure = plots.roc(y, risks)
    axes = figure.axes[0]
    for name, (controls, cases) in rules.groupby(y).mean().items():
        axes.plot(controls, cases, "D", color=style.BLACK)
        axes.annotate(name, (controls, cases), xytext=(12, -22), textcoords="offset points")
    return figure


def against_truth(curves: pd.DataFrame) -> Figure:
    """Predicted against true risk, before and after the prevalence correction."""
    figure, panels = style.canvas(1, 2, height=4.1, sharex=True, sharey=True)
    limits = (_RISK_TICKS[0], _RISK_TICKS[-1])
    for axes, form in zip(panels, (UNCORRECTED, CORRECTED), strict=True):
        axes.plot(limits, limits, color=style.GREY, linestyle=style.DOTTED, linewidth=1.2)
        for model, curve in curves[curves["form"] == form].groupby("model", sort=False):
            axes.plot(curve["predicted"], curve["true"], label=model, **style.line(model))
        axes.set(title=form.capitalize(), xlabel="Predicted risk", xscale="log", yscale="log")
        axes.set(xlim=limits, ylim=limits)
    panels[0].set_ylabel("True risk")
    _ticks(panels[0].xaxis, _RISK_TICKS[1::2], "{x:.0%}")
    _ticks(panels[0].yaxis, _RISK_TICKS[1:], "{x:.0%}")
    _legend(figure, panels[0])
    return figure


def collapse(results: pd.DataFrame, models: list[str]) -> Figure:
    """A panel for each method: each model's mean share of the weight, and its middle 80%."""
    methods = results.groupby("method", sort=False)
    figure, panels = style.canvas(1, len(methods), height=3.5, sharex=True, sharey=True)
    for axes, (method, rows) in zip(panels, methods, strict=True):
        for model in models:
            shares = rows.groupby("size")[model]
            mean, low, high = shares.mean(), shares.quantile(0.1), shares.quantile(0.9)
            axes.fill_between(mean.index, low, high, color=style.colour(model), alpha=0.12, lw=0)
            axes.plot(mean, label=model, **style.line(model))
        axes.set(title=method, xscale="log", ylim=(-0.02, 1.02))
    panels[0].set_ylabel("Share of the weight")
    panels[len(panels) // 2].set_xlabel("People in the sample (log scale)")
    _ticks(panels[0].xaxis, (100, 1000, 10_000), "{x:,.0f}")
    plots.percentages(panels[0].yaxis)
    _legend(figure, panels[0])
    return figure


def _ticks(scale: Axis, places: tuple[float, ...], template: str) -> None:
    scale.set_ticks(places)
    scale.set_ticks([], minor=True)
    scale.set_major_formatter(template)


def _legend(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=len(labels), columnspacing=1.2)
