"""How a model does within subgroups and centres, without singling anyone out."""

from string import ascii_uppercase

import numpy as np
import pandas as pd
from scipy import special, stats

from analysis.inference.evaluation import evaluate
from analysis.notes import collected
from analysis.reading.values import as_numbers, holds_numbers
from analysis.study.findings.disclosure import Headcount, blanked
from analysis.target import Target

FEWEST_PATIENTS = 20
FEWEST_EVENTS = 10
MOST_GROUPS = 12
MOST_CODES = 6
FEWEST_POOLED_CENTRES = 5
OTHERS, UNRECORDED = "all other values", "not recorded"
MEASURES = ["auc", "oe_ratio", "calibration_slope"]
_NUMBERS = ["estimate", "lower", "upper", "se"]
_SCALES = {"logit": (special.logit, special.expit), "log": (np.log, np.exp)}


def group_labels(values: pd.Series, heads: Headcount) -> pd.Series:
    """A subgroup for each row: thirds of a measurement, or labels with the rare ones pooled.

    Examples
    --------
    >>> group_labels(pd.Series(range(90)), Headcount(np.arange(90), 5)).unique().tolist()
    ['up to 29', 'over 29, up to 59', 'over 59']
    """
    if values.dtype.kind == "M":
        values = values.dt.year
    is_labelled = isinstance(values.dtype, pd.CategoricalDtype)
    if not is_labelled and holds_numbers(values) and values.nunique() > MOST_CODES:
        values = _thirds(as_numbers(values))
    codes, found = pd.factorize(values, sort=True)
    patients = pd.Series(heads.each(codes, len(found)))
    common = patients[patients >= max(FEWEST_PATIENTS, heads.smallest)].nlargest(MOST_GROUPS)
    named = (found[place] for place in sorted(common.index))
    names = {value: f"{value:g}" if isinstance(value, float) else str(value) for value in named}
    labels = values.astype(object).map(names).astype("str").fillna(OTHERS)
    labels = labels.mask(values.isna(), UNRECORDED)
    return labels.astype(pd.CategoricalDtype(dict.fromkeys([*names.values(), OTHERS, UNRECORDED])))


def centre_labels(centres: pd.Series, heads: Headcount, named: bool = False) -> pd.Series:
    """Each row's centre, in order of size: as a letter or, if `named`, as it is.

    Examples
    --------
    >>> centre_labels(pd.Series([7, 3, 3]), Headcount(np.arange(3), 5)).tolist()
    ['B', 'A', 'A']
    """
    codes, found = pd.factorize(centres)
    order = np.argsort(-heads.each(codes, len(found)), kind="stable")
    names = [str(found[code]) if named else _letters(place) for place, code in enumerate(order)]
    labels = pd.Categorical.from_codes(order.argsort()[codes], names)
    return pd.Series(labels, centres.index, name=centres.name)


def by_subgroup(
    target: Target, risk: pd.Series, values: pd.Series, heads: Headcount, seed: int
) -> pd.DataFrame:
    """`MEASURES` within each `group` of `values`. A group with few events shows only its size."""
    labels = group_labels(values, heads)
    table = _by_group(target, risk, labels, MEASURES, heads, FEWEST_EVENTS, seed)
    return table.assign(variable=values.name)[["variable", *table]]


def beside_baseline(groups: pd.DataFrame, baseline: pd.DataFrame) -> pd.DataFrame:
    """`by_subgroup`, less the totals from which a count withheld in `baseline` would follow."""
    is_telling = pd.Series(False, groups.index)
    for variable, levels in baseline.dropna(subset="below").groupby("variable")["level"]:
        is_same = groups["group"].isin([*levels, OTHERS, UNRECORDED]) | levels.hasnans
        is_telling |= is_same & (groups["variable"] == variable)
    return groups.assign(**groups[["patients", "events"]].mask(is_telling))


def by_centre(
    target: Target, risk: pd.Series, centres: pd.Series, heads: Headcount, seed: int
) -> pd.DataFrame:
    """AUC and O/E in each large centre of `centre_labels`.

    They are picked by size, since picking by their events would favour a high O/E.
    """
    names, codes = centres.cat.categories, centres.cat.codes.to_numpy()
    expected = np.bincount(codes) * min(target.y.mean(), 1 - target.y.mean())
    is_large = (expected >= FEWEST_EVENTS) & (heads.each(codes, len(names)) >= heads.smallest)
    if not is_large.any():
        return pd.DataFrame()
    labels = centres.cat.set_categories([*names[is_large], OTHERS]).fillna(OTHERS)
    table = _by_group(target, risk, labels, MEASURES[:2], heads, 0, seed)
    return table[table["group"] != OTHERS].rename(columns={"group": "centre"})


def across_centres(centres: pd.DataFrame) -> pd.DataFrame:
    """A random-effects mean of `by_centre`, with the 95% prediction interval for another centre."""
    from statsmodels.stats.meta_analysis import combine_effects

    pooled = []
    for (metric, scale), rows in centres.groupby(["metric", "se_scale"], sort=False):
        forth, back = _SCALES[scale]
        with np.errstate(divide="ignore", invalid="ignore"):
            value, error = forth(rows["estimate"].to_numpy()), rows["se"].to_numpy()
            usable = np.isfinite(value) & np.isfinite(error) & (error > 0)
            if (count := int(usable.sum())) < FEWEST_POOLED_CENTRES:
                continue
            fit = combine_effects(value[usable], error[usable] ** 2, method_re="pm")
        reach = stats.t.ppf(0.975, count - 2) * np.sqrt(fit.tau2 + fit.var_eff_w_re)
        pooled.append([metric, count, *back(fit.mean_effect_re + np.array([0, -reach, reach]))])
    return pd.DataFrame(pooled, columns=["metric", "centres", "estimate", "lower", "upper"])


def _thirds(numbers: pd.Series) -> pd.Series:
    cuts = numbers.quantile([1 / 3, 2 / 3], interpolation="lower")
    edges = sorted({float(f"{cut:.3g}" if cut % 1 else f"{cut:.4g}") for cut in cuts})
    starts = ["", *(f"over {edge:g}" for edge in edges)]
    ends = [*(f"up to {edge:g}" for edge in edges), ""]
    names = [", ".join(filter(None, pair)) for pair in zip(starts, ends, strict=True)]
    return pd.cut(numbers, [-np.inf, *edges, np.inf], labels=names)


def _letters(place: int) -> str:
    """A to Z, and then AA."""
    return (_letters(place // 26 - 1) if place >= 26 else "") + ascii_uppercase[place % 26]


def _by_group(
    target: Target,
    risk: pd.Series,
    labels: pd.Series,
    metrics: list[str],
    heads: Headcount,
    fewest_events: int,
    seed: int,
) -> pd.DataFrame:
    labels = labels.cat.remove_unused_categories()
    names, codes = labels.cat.categories, labels.cat.codes.to_numpy()
    # What is undefined in a small group shows as a blank.
    with collected():
        table = evaluate(target.y, risk.to_numpy(), metrics, by=codes, seed=seed, **target.design)
    everyone, cases, others = (
        heads.take(rows).each(codes[rows], len(names))
        for rows in (codes >= 0, target.y == 1, (target.y == 0) & ~target.is_censored)
    )
    is_thin = heads.are_few(cases) | heads.are_few(others)
    is_thin |= np.minimum(cases, others) < fewest_events
    no_size = heads.withheld(everyone)
    no_events = is_thin | no_size | heads.withheld(cases) | heads.withheld(others)
    place = table["group"].to_numpy()
    table.loc[is_thin[place], _NUMBERS] = np.nan
    return table.assign(
        group=names[place],
        patients=blanked(np.bincount(codes), no_size)[place],
        events=blanked(np.bincount(codes, target.y), no_events)[place],
    )[["group", "patients", "events", "metric", *_NUMBERS, "se_scale"]]
