import pytest
from sklearn.metrics import roc_auc_score

from analysis.book.datasets import rhc
from analysis.book.studies import STUDIES
from analysis.models.encoding import learn
from analysis.study.file.spec import load_study
from analysis.study.patients.leakage import gives_outcome_away


@pytest.fixture(scope="module")
def cohort():
    return rhc.load()


def died_by_day_60(cohort):
    return (cohort["died"] == 1) & (cohort["days"] <= 60)


def test_counts(cohort):
    censored = (cohort["died"] == 0) & (cohort["days"] < 60)
    assert (len(cohort), died_by_day_60(cohort).sum(), censored.sum()) == (5735, 2319, 15)


def test_scores_point_towards_death(cohort):
    y = died_by_day_60(cohort)
    assert roc_auc_score(y, cohort["support_risk"]) == pytest.approx(0.742, abs=0.001)
    assert roc_auc_score(y, cohort["apache_points"]) == pytest.approx(0.632, abs=0.001)
    assert (cohort["support_risk"] == 1).sum() == 6


def test_only_weight_is_blank_and_never_zero(cohort):
    assert cohort.columns[cohort.isna().any()].tolist() == ["weight_kg"]
    assert cohort["weight_kg"].min() > 0


def test_predictors_are_usable_and_give_nothing_away(cohort):
    (predictors,) = load_study(STUDIES["rhc"]).predictors.values()
    assert set(cohort) - set(predictors) == {"days", "died", "support_risk", "apache_points"}
    assert not {"num_adld3p", "num_urin1", "fac_swang1", "fac_dnr1"} & set(rhc.NAMES)
    features = learn(cohort[predictors])["features"]
    assert {feature["column"] for feature in features} == set(predictors)
    y = died_by_day_60(cohort).to_numpy(dtype=int)
    assert not [name for name in predictors if gives_outcome_away(cohort[name], y)]


def test_quick_sample_is_a_fixed_subset(cohort):
    quick = rhc.load(quick=True)
    assert len(quick) == rhc.QUICK_PATIENTS
    assert quick.equals(cohort.loc[rhc.load(quick=True).index])
