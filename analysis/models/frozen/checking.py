"""Checking that a learner read from a file is whole."""

from typing import Any

import numpy as np

from analysis.models.encoding import in_use
from analysis.models.frozen.parts import output
from analysis.scores.catalogue import PUBLISHED

_DEEPEST_TREE = 64


def check_learner(exported: dict[str, Any]) -> None:
    """Raise some exception unless every part of `exported` is there and fits the others."""
    encoding, model = exported["encoding"], exported["model"]
    columns = in_use(encoding)
    for known in columns.values():
        _require(
            known["levels"][0] == known["fill"] if "levels" in known else _finite(known["fill"])
        )
    for feature in encoding["features"]:
        known = columns[feature["column"]]
        if "levels" in known:
            _require(feature["level"] in known["levels"])
        elif "equals" in feature:
            _require(_finite(feature["equals"]))
        else:
            _require(_finite([feature["centre"], feature["scale"]]) and feature["scale"] > 0)
    width = max(1, len(encoding["features"]))
    if exported["score"] is not None:
        score: Any = PUBLISHED[exported["score"]]
        width = len(score.coefficients) - 1
    _require(_finite(model["intercept"]) and len(model["parts"]) > 0)
    # An earlier part may read fewer features, but the latest reads them all.
    latest = model["parts"][-1]
    inputs = latest["layers"][0]["slopes"] if "layers" in latest else latest.get("frequencies")
    _require(inputs is None or len(inputs) == width)
    for part in model["parts"]:
        layers = [values for layer in part.get("layers", []) for values in layer.values()]
        numbers = [values for key, values in part.items() if key not in ("kind", "layers")]
        _require("weight" in part and all(map(_finite, numbers + layers)))
        if part["kind"] == "linear":
            _require(len(part["slopes"]) == width)
        if "layers" in part:
            _require(np.shape(part["layers"][-1]["biases"]) == (1,))
        if "depth" in part:
            _require(0 <= part["depth"] <= _DEEPEST_TREE)
        output(part, np.zeros((1, width), dtype=np.float32))


def _finite(values: Any) -> bool:
    array = np.asarray(values)
    return array.dtype.kind in "iuf" and bool(np.isfinite(array).all())


def _require(is_sound: bool) -> None:
    if not is_sound:
        raise ValueError("A learner's parts do not fit together.")
