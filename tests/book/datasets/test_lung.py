import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.special import logit

from analysis.book.datasets import lung
from analysis.book.datasets.lung_population import SITES, parameters, population, true_risk
from analysis.book.lung.cohort import against_published
from analysis.metrics.logistic import fit_logistic
from analysis.resources import DATA
from analysis.scores.catalogue import PUBLISHED


@pytest.fixture(scope="module")
def people():
    return population(size=150_000)


@pytest.fixture(scope="module")
def samples():
    return lung.load()


def test_every_parameter_is_marked_as_sourced_or_assumed():
    for values in parameters().values():
        assert values["basis"].startswith(("sourced", "assumed"))


def test_histories_are_coherent(people):
    assert (people["age"].min(), people["age"].max()) == (40, 80)
    never, former, current = (rows for _, rows in people.groupby("status"))
    assert not never[["years_smoked", "cpd"]].to_numpy().any()
    assert former["years_quit"].min() >= 1 and not current["years_quit"].any()
    smokers = pd.concat([former, current])
    assert smokers[["years_smoked", "cpd"]].to_numpy().min() >= 1
    assert smokers.eval("start_age + years_smoked + years_quit == age").all()


def test_population_is_near_the_published_marginals(people):
    rows = against_published(people)
    # The two papers' figures for pack-years and cigarettes a day cannot both be met.
    rows = rows[(rows["term"] != "pack_years") & (rows["group"] != "Their cases")]
    ratio = rows["simulated_mean"] / rows["mean"]
    assert ratio.between(0.8, 1.2).all()
    assert (ratio - 1).abs().median() < 0.02


def test_true_risk_worked_by_hand():
    truth = parameters()["true_risk"]
    smoker = dict.fromkeys(truth["relative_risks"], 0) | truth["reference"]
    smoker |= {"education": 4, "bmi": 27, "years_quit": 0}
    rows = pd.DataFrame([smoker, smoker | {"years_quit": 6, "copd": 1}, smoker | {"cpd": 0}])
    rates = np.array([0.000185 + 0.0042, (0.000185 + 0.0042 * 0.65) * 1.6, 0.000185])
    np.testing.assert_allclose(true_risk(rows, truth), 1 - np.exp(-6 * rates))


@pytest.mark.parametrize("model", ["bach", "plcom2014", "hoggart", "pittsburgh"])
def test_the_truth_is_no_published_model_even_recalibrated(samples, model):
    covered = samples[samples["bach_applies"]]
    risks = PUBLISHED[model].apply(covered, extrapolate=True).values
    assert np.corrcoef(logit(risks), logit(covered["true_risk"]))[0, 1] < 0.98


def test_samples_have_the_thesis_sizes(samples):
    assert samples["sample"].value_counts().to_dict() == {"internal": 5200, "external": 7190}
    covered = samples[samples["bach_applies"]].groupby("sample")["lung_cancer"]
    assert covered.size().to_dict() == {"internal": 2719, "external": 4180}
    assert covered.sum()["internal"] == 1350


def test_the_external_sample_has_a_different_case_mix(samples):
    controls = samples.query("lung_cancer == 0").assign(current=samples["status"] == "current")
    means = controls.groupby("sample")[["current", "age"]].mean()
    gap = means.loc["external"] - means.loc["internal"]
    assert gap["current"] > 0.1 and gap["age"] < -1


@pytest.mark.parametrize("site", SITES)
def test_one_prevalence_from_the_study_file_corrects_each_sample(samples, site):
    source, sample = lung.ever_smokers(site, 200_000, seed=2), samples[samples["sample"] == site]
    for name, chosen in (("lung_with_bach", "bach_applies"), ("lung_without_bach", "age > 0")):
        study = yaml.safe_load((DATA / "studies" / f"{name}.yml").read_text(encoding="utf-8"))
        prevalence = study["prevalence"]["update" if site == "internal" else "holdout"]
        assert source.query(chosen)["true_risk"].mean() == pytest.approx(prevalence, rel=0.02)

    # With the shift as an offset, the true risk needs no intercept, slope or term for coverage.
    y, z = sample["lung_cancer"].to_numpy(), logit(sample["true_risk"].to_numpy())
    terms = np.column_stack([np.ones(len(y)), z - z.mean(), sample["bach_applies"]])
    fit = fit_logistic(terms, y, offset=z + logit(y.mean()) - logit(prevalence))
    assert (np.abs(fit.coefficients) < 3 * np.sqrt(np.diag(fit.covariance))).all()


def test_the_seed_fixes_the_population():
    pd.testing.assert_frame_equal(population(size=200), population(size=200))
    assert not population(size=200, seed=2).equals(population(size=200))


def test_too_small_a_population_is_refused():
    with pytest.raises(ValueError, match="people needed"):
        lung.case_control(lung.ever_smokers("internal", 5000), parameters()["internal_sample"])
