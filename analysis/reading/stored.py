"""Cells as a format or a DataFrame stores them, in Arrow's terms."""

from decimal import Decimal
from numbers import Real
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

TEXT = pa.large_string()
# Longer whole numbers are identifiers, which a float would merge.
LONGEST_NUMBER = 1e15


class Annotations(dict):
    """An entry of `DataFrame.attrs`, which pandas would otherwise copy at every operation."""

    def __deepcopy__(self, memo: dict) -> Self:
        return self


def first_rows(cells: pd.DataFrame, count: int) -> pd.DataFrame:
    """The top of the table with all of its columns, though some were unread."""
    top = cells.attrs["unread"]["top"] if "unread" in cells.attrs else cells
    return (top if len(top) >= count else every_column(cells)).head(count)


def every_column(cells: pd.DataFrame, first: int | None = None) -> pd.DataFrame:
    """The same rows with all of their columns, or the `first` so many, though some were unread."""
    unread = cells.attrs.get("unread")
    if unread and (first is None or not set(range(first)) <= set(unread["except"])):
        cells = unread["read"]()
    return cells if first is None else cells.iloc[:, :first]


def as_text(cells: pd.Series) -> pa.Array:
    """Each cell spelt in full, with no digit added or lost. Blanks are null."""
    array = _array(cells)
    if array is not None and not pa.types.is_decimal(array.type):
        return _float_text(array) if pa.types.is_floating(array.type) else array.cast(TEXT)
    if cells.dtype.kind in "bmM":
        return _array(cells.astype("str"))
    pairs = zip(cells.to_numpy(object), cells.isna().to_numpy(), strict=True)
    return pa.array([None if blank else _spell(cell) for cell, blank in pairs], TEXT)


def numbers_and_text(cells: pd.Series) -> tuple[np.ndarray | None, pa.Array | None]:
    """The cells stored as numbers, and the others as text. Either is None if there are none.

    They are kept apart because a stored number has no decimal mark to be in doubt about.
    """
    array = _array(cells)
    if array is None and cells.dtype == object:
        stored = np.fromiter(map(_is_number, cells.to_numpy()), bool, len(cells))
        if stored.any():
            numbers = cells.where(stored).to_numpy(float, na_value=np.nan)
            return numbers, as_text(cells.mask(stored))
    if array is None or array.type == TEXT:
        return None, as_text(cells) if array is None else array
    if array.type == pa.float32() or pa.types.is_decimal(array.type):
        # Widened directly, a stored 0.1 would be 0.10000000149.
        widened = array.cast(TEXT).cast(pa.float64())
    else:
        widened = array.cast(pa.float64(), safe=False)
    numbers = widened.to_numpy(zero_copy_only=False)
    if not pa.types.is_floating(array.type) and (np.abs(numbers) >= LONGEST_NUMBER).any():
        return None, as_text(cells)
    return numbers, None


def may_hold(text: pa.Array, characters: bytes) -> bool:
    """False if no cell holds any of `characters`. Far quicker than a search cell by cell."""
    content = run_together(text)
    return any(character in content for character in characters)


def run_together(text: pa.Array) -> bytes:
    """The bytes of all the cells, and perhaps some that a blank hides."""
    data, ends = text.buffers()[2], cell_ends(text)
    return b"" if data is None else data[ends[0] : ends[-1]].to_pybytes()


def cell_ends(text: pa.Array) -> np.ndarray:
    """Where the first cell starts among the array's bytes, and then where each one ends."""
    if not len(text):
        return np.zeros(1, np.int64)
    return np.frombuffer(text.buffers()[1], np.int64, len(text) + 1, text.offset * 8)


def _array(cells: pd.Series) -> pa.Array | None:
    """The cells as one array of text or of numbers, if they are all one or the other."""
    if cells.dtype == object:
        if pd.api.types.infer_dtype(cells) != "string":
            return None
    elif cells.dtype.kind in "bmMc":
        return None
    try:
        array = pa.array(cells, from_pandas=True)
    # Categories of several types, or a sparse column.
    except (pa.ArrowException, TypeError):
        return _array(cells.astype(object))
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if array.type in (TEXT, pa.string()):
        return array.cast(TEXT)
    kinds = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal
    return array if any(is_kind(array.type) for is_kind in kinds) else None


def _is_number(cell: object) -> bool:
    if isinstance(cell, float):
        return cell == cell
    if isinstance(cell, str | bool) or not isinstance(cell, Real | Decimal):
        return False
    return abs(float(cell)) < LONGEST_NUMBER


def _spell(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**63:
        return str(int(cell))
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return f"{cell:f}" if isinstance(cell, Decimal) else str(cell)


def _float_text(numbers: pa.Array) -> pa.Array:
    text = numbers.cast(TEXT)
    if not may_hold(text, b"+"):
        return text
    # Arrow would write the identifier 12345678901 as 1.2345678901e+10.
    wide = numbers.cast(pa.float64()).to_numpy(zero_copy_only=False)
    whole = (wide == np.trunc(wide)) & (np.abs(wide) < 2**63)
    return pc.if_else(whole, pa.array(np.where(whole, wide, 0).astype(np.int64)).cast(TEXT), text)
