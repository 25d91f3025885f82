import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.book.datasets import cardiac
from analysis.book.datasets.cardiac_patients import draw_patients, true_log_odds


@pytest.fixture(scope="module")
def registry():
    return cardiac.load()


@pytest.fixture(scope="module")
def included(registry):
    eligible = (registry["age_years"] >= 18) & (registry["operation"] == "acquired")
    return registry[eligible & registry["died"].notna()]


def test_the_registry_has_exactly_the_papers_sizes(registry, included):
    periods = pd.cut(included["year"], [1995, 2011, 2016, 2019])
    assert periods.value_counts(sort=False).tolist() == [420_639, 157_196, 69_891]
    assert included.groupby(periods)["hospital"].nunique().tolist() == [45, 45, 45]
    assert registry["died"].isna().sum() == 4_244


def test_ten_registries_would_fit_in_a_gigabyte(registry):
    assert 10 * registry.memory_usage(deep=True).sum() < 1e9


def test_deaths_are_drawn_from_the_true_risk(included):
    tenths = included.groupby(pd.qcut(included["true_risk"], 10))
    expected, observed = tenths["true_risk"].sum(), tenths["died"].sum()
    variance = tenths["true_risk"].agg(lambda risk: (risk * (1 - risk)).sum())
    assert stats.chi2.sf(((observed - expected) ** 2 / variance).sum(), 10) > 0.001


def test_true_risk_by_hand():
    settings = cardiac.parameters()
    patient = draw_patients(np.zeros((1, 6)), 2016, settings, np.random.default_rng(0))
    patient[patient.select_dtypes(bool).columns] = False
    patient = patient.assign(
        age_years=80,
        clearance=70,
        ejection_fraction=60,
        pa_systolic_mmhg=20,
        nyha_class="1",
        urgency="emergency",
        emergency=True,
        weight_of_intervention="isolated_cabg",
    )
    terms = 3 * 0.2 + 1 * 0.3 + 2 * 0.13 + 1.0 - 3 * 0.1
    log_odds = true_log_odds(patient, 2016, settings["true_risk"])
    assert log_odds == pytest.approx([-6.34 + 1.155 * terms])


def test_the_newer_scores_items_start_in_2012(included):
    newer = included[cardiac.parameters()["recorded_from_2012"]["columns"]]
    assert newer[included["year"] < 2012].isna().all(axis=None)
    assert newer[included["year"] == 2012].notna().mean().min() > 0.97


def test_records_are_clinically_coherent(included):
    recent = included[included["year"] >= 2012].dropna()
    for implication in [
        "thoracic_aorta_surgery <= other_than_isolated_cabg",
        "postinfarct_septal_rupture <= recent_mi",
        "unstable_angina <= ccs4_angina",
        "neurological_dysfunction <= poor_mobility",
        "(emergency == 1) == urgency.isin(['emergency', 'salvage'])",
        "(other_than_isolated_cabg == 0) == (weight_of_intervention == 'isolated_cabg')",
        "(lv_function == 'good') == (lv_function_3_bands == 'good')",
        "(creatinine_over_200_umol_l == 1) == (creatinine_umol_l > 200)",
    ]:
        assert recent.eval(implication).all(), implication


def test_risk_factors_are_correlated_and_hospitals_differ(included):
    assert included["emergency"].corr(included["critical_preoperative_state"]) > 0.2
    assert stats.chi2_contingency(pd.crosstab(included["hospital"], included["died"])).pvalue < 1e-9


def test_the_seed_fixes_the_registry():
    first = cardiac.simulate(0.002, seed=5)
    pd.testing.assert_frame_equal(first, cardiac.simulate(0.002, seed=5))
    assert not first.equals(cardiac.simulate(0.002, seed=6))


def test_every_parameter_is_marked_as_sourced_or_assumed():
    settings = cardiac.parameters()
    traits = [settings.pop(kind) for kind in ("measurements", "conditions", "grades")]
    del settings["factors"]
    for group in [settings, *traits]:
        for name, entry in group.items():
            assert entry["basis"].startswith(("sourced", "assumed")), name


def test_an_empty_registry_is_refused():
    with pytest.raises(ValueError, match="scale must be above 0"):
        cardiac.simulate(0)
