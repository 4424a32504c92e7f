"""Sending rows down a stored tree of sharp thresholds and values."""

from typing import NamedTuple

import numpy as np

from apps.mining.kernels import inlined, kernel
from apps.mining.kernels.bits import unsigned
from apps.mining.trees.stored import TIE, Split

LEAF, THRESHOLD, VALUES = int(Split.LEAF), int(Split.THRESHOLD), int(Split.VALUES)


class Routes(NamedTuple):
    """A tree's node arrays, as the walk reads them."""

    split: np.ndarray
    feature: np.ndarray  # 0 at a leaf
    threshold: np.ndarray  # the least value that goes to the second child
    first_child: np.ndarray
    child_count: np.ndarray
    branch: np.ndarray
    places: np.ndarray  # (nodes, first values + 1) which of the children has each value; -1 if none, and at the end
    share: np.ndarray  # of its siblings' and its own training weight
    payoff: np.ndarray  # (nodes, outputs) what a whole row collects at a leaf
    predicted: np.ndarray  # (nodes,) the greatest of those outputs


class Scratch(NamedTuple):
    at: np.ndarray  # (rows,) each row's node
    moving: np.ndarray  # (rows,)
    nodes: np.ndarray  # (nodes,) a stack of the branches that one row has yet to follow
    weights: np.ndarray  # (nodes,) and its weight in each
    heaviest: np.ndarray  # (outputs,) for each output, the heaviest leaf that predicts it
    heaviest_weight: np.ndarray  # (outputs,)


@kernel()
def walk(
    routes: Routes,
    x: np.ndarray,
    scratch: Scratch,
    totals: np.ndarray,
    main: np.ndarray,
    choice: np.ndarray,
    visits: np.ndarray,
) -> None:
    """Add up each row's payoffs in `totals`, and note its greatest output and the heaviest leaf that predicts that.

    `x` is (features, rows). If `visits` is not empty, it gets the weight that ended at each leaf.
    """
    if routes.places.shape[1] > 1:
        _descend(routes, x, len(main), scratch, True)
    else:
        _descend(routes, x, len(main), scratch, False)
    outputs = totals.shape[1]
    for row in range(len(main)):
        node = scratch.at[row]
        if routes.split[node] == LEAF and not len(visits):
            for output in range(outputs):
                totals[row, output] = routes.payoff[unsigned(node), output]
            main[row], choice[row] = node, routes.predicted[node]
            continue
        for output in range(outputs):
            totals[row, output] = scratch.heaviest_weight[output] = 0.0
        pending = _push(scratch, 0, node, 1.0)
        while pending:
            pending -= 1
            node, weight = scratch.nodes[pending], scratch.weights[pending]
            if routes.split[node] != LEAF:
                pending = _follow(routes, node, x[routes.feature[node], row], weight, scratch, pending)
                continue
            for output in range(outputs):
                totals[row, output] += weight * routes.payoff[unsigned(node), output]
            said = routes.predicted[node]
            if weight >= scratch.heaviest_weight[said]:
                scratch.heaviest[said], scratch.heaviest_weight[said] = node, weight
            if len(visits):
                visits[node] += weight
        best = heaviest = 0
        for output in range(outputs):
            if totals[row, output] > totals[row, best] + TIE:
                best = output
            if scratch.heaviest_weight[output] > scratch.heaviest_weight[heaviest]:
                heaviest = output
        main[row], choice[row] = scratch.heaviest[best if scratch.heaviest_weight[best] else heaviest], best


@inlined
def _descend(routes: Routes, x: np.ndarray, rows: int, scratch: Scratch, by_value: bool) -> None:
    """Move each row down for as long as one child plainly takes all of it.

    All rows go a level at a time: with no branch to mispredict, the processor overlaps their steps.
    """
    last_code = routes.places.shape[1] - 1
    for row in range(rows):
        scratch.at[row], scratch.moving[row] = 0, row
    while rows:
        still = 0
        for position in range(rows):
            row = scratch.moving[position]
            node = scratch.at[unsigned(row)]
            at = unsigned(node)
            value = x[unsigned(routes.feature[at]), unsigned(row)]
            moves = (routes.split[at] == THRESHOLD) & (value == value)
            step = int(value >= routes.threshold[at])
            if by_value:
                code = int(value) if (routes.split[at] == VALUES) & (value == value) else last_code
                place = int(routes.places[at, unsigned(min(code, last_code))])
                step, moves = step * moves + max(place, 0), moves | (place >= 0)
            child = routes.first_child[at] + step
            scratch.at[unsigned(row)] = node + (child - node) * moves
            scratch.moving[unsigned(still)] = row
            still += moves
        rows = still


@inlined
def _follow(routes: Routes, node: int, value: float, weight: float, scratch: Scratch, pending: int) -> int:
    """Push the children that a value leads to; if there are none, all of them, by their training weight."""
    split, first, before = routes.split[node], routes.first_child[node], pending
    end = first + routes.child_count[node]
    if value != value:
        pass
    elif split == THRESHOLD:
        pending = _push(scratch, pending, first + (value >= routes.threshold[node]), weight)
    else:
        # Values are in order and only some may have a branch, so a value's child is at its position or before.
        child = min(first + int(value), end - 1)
        while child > first and routes.branch[child] > value:
            child -= 1
        if routes.branch[child] == value:
            pending = _push(scratch, pending, child, weight)
    if pending == before:
        for child in range(first, end):
            pending = _push(scratch, pending, child, weight * routes.share[child])
    return pending


@inlined
def _push(scratch: Scratch, pending: int, node: int, weight: float) -> int:
    scratch.nodes[unsigned(pending)], scratch.weights[unsigned(pending)] = node, weight
    return pending + (weight > 0)
