"""The forecasts for a group of students, with their reasons."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from apps.core.marks import OFFICIAL_CUTS, round_half_up
from apps.mining.outlook.ranges import HIGH, LOW, Errors


class Reasons(NamedTuple):
    """To one decimal. The first four add up to the last."""

    usual: float  # what a student gets who is average in everything
    level: float  # for the overall level and its latest change
    own: float  # for the subjects that the elective builds on, beyond that level
    others: float
    expected: float


@dataclass(frozen=True, eq=False)
class Forecast:
    """Arrays are (students, electives) unless noted."""

    electives: tuple[str, ...]
    expected: np.ndarray
    standing: np.ndarray  # the expected place among classmates, in standard deviations
    marks_used: np.ndarray  # (students,)
    usual: np.ndarray  # (electives,)
    for_own: np.ndarray
    for_others: np.ndarray
    spread: np.ndarray
    errors: Errors
    scale: tuple[float, float]  # the lowest and highest possible mark
    least_difference: float | None

    @cached_property
    def low(self) -> np.ndarray:
        return np.clip(self.expected + self.spread * self.errors.quantiles[LOW], self.scale[0], self.expected)

    @cached_property
    def high(self) -> np.ndarray:
        return np.clip(self.expected + self.spread * self.errors.quantiles[HIGH], self.expected, self.scale[1])

    def chance_below(self, mark: float) -> np.ndarray:
        return self.errors.chance_below((mark - self.expected) / self.spread)

    @cached_property
    def band_chances(self) -> np.ndarray:
        """(students, electives, 5), from the lowest official band."""
        return np.diff(np.stack([self.chance_below(cut) for cut in OFFICIAL_CUTS], axis=2), prepend=0, append=1)

    def reasons(self, row: int, elective: str) -> Reasons:
        place = self.electives.index(elective)
        expected, usual = self.expected[row, place], self.usual[place]
        own, others = self.for_own[row, place], self.for_others[row, place]
        exact = [round(10 * float(part), 6) for part in (expected - usual - own - others, own, others)]
        shown = [round(part) for part in exact]
        whole, base = (round(10 * round_half_up(mark, 1)) for mark in (expected, usual))
        # What rounding lost goes to the part that lost most, but never turns a part's sign or makes one from nothing.
        while lost := whole - base - sum(shown):
            step = 1 if lost > 0 else -1
            shown[
                max(range(3), key=lambda i: (bool(shown[i]) or step * exact[i] > 0, step * (exact[i] - shown[i])))
            ] += step
        return Reasons(*(tenths / 10 for tenths in (base, *shown, whole)))
