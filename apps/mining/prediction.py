"""Classifying rows with a stored tree, and finding the rows that reach a node."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from apps.mining.inputs import Rows, count_rows, feature_values
from apps.mining.kernels.walk import Routes, Scratch, walk
from apps.mining.tree import Split, Tree

# Rows are walked this many at a time, so that their values stay in the processor's cache. A power of two would put
# a row's values in one set of that cache.
BLOCK = 6000

_routes: WeakKeyDictionary[Tree, Routes] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Prediction:
    classes: tuple[str, ...]
    probabilities: np.ndarray  # (rows, classes)
    predicted: np.ndarray  # (rows,) position in `classes`
    leaves: np.ndarray  # (rows,) the main leaf: the heaviest that gives the predicted class, or else of all

    @property
    def labels(self) -> np.ndarray:
        return np.array(self.classes, dtype=object)[self.predicted]

    @property
    def confidence(self) -> np.ndarray:
        """The predicted class's probability."""
        return self.probabilities[np.arange(len(self.predicted)), self.predicted]


def predict(tree: Tree, rows: Rows) -> Prediction:
    return _classify(tree, feature_values(tree, rows), count_rows(rows), np.empty(0))


def trace(tree: Tree, values: dict[int, np.ndarray]) -> tuple[Prediction, np.ndarray]:
    """The prediction for one row's feature values, and the share of the row that ended at each node."""
    visits = np.zeros(len(tree))
    return _classify(tree, values, 1, visits), visits / visits.sum()


def reach(tree: Tree, rows: Rows, node: int) -> np.ndarray:
    """(rows,) how much of each row comes to this node: 0 or 1, or between under missing values and soft tests."""
    above = np.zeros(len(tree), bool)
    above[tree.path(node)[:-1]] = True
    payoff = np.zeros((len(tree), 1))
    payoff[node] = 1
    routes = _routes_of(tree)
    # Every node off the path becomes a leaf, and only the wanted one pays.
    routes = routes._replace(
        split=routes.split * above, sharp=routes.sharp & above, payoff=payoff, predicted=np.zeros_like(routes.predicted)
    )
    return _walk(routes, feature_values(tree, rows), count_rows(rows), np.empty(0))[0][:, 0]


def _classify(tree: Tree, values: dict[int, np.ndarray], count: int, visits: np.ndarray) -> Prediction:
    totals, leaves, predicted = _walk(_routes_of(tree), values, count, visits)
    if (tree.split == Split.FUZZY).any():
        # Memberships in a user's own sets need not add up to 1.
        totals /= totals.sum(axis=1, keepdims=True)
    return Prediction(tree.classes, totals, predicted, leaves)


def _walk(
    routes: Routes, values: dict[int, np.ndarray], count: int, visits: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    nodes, outputs = routes.payoff.shape
    totals, leaves, choices = np.empty((count, outputs)), np.empty(count, np.int32), np.empty(count, np.int32)
    block = min(count, BLOCK)
    x = np.zeros((len(routes.corners), block))
    scratch = Scratch(
        at=np.empty(block, np.int32),
        moving=np.empty(block, np.int32),
        nodes=np.empty(nodes + 1, np.int32),
        weights=np.empty(nodes + 1),
        heaviest=np.zeros(outputs, np.int32),
        heaviest_weight=np.empty(outputs),
    )
    kernel = walk.for_rows(count)
    for start in range(0, count, BLOCK):
        part = slice(start, start + BLOCK)
        for feature, column in values.items():
            x[feature, : min(BLOCK, count - start)] = column[part]
        kernel(routes, x, scratch, totals[part], leaves[part], choices[part], visits)
    return totals, leaves, choices


def _routes_of(tree: Tree) -> Routes:
    if (routes := _routes.get(tree)) is None:
        routes = _routes[tree] = _lay_routes(tree)
    return routes


def _lay_routes(tree: Tree) -> Routes:
    sharp = (tree.split == Split.THRESHOLD) & (tree.ramp == 0)
    parents = tree.parent[1:]
    family = np.bincount(parents, tree.rows[1:], len(tree))[parents]
    share = np.divide(tree.rows[1:], family, out=1 / tree.child_count[parents], where=family > 0)
    most_sets = max((len(feature.fuzzy_sets) for feature in tree.features), default=0)
    corners = np.zeros((max(len(tree.features), 1), most_sets, 4))
    for at, feature in enumerate(tree.features):
        for position, fuzzy_set in enumerate(feature.fuzzy_sets):
            corners[at, position] = fuzzy_set.corners
    return Routes(
        split=tree.split.copy(),
        sharp=sharp,
        feature=np.maximum(tree.feature, 0),
        threshold=np.where(sharp & tree.equal_goes_low, np.nextafter(tree.threshold, np.inf), tree.threshold),
        ramp=tree.ramp,
        first_child=tree.first_child,
        child_count=tree.child_count,
        branch=tree.branch,
        share=np.append(1.0, share),
        corners=corners,
        payoff=tree.probabilities,
        predicted=tree.predicted.astype(np.int32),
    )
