"""The working at a node: how every attribute scores there, recomputed by the code that grew the tree."""

from dataclasses import dataclass, replace

import numpy as np

from apps.mining.fitting import Model
from apps.mining.growth import kernel_arrays
from apps.mining.growth.classic import place_between
from apps.mining.kernels import INTERPRETED_ROWS
from apps.mining.kernels import rows as entry
from apps.mining.kernels import scans as field
from apps.mining.kernels.grow import score_node
from apps.mining.options import TreeOptions
from apps.mining.prediction import reach
from apps.mining.table import Table
from apps.mining.trees.stored import Split, Tree


@dataclass(frozen=True)
class AttributeScore:
    """A figure is None where the attribute offers no test, or where its test is not measured that way."""

    name: str
    chosen: bool = False
    usable: bool = False  # whether the method's stops allow its test here
    threshold: float | None = None  # a numeric attribute's best
    gain: float | None = None  # in bits; for c45's thresholds, after the MDL correction
    gain_ratio: float | None = None
    positive_region: float | None = None  # the rows that would be in branches of one class
    conflicts: float | None = None  # the pairs of rows of different classes that would stay together


@dataclass(frozen=True)
class NodeWorking:
    rows: float
    class_weights: dict[str, float]
    entropy: float
    conflicts: float
    attributes: tuple[AttributeScore, ...]  # in the table's order


def working_at(model: Model, table: Table, node: int) -> NodeWorking:
    """`table` is the one that the model learned from. Methods with their own way of scoring are shown as id3."""
    tree, table = model.tree, table.select(model.kept)
    method = model.options.method if model.options.method in kernel_arrays.METHOD_CODES else "id3"
    weights = np.rint(reach(tree, table, node) * entry.UNIT).astype(np.int64)
    totals = np.bincount(table.y, weights, len(table.classes)) / entry.UNIT
    shares = totals[totals > 0] / totals.sum()
    conflicts = float(totals.sum() ** 2 - totals @ totals) / 2
    by_entropy, by_conflicts = (
        _score(tree, table, replace(model.options, method=name), node, weights)
        for name in ("id3" if method == "rough" else method, "rough")
    )
    tested, attributes = tree.tested(node), []
    for column, bits, pairs in zip(table.columns, by_entropy, by_conflicts, strict=True):
        own = pairs if method == "rough" else bits
        score = AttributeScore(column.name, bool(tested and tested.name == column.name), bool(own[field.USABLE]))
        is_threshold = not column.nominal and method != "fuzzy"
        if own[field.CHOICES] + own[field.TOO_SMALL] > (0 if is_threshold else 1):
            if is_threshold:
                low, high = own[[[field.LOW_CODE], [field.HIGH_CODE]]].astype(np.intp)
                score = replace(score, threshold=float(place_between(column.values, low, high, method == "c45")[0][0]))
            # The two measures would put a threshold in different places, so only the method's own is given.
            if column.nominal or method != "rough":
                ratio = float(bits[field.RATIO]) if column.nominal or is_threshold else None
                score = replace(score, gain=float(bits[field.GAIN]), gain_ratio=ratio)
            if column.nominal or method == "rough":
                left = max(conflicts - float(pairs[field.GAIN]), 0.0)
                score = replace(score, positive_region=float(pairs[field.POSITIVE]), conflicts=left)
        attributes.append(score)
    return NodeWorking(
        rows=float(totals.sum()),
        class_weights=dict(zip(table.classes, totals.tolist(), strict=True)),
        entropy=float(shares @ np.log2(1 / shares)),
        conflicts=conflicts,
        attributes=tuple(attributes),
    )


def _score(tree: Tree, table: Table, options: TreeOptions, node: int, weights: np.ndarray) -> np.ndarray:
    """(columns, SCORE_FIELDS) over the rows that have weight."""
    fuzzy_sets = {one.name: one.fuzzy_sets for one in tree.features} if options.method == "fuzzy" else {}
    codes = kernel_arrays.lay_codes(table)
    counts = kernel_arrays.lay_counts(codes, len(table.classes))
    scoring = kernel_arrays.lay_scoring(table, codes, options.method, fuzzy_sets)
    for above in tree.path(node)[:-1]:
        if tree.split[above] == Split.FUZZY:
            scoring.spent[tree.feature[above]] = 1
    growth = kernel_arrays.lay_growth(table.target, codes, 0)
    here = np.flatnonzero(weights)
    growth.entries[: len(here)] = growth.entries[here] - entry.UNIT + weights[here]
    if len(here):
        settings = kernel_arrays.lay_settings(options, len(table))
        # A page asks for this once, so it is seldom worth compiling.
        kernel = score_node if len(here) > INTERPRETED_ROWS else score_node.interpreted
        kernel(codes, counts, scoring, settings, growth, len(here))
    return scoring.scores
