"""Finding the table on a sheet: its header, its rows and nothing around them."""

import re
from collections.abc import Sequence

import pandas as pd

from analysis.reading.values import NUMBER, tidy

HEADER_SEARCH_ROWS = 30
SUMMARY_ROW = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


def header_position(rows: Sequence[Sequence[str]]) -> int:
    """Which row holds the column names: the first with the most words in it.

    The first cell does not count, since a title fills it and a header may leave it empty.
    """

    def words(row: Sequence[str]) -> tuple[int, bool]:
        cells = [cell.strip() for cell in row]
        return sum(bool(cell) and not re.fullmatch(NUMBER, cell) for cell in cells[1:]), any(cells)

    counts = [words(row) for row in rows[:HEADER_SEARCH_ROWS]]
    return counts.index(max(counts))


def trim(body: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The cells under `names`, without empty rows and unnamed empty columns."""
    filled = body.apply(lambda cells: cells.astype("str").str.strip().fillna("") != "")
    rows = filled.any(axis="columns").to_numpy()
    if not rows.any():
        raise ValueError("The file has no rows of data under its column names.")
    columns = [bool(name.strip()) or any_ for name, any_ in zip(names, filled.any(), strict=True)]
    table = body.set_axis(list(names), axis="columns").loc[rows, columns]
    _refuse_units_row(table)
    _refuse_summary_row(table)
    return table


def _refuse_units_row(table: pd.DataFrame) -> None:
    top = table.head(HEADER_SEARCH_ROWS).to_numpy()
    text = tidy(pd.Series(top.ravel()))
    is_number = text.str.fullmatch(NUMBER).to_numpy().reshape(top.shape)
    is_word = text.notna().to_numpy().reshape(top.shape) & ~is_number
    measured = is_number[1:].any(axis=0) & ~is_word[1:].any(axis=0)
    if not is_number[0].any() and is_word[0, measured].sum() > 1:
        raise ValueError(
            f"Row {table.index[0]} has text where the other rows have numbers, so it looks like "
            "units or a second header and not a patient. Delete it."
        )


def _refuse_summary_row(table: pd.DataFrame) -> None:
    last = table.iloc[-1].astype("str").str.strip().fillna("").to_numpy()
    place = int((last != "").argmax())
    # "Total" may also be an ordinary label, as of a hip replacement.
    if SUMMARY_ROW.fullmatch(last[place]) and (table.iloc[:, place] == last[place]).sum() <= 1:
        raise ValueError(
            f"Row {table.index[-1]} starts with {last[place]!r}, so it looks like a summary "
            "and not a patient. Delete it."
        )
