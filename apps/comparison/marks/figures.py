"""What is known of a group's marks, on a scale of 0 to 10, and what follows from it."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from apps.core.marks import DECIMALS, OFFICIAL_CUTS, PASS_MARK, TOP_MARK, round_half_up

EDGES = (0, *(int(cut) if cut.is_integer() else cut for cut in OFFICIAL_CUTS), TOP_MARK)  # as files write them
PASS_CUT = EDGES.index(PASS_MARK)
COMPLETE = 100
_Z = 1.959964  # 95% of a normal distribution lies within this many standard deviations


class Band(NamedTuple):
    """The students from EDGES[start] up to EDGES[stop]."""

    start: int
    stop: int
    students: int


@dataclass(slots=True)
class Figure:
    students: int
    total: float
    squares: float
    upload: int = COMPLETE  # in percent; 0 is partial, with no figure
    bands: tuple[Band, ...] = ()
    marked: int = 0  # with those who have a word for a mark; never shown, and 0 where `upload` needs no judging
    counts: Sequence[int] = ()  # in each official band; never shown, and unknown where the figure came in a file
    is_from_list: bool = False  # the department uploaded these marks itself
    schools: int = 1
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
        if not any(band.start == PASS_CUT for band in self.bands):
            return None
        return sum(band.students for band in self.bands if band.start >= PASS_CUT) / self.students


def side(difference: float, margin: float) -> int:
    """1 if clearly above, -1 if clearly below, and 0 if chance could explain the difference."""
    return 0 if abs(difference) <= margin + 1e-9 else 1 if difference > 0 else -1


def pool(figures: Collection[Figure]) -> Figure | None:
    """Several schools' students as one group."""
    if not figures:
        return None
    return Figure(
        sum(figure.students for figure in figures),
        math.fsum(figure.total for figure in figures),
        math.fsum(figure.squares for figure in figures),
        schools=len(figures),
        people=sum(figure.people for figure in figures),
    )


def join_subjects(figures: Collection[Figure]) -> Figure:
    """All of one school's marks as one group. A student's marks are alike, so the interval counts each student once."""
    joined = pool(figures)
    assert joined is not None
    joined.schools, joined.people = 1, max(figure.students for figure in figures)
    joined.is_from_list = all(figure.is_from_list for figure in figures)
    joined.upload = min(figure.upload for figure in figures)
    return joined


def rank(values: Mapping[int, float]) -> dict[int, int]:
    """Each school's place, from 1, by the figure as it is shown. Schools that show the same share a place."""
    shown = {school: round_half_up(value, DECIMALS) for school, value in values.items()}
    places: dict[float, int] = {}
    for place, value in enumerate(sorted(shown.values(), reverse=True), start=1):
        places.setdefault(value, place)
    return {school: places[value] for school, value in shown.items()}


def students_t(freedom: int) -> float:
    """For a 95% interval. The Cornish-Fisher series spares the web process SciPy."""
    return _Z + (2.372272 + (2.822499 + 2.555850 / freedom) / freedom) / freedom
