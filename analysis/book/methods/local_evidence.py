"""How updates, weights and intervals respond to the amount of evidence, on a real cohort."""

import warnings
from collections.abc import Iterator, Sequence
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
from analysis.models.fitting import Outcomes
from analysis.models.updating import fit_update
from analysis.resources import DEFAULT_SEED, is_quick
from analysis.study.file.models import PublishedModel
from analysis.study.fitting.candidates import from_published
from analysis.study.patients.rows import Patients

Kind = Literal["updates", "combinations"]

SMALLER_SIZES = (50, 100, 200, 400)


def refits(
    kind: Kind, fitting: Patients, local: pd.DataFrame, holdout: Patients, later: pd.DataFrame
) -> pd.DataFrame:
    """Fit a study's updates, or combinations too, on samples and judge each on the holdout.

    Samples are drawn from the fitting rows with replacement, 200 of each size, from 50 patients up
    to as many as there are. `local` and `later` are the fitting and holdout rows' risk tables.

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
    published = {model: PublishedModel(risk=model) for model in models}
    groups = [{model: published[model]} for model in models] if kind == "updates" else [published]
    judged = pd.DataFrame(later, columns=models)

    def study(size: int, generator: np.random.Generator) -> Iterator[dict[str, Any]]:
        rows = generator.integers(len(local), size=size)
        outcomes = Outcomes(pool.y[rows], pool.weights[rows], pool.shift)
        drawn = pd.DataFrame(local[rows], columns=models)
        for group in groups:
            for model, (_, fit) in from_published(group, drawn[list(group)], outcomes).items():
                weights = fit.members if len(fit.members) > 1 else {}
                found = {"log_loss": holdout.log_loss(fit.apply(judged)), **weights}
                for quantity, value in found.items():
                    yield {"model": model, "quantity": quantity, "size": size, "value": value}

    sizes = [size for size in SMALLER_SIZES if size < len(local)] + [len(local)]
    with warnings.catch_warnings():
        # Among hundreds of small samples a few separate. Their shrunken fits count as any other.
        warnings.filterwarnings("ignore", "The risks separate")
        results = run_trial(study, {str(size): size for size in sizes}, draws, n_jobs=1)
    return spread(results, ["model", "quantity", "size"], "value")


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
