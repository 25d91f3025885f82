"""How a model does within subgroups and centres, without singling anyone out."""

import warnings

import numpy as np
import pandas as pd
from scipy import special, stats

from analysis.inference.bootstrap.intervals import Z
from analysis.inference.evaluation import evaluate
from analysis.inputs import Design
from analysis.reading.values import as_numbers, holds_numbers
from analysis.study.patients.rows import Patients

FEWEST_PATIENTS = 20
FEWEST_EVENTS = 10
MOST_GROUPS = 12
MOST_CODES = 6
FEWEST_POOLED_CENTRES = 5
OTHERS, UNRECORDED = "all other values", "not recorded"
MEASURES = ["auc", "oe_ratio", "calibration_slope"]
_RESULT = ["patients", "events", "metric", "estimate", "lower", "upper"]


def group_labels(values: pd.Series) -> pd.Series:
    """A subgroup for each patient: thirds of a measurement, or labels with the rare ones pooled.

    Examples
    --------
    >>> group_labels(pd.Series(range(90))).unique().tolist()
    ['up to 29', 'over 29, up to 59', 'over 59']
    """
    if values.dtype.kind == "M":
        values = values.dt.year
    if holds_numbers(values) and values.nunique() > MOST_CODES:
        values = _thirds(as_numbers(values))
    counts = values.value_counts()
    common = counts[counts >= FEWEST_PATIENTS].head(MOST_GROUPS).sort_index().index
    names = {value: f"{value:g}" if isinstance(value, float) else str(value) for value in common}
    labels = values.astype(object).map(names).astype("str").fillna(OTHERS)
    labels = labels.mask(values.isna(), UNRECORDED)
    return labels.astype(pd.CategoricalDtype(dict.fromkeys([*names.values(), OTHERS, UNRECORDED])))


def by_subgroup(patients: Patients, risk: pd.Series, values: pd.Series, seed: int) -> pd.DataFrame:
    """`MEASURES` within each `group` of `values`. A group with few events shows only its size."""
    labels, weights = group_labels(values), patients.weights()
    tables = []
    for label in labels.cat.remove_unused_categories().cat.categories:
        rows = np.flatnonzero(labels == label)
        events = patients.y[rows].sum()
        if min(events, len(rows) - events) >= FEWEST_EVENTS:
            table = _measure(patients, weights, risk, rows, MEASURES, seed)
        else:
            table = pd.DataFrame({"metric": MEASURES, "patients": len(rows)})
        tables.append(table.reindex(columns=_RESULT).assign(variable=values.name, group=label))
    return pd.concat(tables, ignore_index=True)[["variable", "group", *_RESULT]]


def centre_numbers(patients: Patients) -> pd.Series:
    """Each patient's centre under the number that `by_centre` gives it, in place of its name."""
    centres = pd.Series(patients.design.get("cluster", 0), patients.frame.index)
    numbers = centres.groupby(centres).size().rank(method="first", ascending=False).astype(int)
    return centres.map("centre " + numbers.astype(str).str.rjust(len(str(len(numbers))), "0"))


def by_centre(patients: Patients, risk: pd.Series, seed: int) -> pd.DataFrame:
    """AUC and O/E in each large centre. Centres are numbered from the largest, and never named.

    They are picked by size, since picking by their events would favour a high O/E.
    """
    members = pd.Series(patients.y).groupby(patients.design["cluster"]).indices.values()
    rarer_share = min(patients.y.mean(), 1 - patients.y.mean())
    large = [rows for rows in members if len(rows) * rarer_share >= FEWEST_EVENTS]
    weights = patients.weights()
    tables = [
        _measure(patients, weights, risk, rows, MEASURES[:2], seed).assign(centre=number)
        for number, rows in enumerate(sorted(large, key=len, reverse=True), start=1)
    ]
    return pd.concat(tables or [pd.DataFrame()]).reindex(columns=["centre", *_RESULT])


def across_centres(centres: pd.DataFrame) -> pd.DataFrame:
    """A random-effects mean of `by_centre`, with the 95% prediction interval for another centre."""
    from statsmodels.stats.meta_analysis import combine_effects

    pooled = []
    for metric, rows in centres.groupby("metric", sort=False):
        with np.errstate(divide="ignore", invalid="ignore"):
            if metric == "auc":
                auc, back = rows["estimate"], special.expit
                value, width = special.logit(auc), (rows["upper"] - rows["lower"]) / (auc - auc**2)
            else:
                value, back = np.log(rows["estimate"]), np.exp
                width = np.log(rows["upper"] / rows["lower"])
            usable = np.isfinite(value) & np.isfinite(width) & (width > 0)
            if (count := int(usable.sum())) < FEWEST_POOLED_CENTRES:
                continue
            variance = (width[usable].to_numpy() / (2 * Z)) ** 2
            fit = combine_effects(value[usable].to_numpy(), variance, method_re="pm")
        reach = stats.t.ppf(0.975, count - 2) * np.sqrt(fit.tau2 + fit.var_eff_w_re)
        pooled.append([metric, count, *back(fit.mean_effect_re + np.array([0, -reach, reach]))])
    return pd.DataFrame(pooled, columns=["metric", "centres", "estimate", "lower", "upper"])


def _thirds(numbers: pd.Series) -> pd.Series:
    cuts = numbers.quantile([1 / 3, 2 / 3], interpolation="lower")
    edges = sorted({float(f"{cut:.4g}") for cut in cuts})
    starts = ["", *(f"over {edge:g}" for edge in edges)]
    ends = [*(f"up to {edge:g}" for edge in edges), ""]
    names = [", ".join(filter(None, pair)) for pair in zip(starts, ends, strict=True)]
    return pd.cut(numbers, [-np.inf, *edges, np.inf], labels=names)


def _measure(
    patients: Patients,
    weights: np.ndarray,
    risk: pd.Series,
    rows: np.ndarray,
    metrics: list[str],
    seed: int,
) -> pd.DataFrame:
    y, whole, design = patients.y[rows], patients.design, Design()
    if (
        "time" in whole
        and "prevalence" not in whole
        and whole["time"][rows].max() >= whole["horizon"]
    ):
        design.update({"time": whole["time"][rows], "horizon": whole["horizon"]})
    else:
        # The population's prevalence is not a subgroup's, but its sampling fractions are.
        design["weights"] = weights[rows]
    if "cluster" in whole and len(np.unique(whole["cluster"][rows])) > 1:
        design["cluster"] = whole["cluster"][rows]
    with warnings.catch_warnings():
        # What is undefined in a small group shows as a blank.
        warnings.simplefilter("ignore", UserWarning)
        measured = evaluate(y, risk.to_numpy()[rows], metrics, seed=seed, **design)
    return measured.assign(patients=len(rows), events=y.sum())
