"""Every equation, once written out and pasted into a study file, gives the saved model's risks."""

import numpy as np
import pytest
import yaml

from analysis.study.equation.writing import write_out
from analysis.study.file.spec import load_study
from analysis.study.fitting.given import Given
from analysis.study.patients.rows import select


def pasted_risks(entry, result, folder, extra=None):
    """The entry's risks in a new study file, which would fill blanks from other rows."""
    table = result.cohort.assign(**extra or {})
    keys = {"data": "cohort.csv", "outcome": result.study.outcome.column, "patient": "none"}
    (folder / "study.yml").write_text(yaml.safe_dump(keys) + entry, encoding="utf-8")
    stored = [name for name in table if name not in result.study.derive]
    table[stored].to_csv(folder / "cohort.csv", index=False)
    study = load_study(folder / "study.yml")
    patients = select(study).patients
    some = patients.take(np.arange(len(patients.y)) % 2 == 0)
    (model,) = study.models.values()
    return Given.fit(model, some.typed, some.outcomes()).risks(patients.typed)


def test_every_equation_gives_the_saved_risks(varied, tmp_path):
    typed = varied.patients.typed
    names = varied.candidates.index[varied.candidates["is_equation"]]
    assert {"revision", "stack", "BMA", "geometric mean", "cox", "table"} <= set(names)
    assert varied.models["logit"].published["logit"].shifts
    for name in names:
        model = varied.models[name]
        expected = model.predict(varied.cohort)
        for collapse in (False, True):
            equation = write_out(model, typed.columns, collapse)
            risks = equation.risks(equation.read(typed))
            assert risks == pytest.approx(expected, abs=1e-12), name
        pasted = pasted_risks(equation.entry(), varied, tmp_path)
        assert pasted == pytest.approx(expected, abs=1e-12), name
