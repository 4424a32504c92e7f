"""Classifying rows with a stored tree, and finding the rows that reach a node."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from apps.mining.kernels.walk import Routes, Scratch, walk
from apps.mining.trees.row_features import Rows, Values, count_rows, read_features
from apps.mining.trees.soft_paths import blend, is_blended, spread
from apps.mining.trees.stored import Split, Tree

# Rows are walked this many at a time, so that their values stay in the processor's cache. A power of two would put
# a row's values in one set of that cache.
BLOCK = 6000
PLACED_VALUES = 64  # the branch of a later value is searched for

Answers = tuple[np.ndarray, np.ndarray, np.ndarray]  # as in `Prediction`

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
    return _classify(tree, read_features(tree, rows), count_rows(rows), np.empty(0))


def trace(tree: Tree, values: Values) -> tuple[Prediction, np.ndarray]:
    """The prediction for one row's feature values, and the share of the row that ended at each node."""
    visits = np.zeros(len(tree))
    return _classify(tree, lambda part: values, 1, visits), visits / visits.sum()


def reach(tree: Tree, rows: Rows, node: int) -> np.ndarray:
    """(rows,) how much of each row comes to this node: 0 or 1, or between under missing values and soft tests."""
    read, count = read_features(tree, rows), count_rows(rows)
    if is_blended(tree):
        reached = np.empty(count)
        for part in blocks(count):
            reached[part] = spread(tree, read(part), part.stop - part.start)[node]
        return reached
    above = np.zeros(len(tree), bool)
    above[tree.path(node)[:-1]] = True
    payoff = np.zeros((len(tree), 1))
    payoff[node] = 1
    routes = _routes_of(tree)
    # Every node off the path becomes a leaf, and only the wanted one pays.
    routes = routes._replace(split=routes.split * above, payoff=payoff, predicted=np.zeros_like(routes.predicted))
    return _walk(routes, read, count, np.empty(0))[0][:, 0]


def blocks(count: int) -> Iterator[slice]:
    return (slice(start, min(start + BLOCK, count)) for start in range(0, count, BLOCK))


def _classify(tree: Tree, read: Callable[[slice], Values], count: int, visits: np.ndarray) -> Prediction:
    """If `visits` is not empty, it gets the weight that ended at each leaf."""
    if is_blended(tree):
        return Prediction(tree.classes, *_blend(tree, read, count, visits))
    totals, predicted, leaves = _walk(_routes_of(tree), read, count, visits)
    if (tree.split == Split.FUZZY).any():
        # Memberships in a user's own sets need not add up to 1.
        totals /= totals.sum(axis=1, keepdims=True)
    return Prediction(tree.classes, totals, predicted, leaves)


def _blend(tree: Tree, read: Callable[[slice], Values], count: int, visits: np.ndarray) -> Answers:
    totals, choices, leaves = _make_answers(count, len(tree.classes))
    for part in blocks(count):
        at_leaves = spread(tree, read(part), part.stop - part.start)[tree.leaves]
        totals[part], choices[part], leaves[part] = blend(tree, at_leaves)
        if len(visits):
            visits[tree.leaves] += at_leaves.sum(axis=1)
    return totals, choices, leaves


def _walk(routes: Routes, read: Callable[[slice], Values], count: int, visits: np.ndarray) -> Answers:
    nodes, outputs = routes.payoff.shape
    totals, choices, leaves = _make_answers(count, outputs)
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
    for part in blocks(count):
        for feature, column in read(part).items():
            x[feature, : len(column)] = column
        kernel(routes, x, scratch, totals[part], leaves[part], choices[part], visits)
    return totals, choices, leaves


def _make_answers(count: int, outputs: int) -> Answers:
    return np.empty((count, outputs)), np.empty(count, np.int32), np.empty(count, np.int32)


def _routes_of(tree: Tree) -> Routes:
    if (routes := _routes.get(tree)) is None:
        routes = _routes[tree] = _lay_routes(tree)
    return routes


def _lay_routes(tree: Tree) -> Routes:
    most_sets = max((len(feature.fuzzy_sets) for feature in tree.features), default=0)
    corners = np.zeros((max(len(tree.features), 1), most_sets, 4))
    for at, feature in enumerate(tree.features):
        for position, fuzzy_set in enumerate(feature.fuzzy_sets):
            corners[at, position] = fuzzy_set.edges
    return Routes(
        split=tree.split.copy(),
        feature=np.maximum(tree.feature, 0),
        threshold=np.nextafter(tree.threshold, np.inf) if tree.equal_goes_low else tree.threshold.copy(),
        first_child=tree.first_child,
        child_count=tree.child_count,
        branch=tree.branch,
        places=_place_values(tree),
        share=tree.shares,
        corners=corners,
        payoff=tree.probabilities,
        predicted=tree.predicted.astype(np.int32),
    )


def _place_values(tree: Tree) -> np.ndarray:
    children = 1 + np.flatnonzero((tree.split[tree.parent[1:]] == Split.VALUES) & (tree.branch[1:] < PLACED_VALUES))
    parents, values = tree.parent[children], tree.branch[children]
    places = np.full((len(tree), values.max(initial=-1) + 2), -1, np.int8)
    places[parents, values] = children - tree.first_child[parents]
    return places
