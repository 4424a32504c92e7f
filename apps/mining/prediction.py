"""Classifying rows with a stored tree, and finding the rows that reach a node."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from apps.mining.kernels import worth_compiling
from apps.mining.kernels.blend import Plan, blend
from apps.mining.kernels.walk import Routes, Scratch, walk
from apps.mining.trees.features import shares_out_whole
from apps.mining.trees.row_features import Rows, Values, count_rows, read_features
from apps.mining.trees.soft_paths import is_blended, lay_batch, lay_plan
from apps.mining.trees.stored import Split, Tree

# Rows are walked this many at a time, so that their values stay in the processor's cache. A power of two would put
# a row's values in one set of that cache.
BLOCK = 9000
BATCH = 1000  # of a block's rows, to be blended in compiled code within the cache
PLACED_VALUES = 64  # the branch of a later value is searched for

Answers = tuple[np.ndarray, np.ndarray, np.ndarray]  # as in `Prediction`

_routes: WeakKeyDictionary[Tree, Routes | Plan] = WeakKeyDictionary()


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
    return _classify(tree, _fixed(values), 1, visits), visits / visits.sum()


def reach(tree: Tree, rows: Rows, node: int) -> np.ndarray:
    """(rows,) how much of each row comes to this node: 0 or 1, or between under missing values and soft tests."""
    payoff, predicted = np.zeros((len(tree), 1)), np.zeros(len(tree), np.int32)
    payoff[node] = 1
    if isinstance(routes := _routes_of(tree), Plan):
        routes = lay_plan(tree, payoff, predicted, last=node)
    else:
        above = np.zeros(len(tree), bool)
        above[tree.path(node)[:-1]] = True
        # Every node off the path becomes a leaf, and only the wanted one pays.
        routes = routes._replace(split=routes.split * above, payoff=payoff, predicted=predicted)
    return _send(tree, routes, read_features(tree, rows), (count_rows(rows), 1), np.empty(0))[0][:, 0]


def weigh_leaves(tree: Tree, rows: Rows) -> Iterator[tuple[slice, np.ndarray]]:
    """Block by block, (rows, leaves) how much of each row comes to each leaf. For a tree of few leaves."""
    plan = lay_plan(tree, np.eye(len(tree))[:, tree.leaves].copy(), np.zeros(len(tree)))
    read = read_features(tree, rows)
    for part in _blocks(count_rows(rows)):
        yield part, _send(tree, plan, _fixed(read(part)), (part.stop - part.start, len(tree.leaves)), np.empty(0))[0]


def _blocks(count: int) -> Iterator[slice]:
    return (slice(start, min(start + BLOCK, count)) for start in range(0, count, BLOCK))


def _fixed(values: Values) -> Callable[[slice], Values]:
    return lambda part: values


def _classify(tree: Tree, read: Callable[[slice], Values], count: int, visits: np.ndarray) -> Prediction:
    """If `visits` is not empty, it gets the weight that ended at each leaf."""
    totals, predicted, leaves = _send(tree, _routes_of(tree), read, (count, len(tree.classes)), visits)
    if not all(shares_out_whole(feature.fuzzy_sets) for feature in tree.tested_features):
        totals /= (totals @ np.ones(len(tree.classes)))[:, None]
    return Prediction(tree.classes, totals, predicted, leaves)


def _send(
    tree: Tree, routes: Routes | Plan, read: Callable[[slice], Values], shape: tuple[int, int], visits: np.ndarray
) -> Answers:
    nodes, (count, outputs) = len(tree), shape
    totals, choices, leaves = np.empty((count, outputs)), np.empty(count, np.int32), np.empty(count, np.int32)
    block = min(count, BLOCK)
    x = np.zeros((max(len(tree.features), 1), block))
    scratch: Any
    if isinstance(routes, Plan):
        # NumPy is quick enough for one school, which is then spared the wait for the compiler.
        is_compiled = count >= BLOCK and worth_compiling(count)
        send: Callable[..., None] = blend if is_compiled else blend.interpreted
        scratch = lay_batch(routes, BATCH if is_compiled else block, outputs)
    else:
        send = walk.for_rows(count)
        scratch = Scratch(
            at=np.empty(block, np.int32),
            moving=np.empty(block, np.int32),
            nodes=np.empty(nodes + 1, np.int32),
            weights=np.empty(nodes + 1),
            heaviest=np.zeros(outputs, np.int32),
            heaviest_weight=np.empty(outputs),
        )
    for part in _blocks(count):
        for feature, column in read(part).items():
            x[feature, : len(column)] = column
        send(routes, x, scratch, totals[part], leaves[part], choices[part], visits)
    return totals, choices, leaves


def _routes_of(tree: Tree) -> Routes | Plan:
    if (routes := _routes.get(tree)) is None:
        routes = lay_plan(tree, tree.probabilities, tree.predicted) if is_blended(tree) else _lay_routes(tree)
        _routes[tree] = routes
    return routes


def _lay_routes(tree: Tree) -> Routes:
    return Routes(
        split=tree.split.copy(),
        feature=np.maximum(tree.feature, 0),
        threshold=tree.least_high,
        first_child=tree.first_child,
        child_count=tree.child_count,
        branch=tree.branch,
        places=_place_values(tree),
        share=tree.shares,
        payoff=tree.probabilities,
        predicted=tree.predicted.astype(np.int32),
    )


def _place_values(tree: Tree) -> np.ndarray:
    children = 1 + np.flatnonzero((tree.split[tree.parent[1:]] == Split.VALUES) & (tree.branch[1:] < PLACED_VALUES))
    parents, values = tree.parent[children], tree.branch[children]
    places = np.full((len(tree), values.max(initial=-1) + 2), -1, np.int8)
    places[parents, values] = children - tree.first_child[parents]
    return places
