"""The baseline table: who the patients are, group by group, with the customary tests."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from analysis.columns import column
from analysis.study.findings.disclosure import Headcount

MOST_SKEW_FOR_A_MEAN = 1.0
MOST_CODES_IN_A_CATEGORY = 5
# A level is named only if this many patients share it, so that no identifier is ever listed.
FEWEST_IN_A_NAMED_LEVEL = 5
MOST_NAMED_LEVELS = 12
POOLED_LEVEL = "all other values"
FIELDS = [
    "variable",
    "level",
    "group",
    "summary",
    "n",
    "missing",
    "count",
    "share",
    "mean",
    "sd",
    "median",
    "lower_quartile",
    "upper_quartile",
    "test",
    "statistic",
    "p_value",
]

Rows = list[dict[str, Any]]


def baseline_table(
    frame: pd.DataFrame, columns: Iterable[str], by: str | pd.Series, heads: Headcount | None = None
) -> pd.DataFrame:
    """Summarise each column within groups of patients, and test for a difference.

    A roughly symmetric number gets a mean and Welch's t-test, a skewed one a median and the
    Mann-Whitney test. With more than two groups these become Welch's ANOVA and the
    Kruskal-Wallis test. Text, and numbers with at most five values, get counts and Pearson's
    chi-square test without continuity correction. Blanks are counted and left out.

    Parameters
    ----------
    frame
        One row per patient.
    columns
        The variables to describe.
    by
        The column that defines the groups, or a Series with the index of `frame`. Groups are
        sorted, so a categorical Series sets their order.
    heads
        If given, whatever comes from too few patients is left blank, and so is the test. The
        result then also has each group's size as `patients`, and a bound that a withheld count is
        `below`. Where the number recorded is withheld, `share` is of the whole group.

    Returns
    -------
    DataFrame
        A row per variable, level and group. `summary` is "mean", "median" or "count"; `n` is
        the number recorded and `missing` the number blank. `test`, `statistic` and `p_value`
        repeat within a variable, and are empty where there is nothing to compare. A 0/1
        variable has one row per group, counting the ones. Rare levels are pooled.

    Examples
    --------
    >>> patients = pd.DataFrame({"age": [50, 60, 70, 65, 75, 85]})
    >>> patients["died"] = [0, 0, 0, 1, 1, 1]
    >>> baseline_table(patients, ["age"], by="died")[["group", "mean", "test"]]
       group  mean test
    0      0  60.0    t
    1      1  75.0    t
    """
    labels = column(frame, by) if isinstance(by, str) else by.loc[frame.index]
    codes, groups = pd.factorize(labels, sort=True)
    if (codes < 0).any():
        raise ValueError(f"Column {labels.name!r}, row {codes.argmin() + 1}: the group is blank.")
    rule = heads or Headcount(np.arange(len(frame)), 1)
    members = [np.flatnonzero(codes == place) for place in range(len(groups))]
    rows: Rows = []
    for name in columns:
        values = column(frame, name)
        describe = _measurement if _is_measurement(values) else _category
        rows += [row | {"variable": name} for row in describe(values, members, rule)]
    table = pd.DataFrame(rows, columns=[*FIELDS, "patients", "below"])
    table["group"] = [groups[place] for place in table["group"]]
    if heads is None:
        return table[FIELDS]
    return table.astype(dict.fromkeys(["n", "missing", "count", "below"], "Int64"))


def _sizes(blank: np.ndarray, heads: Headcount) -> dict[str, float]:
    counts = {"n": (~blank).sum(), "missing": blank.sum()}
    is_hidden = heads.withheld(heads.each(blank.astype(int), 2)).any()
    return {"patients": len(blank)} | ({} if is_hidden else counts)


def _is_measurement(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values) and values.nunique() > MOST_CODES_IN_A_CATEGORY


def _measurement(values: pd.Series, members: list[np.ndarray], heads: Headcount) -> Rows:
    numbers, blank = values.astype(float), values.isna().to_numpy()
    symmetric = abs(numbers.skew()) <= MOST_SKEW_FOR_A_MEAN
    samples, rows, is_whole = [], [], True
    for place, member in enumerate(members):
        recorded = member[~blank[member]]
        sample, own = numbers.take(recorded), heads.take(recorded)
        lower, median, upper = sample.quantile([0.25, 0.5, 0.75])
        row: dict[str, Any] = {"group": place, "summary": "mean" if symmetric else "median"}
        row |= _sizes(blank[member], heads.take(member))
        # Where all but a few share one value, the mean would give away theirs.
        if own.are_few(own.of()) or own.are_few(own.of((sample != median).to_numpy())):
            is_whole = False
        else:
            row |= {"mean": sample.mean(), "sd": sample.std()}
        # A quantile needs enough patients on each side of it.
        if own.of() > 2 * (own.smallest - 1):
            row["median"] = median
        if own.of() > 4 * (own.smallest - 1):
            row |= {"lower_quartile": lower, "upper_quartile": upper}
        rows.append(row)
        samples += [sample] if len(sample) else []
    test = _compare_samples(samples, symmetric) if is_whole else {}
    return [row | test for row in rows]


def _compare_samples(samples: list[pd.Series], symmetric: bool) -> dict[str, Any]:
    if len(samples) < 2:
        return {}
    two = len(samples) == 2
    if not symmetric or min(sample.nunique() for sample in samples) < 2:
        if two:
            return _outcome("Mann-Whitney", stats.mannwhitneyu(*samples))
        return _outcome("Kruskal-Wallis", stats.kruskal(*samples))
    if two:
        return _outcome("t", stats.ttest_ind(*samples, equal_var=False))
    return _outcome("Welch ANOVA", stats.f_oneway(*samples, equal_var=False))


def _category(values: pd.Series, members: list[np.ndarray], heads: Headcount) -> Rows:
    codes, found = pd.factorize(values, sort=True)
    blank, is_flag = codes < 0, set(found) <= {0, 1}
    if is_flag:
        codes, levels = np.append(np.array(list(found), dtype=int), -1)[codes], ["0", None]
    else:
        codes, levels = _pool_rare(codes, found, heads)
    counts = np.array([np.bincount(codes[m] + 1, minlength=len(levels) + 1)[1:] for m in members])
    rows, is_whole = [], True
    for place, (member, own) in enumerate(zip(members, counts, strict=True)):
        group = heads.take(member)
        sizes = _sizes(blank[member], group)
        # Blanks are one more cell of the group's total, unless their number is shown.
        blanks = 0 if "n" in sizes else group.of(blank[member])
        patients = np.append(group.each(codes[member], len(levels)), blanks)
        hidden = heads.withheld(patients, unshown=0 if is_flag else None)
        is_whole &= not hidden.any()
        total = sizes.get("n", sizes["patients"])
        rest = total - own[~hidden[:-1]].sum()
        for code in range(int(is_flag), len(levels)):
            cell = {"count": own[code], "share": own[code] / total if total else np.nan}
            if hidden[code]:
                is_small = patients[code] < heads.smallest <= patients.max()
                cell = {"below": heads.smallest if is_small else rest}
            rows.append((code, {"level": levels[code], "group": place} | sizes | cell))
    tested, test = counts[counts.any(axis=1)][:, counts.any(axis=0)].T, {}
    if is_whole and min(tested.shape) > 1:
        test = _outcome("chi-square", stats.chi2_contingency(tested, correction=False))
    return [row | {"summary": "count"} | test for _, row in sorted(rows, key=lambda one: one[0])]


def _pool_rare(codes: np.ndarray, found: pd.Index, heads: Headcount) -> tuple[np.ndarray, list]:
    totals = pd.Series(heads.each(codes, len(found)))
    common = totals.rank(method="first", ascending=False) <= MOST_NAMED_LEVELS
    named = (common & (totals >= max(FEWEST_IN_A_NAMED_LEVEL, heads.smallest))).to_numpy()
    places = np.append(np.where(named, named.cumsum() - 1, named.sum()), -1)
    return places[codes], [*map(_level_name, found[named]), *[POOLED_LEVEL] * (not named.all())]


def _level_name(level: object) -> str:
    return f"{level:g}" if isinstance(level, float) else str(level)


def _outcome(test: str, result: Any) -> dict[str, Any]:
    return {"test": test, "statistic": float(result.statistic), "p_value": float(result.pvalue)}
