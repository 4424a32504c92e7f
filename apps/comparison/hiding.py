"""The rules by which no figure over a few students leaves a school.

They are applied to one school's own figures, before any filter. Every total is then made from what they let through,
so subtracting totals can give back only what is shown anyway. docs/methods/comparison.md has the reasoning.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from statistics import NormalDist

from apps.comparison.figures import COMPLETE, EDGES, Band, Figure

FEWEST = 10
COMPLETE_FROM = 0.9  # Some students are always absent, or have left.
# From this many students, rounding a year's mean to 0.1 leaves one student's mark open across the whole scale.
FEWEST_TO_BLUR = 34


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
        below = [0, *map(curve.cdf, EDGES[1:-1]), 1]
        for start, stop, students in figure.bands:
            weights = [below[at + 1] - below[at] + 1e-9 for at in range(start, stop)]
            for at, weight in enumerate(weights, start):
                counts[at] += students * weight / sum(weights)
    # Rounding the running total keeps the number of students exact.
    running = [round(sum(counts[:stop])) for stop in range(len(EDGES))]
    return merge_bands([running[at + 1] - running[at] for at in range(len(counts))])


def guard_year(year: Figure, term_students: Collection[int]) -> Figure | None:
    """A year's average follows from the terms', so the three totals give away the few who are in only some of them."""
    if len(term_students) < 2 or not 0 < max(abs(students - year.students) for students in term_students) < FEWEST:
        return year
    if year.students < FEWEST_TO_BLUR:
        return None
    mean = round(year.mean, 1)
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
