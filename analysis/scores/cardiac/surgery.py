"""What the EuroSCOREs share: they are for adults having heart surgery."""

import numpy as np
import pandas as pd

from analysis.scores.base import Rules, Score
from analysis.scores.fields import Number

AGE = Number("age_years", 0, 120)


class AdultSurgeryScore(Score):
    """A score for people aged 18 or more."""

    def outside(self, typed: pd.DataFrame) -> Rules:
        return {"age under 18": typed["age_years"] < 18}


def years_over(typed: pd.DataFrame, age: int) -> pd.Series:
    """Completed years over `age`, and never less than 1, as both logistic scores count them."""
    return (np.floor(typed["age_years"]) - age).clip(lower=1)
