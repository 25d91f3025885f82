"""A simulated national registry of cardiac surgery, of the size studied by Dong et al. (2023).

No row is a real patient. The parameters are in ``data/cardiac/registry.yml``.
"""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import yaml
from scipy.special import expit

from analysis.book.datasets.cardiac_patients import (
    Parameters,
    draw_patients,
    in_year,
    true_log_odds,
)
from analysis.resources import DATA, DEFAULT_SEED

FOLDER = DATA / "cardiac"
QUICK_SCALE = 0.05
ES_II_FROM = 2012
OPERATIONS = ["acquired", "congenital", "transplant", "mechanical support"]
# These drive the true risk, but the registry holds only their bands.
UNRECORDED = ["ejection_fraction", "pa_systolic_mmhg", "clearance", "dialysis"]
# Columns that come from one answer on the form are blank together.
SAME_ANSWER = {
    "creatinine_over_200_umol_l": "creatinine_umol_l",
    "renal_function": "creatinine_umol_l",
    "lv_function_3_bands": "lv_function",
    "pa_systolic_over_60_mmhg": "pulmonary_hypertension",
    "emergency": "urgency",
}


def parameters() -> Parameters:
    """The simulator's parameters, each marked as sourced or assumed."""
    return _read("registry")


def printed() -> Parameters:
    """Figures that the source studies print for the real registry, with their citations."""
    return _read("printed")


def labels() -> dict[str, str]:
    """A heading for each baseline column."""
    return _read("labels")


def _read(name: str) -> dict[str, Any]:
    return yaml.safe_load((FOLDER / f"{name}.yml").read_text(encoding="utf-8"))


def load(quick: bool = False) -> pd.DataFrame:
    """The registry that the book analyses, or a smaller one like it."""
    return simulate(QUICK_SCALE if quick else 1.0)


def simulate(scale: float = 1.0, seed: int = DEFAULT_SEED) -> pd.DataFrame:
    """Simulate the registry, before exclusions.

    Parameters
    ----------
    scale
        The size, as a multiple of the paper's 647,726 included patients.
    seed
        Fixes the hospitals, the patients and their outcomes.

    Returns
    -------
    DataFrame
        A row per operation: `year`, `hospital`, `operation`, the inputs of both EuroSCOREs,
        weight, creatinine, `died` (blank if unknown) and the `true_risk` that it was drawn from.
        The older score's ventricular function is `lv_function_3_bands`.

    Examples
    --------
    >>> registry = simulate(scale=0.01)
    >>> len(registry), registry["hospital"].nunique()
    (6619, 45)
    """
    if not scale > 0:
        raise ValueError(f"The scale must be above 0, not {scale}.")
    settings = parameters()
    rng = np.random.default_rng(seed)
    hospitals = _draw_hospitals(settings, rng)
    years = [
        _draw_year(year, counts, hospitals, settings, rng)
        for year, counts in _yearly_counts(settings, scale).iterrows()
    ]
    return pd.concat(years, ignore_index=True)


def _yearly_counts(settings: Parameters, scale: float) -> pd.DataFrame:
    """Patients included, and excluded for each reason, by year. The totals are exact."""

    def spread(total: int, first: int, stop: int) -> pd.Series:
        years = range(first, stop)
        volume = np.cumsum([in_year(settings["volume"]["by_year"], year) for year in years])
        so_far = np.rint(total * scale * volume / volume[-1]).astype(int)
        return pd.Series(np.diff(so_far, prepend=0), index=years)

    sizes = settings["periods"]["patients"]
    edges = [*sizes, settings["periods"]["last_year"] + 1]
    included = pd.concat([spread(sizes[first], first, stop) for first, stop in pairwise(edges)])
    excluded = settings["excluded"]["patients"]
    reasons = {reason: spread(total, edges[0], edges[-1]) for reason, total in excluded.items()}
    return pd.DataFrame({"included": included, **reasons})


def _draw_hospitals(settings: Parameters, rng: np.random.Generator) -> pd.DataFrame:
    spreads = settings["hospitals"]
    count = spreads["count"]
    size = rng.lognormal(0, spreads["sd_log_size"], count)
    share = size / size.sum()
    draws = pd.DataFrame(
        rng.standard_normal((count, 1 + len(settings["factors"]))),
        index=[f"H{number:02}" for number in range(1, count + 1)],
        columns=["effect", *settings["factors"]],
    )
    # Centred, so that the national figures do not hang on the luck of a few large hospitals.
    draws -= share @ draws
    return draws.assign(share=share, effect=draws["effect"] * spreads["sd_log_odds"])


def _draw_year(
    year: int,
    counts: pd.Series,
    hospitals: pd.DataFrame,
    settings: Parameters,
    rng: np.random.Generator,
) -> pd.DataFrame:
    fates = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    fate = pd.Series(pd.Categorical.from_codes(fates, counts.index))
    site = rng.choice(len(hospitals), len(fate), p=hospitals["share"])
    between = settings["hospitals"]["case_mix_share"]
    local = hospitals[settings["factors"]].to_numpy()[site]
    factors = np.sqrt(between) * local + np.sqrt(1 - between) * rng.standard_normal(local.shape)

    patients = draw_patients(factors, year, settings, rng)
    log_odds = true_log_odds(patients, year, settings["true_risk"])
    risk = expit(log_odds + hospitals["effect"].to_numpy()[site])
    died = pd.Series(rng.random(len(risk)) < risk, dtype="float32")
    child = fate == "child"
    patients.loc[child, "age_years"] = rng.integers(14, 18, child.sum())
    operation = fate.cat.set_categories(OPERATIONS).fillna(OPERATIONS[0])
    return _as_recorded(patients, year, settings, rng).assign(
        year=np.int16(year),
        hospital=pd.Categorical.from_codes(site, hospitals.index),
        operation=operation,
        died=died.mask(fate == "unknown_outcome"),
        true_risk=risk,
    )


def _as_recorded(
    patients: pd.DataFrame, year: int, settings: Parameters, rng: np.random.Generator
) -> pd.DataFrame:
    record = patients.drop(columns=UNRECORDED)
    record = record.astype(dict.fromkeys(record.select_dtypes(exclude="category"), "float32"))
    blanks = settings["blanks"]
    lost = {name: rng.random(len(record)) < blanks["rate"] for name in record}
    for name in record.columns.difference(blanks["never"]):
        record[name] = record[name].mask(lost[SAME_ANSWER.get(name, name)])
    if year < ES_II_FROM:
        for name in settings["recorded_from_2012"]["columns"]:
            record[name] = record[name].mask(np.ones(len(record), bool))
    return record
