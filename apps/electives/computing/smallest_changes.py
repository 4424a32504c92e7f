"""The smallest change in a student's marks that would alter their advice."""

from collections.abc import Mapping
from itertools import count
from typing import NamedTuple

from apps.core.marks import LEVELS, Mark
from apps.electives.computing.recommendations import as_recommendation, weigh
from apps.electives.models import Recommendation

# Marks are tried outwards from the student's own, this many steps at a time.
STEPS_AT_ONCE = 10


class Change(NamedTuple):
    subject: str
    before: Mark
    after: Mark
    share: float  # its size, as a share of the subject's scale
    result: Recommendation


def smallest_changes(recommendation: Recommendation, top_marks: Mapping[str, float]) -> list[Change]:
    """The nearest marks that, each changed alone, give other electives: the smallest first, and one to a subject."""
    batch, row = recommendation.batch, recommendation.marks
    nearby = {subject: _other_marks(mark, top_marks[subject]) for subject, mark in row.items()}
    trials = sorted(
        ((share, subject, mark) for subject, others in nearby.items() for share, mark in others),
        key=lambda trial: trial[0],
    )
    changes: dict[str, Change] = {}
    size = 2 * STEPS_AT_ONCE * len(row)
    for start in count(0, size):
        if changes or not (some := trials[start : start + size]):
            break
        rows = [row | {subject: mark} for _, subject, mark in some]
        for (share, subject, mark), changed, outcome in zip(some, rows, weigh(batch, rows), strict=True):
            if subject not in changes and set(outcome.ranking.advised) != set(recommendation.advised):
                changes[subject] = Change(
                    subject, row[subject], mark, share, as_recommendation(batch, changed, outcome)
                )
    return list(changes.values())


def _other_marks(mark: Mark, top: float) -> list[tuple[float, Mark]]:
    """Every other mark of the scale, with its distance: tenths on a scale up to 20, and whole marks up to 200."""
    if isinstance(mark, str):
        return [(abs(at - LEVELS.index(mark)) / len(LEVELS), level) for at, level in enumerate(LEVELS) if level != mark]
    step = 0.1
    while top / step > 200.5:
        step *= 10
    marks = [round(at * step, 1) for at in range(int(top / step + 0.001) + 1)]
    return [(round(abs(other - mark) / top, 6), other) for other in marks if other != mark]
