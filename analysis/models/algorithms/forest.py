"""A random forest, calibrated on its out-of-bag risks."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import special
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from analysis.models.algorithms.base import Rows
from analysis.models.algorithms.calibration import BlendedLearner
from analysis.models.encoding import distinct_rows
from analysis.models.frozen import parts as frozen
from analysis.models.frozen.parts import Part
from analysis.models.frozen.trees import Tree, flatten
from analysis.resources import DEFAULT_SEED

_DEPTH = 10
# The share of distinct patients in a bootstrap sample.
_SHARE = 1 - np.exp(-1)
_MAX_PATIENTS_PER_TREE = 500_000
_LEAF_SIZES = (5, 20)
# Leaves are mixed with this share of the overall rate, so that no risk is exactly 0 or 1.
_SMOOTHING = 0.02


class RandomForest(BlendedLearner):
    """A forest of `trees` trees, at most ten levels deep."""

    training = (
        "128 trees of depth 10, each on a random 63% of the rows, with 20 patients or more to a "
        "leaf (5 in the smallest samples). Calibrated on out-of-bag risks."
    )
    updating = (
        "A second forest is grown on the new rows, and a logistic regression on its out-of-bag "
        "risks blends it with the first."
    )

    def __init__(self, seed: int = DEFAULT_SEED, trees: int = 128) -> None:
        self.seed = seed
        self.trees = trees

    def staged_risks(self, X: pd.DataFrame, sizes: Iterable[int]) -> pd.DataFrame:
        """Risks from only the first trees of each forest: a column for each of `sizes`."""
        fitted = self.parameters()
        risks = {}
        for size in sizes:
            if not 1 <= size <= self.trees:
                raise ValueError(f"The forest has {self.trees} trees, so {size} cannot be used.")
            parts = [part | {"roots": part["roots"][:size]} for part in self.model_["parts"]]
            smaller = fitted | {"model": self.model_ | {"parts": parts}}
            risks[size] = frozen.predict(smaller, X)
        return pd.DataFrame(risks, index=X.index)

    def _grow(self, rows: Rows) -> tuple[Part, np.ndarray]:
        """A forest, and each row's log-odds from the trees that did not see it.

        Identical patients are merged into one weighted row, which leaves the tree unchanged.
        On a registry of mostly yes/no variables that is ten times faster than scikit-learn's
        own forest, so only the trees come from the library.
        """
        distinct, group = distinct_rows(rows.matrix)
        size, rate, patients = len(group), rows.y.mean(), rows.patient.max() + 1
        targets = rows.y + _SMOOTHING * (rate - rows.y)
        share = min(_SHARE, _MAX_PATIENTS_PER_TREE / size)
        leaf_size = np.clip(size // 40, *_LEAF_SIZES)
        rng = np.random.default_rng([self.seed, size])
        trees = []
        # Out-of-bag sums are those of all trees, less those of the trees that saw the row.
        all_sums, seen_sums, times_seen = np.zeros(len(distinct)), np.zeros(size), np.zeros(size)
        for _ in range(self.trees):
            is_drawn = rng.random(patients, dtype=np.float32) < share
            seen = np.flatnonzero(is_drawn if patients == size else is_drawn[rows.patient])
            groups, weights = group[seen], rows.weights[seen]
            totals = np.bincount(groups, weights, len(distinct))
            sums = np.bincount(groups, weights * targets[seen], len(distinct))
            means = np.divide(sums, totals, out=sums, where=totals > 0)
            grower = DecisionTreeRegressor(
                max_depth=_DEPTH,
                max_features="sqrt",
                min_weight_fraction_leaf=min((leaf_size - 0.5) / totals.sum(), 0.5),
                random_state=rng.integers(2**31),
            )
            with config_context(assume_finite=True, skip_parameter_validation=True):
                tree = grower.fit(distinct, means, totals, check_input=False).tree_
            leaves = tree.value[:, 0, 0]
            risks = leaves[tree.apply(distinct)]
            all_sums += risks
            seen_sums[seen] += risks[groups]
            times_seen[seen] += 1
            trees.append(
                Tree(tree.children_left, tree.children_right, tree.feature, tree.threshold, leaves)
            )
        votes, unseen_sums = self.trees - times_seen, all_sums[group] - seen_sums
        out_of_bag = np.divide(unseen_sums, votes, out=np.full(size, rate), where=votes > 0)
        return {"kind": "forest", **flatten(trees, _DEPTH)}, special.logit(out_of_bag)
