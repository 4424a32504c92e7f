"""What is known of groups' marks, on a scale of 0 to 10, and what follows from it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from apps.comparison.marks.bands import Bands, Bools, Floats, Ints
from apps.comparison.marks.small_groups import COMPLETE
from apps.core.marks import DECIMALS, TOP_MARK

_Z = 1.959964  # 95% of a normal distribution lies within this many standard deviations
Number = TypeVar("Number", float, Floats)


class Figure(NamedTuple):
    """One cell of `FigureTable`, to be shown."""

    students: int
    upload: int
    schools: int
    mean: float
    deviation: float
    margin: float  # half the width of the mean's 95% interval
    low: float
    high: float

    @property
    def interval(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def is_complete(self) -> bool:
        return self.upload == COMPLETE


@dataclass
class FigureTable:
    """Tables with a row for each school or one for a total, and a column for each subject or period."""

    students: Ints  # 0 where there is no figure
    total: Floats
    squares: Floats
    people: Ints  # Where subjects are taken together, `students` counts marks, and this many people at least had them.
    schools: Ints
    upload: Ints  # in percent; 0 is partial, with no figure
    marked: Ints  # with those who have a word for a mark; never shown, and 0 where `upload` needs no judging
    is_from_list: Bools  # the department uploaded these marks itself
    bands: Bands | None = None

    @classmethod
    def of_sums(cls, students: Ints, total: Floats, squares: Floats, **more: Any) -> "FigureTable":
        """By default, each is one school's complete upload."""
        zeros = np.zeros_like(students)
        usual = cls(students, total, squares, students, np.sign(students), zeros + COMPLETE, zeros, zeros > 0)
        return replace(usual, **more)

    @property
    def exist(self) -> Bools:
        return self.students > 0

    @property
    def is_complete(self) -> Bools:
        return np.asarray(self.exist & (self.upload == COMPLETE))

    @cached_property
    def mean(self) -> Floats:
        """NaN where there is no figure, as are the three that follow."""
        return self.total / self._divisor

    @cached_property
    def deviation(self) -> Floats:
        return np.sqrt(np.maximum(self.squares - self.total**2 / self._divisor, 0) / (self._divisor - 1))

    @cached_property
    def margin(self) -> Floats:
        people = np.where(self.exist, self.people, np.nan)
        return students_t(people - 1) * self.deviation / np.sqrt(people)

    @cached_property
    def interval(self) -> Floats:
        """The table of its lower ends, and that of its upper ends."""
        return np.clip([self.mean - self.margin, self.mean + self.margin], 0, TOP_MARK)

    @cached_property
    def share_passed(self) -> tuple[NDArray[np.str_], Floats]:
        assert self.bands
        return self.bands.share_passed(self.schools)

    def at(self, row: int, column: int) -> Figure | None:
        if not (students := self.students.item(row, column)):
            return None
        counts = students, self.upload.item(row, column), self.schools.item(row, column)
        return Figure._make((*counts, *self._measures[row, column].tolist()))

    def take(self, columns: list[int], kept: Bools | bool = True) -> "FigureTable":
        """Only these columns, without bands, and with nothing left in the rows that are not `kept`."""
        tables = (getattr(self, name) for name in self.__dataclass_fields__ if name != "bands")
        return FigureTable(*(table[:, columns] * kept for table in tables))

    def pool(self, included: Bools, *, is_whole_province: bool) -> "FigureTable":
        """One row, with the included schools' students as one group in each column."""
        included = included & self.exist
        students, total, squares, people, schools = (
            (table * included).sum(axis=0, keepdims=True)
            for table in (self.students, self.total, self.squares, self.people, self.schools)
        )
        bands = self.bands and self.bands.pool(included, self.is_from_list, is_whole_province=is_whole_province)
        return FigureTable.of_sums(students, total, squares, people=people, schools=schools, bands=bands)

    def join_subjects(self) -> "FigureTable":
        """One column, of all a school's marks. Its interval counts each student once, since their marks are alike."""
        return FigureTable.of_sums(
            *(table.sum(axis=1, keepdims=True) for table in (self.students, self.total, self.squares)),
            people=self.students.max(axis=1, keepdims=True),
            upload=self.upload.min(axis=1, keepdims=True),
            is_from_list=(self.is_from_list | ~self.exist).all(axis=1, keepdims=True),
        )

    @cached_property
    def _divisor(self) -> Floats:
        return np.where(self.exist, self.students, np.nan)

    @cached_property
    def _measures(self) -> Floats:
        return np.dstack([self.mean, self.deviation, self.margin, *self.interval])


def side(difference: Number, margin: Number) -> Any:
    """1 if clearly above, -1 if clearly below, and 0 if chance could explain the difference."""
    return 1 * (difference > margin + 1e-9) - 1 * (-difference > margin + 1e-9)


def as_shown(values: Floats, decimals: int = DECIMALS) -> Floats:
    """`round_half_up` for a whole array."""
    billionths, step = np.rint(np.abs(values) * 1e9), 10.0 ** (9 - decimals)
    return np.asarray(np.copysign(np.floor(billionths / step + 0.5), values) / 10**decimals)


def rank(values: Floats) -> Ints:
    """Each one's place from 1, by the figure as it is shown, or 0 for NaN. Those that show the same share a place."""
    shown = -as_shown(values)
    return np.where(np.isnan(shown), 0, np.searchsorted(np.sort(shown), shown) + 1)


def students_t(freedom: Floats) -> Floats:
    """For a 95% interval. The Cornish-Fisher series spares the web process SciPy."""
    return _Z + (2.372272 + (2.822499 + 2.555850 / freedom) / freedom) / freedom
