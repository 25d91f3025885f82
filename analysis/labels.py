"""The one rule for whether two labels are the same."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from analysis.columns import normalise

FLAGS = dict.fromkeys(("0", "no", "n", "false", "unchecked"), 0) | dict.fromkeys(
    ("1", "yes", "y", "true", "checked"), 1
)
_DECIMAL = re.compile(r"\+?(-?)0*(\d+?)(?:[.,](\d*?)0*)?")
# Grades such as IIIa, and words this short, differ by one letter on purpose.
_LONG_WORD = re.compile(r"(?![ivx]+[a-d]?$)[^\W\d_]{4,}")
_SHORTEST_WITH_A_WRONG_LETTER = 6


def spelling(label: object) -> str:
    """A label as text, without its letter case, stray spaces or a trailing ".0".

    It never passes through a float, which would merge 250.1 with 250.10, and long identifiers.

    >>> spelling(" Male"), spelling(2.0), spelling("250.10")
    ('male', '2', '250.10')
    """
    text = normalise(unicodedata.normalize("NFKC", str(label)))
    return text.removesuffix(".0") if text[:-2].lstrip("-").isdigit() else text.removesuffix(".")


def places(labels: Iterable[object], known: Sequence[object]) -> np.ndarray:
    """Where each label is among the `known` ones, or -1.

    A label that is not there as spelt may be there with other padding (01 for 1, 2.50 for 2.5)
    or, among labels that all mean yes or no, as another word for the same.

    >>> places([1, "250.10", "x"], ["01", "250.1", "250.10"]).tolist()
    [0, 2, -1]
    >>> places(["Yes"], [0, 1]).tolist()
    [1]
    """
    spellings = [spelling(label) for label in known]
    are_flags = all(_unpadded(text) in FLAGS for text in spellings)

    def loosely(text: str) -> object:
        return FLAGS.get(_unpadded(text)) if are_flags else _unpadded(text)

    exact = {text: place for place, text in reversed(list(enumerate(spellings)))}
    loose = {loosely(text): place for text, place in exact.items()}
    texts = (spelling(label) for label in labels)
    return np.array([exact.get(text, loose.get(loosely(text), -1)) for text in texts], dtype=int)


def meanings(values: pd.Series, labels: Sequence[object]) -> np.ndarray:
    """Which of `labels` each value is, or -1.

    Padding tells two codes apart only in a column that holds both, as with 250.1 and 250.10.

    >>> meanings(pd.Series(["250.1", "250.10", "07", None]), ["250.10", "7"]).tolist()
    [-1, 0, 1, -1]
    """
    codes, found = pd.factorize(values.array)
    meant = np.full(len(found) + 1, -1)
    if len(labels):
        texts = [spelling(value) for value in found.tolist()]
        wanted = {spelling(label) for label in labels}
        meant[:-1] = places(texts, labels)
        if not all(_unpadded(text) in FLAGS for text in texts):
            bare = {_unpadded(text) for text in wanted}
            meant[:-1][[_unpadded(text) not in bare for text in texts]] = -1
        taken = {_unpadded(text) for text in wanted.intersection(texts) if "." in text}
        meant[:-1][[text not in wanted and _unpadded(text) in taken for text in texts]] = -1
    return meant[codes]


def is_among(values: pd.Series, labels: Iterable[object]) -> np.ndarray:
    """Which values are one of `labels`; see `meanings`."""
    return meanings(values, list(labels)) >= 0


def flag(label: object) -> int | None:
    """1 for any way of writing yes, 0 for no, and otherwise None."""
    return FLAGS.get(_unpadded(spelling(label)))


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


def _unpadded(text: str) -> str:
    number = _DECIMAL.fullmatch(text)
    return f"{number[1]}{number[2]}.{number[3] or ''}".removesuffix(".") if number else text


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
