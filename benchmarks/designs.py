"""CPU time of intervals under censoring and centres, and of choosing a threshold.

    python benchmarks/designs.py

The patients are simulated. Each time is the best of three, so compiling is left out.
"""

import time
import timeit
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import analysis


def cohort(patients: int, models: int, is_censored: bool = True) -> dict[str, Any]:
    """The arguments of `evaluate`, for noisy copies of the true risks."""
    generator = np.random.default_rng(0)
    truth = generator.beta(1, 6, patients)
    risks = pd.DataFrame(truth[:, None] ** generator.lognormal(0, 0.2, (patients, models)))
    event = generator.exponential(-1 / np.log1p(-truth))
    if not is_censored:
        return {"y": event <= 1, "risks": risks}
    end = generator.uniform(0, 2.5, patients)
    return {"y": event <= end, "risks": risks, "time": np.minimum(event, end), "horizon": 1}


def main() -> None:
    tasks = {
        "Censored AUC and Brier, 100,000 x 5": partial(
            analysis.evaluate, metrics=["auc", "brier"], **cohort(100_000, 5)
        ),
        "Censored calibration curve, 2,000 in 20 centres": partial(
            analysis.calibration_curve, cluster=np.arange(2000) % 20, **cohort(2000, 1)
        ),
        "Youden threshold, 200,000": partial(
            analysis.youden_threshold, **cohort(200_000, 1, is_censored=False)
        ),
    }
    for name, task in tasks.items():
        seconds = min(timeit.repeat(task, timer=time.process_time, repeat=3, number=1))
        print(f"{name:<50}{seconds:7.3f} s")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
