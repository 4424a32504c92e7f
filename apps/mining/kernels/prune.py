"""C4.5's error-based pruning, with subtree raising."""

import math
from typing import NamedTuple

import numpy as np

from apps.mining.kernels import helper, inlined, kernel
from apps.mining.kernels import rows as r
from apps.mining.kernels.grow import CELLS_BETWEEN_PAUSES, ENTRIES_NEEDED, PENDING, Growth
from apps.mining.kernels.rows import Codes
from apps.mining.trees.stored import TIE

LEEWAY = 0.1 + TIE  # a simpler tree wins unless its estimated errors are worse by more than this
RETURNING = -1  # in place of a depth: the task of a node whose children are now pruned
NO_ROOM, MET_GAPS = -1.0, -2.0


class Pruning(NamedTuple):
    confidence: float
    z: float  # the normal deviate of that confidence
    errors: np.ndarray  # (nodes,) estimated for the pruned subtree
    gaps: np.ndarray  # (nodes,) whether a value was missing at any test of the subtree
    ranges: np.ndarray  # (nodes, 2) its entries, within its parent's
    totals: np.ndarray  # (classes,)


@kernel()
def collapse(nodes: np.ndarray, weights: np.ndarray, errors: np.ndarray) -> None:
    """Make a leaf of each subtree that errs on the training rows as much as a leaf would."""
    for node in range(len(nodes) - 1, -1, -1):
        total = most = below = 0.0
        for weight in weights[node]:
            total, most = total + weight, max(most, weight)
        for child in range(nodes[node, r.CHILD_COUNT]):
            below += errors[nodes[node, r.FIRST_CHILD] + child]
        errors[node] = below if nodes[node, r.CHILD_COUNT] else total - most
        if below >= total - most - 1e-3:
            nodes[node, r.CHILD_COUNT] = 0


@kernel()
def prune(codes: Codes, growth: Growth, pruning: Pruning) -> None:
    """Send the rows down again, and on the way back replace subtrees by a leaf or by their largest branch."""
    entries, tasks, nodes, state = growth.entries, growth.tasks, growth.nodes, growth.state
    effort = 0
    while state[PENDING] and effort < CELLS_BETWEEN_PAUSES:
        task = tasks[state[PENDING] - 1]
        state[ENTRIES_NEEDED] = r.room_needed(task)
        if state[ENTRIES_NEEDED] > len(entries):
            return
        node = task[r.NODE]
        if task[r.DEPTH] == RETURNING:
            if not _simplify(codes, growth, pruning, task):
                return
            continue
        pruning.ranges[node, 0], pruning.ranges[node, 1] = task[r.START], task[r.END]
        start, end, top = r.gather(codes, entries, task)
        effort += end - start
        if nodes[node, r.CHILD_COUNT]:
            r.set_task(task, node, start, end, top, RETURNING)
            state[PENDING], pruning.gaps[node] = _push_children(
                codes, growth, node, start, end, top, state[PENDING], True
            )
        else:
            r.fill(pruning.totals, 0)
            r.count_classes(entries, start, end, 1, pruning.totals)
            for label in range(len(pruning.totals)):
                growth.weights[node, label] = pruning.totals[label] / r.UNIT
            pruning.errors[node], pruning.gaps[node] = _leaf_errors(pruning), False
            state[PENDING] -= 1


@inlined
def _push_children(
    codes: Codes, growth: Growth, node: int, start: int, end: int, top: int, first: int, even_empty: bool
) -> tuple[int, bool]:
    """Returns the new height of the stack, and whether any of the entries had no value."""
    nodes, bounds, pending = growth.nodes, growth.bounds, first
    branches = r.divide(codes, nodes[node, r.COLUMN], nodes[node, r.LOW], growth.entries, start, end, top, bounds)
    gaps = bounds[branches] < end
    for branch in range(branches):
        r.set_task(
            growth.tasks[pending], nodes[node, r.FIRST_CHILD] + branch, bounds[branch], bounds[branch + 1], top, 0
        )
        pending += even_empty | gaps | (bounds[branch] < bounds[branch + 1])
    r.share_gaps(growth.entries, growth.tasks, first, pending, bounds[branches], end)
    return pending, gaps


@inlined
def _simplify(codes: Codes, growth: Growth, pruning: Pruning, task: np.ndarray) -> bool:
    """Decide on the node of the top task. Returns False, having decided nothing, if `entries` is too short."""
    nodes, weights, node = growth.nodes, growth.weights, task[r.NODE]
    as_tree, most, largest = 0.0, 0.0, 0
    r.fill(weights[node], 0)
    for child in range(nodes[node, r.FIRST_CHILD], nodes[node, r.FIRST_CHILD] + nodes[node, r.CHILD_COUNT]):
        as_tree += pruning.errors[child]
        pruning.gaps[node] |= pruning.gaps[child]
        rows = 0.0
        for label in range(len(pruning.totals)):
            weights[node, label] += weights[child, label]
            rows += weights[child, label]
        if rows >= most - TIE:
            most, largest = rows, child
    for label in range(len(pruning.totals)):
        pruning.totals[label] = weights[node, label] * r.UNIT
    as_leaf = as_branch = _leaf_errors(pruning)
    if nodes[largest, r.CHILD_COUNT]:
        as_branch = _errors_if_raised(codes, growth, pruning, task, largest, as_tree + LEEWAY)
        if as_branch == NO_ROOM:
            return False
    if as_leaf <= min(as_tree, as_branch) + LEEWAY:
        nodes[node, r.CHILD_COUNT], pruning.errors[node], pruning.gaps[node] = 0, as_leaf, False
    elif as_branch <= as_tree + LEEWAY:
        for field in (r.COLUMN, r.LOW, r.HIGH, r.FIRST_CHILD, r.CHILD_COUNT):
            nodes[node, field] = nodes[largest, field]
        task[r.DEPTH] = 0  # its rows go down the raised branch, which is pruned again
        return True
    else:
        pruning.errors[node] = as_tree
    growth.state[PENDING] -= 1
    return True


@inlined
def _errors_if_raised(
    codes: Codes, growth: Growth, pruning: Pruning, task: np.ndarray, branch: int, limit: float
) -> float:
    """The branch's estimated errors on all its parent's entries, or any figure past `limit` once it is sure to pass."""
    entries, start, end, top = growth.entries, task[r.START], task[r.END], task[r.TOP]
    if not pruning.gaps[task[r.NODE]]:
        # With no missing values the branch's own rows stay where they are, so only its siblings' need sending.
        others = top
        for low, high in ((start, pruning.ranges[branch, 0]), (pruning.ranges[branch, 1], end)):
            for at in range(low, high):
                entries[others] = entries[at]
                others += 1
        errors = _send(codes, growth, pruning, branch, top, others, others, True, limit)
        if errors != MET_GAPS:
            return errors
        pruning.gaps[task[r.NODE]] = True  # sending them all reorders them, so `ranges` is no longer of use
    return _send(codes, growth, pruning, branch, start, end, top, False, limit)


@helper
def _send(
    codes: Codes,
    growth: Growth,
    pruning: Pruning,
    root: int,
    start: int,
    end: int,
    top: int,
    adding: bool,
    limit: float,
) -> float:
    """The subtree's estimated errors on these entries: alone, or `adding` to the rows that it has."""
    entries, tasks, base = growth.entries, growth.tasks, growth.state[PENDING]
    r.set_task(tasks[base], root, start, end, top, 0)
    pending, errors = base + 1, pruning.errors[root] if adding else 0.0
    while pending > base and errors <= limit:
        pending -= 1
        node = tasks[pending, r.NODE]
        if r.room_needed(tasks[pending]) > len(entries):
            growth.state[ENTRIES_NEEDED] = r.room_needed(tasks[pending])
            return NO_ROOM
        start, end, top = r.gather(codes, entries, tasks[pending])
        if growth.nodes[node, r.CHILD_COUNT]:
            pending, gaps = _push_children(codes, growth, node, start, end, top, pending, False)
            if gaps and adding:
                return MET_GAPS
            continue
        for label in range(len(pruning.totals)):
            pruning.totals[label] = growth.weights[node, label] * r.UNIT * adding
        r.count_classes(entries, start, end, 1, pruning.totals)
        errors += _leaf_errors(pruning) - pruning.errors[node] * adding
    return errors


@inlined
def _leaf_errors(pruning: Pruning) -> float:
    total = most = 0
    for weight in pruning.totals:
        total, most = total + weight, max(most, weight)
    return estimate_errors(total / r.UNIT, (total - most) / r.UNIT, pruning.confidence, pruning.z)


@helper
def estimate_errors(rows: float, errors: float, confidence: float, z: float) -> float:
    """The upper confidence limit of a leaf's errors: exact for none, normal from one up, and a line between."""
    if rows < TIE:
        return 0.0
    counted = max(errors, 1.0)
    if counted + 0.5 >= rows:
        limit = max(rows, counted)
    else:
        rate = (counted + 0.5) / rows
        deviation = z * math.sqrt(rate * (1 - rate) / rows + z * z / (4 * rows * rows))
        limit = rows * (rate + z * z / (2 * rows) + deviation) / (1 + z * z / rows)
    if errors >= 1:
        return limit
    with_none = rows * (1 - confidence ** (1 / rows))
    return with_none + errors * (limit - with_none)
