"""The public functions, given the forms of input that people really pass."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import analysis
from analysis.inputs import Clipped

Y = np.array([0, 0, 1, 0, 0, 1, 0, 1, 0, 1])
RISK = np.array([0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8])
RISKS = pd.DataFrame({"a": RISK, "b": np.roll(RISK, -1)})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": RISK, "risks": Y}, "looks like a risk"),
        ({"risks": 0.2}, "`risk` must be one column"),
        ({"risks": {"a": RISK, "b": RISK[:2]}}, "different lengths.*'b': 2"),
        ({"cluster": "site"}, "the column itself"),
        ({"prevalence": "0.1"}, "`prevalence` must be one number"),
        ({"time": RISK, "horizon": [1, 5]}, "`horizon` must be one number"),
        ({"cem_threshold": [0.1, 0.2]}, "`cem_threshold` must be one number"),
        ({"thresholds": "10%"}, "numbers such as 0.1"),
        ({"threshold": 0.1}, "Did you mean 'thresholds'"),
        ({"ece_bin": 5}, "Did you mean 'ece_bins'"),
    ],
)
def test_a_mistaken_argument_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        analysis.evaluate(**{"y": Y, "risks": RISKS} | arguments)


def test_settings_that_take_one_number_refuse_others():
    with pytest.raises(ValueError, match="`specificity` must be one number"):
        analysis.threshold_for_specificity(Y, RISK, [0.8, 0.9])
    with pytest.raises(ValueError, match="`groups` must be one number"):
        analysis.hosmer_lemeshow(Y, RISK, "ten")


def test_thresholds_may_be_any_collection():
    for thresholds in ({0.2, 0.1}, iter([0.1, 0.2]), pd.Series([0.1, 0.2], [7, 3])):
        found = analysis.evaluate(Y, RISK, "net_benefit", thresholds, n_boot=0)
        assert found["threshold"].tolist() == [0.1, 0.2]


@pytest.mark.parametrize("dtype", ["float32", "Float32"])
def test_a_single_precision_risk_reaches_the_threshold_that_it_equals(dtype):
    risk = pd.Series([0.1, 0.7, 0.1, 0.7], dtype=dtype)
    found = analysis.evaluate([0, 1, 0, 1], risk, "sensitivity", 0.7, n_boot=0)
    assert found["estimate"].item() == 1


@pytest.mark.filterwarnings("ignore:.*AUC")
@pytest.mark.parametrize("design", [{}, {"prevalence": 0.1}, {"weights": RISK}])
def test_a_perfect_auc_is_not_certain(design):
    risks = {"right": 0.2 + Y / 2, "wrong": 0.8 - Y / 2}
    found = analysis.evaluate(Y, risks, "auc", **design)
    bound = 0.025 ** (1 / 4)
    assert_allclose(found[["lower", "upper"]], [[bound, 1], [0, 1 - bound]], atol=1e-12)


def test_a_difference_in_auc_without_variance_has_no_interval():
    risks = {"flat": [0.5] * 10, "perfect": 0.2 + Y / 2}
    for function in (analysis.paired_delong, partial(analysis.compare, metrics="auc")):
        with pytest.warns(UserWarning, match="no interval"):
            found = function(Y, risks, prevalence=0.1)
        assert found["estimate"].item() == pytest.approx(0.5)
        assert found[["lower", "upper", "p_value", "se"]].isna().all(axis=None)


def test_one_patient_gives_no_interval():
    with pytest.warns(UserWarning, match="no interval"):
        found = analysis.evaluate([1], [0.2], "brier")
    assert found[["lower", "upper"]].isna().all(axis=None)


@pytest.mark.parametrize("method", ["bma", "average", "stack"])
@pytest.mark.parametrize("design", [{}, {"time": np.arange(1, 11), "horizon": 8}])
@pytest.mark.parametrize("unit", [1e-18, 1000])
def test_the_unit_of_sampling_weights_does_not_change_a_combination(method, design, unit):
    plain = analysis.combine(Y, RISKS, method, **design)
    scaled = analysis.combine(Y, RISKS, method, weights=np.full(10, unit), **design)
    assert_allclose(scaled.weights, plain.weights, atol=1e-9)


def test_a_prior_may_name_numbered_models():
    numbered = analysis.combine(Y, RISKS.to_numpy(), "bma", prior={0: 1, 1: 3})
    named = analysis.combine(Y, RISKS, "bma", prior=pd.Series({"b": 3, "a": 1}))
    assert_allclose(numbered.weights, named.weights)
    with pytest.raises(ValueError, match="maps each model's name"):
        analysis.combine(Y, RISKS, "bma", dimensions=2)


def test_a_fit_predicts_from_whatever_it_was_fitted_on():
    for risks in (RISK, RISKS.set_axis(["a", "A"], axis=1)):
        fitted = analysis.combine(Y, risks, "arithmetic")
        assert_allclose(fitted.predict(risks), pd.DataFrame(risks).mean(axis=1))
    updated = analysis.update(Y, {"old": RISK})
    assert_allclose(updated.predict({"old": RISK}), updated.predict(RISK))
    with pytest.raises(ValueError, match="one column of risks, not 2"):
        updated.predict(RISKS)


def test_a_fit_predicts_for_one_patient():
    assert_allclose(analysis.combine(Y, RISKS, "arithmetic").predict({"a": 0.1, "b": 0.3}), [0.2])
    updated = analysis.update(Y, RISK)
    assert_allclose(updated.predict(0.1), updated.predict([0.1]))


def test_a_bayesian_update_pairs_an_array_by_position():
    y = pd.Series(Y, range(5, 15))
    fit = analysis.bayesian_update(RISK, y, schedule="paper")
    assert_allclose(fit.predict(RISK), fit.predict(pd.DataFrame({"0": RISK})))
    with pytest.raises(ValueError, match="outcome and X have different indexes"):
        analysis.bayesian_update(RISKS, y)
    with pytest.raises(ValueError, match="10 rows of X but 9"):
        analysis.bayesian_update(RISKS, Y[1:])


def test_constant_gaps_between_models_give_no_sphericity_correction():
    rows = [(i, name, i / 10 + j / 10) for i in range(5) for j, name in enumerate("ABC")]
    scores = pd.DataFrame(rows, columns=["replicate", "model", "value"])
    tests = ["repeated_measures_anova", "greenhouse_geisser"]
    found = analysis.replicate_tests(scores, control="b", tests=tests)
    assert_allclose(found["p_value"], [0, np.nan])


def test_a_note_keeps_its_words_in_another_process():
    note = Clipped(model="old", patients=3)
    assert str(Clipped(*note.args)) == str(note) == str(pickle.loads(pickle.dumps(note)))
    assert "'old': 3 of the risks" in str(note)
