"""Decision trees as flat arrays, and a fast walk down them.

Node `i` sends a row `left[i]` nodes onward if its `feature[i]` is at most `value[i]`, and
`right[i]` nodes onward otherwise. A leaf moves 0 either way, and its `value` is its output.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np

_LANES = 64


class Tree(NamedTuple):
    """One tree as the libraries give it: children by position, and -1 at a leaf."""

    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    output: np.ndarray


def flatten(trees: Sequence[Tree], depth: int) -> dict[str, Any]:
    """Trees of at most `depth` levels, laid end to end."""
    sizes = np.array([len(tree.left) for tree in trees])
    roots = sizes.cumsum() - sizes
    left, right, feature, threshold, output = map(np.concatenate, zip(*trees, strict=True))
    position = np.arange(len(left)) - roots.repeat(sizes)
    is_split = left >= 0
    # Rounding a threshold down keeps every single-precision value on its own side.
    cut = threshold.astype(np.float32)
    cut = np.where(cut > threshold, np.nextafter(cut, np.float32(-np.inf)), cut)
    return {
        "depth": depth,
        "roots": roots,
        "feature": feature * is_split,
        "value": np.where(is_split, cut, output.astype(np.float32)),
        "left": (left - position) * is_split,
        "right": (right - position) * is_split,
    }


def leaf_sums(trees: dict[str, Any]) -> Callable[[np.ndarray], np.ndarray]:
    """A function from a matrix to the sum of the trees' outputs for each row."""
    value = np.asarray(trees["value"], dtype=np.float32)
    roots, feature = (np.array(trees[key]).astype(np.uint32) for key in ("roots", "feature"))
    moves = np.column_stack([trees["left"], trees["right"]])
    children = (moves + np.arange(len(moves))[:, None]).astype(np.uint32)
    last_feature = feature.max()
    is_whole = len(value) == len(feature) == len(children) > max(children.max(), roots.max())

    def evaluate(matrix: np.ndarray) -> np.ndarray:
        # Compiled code does not check its indexes, and the trees may have come from a file.
        if not is_whole or last_feature >= matrix.shape[1]:
            raise ValueError("The saved model is damaged: its trees point outside themselves.")
        return _walk(np.ascontiguousarray(matrix), roots, feature, value, children, trees["depth"])

    return evaluate


@numba.njit(cache=True, nogil=True)
def _walk(
    matrix: np.ndarray,
    roots: np.ndarray,
    feature: np.ndarray,
    value: np.ndarray,
    children: np.ndarray,
    depth: int,
) -> np.ndarray:
    """Rows descend side by side and without branching, which keeps the processor busy."""
    sums = np.zeros(len(matrix))
    nodes = np.empty(_LANES, dtype=np.uint32)
    for root in roots:
        for start in range(0, len(matrix), _LANES):
            rows = matrix[start : start + _LANES]
            nodes[:] = root
            for _ in range(depth):
                for lane in range(len(rows)):
                    node = nodes[lane]
                    nodes[lane] = children[node, np.uint8(rows[lane, feature[node]] > value[node])]
            for lane in range(len(rows)):
                sums[start + lane] += value[nodes[lane]]
    return sums
