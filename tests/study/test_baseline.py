import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.weightstats import ttest_ind

from analysis.report.baseline import baseline_display
from analysis.study.findings.baseline import baseline_table


def patients(seed=0, n=300):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": rng.normal(65, 10, n),
            "creatinine": rng.lognormal(4.5, 1, n),
            "grade": rng.choice([1, 2, 3, np.nan], n),
            "female": rng.integers(0, 2, n),
            "arm": rng.choice(["a", "b"], n),
        }
    )


def test_chi_square_by_hand():
    frame = pd.DataFrame(
        {"smoker": [1] * 10 + [0] * 30 + [1] * 20 + [0] * 20, "arm": ["a"] * 40 + ["b"] * 40}
    )
    table = baseline_table(frame, ["smoker"], "arm")
    assert table["share"].tolist() == [0.25, 0.5]
    assert table["statistic"][0] == pytest.approx(2 * 25 / 15 + 2 * 25 / 25)


def test_symmetric_numbers_get_welch_t_as_statsmodels_has_it():
    frame = patients()
    row = baseline_table(frame, ["age"], "arm").iloc[0]
    statistic, p_value, _ = ttest_ind(*(g for _, g in frame.groupby("arm").age), usevar="unequal")
    assert (row["summary"], row["test"]) == ("mean", "t")
    assert (row["statistic"], row["p_value"]) == pytest.approx((statistic, p_value))


def test_skewed_numbers_get_mann_whitney_which_counts_pairs():
    frame = patients()
    a, b = (group.to_numpy() for _, group in frame.groupby("arm").creatinine)
    row = baseline_table(frame, ["creatinine"], "arm").iloc[0]
    assert (row["summary"], row["test"]) == ("median", "Mann-Whitney")
    assert row["statistic"] == (a[:, None] > b).sum()
    assert row["median"] == np.median(a)


def test_three_groups_get_the_many_sample_tests():
    frame = patients().dropna()
    table = baseline_table(frame, ["age", "creatinine", "arm"], frame["grade"])
    assert table["test"].unique().tolist() == ["Welch ANOVA", "Kruskal-Wallis", "chi-square"]


@given(st.integers(0, 1000))
def test_every_patient_is_counted_once_whatever_the_row_order(seed):
    frame = patients(seed, 80)
    table = baseline_table(frame, ["grade"], "arm")
    counted = table.groupby("group")["count"].sum() + table.groupby("group")["missing"].first()
    assert counted.to_dict() == frame["arm"].value_counts().to_dict()
    pd.testing.assert_frame_equal(table, baseline_table(frame[::-1], ["grade"], frame["arm"]))


def test_identifiers_are_never_listed():
    frame = patients().assign(name=lambda f: "patient " + f.index.astype(str))
    assert set(baseline_table(frame, ["name"], "arm")["level"]) == {"all other values"}


def test_a_variable_absent_from_a_group_is_shown_as_such_and_not_tested():
    frame = patients().assign(never=np.nan)
    frame.loc[frame["arm"] == "a", ["age", "grade"]] = np.nan
    shown = baseline_display(baseline_table(frame, ["age", "grade", "never"], "arm"))
    assert shown["Characteristic"].tolist()[2:] == ["grade: 1", "grade: 2", "grade: 3", "never"]
    assert set(shown["a"][1:]) == {"not recorded"}
    assert set(shown["p (test)"]) == {""}


def test_a_blank_group_is_refused():
    with pytest.raises(ValueError, match=r"'grade', row \d+: the group is blank"):
        baseline_table(patients(), ["age"], "grade")
