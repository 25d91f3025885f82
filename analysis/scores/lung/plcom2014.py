"""PLCOm2014, also called PLCOall2014: six-year risk of lung cancer, never-smokers included."""

from collections.abc import Mapping
from typing import Any, ClassVar

import pandas as pd

from analysis.scores.base import Rules
from analysis.scores.lung.plcom2012 import PlcoScore
from analysis.scores.lung.smoking import years_quit


class Plcom2014(PlcoScore):
    """For anyone aged 55 to 74.

    By default a current smoker has the years-quit term of someone who stopped today, as in
    PLCOm2012. ``current_quit_term="zero"`` drops it, as two public implementations do; that
    ranks someone who has just stopped above someone who still smokes.
    """

    name = "plcom2014"
    title = "PLCOm2014"
    citation = "Tammemägi et al., PLoS Med 2014;11:e1001764"
    options: ClassVar = {"horizon": (6,), "current_quit_term": ("kept", "zero")}
    coefficients: ClassVar = {
        "intercept": -7.02198,
        "age": 0.079597,
        "education": -0.0879289,
        "bmi": -0.028948,
        "copd": 0.3457265,
        "prior_cancer": 0.4845208,
        "family_lung_cancer": 0.5856777,
        "race=black": 0.3211605,
        "race=hispanic": -0.8203332,
        "race=asian": -0.5241286,
        "race=aian": 0.952699,
        "race=nhpi": -1.364379,
        "status=former": 2.542472,
        "status=current": 2.799727,
        "cpd": -0.1815486,
        "years_smoked": 0.0305566,
        "years_quit": -0.0321362,
    }

    def undefined(self, typed: pd.DataFrame) -> Rules:
        return {}

    def derived(self, typed: pd.DataFrame, options: Mapping[str, Any]) -> dict[str, pd.Series]:
        never = typed["status"] == "never"
        no_quit_term = (
            never if options["current_quit_term"] == "kept" else typed["status"] != "former"
        )
        return super().derived(typed, options) | {
            "cpd": (100 / typed["cpd"] - 4.021541613).mask(never, 0.0),
            "years_smoked": (typed["years_smoked"] - 27).mask(never, 0.0),
            "years_quit": (years_quit(typed) - 8.593417626).mask(no_quit_term, 0.0),
        }
