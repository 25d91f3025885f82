"""Reading CSV and TSV files, cell for cell as they were typed."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from analysis.reading.layout import IS_NUMBER, header_position, is_filled, trim, usual_width
from analysis.reading.limits import check_size
from analysis.reading.stored import TEXT, Annotations, may_hold

# In order of preference: a comma is the likeliest to be part of a value.
SEPARATORS = "\t;|,"
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
SAMPLE_LINES = 200
_NARROW = 100
BLOCK_BYTES, SMALL_BLOCK_BYTES = 1 << 22, 1 << 20
IDENTIFIER_NAME = re.compile(r"(?i)(\b|_|patient|subject|record)(id|no|nr|number)$")

# From the top of a table, the places of the columns that are worth reading.
Choice = Callable[[pd.DataFrame], list[int]]


def read_delimited(
    path: Path, encoding: str | None = None, choose: Choice | None = None
) -> pd.DataFrame:
    """The text of the cells, indexed by row number in the file. See `read_cells` for `choose`."""
    try:
        return _read(path, codecs.lookup(encoding or "utf-8").name, choose)
    except (UnicodeError, pa.ArrowInvalid) as error:
        if isinstance(error, pa.ArrowInvalid) and "invalid UTF8" not in str(error):
            raise
        raise ValueError(
            f"It is not {encoding or 'UTF-8'} text. Give its encoding with --encoding, or with "
            "`encoding:` in the study file: cp1252 for Excel's 'CSV' in Western Europe and the "
            "Americas, utf-16 for its 'Unicode Text'. Or save it as 'CSV UTF-8'."
        ) from error


def _open(path: Path, encoding: str) -> pa.NativeFile:
    """The file as UTF-8."""
    stream = pa.input_stream(path, compression=COMPRESSIONS.get(path.suffix.lower()))
    return pa.transcoding_input_stream(stream, encoding, "utf-8")


def _read(path: Path, encoding: str, choose: Choice | None = None) -> pd.DataFrame:
    with _open(path, encoding) as stream:
        start = codecs.getincrementaldecoder("utf-8-sig")().decode(stream.read(BLOCK_BYTES))
    start = io.IncrementalNewlineDecoder(None, translate=True).decode(start, final=True)
    lines = [f"{line}\n" for line in start.split("\n", SAMPLE_LINES)[:SAMPLE_LINES]]
    if not "".join(lines).strip():
        raise ValueError("The file is empty.")
    splits = {mark: _split(lines, mark) for mark in SEPARATORS if mark == "," or mark in start}
    separator = max(splits, key=lambda mark: _regularity(splits[mark]))
    rows = splits[separator]
    header = header_position(rows)
    names = [name.replace("\n", " ") for name in rows[header]]
    width = max(usual_width(rows[header + 1 :]), len(_without_trailing_blanks(names)))
    source, quotes, last = _source(path, encoding, separator, width)
    # Only within quotes can a row go on past its line, and allowing for that is slow.
    may_span = quotes != lines[0].count('"') or any("\n" in cell for cell in rows[0])
    read = partial(_read_body, separator, width, header + 1, may_span)
    if choose and width == len(names) and len(start) > SMALL_BLOCK_BYTES:
        # Whatever is wrong with the file, reading all of it gives the right message.
        with suppress(ValueError):
            first = pa.BufferReader(start[: start.rfind("\n", 0, SMALL_BLOCK_BYTES)].encode())
            top = read(first).set_axis(names, axis="columns")
            if len(places := sorted({0, *choose(top)})) < width:
                cells = trim(body := read(source(), places), [names[place] for place in places])
                if _stands_alone(body, len(cells), last):
                    unread = {
                        "except": places,
                        "top": top,
                        "read": cache(partial(_read, path, encoding)),
                    }
                    cells.attrs["unread"] = Annotations(unread)
                    return cells
    body = read(source())
    sample = "".join(lines[header + 1 :])
    if width == len(names) + 1 and _has_row_names(body, names[0], separator, sample):
        names = ["", *names]
    for place in range(len(names), width):
        if (unnamed := is_filled(body.iloc[:, place])).any():
            raise _ragged(body.index[unnamed.argmax()], width, len(names))
    return trim(body, (names + [""] * width)[:width])


def _stands_alone(some: pd.DataFrame, filled: int, last: int) -> bool:
    """Whether other columns could change nothing that is known of the rows.

    They could fill a row that seems empty, swallow lines in a quote, or show that the first row
    holds units or the last a total.
    """
    is_whole = filled == len(some) and some.index[-1] == last
    has_number = any(IS_NUMBER(cell.strip()) for cell in some.iloc[0])
    return is_whole and has_number and bool(some.iloc[-1, 0].strip())


def _has_row_names(body: pd.DataFrame, first_name: str, separator: str, sample: str) -> bool:
    """Whether a header that is one name short lacks the first, as R's `write.table` leaves it.

    It might instead lack the last, or a decimal comma might have cut a number in two.
    """
    rows = body[is_filled(body.iloc[:, 0])]
    if rows.empty or (separator == "," and not re.search(r'(?m)^"|\d\.\d', sample)):
        return False
    if IDENTIFIER_NAME.search(first_name.strip()) and not rows.iloc[:, 1].is_unique:
        return False
    return rows.iloc[:, 0].is_unique and is_filled(rows.iloc[:, -1]).mean() > 0.5


def _split(lines: list[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _without_trailing_blanks(cells: list[str]) -> list[str]:
    last = max((place for place, cell in enumerate(cells) if cell.strip()), default=-1)
    return cells[: last + 1]


def _regularity(rows: list[list[str]]) -> int:
    """How many rows a separator cuts into the same number of cells."""
    width = usual_width([row for row in rows if len(row) > 1])
    return sum(len(row) == width for row in rows) if width else 0


def _source(
    path: Path, encoding: str, separator: str, width: int
) -> tuple[Callable[[], pa.NativeFile], int, int]:
    """What opens the file for Arrow, if it is within the limits; its quotes; and its lines."""
    lines = size = quotes = 0
    has_spaced_quote = is_unfinished = False
    with _open(path, encoding) as stream:
        while block := stream.read(SMALL_BLOCK_BYTES):
            lines += _count(block, "\n") or _count(block, "\r")
            size, is_unfinished = size + len(block), block[-1:] not in b"\r\n"
            check_size(lines - 1, width, size)
            if b'"' in block:
                quotes += _count(block, '"')
                has_spaced_quote |= b' "' in block
    lines += is_unfinished
    if not has_spaced_quote:
        return partial(_open, path, encoding), quotes, lines
    # Arrow takes a quote as text if a space comes before it, as in `1, "male"`.
    cut = f"[{separator}\r\n]"
    quoted = f'(^|{cut}) *("[^"]*+(?:""[^"]*+)*+")(?= *(?:{cut}|$))'.encode()
    with _open(path, encoding) as stream:
        text = stream.read().removeprefix(codecs.BOM_UTF8)
    return partial(pa.BufferReader, re.sub(quoted, rb"\1\2", text)), quotes, lines


def _count(block: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(character)))


def _ragged(row: int, found: int, wanted: int) -> ValueError:
    return ValueError(
        f"Row {row} has {found} values but the header has {wanted}. Delete notes from the "
        "file, and put quotes around any value that contains the separator."
    )


def _read_body(
    separator: str,
    width: int,
    above: int,
    may_span: bool,
    source: pa.NativeFile,
    places: Sequence[int] = (),
) -> pd.DataFrame:
    uneven: list[arrow_csv.InvalidRow] = []

    def is_blank(row: arrow_csv.InvalidRow) -> bool:
        return not row.text.replace(separator, "").strip()

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        uneven.append(row)
        if row.number <= above or is_blank(row):
            return "skip"
        return "error"

    names = [str(place) for place in range(width)]
    # Small blocks parse faster, but would cut every column of a wide table into many pieces.
    block = SMALL_BLOCK_BYTES if places or (width <= _NARROW and not may_span) else BLOCK_BYTES
    try:
        table = arrow_csv.read_csv(
            source,
            # Arrow numbers the rows only when it reads on one thread.
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=block),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=may_span,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, TEXT), include_columns=list(map(str, places))
            ),
        )
    except pa.ArrowInvalid:
        if uneven and uneven[-1].number > above and not is_blank(uneven[-1]):
            raise _ragged(uneven[-1].number, uneven[-1].actual_columns, width) from None
        raise
    finally:
        source.close()
    numbers = pd.RangeIndex(1, len(table) + len(uneven) + 1)
    numbers = numbers.delete([row.number - 1 for row in uneven]) if uneven else numbers
    first = above - sum(row.number <= above for row in uneven)
    table = table.slice(first)
    body = table.to_pandas().set_axis(numbers[first:])
    for name, cells in zip(table.column_names, table.columns, strict=True):
        if may_span and any(may_hold(chunk, b"\r\n") for chunk in cells.chunks):
            _refuse_open_quote(body[name], separator, width)
    return body


def _refuse_open_quote(cells: pd.Series, separator: str, width: int) -> None:
    """A quote left open swallows the rows after it into one cell."""
    whole_row = f"[\r\n](?:[^{separator}\r\n]*[{separator}]){{{min(width - 1, 50)}}}"
    swallowed = cells.str.contains(whole_row)
    if swallowed.any():
        raise ValueError(f'Row {swallowed.idxmax()} opens a quote (") and does not close it.')
