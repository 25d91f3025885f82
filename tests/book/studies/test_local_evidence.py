import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import analysis
from analysis.book.methods import local_evidence
from analysis.reading.described.typed import Typed
from analysis.resources import QUICK_VARIABLE
from analysis.study.patients.rows import Patients
from analysis.target import Target


def cohort(seed, size=300):
    generator = np.random.default_rng(seed)
    first, second = generator.normal(size=(2, size))
    y = (generator.random(size) < expit(first + second / 2 - 1)).astype(int)
    risks = pd.DataFrame({"strong": expit(first + 1), "weak": expit(second / 2 - 1)})
    return Patients(risks, Typed(risks, {}), Target(y)), risks


def test_the_running_weight_goes_from_the_prior_to_bma():
    patients, risks = cohort(1, size=12)
    path = local_evidence.running_weight(patients, risks["strong"], risks["weak"], [0.2])["weight"]
    bma = analysis.combine(patients.y, risks, "bma", prior={"strong": 0.2, "weak": 0.8})
    assert [path.iloc[0], path.iloc[-1]] == pytest.approx([0.2, bma.weights["strong"]])


def test_blends_end_at_the_recalibrated_models_and_peak_at_the_stack():
    patients, risks = cohort(1)
    blends = local_evidence.blends(patients, risks).set_index("share")["log_likelihood"]
    ends = analysis.combine(patients.y, risks, "average").log_likelihoods
    stack = analysis.combine(patients.y, risks, "stack").weights
    np.testing.assert_allclose(blends.iloc[[0, -1]], ends)
    assert blends.idxmax() == pytest.approx(stack["weak"] / stack.sum(), abs=0.02)


def test_refits_judge_on_the_holdout_and_steady_with_size(monkeypatch):
    monkeypatch.setenv(QUICK_VARIABLE, "1")
    holdout, later = cohort(2)
    found = local_evidence.refits("updates", *cohort(1), holdout, later)
    found = found.set_index(["model", "size"]).sort_index()
    unchanged = analysis.evaluate(holdout.y, later["strong"], ["log_loss"], n_boot=0)
    np.testing.assert_allclose(found.loc["strong", "median"], unchanged["estimate"].item())
    updated = found.loc["strong recalibrated"]
    width = updated["upper"] - updated["lower"]
    assert (updated["upper"] < unchanged["estimate"].item()).all()
    assert width[300] < width[50]


def test_only_the_t_interval_shrinks_with_more_replicates():
    found = local_evidence.intervals_by_replicates(*cohort(1), "auc", [100, 1600])
    found = found.set_index(["method", "replicates"])
    width = (found["upper"] - found["lower"]).unstack()
    narrowing = width[100] / width[1600]
    assert narrowing["Paired bootstrap"] == pytest.approx(1, rel=0.25)
    assert narrowing["t test on replicates"] == pytest.approx(4, rel=0.25)
