"""From the advice's score for each subject to a fit for each option."""

from collections.abc import Mapping, Sequence
from typing import Any

from apps.electives.computing.scores import NEUTRAL
from apps.electives.display.wording import Advice, current_recommendations
from apps.electives.models import Decision, Recommendation
from apps.rounds.models import Option
from apps.rounds.seating.solvers.problem import FULL_FIT
from apps.students.subjects.names import SubjectNames

Scores = Mapping[str, float]  # from 0 to 1, by subject


def read_recommendations(student_ids: Any, year: int, *more_fields: str) -> dict[int, Any]:
    """By student id, as named tuples with what `advised_scores` needs."""
    found = current_recommendations().filter(student__in=student_ids, year=year)
    rows = found.values_list("student_id", "scores", "decision", "chosen", *more_fields, named=True)
    return {row.student_id: row for row in rows}


def advised_scores(recommendation: Any) -> Scores:
    """With the principal's override, if there is one."""
    if recommendation.decision != Decision.OVERRIDDEN:
        return recommendation.scores
    scores, chosen = recommendation.scores, recommendation.chosen
    advice = Advice(Recommendation(scores=scores, chosen=chosen, decision=Decision.OVERRIDDEN), SubjectNames())
    return {subject: advice.score(subject) for subject in (*scores, *chosen)}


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
