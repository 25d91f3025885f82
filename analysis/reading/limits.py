"""The largest table that riskbook reads."""

MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 500_000_000
MAX_BYTES = 4_000_000_000
# A workbook takes many times the time and memory of the same table as CSV.
MAX_WORKBOOK_BYTES = 1_000_000_000


def check_size(rows: int = 0, columns: int = 0, size: int = 0) -> None:
    """Refuse a table beyond the limits. `size` is in bytes, uncompressed."""
    for found, limit, unit in (
        (size, MAX_BYTES, "bytes"),
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if found > limit:
            raise ValueError(
                f"The file is over the limit of {limit:,} {unit}. "
                "Save only the rows and columns that you need."
            )
