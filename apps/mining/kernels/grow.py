"""Growing a tree depth first, for every method that scores one column at a time."""

from typing import NamedTuple

import numpy as np

from apps.mining.kernels import helper, inlined, kernel
from apps.mining.kernels import rows as r
from apps.mining.kernels.counting import Counts, count_few, count_many
from apps.mining.kernels.rows import Codes
from apps.mining.kernels.scans import C45, FUZZY, HIGH_CODE, ID3, LOW_CODE, ROUGH, Scoring, membership
from apps.mining.kernels.scoring import SLACK, Settings, choose_attribute, score_attributes
from apps.mining.trees.stored import TIE

# The fields of `Growth.state`. A kernel returns to Python when it needs longer arrays, and now and then so that it can
# be cancelled; these let it carry on.
PENDING, NODES, ENTRIES_NEEDED, DEEPEST, SETTLED, STATE_FIELDS = range(6)
CELLS_BETWEEN_PAUSES = 50_000_000
SLIVER = r.UNIT // 8


class Growth(NamedTuple):
    entries: np.ndarray
    tasks: np.ndarray  # (any, TASK_FIELDS) a stack
    nodes: np.ndarray  # (any, NODE_FIELDS)
    weights: np.ndarray  # (as `nodes`, classes)
    bounds: np.ndarray  # (the most branches + 2,)
    state: np.ndarray


@kernel()
def grow(codes: Codes, counts: Counts, scoring: Scoring, settings: Settings, growth: Growth) -> None:
    """Take tasks off the stack: count the node's entries, then make it a leaf or push a task for each child.

    A node is `inherited` when its parent left the counts ready for it, and `whole` when no row in it is a fraction.
    """
    entries, tasks, nodes, state = growth.entries, growth.tasks, growth.nodes, growth.state
    # Past this many entries, it is cheaper to look at every bin than to mark those in use.
    many = max(len(counts.histogram) // (2 * max(len(counts.first_cell), 1)), 32)
    until_pure = (settings.method == ID3) | (settings.method == ROUGH)
    inherited, whole, effort = False, False, 0
    while state[PENDING] and effort < CELLS_BETWEEN_PAUSES:
        task = tasks[state[PENDING] - 1]
        state[ENTRIES_NEEDED] = r.room_needed(task)
        spare = min(len(nodes) - state[NODES], len(tasks) - state[PENDING])
        if state[ENTRIES_NEEDED] > len(entries) or spare < len(growth.bounds):
            break
        state[PENDING] -= 1
        node, depth = task[r.NODE], task[r.DEPTH]
        state[DEEPEST] = max(state[DEEPEST], depth)
        under_fuzzy_sets = node > 0 and scoring.set_count[nodes[nodes[node, r.PARENT], r.COLUMN]] > 0
        if under_fuzzy_sets:
            start, end, top = _gather_members(codes, scoring, entries, task, nodes)
        else:
            start, end, top = r.gather(codes, entries, task)
        if not inherited:
            r.fill(counts.totals, 0)
            whole = r.count_classes(entries, start, end, 1, counts.totals)
        total = most = 0
        for label in range(len(counts.totals)):
            growth.weights[node, label] = counts.totals[label] / r.UNIT
            total, most = total + counts.totals[label], max(most, counts.totals[label])

        column, kept = -1, inherited
        if not (
            _stops(settings, total, most, depth)
            or (until_pure and _only_fractions_disagree(entries, start, end, total, most))
        ):
            effort += (end - start) * len(codes.size)
            kept = _score(codes, counts, scoring, settings, growth, node, start, end, top, whole, inherited, many)
            column = choose_attribute(scoring, settings.method)
        nodes[node, r.COLUMN], nodes[node, r.CHILD_COUNT], inherited = column, 0, False
        if column < 0:
            state[SETTLED] += total
        else:
            _branch_out(codes, scoring, settings, growth, node, start, end, top, depth + 1)
            if kept and not scoring.set_count[column]:
                inherited = _hand_down(codes, counts, growth, nodes[node, r.CHILD_COUNT], start, end, many)
        if kept and not inherited:
            r.fill(counts.histogram, 0)
    if inherited:
        r.fill(counts.histogram, 0)


@kernel()
def score_node(codes: Codes, counts: Counts, scoring: Scoring, settings: Settings, growth: Growth, end: int) -> None:
    """Score the attributes over the first entries, as `grow` does at a node."""
    whole = r.count_classes(growth.entries, 0, end, 1, counts.totals)
    _score(codes, counts, scoring, settings, growth, 0, 0, end, end, whole, False, 0)


@inlined
def _stops(settings: Settings, total: int, most: int, depth: int) -> bool:
    if depth >= settings.max_depth or total < max(2 * settings.min_leaf, settings.min_weight) - SLACK:
        return True
    return total - most < SLACK or (settings.purity < 1 and most >= (settings.purity - TIE) * total)


@inlined
def _only_fractions_disagree(entries: np.ndarray, start: int, end: int, total: int, most: int) -> bool:
    """Missing values scatter fractions of rows over the tree, and a method that grows until pure would chase them.

    So it also stops where the other classes weigh less than a row; and where the entries are mostly slivers, once the
    rows that are at least half here agree.
    """
    if total - most < r.UNIT - SLACK:
        return True
    if (end - start) * SLIVER <= total:
        return False
    label = -1
    for at in range(start, end):
        if r.weight_of(entries[at]) >= r.UNIT // 2:
            if label >= 0 and r.class_of(entries[at]) != label:
                return False
            label = r.class_of(entries[at])
    return True


@inlined
def _score(
    codes: Codes,
    counts: Counts,
    scoring: Scoring,
    settings: Settings,
    growth: Growth,
    node: int,
    start: int,
    end: int,
    top: int,
    whole: bool,
    inherited: bool,
    many: int,
) -> bool:
    """Count the entries, unless the histogram has them, and score. Returns whether the histogram still has them."""
    if settings.method == FUZZY and node:
        r.fill(scoring.spent, 0)
        while node:
            node = growth.nodes[node, r.PARENT]
            scoring.spent[growth.nodes[node, r.COLUMN]] = 1
    keep = end - start >= many
    if not keep:
        count_few(codes.by_row, counts, growth.entries, start, end)
    elif not inherited:
        count_many(codes.by_row, counts, growth.entries, start, end, 1)
    score_attributes(codes, counts, scoring, settings, growth.entries, start, end, top, whole, keep)
    return keep


@inlined
def _branch_out(
    codes: Codes,
    scoring: Scoring,
    settings: Settings,
    growth: Growth,
    node: int,
    start: int,
    end: int,
    top: int,
    depth: int,
) -> None:
    """Give the node its children, and each of them a task."""
    entries, tasks, nodes, bounds, state = growth.entries, growth.tasks, growth.nodes, growth.bounds, growth.state
    column, first = nodes[node, r.COLUMN], state[PENDING]
    nodes[node, r.LOW], nodes[node, r.HIGH] = scoring.scores[column, LOW_CODE], scoring.scores[column, HIGH_CODE]
    nodes[node, r.FIRST_CHILD] = state[NODES]
    if scoring.set_count[column]:
        known_end = r.set_missing_aside(codes, column, entries, start, end, top)
        for branch in range(scoring.set_count[column]):
            _add_child(growth, node, branch, start, known_end, top, depth)
            weight = 0
            for at in range(start, known_end if known_end < end else start):
                weight += r.weight_of(_member(codes, scoring, column, branch, entries[at]))
            tasks[first + branch, r.SHARE] = weight
        r.share_by_weight(tasks, first, state[PENDING], known_end, end)
        return
    branches = r.divide(codes, column, nodes[node, r.LOW], entries, start, end, top, bounds)
    for branch in range(branches):
        if bounds[branch] < bounds[branch + 1] or settings.method == C45:
            _add_child(growth, node, branch, bounds[branch], bounds[branch + 1], top, depth)
    r.share_gaps(entries, tasks, first, state[PENDING], bounds[branches], end)


@inlined
def _add_child(growth: Growth, parent: int, branch: int, start: int, end: int, top: int, depth: int) -> None:
    child = growth.state[NODES]
    growth.nodes[child, r.BRANCH], growth.nodes[child, r.PARENT] = branch, parent
    growth.nodes[parent, r.CHILD_COUNT] += 1
    r.set_task(growth.tasks[growth.state[PENDING]], child, start, end, top, depth)
    growth.state[NODES] += 1
    growth.state[PENDING] += 1


@helper
def _hand_down(codes: Codes, counts: Counts, growth: Growth, children: int, start: int, end: int, many: int) -> bool:
    """If it saves work, take all but the largest child's entries out of the counts, and let that child go next."""
    tasks, last = growth.tasks, growth.state[PENDING] - 1
    largest = last
    for at in range(last - children + 1, last):
        if tasks[at, r.END] - tasks[at, r.START] > tasks[largest, r.END] - tasks[largest, r.START]:
            largest = at
    own_start, own_end = tasks[largest, r.START], tasks[largest, r.END]
    if own_end - own_start < max(many, (end - start) // 2) or tasks[largest, r.GAP_START] < tasks[largest, r.GAP_END]:
        return False
    for low, high in ((start, own_start), (own_end, end)):
        r.count_classes(growth.entries, low, high, -1, counts.totals)
        count_many(codes.by_row, counts, growth.entries, low, high, -1)
    for field in range(r.TASK_FIELDS):
        tasks[largest, field], tasks[last, field] = tasks[last, field], tasks[largest, field]
    return True


@inlined
def _member(codes: Codes, scoring: Scoring, column: int, fuzzy_set: int, entry: int) -> int:
    value = scoring.values[scoring.first_value[column] + r.code_of(codes, column, entry)]
    return r.scaled(entry, membership(value, scoring.corners[column, fuzzy_set]))


@helper
def _gather_members(
    codes: Codes, scoring: Scoring, entries: np.ndarray, task: np.ndarray, nodes: np.ndarray
) -> tuple[int, int, int]:
    """As `gather`, for the branch of a fuzzy set, whose task holds all of its parent's entries."""
    node, end = task[r.NODE], task[r.TOP]
    column, fuzzy_set = nodes[nodes[node, r.PARENT], r.COLUMN], nodes[node, r.BRANCH]
    for at in range(task[r.START], task[r.END]):
        entries[end] = _member(codes, scoring, column, fuzzy_set, entries[at])
        end += r.weight_of(entries[end]) > 0
    end = r.append_gaps(codes, entries, task, end)
    return task[r.TOP], end, end


@kernel()
def number_by_level(nodes: np.ndarray, order: np.ndarray) -> int:
    """List the nodes that the root still leads to, level by level. Returns how many there are."""
    order[0], done, listed = 0, 0, 1
    while done < listed:
        node = order[done]
        for child in range(nodes[node, r.CHILD_COUNT]):
            order[listed + child] = nodes[node, r.FIRST_CHILD] + child
        done, listed = done + 1, listed + nodes[node, r.CHILD_COUNT]
    return listed
