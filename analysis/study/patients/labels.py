"""Reading a cohort's columns as the study file means them."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

import numpy as np
import pandas as pd

from analysis.columns import column, matching, normalise
from analysis.reading.values import as_numbers

# Grades such as IIIa, and words this short, differ by one letter on purpose.
_LONG_WORD = re.compile(r"(?![ivx]+[a-d]?$)[^\W\d_]{4,}")
_SHORTEST_WITH_A_WRONG_LETTER = 6


def is_among(values: pd.Series, labels: Iterable[object]) -> np.ndarray:
    """Which values are one of `labels`, in any letter case, with 2 and 2.0 alike."""
    wanted = {_spelling(label) for label in labels}
    codes, found = pd.factorize(values)
    return np.array([*(_spelling(value) in wanted for value in found), False])[codes]


def with_blanks(frame: pd.DataFrame, codes: Mapping[str, list[str]]) -> pd.DataFrame:
    """`frame` with each listed code made blank, in those of the columns that it has."""
    frame = frame.copy(deep=False)
    for name, labels in codes.items():
        if places := matching(frame, name):
            values = column(frame, name)
            values = values.mask(is_among(values, labels))
            with suppress(ValueError):
                values = as_numbers(values)
            frame.isetitem(places[0], values)
    return frame


def split_term(frame: pd.DataFrame, term: str) -> tuple[str, str | None]:
    """An equation's term as its column and, if it is written `column=label`, its label."""
    name, equals, label = term.partition("=")
    return (name.strip(), label.strip()) if equals and not matching(frame, term) else (term, None)


def is_misspelling(label: str, of: str) -> bool:
    """Whether two labels differ only by a hyphen, or by one slip inside a long word.

    >>> is_misspelling("femael", "Female")
    True
    >>> is_misspelling("Colon cancer", "Lung cancer")
    False
    """
    typed, meant = (re.split(r"\b[ _-]\b|_", normalise(text)) for text in (label, of))
    if len(typed) != len(meant):
        return "".join(typed) == "".join(meant) and not re.search(r"\d", label)
    differing = [pair for pair in zip(typed, meant, strict=True) if pair[0] != pair[1]]
    return not differing or (len(differing) == 1 and _is_slip(*differing[0]))


def _is_slip(typed: str, meant: str) -> bool:
    # A first letter is seldom mistyped, and often matters: STEMI and NSTEMI.
    if typed[:1] != meant[:1] or not _LONG_WORD.fullmatch(meant) or not typed.isalpha():
        return False
    if len(typed) != len(meant):
        return typed in _less_one_letter(meant) or meant in _less_one_letter(typed)
    may_be_slip = sorted(typed) == sorted(meant) or len(meant) >= _SHORTEST_WITH_A_WRONG_LETTER
    return may_be_slip and bool(_less_one_letter(typed) & _less_one_letter(meant))


def _less_one_letter(word: str) -> set[str]:
    return {word[:place] + word[place + 1 :] for place in range(len(word))}


def _spelling(value: object) -> float | str:
    text = normalise(value)
    try:
        return float(text)
    except ValueError:
        return text
