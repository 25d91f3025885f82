"""The baseline table: who the patients are, group by group, with the customary tests."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from analysis.columns import column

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
    frame: pd.DataFrame, columns: Iterable[str], by: str | pd.Series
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
    rows: Rows = []
    for name in columns:
        values = column(frame, name)
        blank = values.isna().to_numpy()
        recorded, places = values[~blank], codes[~blank]
        n = np.bincount(places, minlength=len(groups))
        missing = np.bincount(codes[blank], minlength=len(groups))
        describe = _measurement if _is_measurement(recorded) else _category
        for row in describe(recorded, places, len(groups)):
            place = row["group"]
            sizes = {"n": n[place], "missing": missing[place]}
            rows.append(row | sizes | {"variable": name, "group": groups[place]})
    return pd.DataFrame(rows, columns=FIELDS)


def _is_measurement(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values) and values.nunique() > MOST_CODES_IN_A_CATEGORY


def _measurement(values: pd.Series, places: np.ndarray, n_groups: int) -> Rows:
    numbers = values.astype(float)
    symmetric = abs(numbers.skew()) <= MOST_SKEW_FOR_A_MEAN
    samples = [numbers[places == place] for place in range(n_groups)]
    test = _compare_samples([sample for sample in samples if len(sample)], symmetric)
    return [
        {
            "group": place,
            "summary": "mean" if symmetric else "median",
            "mean": sample.mean(),
            "sd": sample.std(),
            "median": sample.median(),
            "lower_quartile": sample.quantile(0.25),
            "upper_quartile": sample.quantile(0.75),
            **test,
        }
        for place, sample in enumerate(samples)
    ]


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


def _category(values: pd.Series, places: np.ndarray, n_groups: int) -> Rows:
    codes, levels = pd.factorize(values, sort=True)
    cells = np.bincount(codes * n_groups + places, minlength=len(levels) * n_groups)
    counts = pd.DataFrame(cells.reshape(len(levels), n_groups), index=list(levels))
    recorded = counts.sum()
    if set(levels) <= {0, 1}:
        ones = counts[counts.index == 1].sum()
        tested, shown = counts, pd.DataFrame([ones], index=[None])
    else:
        tested = shown = _pool_rare(counts)
    tested = tested.loc[:, recorded > 0]
    test = {}
    if min(tested.shape) > 1:
        test = _outcome("chi-square", stats.chi2_contingency(tested, correction=False))
    return [
        {"level": level, "group": place, "summary": "count", "count": count, "share": share, **test}
        for level, row in shown.iterrows()
        for place, (count, share) in enumerate(zip(row, row / recorded, strict=True))
    ]


def _pool_rare(counts: pd.DataFrame) -> pd.DataFrame:
    totals = counts.sum(axis="columns")
    common = totals.rank(method="first", ascending=False) <= MOST_NAMED_LEVELS
    named = common & (totals >= FEWEST_IN_A_NAMED_LEVEL)
    pooled = counts[named].rename(index=_level_name)
    if not named.all():
        pooled.loc[POOLED_LEVEL] = counts[~named].sum()
    return pooled


def _level_name(level: object) -> str:
    return f"{level:g}" if isinstance(level, float) else str(level)


def _outcome(test: str, result: Any) -> dict[str, Any]:
    return {"test": test, "statistic": float(result.statistic), "p_value": float(result.pvalue)}
