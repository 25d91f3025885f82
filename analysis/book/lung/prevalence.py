"""Meta-models fitted on case-control samples, judged against a population's true risks."""

import numpy as np
import pandas as pd

import analysis
from analysis.book.cache import cached
from analysis.book.datasets.lung import QUICK_SCALE, ever_smokers
from analysis.book.datasets.lung_population import SITES
from analysis.book.lung.screening import AVERAGE, BMA, STACK, TRUTH, WITH_BACH, given_risks, study
from analysis.book.simulations.truth import excess_log_loss
from analysis.resources import DEFAULT_SEED, is_quick

METHODS = {AVERAGE: "average", BMA: "bma", STACK: "stack"}
UNCORRECTED, CORRECTED = "uncorrected", "corrected"
PEOPLE = 200_000
RISK_GROUPS = 20


@cached
def fresh_population(site: str) -> tuple[pd.DataFrame, np.ndarray]:
    """The four models' risks and the true risk, for new people whom the Bach model covers."""
    size = round(PEOPLE * (QUICK_SCALE if is_quick() else 1))
    people = ever_smokers(site, size, seed=DEFAULT_SEED + 1).query("bach_applies")
    return given_risks(people), people["true_risk"].to_numpy()


def against_truth(risk: np.ndarray, truth: np.ndarray, threshold: float) -> dict[str, float]:
    """How far risks are from the truth, and what screening from `threshold` would yield.

    Each measure is an expectation over outcomes, so it carries no noise from who is diagnosed.

    Examples
    --------
    >>> risk, truth = np.array([0.2, 0.6]), np.array([0.1, 0.7])
    >>> found = against_truth(risk, truth, threshold=0.5)
    >>> names = "ratio", "absolute_error", "screened", "net_benefit"
    >>> [round(found[name], 3) for name in names]
    [1.0, 0.1, 0.5, 0.2]
    """
    screened = risk >= threshold
    measures = {
        "mean_risk": risk.mean(),
        "ratio": risk.mean() / truth.mean(),
        "absolute_error": np.abs(risk - truth).mean(),
        "excess_log_loss": excess_log_loss(risk, truth),
        "screened": screened.mean(),
        "net_benefit": (screened * (truth - threshold)).mean() / (1 - threshold),
    }
    return {name: float(value) for name, value in measures.items()}


@cached
def repair() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fit on the internal sample with and without its prevalence, and judge in both populations.

    Returns
    -------
    measures, curves
        By `site`, `model` and `form`: `against_truth`; and the mean `predicted` and `true` risk
        in each twentieth of predicted risk.
    """
    result, threshold = study(WITH_BACH), screening_threshold()
    rows, fits = result.fitting, {}
    for model, method in METHODS.items():
        fits[model, UNCORRECTED] = analysis.combine(rows.y, rows.given, method)
        fits[model, CORRECTED] = result.models[model].fitted
    measures, curves = {}, {}
    for site in SITES:
        given, truth = fresh_population(site)
        for key, fitted in fits.items():
            risk = fitted.apply(given)
            measures[site, *key] = against_truth(risk, truth, threshold)
            groups = pd.qcut(risk, RISK_GROUPS, labels=False, duplicates="drop")
            pairs = pd.DataFrame({"predicted": risk, "true": truth})
            curves[site, *key] = pairs.groupby(groups).mean()
        measures[site, TRUTH, ""] = against_truth(truth, truth, threshold)
    names = ["site", "model", "form"]
    table = pd.DataFrame(measures).T.rename_axis(names).reset_index()
    return table, pd.concat(curves, names=[*names, "group"]).reset_index()


def screening_threshold() -> float:
    """The risk from which screening is offered, as in the study file."""
    return study(WITH_BACH).study.thresholds[0]
