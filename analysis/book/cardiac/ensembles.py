"""The cardiac study's models under the names of Dong et al. (2023), beside the true risk."""

from typing import Any

import pandas as pd

from analysis.book.methods import ensembles
from analysis.models.learners import LEARNERS
from analysis.study.result import Result

TRUTH = "true risk"
RECALIBRATED = "ES II recalibrated"
ALL_TWELVE = "logES-ESII-A"
PAPER_NAMES = {
    "ensemble (logES)": "logES-O",
    "ensemble (ESII)": "ESII-O",
    "ensemble (all)": ALL_TWELVE,
}
SCORE_OF_SET = {"logES": "LogES", "ESII": "ES II"}
BASE_LEARNERS = [f"{label} ({name})" for name in SCORE_OF_SET for label in LEARNERS.values()]
HETEROGENEOUS = list(PAPER_NAMES.values())
PAIRS = [f"{label} pair" for label in LEARNERS.values()]
ENSEMBLES = [*HETEROGENEOUS, *PAIRS]


def risks(study: Result) -> pd.DataFrame:
    """The holdout's risk table, with the paper's names and the true risk."""
    table = study.risks.rename(columns=PAPER_NAMES)
    return table.assign(**{TRUTH: study.holdout.frame["true_risk"]})


def fitted(study: Result, name: str) -> Any:
    """The study's fitted candidate of this name."""
    return {PAPER_NAMES.get(key, key): model for key, model in study.models.items()}[name]


def membership(study: Result) -> pd.DataFrame:
    """The nine ensembles' members, under the paper's names."""
    table = ensembles.membership(study).rename(PAPER_NAMES).loc[ENSEMBLES]
    return table.reset_index()
