"""The default approximate reduct: the attributes that help to foretell rows which were left out of the counts.

Conflicts reward any attribute that splits blocks evenly. Here each row is instead predicted from the other rows of its
block, shrunk towards the prediction of the block that it was split from. Leaving out one row (or one group) at a time
needs no folds, so the result has no seed and cannot depend on the order of the rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from apps.mining.reducts.greedy import Search

PRIOR_ROWS_PER_CLASS = (1, 4, 16)  # how far a block leans on its parent; each step takes the best
LEAST_HELP = 0.002  # as a share of the bits with no attribute
TIE = 1e-6


@dataclass(frozen=True, eq=False)
class Cells:
    """Rows that share a block, a class and a group are predicted alike, so each such cell is worked out once."""

    rows: np.ndarray  # (cells,) how many rows each holds
    parent: np.ndarray  # the cell that it was split from
    block: np.ndarray
    decision: np.ndarray
    group: np.ndarray | None
    chance: np.ndarray  # the probability that the other rows give to its class
    keys: np.ndarray  # (rows,) equal within a cell, and ascending with its number

    @cached_property
    def cell_of(self) -> np.ndarray:
        return _number(self.keys)

    @property
    def bits(self) -> float:
        return round(float(self.rows @ -np.log2(self.chance)) / len(self.keys), 9)


def choose_attributes(columns: Sequence[np.ndarray], classes: np.ndarray, groups: np.ndarray | None) -> Search:
    root = current = _start(classes, groups)
    least_help = max(LEAST_HELP * root.bits, TIE)
    # Any split, even one that divides nothing, counts the rows again and so undoes some shrinking. An attribute is
    # therefore judged against a split by this constant column.
    constant = np.zeros(len(classes), np.uint8)
    search, candidates = Search(root.bits, root.bits), np.arange(len(columns))
    while len(candidates):
        bits = np.array([_split(current, columns[candidate]).bits for candidate in candidates.tolist()])
        best = int(np.argmax(bits <= bits.min() + TIE))
        idle, current = _split(current, constant), _split(current, columns[candidates[best]])
        if min(idle.bits, search.end) - current.bits <= max(least_help, _standard_error(current, idle)):
            search.add(candidates, bits, None)
            break
        search.add(candidates, bits, best)
        candidates = np.delete(candidates, best)

    def score_if_enough(others: list[int], _: int) -> float | None:
        without = reduce(_split, (columns[other] for other in others), root)
        return without.bits if without.bits <= search.end + least_help else None

    search.drop_unnecessary(score_if_enough)
    return search


def _start(classes: np.ndarray, groups: np.ndarray | None) -> Cells:
    k = int(classes.max()) + 1
    keys = classes.astype(np.int64)
    if groups is not None:
        keys += np.unique(groups, return_inverse=True)[1] * k
    distinct, rows = _count(keys)
    block, decision, group = np.zeros_like(rows), distinct % k, None if groups is None else distinct // k
    block_rows, class_rows = _count_others(rows, block, decision, group)
    return Cells(rows, block, block, decision, group, (class_rows + 1) / (block_rows + k), keys)


def _split(cells: Cells, codes: np.ndarray) -> Cells:
    size, k = int(codes.max()) + 1, int(cells.decision.max()) + 1
    keys = cells.cell_of * size
    keys += codes
    distinct, rows = _count(keys)
    parent, value = np.divmod(distinct, size)
    block, decision, before = _number(cells.block[parent] * size + value), cells.decision[parent], cells.chance[parent]
    group = None if cells.group is None else cells.group[parent]
    block_rows, class_rows = _count_others(rows, block, decision, group)
    chances = ((class_rows + prior * k * before) / (block_rows + prior * k) for prior in PRIOR_ROWS_PER_CLASS)
    return Cells(rows, parent, block, decision, group, max(chances, key=lambda chance: rows @ np.log2(chance)), keys)


def _standard_error(split: Cells, idle: Cells) -> float:
    """Of the difference in bits between two splits of the same cells, one of which divides nothing."""
    gains = np.log2(split.chance / idle.chance[split.parent]) - (idle.bits - split.bits)
    if split.group is None:
        return float(np.sqrt(split.rows @ gains**2)) / len(split.keys)
    return float(np.linalg.norm(np.bincount(split.group, split.rows * gains))) / len(split.keys)


def _count_others(
    rows: np.ndarray, block: np.ndarray, decision: np.ndarray, group: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, the rows of its block and those of its class there, less what is held out with one of its rows."""

    def total(by: np.ndarray) -> np.ndarray:
        together = _number(block * (int(by.max()) + 1) + by)
        return np.bincount(together, rows)[together]

    block_rows = np.bincount(block, rows)[block]
    if group is None:
        return block_rows - 1, rows - 1
    return block_rows - total(group), total(decision) - rows


def _count(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys, ascending, and how often each occurs."""
    if _are_sparse(keys):
        return np.unique(keys, return_counts=True)
    counts = np.bincount(keys)
    distinct = np.flatnonzero(counts)
    return distinct, counts[distinct]


def _number(keys: np.ndarray) -> np.ndarray:
    """Each key's rank among the distinct keys."""
    if _are_sparse(keys):
        return np.unique(keys, return_inverse=True)[1]
    return (np.cumsum(np.bincount(keys) > 0) - 1)[keys]


def _are_sparse(keys: np.ndarray) -> bool:
    return bool(keys.max() > 8 * len(keys))
