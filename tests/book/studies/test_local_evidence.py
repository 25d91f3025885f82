import numpy as np
import pandas as pd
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
