"""The baseline tables of one cohort, which must not complete one another's withheld counts."""

import numpy as np
import pandas as pd


def beside(table: pd.DataFrame, *others: pd.DataFrame) -> pd.DataFrame:
    """A `baseline_table`, less whatever would give the total of something withheld in any of them.

    A count, a mean or a number recorded that is withheld in one group is withheld in all.
    """
    every = pd.concat([table, *others], ignore_index=True)

    def like(withheld: pd.Series, *keys: str) -> pd.Series:
        rows = table[list(keys)], every.loc[withheld, list(keys)]
        own, theirs = (pd.MultiIndex.from_frame(one.astype(object).fillna("")) for one in rows)
        return pd.Series(own.isin(theirs), table.index)

    is_measured = (every["summary"] != "count") & (every["n"].fillna(1) > 0)
    no_mean = like(is_measured & every["mean"].isna(), "variable")
    no_size = like(every["n"].isna(), "variable")
    no_count = like(every["below"].notna(), "variable", "level")
    no_test = no_mean | like(every["below"].notna(), "variable")
    # A share of those recorded would tell how many they are.
    share = table["share"].mask(no_size, (table["count"] / table["patients"]).astype(float))
    return table.assign(
        **table[["n", "missing"]].mask(no_size),
        **table[["mean", "sd"]].mask(no_mean),
        **table[["test", "statistic", "p_value"]].mask(no_test),
        count=table["count"].mask(no_count),
        share=share.mask(no_count),
    )


def with_differences(table: pd.DataFrame, group: str, against: str) -> pd.DataFrame:
    """With the standardised difference `smd` of one group from another, on the rows of the first.

    It is the difference in means or shares, over the root of the mean of the two variances. It is
    worked out from the summaries shown, so it tells nothing that they do not.
    """
    is_count = table["summary"] == "count"
    mean = table["share"].where(is_count, table["mean"]).astype(float)
    variance = (mean * (1 - mean)).where(is_count, table["sd"].astype(float) ** 2)
    # Groups too small to describe alone are named after the one that they joined.
    names = table["group"].astype(str).str.split(" or ").str[0]
    own, other = ((names == name).to_numpy() for name in (group, against))
    smd = np.full(len(table), np.nan)
    if own.any() and other.any():
        spread = np.sqrt((variance[own].to_numpy() + variance[other].to_numpy()) / 2)
        gap = mean[own].to_numpy() - mean[other].to_numpy()
        smd[own] = gap / np.where(spread > 0, spread, np.nan)
    return table.assign(smd=smd)
