import pandas as pd
import pytest

from analysis.book.simulations.runner import run_trial, summarise


def test_results_depend_on_neither_workers_nor_other_scenarios():
    def study(mean, generator):
        yield {"value": generator.normal(mean)}

    scenarios = {"low": 0, "high": 0}
    alone = run_trial(study, scenarios, 60, n_jobs=1)
    pd.testing.assert_frame_equal(alone, run_trial(study, scenarios, 60, n_jobs=2))
    assert alone["value"].is_unique
    fewer = run_trial(study, {"high": 0}, 30, n_jobs=1)["value"].tolist()
    assert fewer == alone.query("scenario == 'high' and study < 30")["value"].tolist()
    assert run_trial(study, {"high": 0}, 30, seed=2, n_jobs=1)["value"].tolist() != fewer


def test_monte_carlo_error_counts_studies_and_not_rows():
    results = pd.DataFrame({"scenario": "a", "study": [0, 0, 1, 1], "value": [1, 3, 5, 7]})
    found = summarise(results, ["scenario"], "value").iloc[0]
    assert found[["mean", "mc_error", "studies"]].tolist() == pytest.approx([4, 2, 2])
