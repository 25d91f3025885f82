import numpy as np
import pytest

from analysis.book.methods import ensembles
from analysis.book.studies import STUDIES
from analysis.study.file.spec import load_study
from analysis.study.running import run_study

PAIR = ["XGBoost (legacy)", "XGBoost (current)"]


@pytest.fixture(scope="module")
def study():
    plan = load_study(STUDIES["rotterdam"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        return run_study(plan.model_copy(update={"learners": ["logistic", "xgboost"]}))


def test_membership(study):
    table = ensembles.membership(study)
    assert table["kind"].tolist() == ["homogeneous"] * 2 + ["heterogeneous"] * 3
    pair = table.loc["XGBoost pair"]
    assert pair["members"] == PAIR
    assert pair["best_member"] == min(PAIR, key=study.candidates["log_loss"].get)
    legacy, current = study.risks[PAIR].to_numpy().T
    shortfall = 1 - np.sqrt(legacy * current).sum() / (legacy / 2 + current / 2).sum()
    assert pair["shortfall"] == pytest.approx(shortfall)


def test_a_geometric_mean_beats_its_average_member(study):
    loss = study.evaluate(metrics=["log_loss"], n_boot=0).set_index("model")["estimate"]
    average = ensembles.membership(study)["members"].map(lambda members: loss[members].mean())
    assert (loss[average.index] < average).all()
