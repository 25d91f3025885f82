"""Models that are fitted outside the study, on its fitting rows."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_expit
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from analysis.inputs import logit
from analysis.models.learners import make_learner
from analysis.study.result import Result, ScoredPatients


def inputs(result: Result, patients: ScoredPatients) -> pd.DataFrame:
    """All that the study's candidates see: the predictors, and each model's log-odds or points."""
    published = {
        f"model {key}": patients.scores[key] if model.is_score else logit(patients.given[key])
        for key, model in result.study.models.items()
    }
    return _predictors(result, patients).assign(**published)


def fitted_risks(result: Result, classifier: Any) -> np.ndarray:
    """The held-out risks of a scikit-learn classifier, given filled and standardised `inputs`."""
    coding = make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    weights = result.fitting.weights()
    known = weights > 0
    matrix = coding.fit_transform(inputs(result, result.fitting))
    classifier.fit(
        matrix[known], result.fitting.y[known], sample_weight=weights[known] / weights[known].mean()
    )
    return classifier.predict_proba(coding.transform(inputs(result, result.holdout)))[:, 1]


def logistic_cv(result: Result) -> np.ndarray:
    """scikit-learn's ridge regression, with its penalty chosen by log loss and not by accuracy."""
    with warnings.catch_warnings():
        # It announces changes to defaults that make no difference here.
        warnings.simplefilter("ignore", FutureWarning)
        return fitted_risks(result, LogisticRegressionCV(scoring=_log_likelihood, max_iter=1000))


def _log_likelihood(fitted: Any, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray) -> float:
    """scikit-learn's "neg_log_loss", whose checks take longer than the fits that it scores."""
    log_odds = X @ fitted.coef_.ravel() + fitted.intercept_
    return np.average(log_expit((2 * y - 1) * log_odds), weights=sample_weight)


def bayesian(result: Result) -> np.ndarray:
    """The Bayesian learner, fitted once, as a study's cross-validation fits it."""
    local, learner = result.fitting, make_learner("bayesian")
    learner.is_kept = False
    learner.fit(_predictors(result, local), local.y, local.weights())
    return learner.predict_proba(_predictors(result, result.holdout), strict=False)[:, 1]


def _predictors(result: Result, patients: ScoredPatients) -> pd.DataFrame:
    *_, widest = result.study.predictors.values()
    return patients.typed.predictors({name: name for name in widest})
