"""The plain-data form of each algorithm, against the library that fits it."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy.special import expit, logit
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neural_network import MLPClassifier

from analysis.models.algorithms import boosting, forest, logistic, network, svm
from analysis.models.algorithms.base import Rows
from analysis.models.algorithms.calibration import calibrate, ridge_width
from analysis.models.frozen import parts as frozen
from analysis.models.frozen.trees import Tree, flatten
from analysis.models.learners import make_learner

RNG = np.random.default_rng(0)
# Rounded, so that many values fall exactly on a tree's threshold.
MATRIX = RNG.normal(size=(1000, 4)).round(1).astype(np.float32)
LOG_ODDS = MATRIX[:, 0] + MATRIX[:, 1] * MATRIX[:, 2] - 1
Y = (RNG.random(1000) < expit(LOG_ODDS)).astype(int)
ROWS = Rows(MATRIX, Y, np.ones(1000), 0.0, np.arange(1000))
# More than one block of rows, and not a whole number of lanes.
UNSEEN = (RNG.integers(-60, 60, (8300, 4)) / 20).astype(np.float32)


def spy_on(monkeypatch, module, name):
    """A list that gathers whatever `module.name` returns."""
    made, make = [], getattr(module, name)

    def recording(*args, **kwargs):
        made.append(make(*args, **kwargs))
        return made[-1]

    monkeypatch.setattr(module, name, recording)
    return made


def output(part):
    return frozen.output(frozen.plain(part), UNSEEN)


def test_logistic_equals_scikit_learn():
    width = ridge_width(ROWS, np.full(1000, ROWS.log_odds))
    library = LogisticRegression(C=width**2, tol=1e-10).fit(MATRIX.astype(float), Y)
    model = frozen.plain(logistic.Logistic()._train(ROWS))
    np.testing.assert_allclose(
        frozen.log_odds(model, UNSEEN), library.decision_function(UNSEEN), atol=1e-5
    )


def test_boosted_trees_equal_xgboost():
    settings = {"objective": "binary:logistic", "max_depth": 5, "base_score": 0.5, "gamma": 1}
    booster = xgboost.train(settings | {"nthread": 1}, xgboost.DMatrix(MATRIX, Y), 30)
    library = booster.predict(xgboost.DMatrix(UNSEEN), output_margin=True)
    np.testing.assert_allclose(output(boosting.as_part(booster, 5)), library, atol=1e-5)


def test_network_equals_scikit_learn():
    library = MLPClassifier((90, 36), learning_rate_init=0.01, random_state=0)
    for _ in range(5):
        library.partial_fit(MATRIX, Y, classes=[0, 1])
    np.testing.assert_allclose(
        expit(output(network.as_part(library))), library.predict_proba(UNSEEN)[:, 1], atol=1e-6
    )


def test_forest_equals_its_library_trees(monkeypatch):
    trees = spy_on(monkeypatch, forest, "DecisionTreeRegressor")
    part, _ = forest.RandomForest(trees=20)._grow(ROWS)
    library = np.mean([tree.predict(UNSEEN) for tree in trees], axis=0)
    np.testing.assert_allclose(expit(output(part)), library, atol=1e-7)
    leaves = [tree.tree_.weighted_n_node_samples.min() for tree in trees]
    assert min(leaves) >= 20


def test_forest_tracks_scikit_learns_own():
    part, _ = forest.RandomForest()._grow(ROWS)
    library = RandomForestRegressor(
        max_depth=10, max_features="sqrt", min_samples_leaf=20, random_state=0
    ).fit(MATRIX, Y)
    assert np.corrcoef(expit(frozen.output(part, MATRIX)), library.predict(MATRIX))[0, 1] > 0.98


def test_svm_equals_its_library_machines(monkeypatch):
    machines = spy_on(monkeypatch, svm, "_machine")
    part, _ = svm.WeightedSVM()._grow(ROWS)
    features = frozen.fourier_features(UNSEEN, part["frequencies"], part["phases"])
    library = np.mean([machine.decision_function(features) for machine in machines], axis=0)
    # The machines' own intercepts are replaced in calibration.
    assert np.ptp(output(part) - library) < 1e-4 < library.std()
    kernel = rbf_kernel(UNSEEN[:200], gamma=svm._GAMMA / MATRIX.var(axis=0).sum())
    assert np.abs(features[:200] @ features[:200].T - kernel).mean() < 0.04


@pytest.mark.parametrize("learner", [forest.RandomForest(), svm.WeightedSVM()])
def test_outputs_for_calibration_come_from_unseen_rows(learner):
    noise = np.random.default_rng(1).permutation(Y)
    wide = np.random.default_rng(2).normal(size=(1000, 30)).astype(np.float32)
    part, unseen = learner._grow(Rows(wide, noise, np.ones(1000), 0.0, np.arange(1000)))
    assert abs(np.corrcoef(unseen, noise)[0, 1]) < 0.09
    assert np.corrcoef(frozen.output(part, wide), noise)[0, 1] > 0.15


@pytest.mark.parametrize("key", ["neural_network", "random_forest", "svm", "xgboost"])
def test_flexible_learners_find_an_interaction(key):
    risks = make_learner(key).fit(MATRIX, Y).predict_proba([[0, 1, 1, 0], [0, 1, -1, 0]])[:, 1]
    both = make_learner("logistic").fit(MATRIX, Y).predict_proba([[0, 1, 1, 0], [0, 1, -1, 0]])
    assert risks[0] - risks[1] > 0.05 + both[0, 1] - both[1, 1]


def test_staged_risks_end_at_the_whole_forest():
    X = pd.DataFrame(MATRIX)
    learner = forest.RandomForest(trees=16).fit(X, Y)
    staged = learner.staged_risks(X, [2, 16])
    np.testing.assert_array_equal(staged[16], learner.predict_proba(X)[:, 1])
    assert (staged[2] != staged[16]).any()
    with pytest.raises(ValueError, match="has 16 trees"):
        learner.staged_risks(X, [17])


def test_calibration_never_reverses_a_ranking():
    intercept, (slope,) = calibrate(-LOG_ODDS[:, None], ROWS)
    assert slope > 0
    assert expit(intercept - slope * LOG_ODDS).mean() == pytest.approx(Y.mean(), abs=0.002)


def test_ridge_is_tighter_on_noise():
    start = np.full(1000, logit(Y.mean()))
    noise = Rows(
        MATRIX, np.random.default_rng(3).permutation(Y), np.ones(1000), 0.0, np.arange(1000)
    )
    assert ridge_width(noise, start) < ridge_width(ROWS, start) / 2


def test_a_stump_by_hand_and_a_damaged_one():
    stump = Tree(*map(np.array, ([1, -1, -1], [2, -1, -1], [1, 0, 0], [0.5, 0, 0], [0, -2, 3])))
    part = {"kind": "boosted_trees", **frozen.plain(flatten([stump, stump], 1))}
    rows = np.array([[9, 0.5], [0, 0.6]], dtype=np.float32)
    assert frozen.output(part, rows).tolist() == [-4, 6]
    for damage in ({"right": [9] * 6}, {"feature": [2] * 6}, {"roots": [-1]}):
        with pytest.raises(ValueError, match="damaged"):
            frozen.output(part | damage, rows)
