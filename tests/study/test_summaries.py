import runpy

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from analysis.book.methods.example import EXAMPLE
from analysis.inputs import checked_target
from analysis.reading.described.typed import Typed
from analysis.reading.tables import read_table
from analysis.study.file.spec import load_study
from analysis.study.findings import specification, subgroups
from analysis.study.findings.sample_size import patients_to_fit
from analysis.study.patients.rows import Patients
from analysis.study.running import run_study


def patients(size, **design):
    rng = np.random.default_rng(1)
    risk = pd.Series(expit(rng.normal(-1, 1, size)))
    target, _ = checked_target(rng.random(size) < risk, **design)
    return Patients(risk.to_frame(), Typed(risk.to_frame(), {}), target), risk


def test_the_example_is_what_its_generator_writes():
    simulated = runpy.run_path(str(EXAMPLE / "simulate.py"))["simulate"]()
    assert (
        simulated.to_csv(index=False, lineterminator="\n") == (EXAMPLE / "cohort.csv").read_text()
    )


def test_each_sample_size_criterion_by_hand():
    # 10 / (0.1 * -ln(1 - 0.09 / 0.9)) = 949.1, and 1.96^2 * 0.25 / 0.05^2 = 384.2.
    assert patients_to_fit(10, 0.09, 0.1) == 950
    assert patients_to_fit(1, 0.2, 0.5) == 385
    assert np.isnan(patients_to_fit(1, 0, 0.5))


@given(st.lists(st.one_of(st.integers(0, 3), st.integers(0, 200), st.none()), min_size=1))
def test_everyone_gets_a_group_and_no_rare_label_is_named(codes):
    values = pd.Series([code and f"id{code}" for code in codes * 8], dtype="str")
    counts = subgroups.group_labels(values).value_counts()
    assert counts.sum() == len(values)
    assert (counts.drop([subgroups.OTHERS, subgroups.UNRECORDED]) >= 20).all()


def test_subgroups_match_a_direct_calculation_and_hide_small_ones():
    sample, risk = patients(400)
    ward = pd.Series(["a"] * 300 + ["b"] * 97 + ["c"] * 3, name="ward")
    table = subgroups.by_subgroup(sample, risk, ward, seed=1).set_index(["group", "metric"])
    assert table.loc[("a", "auc"), "estimate"] == pytest.approx(
        roc_auc_score(sample.y[:300], risk[:300])
    )
    assert table.loc[subgroups.OTHERS, ["events", "estimate"]].isna().all(axis=None)


def test_a_case_control_subgroup_keeps_its_own_event_rate():
    sample, risk = patients(600, prevalence=0.05)
    high = (risk > risk.median()).rename("high")
    table = subgroups.by_subgroup(sample, risk, high, seed=1).set_index(["group", "metric"])
    weights = np.where(sample.y, 0.05 / sample.y.mean(), 0.95 / (1 - sample.y.mean())) * high
    expected = (weights @ sample.y) / (weights @ risk)
    assert table.loc[("True", "oe_ratio"), "estimate"] == pytest.approx(expected)


def test_centres_that_differ_widen_the_expected_range():
    sample, risk = patients(6005, cluster=np.arange(6005) // 600)
    alike = subgroups.by_centre(sample, risk, seed=1)
    assert alike["centre"].unique().tolist() == list(range(1, 11))
    unlike = subgroups.by_centre(sample, risk * (0.5 + 0.5 * (sample.design["cluster"] % 2)), 1)
    narrow, wide = (subgroups.across_centres(table).iloc[1] for table in (alike, unlike))
    assert wide["lower"] < narrow["lower"] < 1 < narrow["upper"] < 2 < wide["upper"]


def test_the_printed_coefficients_give_the_saved_models_risks():
    study = load_study(EXAMPLE / "study.yml").model_copy(update={"learners": ["logistic"]})
    table = read_table(EXAMPLE / "cohort.csv")
    saved = run_study(study, table=table[::3]).models["logistic regression (bedside)"]
    new = table.dropna().head(20)
    log_odds = 0
    for _, term, coefficient in specification.coefficients(saved).itertuples(index=False):
        name, _, label = term.partition("=")
        log_odds += coefficient * (new[name].astype(str) == label if label else new.get(name, 1))
    np.testing.assert_allclose(expit(log_odds), saved.predict(new), rtol=1e-5)
