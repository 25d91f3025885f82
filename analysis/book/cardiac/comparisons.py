"""The four comparisons of Dong et al. (2023), each beside paired simultaneous intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

import analysis
from analysis.book.cardiac import ensembles as models
from analysis.book.cardiac.ensembles import (
    ALL_TWELVE,
    ENSEMBLES,
    HETEROGENEOUS,
    PAIRS,
    RECALIBRATED,
)
from analysis.book.simulations.truth import excess_log_loss
from analysis.book.studies import TRUTH
from analysis.inference.bootstrap.spread import Z
from analysis.inference.comparison import compare_pairs
from analysis.study.result import Result

CEM_PARTS = ["auc", "f1", "mean_net_benefit", "ece", "brier"]
# F1 is taken at the threshold that CEM itself uses.
F1_AT = [0.1]
MAIN_METRICS = ["auc", "log_loss", "cem"]
STACKS = ["stack", "stack of all"]
BASELINES = ["LogES", "ES II", RECALIBRATED, *STACKS, TRUTH]
ALPHA = 0.05

Pairs = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Tested:
    """One comparison: the paper's `tests` on replicates, and its `contrasts` judged both ways."""

    tests: pd.DataFrame
    contrasts: pd.DataFrame


@dataclass(frozen=True)
class Comparisons:
    """The results on the holdout. Intervals resample whole hospitals unless they say otherwise.

    Attributes
    ----------
    measured, excess
        Every model's measures, and its expected log loss above the true risk's.
    membership
        The ensembles' members.
    winner, recommended
        The ensemble with the highest CEM, which is descriptive since the holdout chose it, and
        the model that the study chose without the holdout.
    bayesian, aucs, auc_gaps, heterogeneous, homogeneous
        Comparison 1, comparison 2 and its paired differences, and comparisons 3 and 4.
    against_members
        Each ensemble minus its best member.
    """

    measured: pd.DataFrame
    excess: pd.Series
    membership: pd.DataFrame
    winner: str
    recommended: str
    bayesian: pd.DataFrame
    aucs: pd.DataFrame
    auc_gaps: pd.DataFrame
    heterogeneous: Tested
    homogeneous: Tested
    against_members: pd.DataFrame


def compare_all(study: Result) -> Comparisons:
    """Run the paper's four comparisons, and measure the baselines that it lacks."""
    best, study = models.membership(study), models.as_in_paper(study)
    y, risks, hospital = study.holdout.y, study.risks, study.holdout.design["cluster"]
    recommended = models.PAPER_NAMES.get(study.recommended, study.recommended)
    shown = _named_in([models.BASE_LEARNERS, ENSEMBLES, BASELINES, [recommended]])

    def gaps(pairs: Pairs, metrics: list[str] = MAIN_METRICS) -> pd.DataFrame:
        return compare_pairs(y, risks[_named_in(pairs)], pairs, metrics, cluster=hospital)

    metrics = ["cem", *CEM_PARTS, "log_loss", "oe_ratio", "calibration_slope"]
    measured = study.evaluate(shown, metrics=metrics, thresholds=F1_AT)
    cem = measured[measured["metric"] == "cem"].set_index("model")["estimate"]
    scores = analysis.replicates(y, risks[ENSEMBLES], ["cem", *CEM_PARTS], F1_AT)
    updates = [
        (f"Bayesian update ({name})", score + form)
        for name, score in models.SCORE_OF_SET.items()
        for form in ("", " recalibrated")
    ]
    three = [(later, earlier) for earlier, later in combinations(HETEROGENEOUS, 2)]
    return Comparisons(
        measured=measured,
        excess=risks.apply(excess_log_loss, truth=risks[TRUTH]),
        membership=best,
        winner=str(cem[ENSEMBLES].idxmax()),
        recommended=recommended,
        bayesian=gaps(updates),
        aucs=auc_intervals(y, risks[PAIRS], measured, scores),
        auc_gaps=gaps(list(combinations(PAIRS, 2)), ["auc"]),
        heterogeneous=both_ways(y, risks, hospital, scores[scores["metric"] == "cem"], three),
        homogeneous=both_ways(y, risks, hospital, scores, [(pair, ALL_TWELVE) for pair in PAIRS]),
        against_members=gaps(list(zip(best["ensemble"], best["best_member"], strict=True))),
    )


def auc_intervals(
    y: np.ndarray, risks: pd.DataFrame, measured: pd.DataFrame, scores: pd.DataFrame
) -> pd.DataFrame:
    """Each model's AUC with intervals: of the bootstrap mean, by DeLong, and as `measured`."""
    replicates = scores[scores["metric"] == "auc"].groupby("model")["value"]
    mean, margin = replicates.mean()[list(risks)], Z * replicates.sem()[list(risks)]
    of_mean = pd.DataFrame({"estimate": mean, "lower": mean - margin, "upper": mean + margin})
    tables = {
        "bootstrap mean": of_mean.reset_index().assign(metric="auc"),
        "patients": analysis.evaluate(y, risks, ["auc"]),
        "hospitals": measured[measured["model"].isin(list(risks))].query("metric == 'auc'"),
    }
    return pd.concat(tables, names=["interval"]).reset_index("interval").reset_index(drop=True)


def both_ways(
    y: np.ndarray, risks: pd.DataFrame, hospital: np.ndarray, scores: pd.DataFrame, pairs: Pairs
) -> Tested:
    """Test `pairs` on the replicate `scores`, as the paper does, and by paired intervals.

    A contrast is `claimed` if the Bonferroni test finds it, and `survives` if its interval also
    lies wholly on the same side of zero. `survives_by_patient` ignores the hospitals.
    """
    names, metrics = _named_in(pairs), list(scores["metric"].unique())
    by_metric = {
        metric: analysis.replicate_tests(rows, control=ALL_TWELVE)
        for metric, rows in scores[scores["model"].isin(names)].groupby("metric", sort=False)
    }
    tests = pd.concat(by_metric, names=["metric"]).reset_index("metric").reset_index(drop=True)
    contrasts = compare_pairs(y, risks[names], pairs, metrics, F1_AT, cluster=hospital)
    by_patient = compare_pairs(y, risks[names], pairs, metrics, F1_AT)
    for test in ("paired_t_bonferroni", "dunnett", "dunnett_paired"):
        contrasts[test] = _for_each(contrasts, tests, test, "p_value")
    claimed = contrasts["paired_t_bonferroni"] < ALPHA
    direction = np.sign(_for_each(contrasts, tests, "paired_t_bonferroni", "difference", -1))
    return Tested(
        tests,
        contrasts.assign(
            claimed=claimed,
            survives=claimed & (_side(contrasts) == direction),
            survives_by_patient=claimed & (_side(by_patient) == direction),
        ),
    )


def _named_in(groups: Sequence[Sequence[str]]) -> list[str]:
    return list(dict.fromkeys(name for group in groups for name in group))


def _side(gaps: pd.DataFrame) -> pd.Series:
    return (gaps["lower"] > 0).astype(int) - (gaps["upper"] < 0)


def _for_each(
    contrasts: pd.DataFrame, tests: pd.DataFrame, test: str, field: str, if_reversed: int = 1
) -> list[float]:
    """One field of one test for each contrast, whichever way round the test names the pair."""
    found = tests[tests["test"] == test].set_index(["metric", "contrast"])[field]
    return [
        found.get(
            (metric, f"{model} - {reference}"),
            if_reversed * found.get((metric, f"{reference} - {model}"), np.nan),
        )
        for metric, model, reference in contrasts[["metric", "model", "reference"]].to_numpy()
    ]
