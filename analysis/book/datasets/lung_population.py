"""A simulated population with smoking histories and a known risk of lung cancer."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import yaml
from scipy import stats
from scipy.special import expit, logit, ndtr

from analysis.resources import DATA, DEFAULT_SEED
from analysis.scores.lung.smoking import STATUS

FOLDER = DATA / "lung"
SITES = ("internal", "external")

Parameters = Mapping[str, Any]


def parameters(site: str = "internal") -> Parameters:
    """One population's parameters, each marked as sourced or assumed."""
    if site not in SITES:
        raise ValueError(f"The site is 'internal' or 'external', not {site!r}.")
    settings = yaml.safe_load((FOLDER / "population.yml").read_text(encoding="utf-8"))
    changes = settings["external"] if site == "external" else {}
    return {name: values | changes.get(name, {}) for name, values in settings.items()}


def population(
    site: str = "internal", size: int | None = None, seed: int = DEFAULT_SEED
) -> pd.DataFrame:
    """People aged 40 to 80, with the lung models' inputs, `true_risk` and `lung_cancer`.

    Examples
    --------
    >>> smokers = population(size=1000).query("status != 'never'")
    >>> lived = smokers.eval("start_age + years_smoked + years_quit")
    >>> bool((lived == smokers["age"]).all())
    True
    """
    settings = parameters(site)
    size = settings["size"]["people"] if size is None else size
    rng = np.random.default_rng([seed, SITES.index(site)])
    people = _smoking_histories(settings, size, rng)
    people = people.assign(**_other_factors(people, settings, rng))
    people["true_risk"] = true_risk(people, settings["true_risk"])
    people["lung_cancer"] = (rng.random(size) < people["true_risk"]).astype(int)
    return people


def true_risk(people: pd.DataFrame, truth: Parameters) -> pd.Series:
    """The six-year risk from which diagnoses are drawn; population.yml gives the formula."""

    def power_law(part: Parameters) -> pd.Series:
        rate = part["rate"]
        for name, power in part["powers"].items():
            rate = rate * (people[name] / truth["reference"][name]) ** power
        return rate

    waning = truth["after_quitting"]
    halved = 0.5 ** (people["years_quit"].fillna(0) / waning["half_life"])
    remaining = waning["lasting"] + (1 - waning["lasting"]) * halved
    rate = power_law(truth["background"]) + power_law(truth["excess"]) * remaining
    for name, relative_risk in truth["relative_risks"].items():
        rate *= relative_risk ** people[name]
    rate *= truth["per_level_of_education"] ** (people["education"] - 4)
    rate *= truth["per_5_units_of_bmi"] ** ((people["bmi"] - 27) / 5)
    return -np.expm1(-truth["years"] * rate)


def pack_years(people: pd.DataFrame) -> pd.Series:
    """Packs of twenty a day, times years smoked."""
    return people["cpd"] * people["years_smoked"] / 20


def _smoking_histories(settings: Parameters, size: int, rng: np.random.Generator) -> pd.DataFrame:
    ages, status = settings["age"], settings["status"]
    years = np.arange(ages["youngest"], ages["oldest"] + 1)
    age = _draw(years, stats.norm.pdf(years, ages["centre"], ages["spread"]), size, rng)
    ever = rng.random(size) < status["ever_smoked"]
    still_smoking = expit(
        logit(status["current_among_ever"])
        + status["current_log_odds_per_year"] * (age - status["reference_age"])
    )
    current = ever & (rng.random(size) < still_smoking)
    dependence = rng.standard_normal(size)

    def rank(name: str) -> np.ndarray:
        loading = settings["dependence"][name]
        return ndtr(loading * dependence + np.sqrt(1 - loading**2) * rng.standard_normal(size))

    start = _gamma(settings["start_age"], rank("start_age")).round()
    cpd = _gamma(settings["cpd"], rank("cpd")).round()
    since = age - start
    # A former smoker smoked for at least a year, and stopped at least a year ago.
    share = _beta(settings["share_smoked"], rank("share_smoked"))
    smoked = np.where(current, since, np.clip((share * since).round(), 1, since - 1))
    return pd.DataFrame(
        {
            "age": age,
            "status": pd.Categorical.from_codes(ever.astype(int) + current, STATUS.levels),
            "start_age": np.where(ever, start, np.nan),
            "years_smoked": smoked * ever,
            "years_quit": np.where(ever, since - smoked, np.nan),
            "cpd": cpd * ever,
        }
    )


def _other_factors(
    people: pd.DataFrame, settings: Parameters, rng: np.random.Generator
) -> dict[str, Any]:
    size = len(people)

    def flag(chance: Any) -> np.ndarray:
        return (rng.random(size) < np.asarray(chance)).astype(int)

    def level(name: str) -> np.ndarray:
        shares = settings[name]["shares"]
        return _draw(np.array(list(shares)), np.array(list(shares.values())), size, rng)

    women, copd, asbestos = settings["female"], settings["copd"], settings["asbestos"]
    never = people["status"] == "never"
    female = flag(np.where(never, women["never_smokers"], women["ever_smokers"]))
    damage = copd["log_odds_per_pack_year"] * pack_years(people)
    return {
        "female": female,
        "race": pd.Categorical(level("race")),
        "education": level("education"),
        "bmi": _gamma(settings["bmi"], rng.random(size)).round(1),
        "copd": flag(expit(logit(copd["without_smoking"]) + damage)),
        "prior_cancer": flag(settings["history"]["prior_cancer"]),
        "family_lung_cancer": flag(settings["history"]["family_lung_cancer"]),
        "asbestos": flag(np.where(female, asbestos["women"], asbestos["men"])),
    }


def _draw(
    values: np.ndarray, shares: np.ndarray, size: int, rng: np.random.Generator
) -> np.ndarray:
    return rng.choice(values, size, p=shares / shares.sum())


def _gamma(moments: Parameters, ranks: np.ndarray) -> np.ndarray:
    scale = moments["sd"] ** 2 / moments["mean"]
    values = _quantiles(stats.gamma(moments["mean"] / scale, scale=scale), ranks)
    return values.clip(*moments["range"])


def _beta(moments: Parameters, ranks: np.ndarray) -> np.ndarray:
    mean = moments["mean"]
    concentration = mean * (1 - mean) / moments["sd"] ** 2 - 1
    return _quantiles(stats.beta(mean * concentration, (1 - mean) * concentration), ranks)


def _quantiles(distribution: Any, ranks: np.ndarray) -> np.ndarray:
    # Inverting a distribution for each person is slow, and the values are rounded anyway.
    slices = 5000
    table = distribution.ppf((np.arange(slices) + 0.5) / slices)
    return table.take((ranks * slices).astype(int), mode="clip")
