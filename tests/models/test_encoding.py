import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from analysis.models.encoding import distinct_rows, encode, feature_names, learn

FITTING = pd.DataFrame(
    {"age": [40, 50, 90, None], "ward": ["B", "b ", "A", None], "grade": [2, 3, 3, 3]}
)


def encoded(values):
    frame = pd.DataFrame({"x": values})
    return encode(learn(frame), frame)[:, 0]


def test_new_rows_are_filled_and_standardised_by_the_fitting_rows():
    new = pd.DataFrame({"age": [None, 80, 80], "ward": [None, "a", "a"], "grade": [None, 2, 2]})
    sd = np.sqrt((20**2 + 10**2 + 30**2) / 3)
    expected = [[-10 / sd, 0, 1], [20 / sd, 1, 0], [20 / sd, 1, 0]]
    np.testing.assert_allclose(encode(learn(FITTING), new), expected, rtol=1e-6)


def test_later_rows_only_append_features():
    first = learn(FITTING.assign(dose=0, marker=None))
    later = FITTING.assign(age=[1, 2, 3, 4], ward="C", dose=[0, 5, 5, 5], marker=[1, 2, 3, 4])
    second = learn(later, first)
    assert feature_names(second) == ["age", "ward=a", "grade", "ward=c", "dose", "marker"]
    np.testing.assert_array_equal(encode(second, later)[:, :3], encode(first, later))


def test_codes_match_as_text_or_numbers():
    encoding = learn(pd.DataFrame({"stage": ["1", "1", "2", "3a"]}))
    found = encode(encoding, pd.DataFrame({"stage": [1.0, 2.0]}), strict=True)
    assert found.tolist() == [[0, 0], [1, 0]]


def test_one_typing_slip_does_not_flatten_a_measurement():
    assert encoded([*np.linspace(40, 80, 999), 1e6])[:-1].std() > 0.5


@pytest.mark.parametrize("last", [3, 999])
def test_a_rare_count_keeps_its_values_apart(last):
    found = encoded([0] * 985 + [1] * 10 + [2] * 4 + [last])
    assert (np.diff(found[[0, 985, 995, 999]]) > 0.5).all()


@given(
    arrays(np.float32, st.tuples(st.integers(1, 30), st.integers(0, 4)), elements=st.integers(0, 2))
)
def test_distinct_rows_rebuild_the_matrix(matrix):
    distinct, group = distinct_rows(matrix)
    np.testing.assert_array_equal(distinct[group], matrix)
    assert len(distinct) == len({tuple(row) for row in matrix})


@pytest.mark.parametrize(("values", "features"), [(2, 3), (2, 200), (1000, 30), (2, 0)])
def test_distinct_rows_are_numpys_in_order_of_appearance(values, features):
    rng = np.random.default_rng(features)
    matrix = rng.integers(0, values, (300, features)).astype(np.float32)[rng.integers(0, 300, 900)]
    matrix[::2, :1] += 0.5
    distinct, group = distinct_rows(matrix)
    first = np.unique(matrix, axis=0, return_index=True)[1]
    np.testing.assert_array_equal(distinct, matrix[np.sort(first)])
    np.testing.assert_array_equal(distinct[group], matrix)


def test_a_negative_zero_makes_no_row_distinct():
    distinct, group = distinct_rows(np.array([[0.0, 1], [-0.0, 1], [1, 1]], dtype=np.float32))
    assert (len(distinct), group.tolist()) == (2, [0, 0, 1])
