"""The rules by which no figure over a few students leaves a school.

They are applied to one school's own figures, before any filter, and they only hide: what is shown is exact.
Those for bands are in `bands`. docs/methods/comparison.md has the reasoning.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.core.marks import round_half_up
from apps.modeling.training.verdicts import FEWEST

COMPLETE = 100  # percent
COMPLETE_FROM = 0.9  # Some students are always absent.


def gives_away_leavers(first_term: NDArray[Any], second_term: NDArray[Any], year: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether, with these numbers of students, the three means would give the marks of the few in only some of them.

    A year's average follows from the terms'. The second term is then hidden, since it comes with the year's.
    """
    apart = np.maximum(abs(first_term - year), abs(second_term - year))
    return np.asarray((first_term * second_term * year > 0) & (apart > 0) & (apart < FEWEST))


def coarse_upload(uploaded: NDArray[Any], expected: NDArray[Any]) -> NDArray[Any]:
    """How complete an upload is, too coarsely to count a few missing students by."""
    partial = np.where(expected - uploaded >= FEWEST, 10 * np.floor(10 * uploaded / expected.clip(1)), 0)
    return np.where(uploaded >= COMPLETE_FROM * expected, COMPLETE, partial)


def round_count(students: int) -> int | None:
    """To the nearest ten, for counts that overlap in too many ways to hide their differences one by one."""
    return (students + FEWEST // 2) // FEWEST * FEWEST if students >= FEWEST else None


def count_range(rounded: int) -> tuple[int, int]:
    """The fewest and the most students that `round_count` can stand for, with 0 for a hidden count."""
    return (max(rounded - FEWEST // 2, FEWEST), rounded + FEWEST // 2 - 1) if rounded else (0, FEWEST - 1)


def round_percent(share: float) -> int:
    """Half up, as the school's own pages show it."""
    return int(round_half_up(100 * share, 0))


def least_percent(students: int) -> int:
    """The smallest share that is sure to hold enough of these students, who are counted to the nearest ten."""
    return math.ceil(100 * FEWEST / (students - FEWEST // 2))


def guard_percent(share: float, students: int) -> int | None:
    """A share near either end would count the few on the other side, so it stops at a bound."""
    least = least_percent(students)
    return min(max(round_percent(share), least), 100 - least) if least < 50 else None


def guard_score(share: float, low: float, high: float, students: int) -> tuple[int, int, int] | None:
    """A share with its 95% interval, in percent. At a bound the interval is the bound's, and open beyond it."""
    percent, least = guard_percent(share, students), least_percent(students)
    if percent is None:
        return None
    if least < percent < 100 - least:
        return percent, round_percent(low), round_percent(high)
    margin = math.ceil(2 * math.sqrt(percent * (100 - percent) / students))
    return (percent, 0, percent + margin) if percent == least else (percent, percent - margin, 100)


def write_percent(percent: int | None, students: int) -> int | str | None:
    """A guarded share, with a sign where it is only a bound."""
    least = least_percent(students)
    return f"≤ {percent}" if percent == least else f"≥ {percent}" if percent == 100 - least else percent
