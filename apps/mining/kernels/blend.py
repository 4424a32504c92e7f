"""Sending rows down a tree of ramps, one-value tests or fuzzy sets, in which a row reaches many leaves in part.

Each node is worked out at once for those of a batch's rows that reach it. Uncompiled, that is NumPy's work, so pages
need no Numba for it.
"""

from typing import NamedTuple

import numpy as np

from apps.mining.kernels import inlined, kernel
from apps.mining.kernels.bits import LANES, add_lanes, append_if_weighty, each_row, pick, unsigned
from apps.mining.trees.stored import TIE

# The fields of a test. Its branches are those from FIRST_BRANCH to END_BRANCH.
FEATURE, FIRST_BRANCH, END_BRANCH, HAS_REST, TEST_FIELDS = range(5)
# The fields of a step, which works out one node. The step at AFTER is the first outside its subtree.
NODE, DEPTH, TEST, BRANCH, AFTER, STEP_FIELDS = range(6)
# A leaf's rank is one number, so that keeping the heaviest takes no branch: its weight in GRAINS, times MOST_NODES,
# less its own number.
GRAINS, MOST_NODES = 1 << 27, 1 << 25


class Plan(NamedTuple):
    """A tree's different tests, and its nodes in the order in which they are worked out: each before its subtree."""

    tests: np.ndarray  # (tests, TEST_FIELDS) if one HAS_REST, its last branch takes what its first does not
    corners: np.ndarray  # (branches, 4) as a fuzzy set's
    steps: np.ndarray  # (steps, STEP_FIELDS)
    share: np.ndarray  # (nodes,) of a row that fits no branch
    payoff: np.ndarray  # (nodes, outputs, rounded up to LANES) what a whole row collects where it ends
    predicted: np.ndarray  # (nodes,) the greatest of those outputs


class BlendBuffers(NamedTuple):
    degrees: np.ndarray  # (branches, rows)
    unfit: np.ndarray  # (tests, rows) 1 where the value is missing or has no branch
    counts: np.ndarray  # (depths,) how many rows reach the present node, and each above it
    rows: np.ndarray  # (depths, rows) which they are
    weights: np.ndarray  # (depths, rows) and how much of each
    sums: np.ndarray  # (rows, as wide as `payoff`)
    heaviest: np.ndarray  # (outputs, rows) the rank of the heaviest leaf that predicts each output, or 0
    leaders: np.ndarray  # (5, rows)


@kernel(reorders=True)
def blend(
    plan: Plan,
    x: np.ndarray,
    batch: BlendBuffers,
    totals: np.ndarray,
    main: np.ndarray,
    choice: np.ndarray,
    visits: np.ndarray,
) -> None:
    """As `walk`. If `visits` is not empty, it gets the first row's weight at each leaf."""
    size = len(batch.sums)
    for start in range(0, len(main), size):
        count = min(size, len(main) - start)
        for test in range(len(plan.tests)):
            _grade(plan, test, x[plan.tests[test, FEATURE], start:], batch, count)
        _spread(plan, batch, count, visits)
        _answer(batch, count, totals[start:], main[start:], choice[start:])


@inlined
def _grade(plan: Plan, test: int, x: np.ndarray, batch: BlendBuffers, count: int) -> None:
    """How far each row fits each of a test's branches."""
    first, end, has_rest = plan.tests[test, FIRST_BRANCH], plan.tests[test, END_BRANCH], plan.tests[test, HAS_REST]
    unfit = batch.unfit[test]
    for branch in range(first, end - has_rest):
        corners, degree = plan.corners[branch], batch.degrees[branch]
        a, b, c, d = corners[0], corners[1], corners[2], corners[3]
        up, down = 1 / (b - a) if a < b else 1.0, 1 / (d - c) if c < d else 1.0
        for i in each_row(count):
            rising = pick(x[i] >= b, 1.0, pick(x[i] > a, (x[i] - a) * up, 0.0))
            degree[i] = rising * pick(x[i] <= c, 1.0, pick(x[i] < d, (d - x[i]) * down, 0.0))
        if not has_rest:
            for i in each_row(count):
                unfit[i] = pick(degree[i] > 0, 0.0, 1.0 if branch == first else unfit[i])
    if has_rest:
        degree, rest = batch.degrees[first], batch.degrees[end - 1]
        for i in each_row(count):
            unfit[i] = pick(x[i] == x[i], 0.0, 1.0)
            rest[i] = 1 - unfit[i] - degree[i]


@inlined
def _spread(plan: Plan, batch: BlendBuffers, count: int, visits: np.ndarray) -> None:
    batch.counts[0], at = count, 0
    while at < len(plan.steps):
        step, at = plan.steps[at], at + 1
        node, depth = step[NODE], step[DEPTH]
        rows, weights = batch.rows[depth], batch.weights[depth]
        if node:
            rows_above, weights_above = batch.rows[depth - 1], batch.weights[depth - 1]
            degree, unfit, share, count = batch.degrees[step[BRANCH]], batch.unfit[step[TEST]], plan.share[node], 0
            for i in each_row(batch.counts[depth - 1]):
                row = rows_above[i]
                weight = weights_above[i] * (degree[row] + unfit[row] * share)
                count = append_if_weighty(rows, weights, count, row, weight)
            batch.counts[depth] = count
        if not count:
            at = step[AFTER]
        elif step[AFTER] == at:
            _collect(plan, node, rows, weights, batch, count)
            if len(visits):
                visits[node] += weights[0]


@inlined
def _collect(plan: Plan, leaf: int, rows: np.ndarray, weights: np.ndarray, batch: BlendBuffers, count: int) -> None:
    width, heaviest = plan.payoff.shape[1], batch.heaviest[plan.predicted[leaf]]
    for lane in range(0, width, LANES):
        start = unsigned(leaf * width + lane)
        for i in each_row(count):
            row, weight = rows[i], weights[i]
            add_lanes(batch.sums, unsigned(np.int64(row) * width + lane), plan.payoff, start, weight)
            rank, before = np.ceil(weight * GRAINS) * MOST_NODES - leaf, heaviest[row]
            heaviest[row] = pick(rank > before, rank, before)


@inlined
def _answer(batch: BlendBuffers, count: int, totals: np.ndarray, main: np.ndarray, choice: np.ndarray) -> None:
    """The greatest output, and the heaviest leaf that predicts it or, if there is none, the heaviest of all.

    The sums and ranks are left at 0 for the next batch. Each loop is short enough for the compiler to vectorise.
    """
    total, most, best = batch.leaders[0], batch.leaders[1], batch.leaders[2]
    own_rank, any_rank = batch.leaders[3], batch.leaders[4]
    for i in each_row(count):
        most[i] = any_rank[i] = -1.0
    for output in range(unsigned(totals.shape[1])):
        for i in each_row(count):
            total[i] = totals[i, output] = batch.sums[i, output]
            batch.sums[i, output] = 0.0
        rank = batch.heaviest[output]
        for i in each_row(count):
            leads, named, ranked, rival = total[i] > most[i] + TIE, best[i], own_rank[i], rank[i]
            best[i], own_rank[i] = pick(leads, float(output), named), pick(leads, rival, ranked)
        for i in each_row(count):
            figure, before = total[i], most[i]
            most[i] = pick(figure > before + TIE, figure, before)
        for i in each_row(count):
            rival, ranked = rank[i], any_rank[i]
            any_rank[i], rank[i] = pick(rival > ranked, rival, ranked), 0.0
    for i in each_row(count):
        own, heaviest = own_rank[i], any_rank[i]
        chosen = pick(own > 0, own, heaviest)
        main[i], choice[i] = np.ceil(chosen / MOST_NODES) * MOST_NODES - chosen, best[i]
