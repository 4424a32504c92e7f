"""The rules by which no figure over a few students leaves a school.

They are applied to one school's own figures, before any filter, and they only hide: what is shown is exact.
docs/methods/comparison.md has the reasoning.
"""

import math
from bisect import bisect
from collections.abc import Callable, Collection, Sequence
from itertools import accumulate, pairwise

from apps.comparison.marks.figures import COMPLETE, EDGES, PASS_CUT, Band, Figure
from apps.modeling.training.verdicts import FEWEST

COMPLETE_FROM = 0.9  # Some students are always absent.
BANDS = len(EDGES) - 1
CUTS = (PASS_CUT, *(cut for cut in range(1, BANDS) if cut != PASS_CUT))  # the most wanted first


def pool_bands(figures: Collection[Figure], *, is_whole_province: bool = False) -> tuple[Band, ...]:
    """Several schools' exact bands, cut only where taking away each school's own would leave no small group.

    Only the whole province may be cut where a school is not: two filters could differ by that one school.
    """
    counts = [sum(band) for band in zip([0] * BANDS, *(each.counts for each in figures if each.counts), strict=True)]
    joined = []
    for figure in figures:
        for band in figure.bands:
            if band.stop - band.start > 1 and not figure.is_from_list:
                joined.append((band, figure.counts))
            if not figure.counts:
                counts[band.start] += band.students

    def may_cut(start: int, cut: int, stop: int) -> bool:
        across = [(band, exact) for band, exact in joined if band.start < cut < band.stop]
        if not across:
            return True
        if not is_whole_province or not all(exact for _, exact in across):
            return False
        below = sum(sum(exact[max(band.start, start) : cut]) for band, exact in across)
        above = sum(sum(exact[cut : min(band.stop, stop)]) for band, exact in across)
        return min(below, above) >= FEWEST

    return merge_bands(counts, may_cut)


def merge_bands(counts: Sequence[int], may_cut: Callable[[int, int, int], bool] | None = None) -> tuple[Band, ...]:
    """The official bands, with each that is too small joined to a neighbour."""
    edges, below = [0, BANDS], [0, *accumulate(counts)]
    for cut in CUTS:
        at = bisect(edges, cut)
        start, stop = edges[at - 1], edges[at]
        if below[cut] - below[start] >= FEWEST <= below[stop] - below[cut] and (
            not may_cut or may_cut(start, cut, stop)
        ):
            edges.insert(at, cut)
    return tuple([Band(start, stop, below[stop] - below[start]) for start, stop in pairwise(edges)])


def bound_share_passed(figure: Figure) -> tuple[str, int] | None:
    """Where the share is hidden since so few of a school are on one side of the pass mark: a sign and a percent."""
    if figure.least_passed:
        return ">", math.ceil(100 * figure.least_passed / figure.students) - 1
    if figure.schools > 1 or not figure.bands:
        return None
    few = math.ceil(100 * FEWEST / figure.students)
    return (">", 100 - few) if _has_few_failing(figure) else ("<", few) if figure.counts else None


def count_surely_passed(figure: Figure) -> int:
    """By what is shown of one school, so that a sum of these gives nothing away."""
    if figure.share_passed is not None:
        return round(figure.share_passed * figure.students)
    return figure.students - FEWEST if _has_few_failing(figure) else 0


def _has_few_failing(figure: Figure) -> bool:
    return sum(figure.counts[:PASS_CUT]) < FEWEST if figure.counts else PASS_CUT < figure.bands[0].stop < BANDS


def gives_away_leavers(first_term: int, second_term: int, year: int) -> bool:
    """Whether, with these numbers of students, the three means would give the marks of the few in only some of them.

    A year's average follows from the terms'. The second term is then hidden, since it comes with the year's.
    """
    return 0 < max(abs(first_term - year), abs(second_term - year)) < FEWEST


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
