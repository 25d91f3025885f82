"""Reading CSV and TSV files, cell for cell as they were typed."""

import csv
import io
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from analysis.reading.layout import header_position, trim
from analysis.reading.limits import check_size

# In order of preference: a comma is the likeliest to be part of a value.
SEPARATORS = "\t;|,"
SAMPLE_LINES = 200
BLOCK_BYTES = 1 << 24


def read_delimited(path: Path, encoding: str | None = None) -> pd.DataFrame:
    """The text of every cell, indexed by row number in the file."""
    with io.TextIOWrapper(pa.input_stream(path), encoding=encoding or "utf-8-sig") as stream:
        lines = io.StringIO(stream.read(BLOCK_BYTES // 4)).readlines()[:SAMPLE_LINES]
    if not "".join(lines).strip():
        raise ValueError("The file is empty.")
    separator = max(SEPARATORS, key=lambda mark: _regularity(_split(lines, mark)))
    rows = _split(lines, separator)
    header = header_position(rows)
    names = [name.replace("\n", " ") for name in rows[header]]
    width = max(_usual_width(rows[header + 1 :]), len(_without_trailing_blanks(names)))
    _check_length(path, width)
    body = _read_body(path, separator, width, header + 1, encoding or "utf8")
    unnamed = body.iloc[:, len(names) :].apply(lambda cells: cells.str.strip() != "").any(axis=1)
    if unnamed.any():
        raise _ragged(unnamed.idxmax(), width, len(names))
    return trim(body, (names + [""] * width)[:width])


def _split(lines: list[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _without_trailing_blanks(cells: list[str]) -> list[str]:
    last = max((place for place, cell in enumerate(cells) if cell.strip()), default=-1)
    return cells[: last + 1]


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(len(row) for row in rows if "".join(row).strip())
    return max(widths, key=widths.__getitem__, default=0)


def _regularity(rows: list[list[str]]) -> int:
    """How many rows a separator cuts into the same number of cells."""
    width = _usual_width([row for row in rows if len(row) > 1])
    return sum(len(row) == width for row in rows) if width else 0


def _check_length(path: Path, width: int) -> None:
    lines = size = 0
    with pa.input_stream(path) as stream:
        while block := stream.read(BLOCK_BYTES):
            lines += block.count(b"\n") or block.count(b"\r")
            size += len(block)
            check_size(lines - 1, width, size)


def _ragged(row: int, found: int, wanted: int) -> ValueError:
    return ValueError(
        f"Row {row} has {found} values but the header has {wanted}. Delete notes from the "
        "file, and put quotes around any value that contains the separator."
    )


def _read_body(path: Path, separator: str, width: int, above: int, encoding: str) -> pd.DataFrame:
    uneven: list[arrow_csv.InvalidRow] = []

    def is_blank(row: arrow_csv.InvalidRow) -> bool:
        return not row.text.replace(separator, "").strip()

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        uneven.append(row)
        if row.number <= above or is_blank(row):
            return "skip"
        return "error"

    names = [str(place) for place in range(width)]
    try:
        table = arrow_csv.read_csv(
            path,
            # Arrow numbers the rows only when it reads on one thread.
            arrow_csv.ReadOptions(
                column_names=names, use_threads=False, block_size=BLOCK_BYTES, encoding=encoding
            ),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        if uneven and uneven[-1].number > above and not is_blank(uneven[-1]):
            raise _ragged(uneven[-1].number, uneven[-1].actual_columns, width) from None
        raise
    numbers = np.arange(1, len(table) + len(uneven) + 1)
    numbers = np.delete(numbers, np.array([row.number - 1 for row in uneven], dtype=int))
    body = table.to_pandas().set_axis(numbers).loc[above + 1 :]
    _refuse_open_quote(body, separator)
    return body


def _refuse_open_quote(body: pd.DataFrame, separator: str) -> None:
    """A quote left open swallows the rows after it into one cell."""
    whole_row = f"[\r\n](?:[^{separator}\r\n]*[{separator}]){{{min(body.shape[1] - 1, 50)}}}"
    for _, cells in body.items():
        swallowed = cells.str.contains(whole_row)
        if swallowed.any():
            raise ValueError(f'Row {swallowed.idxmax()} opens a quote (") and does not close it.')
