"""One year of simulated cardiac surgery patients: their true state, and their true risk."""

from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from analysis.scores.cardiac.euroscore2 import (
    CREATININE_UMOL_L_PER_MG_DL,
    cockcroft_gault,
    renal_function,
)

Parameters = Mapping[str, Any]


def in_year(value: float | Mapping[int, float], year: int) -> float:
    """A parameter's value in one year, interpolated if it is given by year."""
    if isinstance(value, Mapping):
        return float(np.interp(year, list(value), list(value.values())))
    return value


def draw_patients(
    factors: np.ndarray, year: int, parameters: Parameters, rng: np.random.Generator
) -> pd.DataFrame:
    """Every trait of the patients whose latent factors are the rows of `factors`."""

    def normal(trait: Parameters) -> np.ndarray:
        loadings = np.array([trait["loadings"].get(name, 0) for name in parameters["factors"]])
        noise = np.sqrt(1 - loadings @ loadings) * rng.standard_normal(len(factors))
        return factors @ loadings + noise + in_year(trait.get("shift", 0), year)

    traits: dict[str, Any] = {}
    for name, trait in parameters["conditions"].items():
        possible = traits[trait["only_if"]] if "only_if" in trait else True
        traits[name] = possible & (normal(trait) > -ndtri(in_year(trait["share"], year)))
    for name, trait in parameters["measurements"].items():
        percents, values = np.transpose(list(trait["percentiles"].items()))
        ratio = np.where(traits["female"], trait.get("ratio_in_women", 1), 1)
        traits[name] = np.rint(ratio * np.interp(normal(trait), ndtri(percents / 100), values))
    for name, trait in parameters["grades"].items():
        cuts = ndtri(np.cumsum(list(trait["shares"].values()))[:-1])
        codes = np.searchsorted(cuts, normal(trait))
        traits[name] = pd.Categorical.from_codes(codes, list(trait["shares"]))
    return _with_bands(_made_coherent(pd.DataFrame(traits)))


def _made_coherent(patients: pd.DataFrame) -> pd.DataFrame:
    weight = patients["weight_of_intervention"]
    weight = weight.cat.set_categories(["isolated_cabg", *weight.cat.categories])
    salvage = patients["urgency"] == "salvage"
    return patients.assign(
        weight_of_intervention=weight.where(patients["other_than_isolated_cabg"], "isolated_cabg"),
        critical_preoperative_state=patients["critical_preoperative_state"] | salvage,
        recent_mi=patients["recent_mi"] | patients["postinfarct_septal_rupture"],
        emergency=salvage | (patients["urgency"] == "emergency"),
    )


def _with_bands(patients: pd.DataFrame) -> pd.DataFrame:
    """Add the bands into which each score sorts the same underlying measurements."""
    clearance = cockcroft_gault(
        patients["age_years"],
        patients["female"],
        patients["weight_kg"],
        patients["creatinine_umol_l"] / CREATININE_UMOL_L_PER_MG_DL,
    )
    ejection, pressure = patients["ejection_fraction"], patients["pa_systolic_mmhg"]
    # Measurements are whole numbers. Ejection is negated so that every band runs mild to severe.
    return patients.assign(
        clearance=clearance,
        renal_function=renal_function(clearance, patients["dialysis"]),
        creatinine_over_200_umol_l=patients["creatinine_umol_l"] > 200,
        lv_function=_bands(-ejection, [-51, -31, -21], ["good", "moderate", "poor", "very_poor"]),
        lv_function_3_bands=_bands(-ejection, [-51, -30], ["good", "moderate", "poor"]),
        pulmonary_hypertension=_bands(pressure, [30, 55], ["none", "moderate", "severe"]),
        pa_systolic_over_60_mmhg=pressure > 60,
    )


def _bands(values: pd.Series, upper_limits: list[int], names: list[str]) -> pd.Series:
    return pd.cut(values, [-np.inf, *upper_limits, np.inf], labels=names, ordered=False)


def true_log_odds(patients: pd.DataFrame, year: int, truth: Parameters) -> np.ndarray:
    """The log-odds of death at an average hospital, from the patients' true state."""

    def tens(excess: pd.Series) -> pd.Series:
        return excess.clip(lower=0) / 10

    state = patients.assign(
        decades_over_50=tens(patients["age_years"] - 50),
        decades_over_70=tens(patients["age_years"] - 70),
        tens_of_clearance_under_90=tens(90 - patients["clearance"]) * ~patients["dialysis"],
        tens_of_ejection_fraction_under_55=tens(55 - patients["ejection_fraction"]),
        tens_of_pa_pressure_over_30=tens(patients["pa_systolic_mmhg"] - 30),
        decades_before_2012=max(2012 - year, 0) / 10,
    )

    def value(part: str) -> np.ndarray:
        name, _, level = part.partition("=")
        return (state[name] == level if level else state[name]).to_numpy(float)

    total = sum(
        coefficient * prod(map(value, term.split(" * ")))
        for term, coefficient in truth["terms"].items()
    )
    return in_year(truth["intercept"], year) + truth["strength"] * total
