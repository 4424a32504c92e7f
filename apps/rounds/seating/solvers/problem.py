"""What both methods are given, and what they answer. Options and students are known by their positions."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from apps.core.messages import BadInput

FULL_FIT = 100


class OptionLimits(NamedTuple):
    name: str
    classes: int
    greatest_size: int
    least_size: int = 0
    subjects: Collection[str] = ()

    @property
    def seats(self) -> int:
        return self.classes * self.greatest_size


class Applicant(NamedTuple):
    wishes: Sequence[int]
    score: float | None = None
    barred: Collection[int] = ()  # options whose entry rule the student does not meet
    pin: int | None = None
    fit: Sequence[int] = ()  # for each option, from 0 to FULL_FIT; empty without advice


class ClassLimits(NamedTuple):
    """Within which the `best` method chooses the numbers of classes."""

    total: int
    per_subject: Mapping[str, int]


class SeatProblem(NamedTuple):
    offers: Sequence[OptionLimits]
    candidates: Sequence[Applicant]  # in the order of priority


class Seating(NamedTuple):
    seats: list[int | None]  # for each candidate
    classes: list[int]  # for each option
    is_proven: bool = True


def count_pins(problem: SeatProblem) -> list[int]:
    """How many students are pinned to each option."""
    pins = Counter(candidate.pin for candidate in problem.candidates)
    for candidate in problem.candidates:
        if candidate.pin is not None and candidate.pin in candidate.barred:
            raise BadInput(
                "A student pinned to {option} does not meet its entry rule. Unpin them, or excuse them from the rule.",
                option=problem.offers[candidate.pin].name,
            )
    return [pins[option] for option in range(len(problem.offers))]


def free_seats(problem: SeatProblem, classes: Sequence[int]) -> list[int]:
    """The seats of each option that no pinned student holds."""
    free = []
    for offer, opened, pins in zip(problem.offers, classes, count_pins(problem), strict=True):
        seats = opened * offer.greatest_size
        if pins > seats:
            raise BadInput(
                "{option} has {seats} seats, but the students pinned to it number {pins}. Unpin some, or add a class.",
                option=offer.name,
                seats=seats,
                pins=pins,
            )
        free.append(seats - pins)
    return free
