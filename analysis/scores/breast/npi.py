"""The Nottingham Prognostic Index for early breast cancer."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from analysis.scores.base import Score
from analysis.scores.breast.predict21 import TUMOUR


class Nottingham(Score):
    """A fifth of the tumour's size in centimetres, plus node stage, plus grade. Not a risk."""

    name = "npi"
    title = "Nottingham Prognostic Index"
    citation = "The Nottingham Prognostic Index, in its usual form"
    is_risk = False
    inputs = TUMOUR

    def formula(self, typed: pd.DataFrame, options: Mapping[str, Any]) -> pd.Series:
        node_stage = 1.0 + (typed["nodes"] > 0) + (typed["nodes"] >= 4)
        return 0.02 * typed["size_mm"] + node_stage + typed["grade"].astype(float)
