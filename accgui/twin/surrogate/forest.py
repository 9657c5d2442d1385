"""Extra trees, which join the ensemble on small tables: they take steps and floors in stride."""

from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from accgui.twin.surrogate.estimate import TREE_DEPTH

_TREES = 48


def fit_forest(x: np.ndarray, z: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """The arrays that `estimate.forest_moments` reads: every tree's nodes in one list."""
    trees = [tree for column in z.T for tree in _grow(x, column, seed)]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = []
    for root, tree in zip(roots, trees, strict=True):
        pairs = np.column_stack([tree.children_left, tree.children_right])
        # A leaf is its own child, so that every walk can take the same number of steps.
        children.append(root + np.where(pairs < 0, np.arange(len(pairs))[:, None], pairs))
    return {
        "tree_roots": roots.reshape(z.shape[1], _TREES).astype(np.int64),
        "tree_children": np.concatenate(children).ravel().astype(np.int64),
        "tree_inputs": np.concatenate([tree.feature.clip(0) for tree in trees]).astype(np.int64),
        "tree_thresholds": np.concatenate([tree.threshold for tree in trees]),
        "tree_values": np.concatenate([tree.value.ravel() for tree in trees]),
    }


def _grow(x: np.ndarray, z: np.ndarray, seed: int) -> list[Any]:
    known = np.isfinite(z) | np.isnan(z).all()  # a fold may hold every measurement of an output
    forest = ExtraTreesRegressor(_TREES, max_depth=TREE_DEPTH, random_state=seed)
    return [each.tree_ for each in forest.fit(x[known], np.nan_to_num(z[known])).estimators_]
