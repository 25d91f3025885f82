"""Finding values that stand apart from a column's real ones, such as an age of 300."""

import re

import numpy as np
import pandas as pd

from analysis.columns import normalise
from analysis.labels import flag

# A column with no more different values than this is a scale or a set of codes.
FEW_VALUES = 15
_SPIKE = 3
_EDGE = 10
_TICKS = ("x", "✓", "✔", "+", "present", "positive")
_CONVENTIONAL = re.compile(r"-?(9+[6-9]|9|88+|77+7|66+6|9+\.9+)")
_KNOWN_RANGES = (
    (re.compile(r"(^|[\W_])age($|[\W_](years?|yrs?|y|at.*)\W?$)"), 0, 122),
    (
        re.compile(r"^(total.)?(gcs|glasgow.coma(.scale|.score)?|coma.(scale|score))(.total)?$"),
        3,
        15,
    ),
)


def is_conventional(value: float) -> bool:
    """Whether a number is one that people use for "not known", such as 999."""
    return bool(_CONVENTIONAL.fullmatch(f"{value:.12g}"))


def refuse_ticks(values: pd.Series) -> None:
    """Stop at a column in which a blank may well mean no."""
    if not (blanks := values.isna().sum()):
        return
    counts = values.value_counts().loc[lambda count: count > 0]
    if counts.empty or counts.iloc[0] < 2:
        return
    label, recorded = counts.index[0], counts.sum()
    is_tick = flag(label) == 1 or str(label).casefold() in _TICKS
    if len(counts) == 1:
        is_word = recorded >= 5 and flag(label) is None
        is_unclear = blanks > len(values) / 50 if is_tick else is_word and blanks > len(values) / 10
    else:
        is_unclear = len(counts) == 2 and is_tick and blanks > counts.iloc[0] >= 0.9 * recorded
    if is_unclear:
        shown = f"{label:g}" if isinstance(label, float) else label
        raise ValueError(
            f"Column {values.name!r} holds {'nearly ' * (len(counts) > 1)}only {shown!r} and "
            f"blanks, so every blank would be filled with {shown!r}. Say what a blank means, as "
            f'in `columns: {{{values.name}: {{blank: "no"}}}}`.'
        )


def known_range(name: object, numbers: np.ndarray) -> tuple[float, float] | None:
    """What is possible for a measurement such as age, if its values bear its name out."""
    for pattern, low, high in _KNOWN_RANGES:
        if pattern.search(normalise(name)) and np.mean((numbers >= low) & (numbers <= high)) > 0.75:
            return low, high
    return None


def standing_apart(column: pd.Series) -> np.ndarray:
    """The values that look like codes or slips. A long tail, as of a laboratory test, is neither.

    Examples
    --------
    >>> standing_apart(pd.Series([*range(40, 90), 300, 300, 300])).tolist()
    [300.0]
    >>> standing_apart(pd.Series(np.exp(np.linspace(-3, 3, 50) ** 3 / 4))).tolist()
    []
    """
    numbers = np.sort(column.dropna().to_numpy(dtype=float))
    values, counts = np.unique(numbers, return_counts=True)
    if len(values) < 3:
        return values[:0]
    apart = _piled_up(values, counts)
    for size in range(1, min(4, len(values) - 1)):
        if _is_above(values[-size:], counts[-size:], numbers[numbers < values[-size]]):
            apart[-size:] = True
        if _is_below(values[:size], counts[:size], numbers[numbers > values[size - 1]]):
            apart[:size] = True
    if limits := known_range(column.name, numbers):
        # Ages in months run on past the limit without a break.
        if (values > limits[1]).sum() <= _SPIKE:
            apart |= values > limits[1]
        apart |= (values < 0) & ((values < 0).sum() <= _SPIKE)
    return values[apart]


def change_of_units(column: pd.Series) -> float | None:
    """A number that parts two crowds of values, as when a laboratory changed its units."""
    values = np.unique(column[column > 0].to_numpy(dtype=float))
    if len(values) < 2 * _EDGE or (column < 0).any():
        return None
    steps = np.diff(logs := np.log(values))
    place = _EDGE - 1 + int(steps[_EDGE - 1 : len(values) - _EDGE].argmax())
    crowding = max(logs[place] - logs[place - 4], logs[place + 5] - logs[place + 1])
    if steps[place] > max(np.log(3), 2 * crowding):
        return float(f"{np.sqrt(values[place] * values[place + 1]):.2g}")
    return None


def _piled_up(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A conventional code can lie among real values, where only its frequency gives it away."""
    piled = np.zeros(len(values), dtype=bool)
    if len(values) > 2 * FEW_VALUES:
        for place in np.flatnonzero((counts >= 5) & (np.abs(values) > 95)):
            near = np.r_[counts[max(place - _EDGE, 0) : place], counts[place + 1 :][:_EDGE]]
            piled[place] = counts[place] >= 5 * near.max() and is_conventional(values[place])
    return piled


def _is_above(top: np.ndarray, counts: np.ndarray, rest: np.ndarray) -> bool:
    distinct = np.unique(rest)
    gap, extent = top[0] - rest[-1], rest[-1] - rest[0]
    if len(rest) < 2 * _EDGE or counts.sum() > len(rest):
        return False
    is_spike, thinning = counts.max() >= _SPIKE, rest[-1] - rest[-_EDGE]
    step = np.diff(distinct[-4:]).max()
    if all(map(is_conventional, top)):
        # A count's tail may reach 9 by chance, but not in a heap.
        if top[0] < 10:
            return is_spike and gap > max(step, 2 * thinning) and rest[-1] > 0
        if gap > max(extent / 10, 2 * step, 2 * thinning) and (is_spike or gap > extent):
            return True
    is_heap = is_spike and len(distinct) > FEW_VALUES and not (top % 1).any()
    if is_heap and gap > max(extent / 10, 4 * thinning, 3 * step):
        return True
    middle = np.median(rest[rest > 0]) if rest[-1] > 0 else np.nan
    return gap > 10 * extent and top[0] / rest[-1] > (rest[-1] / middle) ** 1.5 > 1


def _is_below(bottom: np.ndarray, counts: np.ndarray, rest: np.ndarray) -> bool:
    gap, extent = rest[0] - bottom[-1], rest[-1] - rest[0]
    if len(rest) < 2 * _EDGE or counts.sum() > len(rest) or (bottom % 1).any():
        return False
    distinct, heights = np.unique(rest, return_counts=True)
    is_measured, step = len(distinct) > FEW_VALUES, np.diff(distinct).min()
    if bottom[-1] < 0 <= rest[0]:
        tapers = heights[0] < heights.max() / 3 and counts.max() <= 2 * heights[0] + 2
        runs_on = step == 1 and tapers and gap <= 2 * (rest[_EDGE - 1] - rest[0]) + step
        is_rare_minus_one = bottom.tolist() == [-1] and counts[0] < min(heights) / 2
        return not runs_on if is_measured else is_rare_minus_one or gap > max(step, extent / 2)
    if bottom[-1] < 0:
        return gap > 2 * extent or (gap > extent / 4 and all(map(is_conventional, bottom)))
    # Where a third have none of something, as of pack-years, 0 is real.
    is_zero = bottom.tolist() == [0] and _SPIKE <= counts[0] < len(rest) / 2
    return is_zero and is_measured and gap > max(0.4 * (np.median(rest) - rest[0]), 2 * step)
