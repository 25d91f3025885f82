import hashlib

import numpy as np
import pandas as pd
import pytest

from analysis.book.agreement.agreement import CHECKS, agreement, summarise
from analysis.resources import REFERENCE


@pytest.fixture(scope="module")
def values():
    return agreement()


def test_every_reference_value_is_within_its_tolerance(values):
    table = summarise(values)
    assert table.loc[~table["agrees"], "quantity"].tolist() == []


def test_every_check_and_every_vector_column_is_used(values):
    assert {check.quantity for found in CHECKS.values() for check in found} <= {*values["quantity"]}
    compared = set(values.loc[values["topic"] == "scores", "key"].str.split("/").str[0])
    for path in REFERENCE.glob("*_vectors.csv"):
        assert set(pd.read_csv(path).filter(regex=r"^expected_|_\d+y")) <= compared


@pytest.mark.parametrize("gap", [1e-8, np.nan])
def test_one_wrong_or_blank_value_fails_its_row(values, gap):
    spoilt = values.assign(gap=values["gap"].mask(values["key"] == "auc/model_a/auc", gap))
    assert (~summarise(spoilt)["agrees"]).sum() == 1


def test_the_inputs_are_those_that_r_read(expected):
    for name, digest in expected["data"]["md5"].items():
        assert hashlib.md5((REFERENCE / name).read_bytes()).hexdigest() == digest
