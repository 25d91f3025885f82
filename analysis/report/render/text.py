"""Keeping a user's text as text in pages and spreadsheets."""

import re
import string

import pandas as pd

_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")
_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"[+-]?[\d.,]*(e[+-]?\d+)?%?", re.IGNORECASE)


def myst(text: object) -> str:
    r"""`text` on one line, with nothing left that MyST or HTML would act on.

    >>> print(myst("<b>*age*</b>"))
    \<b\>\*age\*\<\/b\>
    """
    return _PUNCTUATION.sub(r"\\\g<0>", " ".join(str(text).split()))


def spreadsheet_cell(value: object) -> object:
    """`value`, behind an apostrophe if a spreadsheet would run it as a formula.

    >>> spreadsheet_cell("=1+1"), spreadsheet_cell("-0.5")
    ("'=1+1", '-0.5')
    """
    if isinstance(value, str) and value.startswith(_FORMULA_START) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def to_csv(frame: pd.DataFrame) -> str:
    """An unrounded CSV file in which no heading or cell is a formula."""
    safe = frame.set_axis(range(frame.shape[1]), axis="columns")
    for place in safe.select_dtypes(exclude=["number", "bool", "datetime"]):
        safe[place] = safe[place].astype(object).map(spreadsheet_cell)
    safe.columns = [spreadsheet_cell(heading) for heading in frame.columns]
    return safe.to_csv(index=False, lineterminator="\n")
