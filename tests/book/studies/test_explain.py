from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from analysis.book.cardiac.explain import explain

COLUMNS = ["age", "urgency", "diabetes"]


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "age": rng.integers(40, 90, 30).astype(float),
            "urgency": pd.Categorical(rng.choice(["elective", "emergency", None], 30)),
            "diabetes": rng.choice([0, 1, np.nan], 30),
        },
        index=range(100, 130),
    )


def additive(frame):
    urgent = frame["urgency"] == "emergency"
    return expit(-4 + 0.05 * frame["age"] + 1.5 * urgent + 0.4 * frame["diabetes"].fillna(0))


def interacting(frame):
    return expit(-5 + 0.06 * frame["age"] * (1 + 0.5 * (frame["urgency"] == "emergency")))


def geometric_mean(frame):
    return np.sqrt(additive(frame) * interacting(frame))


def test_an_additive_model_gets_its_coefficient_times_the_distance_from_the_mean(rows):
    found = explain(additive, rows[:20], rows[20:], COLUMNS)
    by_hand = 0.05 * (rows["age"][:20] - rows["age"][20:].mean())
    pd.testing.assert_series_equal(found.contributions["age"], by_hand, atol=1e-12)
    assert found.ranking()["interaction_share"].max() == pytest.approx(0, abs=1e-12)


def test_contributions_add_up_to_the_ensembles_own_log_odds(rows):
    found = explain(geometric_mean, rows[:20], rows[20:], COLUMNS)
    total = found.base + found.contributions.sum(axis=1)
    np.testing.assert_allclose(total, logit(geometric_mean(rows[:20])), rtol=0, atol=1e-10)
    np.testing.assert_allclose(total, found.log_odds, rtol=0, atol=1e-10)


def test_averaging_the_members_explanations_would_not_add_up(rows):
    members = [explain(model, rows[:20], rows[20:], COLUMNS) for model in (additive, interacting)]
    total = sum(found.base + found.contributions.sum(axis=1) for found in members) / 2
    assert (total - logit(geometric_mean(rows[:20]))).abs().max() > 0.01


def test_values_equal_shapleys_definition(rows):
    patient, background = rows[:1], rows[20:]

    def worth(known):
        return logit(interacting(background.assign(**patient.iloc[0][list(known)]))).mean()

    exact = dict.fromkeys(COLUMNS, 0.0)
    for order in permutations(COLUMNS):
        for place, name in enumerate(order):
            exact[name] += (worth(order[: place + 1]) - worth(order[:place])) / 6
    found = explain(interacting, patient, background, COLUMNS)
    assert found.contributions.iloc[0].to_dict() == pytest.approx(exact, abs=1e-12)


def test_values_equal_those_of_shap_calling_the_model_itself():
    import shap

    def log_odds(x):
        return x.prod(axis=1) - x[:, 0]

    x = np.random.default_rng(0).normal(size=(15, 4))
    frame = pd.DataFrame(x, columns=list("abcd"))
    found = explain(lambda f: expit(log_odds(f.to_numpy())), frame[:5], frame[5:], "abcd", seed=3)
    direct = shap.PermutationExplainer(log_odds, x[5:], seed=3)(x[:5], max_evals=9, silent=True)
    np.testing.assert_allclose(found.contributions, direct.values, atol=1e-10)


def test_grouped_columns_move_together(rows):
    twice = rows.assign(months=12 * rows["age"])

    def model(frame):
        assert (frame["months"] == 12 * frame["age"]).all()
        return additive(frame)

    groups = {"Age": ["age", "months"], "Others": ["urgency", "diabetes"]}
    assert list(explain(model, twice[:5], twice[20:], groups).contributions) == ["Age", "Others"]


def test_a_groups_second_column_is_not_taken_for_an_interaction(rows):
    groups = {"history": ["diabetes", "urgency"], "age": ["age"]}
    assert explain(additive, rows, rows, groups).ranking()["interaction_share"].max() < 1e-12


def test_the_seed_fixes_the_orderings(rows):
    first, again = (explain(geometric_mean, rows[:5], rows[20:], COLUMNS, seed=3) for _ in range(2))
    pd.testing.assert_frame_equal(first.contributions, again.contributions, check_exact=True)


def test_an_empty_background_is_refused(rows):
    with pytest.raises(ValueError, match="background row"):
        explain(additive, rows, rows[:0], COLUMNS)
