"""Free seats to propose for the students whom a method left without one."""

from collections.abc import Iterable, Sequence

from apps.rounds.seating.solvers.problem import Candidate


def suggest_seats(candidates: Iterable[Candidate], free: Sequence[int]) -> list[int | None]:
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
