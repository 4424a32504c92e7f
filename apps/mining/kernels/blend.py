"""Sending rows down a tree of ramps, one-value tests or fuzzy sets, in which a row reaches many leaves in part.

Every node is worked out for a batch of rows at once. Uncompiled, that is NumPy's work, so pages need no Numba for it.
"""

from typing import NamedTuple

import numpy as np

from apps.mining.kernels import inlined, kernel
from apps.mining.kernels.bits import each_row, pick
from apps.mining.trees.stored import TIE

# The fields of a test. Its branches are those from FIRST_BRANCH to END_BRANCH.
FEATURE, FIRST_BRANCH, END_BRANCH, HAS_REST, TEST_FIELDS = range(5)
# The fields of a step, which works out one node. The step at AFTER is the first outside its subtree.
NODE, DEPTH, TEST, BRANCH, AFTER, STEP_FIELDS = range(6)
WORTH_SKIPPING = 64  # steps


class Plan(NamedTuple):
    """A tree's different tests, and its nodes in the order in which they are worked out: each before its subtree."""

    tests: np.ndarray  # (tests, TEST_FIELDS) if one HAS_REST, its last branch takes what its first does not
    corners: np.ndarray  # (branches, 4) as a fuzzy set's
    steps: np.ndarray  # (steps, STEP_FIELDS)
    share: np.ndarray  # (nodes,) of a row that fits no branch
    payoff: np.ndarray  # (nodes, outputs) what a whole row collects where it ends
    predicted: np.ndarray  # (nodes,) the greatest of those outputs


class Batch(NamedTuple):
    """Every array's last axis is the batch's rows."""

    degrees: np.ndarray  # (branches, rows)
    unfit: np.ndarray  # (tests, rows) 1 where the value is missing or has no branch
    reached: np.ndarray  # (depths, rows) at the present node and those above it
    totals: np.ndarray  # (outputs, rows)
    heaviest: np.ndarray  # (outputs, rows) the heaviest leaf that predicts each output
    heaviest_weight: np.ndarray  # (outputs, rows)
    leaders: np.ndarray  # (5, rows)


@kernel()
def blend(
    plan: Plan,
    x: np.ndarray,
    batch: Batch,
    totals: np.ndarray,
    main: np.ndarray,
    choice: np.ndarray,
    visits: np.ndarray,
) -> None:
    """As `walk`. If `visits` is not empty, it gets the first row's weight at each leaf."""
    size = batch.reached.shape[1]
    for start in range(0, len(main), size):
        count = min(size, len(main) - start)
        for test in range(len(plan.tests)):
            _grade(plan, test, x[plan.tests[test, FEATURE], start:], batch, count)
        _spread(plan, batch, count, visits)
        _answer(batch, count, totals[start:], main[start:], choice[start:])


@inlined
def _grade(plan: Plan, test: int, x: np.ndarray, batch: Batch, count: int) -> None:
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
def _spread(plan: Plan, batch: Batch, count: int, visits: np.ndarray) -> None:
    for output in range(len(batch.totals)):
        for i in each_row(count):
            batch.totals[output, i] = batch.heaviest_weight[output, i] = 0.0
    at = 0
    while at < len(plan.steps):
        step, at = plan.steps[at], at + 1
        node, here = step[NODE], batch.reached[step[DEPTH]]
        if node:
            above, share = batch.reached[step[DEPTH] - 1], plan.share[node]
            degree, unfit = batch.degrees[step[BRANCH]], batch.unfit[step[TEST]]
            for i in each_row(count):
                here[i] = above[i] * (degree[i] + unfit[i] * share)
        if step[AFTER] == at:
            _collect(plan, node, here, batch, count)
            if len(visits):
                visits[node] += here[0]
        elif step[AFTER] > at + WORTH_SKIPPING and not here[:count].any():
            at = step[AFTER]


@inlined
def _collect(plan: Plan, leaf: int, here: np.ndarray, batch: Batch, count: int) -> None:
    for output in range(len(batch.totals)):
        payoff, total = plan.payoff[leaf, output], batch.totals[output]
        if payoff:
            for i in each_row(count):
                total[i] += payoff * here[i]
    said = plan.predicted[leaf]
    _lead(here, 0.0, float(leaf), batch.heaviest_weight[said], batch.heaviest[said], count)


@inlined
def _lead(rival: np.ndarray, margin: float, name: float, most: np.ndarray, leader: np.ndarray, count: int) -> None:
    """Where the rival is ahead by more than the margin, note its figure and its name."""
    for i in each_row(count):
        figure, before, named = rival[i], most[i], leader[i]
        leads = figure > before + margin
        most[i], leader[i] = pick(leads, figure, before), pick(leads, name, named)


@inlined
def _answer(batch: Batch, count: int, totals: np.ndarray, main: np.ndarray, choice: np.ndarray) -> None:
    """The greatest output, and the heaviest leaf that predicts it or, if there is none, the heaviest of all."""
    most, best, own = batch.leaders[0], batch.leaders[1], batch.leaders[2]
    most_weight, any_leaf = batch.leaders[3], batch.leaders[4]
    for i in each_row(count):
        most[i] = most_weight[i] = -1.0
    for output in range(len(batch.totals)):
        total, heaviest, weight = batch.totals[output], batch.heaviest[output], batch.heaviest_weight[output]
        for i in each_row(count):
            own[i] = pick(total[i] > most[i] + TIE, pick(weight[i] > 0, heaviest[i], -1.0), own[i])
        _lead(total, TIE, float(output), most, best, count)
        for i in each_row(count):
            any_leaf[i] = pick(weight[i] > most_weight[i], heaviest[i], any_leaf[i])
        for i in each_row(count):
            most_weight[i] = pick(weight[i] > most_weight[i], weight[i], most_weight[i])
        for i in each_row(count):
            totals[i, output] = total[i]
    for i in each_row(count):
        main[i], choice[i] = pick(own[i] < 0, any_leaf[i], own[i]), best[i]
