"""In the order of priority, each student gets their highest wish that has a free seat."""

import math
from collections.abc import Iterable

from apps.rounds.seating.solvers.problem import Problem, Seating, free_seats


def priority_key(marks: Iterable[float | None]) -> tuple[float, ...]:
    """Sorts by a score and then by the marks that break its ties: higher first, and a missing one last."""
    return tuple(math.inf if mark is None else -mark for mark in marks)


def seat_by_priority(problem: Problem) -> Seating:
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
