"""From a table of raw predictors to numbers: imputing, coding and standardising.

An encoding is plain data. Its "columns" hold the value that fills each predictor's blanks
(the median or the commonest label) and the labels seen. Its "features" list the columns of the
matrix. Later rows can only append features, so a model fitted earlier still finds its own.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from analysis.columns import column, normalise, refuse, suggestion
from analysis.reading.values import as_numbers, holds_numbers

Encoding = dict[str, Any]

MAX_CATEGORIES = 100
# Standardised values are held within this many SDs, so that one wild value cannot rule a fit.
CLIP = 5.0
_FEW_CATEGORIES = 12
_BLOCK_ROWS = 8192


def learn(X: pd.DataFrame, earlier: Encoding | None = None) -> Encoding:
    """The encoding of these rows, or an `earlier` one extended with what is new in them.

    Examples
    --------
    >>> encoding = learn(pd.DataFrame({"ward": ["A", "a ", "B", None]}))
    >>> encoding["columns"], encoding["features"]
    ({'ward': {'fill': 'a', 'levels': ['a', 'b']}}, [{'column': 'ward', 'level': 'b'}])
    """
    earlier = earlier or {"columns": {str(name): {"fill": None} for name in X}, "features": []}
    columns, features = dict(earlier["columns"]), list(earlier["features"])
    varied = {feature["column"] for feature in features}
    for name, known in earlier["columns"].items():
        values = column(X, name)
        if values.isna().all():
            continue
        if values.dtype.kind in "mM":
            raise ValueError(f"Column {name!r} holds dates or durations. Give it as a number.")
        if "levels" in known or (known["fill"] is None and not _is_numeric(values)):
            columns[name], added = _learn_labels(values, known)
            features += added
        elif name not in varied:
            columns[name], added = _learn_numbers(values, known["fill"])
            features += added
    return {"columns": columns, "features": features}


def encode(encoding: Encoding, X: pd.DataFrame, strict: bool = False) -> np.ndarray:
    """The matrix of features, in single precision. With no features it is a column of zeros.

    An unseen label counts as a blank, or is an error if `strict`.
    """
    values = {
        name: _fill(column(X, name), known, strict) for name, known in in_use(encoding).items()
    }
    matrix = np.zeros((len(X), max(1, len(encoding["features"]))), dtype=np.float32)
    for rows in blocks(len(X)):
        for place, feature in enumerate(encoding["features"]):
            source = values[feature["column"]]
            if "level" in feature:
                levels = encoding["columns"][feature["column"]]["levels"]
                matrix[rows, place] = source[rows] == levels.index(feature["level"])
            else:
                standardised = (source[rows] - feature["centre"]) / feature["scale"]
                matrix[rows, place] = standardised.clip(-CLIP, CLIP)
    return matrix


def feature_names(encoding: Encoding) -> list[str]:
    """A name for each column of the matrix, such as "age" or "ward=b"."""
    names = [
        f"{feature['column']}={feature['level']}" if "level" in feature else feature["column"]
        for feature in encoding["features"]
    ]
    return names or ["no predictor varies"]


def distinct_rows(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows in order of first appearance, and which of them each row is."""
    group = np.zeros(len(matrix), dtype=np.int64)
    for feature in matrix.T:
        codes, found = pd.factorize(feature)
        group = pd.factorize(group * len(found) + codes)[0]
    member = np.empty(group.max() + 1, dtype=np.int64)
    member[group] = np.arange(len(matrix))
    return matrix[member], group


def blocks(rows: int) -> Iterator[slice]:
    """Slices that cover `rows` rows in pieces small enough to stay in the processor's cache."""
    return (slice(start, start + _BLOCK_ROWS) for start in range(0, rows, _BLOCK_ROWS))


def in_use(encoding: Encoding) -> dict[str, dict[str, Any]]:
    """The entries of the columns that were not wholly blank."""
    return {name: known for name, known in encoding["columns"].items() if known["fill"] is not None}


def finite_numbers(values: pd.Series) -> np.ndarray:
    """A column as floats, with blanks as NaN. Text and infinities are errors."""
    numbers = as_numbers(values).to_numpy()
    refuse(values, np.isinf(numbers), "is not a finite number")
    return numbers


def _is_numeric(values: pd.Series) -> bool:
    values = values.infer_objects()
    is_labelled = values.dtype.kind == "b" or isinstance(values.dtype, pd.CategoricalDtype)
    return not is_labelled and holds_numbers(values)


def _learn_numbers(values: pd.Series, fill: float | None) -> tuple[dict, list[dict]]:
    numbers = finite_numbers(values)
    present = numbers[~np.isnan(numbers)]
    fill = float(np.quantile(present, 0.5, method="lower")) if fill is None else fill
    low, high = min(float(present.min()), fill), max(float(present.max()), fill)
    if low == high:
        return {"fill": fill}, []
    if ((present == low) | (present == high)).all():
        centre, scale = low, high - low
    else:
        # The quartiles bound what counts towards the SD, or one typing slip would flatten the rest.
        first, third = np.quantile(present, [0.25, 0.75])
        # Where most patients share one value, as in a rare count, the rest say what is typical.
        rest = np.abs(present[present != first] - first) if first == third else np.zeros(0)
        typical = float(np.median(rest)) if len(rest) else 0.0
        reach = 20 * (third - first + typical)
        bounded = present.clip(first - reach, third + reach)
        centre, scale = float(bounded.mean()), max(float(bounded.std()), typical) or high - low
    return {"fill": fill}, [{"column": values.name, "centre": centre, "scale": scale}]


def _learn_labels(values: pd.Series, known: dict[str, Any]) -> tuple[dict, list[dict]]:
    codes, labels = _labels(values)
    counts = pd.Series(np.bincount(codes[codes >= 0]), labels).groupby(level=0).sum()
    if len(counts) > min(MAX_CATEGORIES, max(_FEW_CATEGORIES, counts.sum() // 2)):
        raise ValueError(
            f"Column {values.name!r} holds {len(counts):,} different labels in {counts.sum():,} "
            "rows, so it looks like an identifier or free text. Leave it out of the predictors, "
            f"or group its labels (at most {MAX_CATEGORIES}, each shared by several patients)."
        )
    fill = counts.idxmax() if known["fill"] is None else known["fill"]
    seen = known.get("levels", [fill])
    new = [label for label in counts.index if label not in seen]
    features = [{"column": values.name, "level": label} for label in new]
    return {"fill": fill, "levels": seen + new}, features


def _fill(values: pd.Series, known: dict[str, Any], strict: bool) -> np.ndarray:
    """Numbers, or positions among the known labels, with the blanks filled."""
    if "levels" not in known:
        numbers = finite_numbers(values)
        blank = np.isnan(numbers)
        return np.where(blank, known["fill"], numbers) if blank.any() else numbers
    levels = known["levels"]
    codes, labels = _labels(values)
    places = {level: place for place, level in enumerate(levels)}
    unseen = [code for code, label in enumerate(labels) if label not in places]
    if strict and unseen:
        row = np.argmax(codes == unseen[0])
        raise ValueError(
            f"Column {values.name!r}, row {values.index[row]}: the model has never seen "
            f"{str(values.iloc[row])!r}; it knows {', '.join(map(repr, levels))}."
            f"{suggestion(values.iloc[row], levels)}"
        )
    # The filling label is the first level, and a blank's code of -1 picks the final entry.
    recoded = np.array([places.get(label, 0) for label in labels] + [0], dtype=np.int16)
    return recoded[codes]


def _labels(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    codes, found = pd.factorize(values)
    return codes, [normalise(label).removesuffix(".0") for label in found]
