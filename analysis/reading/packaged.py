"""Reading Excel, Stata, SPSS and Parquet files."""

import warnings
import zipfile
from pathlib import Path

import pandas as pd

from analysis.reading.layout import HEADER_SEARCH_ROWS, header_position, trim
from analysis.reading.limits import MAX_WORKBOOK_BYTES, check_size


def read_workbook(path: Path, name: str | None = None) -> pd.DataFrame:
    """The first sheet that has anything on it, indexed by row number."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise ValueError(
                    f"The workbook is over the limit of {MAX_WORKBOOK_BYTES:,} bytes unpacked. "
                    "Save it as CSV."
                )
    with pd.ExcelFile(path) as workbook:
        tops = pd.read_excel(workbook, None, header=None, nrows=HEADER_SEARCH_ROWS)
        used = [name] if name else [name for name, top in tops.items() if not top.empty]
        if not used:
            raise ValueError("The file is empty.")
        if len(used) > 1:
            warnings.warn(f"Of {len(used)} sheets, only {used[0]!r} is read.", stacklevel=2)
        check_size(columns=tops[used[0]].shape[1])
        sheet = pd.read_excel(workbook, used[0], header=None, dtype=object, na_filter=False)
    sheet.index += 1
    sheet = sheet.mask(sheet == "").dropna(axis="columns", how="all")
    top = sheet.head(HEADER_SEARCH_ROWS).astype("str").fillna("").to_numpy().tolist()
    header = header_position(top)
    return trim(sheet.iloc[header + 1 :], top[header])


def read_labelled(path: Path) -> pd.DataFrame:
    """A Stata or SPSS file, with value labels in place of their codes."""
    import pyreadstat

    read = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    _, about = read(path, metadataonly=True)
    check_size(about.number_rows or 0, about.number_columns or 0)
    frame, about = read(path, apply_value_formats=True, formats_as_category=False)
    single = [name for name, kind in about.readstat_variable_types.items() if kind == "float"]
    frame = _numbered(frame.astype(dict.fromkeys(frame[single].select_dtypes(float), "float32")))
    frame.attrs["value_labels"] = {
        name: {str(code).removesuffix(".0"): label for code, label in labels.items()}
        for name, labels in about.variable_value_labels.items()
    }
    return frame


def read_parquet(path: Path) -> pd.DataFrame:
    """A Parquet file, with a named index as ordinary columns."""
    from pyarrow import parquet

    about = parquet.read_metadata(path)
    check_size(about.num_rows, about.num_columns)
    frame = parquet.read_table(path).to_pandas(integer_object_nulls=True)
    return _numbered(frame.reset_index() if any(frame.index.names) else frame)


def _numbered(frame: pd.DataFrame) -> pd.DataFrame:
    if frame.empty:
        raise ValueError("The file has no rows of data.")
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1)).rename(columns=str)
