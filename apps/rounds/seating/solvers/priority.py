"""In the order of priority, each student gets their highest wish that has a free seat."""

import math
from collections.abc import Iterable, Sequence

from apps.rounds.seating.solvers.problem import Applicant, Seating, SeatProblem, free_seats


def priority_key(marks: Iterable[float | None]) -> tuple[float, ...]:
    """Sorts by a score and then by the marks that break its ties: higher first, and a missing one last."""
    return tuple(math.inf if mark is None else -mark for mark in marks)


def seat_by_priority(problem: SeatProblem) -> Seating:
    classes = [offer.classes for offer in problem.offers]
    free = free_seats(problem, classes)
    seats = []
    for candidate in problem.candidates:
        seat = candidate.pin
        if seat is None:
            seat = next((wish for wish in candidate.wishes if free[wish] and wish not in candidate.barred), None)
            if seat is not None:
                free[seat] -= 1
        seats.append(seat)
    return Seating(seats, classes)


def suggest_seats(candidates: Iterable[Applicant], free: Sequence[int]) -> list[int | None]:
    """For each in turn: a wish that has room again, or else the best fit, or else the option with the most room.

    No seat is proposed twice, so all the proposals can be accepted together.
    """
    left = list(free)
    suggestions: list[int | None] = []
    for candidate in candidates:
        within_reach = [option for option, seats in enumerate(left) if seats > 0 and option not in candidate.barred]
        appeals = [(candidate.fit[option] if candidate.fit else 0, left[option], -option) for option in within_reach]
        choice = next((wish for wish in candidate.wishes if wish in within_reach), None)
        if choice is None and within_reach:
            choice = within_reach[appeals.index(max(appeals))]
        if choice is not None:
            left[choice] -= 1
        suggestions.append(choice)
    return suggestions
