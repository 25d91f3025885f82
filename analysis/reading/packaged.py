"""Reading Stata, SPSS and Parquet files."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.reading.limits import check_size
from analysis.reading.stored import Annotations, as_text, numbers_and_text
from analysis.reading.values import clean_name

STATA_DATE = re.compile(r"%-?(?:t([cCdwmqh])|d)")
SPSS_DATE = re.compile(r"[AEJS]?DATE|MOYR|QYR|WKYR|YMDHMS")
SPSS_PADDED = re.compile(r"N(\d+)")
MONTHS_IN = {"m": 1, "q": 3, "h": 6}
# Unlike NumPy's, these keep every digit when a column has a blank.
WHOLE_NUMBERS = {
    pa.from_numpy_dtype(np.dtype(name.lower())): pd.api.types.pandas_dtype(name)
    for name in (f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64))
}


def read_labelled(path: Path, encoding: str | None = None) -> pd.DataFrame:
    """A Stata or SPSS file, with value labels in place of their codes.

    `attrs["value_labels"]` gives each labelled column's labels by their codes, as text.
    """
    import pyreadstat

    read = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    _, about = read(path, metadataonly=True, encoding=encoding)
    check_size(about.number_rows or 0, about.number_columns or 0)
    frame, about = read(path, encoding=encoding)
    value_labels = Annotations()
    columns = {}
    for name, cells in frame.items():
        if about.readstat_variable_types[name] == "float" and cells.dtype == float:
            cells = pd.Series(numbers_and_text(cells.astype("float32"))[0])
        if labels := about.variable_value_labels.get(name):
            codes = as_text(pd.Series(list(labels), dtype=object)).to_pylist()
            value_labels[clean_name(name)] = dict(zip(codes, labels.values(), strict=True))
            labelled = cells.map(labels).astype(object)
            columns[name] = labelled.where(labelled.notna(), cells.astype(object))
        else:
            columns[name] = _as_displayed(cells, about.original_variable_types[name] or "")
    table = _numbered(pd.DataFrame(columns, copy=False))
    table.attrs["value_labels"] = value_labels
    return table


def _as_displayed(cells: pd.Series, display: str) -> pd.Series:
    """Dates, and numbers with leading zeros, in the formats that pyreadstat leaves as numbers."""
    if pd.api.types.infer_dtype(cells) not in ("floating", "integer", "mixed-integer-float"):
        return cells
    if stata := STATA_DATE.match(display):
        return pd.Series(_stata_dates(cells.astype(float).to_numpy(), stata[1] or "d"))
    if SPSS_DATE.match(display):
        return pd.Series(_after("1582-10-14", cells.to_numpy(float), "s"))
    if padded := SPSS_PADDED.fullmatch(display):
        return pd.Series(as_text(cells), dtype="str").str.zfill(int(padded[1]))
    return cells


def _stata_dates(counts: np.ndarray, unit: str) -> np.ndarray:
    if unit in MONTHS_IN:
        return _after("1960-01", counts * MONTHS_IN[unit], "M")
    if unit == "w":
        # Stata starts each year with a new week.
        years, weeks = np.floor(counts / 52), counts - 52 * np.floor(counts / 52)
        return _after("1960", years, "Y") + (weeks * 7).astype("timedelta64[D]")
    return _after("1960-01-01", counts, "D" if unit == "d" else "ms")


def _after(origin: str, counts: np.ndarray, unit: str) -> np.ndarray:
    elapsed = np.floor(counts).astype(f"timedelta64[{unit}]")
    return (np.datetime64(origin) + elapsed).astype("datetime64[ms]")


def read_parquet(path: Path) -> pd.DataFrame:
    """A Parquet file, with an index of names or identifiers as ordinary columns."""
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas(types_mapper=WHOLE_NUMBERS.get)
    for level, name in reversed(list(enumerate(frame.index.names))):
        labels = frame.index.get_level_values(level)
        if name not in frame.columns and (name is not None or labels.dtype.kind not in "iu"):
            frame.insert(0, "" if name is None else name, labels, allow_duplicates=True)
    frame.attrs = {}
    return _numbered(frame)


def _numbered(frame: pd.DataFrame) -> pd.DataFrame:
    if frame.empty:
        raise ValueError("The file has no rows of data.")
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1)).rename(columns=str)
