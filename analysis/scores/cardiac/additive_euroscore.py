"""The additive EuroSCORE: points for death after heart surgery."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from analysis.scores.base import term_values
from analysis.scores.cardiac.logistic_euroscore import LogisticEuroscore
from analysis.scores.cardiac.surgery import AdultSurgeryScore

POINTS = {
    "female": 1,
    "chronic_pulmonary_disease": 1,
    "extracardiac_arteriopathy": 2,
    "neurological_dysfunction": 2,
    "previous_cardiac_surgery": 3,
    "creatinine_over_200_umol_l": 2,
    "active_endocarditis": 3,
    "critical_preoperative_state": 3,
    "unstable_angina": 2,
    "lv_function=moderate": 1,
    "lv_function=poor": 3,
    "recent_mi": 2,
    "pa_systolic_over_60_mmhg": 2,
    "emergency": 2,
    "other_than_isolated_cabg": 2,
    "thoracic_aorta_surgery": 3,
    "postinfarct_septal_rupture": 4,
}


class AdditiveEuroscore(AdultSurgeryScore):
    """The logistic EuroSCORE's factors as points, with one for each five years of age from 60."""

    name = "additive_euroscore"
    title = "Additive EuroSCORE"
    citation = "Nashef et al. 1999"
    is_risk = False
    inputs = LogisticEuroscore.inputs

    def formula(self, typed: pd.DataFrame, options: Mapping[str, Any]) -> pd.Series:
        for_age = (1 + (typed["age_years"] - 60) // 5).clip(lower=0)
        return for_age + sum(points * term_values(typed, term) for term, points in POINTS.items())
