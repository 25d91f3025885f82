import pytest
import yaml

from analysis.book.datasets import rotterdam
from analysis.resources import DATA


@pytest.fixture(scope="module")
def cohort():
    return rotterdam.load()


def test_counts_match_the_documented_cohort(cohort):
    early = cohort[cohort["months"] <= 60]
    assert len(cohort) == 2982
    assert early["died"].value_counts().to_dict() == {1: 753, 0: 145}
    assert (cohort["year"].min(), cohort["year"].max()) == (1978, 1993)


def test_every_size_class_is_mapped_including_the_misspelt_one(cohort):
    assert cohort["size_mm"].value_counts().to_dict() == {15: 1387, 35: 1291, 60: 304}
    assert not cohort.isna().any(axis=None)


def test_treatments_are_coded_as_predict_expects(cohort):
    assert cohort["chemo_generation"].value_counts().to_dict() == {0: 2402, 2: 580}
    assert cohort["hormone_therapy"].sum() == 339


def test_predictors_vary_and_reveal_neither_outcome_nor_era(cohort):
    sets = yaml.safe_load((DATA / "studies" / "rotterdam.yml").read_text())["predictors"]
    assert set(sets["legacy"]) < set(sets["current"])
    assert not set(sets["current"]) & {"year", "months", "died"}
    assert (cohort[sets["current"]].nunique() > 1).all()
