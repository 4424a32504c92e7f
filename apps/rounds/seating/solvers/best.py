"""Place the most students in a wished option; then with the least sum of wish ranks; then with the best fit."""

import highspy
import numpy as np

from apps.rounds.seating.solvers.classes_to_open import choose_classes, spread_spare_classes
from apps.rounds.seating.solvers.linear_program import Program
from apps.rounds.seating.solvers.problem import FULL_FIT, ClassLimits, Seating, SeatProblem, count_pins, free_seats


def seat_best(problem: SeatProblem, limits: ClassLimits | None = None) -> Seating:
    """With `limits` it also chooses how many classes of each option to open, none of them under its least size."""
    if limits is None:
        classes = [offer.classes for offer in problem.offers]
        return Seating(_assign(problem, [0] * len(classes), free_seats(problem, classes)), classes)
    classes, is_proven = choose_classes(problem, limits)
    least = [
        opened * offer.least_size - pins
        for offer, opened, pins in zip(problem.offers, classes, count_pins(problem), strict=True)
    ]
    seats = _assign(problem, least, free_seats(problem, classes))
    return Seating(seats, spread_spare_classes(problem, limits, seats), is_proven)


def _assign(problem: SeatProblem, least: list[int], most: list[int]) -> list[int | None]:
    """With the classes fixed this is a network flow, so the simplex method ends on whole students."""
    seats = [candidate.pin for candidate in problem.candidates]
    program = Program(problem, with_fit=True)
    if not program.size:
        return seats
    program.limit_loads(least, most)
    # Any improvement splits into chains of moves that pass each option once. So a goal outranks the next one as soon
    # as its weight exceeds all that one chain can gain there, however many students there are.
    chain = len(problem.offers) + 1
    per_rank = chain * FULL_FIT + 1
    per_seat = (chain * int(program.rank.max()) + 1) * per_rank
    program.highs.setOptionValue("solver", "simplex")
    status = program.minimise(program.rank * float(per_rank) - program.fit - per_seat)
    if status != highspy.HighsModelStatus.kOptimal:
        raise RuntimeError(f"HiGHS ended with {status.name}.")

    # Columns are in the order of wishes, and a group's students in that of priority.
    counts = np.rint(program.values()).astype(int)
    waiting = [iter(group) for group in program.groups]
    for group, option in zip(
        program.group.repeat(counts).tolist(), program.option.repeat(counts).tolist(), strict=True
    ):
        seats[next(waiting[group])] = option
    return seats
