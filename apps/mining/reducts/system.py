"""A table made ready for rough sets: banded and packed. It turns attribute names into positions and back."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from apps.mining.preparation.bands import apply_cuts, choose_cuts
from apps.mining.reducts import exhaustive, greedy, held_out
from apps.mining.reducts.packing import Packed
from apps.mining.reducts.results import Approximation, Approximations, Measure, Reduct, ReductList, ReductOptions, Step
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

    def find_reduct(self, tolerance: float | str | None, groups: np.ndarray | None) -> Reduct:
        measure: Measure
        is_too_small = tolerance == "auto" and held_out.is_too_small(len(self.table), groups)
        if is_too_small:
            tolerance = None
        if isinstance(tolerance, str):
            measure, search = "held-out-bits", held_out.choose_attributes(self.columns, self.table.y, groups)
        elif self.kind == "pairs":
            measure, search = "conflicts", greedy.keep_pairs(self.packed, tolerance or 0)
        else:
            measure = "positive-region"
            search = greedy.keep_positive_region(self.to_discern, self.packed.class_count, tolerance or 0)
        steps = tuple(
            Step({self.names[a]: score for a, score in scores.items()}, None if best is None else self.names[best])
            for scores, best in search.steps
        )
        kept, dropped = self._name(search.kept), self._name(search.dropped)
        return Reduct(kept, measure, search.start, search.end, steps, dropped, self.cuts, self.ignored, is_too_small)

    def find_core(self) -> tuple[str, ...]:
        return self._name(exhaustive.find_core(self.to_discern))

    def find_all(self, limit: int) -> ReductList:
        found, complete = exhaustive.find_all(self.to_discern, limit)
        return ReductList(tuple(map(self._name, found)), complete)

    def find_smallest(self) -> ReductList:
        smallest, complete = exhaustive.find_smallest(self.to_discern)
        return ReductList((self._name(smallest),), complete)

    def approximate(self, names: Iterable[str] | None) -> Approximations:
        chosen = self.names if names is None else self.table.select(names).names
        attributes = [self.names.index(name) for name in chosen]
        blocks, certain = self.packed.label_blocks(attributes), self.packed.in_positive_region(attributes)
        classes = {}
        for code, label in enumerate(self.table.classes):
            members = self.table.y == code
            touched = np.bincount(blocks[members], minlength=len(blocks)) > 0
            classes[label] = Approximation(np.flatnonzero(members & certain), np.flatnonzero(touched[blocks]))
        return Approximations(classes, float(certain.mean()))

    def _name(self, attributes: Iterable[int]) -> tuple[str, ...]:
        return tuple(self.names[attribute] for attribute in sorted(attributes))
