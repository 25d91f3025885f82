"""Finding the table on a sheet: its header, its rows and nothing around them."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.reading.stored import as_text
from analysis.reading.values import BLANKS, NUMBER, is_cell_error, tidy

HEADER_SEARCH_ROWS = 30
IS_NUMBER = re.compile(NUMBER).fullmatch
SUMMARY_ROW = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """The commonest number of cells in the rows that are not blank."""
    widths = Counter(len(row) for row in rows if "".join(row).strip())
    return max(widths, key=widths.__getitem__, default=0)


def header_position(rows: Sequence[Sequence[str]]) -> int:
    """Which row holds the column names: the first with the most words in it.

    The first cell does not count, since a title fills it and a header may leave it empty.
    A comment or a wordy title gives way to a full row of names that stands just above numbers.
    """
    comments = next((place for place, row in enumerate(rows) if not _is_comment(row)), 0)
    top = [[cell.strip() for cell in row] for row in rows[: comments + HEADER_SEARCH_ROWS]]
    filled = [place for place, row in enumerate(top) if any(row)]
    if not filled:
        return 0
    best = max(filled, key=lambda place: _words(top[place]))
    width = usual_width(rows[comments:])
    below = (place for place in filled if place > best and len(top[place]) == width)
    patient = next((at for at in below if at >= comments and any(map(IS_NUMBER, top[at]))), 0)
    last = max((place for place in filled if best < place < patient), default=None)
    if last is None:
        return best
    is_aside = _is_comment(top[best]) or not all(map(any, top[best:last]))
    is_wider = len(top[best]) > max(len(top[last]), width)
    names = {name for name in top[last][1:] if name.lower() not in BLANKS and not IS_NUMBER(name)}
    is_full = len(names) >= max(min(len(top[last]) - 1, sum(map(bool, top[patient][1:]))), 1)
    return last if (is_aside or is_wider) and is_full else best


def _is_comment(row: Sequence[str]) -> bool:
    return "".join(row).strip()[:1] in ("#", "")


def _words(row: Sequence[str]) -> int:
    return sum(bool(cell) and not IS_NUMBER(cell) for cell in row[1:])


def is_filled(cells: pd.Series) -> np.ndarray:
    """Which cells hold anything but spaces."""
    text = pa.array(cells.array) if cells.dtype == "str" else as_text(cells)
    is_empty = pc.or_(pc.equal(pc.binary_length(text), 0), pc.utf8_is_space(text))
    return ~is_empty.fill_null(True).to_numpy(zero_copy_only=False)


def trim(body: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The cells under `names`, without empty rows and unnamed empty columns."""
    empty = np.arange(len(body))
    for _, cells in body.items():
        empty = empty[~is_filled(cells if len(empty) == len(body) else cells.iloc[empty])]
        if not empty.size:
            break
    if len(empty) == len(body):
        raise ValueError("The file has no rows of data under its column names.")
    kept = [
        bool(name.strip()) or is_filled(body.iloc[:, place]).any()
        for place, name in enumerate(names)
    ]
    table = body.set_axis(list(names), axis="columns")
    table = table if all(kept) else table.loc[:, kept]
    table = table.drop(index=body.index[empty]) if empty.size else table
    _refuse_units_row(table)
    _refuse_summary_row(table)
    return table


def _refuse_units_row(table: pd.DataFrame) -> None:
    if any(IS_NUMBER(str(cell).strip()) for cell in table.iloc[0]):
        return
    top = table.head(HEADER_SEARCH_ROWS).to_numpy()
    text = tidy(pd.Series(top.ravel()))
    is_number = text.str.fullmatch(NUMBER).to_numpy().reshape(top.shape)
    is_word = (text.notna() & ~is_cell_error(text)).to_numpy().reshape(top.shape) & ~is_number
    measured = is_number[1:].any(axis=0) & ~is_word[1:].any(axis=0)
    if is_word[0, measured].sum() > 1:
        raise ValueError(
            f"Row {table.index[0]} has text where the other rows have numbers, so it looks like "
            "units or a second header and not a patient. Keep one row of column names, and "
            "delete the other."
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
