"""Blocks: the rows that a test, or equal values in some columns, keep together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import ArrayLike

from apps.mining.kernels.scans import membership
from apps.mining.table import CodedColumn, Table
from apps.mining.trees.stored import Tree
from apps.modeling.display.wording import SET_NAMES
from apps.ui.components import number, percent

LEAST_SHARE = 1e-9


@dataclass(frozen=True, eq=False)
class Block:
    name: str
    table: Table
    shares: np.ndarray  # (rows,) how much of each row is in it: less than 1 in a fuzzy set, or under a missing value

    @property
    def size(self) -> float:
        return float(self.shares.sum())

    @property
    def answers(self) -> dict[str, float]:
        """The weight of each class that occurs."""
        weights = np.bincount(self.table.y, self.shares).tolist()
        return {name: weight for name, weight in zip(self.table.classes, weights, strict=False) if weight > LEAST_SHARE}

    @property
    def answer_counts(self) -> str:
        return "; ".join(f"{name}: {number(weight, 4)}" for name, weight in self.answers.items())

    @property
    def members(self) -> str:
        """Its rows, numbered from 1."""
        rows = ((row, share) for row, share in enumerate(self.shares.tolist(), start=1) if share > LEAST_SHARE)
        listed = (str(row) if share == 1 else f"{row} ({percent(share, 1)})" for row, share in rows)
        return f"{{{', '.join(listed)}}}"


def split_by_test(whole: Block, column: CodedColumn, threshold: float | None, tree: Tree) -> list[Block]:
    """A block for each branch that has rows. A row with no value is in none."""
    branches = _list_branches(column, threshold, tree)
    blocks = (Block(name, whole.table, whole.shares * np.append(own, 0)[column.codes]) for name, own in branches)
    return [block for block in blocks if block.size > LEAST_SHARE]


def split_by_values(table: Table, names: Sequence[str]) -> list[Block]:
    """The rows that are equal in these columns, in which a missing value is a value like any other."""
    columns = [show_cells(table.column(name)) for name in names]
    keys = [tuple(cells[row] for cells in columns) for row in range(len(table))]
    return [Block(" · ".join(key), table, np.array([float(own == key) for own in keys])) for key in dict.fromkeys(keys)]


def show_cells(column: CodedColumn) -> list[str]:
    values = [value if column.nominal else number(value, 9) for value in column.values.tolist()]
    return np.array([*values, _("not known")], object)[column.codes].tolist()


def _list_branches(column: CodedColumn, threshold: float | None, tree: Tree) -> Iterator[tuple[str, ArrayLike]]:
    """Each branch's name, and how far each of the column's values takes it."""
    if column.nominal:
        yield from zip(column.values, np.eye(len(column.values)), strict=True)
    elif threshold is not None:
        is_low = column.values <= threshold if tree.equal_goes_low else column.values < threshold
        for sign, own in zip("≤>" if tree.equal_goes_low else "<≥", (is_low, ~is_low), strict=True):
            yield f"{sign} {number(threshold, 9)}", own
    else:
        for each in next(feature.fuzzy_sets for feature in tree.features if feature.name == column.name):
            degrees = [membership(value, np.array(each.edges)) for value in column.values]
            yield str(SET_NAMES.get(each.name, each.name)), degrees
