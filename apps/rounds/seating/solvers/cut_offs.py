"""Why each student did not get a higher wish, and where each option's cut-off fell."""

from collections import Counter
from enum import StrEnum
from typing import NamedTuple

from apps.rounds.seating.solvers.problem import Applicant, Seating, SeatProblem


class Refusal(StrEnum):
    CLOSED = "closed"
    ENTRY_RULE = "entry_rule"
    PINS = "pins"  # pinned students hold every seat
    SCORE = "score"  # full of students with higher scores
    TIE = "tie"  # full; the last to get in had the same score
    OTHERS = "others"  # full, and someone behind the student got in so that more wishes are met
    LEAST_SIZE = "least_size"  # not full, but the student's own class needs them


class SeatVerdict(NamedTuple):
    rank: int | None  # of the wish that was granted, from 1
    refusals: list[tuple[int, Refusal]]  # for each higher wish
    is_passed_over: bool  # a higher wish went to an unpinned student with a lower score


class Verdicts:
    def __init__(self, problem: SeatProblem, seating: Seating) -> None:
        self.problem, self.seating = problem, seating
        self.filled = Counter(seating.seats)
        self._last_in = {
            seat: student
            for student, seat in enumerate(seating.seats)
            if seat is not None and problem.candidates[student].pin is None
        }

    def seats(self, option: int) -> int:
        return self.seating.classes[option] * self.problem.offers[option].greatest_size

    def cut_off(self, option: int) -> float | None:
        """The score of the last unpinned student to get in. None if they have none, or if no one did."""
        return self.problem.candidates[self._last_in[option]].score if option in self._last_in else None

    def of(self, student: int) -> SeatVerdict:
        candidate, seat = self.problem.candidates[student], self.seating.seats[student]
        rank = candidate.wishes.index(seat) + 1 if seat in candidate.wishes else None
        if candidate.pin is not None:
            return SeatVerdict(rank, [], False)
        higher = candidate.wishes[: rank - 1] if rank else candidate.wishes
        refusals = [(wish, self._refusal(student, candidate, wish)) for wish in higher]
        is_passed_over = any(
            self._last_in.get(wish, -1) > student and self.cut_off(wish) != candidate.score
            for wish in higher
            if wish not in candidate.barred
        )
        return SeatVerdict(rank, refusals, is_passed_over)

    def _refusal(self, student: int, candidate: Applicant, option: int) -> Refusal:
        if not self.seats(option):
            return Refusal.CLOSED
        if option in candidate.barred:
            return Refusal.ENTRY_RULE
        if self.filled[option] < self.seats(option):
            return Refusal.LEAST_SIZE
        if option not in self._last_in:
            return Refusal.PINS
        if self._last_in[option] > student:
            return Refusal.OTHERS
        return Refusal.TIE if self.cut_off(option) == candidate.score else Refusal.SCORE
