"""From the advice's score for each subject to a fit for each option."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from apps.electives.computing.scores import NEUTRAL
from apps.electives.models import Decision, current_recommendations
from apps.rounds.models import Option
from apps.rounds.seating.solvers.problem import FULL_FIT

Scores = Mapping[str, float]  # from 0 to 1, by subject


def read_recommendations(student_ids: Any, year: int, *more_fields: str) -> Iterable[Any]:
    """As named tuples with what `advised_scores` needs."""
    found = current_recommendations().filter(student__in=student_ids, year=year)
    return found.values_list("student_id", "scores", "decision", "chosen", *more_fields, named=True)


def advised_scores(recommendation: Any) -> Scores:
    """An override lifts the chosen electives to 1, and leaves no other above neutral."""
    if recommendation.decision != Decision.OVERRIDDEN:
        return recommendation.scores
    others = {subject: min(score, NEUTRAL) for subject, score in recommendation.scores.items()}
    return others | dict.fromkeys(recommendation.chosen, 1.0)


def find_fits(scores: Mapping[int, Scores], options: Sequence[Option]) -> dict[int, tuple[int, ...]]:
    """By student id: for each option, the mean score of its subjects, from 0 to 100."""
    offered = {subject for option in options for subject in option.subjects}
    points = {subject: [FULL_FIT * each.get(subject, NEUTRAL) for each in scores.values()] for subject in offered}
    by_option = [
        [round(total / count) for total in map(sum, zip(*(points[key] for key in option.subjects), strict=True))]
        for option in options
        for count in [len(option.subjects)]
    ]
    return dict(zip(scores, zip(*by_option, strict=True), strict=False))
