"""What is known of a group's marks, on a scale of 0 to 10, and what follows from it."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from apps.core.marks import OFFICIAL_CUTS, TOP_MARK

EDGES = (0, *(int(cut) if cut.is_integer() else cut for cut in OFFICIAL_CUTS), TOP_MARK)  # as files write them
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
    marked: int = 0  # with those who have a word for a mark; never shown, and 0 where `upload` came in a file

    @property
    def mean(self) -> float:
        return self.total / self.students

    @property
    def deviation(self) -> float:
        return math.sqrt(max(self.squares - self.total**2 / self.students, 0) / (self.students - 1))

    @property
    def margin(self) -> float:
        """Half the width of the mean's 95% interval."""
        return _reach(self.students) * self.deviation

    @property
    def interval(self) -> tuple[float, float]:
        mean, margin = self.mean, self.margin
        return max(mean - margin, 0), min(mean + margin, TOP_MARK)

    @property
    def is_complete(self) -> bool:
        return self.upload == COMPLETE

    def sure_lead(self, mean: float) -> float:
        """How far the whole interval lies above (+) or below (-) a mean: 0 if chance could explain the difference."""
        difference = self.mean - mean
        lead = abs(difference) - self.margin
        return math.copysign(lead, difference) if lead > 1e-9 else 0


def pool(figures: Collection[Figure]) -> Figure | None:
    """All these students as one group."""
    if not figures:
        return None
    return Figure(
        sum(figure.students for figure in figures),
        math.fsum(figure.total for figure in figures),
        math.fsum(figure.squares for figure in figures),
    )


def rank(figures: Mapping[int, Figure], mean: float) -> dict[int, int]:
    """Each complete school's place, from 1, by its sure lead and then its mean. Equal schools share a place."""
    scores = {
        school: (round(figure.sure_lead(mean), 9), round(figure.mean, 9))
        for school, figure in figures.items()
        if figure.is_complete
    }
    places: dict[tuple[float, float], int] = {}
    for place, score in enumerate(sorted(scores.values(), reverse=True), start=1):
        places.setdefault(score, place)
    return {school: places[score] for school, score in scores.items()}


@lru_cache(maxsize=4096)
def _reach(students: int) -> float:
    """Student's t over the root of the count. The Cornish-Fisher series gives t, and spares the web process SciPy."""
    freedom = students - 1
    return (_Z + (2.372272 + (2.822499 + 2.555850 / freedom) / freedom) / freedom) / math.sqrt(students)
