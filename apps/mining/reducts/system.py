"""A table made ready for rough sets: banded and packed."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from apps.mining.preparation.bands import apply_cuts, choose_cuts
from apps.mining.reducts.packing import Packed
from apps.mining.reducts.results import ReductOptions
from apps.mining.table import Table


class DecisionSystem:
    def __init__(self, table: Table, options: ReductOptions) -> None:
        table.check_decision()
        self.kind = options.kind
        self.ignored = table.identifiers()
        table = table.select(name for name in table.names if name not in self.ignored)
        own_cuts = {name: cuts for name, cuts in options.column_cuts.items() if name in table.names}
        self.cuts = choose_cuts(table, options.bands, own_cuts)
        self.table = apply_cuts(table, self.cuts)
        self.names = table.names
        self.columns = [column.codes for column in self.table.columns]

    @cached_property
    def packed(self) -> Packed:
        return Packed.from_codes(self.columns, self.table.y)

    @cached_property
    def to_discern(self) -> Packed:
        """The table whose conflicts a reduct of this kind must resolve.

        Keeping the positive region is the same as keeping all pairs once the rows outside it form one more class.
        """
        if self.kind == "pairs":
            return self.packed
        certain = self.packed.in_positive_region(self.packed.attributes)
        return Packed.from_codes(self.columns, np.where(certain, self.packed.classes, self.packed.class_count))

    def name(self, attributes: Iterable[int]) -> tuple[str, ...]:
        return tuple(self.names[attribute] for attribute in sorted(attributes))
