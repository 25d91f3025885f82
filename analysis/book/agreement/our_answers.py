"""Our answers to the questions in tests/reference/expected.json, laid out as that file is."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.book.agreement.checks import Answers
from analysis.inference.curves import decision_curve, roc_curve
from analysis.inference.delong import paired_delong
from analysis.inference.evaluation import evaluate
from analysis.inference.replicate_tests.anova import replicate_tests
from analysis.inference.thresholds import threshold_for_specificity, youden_threshold
from analysis.inputs import logit
from analysis.metrics.goodness_of_fit import hosmer_lemeshow, spiegelhalter
from analysis.metrics.logistic import fit_logistic
from analysis.metrics.smoothing import Lowess, smooth_calibration_error
from analysis.models.bayes.bayesian import bayesian_update
from analysis.models.combining import combine
from analysis.models.updating import update
from analysis.notes import collected

_THRESHOLDS = [0.02, 0.05, 0.1, 0.2]


def of_one_model(y: pd.Series, risk: pd.Series) -> Answers:
    """The sections that hold an entry for each model."""
    metrics = ["auc", "oe_ratio", "calibration_in_the_large", "calibration_intercept"]
    found = evaluate(y, risk, [*metrics, "calibration_slope"]).set_index("metric")
    auc, ratio, large, intercept, slope = (row for _, row in found.iterrows())
    brier = _estimate(y, risk, "brier")
    ones = np.ones(len(y))
    test = spiegelhalter(y, risk).iloc[0]
    (unskipped,) = Lowess(risk.to_numpy(), skip=0)(
        risk.to_numpy(), y.to_numpy()[None], ones[None], risk.to_numpy()
    )
    gap = np.abs(risk - unskipped)
    return {
        "auc": {**auc, "auc": auc.estimate, "se": auc.se * auc.estimate * (1 - auc.estimate)},
        "brier": {"brier": brier, "scaled": 1 - brier / y.var(ddof=0)},
        "observed_expected": {
            "ratio": ratio.estimate,
            "expected": y.sum() / ratio.estimate,
            **ratio,
        },
        "calibration": {
            "citl": large.estimate,
            "citl_se": large.se,
            "intercept": intercept.estimate,
            "intercept_se": intercept.se,
            "slope": slope.estimate,
            "slope_se": slope.se,
        },
        "spiegelhalter": {"z": test["statistic"], "p": test["p_value"]},
        "smooth_calibration_error": {
            **smooth_calibration_error(y, risk).iloc[0],
            "delta_zero": {"eavg": gap.mean(), "e90": gap.quantile(0.9), "emax": gap.max()},
        },
        "hosmer_lemeshow": _hosmer_lemeshow(y, risk),
        "log_likelihood": {
            "original": _log_likelihood(y, risk),
            "intercept_updated": _log_likelihood(y, update(y, risk, "intercept").predict(risk)),
            "recalibrated": _log_likelihood(y, update(y, risk, "recalibrate").predict(risk)),
        },
    } | _cutoffs(y, risk)


def of_predictions(rows: pd.DataFrame, expected: Answers) -> Answers:
    """Every section about predictions.csv. Only priors and dimensions are read from `expected`."""
    y, risks = rows["y"], rows.filter(like="model_")
    by_model = {model: of_one_model(y, risk) for model, risk in risks.items()}
    answers = pd.DataFrame(by_model).to_dict("index")
    answers["log_likelihood"]["null_model"] = _log_likelihood(y, np.full(len(y), y.mean()))
    dimensions = expected["formula_only"]["values"]["weights"]["dimensions"]
    return answers | {
        "delong_paired": _delong(y, risks),
        "net_benefit": _net_benefit(y, risks, None),
        "net_benefit_given_prevalence": _net_benefit(y, risks, 0.06),
        "stacked_regression": _stacks(y, risks),
        "formula_only": _formulas(y, risks, dimensions),
        "bayesian_logistic": _bayesian(
            y, rows.filter(regex="^x"), expected["bayesian_logistic"]["values"]
        ),
    }


def of_replicates(scores: pd.DataFrame, control: str) -> Answers:
    """The sections about scores.csv."""
    table = replicate_tests(scores.rename(columns={"score": "value"}), control)
    table = table.assign(t=table["statistic"], w=table["statistic"], p=table["p_value"])
    table = table.assign(p_multcomp=table["p"], p_integrated=table["p"], p_desctools=table["p"])
    tests = {name: rows.set_index("contrast") for name, rows in table.groupby("test")}

    def overall(test: str, *keys: str) -> Answers:
        values = tests[test][["statistic", "p", "df", "df_error"]].iloc[0]
        return dict(zip(keys, values, strict=False))

    def against_control(test: str) -> Answers:
        return tests[test].rename(index=lambda pair: pair.split(" - ")[0]).to_dict("index")

    pairs = tests["paired_t"].assign(p_bonferroni=tests["paired_t_bonferroni"]["p"])
    return {
        "one_way_anova": overall("one_way_anova", "f", "p", "df1", "df2"),
        "repeated_measures_anova": overall("repeated_measures_anova", "f", "p", "df1", "df2")
        | overall("mauchly", "mauchly_w", "mauchly_p")
        | overall("greenhouse_geisser", "gg_epsilon", "gg_p", "gg_df1", "gg_df2")
        | overall("huynh_feldt", "hf_epsilon", "hf_p"),
        "paired_t_bonferroni": pairs.rename(lambda pair: pair.replace(" - ", "_vs_")).to_dict(
            "index"
        ),
        "shapiro_wilk": tests["shapiro_wilk"].to_dict("index"),
        "dunnett_independent": against_control("dunnett"),
        "dunnett_blocked": against_control("dunnett_blocked"),
        "dunnett_paired": against_control("dunnett_paired"),
    }


def _estimate(y: pd.Series, risk: Any, metric: str, **options: Any) -> float:
    return evaluate(y, risk, [metric], n_boot=0, **options)["estimate"].item()


def _log_likelihood(y: pd.Series, risk: Any) -> float:
    return -len(y) * _estimate(y, risk, "log_loss")


def _hosmer_lemeshow(y: pd.Series, risk: pd.Series) -> Answers:
    with collected():
        external = hosmer_lemeshow(y, risk)
        fitted = hosmer_lemeshow(y, risk, fitted=True).tests.iloc[0]
    test, groups = external.tests.iloc[0], external.groups
    return {
        "chi_square": test["statistic"],
        "groups": test["groups"],
        "df_external": test["df"],
        "p_external": test["p_value"],
        "df_development": fitted["df"],
        "p_development": fitted["p_value"],
        "p_as_printed": fitted["p_value"],
        "breaks": [groups["lower"].iloc[0], *groups["upper"]],
        "group_n": list(groups["patients"]),
        "group_events": list(groups["observed"]),
        "group_expected": list(groups["expected"]),
    }


def _cutoffs(y: pd.Series, risk: pd.Series) -> Answers:
    roc = roc_curve(y, risk)
    roc = roc.assign(
        cutoff_observed=roc["threshold"],
        threshold_midpoint=(roc["threshold"] + roc["threshold"].shift(-1)) / 2,
        true_positives=(roc["sensitivity"] * y.sum()).round(),
        false_positives=((1 - roc["specificity"]) * (1 - y).sum()).round(),
    ).set_index("threshold")

    def described(chosen: pd.DataFrame) -> Answers:
        found = chosen.set_index("metric")["estimate"]
        return {**roc.loc[found["threshold"]], **found}

    best = described(youden_threshold(y, risk, n_boot=0))
    youden = roc["sensitivity"] + roc["specificity"] - 1
    return {
        "youden": best | {"n_optima": np.isclose(youden, best["youden"], rtol=1e-12).sum()},
        "sensitivity_at_90_specificity": described(threshold_for_specificity(y, risk, n_boot=0))
        | {"lowest_qualifying": dict(roc[roc["specificity"].round(12) >= 0.9].iloc[-1])},
    }


def _delong(y: pd.Series, risks: pd.DataFrame) -> Answers:
    return {
        f"{row.model}_vs_{reference}": {
            "difference": row.estimate,
            "z": row.z,
            "p": row.p_value,
            **row._asdict(),
        }
        for reference in risks
        for row in paired_delong(y, risks, reference=reference).itertuples()
    }


def _by_threshold(table: pd.DataFrame) -> Answers:
    grid = table.pivot(index="threshold", columns="model", values="estimate")
    return grid.rename(index=str, columns=lambda name: name.removeprefix("treat ")).to_dict()


def _net_benefit(y: pd.Series, risks: pd.DataFrame, prevalence: float | None) -> Answers:
    return _by_threshold(decision_curve(y, risks, _THRESHOLDS, n_boot=0, prevalence=prevalence))


def _stacks(y: pd.Series, risks: pd.DataFrame) -> Answers:
    def stack(non_negative: bool) -> Answers:
        fit = combine(y, risks, "stack", non_negative=non_negative)
        return {
            "coefficients": {"intercept": fit.intercept, **fit.weights},
            "log_likelihood": _log_likelihood(y, fit.predict(risks)),
        }

    terms = np.column_stack([np.ones(len(y)), logit(risks)])
    errors = np.sqrt(fit_logistic(terms, y).covariance.diagonal())
    return {
        "unconstrained": stack(False)
        | {"se": dict(zip(["intercept", *risks], errors, strict=True))},
        **dict.fromkeys(["non_negative_exact", "non_negative_package"], stack(True)),
    }


def _formulas(y: pd.Series, risks: pd.DataFrame, dimensions: dict[str, float]) -> Answers:
    def ensemble(method: str) -> Answers:
        risk = combine(y, risks, method).predict(risks)
        return {
            "mean_risk": risk.mean(),
            "first_three": list(risk[:3]),
            "log_likelihood": _log_likelihood(y, risk),
        } | {metric: _estimate(y, risk, metric) for metric in ("auc", "brier")}

    binnings = ("equal_width", "quantile")
    return {
        "ece": {
            model: {rule: _estimate(y, risk, "ece", ece_binning=rule) for rule in binnings}
            for model, risk in risks.items()
        },
        "f1": _by_threshold(evaluate(y, risks, ["f1"], [*_THRESHOLDS, 0.5], n_boot=0)),
        "weights": {
            "likelihood_recalibrated": dict(combine(y, risks, "average").weights),
            "bic_original": dict(combine(y, risks, "bma", dimensions=dimensions).weights),
        },
        "ensembles": {
            "arithmetic_mean": ensemble("arithmetic"),
            "geometric_mean": ensemble("geometric"),
            "logit_mean": ensemble("log_odds"),
            "model_average": ensemble("average"),
        },
    }


def _bayesian(y: pd.Series, terms: pd.DataFrame, question: Answers) -> Answers:
    draws = bayesian_update(terms, y, question["prior_mean"], question["prior_sd"]).draws
    return {"quadrature": {"mean": dict(draws.mean()), "sd": dict(draws.std())}}
