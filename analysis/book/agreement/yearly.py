"""Agreement with R on updating a model every year."""

import pandas as pd

from analysis.book.agreement.checks import Check, compared, reference_answers
from analysis.notes import collected
from analysis.resources import REFERENCE
from analysis.study.file.spec import Study
from analysis.study.running import run_study

MODELS = {"none": "m", "intercept": "m intercept-updated", "recalibrate": "m recalibrated"}
MEASURES = {"oe": "oe_ratio", "brier": "brier", "log_loss": "log_loss", "auc": "auc"}
CHECKS = {
    "yearly updates": [
        Check("yearly_updating", "Each year's O/E, AUC, Brier score and log loss", "base R", 1e-7)
    ]
}
NOT_COMPARED = {
    "Yearly updates on the last year alone, unpenalised refits, their coefficients, and the "
    "closed test: we choose by cross-validation": (
        "*/previous_year/* */refit/* */coefficients/* */closed_test/*"
    ),
    "The updates for 2022: our study finds that the level has changed, and takes it from recent "
    "patients alone": "/2022/*/intercept/* /2022/*/recalibrate/*",
}


def gaps() -> pd.DataFrame:
    """Rows for `agreement`."""
    study = {
        "data": REFERENCE / "validation" / "monitoring.csv",
        "outcome": "y",
        "split": {"column": "date", "yearly_from": "2019"},
        "models": {"m": {"risk": "risk"}},
    }
    with collected():
        result = run_study(Study.model_validate(study))
    assert result.refits
    each = result.evaluate(metrics=MEASURES.values(), by=result.refits.year, n_boot=0)
    found = each.set_index(["group", "model", "metric"])["estimate"].to_dict()
    ours = {
        year: {
            "all_earlier": {
                theirs: {key: found[year, model, metric] for key, metric in MEASURES.items()}
                for theirs, model in MODELS.items()
            }
        }
        for year in each["group"].unique()
    }
    expected = reference_answers("validation")
    return compared(CHECKS, expected, {"yearly_updating": ours}, NOT_COMPARED)
