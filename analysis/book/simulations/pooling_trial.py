"""How often a pooled interval holds the mean, and a prediction interval a new centre."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from analysis import resources
from analysis.book.cache import cached
from analysis.book.simulations.runner import run_trial
from analysis.inference.pooling.meta import meta_analysis

CENTRES, SPREADS = (5, 15, 45), (0.1, 0.4)
RATE, PATIENTS = 0.15, (70, 700)
STUDIES = 1000


@cached
def coverage() -> pd.DataFrame:
    """Coverage for log O/E, by the number of `centres` and the SD between them (`spread`).

    `mean` is with the errors that a report estimates, and `mean_known` with the true ones.
    `new` is the share of new centres within the prediction interval.
    """
    scenarios = {str(pair): pair for pair in product(CENTRES, SPREADS)}
    rows = run_trial(_study, scenarios, 50 if resources.is_quick() else STUDIES, n_jobs=1)
    shares = rows.groupby(["centres", "spread"])[["mean", "mean_known", "new"]].mean()
    return shares.reset_index()


def _study(scenario: tuple[int, float], generator: np.random.Generator) -> Iterator[dict[str, Any]]:
    centres, spread = scenario
    size = np.exp(generator.uniform(np.log(PATIENTS[0]), np.log(PATIENTS[1]), centres)).astype(int)
    rate = np.minimum(RATE * np.exp(generator.normal(0, spread, centres)), 0.99)
    events = generator.binomial(size, rate)
    size, rate, events = (values[(events > 0) & (events < size)] for values in (size, rate, events))
    log_ratio = np.log(events / (RATE * size))
    pooled = meta_analysis(log_ratio, np.sqrt((1 - events / size) / events))
    known = meta_analysis(log_ratio, np.sqrt((1 - rate) / (rate * size)))
    yield {
        "centres": centres,
        "spread": spread,
        "mean": pooled["lower"] < 0 < pooled["upper"],
        "mean_known": known["lower"] < 0 < known["upper"],
        "new": special.ndtr(pooled["prediction_upper"] / spread)
        - special.ndtr(pooled["prediction_lower"] / spread),
    }
