"""Choosing a model by cross-validated log loss, preferring the simpler one within noise."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import log_expit

from analysis.inputs import logit
from analysis.study.fitting.candidates import Family
from analysis.study.fitting.folds import independent_units
from analysis.target import Target

# A gap counts as noise up to this many standard errors.
NOISE = 1.0


def rank(target: Target, risks: pd.DataFrame, families: Mapping[str, Family]) -> pd.DataFrame:
    """Each candidate's log loss, its gap to the lowest, and which one is chosen.

    `risks` come from fits that did not see these patients.
    """
    weights = target.row_weights / target.row_weights.sum()
    losses = -log_expit((2 * target.y[:, None] - 1) * logit(risks))
    log_loss = weights @ losses
    gaps = losses - losses[:, [log_loss.argmin()]]
    gap = weights @ gaps
    table = pd.DataFrame(
        {
            "family": [families[name].label for name in risks],
            "complexity": [int(families[name]) for name in risks],
            "log_loss": log_loss,
            "gap": gap,
            "gap_se": _standard_error(weights[:, None] * (gaps - gap), target),
        },
        index=pd.Index(risks.columns, name="model"),
    )
    table["within_noise"] = table["gap"] <= NOISE * table["gap_se"] + 1e-12
    simplest = table[table["within_noise"]].sort_values(["complexity", "log_loss"]).index[0]
    table["chosen"] = table.index == simplest
    return table


def chosen(ranking: pd.DataFrame) -> str:
    """The recommended candidate."""
    return str(ranking["chosen"].idxmax())


def best_recalibrated(ranking: pd.DataFrame) -> str:
    """The published model with the lowest log loss after recalibration: the one to beat."""
    return str(ranking.loc[ranking["complexity"] == Family.RECALIBRATED, "log_loss"].idxmin())


def _standard_error(contributions: np.ndarray, target: Target) -> np.ndarray:
    table, units = pd.DataFrame(contributions), independent_units(target)
    if units.max() + 1 < len(units):
        table = table.groupby(units).sum()
    elif target.prevalence:
        # The numbers of cases and controls are fixed by design, and add no noise.
        table -= table.groupby(target.y).transform("mean")
    return np.sqrt((table.to_numpy() ** 2).sum(axis=0) * len(table) / (len(table) - 1))
