"""Pictures that explain ensembles and cross-fitting."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from analysis.report import style
from analysis.report.plots import name_rows

_ENSEMBLE = {"marker": "D", "color": style.BLACK, "linestyle": "", "markersize": 6}


def beside_members(members: pd.Series, values: pd.Series, reference: str, label: str) -> Figure:
    """Each ensemble's value among those of its `members`, with a line for the `reference`."""
    figure, axes = style.canvas(height=1.3 + 0.33 * len(members))
    for place, (name, names) in enumerate(members.items()):
        first = place == 0
        axes.hlines(place, values[names].min(), values[names].max(), color="#CCCCCC", linewidth=1)
        dots = {"color": style.GREY, "alpha": 0.7, "label": "Member" if first else None}
        axes.plot(values[names], [place] * len(names), "o", **dots)
        axes.plot(values[name], place, label="Ensemble" if first else None, **_ENSEMBLE)
    axes.axvline(values[reference], label=reference, **style.line(reference))
    name_rows(axes, list(members.index))
    axes.set_xlabel(label)
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def cross_fitting(folds: int) -> Figure:
    """Which fold is predicted in each round, and which are learned from."""
    figure, axes = style.canvas(height=2.4)
    for turn, fold in np.ndindex(folds, folds):
        judged = turn == fold
        face, ink = (style.INDIGO, "white") if judged else ("#E5E5E5", style.BLACK)
        axes.add_patch(Rectangle((fold - 0.48, turn - 0.43), 0.96, 0.86, color=face))
        role = "predict" if judged else "fit and choose"
        axes.text(fold, turn, role, color=ink, ha="center", va="center", fontsize=10)
    name_rows(axes, [f"Round {turn + 1}" for turn in range(folds)])
    axes.set_xticks(range(folds), [f"Fold {fold + 1}" for fold in range(folds)])
    axes.set_xlim(-0.5, folds - 0.5)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines["bottom"].set_visible(False)
    return figure
