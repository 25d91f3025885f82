"""What a model leans on."""

from contextlib import suppress

import numpy as np
import pandas as pd

from analysis.inputs import logit
from analysis.reading.described.typed import Typed
from analysis.study.members.sources import risk_table
from analysis.study.model import SavedModel

MOST_ROWS = 2000


def reliance(model: SavedModel, table: Typed, seed: int) -> pd.DataFrame:
    """Each input `column`'s `share` of the variation in the model's log-odds, largest first.

    It is the mean squared change when that column alone is shuffled among the patients. No outcome
    is used, so a model that has learned these rows by heart gains nothing by it.
    """
    rng = np.random.default_rng(seed)
    frame = table.frame.iloc[rng.permutation(len(table))[:MOST_ROWS]].reset_index(drop=True)

    def log_odds(rows: pd.DataFrame) -> pd.Series:
        risks = risk_table(model.sources, Typed(rows, table.columns).deriving(model.columns))
        return pd.Series(logit(model.combination.apply(risks)))

    inputs = [name for name, about in model.columns.items() if not about.formula]
    before, change = log_odds(frame), pd.Series(np.nan, inputs)
    for name in inputs:
        shuffled = frame.copy()
        shuffled[name] = frame[name].array.take(np.roll(frame.index, 1))
        # A built-in model may refuse the mixture, such as more years of smoking than of life.
        with suppress(ValueError):
            change[name] = ((log_odds(shuffled) - before) ** 2).mean()
    shares = (change / change.sum()).dropna().sort_values(ascending=False, kind="stable")
    return shares.rename_axis("column").reset_index(name="share")
