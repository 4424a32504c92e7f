"""The methods id3, c45, rough and fuzzy: from a coded table to the stored tree."""

from collections.abc import Callable
from statistics import NormalDist
from typing import Any

import numpy as np

from apps.mining.growth import kernel_arrays
from apps.mining.growth.fuzzy_sets import choose_fuzzy_sets
from apps.mining.kernels import Kernel, rows
from apps.mining.kernels import grow as growing
from apps.mining.kernels import prune as pruning
from apps.mining.kernels.grow import DEEPEST, NODES, PENDING, SETTLED, Growth
from apps.mining.methods import METHODS
from apps.mining.options import TreeOptions
from apps.mining.preparation.folds import hash_rows
from apps.mining.table import CodedColumn, Table
from apps.mining.trees.features import Feature, FeatureKind
from apps.mining.trees.stored import Split, Tree

# Called with the share of the work that is done. It may raise, to cancel.
Progress = Callable[[float], None]

# Each missing value on its way doubles a row's pieces, so that their number outgrows the table. With more gaps than
# this, a piece under LEAST_SHARED of a row is no longer divided.
MANY_GAPS = 100_000
LEAST_SHARED = 1 / 32
# Plain Python grows a tree on a textbook's table long before Numba could load, let alone compile.
FEW_CELLS = 150


def grow(table: Table, options: TreeOptions, progress: Progress | None, groups: np.ndarray | None) -> Tree:
    """These methods hold no rows out, and so have no use for `groups`."""
    fuzzy_sets = choose_fuzzy_sets(table, options) if METHODS[options.method].has_fuzzy_sets else {}
    grown = _grow_nodes(table, options, fuzzy_sets, progress)
    return _store(table, *grown, fuzzy_sets, equal_goes_low=options.method == "c45")


def _grow_nodes(
    table: Table, options: TreeOptions, fuzzy_sets: kernel_arrays.FuzzySets, progress: Progress | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The nodes, their weights and their thresholds. The kernels' other arrays are freed before the tree is stored."""
    codes, classes = _lay_rows(table)
    counts = kernel_arrays.lay_counts(codes, len(table.classes))
    scoring = kernel_arrays.lay_scoring(table, codes, options.method, fuzzy_sets)
    settings = kernel_arrays.lay_settings(options, len(table))
    growth = kernel_arrays.lay_growth(classes, codes, scoring.corners.shape[1])
    state, spare = growth.state, len(growth.bounds)
    while state[PENDING]:
        growth = kernel_arrays.make_room(growth, state[NODES] + spare, state[PENDING] + spare)
        with np.errstate(over="ignore"):  # uncompiled, setting a word's top bit counts as an overflow
            _pick(growing.grow, table)(codes, counts, scoring, settings, growth)
        if progress:
            progress(min(float(state[SETTLED]) / rows.UNIT / len(table), 1.0))
    growth = growth._replace(nodes=growth.nodes[: state[NODES]], weights=growth.weights[: state[NODES]])

    unordered = codes.nominal | (scoring.set_count > 0)
    thresholds = _place_thresholds(table, growth.nodes, unordered, options.method == "c45")
    if METHODS[options.method].prunes:
        _pick(pruning.collapse, table)(growth.nodes, growth.weights, np.empty(len(growth.nodes)))
        if options.prune:
            _prune(table, codes, growth, options.confidence, progress)
    return growth.nodes, growth.weights, thresholds


def _pick(kernel: Kernel, table: Table) -> Callable[..., Any]:
    return kernel if len(table) * len(table.columns) > FEW_CELLS else kernel.for_rows(len(table))


def _lay_rows(table: Table) -> tuple[rows.Codes, CodedColumn]:
    if sum(np.count_nonzero(column.codes == column.missing) for column in table.columns) <= MANY_GAPS:
        return kernel_arrays.lay_codes(table), table.target
    # A piece's branch is drawn by its row's number, which must therefore follow from the row's content.
    table = table.take(np.argsort(hash_rows(table)))
    return kernel_arrays.lay_codes(table, LEAST_SHARED), table.target


def place_between(
    values: np.ndarray, low_codes: np.ndarray, high_codes: np.ndarray, on_values: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Thresholds midway between pairs of values or, as in C4.5, on the column's last value up to there.

    Also returns the last code that a training row may have on the low side.
    """
    low, high = values[low_codes], values[high_codes]
    middle = low / 2 + high / 2
    if on_values:
        last = np.searchsorted(values, middle + (high - middle) * 1e-9, side="right") - 1
        last = np.maximum(np.minimum(last, high_codes - 1), low_codes)
        return values[last], last
    with np.errstate(over="ignore"):
        tidy = middle.round(10)  # 6.45, not 6.449999999999999
    return np.where((low < tidy) & (tidy < high), tidy, np.where(low < middle, middle, high)), low_codes


def _place_thresholds(table: Table, nodes: np.ndarray, unordered: np.ndarray, on_values: bool) -> np.ndarray:
    """Each node's threshold. Its LOW becomes the low side's last code, and HIGH its place in the result."""
    thresholds = np.zeros(len(nodes))
    tested = nodes[:, rows.COLUMN].copy()
    for at in np.flatnonzero(np.bincount(tested + 1, minlength=len(unordered) + 1)[1:] * ~unordered):
        own, values = np.flatnonzero(tested == at), table.columns[at].values
        thresholds[own], last_low = place_between(values, nodes[own, rows.LOW], nodes[own, rows.HIGH], on_values)
        nodes[own, rows.LOW] = last_low
    nodes[:, rows.HIGH] = np.arange(len(nodes))
    return thresholds


def _prune(table: Table, codes: rows.Codes, growth: Growth, confidence: float, progress: Progress | None) -> None:
    nodes = len(growth.nodes)
    work = pruning.Pruning(
        confidence=float(confidence),
        z=NormalDist().inv_cdf(1 - confidence),
        errors=np.empty(nodes),
        gaps=np.empty(nodes, bool),
        ranges=np.empty((nodes, 2), np.int64),
        totals=np.empty(growth.weights.shape[1], np.int64),
    )
    tasks = min(nodes, (growth.state[DEEPEST] + 1) * len(growth.bounds)) + len(growth.bounds)
    kernel_arrays.start_at_root(growth, len(table))
    while growth.state[PENDING]:
        growth = kernel_arrays.make_room(growth, nodes, tasks)
        _pick(pruning.prune, table)(codes, growth, work)
        if progress:
            progress(1.0)


def _store(
    table: Table,
    grown: np.ndarray,
    weights: np.ndarray,
    thresholds: np.ndarray,
    fuzzy_sets: kernel_arrays.FuzzySets,
    *,
    equal_goes_low: bool,
) -> Tree:
    order = np.empty(len(grown), np.int32)
    order = order[: _pick(growing.number_by_level, table)(grown, order)]
    nodes = grown.take(order, axis=0)
    features = tuple(
        Feature(
            FeatureKind.COLUMN,
            (column.name,),
            labels=tuple(column.values) if column.nominal else (),
            fuzzy_sets=fuzzy_sets.get(column.name, ()),
        )
        for column in table.columns
    )
    splits = [Split.VALUES if one.labels else Split.FUZZY if one.fuzzy_sets else Split.THRESHOLD for one in features]
    tests = nodes[:, rows.CHILD_COUNT] > 0
    feature = np.where(tests, nodes[:, rows.COLUMN], -1)
    return Tree(
        classes=table.classes,
        features=features,
        split=np.array([*splits, Split.LEAF], np.int8)[feature],
        feature=feature,
        threshold=np.where(tests, thresholds[nodes[:, rows.HIGH]], 0.0),
        ramp=np.zeros(len(nodes)),
        child_count=nodes[:, rows.CHILD_COUNT],
        branch=nodes[:, rows.BRANCH],
        weights=weights.take(order, axis=0),
        equal_goes_low=equal_goes_low,
    )
