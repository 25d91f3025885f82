"""The cardiac holdout as curves: over thresholds and over risks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.book.cardiac import ensembles
from analysis.book.cardiac.ensembles import PAIRS, RECALIBRATED
from analysis.book.studies import TRUTH
from analysis.inference.curves import calibration_curve, decision_curve, roc_curve
from analysis.study.result import Result

THRESHOLDS = np.arange(41) / 200
_ROC_POINTS = 300


@dataclass(frozen=True)
class Curves:
    """The pairs' `roc` curves. The rest follow the winner and the published scores.

    `benefit` is net benefit minus that of recalibrated ES II, at the study's thresholds.
    """

    roc: pd.DataFrame
    calibration: pd.DataFrame
    decision: pd.DataFrame
    benefit: pd.DataFrame


def trace(study: Result, winner: str) -> Curves:
    """Every curve of the comparisons' chapter."""
    study = ensembles.as_in_paper(study)
    y, risks, design = study.holdout.y, study.risks, study.holdout.design
    leading = risks[["LogES", "ES II", RECALIBRATED, winner]]
    with_truth = risks[[*leading, TRUTH]]
    return Curves(
        roc=thinned_roc(y, risks[PAIRS]),
        calibration=calibration_curve(y, leading, **design),
        decision=decision_curve(y, with_truth, THRESHOLDS, n_boot=0),
        benefit=study.compare(RECALIBRATED, list(with_truth), metrics=["net_benefit"]),
    )


def thinned_roc(y: np.ndarray, risks: pd.DataFrame) -> pd.DataFrame:
    """`roc_curve`, keeping only a few hundred points, evenly spaced along each curve."""
    curves = roc_curve(y, risks)
    along = (1 + curves["sensitivity"] - curves["specificity"]) / 2
    stretch = curves[["model"]].assign(stretch=np.floor(along * _ROC_POINTS))
    return curves[~stretch.duplicated()].reset_index(drop=True)
