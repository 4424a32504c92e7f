"""Classifying with a small tree of two-way tests, some of them soft, in which a row reaches many leaves in part.

Every node is worked out for every row, in NumPy alone, so pages need no compiled code to do it quickly.
"""

import numpy as np

from apps.mining.trees.features import first_true
from apps.mining.trees.row_features import Values
from apps.mining.trees.stored import TIE, Split, Tree


def is_blended(tree: Tree) -> bool:
    return bool(tree.ramp.any() or (tree.split == Split.ONE_VALUE).any())


def spread(tree: Tree, values: Values, count: int) -> np.ndarray:
    """(nodes, rows) how much of each row comes to each node."""
    gaps = {feature: np.isnan(own).nonzero() for feature, own in values.items()}
    reached = np.empty((len(tree), count))
    reached[0] = 1
    for node in np.flatnonzero(tree.child_count).tolist():
        first, second = tree.children(node)
        value, threshold, passing = values[tree.feature[node]], tree.threshold[node], reached[second]
        if tree.ramp[node]:
            np.subtract(value, threshold, out=passing)
            passing /= 2 * tree.ramp[node]
            passing += 0.5
            passing.clip(0.0, 1.0, out=passing)
        else:
            passing[:] = value != threshold if int(tree.split[node]) == Split.ONE_VALUE else value >= threshold
        passing[gaps[tree.feature[node]]] = tree.shares[second]
        passing *= reached[node]
        np.subtract(reached[node], passing, out=reached[first])
    return reached


def blend(tree: Tree, at_leaves: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's probabilities, predicted class and main leaf, from (leaves, rows) weights."""
    probabilities = tree.probabilities[tree.leaves].T @ at_leaves
    predicted = first_true(probabilities >= probabilities.max(axis=0) - TIE)
    claims = at_leaves * (tree.predicted[tree.leaves, None].astype(predicted.dtype) == predicted)
    unclaimed = np.flatnonzero(claims.max(axis=0) == 0)
    claims[:, unclaimed] = at_leaves[:, unclaimed]
    return probabilities.T, predicted, tree.leaves.take(first_true(claims == claims.max(axis=0)))
