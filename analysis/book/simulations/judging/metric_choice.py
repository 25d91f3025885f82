"""Whether CEM, its parts and log loss prefer the true risks to a spoilt copy of them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from analysis.book.cache import cached
from analysis.book.simulations.judging.population import SETTINGS, Model, Population, planned
from analysis.book.simulations.runner import run_trial
from analysis.inference.evaluation import evaluate
from analysis.metrics.definitions import METRICS

PLAN = SETTINGS["metric_choice"]
PARTS = ["auc", "f1", "mean_net_benefit", "ece", "brier"]
MEASURES = ["cem", *PARTS, "log_loss"]
F1_THRESHOLD = PLAN["f1_threshold"]
COPIES = {name: Model(**values) for name, values in PLAN["copies"].items()}
SIZES = {f"{events:,} events": Population(events, PLAN["prevalence"]) for events in PLAN["events"]}
POPULATION = Population(prevalence=PLAN["prevalence"])

_BETTER = np.array([1 if METRICS[name].better == "higher" else -1 for name in MEASURES])
_ROUNDING = 1e-12


@cached
def choices() -> pd.DataFrame:
    """A row for each study, copy and metric, as from `run_trial`.

    `prefers_truth` is 1 if the true risks score better, 0 if the copy does and 0.5 in a tie.
    `log_gap` is a part's contribution to log CEM of the truth minus that of the copy.
    """
    return run_trial(_study, SIZES, planned(PLAN["studies"]))


@cached
def settings() -> pd.DataFrame:
    """CEM in the whole population, by `setting` (rows), for the true risks and each copy."""
    models = {"True risk": Model()} | COPIES
    rows = {
        name: [_true_cem(model, **options) for model in models.values()]
        for name, options in PLAN["settings"].items()
    }
    return pd.DataFrame.from_dict(rows, "index", columns=list(models)).rename_axis("setting")


@cached
def by_odds() -> pd.DataFrame:
    """Population `cem` at each F1 `threshold`, and `log_loss`, as the true `odds` are scaled."""
    return pd.DataFrame(
        {
            "odds": odds,
            "threshold": threshold,
            "cem": _true_cem(Model(odds=odds), cem_threshold=threshold),
            "log_loss": POPULATION.truth(Model(odds=odds), ["log_loss"], None).item(),
        }
        for odds in 2 ** np.linspace(-2, 3, 21)
        for threshold in PLAN["thresholds_drawn"]
    )


def variance_shares(results: pd.DataFrame) -> pd.DataFrame:
    """Each part's `share` of the variance of the gap in log CEM, as a column for `summarise`.

    It is the part's covariance with the gap over the gap's variance, so the shares add up to 1.
    Each row holds one study's influence on that ratio, which gives it a Monte Carlo error.
    """
    parts = results[results["metric"].isin(PARTS)]
    keys = [parts[key] for key in ("scenario", "copy", "metric")]

    def mean(values: pd.Series) -> pd.Series:
        return values.groupby(keys).transform("mean")

    part = parts["log_gap"] - mean(parts["log_gap"])
    whole = part.groupby([*keys[:2], parts["study"]]).transform("sum")
    share = mean(part * whole) / mean(whole**2)
    return parts.assign(share=share + whole * (part - share * whole) / mean(whole**2))


def _true_cem(model: Model, **options: Any) -> float:
    return POPULATION.truth(model, ["cem"], None, **options).item()


def _study(population: Population, generator: np.random.Generator) -> Iterator[dict[str, Any]]:
    y, risks, _ = population.draw([Model(), *COPIES.values()], generator)
    table = evaluate(y, risks, MEASURES, [F1_THRESHOLD], n_boot=0, cem_threshold=F1_THRESHOLD)
    scores = table["estimate"].to_numpy().reshape(-1, len(MEASURES))
    leads = _BETTER * (scores[0] - scores[1:])
    preferences = np.where(np.abs(leads) < _ROUNDING, 0.5, leads > 0)
    factors = np.where(_BETTER > 0, scores, 1 - scores)
    # An F1 of 0 has no logarithm, so that study says nothing of the parts' shares.
    logs = np.log(np.where(factors.all(axis=1, keepdims=True), factors, np.nan))
    log_gaps = np.where(np.isin(MEASURES, PARTS), (logs[0] - logs[1:]) / len(PARTS), np.nan)
    for copy, *found in zip(COPIES, preferences, log_gaps, strict=True):
        for metric, preference, gap in zip(MEASURES, *found, strict=True):
            yield {"copy": copy, "metric": metric, "prefers_truth": preference, "log_gap": gap}
