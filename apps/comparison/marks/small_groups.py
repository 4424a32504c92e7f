"""The rules by which no figure over a few students leaves a school.

They are applied to one school's own figures, before any filter. Every total is then made from what they let through,
so subtracting totals can give back only what is shown anyway. docs/methods/comparison.md has the reasoning.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from statistics import NormalDist

from apps.comparison.marks.figures import COMPLETE, EDGES, Band, Figure
from apps.core.marks import TOP_MARK
from apps.modeling.training.verdicts import FEWEST

COMPLETE_FROM = 0.9  # Some students are always absent, or have left.
YEAR_ROUNDING = 0.05  # Each student's whole-year average is rounded to 0.1.


def merge_bands(counts: Sequence[int]) -> tuple[Band, ...]:
    """Join each band that is too small to the next one up, and a small remainder to the one below."""
    bands: list[Band] = []
    start = students = 0
    for stop, count in enumerate(counts, start=1):
        students += count
        if students >= FEWEST:
            bands.append(Band(start, stop, students))
            start, students = stop, 0
    last = bands.pop()
    return (*bands, Band(last.start, len(counts), last.students + students))


def pool_bands(figures: Collection[Figure]) -> tuple[Band, ...]:
    """The bands of several schools together. A joined band is shared out along its school's bell curve."""
    counts = [0.0] * (len(EDGES) - 1)
    for figure in figures:
        curve = NormalDist(figure.mean, max(figure.deviation, 0.1))
        # The slight slope leaves no band without a share, however far it is from the mean.
        below = [share + 1e-9 * at for at, share in enumerate((0, *map(curve.cdf, EDGES[1:-1]), 1))]
        for start, stop, students in figure.bands:
            per_share = students / (below[stop] - below[start])
            for at in range(start, stop):
                counts[at] += per_share * (below[at + 1] - below[at])
    # Rounding the running total keeps the number of students exact.
    running = [round(sum(counts[:stop])) for stop in range(len(EDGES))]
    return merge_bands([running[at + 1] - running[at] for at in range(len(counts))])


def guard_year(year: Figure, first: Figure, second: Figure) -> Figure:
    """A year's average follows from the terms', so the three totals give away the few who are in only some of them.

    The year's mean is then made from the terms' means, which are shown anyway.
    """
    few = max(abs(term.students - year.students) for term in (first, second))
    mean = (first.mean + 2 * second.mean) / 3
    # So few cannot make a wider gap: there the year does not follow from the terms, and nothing can be subtracted.
    if not 0 < few < FEWEST or abs(mean - year.mean) > few * TOP_MARK / year.students + YEAR_ROUNDING:
        return year
    spread = year.squares - year.total * year.mean
    return replace(year, total=mean * year.students, squares=spread + mean * mean * year.students)


def coarse_upload(uploaded: int, expected: float) -> int:
    """How complete an upload is, too coarsely to count a few missing students by."""
    if uploaded >= COMPLETE_FROM * expected:
        return COMPLETE
    return 10 * int(10 * uploaded / expected) if expected - uploaded >= FEWEST else 0


def round_count(students: int) -> int | None:
    """To the nearest ten, for counts that overlap in too many ways to hide their differences one by one."""
    return (students + FEWEST // 2) // FEWEST * FEWEST if students >= FEWEST else None


def least_percent(students: int) -> int:
    """The smallest share that is sure to hold enough of these students, who are counted to the nearest ten."""
    return math.ceil(100 * FEWEST / (students - FEWEST // 2))


def guard_percent(share: float, students: int) -> int | None:
    """A share near either end would count the few on the other side, so it stops at a bound."""
    least = least_percent(students)
    return min(max(round(100 * share), least), 100 - least) if least < 50 else None


def guard_score(share: float, low: float, high: float, students: int) -> list[int] | None:
    """A share with its 95% interval, in percent. At a bound the interval is the bound's, and open beyond it."""
    percent, least = guard_percent(share, students), least_percent(students)
    if percent is None:
        return None
    if least < percent < 100 - least:
        return [percent, round(100 * low), round(100 * high)]
    margin = math.ceil(2 * math.sqrt(percent * (100 - percent) / students))
    return [percent, 0, percent + margin] if percent == least else [percent, percent - margin, 100]


def write_percent(percent: int | None, students: int) -> int | str | None:
    """A guarded share, with a sign where it is only a bound."""
    least = least_percent(students)
    return f"≤ {percent}" if percent == least else f"≥ {percent}" if percent == 100 - least else percent
