"""Students in the official bands of marks, with each band that is too small joined to a neighbour."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from apps.comparison.marks.small_groups import FEWEST
from apps.core.marks import BAND_EDGES, LEVELS, PASS_MARK

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

BANDS = len(LEVELS)
PASS_CUT = BAND_EDGES.index(PASS_MARK)
CUTS = (PASS_CUT, *(cut for cut in range(1, BANDS) if cut != PASS_CUT))  # the most wanted first


class Band(NamedTuple):
    """The students from BAND_EDGES[start] up to BAND_EDGES[stop]."""

    start: int
    stop: int
    students: int


@dataclass
class Bands:
    """Of a table of figures. `below` and `is_cut` have such a table for each of BAND_EDGES."""

    below: Ints  # students under the edge; shown only where it `is_cut`
    is_cut: Bools
    is_exact: Bools  # `below` is known at every edge, as it is not of an aggregates file or a total
    least_passed: Ints | int = 0  # of a total, by what its schools show

    @classmethod
    def join_small(cls, counts: Ints) -> "Bands":
        """From a table for each band."""
        below = np.concatenate([np.zeros_like(counts[:1]), counts.cumsum(axis=0)])
        is_cut = _uncut(below)
        for cut in CUTS:
            is_cut[cut] = _split(below, is_cut, cut).min(axis=0) >= FEWEST
        return cls(below, is_cut, below[-1] > 0)

    def add_joined(self, cells: Iterable[tuple[int, int, list[list[int]]]]) -> None:
        """Fill empty cells from aggregates files. Each has its row, its column and its `Band`s."""
        bands = [(row, column, *band) for row, column, own in cells for band in own]
        rows, columns, starts, stops, students = np.array(bands, int).reshape(-1, 5).T
        added = np.zeros_like(self.below)
        added[starts + 1, rows, columns] = students
        self.below += added.cumsum(axis=0)
        self.is_cut[stops, rows, columns] = True

    def pool(self, included: Bools, is_open: Bools, *, is_whole_province: bool) -> "Bands":
        """Each column's exact bands, cut only where taking away each school's own would leave no small group.

        Only the whole province may be cut where a school is not: two filters could differ by that one school.
        Marks that are `is_open` to the department anyway hold no cut back.
        """
        rows = included.any(axis=1)
        own, own_cuts, is_exact = (self.below * included)[:, rows], self.is_cut[:, rows], self.is_exact[rows]
        below, is_guarded = own.sum(axis=1, keepdims=True), (included & ~is_open)[rows]
        is_cut = _uncut(below)
        for cut in CUTS:
            across = is_guarded & ~own_cuts[cut]
            may_cut = ~across.any(axis=0)
            if is_whole_province:
                left = (_split(own, own_cuts | is_cut, cut) * across).sum(axis=1)
                may_cut |= (left.min(axis=0) >= FEWEST) & ~(across & ~is_exact).any(axis=0)
            is_cut[cut] = may_cut & (_split(below, is_cut, cut).min(axis=0) >= FEWEST)
        in_higher_bands = ((below[-1] - below) * is_cut)[PASS_CUT:].max(axis=0)
        least_passed = np.maximum(in_higher_bands, (self._surely_passed * included).sum(axis=0))
        return Bands(below, is_cut, np.zeros_like(is_cut[0]), least_passed)

    def at(self, row: int, column: int) -> list[Band]:
        below, is_cut = self.below[:, row, column].tolist(), self.is_cut[:, row, column].tolist()
        edges = [edge for edge in range(BANDS + 1) if is_cut[edge] and below[-1]]
        return [Band(start, stop, below[stop] - below[start]) for start, stop in pairwise(edges)]

    def share_passed(self, schools: Ints) -> tuple[NDArray[np.str_], Floats]:
        """In percent, or NaN. Where too few are on one side of the pass mark it is a bound, with a sign before it."""
        students = np.where(self.below[-1], self.below[-1], np.nan)
        few, is_alone = np.ceil(100 * FEWEST / students), schools == 1
        cases: list[tuple[Any, str, Any]] = [
            (self.is_cut[PASS_CUT], "", 100 * (self._passed / students)),
            (np.greater(self.least_passed, 0), ">", np.ceil(100 * self.least_passed / students) - 1),
            (is_alone & self._has_few_failing, ">", 100 - few),
            (is_alone & self.is_exact, "<", few),
        ]
        conditions, signs, percents = zip(*cases, strict=True)
        sign, percent = np.select(conditions, signs, ""), np.select(conditions, percents, np.nan)
        says_nothing = (sign != "") & np.isin(percent, (0, 100))  # of exactly ten students
        return np.where(says_nothing, "", sign), np.where(says_nothing, np.nan, percent)

    @property
    def _passed(self) -> Ints:
        return np.asarray(self.below[-1] - self.below[PASS_CUT])

    @cached_property
    def _has_few_failing(self) -> Bools:
        by_bands = ~self.is_cut[1 : PASS_CUT + 1].any(axis=0) & self.is_cut[PASS_CUT + 1 : BANDS].any(axis=0)
        return np.where(self.is_exact, self.below[PASS_CUT] < FEWEST, by_bands)

    @cached_property
    def _surely_passed(self) -> Ints:
        """By what is shown of each school, so that a sum of these gives nothing away."""
        return np.where(self.is_cut[PASS_CUT], self._passed, (self.below[-1] - FEWEST) * self._has_few_failing)


def _uncut(below: Ints) -> Bools:
    is_cut = np.zeros(below.shape, bool)
    is_cut[[0, BANDS]] = True
    return is_cut


def _split(below: Ints, is_cut: Bools, cut: int) -> Ints:
    """How many students a new cut would leave in the band under it, and in the band over it."""
    start = (below[:cut] * is_cut[:cut]).max(axis=0)
    stop = np.where(is_cut[cut + 1 :], below[cut + 1 :], below[-1]).min(axis=0)
    return np.array([below[cut] - start, stop - below[cut]])
