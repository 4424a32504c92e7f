"""The `auto` method: one tree of a few rules, whose columns, kind of test and size are chosen by cross-validation."""

import math
from dataclasses import replace

import numpy as np

from apps.mining.auto.choice import Choice, choose_tree, list_styles
from apps.mining.auto.growth import Stops, put_first
from apps.mining.growth.classic import Progress
from apps.mining.options import TreeOptions
from apps.mining.prediction import weigh_leaves
from apps.mining.preparation.folds import deal_folds, number_groups
from apps.mining.reducts import ReductOptions, find_reduct
from apps.mining.table import Table
from apps.mining.trees.stored import Node, Split, Tree, assemble, most_likely

MOST_RULES = 16
MIN_LEAF = 10  # a rule about fewer students says more about them than about the marks
MOST_ROWS = 15_000  # so few rules learn nothing more from a larger table
LEAST_GROUPS = 20  # in a sample
FOLDS, FOLDS_IF_SMALL, SMALL_ROWS = 3, 5, 1000


def grow(
    table: Table, options: TreeOptions, progress: Progress | None = None, groups: np.ndarray | None = None
) -> Tree:
    """Rows with the same value in `groups`, such as one student's terms, are held out together."""
    groups = None if groups is None else number_groups(groups)
    counts = table.target.counts()[:-1]
    units = len(table) if groups is None else int(groups.max()) + 1
    choice = None
    if table.columns and units > 1 and np.count_nonzero(counts) > 1 and options.max_depth != 0:
        choice = _choose(table, options, progress or (lambda share: None), groups, units)
    if choice is None:
        return assemble(table.classes, Node(counts))
    tree = assemble(table.classes, _nest(choice))
    return _answer_as_counted(tree if choice.rows == len(table) else _recount(tree, table))


def _choose(
    table: Table, options: TreeOptions, progress: Progress, groups: np.ndarray | None, units: int
) -> Choice | None:
    def take(rows: np.ndarray) -> tuple[Table, np.ndarray | None]:
        return table.take(rows), None if groups is None else groups[rows]

    if (parts := min(math.ceil(len(table) / MOST_ROWS), units // LEAST_GROUPS)) > 1:
        table, groups = take(np.flatnonzero(deal_folds(table, parts, groups, seed=1) == 0))
    folds = deal_folds(table, FOLDS_IF_SMALL if len(table) < SMALL_ROWS else FOLDS, groups)
    # Sums of fractions depend on their order, so the rows are put in an order of their own.
    order = np.lexsort([*(column.codes for column in table.columns), table.y, folds])
    (table, groups), folds = take(order), folds[order]

    stops = Stops(
        leaves=MOST_RULES,
        depth=min(options.max_depth or MOST_RULES, MOST_RULES),
        purity=float(options.stopping_purity()),
        min_leaf=float(options.min_leaf or np.clip(len(table) // 20, 2, MIN_LEAF)),
        min_weight=float(options.least_weight(len(table))),
    )
    reduct = table.names if options.reduct else find_reduct(table, ReductOptions(), groups).attributes
    return choose_tree(table, list_styles(table.names, reduct), folds, groups, stops, progress)


def _nest(choice: Choice) -> Node:
    """Undo the splits, the last first, to join the leaves into a tree."""
    growth, menu = choice.growth, choice.menu
    shares = growth.weights.sum(axis=0) / choice.rows
    probabilities = shares + choice.trust * (growth.probabilities - shares)
    nodes = [Node(weights, probabilities=own) for weights, own in zip(growth.weights, probabilities, strict=True)]
    for leaf, feature, test in growth.splits[::-1]:
        passing, failing, nominal = nodes.pop(), nodes[leaf], menu.nominal[feature]
        nodes[leaf] = Node(
            np.add(failing.weights, passing.weights),
            Split.ONE_VALUE if nominal else Split.THRESHOLD,
            choice.features[feature],
            menu.threshold[feature, test],
            menu.ramp[feature, test],
            (passing, failing) if nominal else (failing, passing),
        )
    return nodes[0]


def _recount(tree: Tree, table: Table) -> Tree:
    """A tree that was learned from a sample, with the whole table's rows in its nodes."""
    weights = np.zeros_like(tree.weights)
    for part, at_leaves in weigh_leaves(tree, table):
        # Whole multiples of a power of two add up exactly, in any order.
        reached = np.rint(at_leaves.T * 2**24) / 2**24
        weights[tree.leaves] += [np.bincount(table.y[part], shares, len(tree.classes)) for shares in reached]
    weights = tree.add_up(weights)
    weights[0] = table.target.counts()[:-1]
    return replace(tree, weights=weights)


def _answer_as_counted(tree: Tree) -> Tree:
    """Pulling towards the class shares, or counting more rows, may have put another class ahead in a close leaf."""
    probabilities = tree.probabilities.copy()
    for leaf, answer in zip(tree.leaves, most_likely(tree.weights / tree.rows[:, None])[tree.leaves], strict=True):
        put_first(probabilities[leaf], answer)
    return replace(tree, smoothed=probabilities)
