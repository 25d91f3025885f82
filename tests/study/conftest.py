import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from analysis import run_study

EQUATION = "{m: {intercept: -6.2, coefficients: {age: 0.05, creatinine: 0.8, diabetes: 1}}}"


def simulated(seed=1, size=1200):
    """Patients whose true risk, `p`, is `EQUATION`."""
    generator = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": generator.normal(68, 12, size).clip(20, 99).round(),
            "creatinine": np.exp(generator.normal(0, 0.35, size)).round(2),
            "diabetes": generator.binomial(1, 0.3, size),
        }
    )
    table["p"] = expit(-6.2 + 0.05 * table["age"] + 0.8 * table["creatinine"] + table["diabetes"])
    return table.assign(died=generator.binomial(1, table["p"]))


@pytest.fixture(scope="session")
def simulate():
    return simulated


@pytest.fixture
def patients():
    return simulated()


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """Run a study file, whose keys are given as YAML text, on a table saved as a user would."""

    def run(table, **keys):
        folder = tmp_path_factory.mktemp("study")
        data = folder / "cohort.csv" if isinstance(table, pd.DataFrame) else table
        if isinstance(table, pd.DataFrame):
            table.to_csv(data, index=False)
        keys = {"data": data, "outcome": "died", "models": EQUATION, "learners": "logistic"} | keys
        (folder / "study.yml").write_text("".join(f"{key}: {keys[key]}\n" for key in keys))
        return run_study(folder / "study.yml")

    return run
