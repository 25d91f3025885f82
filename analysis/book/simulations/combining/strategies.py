"""Running every strategy in a simulated hospital, and holding its risks against the truth."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import yaml

from analysis.book.cache import cached
from analysis.book.simulations.combining.worlds import MODELS, Setting, World, worlds
from analysis.book.simulations.runner import run_trial
from analysis.book.simulations.truth import excess_log_loss
from analysis.resources import DATA, is_quick
from analysis.study.file.spec import Study
from analysis.study.fitting.candidates import RECOMMENDED, Family
from analysis.study.running import run_study

SETTINGS = yaml.safe_load((DATA / "trials" / "combining.yml").read_bytes())
THRESHOLD = SETTINGS["threshold"]
LOWEST_LOSS = "lowest validated loss"

_BEST_OF_FAMILY = {
    "use as is": Family.PUBLISHED,
    "recalibrate": Family.RECALIBRATED,
    "refit": Family.REGRESSION,
    "boosting": Family.MACHINE_LEARNING,
}
STRATEGIES = [
    "use as is",
    "recalibrate",
    "model average",
    "BMA",
    "stack",
    "geometric mean",
    "refit",
    "boosting",
    RECOMMENDED,
]
_CALIBRATION_GROUPS = 10


def setting(name: str = "confirmation") -> Setting:
    """One of the sets of scenarios in `data/trials/combining.yml`."""
    return Setting(**SETTINGS[name])


def against_truth(risk: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """What is lost by using `risk` in place of the true risk. Each loss is 0 for the truth.

    Examples
    --------
    >>> truth = np.linspace(0.05, 0.5, 10)
    >>> set(against_truth(truth, truth).values())
    {0.0}
    """
    gain = (truth - THRESHOLD) / (1 - THRESHOLD)
    tenths = np.array_split((risk - truth)[np.argsort(risk, kind="stable")], _CALIBRATION_GROUPS)
    return {
        "log_loss": excess_log_loss(risk, truth),
        "calibration": float(np.mean([abs(errors.mean()) for errors in tenths])),
        "net_benefit": float(np.mean(np.maximum(gain, 0) - gain * (risk >= THRESHOLD))),
    }


def one_hospital(world: World, rng: np.random.Generator) -> Iterator[dict[str, Any]]:
    """A whole study on the local patients, and each strategy's losses on new ones."""
    study = Study.model_validate(
        {
            "data": "simulated",
            "outcome": "y",
            "split": {"column": "period", "holdout": ["new"]},
            "models": {name: {"risk": name} for name in MODELS},
            "predictors": world.predictors,
            "learners": ["logistic", "xgboost"],
        }
    )
    result = run_study(study, table=world.draw(rng))
    ranking = result.candidates
    picks = {name: name for name in STRATEGIES} | {
        name: ranking.loc[ranking["complexity"] == family, "log_loss"].idxmin()
        for name, family in _BEST_OF_FAMILY.items()
    }
    picks |= {RECOMMENDED: result.recommended, LOWEST_LOSS: ranking["log_loss"].idxmin()}
    truth = result.holdout.frame["true_risk"].to_numpy()
    for strategy, candidate in picks.items():
        yield {
            "events": world.events,
            "drift": world.drift,
            "alike": world.alike,
            "one_is_true": world.one_is_true,
            "strategy": strategy,
            "family": ranking.loc[candidate, "family"],
            **against_truth(result.risks[candidate].to_numpy(), truth),
        }


@cached
def results_at(events: int, name: str = "confirmation") -> pd.DataFrame:
    """Every simulated hospital with this many local events."""
    chosen = setting(name)
    scenarios = {label: world for label, world in worlds(chosen).items() if world.events == events}
    hospitals = chosen.hospitals[events]
    if is_quick():
        scenarios = {
            label: world for label, world in scenarios.items() if world.alike == world.one_is_true
        }
        hospitals = 2 if events == min(chosen.hospitals) else 1
    return run_trial(one_hospital, scenarios, hospitals, chosen.seed)


def results(name: str = "confirmation") -> pd.DataFrame:
    """A row for each strategy in each simulated hospital."""
    sizes = setting(name).hospitals
    return pd.concat([results_at(events, name) for events in sizes], ignore_index=True)
