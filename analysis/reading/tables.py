"""Reading a user's table of patients, in whichever format they have it."""

import unicodedata
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.columns import normalise
from analysis.reading import packaged, values
from analysis.reading.delimited import read_delimited
from analysis.reading.limits import check_size

READERS = {
    ".xlsx": packaged.read_workbook,
    ".xlsm": packaged.read_workbook,
    ".xls": packaged.read_workbook,
    ".dta": packaged.read_labelled,
    ".sav": packaged.read_labelled,
    ".zsav": packaged.read_labelled,
    ".parquet": packaged.read_parquet,
    ".pq": packaged.read_parquet,
}


def read_table(
    path: str | Path, sheet: str | None = None, encoding: str | None = None
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, Stata, SPSS or Parquet file.

    Parameters
    ----------
    path
        The file. Its extension gives the format; any other extension means delimited UTF-8
        text, which may be compressed (`.gz`, `.bz2`).

    Returns
    -------
    pandas.DataFrame
        Numbers parsed, text stripped and blanks missing. The index is each row's number as
        the user sees it in a spreadsheet, so that messages can point to it.

    Examples
    --------
    >>> from analysis.resources import REFERENCE
    >>> read_table(REFERENCE / "predictions.csv").index[:2].tolist()
    [2, 3]
    """
    return interpret(read_cells(path, sheet, encoding))


def read_cells(
    path: str | Path, sheet: str | None = None, encoding: str | None = None
) -> pd.DataFrame:
    """The table's names and cells exactly as the file has them, for printing back."""
    path = Path(path)
    if not path.is_file():
        raise ValueError(f"There is no file {str(path)!r}.")
    check_size(size=path.stat().st_size)
    try:
        read = READERS.get(path.suffix.lower())
        if read is packaged.read_workbook:
            return packaged.read_workbook(path, sheet)
        return read(path) if read else read_delimited(path, encoding)
    # Each format's library has its own exceptions for a damaged file.
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        if isinstance(error, UnicodeDecodeError) or "invalid UTF8" in cause:
            cause = "It is not UTF-8 text. Save it as 'CSV UTF-8', or as an Excel workbook."
        raise ValueError(f"Cannot read {path.name!r}. {cause}") from error


def interpret(cells: pd.DataFrame, only: Iterable[str] | None = None) -> pd.DataFrame:
    """Numbers, dates, labels and blanks from the output of `read_cells`."""
    names = [" ".join(unicodedata.normalize("NFC", str(name)).split()) for name in cells.columns]
    columns = [_stored_value(cells.iloc[:, place]) for place in range(len(names))]
    # Most columns repeat a few values, so each distinct spelling is parsed once.
    spellings = {
        place: values.tidy(pd.Series(column.unique()))
        for place, column in enumerate(columns)
        if column.dtype == "str"
    }
    marks = {place: values.decimal_marks(text) for place, text in spellings.items()}
    shown = {mark for possible in marks.values() if len(possible) == 1 for mark in possible}
    for place, text in spellings.items():
        codes, _ = pd.factorize(columns[place], use_na_sentinel=False)
        mark = _decimal_mark(names[place], text, marks[place], shown)
        if mark:
            parsed = _whole_if_possible(values.parse_numbers(text, mark))
        else:
            parsed = values.one_spelling(text, np.bincount(codes))
        columns[place] = parsed.take(codes).set_axis(cells.index)
    table = pd.concat(columns, axis="columns").set_axis(names, axis="columns")
    table.attrs = cells.attrs
    if only is None:
        return table
    wanted = set(map(normalise, only))
    return table.loc[:, [normalise(name) in wanted for name in names]]


def _stored_value(cells: pd.Series) -> pd.Series:
    """Numbers and dates that the format stores as such; anything else as text."""
    if cells.dtype == "float32":
        # Widened directly, a stored 0.1 would be 0.10000000149.
        return cells.astype("str").astype(float)
    if cells.dtype.kind in "iuf":
        return _whole_if_possible(cells.astype(float)) if cells.abs().max() < 2**53 else cells
    if cells.dtype.kind == "M":
        return cells
    if pd.api.types.infer_dtype(cells) in ("floating", "mixed-integer-float", "decimal"):
        return _whole_if_possible(cells.astype(float))
    return cells.astype("str")


def _whole_if_possible(numbers: pd.Series) -> pd.Series:
    whole = (numbers == numbers.round()) & (numbers.abs() < 2**53)
    return numbers.astype("int64") if whole.all() else numbers


def _decimal_mark(name: str, text: pd.Series, possible: set[str], shown: set[str]) -> str | None:
    """A column's decimal mark, given those that the file's other columns show beyond doubt."""
    if len(possible) < 2:
        return min(possible, default=None)
    marked = text[text.str.contains("[.,]")]
    if marked.empty or ("," not in shown and not marked.str.contains(",").any()):
        return "."
    if len(shown) == 1:
        return min(shown)
    warnings.warn(
        f"Column {name!r} is left as text: the mark in {marked.iloc[0]!r} could stand for "
        "decimals or thousands. Write numbers as 1234.5.",
        stacklevel=2,
    )
    return None
