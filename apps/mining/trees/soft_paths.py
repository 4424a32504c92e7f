"""A tree with ramps, one-value tests or fuzzy sets, laid out for `kernels.blend`."""

from math import inf

import numpy as np

from apps.mining.kernels import blend as field
from apps.mining.kernels.bits import LANES
from apps.mining.kernels.blend import BlendBuffers, Plan
from apps.mining.trees.features import DECIMALS
from apps.mining.trees.stored import Split, Tree

Shapes = tuple[tuple[float, ...] | None, ...]  # the corners of each of a test's branches; None takes the rest


def is_blended(tree: Tree) -> bool:
    return bool(tree.ramp.any() or (tree.split >= Split.ONE_VALUE).any())


def lay_plan(tree: Tree, payoff: np.ndarray, predicted: np.ndarray, last: int | None = None) -> Plan:
    """For the whole tree, or only for the path to the node `last`, where rows then end."""
    tests: dict[tuple[int, Shapes], tuple[int, int, int]] = {}  # each with its place, and its branches' range
    steps, waiting, branches = [], [(0, 0, 0, 0)], 0
    path = None if last is None else set(tree.path(last))
    while waiting:
        steps.append(waiting.pop())
        node, depth, _, _ = steps[-1]
        if node != last and (children := tree.children(node)):
            shapes = _shapes_at(tree, node)
            test, first, end = tests.setdefault(
                (int(tree.feature[node]), shapes), (len(tests), branches, branches + len(shapes))
            )
            branches = max(branches, end)
            # The rest is listed last, but under a threshold it is the first child.
            order = range(first, end)[:: -1 if tree.split[node] == Split.THRESHOLD else 1]
            ways = [(child, depth + 1, test, branch) for child, branch in zip(children, order, strict=True)]
            waiting += [way for way in reversed(ways) if path is None or way[0] in path]
    sizes = np.ones(len(tree), np.int64)
    for node, *_ in steps[:0:-1]:
        sizes[tree.parent[node]] += sizes[node]
    rows = [(feature, first, end, shapes[-1] is None) for (feature, shapes), (_, first, end) in tests.items()]
    return Plan(
        tests=np.array(rows, np.int64).reshape(-1, field.TEST_FIELDS),
        corners=np.array([shape or (0,) * 4 for _, shapes in tests for shape in shapes], np.float64).reshape(-1, 4),
        steps=np.array([(*step, at + sizes[step[0]]) for at, step in enumerate(steps)], np.int64),
        share=tree.shares,
        payoff=np.pad(payoff, ((0, 0), (0, -payoff.shape[1] % LANES))),
        predicted=predicted.astype(np.int64),
    )


def lay_batch(plan: Plan, rows: int, outputs: int) -> BlendBuffers:
    depths = plan.steps[:, field.DEPTH].max() + 1
    return BlendBuffers(
        degrees=np.empty((len(plan.corners), rows)),
        unfit=np.zeros((len(plan.tests), rows)),
        counts=np.empty(depths, np.int64),
        rows=np.tile(np.arange(rows, dtype=np.uint32), (depths, 1)),
        weights=np.ones((depths, rows)),
        sums=_aligned_zeros(rows, plan.payoff.shape[1]),
        heaviest=np.zeros((outputs, rows)),
        leaders=np.zeros((5, rows)),
    )


def _aligned_zeros(rows: int, width: int) -> np.ndarray:
    """Each vector lies within one line of the processor's cache."""
    zeros = np.zeros(rows * width + LANES)
    return zeros[-(zeros.ctypes.data // zeros.itemsize) % LANES :][: rows * width].reshape(rows, width)


def _shapes_at(tree: Tree, node: int) -> Shapes:
    feature, threshold, ramp = tree.features[tree.feature[node]], float(tree.threshold[node]), float(tree.ramp[node])
    match tree.split[node]:
        case Split.THRESHOLD if ramp:
            low, high = round(threshold - ramp, DECIMALS), round(threshold + ramp, DECIMALS)
            return (low + feature.slack, high - feature.slack, inf, inf), None
        case Split.THRESHOLD:
            return (tree.least_high[node], tree.least_high[node], inf, inf), None
        case Split.ONE_VALUE:
            return (threshold,) * 4, None
        case Split.VALUES:
            return tuple((float(tree.branch[child]),) * 4 for child in tree.children(node))
    return tuple(fuzzy_set.edges for fuzzy_set in feature.fuzzy_sets)
