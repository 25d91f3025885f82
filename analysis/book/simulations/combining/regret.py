"""Regret: how far a strategy falls short of the best one for a scenario."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.book.simulations.runner import summarise
from analysis.resources import DEFAULT_SEED

_RESAMPLES = 1000


def worst_regret(results: pd.DataFrame, rivals: Sequence[str]) -> pd.DataFrame:
    """Each strategy's largest regret in excess log loss over the scenarios in `results`.

    A scenario's regret is the strategy's mean loss less the lowest mean loss among `rivals`.

    Returns
    -------
    DataFrame
        By strategy: `regret`, its `scenario`, its `mc_error`, and `smallest`, the share of
        resamples in which no rival's is smaller. Hospitals are resampled within scenarios.
    """
    rng = np.random.default_rng(DEFAULT_SEED)
    strategies = pd.Index(results["strategy"].unique(), name="strategy")
    is_rival = strategies.isin(rivals)
    names, means = [], []
    for name, rows in results.groupby("scenario", sort=False):
        losses = rows.pivot(index="study", columns="strategy", values="log_loss")[strategies]
        size = len(losses)
        counts = np.vstack([np.ones(size), rng.multinomial(size, [1 / size] * size, _RESAMPLES)])
        names.append(name)
        means.append(counts @ losses.to_numpy() / size)
    regrets = np.array(means) - np.array(means)[..., is_rival].min(axis=-1, keepdims=True)
    worst, resampled = regrets[:, 0].max(axis=0), regrets[:, 1:].max(axis=0)
    return pd.DataFrame(
        {
            "regret": worst,
            "mc_error": resampled.std(axis=0, ddof=1),
            "scenario": np.array(names)[regrets[:, 0].argmax(axis=0)],
            "smallest": (resampled <= resampled[:, is_rival].min(axis=1, keepdims=True)).mean(0),
        },
        index=strategies,
    )


def worst_regret_by_events(results: pd.DataFrame, rivals: Sequence[str]) -> pd.DataFrame:
    """`worst_regret` over kinds of drift, at each number of events and then at "any".

    Hospitals with each kind of models are pooled, so that a worst case rests on more of them.
    """
    results = results.assign(
        study=results.groupby(["scenario", "study"]).ngroup(),
        scenario=results["events"].map("{:,} events, ".format) + results["drift"],
    )
    groups = {**dict(list(results.groupby("events"))), "any": results}
    found = {events: worst_regret(rows, rivals) for events, rows in groups.items()}
    return pd.concat(found, names=["events"]).reset_index()


def gain_over(results: pd.DataFrame, baseline: str, by: Sequence[str]) -> pd.DataFrame:
    """How much lower each strategy's log loss is than `baseline`'s, in the same hospitals."""
    own = results["log_loss"].where(results["strategy"] == baseline)
    theirs = own.groupby([results[key] for key in ("scenario", "study", "events")]).transform(
        "first"
    )
    return summarise(results.assign(gain=theirs - results["log_loss"]), [*by, "strategy"], "gain")
