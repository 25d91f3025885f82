"""Rounding dates to periods, and joining periods until each is large enough."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

_SHORTEST_IN_MONTHS = pd.Timedelta(days=120)
# Over a short span, numbers are years or months. Over a long one they may be patients' own days.
_MOST_ROUND_PERIODS, _LONGEST_UNROUNDED, _NARROWEST_ROUNDING = 300, 60, 5


def periods(dates: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The first and last day of each date's month or week, or round limits for a number."""
    span = dates.max() - dates.min()
    if dates.dtype.kind == "M":
        is_yearly = dates.dt.is_year_start.all()
        is_monthly = span >= _SHORTEST_IN_MONTHS or dates.dt.is_month_start.all()
        period = dates.dt.to_period("Y" if is_yearly else "M" if is_monthly else "W")
        return period.dt.start_time, period.dt.end_time.dt.normalize()
    width = 10 ** int(np.ceil(np.log10(max(span / _MOST_ROUND_PERIODS, 1))))
    if span > _LONGEST_UNROUNDED:
        width = max(width, _NARROWEST_ROUNDING)
    first = (dates // width * width).astype(np.int64)
    return first, first + width - 1


def pooled(counts: np.ndarray, least: Sequence[float]) -> np.ndarray:
    """Number runs of rows in which each column of `counts` sums to its `least`.

    What is left at the end joins the last run.

    >>> pooled(np.array([[2], [3], [9], [1]]), [5]).tolist()
    [0, 0, 1, 1]
    """
    totals = np.vstack([np.zeros(len(least)), counts.cumsum(axis=0)]).T.copy()
    starts = [0]
    while starts[-1] <= len(counts):
        start = starts[-1]
        pairs = zip(totals, least, strict=True)
        starts.append(max(start + 1, *(int(np.searchsorted(t, t[start] + n)) for t, n in pairs)))
    return np.searchsorted(starts[1:-2], np.arange(len(counts)), side="right")
