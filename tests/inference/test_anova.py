import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis import replicate_tests
from analysis.resources import REFERENCE

QUICK = ["one_way_anova", "paired_t_bonferroni", "shapiro_wilk"]


def long(**models):
    table = pd.DataFrame(models).rename_axis("replicate").reset_index()
    return table.melt("replicate", var_name="model")


@pytest.fixture(scope="module")
def scores():
    return pd.read_csv(REFERENCE / "scores.csv").rename(columns={"score": "value"})


@pytest.fixture
def reversed_ids():
    values = [0.70, 0.72, 0.74, 0.76, 0.772, 0.749, 0.731, 0.708]
    ids = [1, 2, 3, 4, 4, 3, 2, 1]
    return pd.DataFrame({"replicate": ids, "model": list("AAAABBBB"), "value": values})


def test_with_two_models_every_paired_test_is_the_t_test_paired_by_id(reversed_ids):
    p_values = replicate_tests(reversed_ids).set_index("test")["p_value"]
    paired = ["repeated_measures_anova", "greenhouse_geisser", "paired_t_bonferroni"]
    for test in [*paired, "dunnett_blocked", "dunnett_paired"]:
        assert p_values[test] == pytest.approx(0.001629, abs=5e-7)
    assert p_values["dunnett"] == pytest.approx(p_values["one_way_anova"])


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("replicate", 3, "row 5: the id is repeated"),
        ("replicate", 9, "model 'A' lacks id 9"),
        ("replicate", np.nan, "row 4: the id is missing"),
        ("value", np.nan, "'value', row 4"),
        ("value", np.inf, "'value', row 4"),
    ],
)
def test_broken_pairs_are_refused(reversed_ids, column, value, message):
    reversed_ids[column] = reversed_ids[column].mask(reversed_ids.index == 4, value)
    with pytest.raises(ValueError, match=message):
        replicate_tests(reversed_ids)


def test_mistaken_arguments_are_named(reversed_ids):
    with pytest.raises(ValueError, match="no model 'C'"):
        replicate_tests(reversed_ids, control="C")
    with pytest.raises(ValueError, match="Did you mean 'dunnett'"):
        replicate_tests(reversed_ids, tests=["dunnet"])
    with pytest.raises(ValueError, match="at least 2 models"):
        replicate_tests(reversed_ids.head(4))


def test_textbook_dunnett_agrees_with_scipy(scores):
    samples = [values.to_numpy() for _, values in scores.groupby("model")["value"]]
    theirs = stats.dunnett(*samples[:2], *samples[3:], control=samples[2], rng=1)
    ours = replicate_tests(scores, control="m3", tests=["dunnett"])
    assert ours["contrast"].tolist() == ["m1 - m3", "m2 - m3", "m4 - m3", "m5 - m3"]
    np.testing.assert_allclose(ours["statistic"], theirs.statistic)
    np.testing.assert_allclose(ours["p_value"], theirs.pvalue, atol=1e-3)


def test_intervals_exclude_zero_exactly_when_the_test_rejects_and_runs_repeat(scores):
    tests = ["paired_t", "paired_t_bonferroni", "dunnett_paired"]
    result = replicate_tests(scores, tests=tests)
    assert ((result["lower"] * result["upper"] > 0) == (result["p_value"] < 0.05)).all()
    pd.testing.assert_frame_equal(result, replicate_tests(scores, tests=tests), check_exact=True)


def test_outliers_worked_by_hand():
    # Both have quartiles 2 and 4, so the fences are at 7 and 10.
    table = long(a=[1, 2, 3, 4, 8], b=[1, 2, 3, 4, 11])
    counts = replicate_tests(table, tests=["outliers", "extreme_outliers"])["statistic"]
    assert counts.tolist() == [1, 1, 0, 1]


@pytest.mark.parametrize("other", [[1.0, 2, 4, 3, 7], [2.0, 2, 5, 1, 9]])
def test_a_copy_of_the_control_does_not_differ_from_it(other):
    values = [1.0, 2, 4, 3, 7]
    result = replicate_tests(long(control=values, copy=values, other=other))
    assert (result.loc[result["contrast"] == "copy - control", "p_value"] == 1).all()
    assert result.set_index("test").loc["repeated_measures_anova", "p_value"] > 0.05


@given(st.integers(0, 999), st.floats(0.01, 100))
def test_p_values_ignore_row_order_and_units(seed, scale):
    table = long(**dict(zip("abc", np.random.default_rng(seed).normal(size=(3, 8)), strict=True)))
    shuffled = table.sample(frac=1, random_state=seed).sort_values("model", kind="stable")
    shuffled["value"] = 1 + scale * shuffled["value"]
    before, after = (replicate_tests(rows, tests=QUICK)["p_value"] for rows in (table, shuffled))
    np.testing.assert_allclose(after, before, atol=1e-6)


@pytest.mark.parametrize(("replicates", "models"), [(3, 4), (4, 5), (4, 9), (4, 4)])
def test_mauchlys_test_needs_as_many_replicates_as_models(replicates, models):
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(replicates, models)))
    scores = wide.rename_axis(index="replicate", columns="model").stack().reset_index(name="value")
    found = replicate_tests(scores, tests=["mauchly"])[["statistic", "p_value"]]
    assert (found.isna() == (replicates < models)).all(axis=None)
