"""Which columns matter to a tree."""

from collections import Counter

import numpy as np

from apps.mining.trees.features import FeatureKind
from apps.mining.trees.stored import Split, Tree


def weigh_columns(tree: Tree) -> dict[str, float]:
    """Each column's share of the fall in Gini impurity, largest first. A test credits the columns that it names."""
    impurity = tree.rows - np.square(tree.weights).sum(axis=1) / np.maximum(tree.rows, 1e-12)
    gains = np.maximum(impurity - np.bincount(tree.parent[1:], impurity[1:], len(tree)), 1e-9)
    credit: Counter[str] = Counter()
    for node in np.flatnonzero(tree.split != Split.LEAF).tolist():
        feature = tree.features[tree.feature[node]]
        named = (feature.subject,) if feature.subject else feature.columns
        if feature.kind == FeatureKind.STRONGEST and tree.split[node] == Split.ONE_VALUE:
            named = tuple(feature.columns[at] for at in _singled_out(tree, node))
        for column in named:
            credit[column] += gains[node] / len(named)
    total = sum(credit.values())
    return {column: float(gain / total) for column, gain in credit.most_common()}


def _singled_out(tree: Tree, node: int) -> set[int]:
    """The column that this test of the strongest asks about, and the last one if "no" leaves no other."""
    feature = tree.feature[node]
    asked = {int(tree.threshold[each]) for each in tree.path(node) if tree.feature[each] == feature}
    rest = set(range(len(tree.features[feature].columns))) - asked
    return {int(tree.threshold[node])} | (rest if len(rest) == 1 else set())
