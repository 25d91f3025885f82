"""How closely riskbook agrees with R packages and with other implementations of the scores."""

import json
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any, Literal, NamedTuple

import pandas as pd

from analysis.book.agreement.score_agreement import score_gaps
from analysis.book.cache import cached
from analysis.resources import REFERENCE


class Check(NamedTuple):
    """Values of one section of expected.json. A value goes to the first check that matches it."""

    section: str
    quantity: str
    against: str
    tolerance: float
    scale: Literal["absolute", "relative", "posterior SD"] = "absolute"
    keys: str = "*"


def _with_p(statistics: Check, tolerance: float, keys: str = "*/p") -> list[Check]:
    name = f"{statistics.quantity}: p-values"
    return [
        statistics._replace(quantity=name, tolerance=tolerance, scale="relative", keys=keys),
        statistics,
    ]


def _dunnett(section: str, quantity: str, against: str) -> list[Check]:
    return [
        Check(section, f"{quantity}: p-values", against, 1e-3, keys="*/p*"),
        Check(section, quantity, against, 1e-8, "relative"),
    ]


# The tolerances are those that expected.json states in words.
CHECKS = {
    "measures": [
        Check("auc", "AUC and DeLong's interval", "pROC", 1e-9),
        *_with_p(Check("delong_paired", "Paired DeLong test", "pROC", 1e-9), 1e-6),
        Check("youden", "Youden threshold", "pROC", 1e-9),
        Check("sensitivity_at_90_specificity", "Threshold for 90% specificity", "pROC", 1e-9),
        Check("brier", "Brier score", "rms", 1e-12),
        Check("observed_expected", "O/E ratio and interval", "predRupdate", 1e-9),
        Check("calibration", "Calibration intercepts and slope", "glm, rms", 1e-6),
        Check("smooth_calibration_error", "Smooth calibration errors", "rms", 1e-6),
        *_with_p(Check("spiegelhalter", "Spiegelhalter's test", "rms", 1e-9), 1e-6),
        Check(
            "hosmer_lemeshow",
            "Hosmer-Lemeshow: p as printed",
            "ResourceSelection",
            1e-12,
            keys="*/p_as_printed",
        ),
        *_with_p(
            Check("hosmer_lemeshow", "Hosmer-Lemeshow", "ResourceSelection", 1e-8, "relative"),
            1e-6,
            "*/p_*",
        ),
        Check("net_benefit", "Net benefit", "dcurves", 1e-12),
        Check("net_benefit_given_prevalence", "Net benefit, case-control", "dcurves", 1e-12),
        Check("formula_only", "ECE and F1", "base R", 1e-6, keys="/ece/* /f1/*"),
    ],
    "models": [
        Check("log_likelihood", "Likelihoods after updating", "glm", 1e-7),
        Check("formula_only", "Averaging, BMA and means", "base R", 1e-6),
        Check("stacked_regression", "Non-negative stack", "predRupdate", 2e-3, keys="*_package/*"),
        Check("stacked_regression", "Stacks, exact optima", "glm", 1e-5),
        Check(
            "bayesian_logistic", "Posterior means", "quadrature", 0.1, "posterior SD", "*/mean/*"
        ),
        Check("bayesian_logistic", "Posterior SDs", "quadrature", 0.07, "relative"),
    ],
    "replicate tests": [
        *_with_p(Check("one_way_anova", "One-way ANOVA", "lm", 1e-8, "relative"), 1e-6),
        Check(
            "repeated_measures_anova", "Mauchly's p-value", "car", 0.05, "relative", "/mauchly_p"
        ),
        *_with_p(
            Check("repeated_measures_anova", "Repeated-measures ANOVA", "car", 1e-8, "relative"),
            1e-6,
            "*p",
        ),
        *_with_p(
            Check("paired_t_bonferroni", "Paired t, Bonferroni", "rstatix", 1e-8, "relative"),
            1e-6,
            "*/p*",
        ),
        *_with_p(Check("shapiro_wilk", "Shapiro-Wilk", "rstatix", 1e-6), 1e-3),
        *_dunnett("dunnett_independent", "Dunnett, textbook", "DescTools, multcomp"),
        *_dunnett("dunnett_blocked", "Dunnett, blocked", "multcomp"),
        *_dunnett("dunnett_paired", "Dunnett, paired", "mvtnorm"),
    ],
}

NOT_COMPARED = {
    "Priors and model dimensions, which are inputs": "/prior_* */dimensions/*",
    "JAGS's own draws; the quadrature values have no sampling error": "/jags/*",
    "Posterior mode, maximum likelihood and quadrature error, given for orientation": (
        "/mode/* /maximum_likelihood/* */largest_change_*"
    ),
    "Rounded copies of values that are compared in full": "/rstatix_printed/*",
    "Sums of squares, whose ratio is compared as F": "/ss_*",
    "Dunnett limits that R found by simulation, with no stated tolerance": (
        "*/lower_desctools */upper_desctools"
    ),
    "Sensitivity read off between two cut-offs, which riskbook does not report": "*_interpolated",
}


@cached
def agreement() -> pd.DataFrame:
    """Every reference value beside ours.

    Returns
    -------
    pandas.DataFrame
        `topic`, `quantity`, `against`, the value's `key`, `theirs`, `ours`, their `gap`, and the
        `tolerance` with its `scale`. Values listed in `NOT_COMPARED` are left out.
    """
    # Slow to import, and not needed once the result is cached.
    from analysis.book.agreement import our_answers

    expected = reference_answers()
    ours = our_answers.of_predictions(pd.read_csv(REFERENCE / "predictions.csv"), expected)
    ours |= our_answers.of_replicates(
        pd.read_csv(REFERENCE / "scores.csv"), expected["scores"]["control"]
    )
    sections = expected | expected["scores"]
    rows: list[dict[str, Any]] = []
    for name, section in sections.items():
        if isinstance(section, dict) and "values" in section:
            rows += _compare(name, dict(_leaves(section["values"])), dict(_leaves(ours[name])))
    order = [check.quantity for checks in CHECKS.values() for check in checks]
    rows.sort(key=lambda row: order.index(row["quantity"]))
    return pd.concat([pd.DataFrame(rows), score_gaps()], ignore_index=True)


def summarise(values: pd.DataFrame) -> pd.DataFrame:
    """For each quantity: the number of `values`, the largest `gap`, and whether it `agrees`."""
    keys = ["topic", "quantity", "against", "tolerance", "scale"]
    gaps = values.groupby(keys, sort=False)["gap"]
    table = pd.DataFrame({"values": gaps.size(), "gap": gaps.max(skipna=False)}).reset_index()
    return table.assign(agrees=table["gap"] <= table["tolerance"])


def reference_answers() -> dict[str, Any]:
    """The contents of expected.json."""
    return json.loads((REFERENCE / "expected.json").read_text(encoding="utf-8"))


def _compare(
    section: str, theirs: dict[str, Any], ours: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    checks = [(topic, c) for topic, found in CHECKS.items() for c in found if c.section == section]
    for key, value in theirs.items():
        if any(_matches(key, patterns) for patterns in NOT_COMPARED.values()):
            continue
        topic, check = next(pair for pair in checks if _matches(key, pair[1].keys))
        unit = abs(value) if check.scale == "relative" else 1.0
        if check.scale == "posterior SD":
            unit = theirs[key.replace("/mean/", "/sd/")]
        yield {
            "topic": topic,
            "quantity": check.quantity,
            "against": check.against,
            "key": section + key,
            "theirs": value,
            "ours": float(ours[key]),
            "gap": abs(ours[key] - value) / unit,
            "tolerance": check.tolerance,
            "scale": check.scale,
        }


def _matches(key: str, patterns: str) -> bool:
    return any(fnmatchcase(key, pattern) for pattern in patterns.split())


def _leaves(node: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _leaves(child, f"{path}/{key}")
    else:
        yield path, node
