"""Time and peak memory at one and ten times the cardiac registry.

    python benchmarks/scale.py [evaluate] [compare] [study] [--scale 1 10]

Each case runs in a fresh process, and does all its work there, on one core. `evaluate` and
`compare` use their defaults on six models. The peak includes the patients, and for a study
their simulation; the time does not. The targets are growth no faster than n log n, 2 GB for
`evaluate` on 700,000 patients, and 12 GB for the larger study.
"""

import argparse
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from math import log
from multiprocessing import get_context
from typing import Any

import numpy as np
import pandas as pd
from joblib import parallel_config
from scipy import special
from threadpoolctl import threadpool_limits
from usage import peak_gigabytes

import analysis
from analysis.book.datasets import cardiac
from analysis.resources import DEFAULT_SEED

CASES = ("evaluate", "compare", "study")
MODELS = 6
# The registry's size before exclusions, rounded up.
PATIENTS = 700_000
_WARM_UP = 2000


def risk_table(scale: float) -> tuple[np.ndarray, pd.DataFrame]:
    """Outcomes drawn from the registry's true risks, and noisy copies of those risks."""
    generator = np.random.default_rng(DEFAULT_SEED)
    registry = cardiac.simulate(min(scale, 0.1), DEFAULT_SEED)
    truth = generator.choice(registry["true_risk"], round(PATIENTS * scale))
    risks = {
        f"model {number}": special.expit(generator.normal(special.logit(truth), 0.4))
        for number in range(MODELS)
    }
    return generator.random(len(truth)) < truth, pd.DataFrame(risks, copy=False)


def prepare(case: str, scale: float) -> tuple[int, Callable[[], Any]]:
    """The number of patients, and the work to be timed."""
    if case == "study":
        from analysis.book.studies import STUDIES

        registry = cardiac.simulate(scale, DEFAULT_SEED)
        return len(registry), partial(analysis.run_study, STUDIES["cardiac"], table=registry)
    y, risks = risk_table(scale)
    function = getattr(analysis, case)
    function(y[:_WARM_UP], risks[:_WARM_UP])
    return len(y), partial(function, y, risks)


def measure(case: str, scale: float) -> tuple[int, float, float, float]:
    """Patients, seconds of CPU in the program and in the system, and peak gigabytes."""
    patients, work = prepare(case, scale)
    with parallel_config("sequential"), threadpool_limits(1):
        start = os.times()
        work()
        end = os.times()
    return patients, end.user - start.user, end.system - start.system, peak_gigabytes()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", metavar="case", help=f"any of {', '.join(CASES)}")
    parser.add_argument("--scale", nargs="+", type=float, default=[1, 10])
    arguments = parser.parse_args()
    for case in set(arguments.cases) - set(CASES):
        parser.error(f"there is no case {case!r}")
    for case in arguments.cases or CASES:
        first = None
        for scale in arguments.scale:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                patients, user, system, peak = process.submit(measure, case, scale).result()
            line = f"{case:<9}{patients:>10,} patients {user:7.1f} s user {system:6.1f} s system"
            line += f" {peak:6.2f} GB"
            figures = np.array([user, user + system, peak, patients * log(patients)])
            if first is None:
                first = figures
            else:
                growth = "\n  user time x{:.1f}, all CPU x{:.1f}, memory x{:.1f}, n log n x{:.1f}"
                line += growth.format(*figures / first)
            print(line, flush=True)


if __name__ == "__main__":
    main()
