import numpy as np
import pytest
import statsmodels.api as sm

from analysis.metrics.logistic import fit_logistic


def test_a_weighted_fit_with_an_offset_agrees_with_statsmodels(predictions):
    y, terms = predictions["y"], sm.add_constant(predictions[["x1", "x2"]])
    weights, offset = 1 + np.arange(len(y)) % 3, predictions["x3"]
    wanted = sm.GLM(y, terms, sm.families.Binomial(), offset, freq_weights=weights).fit(tol=1e-13)
    found = fit_logistic(terms, y, weights, offset)
    assert found.coefficients == pytest.approx(wanted.params.to_numpy(), abs=1e-9)
    assert found.covariance == pytest.approx(wanted.cov_params().to_numpy(), abs=1e-8)
    assert found.log_likelihood == pytest.approx(wanted.llf)


def test_a_large_cohort_of_copies_fits_as_its_weighted_rows_do(predictions):
    y, terms = predictions["y"].to_numpy(), sm.add_constant(predictions[["x1", "x2"]]).to_numpy()
    copies = 100_000 // len(y)
    weighted = fit_logistic(terms, y, np.full(len(y), copies))
    copied = fit_logistic(terms.repeat(copies, axis=0), y.repeat(copies))
    assert copied.coefficients == pytest.approx(weighted.coefficients, rel=1e-10)
    assert copied.covariance == pytest.approx(weighted.covariance, rel=1e-10)
    assert copied.log_likelihood == pytest.approx(weighted.log_likelihood, rel=1e-12)


@pytest.mark.parametrize("predictor", [[1, 2, 3, 4], [2, 2, 2, 2]], ids=["separated", "constant"])
def test_no_finite_fit_is_an_error(predictor):
    with pytest.raises(ValueError, match="no finite fit"):
        fit_logistic(np.column_stack([np.ones(4), predictor]), [0, 0, 1, 1])


def test_a_row_whose_odds_would_overflow_counts_in_full():
    found = fit_logistic(np.ones((4, 1)), [0, 0, 1, 1], offset=[2000, 0, 0, 0])
    assert found.coefficients == pytest.approx([np.log(1 / 2)])
    assert found.log_likelihood == pytest.approx(-2000 + np.log(2) + np.log(2 / 27))


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_collinearity_is_judged_apart_from_units_and_the_start(predictions, unit):
    y, terms = predictions["y"], sm.add_constant(predictions[["x1", "x2"]]).to_numpy()
    units, wanted = np.array([1, unit, 1]), fit_logistic(terms, y).coefficients
    found = fit_logistic(terms * units, y, start=[-1, 0, 0.5])
    assert found.coefficients * units == pytest.approx(wanted)
    with pytest.raises(ValueError, match="no finite fit"):
        fit_logistic(np.c_[terms, unit * (terms[:, 1] / 3 - terms[:, 2])], y)
