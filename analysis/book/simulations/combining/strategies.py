"""Running every strategy in a simulated hospital, and holding its risks against the truth."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import yaml
from pydantic import TypeAdapter

from analysis import notes
from analysis.book.cache import cached
from analysis.book.evidence.strategies import FIXED, LEARNERS, picks, with_switch
from analysis.book.simulations.combining.worlds import MODELS, Setting, World, worlds
from analysis.book.simulations.runner import run_trial
from analysis.book.simulations.truth import excess_log_loss
from analysis.resources import DATA, is_quick
from analysis.study.file.spec import Study
from analysis.study.fitting.candidates import RECOMMENDED, REVISION
from analysis.study.running import run_study

_FOR_TUNING = yaml.safe_load((DATA / "trials" / "combining.yml").read_bytes())
_FRESH = yaml.safe_load((DATA / "trials" / "combining_reported.yml").read_bytes())
THRESHOLD = _FOR_TUNING.pop("threshold")
SETTINGS = TypeAdapter(dict[str, Setting]).validate_python(_FOR_TUNING | _FRESH)
REPORTED = "reported"
_CALIBRATION_GROUPS = 10
_MOST_EVENTS_IF_QUICK = 400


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
            "learners": LEARNERS,
        }
    )
    with notes.collected():
        result = run_study(study, table=world.draw(rng))
    new, chosen = result.holdout.frame, picks(result)
    truth = new["true_risk"].to_numpy()
    for strategy in (*FIXED, REVISION, RECOMMENDED):
        yield {
            "events": world.events,
            "drift": world.drift,
            "models": world.models,
            "oe_ratio": truth.mean() / new[list(MODELS)].mean(axis=None),
            "strategy": strategy,
            "family": result.candidates.loc[chosen[strategy], "family"],
            **against_truth(result.risks[chosen[strategy]].to_numpy(), truth),
        }


@cached
def hospitals(name: str) -> pd.DataFrame:
    """A row for each strategy in each simulated hospital of one setting."""
    setting = SETTINGS[name]
    found = []
    for events, count in setting.hospitals.items():
        chosen = [pair for pair in worlds(setting).items() if pair[1].events == events]
        if is_quick():
            if events > _MOST_EVENTS_IF_QUICK:
                continue
            chosen = chosen if name == REPORTED else chosen[-1:]
            count = 2 if events == min(setting.hospitals) else 1
        found.append(run_trial(one_hospital, dict(chosen), count, setting.seed))
    return pd.concat(found, ignore_index=True)


def development() -> pd.DataFrame:
    """`hospitals` of every setting but the reported one."""
    found = {name: hospitals(name) for name in SETTINGS if name != REPORTED}
    return pd.concat(
        (rows.assign(scenario=f"{name}: " + rows["scenario"]) for name, rows in found.items()),
        ignore_index=True,
    )


def plan() -> dict[int, str]:
    """At each size, the fixed strategy with the lowest mean loss in the development scenarios."""
    losses = development().pivot_table("log_loss", "events", "strategy")
    return losses[FIXED].idxmin(axis="columns").to_dict()


def results() -> pd.DataFrame:
    """The reported `hospitals`, with the rival that follows the `plan`."""
    return with_switch(hospitals(REPORTED), plan())
