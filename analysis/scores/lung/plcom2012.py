"""PLCOm2012: six-year risk of lung cancer in ever-smokers."""

from collections.abc import Mapping
from typing import Any, ClassVar

import pandas as pd

from analysis.scores.base import LogisticScore, Rules, age_outside
from analysis.scores.fields import Category, Number, flags
from analysis.scores.lung.smoking import HISTORY, SmokingScore, years_quit


class PlcoScore(SmokingScore, LogisticScore):
    """The inputs and age range of both models from the PLCO trial."""

    horizon = 6
    inputs = (
        *HISTORY,
        Category("race", ("white", "black", "hispanic", "asian", "aian", "nhpi")),
        Category("education", (1, 2, 3, 4, 5, 6)),
        Number("bmi", 8, 150),
        *flags("copd", "prior_cancer", "family_lung_cancer"),
    )

    def outside(self, typed: pd.DataFrame) -> Rules:
        return age_outside(typed["age"], 55, 74)

    def derived(self, typed: pd.DataFrame, options: Mapping[str, Any]) -> dict[str, pd.Series]:
        return {
            "age": typed["age"] - 62,
            "education": typed["education"].astype(float) - 4,
            "bmi": typed["bmi"] - 27,
        }


class Plcom2012(PlcoScore):
    """For ever-smokers aged 55 to 74.

    Implementations disagree on which of `aian` and `nhpi` takes the raised risk. This one
    follows the author manuscript.
    """

    name = "plcom2012"
    title = "PLCOm2012"
    citation = "Tammemägi et al., N Engl J Med 2013;368:728-36"
    options: ClassVar = {"horizon": (6,)}
    coefficients: ClassVar = {
        "intercept": -4.532506,
        "age": 0.0778868,
        "education": -0.0812744,
        "bmi": -0.0274194,
        "copd": 0.3553063,
        "prior_cancer": 0.4589971,
        "family_lung_cancer": 0.587185,
        "race=black": 0.3944778,
        "race=hispanic": -0.7434744,
        "race=asian": -0.466585,
        "race=nhpi": 1.027152,
        "status=current": 0.2597431,
        "cpd": -1.822606,
        "years_smoked": 0.0317321,
        "years_quit": -0.0308572,
    }

    def derived(self, typed: pd.DataFrame, options: Mapping[str, Any]) -> dict[str, pd.Series]:
        return super().derived(typed, options) | {
            "cpd": 10 / typed["cpd"] - 0.4021541613,
            "years_smoked": typed["years_smoked"] - 27,
            "years_quit": years_quit(typed) - 10,
        }
