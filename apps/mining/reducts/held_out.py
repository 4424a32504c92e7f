"""The default approximate reduct: the attributes that help to foretell rows which were left out of the counts.

Conflicts reward any attribute that splits blocks evenly. Here each row is instead predicted from the other rows of its
block, shrunk towards the prediction of the block that it was split from. Leaving out one row (or one group) at a time
needs no folds, so the result has no seed and cannot depend on the order of the rows.
"""

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy import uint64

from apps.mining.kernels import helper, kernel
from apps.mining.preparation.folds import number_groups
from apps.mining.reducts.greedy import Search

PRIOR_ROWS_PER_CLASS = (1.0, 4.0, 16.0)  # how far a block leans on its parent; each step takes the best
LEAST_HELP = 0.002  # as a share of the bits with no attribute
FEW_CANDIDATES = 12  # the best of more than these must help by more than one standard error, as luck has more tries
LEAST_UNITS = 50  # rows or groups; with fewer, one standard error hides even a column that decides the class
TIE = 1e-6


class Blocks(NamedTuple):
    """Every array has the rows in one order: block after block, and within a block group after group."""

    rows: np.ndarray  # positions in the table
    classes: np.ndarray
    block: np.ndarray  # equal within a block, and different between neighbouring ones
    group: np.ndarray  # empty if each row is held out alone
    chance: np.ndarray  # the probability that the other rows give to the row's class
    class_count: int
    bits: float  # the mean surprise


def is_too_small(rows: int, groups: np.ndarray | None) -> bool:
    return (rows if groups is None else int(number_groups(groups).max()) + 1) < LEAST_UNITS


def choose_attributes(columns: Sequence[np.ndarray], classes: np.ndarray, groups: np.ndarray | None) -> Search:
    constant = np.zeros(len(classes), np.uint8)
    root = current = _start(classes, groups, constant)
    least_help = max(LEAST_HELP * root.bits, TIE)
    search, candidates = Search(root.bits, root.bits), np.arange(len(columns))
    while len(candidates):
        bits = np.array([_foretell(current, columns[candidate]).bits for candidate in candidates.tolist()])
        best = int(np.argmax(bits <= bits.min() + TIE))
        # Any split, even one that divides nothing, counts the rows again and so undoes some shrinking. An attribute is
        # therefore judged against a split by a constant.
        idle, trial = _foretell(current, constant), _foretell(current, columns[candidates[best]])
        luck = _standard_error(trial, idle) * max(1, math.log(len(candidates), FEW_CANDIDATES))
        if min(idle.bits, search.end) - trial.bits <= max(least_help, luck):
            search.add(candidates, bits, None)
            break
        search.add(candidates, bits, best)
        current = _regroup(trial, columns[candidates[best]])
        candidates = np.delete(candidates, best)

    def score_if_enough(others: list[int], _: int) -> float | None:
        without = reduce(lambda blocks, at: _regroup(_foretell(blocks, columns[at]), columns[at]), others, root)
        return without.bits if without.bits <= search.end + least_help else None

    search.drop_unnecessary(score_if_enough)
    return search


def _start(classes: np.ndarray, groups: np.ndarray | None, constant: np.ndarray) -> Blocks:
    rows, group, k = np.arange(len(classes), dtype=np.uint32), np.empty(0, np.uint32), int(classes.max()) + 1
    if groups is not None:
        group = number_groups(groups).astype(np.uint32)
        rows = np.argsort(group).astype(np.uint32)
        group = group[rows]
    even = np.full(len(rows), 1 / k)
    blocks = Blocks(rows, classes[rows].astype(np.uint8), np.zeros(len(rows), np.uint32), group, even, k, 0.0)
    return _foretell(blocks, constant)


def _foretell(blocks: Blocks, codes: np.ndarray) -> Blocks:
    """The same blocks, with the chances and bits that a split by this column would give."""
    chance, bits = _foretell_rows(blocks, codes)
    return blocks._replace(chance=chance, bits=round(bits, 6))


def _regroup(blocks: Blocks, codes: np.ndarray) -> Blocks:
    """Split the blocks. A stable sort by the column alone keeps each new block, and each group in it, together."""
    values = codes.take(blocks.rows)
    order = np.argsort(values, kind="stable")
    values, block = values.take(order), blocks.block.take(order)
    first = np.append(True, (values[1:] != values[:-1]) | (block[1:] != block[:-1]))
    return blocks._replace(
        rows=blocks.rows.take(order),
        classes=blocks.classes.take(order),
        block=np.cumsum(first, dtype=np.uint32),
        group=blocks.group.take(order) if len(blocks.group) else blocks.group,
        chance=blocks.chance.take(order),
    )


def _standard_error(trial: Blocks, idle: Blocks) -> float:
    """Of the difference in bits."""
    gains = np.log2(trial.chance / idle.chance) - (idle.bits - trial.bits)
    return math.sqrt(np.square(np.bincount(trial.group, gains) if len(trial.group) else gains).sum()) / len(gains)


@kernel(allocates=True)
def _foretell_rows(blocks: Blocks, codes: np.ndarray) -> tuple[np.ndarray, float]:
    rows, classes, block, group, before, k, _ = blocks
    count, one, grouped = uint64(len(rows)), uint64(1), len(group) > 0
    values = np.empty(len(rows), np.uint32)
    for i in range(count):
        values[i] = codes[rows[i]]
    size = int(values.max()) + 1
    totals, cells = np.zeros(size, np.int32), np.zeros((size, k), np.int32)
    others, alike = np.empty(len(rows), np.int32), np.empty(len(rows), np.int32)

    def tally(start: uint64, end: uint64, by: int) -> None:
        for i in range(start, end):
            totals[values[i]] += by
            cells[values[i], classes[i]] += by

    def run_end(labels: np.ndarray, start: uint64, limit: uint64) -> uint64:
        end = start + one
        while end < limit and labels[end] == labels[start]:
            end += one
        return end

    start = uint64(0)
    while start < count:
        end = run_end(block, start, count)
        tally(start, end, 1)
        first = start
        while first < end:
            # A group is taken out of the counts while it is read; for a lone row, subtracting one does the same.
            last = run_end(group, first, end) if grouped else end
            if grouped:
                tally(first, last, -1)
            for i in range(first, last):
                others[i], alike[i] = totals[values[i]] - (not grouped), cells[values[i], classes[i]] - (not grouped)
            if grouped:
                tally(first, last, 1)
            first = last
        for i in range(start, end):
            totals[values[i]] = cells[values[i], classes[i]] = 0
        start = end

    best, least = before, np.inf
    for prior in PRIOR_ROWS_PER_CLASS:
        chance = np.empty(len(rows))
        for i in range(count):
            chance[i] = (alike[i] + prior * k * before[i]) / (others[i] + prior * k)
        bits = _sum_surprise(chance) / len(rows)
        if bits < least - TIE:
            best, least = chance, bits
    return best, least


@helper
def _sum_surprise(chances: np.ndarray) -> float:
    """One logarithm of a long product costs far less than one for each row."""
    bits, product = 0.0, 1.0
    for chance in chances:
        product *= chance
        if product < 1e-150:
            bits, product = bits - math.log2(max(product, 1e-300)), 1.0
    return bits - math.log2(product)
