"""What is known of a group's marks, on a scale of 0 to 10, and what follows from it."""

import math
from collections.abc import Collection, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from apps.core.marks import DECIMALS, OFFICIAL_CUTS, PASS_MARK, TOP_MARK, round_half_up

EDGES = (0, *(int(cut) if cut.is_integer() else cut for cut in OFFICIAL_CUTS), TOP_MARK)  # as files write them
PASS_CUT = EDGES.index(PASS_MARK)
COMPLETE = 100
_POOLED = attrgetter("students", "total", "squares", "people")
_JOINED = attrgetter("students", "total", "squares", "upload", "is_from_list")
_Z = 1.959964  # 95% of a normal distribution lies within this many standard deviations
Number = TypeVar("Number", float, NDArray[np.float64])


class Band(NamedTuple):
    """The students from EDGES[start] up to EDGES[stop]."""

    start: int
    stop: int
    students: int


class Figure(msgspec.Struct, gc=False):
    """A page makes thousands, and a struct is the quickest to make."""

    students: int
    total: float
    squares: float
    upload: int = COMPLETE  # in percent; 0 is partial, with no figure
    bands: tuple[Band, ...] = ()
    marked: int = 0  # with those who have a word for a mark; never shown, and 0 where `upload` needs no judging
    counts: Sequence[int] = ()  # in each official band; never shown, and unknown where the figure came in a file
    is_from_list: bool = False  # the department uploaded these marks itself
    schools: int = 1
    least_passed: int = 0  # of a total whose share at the pass mark is hidden
    # Where several subjects are taken together, `students` counts marks, and this many people at least had them.
    people: int = 0

    @property
    def mean(self) -> float:
        return self.total / self.students

    @property
    def deviation(self) -> float:
        return math.sqrt(max(self.squares - self.total**2 / self.students, 0) / (self.students - 1))

    @property
    def margin(self) -> float:
        """Half the width of the mean's 95% interval."""
        people = self.people or self.students
        return students_t(people - 1) * self.deviation / math.sqrt(people)

    @property
    def interval(self) -> tuple[float, float]:
        mean, margin = self.mean, self.margin
        return max(mean - margin, 0), min(mean + margin, TOP_MARK)

    @property
    def is_complete(self) -> bool:
        return self.upload == COMPLETE

    @property
    def share_passed(self) -> float | None:
        """At the pass mark or above. None where a joined band reaches across it."""
        passed = self.students
        for band in self.bands:
            if band.start == PASS_CUT:
                return passed / self.students
            passed -= band.students
        return None


def side(difference: float, margin: float) -> int:
    """1 if clearly above, -1 if clearly below, and 0 if chance could explain the difference."""
    return 0 if abs(difference) <= margin + 1e-9 else 1 if difference > 0 else -1


def pool(figures: Collection[Figure]) -> Figure | None:
    """Several schools' students as one group."""
    if not figures:
        return None
    students, totals, squares, people = zip(*map(_POOLED, figures), strict=True)
    return Figure(sum(students), sum(totals), sum(squares), schools=len(figures), people=sum(people))


def join_subjects(figures: Collection[Figure]) -> Figure:
    """All of one school's marks as one group. A student's marks are alike, so the interval counts each student once."""
    students, totals, squares, uploads, listed = zip(*map(_JOINED, figures), strict=True)
    return Figure(
        sum(students), sum(totals), sum(squares), min(uploads), is_from_list=all(listed), people=max(students)
    )


def rank(values: Mapping[int, float]) -> dict[int, int]:
    """Each school's place, from 1, by the figure as it is shown. Schools that show the same share a place."""
    shown = {school: round_half_up(value, DECIMALS) for school, value in values.items()}
    places: dict[float, int] = {}
    for place, value in enumerate(sorted(shown.values(), reverse=True), start=1):
        places.setdefault(value, place)
    return {school: places[value] for school, value in shown.items()}


def students_t(freedom: Number) -> Number:
    """For a 95% interval. The Cornish-Fisher series spares the web process SciPy."""
    return _Z + (2.372272 + (2.822499 + 2.555850 / freedom) / freedom) / freedom
