"""How updates, weights and intervals respond to the amount of evidence, on a real cohort."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.book.cache import cached
from analysis.book.simulations.runner import run_trial, spread
from analysis.inference.bootstrap.measuring import replicates
from analysis.inference.comparison import compare
from analysis.inference.replicate_tests.anova import replicate_tests
from analysis.inputs import logit
from analysis.models.combining import by_likelihood, stack
from analysis.models.fitting import Outcomes
from analysis.models.updating import Method, fit_update
from analysis.resources import DEFAULT_SEED, is_quick
from analysis.study.patients.rows import Patients

Kind = Literal["updates", "combinations"]
# Each candidate's name, its risks for the holdout, and its members' weights.
Fits = Iterator[tuple[str, np.ndarray, Mapping[str, float]]]

_UPDATES: dict[Method, str] = {"intercept": "intercept-updated", "recalibrate": "recalibrated"}
SMALLER_SIZES = (50, 100, 200, 400)


def refits(
    kind: Kind, fitting: Patients, local: pd.DataFrame, holdout: Patients, later: pd.DataFrame
) -> pd.DataFrame:
    """Fit updates or combinations on samples of the fitting rows, and judge each on the holdout.

    Samples are drawn with replacement, 200 of each size, from 50 patients up to as many as there
    are. `local` and `later` are the risk tables of the fitting and holdout rows.

    Returns
    -------
    pandas.DataFrame
        By `model`, `quantity` and `size`: the `median` over samples, and the 10th and 90th
        percentiles (`lower`, `upper`). A quantity is `log_loss`, or the name of a member, for
        its weight.
    """
    pools = [
        (rows.outcomes(), risks.to_numpy()) for rows, risks in ((fitting, local), (holdout, later))
    ]
    return _refits(kind, *pools[0], *pools[1], tuple(local), 20 if is_quick() else 200)


@cached
def _refits(
    kind: Kind,
    pool: Outcomes,
    local: np.ndarray,
    holdout: Outcomes,
    later: np.ndarray,
    models: tuple[str, ...],
    draws: int,
) -> pd.DataFrame:
    fit = _updates if kind == "updates" else _combinations
    judged = pd.DataFrame(later, columns=models)

    def study(size: int, generator: np.random.Generator) -> Iterator[dict[str, Any]]:
        rows = generator.integers(len(local), size=size)
        outcomes = Outcomes(pool.y[rows], pool.weights[rows], pool.shift)
        drawn = pd.DataFrame(local[rows], columns=models)
        for model, risk, weights in fit(outcomes, drawn, judged):
            for quantity, value in {"log_loss": holdout.log_loss(risk), **weights}.items():
                yield {"model": model, "quantity": quantity, "size": size, "value": value}

    sizes = [size for size in SMALLER_SIZES if size < len(local)] + [len(local)]
    with warnings.catch_warnings():
        # Among hundreds of small samples a few separate. Their shrunken fits count as any other.
        warnings.filterwarnings("ignore", "The risks separate")
        results = run_trial(study, {str(size): size for size in sizes}, draws, n_jobs=1)
    return spread(results, ["model", "quantity", "size"], "value")


def _updates(outcomes: Outcomes, local: pd.DataFrame, later: pd.DataFrame) -> Fits:
    for model, risk in later.items():
        yield model, risk.to_numpy(), {}
        for method, label in _UPDATES.items():
            fit = fit_update(outcomes, local[model].to_numpy(), method)
            yield f"{model} {label}", fit.apply(risk.to_numpy()), {}


def _combinations(outcomes: Outcomes, local: pd.DataFrame, later: pd.DataFrame) -> Fits:
    fits = {model: fit_update(outcomes, p.to_numpy(), "recalibrate") for model, p in local.items()}
    for model, fit in fits.items():
        yield f"{model} recalibrated", fit.apply(later[model].to_numpy()), {}
    updated = {model: fit.apply(local[model].to_numpy()) for model, fit in fits.items()}
    average = by_likelihood(outcomes, pd.DataFrame(updated)).model_copy(update={"updates": fits})
    for name, combination in (("model average", average), ("stack", stack(outcomes, local))):
        yield name, combination.apply(later), combination.members


def running_weight(
    patients: Patients, favoured: Any, rival: Any, priors: Sequence[float]
) -> pd.DataFrame:
    """BMA's `weight` on one of two frozen models as `patients` arrive at random, by `prior`."""
    outcomes = patients.outcomes()
    given = [np.where(outcomes.y, risk, 1 - np.asarray(risk)) for risk in (favoured, rival)]
    evidence = outcomes.weights * np.log(given[0] / given[1])
    total = np.append(0, np.random.default_rng(DEFAULT_SEED).permutation(evidence).cumsum())
    seen = np.arange(len(total))
    paths = [
        pd.DataFrame({"prior": prior, "patients": seen, "weight": expit(logit(prior) + total)})
        for prior in priors
    ]
    return pd.concat(paths, ignore_index=True)


def blends(patients: Patients, risks: pd.DataFrame) -> pd.DataFrame:
    """The `log_likelihood` of recalibrated mixes of two log-odds, by the second's `share`."""
    outcomes, log_odds = patients.outcomes(), logit(risks)
    shares = np.linspace(0, 1, 51)
    mixes = [expit(log_odds @ [1 - share, share]) for share in shares]
    fits = [fit_update(outcomes, mix, "recalibrate").apply(mix) for mix in mixes]
    return pd.DataFrame({"share": shares, "log_likelihood": map(outcomes.log_likelihood, fits)})


def intervals_by_replicates(
    patients: Patients, risks: pd.DataFrame, metric: str, counts: Sequence[int]
) -> pd.DataFrame:
    """The first model minus the second, by the paired bootstrap and by a t test on its replicates.

    Returns
    -------
    pandas.DataFrame
        `method`, `replicates`, `estimate`, `lower`, `upper` and `p_value`.
    """
    y, design, rows = patients.y, patients.design, []
    scores = replicates(y, risks, [metric], n_boot=max(counts), **design)
    order = scores["replicate"].rank(method="dense")
    for count in counts:
        paired = compare(y, risks, risks.columns[1], [metric], n_boot=count, **design)
        tested = replicate_tests(scores[order <= count], tests=["paired_t"])
        rows += [
            paired.assign(method="Paired bootstrap", replicates=count),
            tested.assign(
                method="t test on replicates", replicates=count, estimate=tested["difference"]
            ),
        ]
    columns = ["method", "replicates", "estimate", "lower", "upper", "p_value"]
    return pd.concat(rows, ignore_index=True)[columns]
