"""Labels made from a later mark, and the checks that keep a model from grading itself."""

from collections.abc import Mapping, Sequence

import numpy as np

from apps.core.marks import LEVELS
from apps.core.messages import BadInput
from apps.modeling.dataset.inputs import SubjectMarks
from apps.modeling.dataset.recipes import MISSED, REACHED, Labels, Recipe
from apps.modeling.dataset.year_marks import subjects_marked_afresh

# People's judgement never follows the best mark this closely; a formula does.
COPIED_SHARE = 0.97
LEAST_ROWS_TO_CALL_COPIED = 15


def check_order(recipe: Recipe) -> None:
    later, subjects = recipe.labels.slot, set(recipe.labels.subjects)
    if later is None or all(map(later.follows, recipe.slots)):
        return
    if not (all(map(later.may_follow, recipe.slots)) and subjects <= subjects_marked_afresh(recipe.learn_from, later)):
        raise BadInput(
            "The later marks must come wholly after the marks that the model reads. A whole-year average contains "
            "both terms, and a term's average contains its tests, so the model would be graded on its own inputs."
        )


def label_by_pass_mark(later: Mapping[int, SubjectMarks], labels: Labels) -> dict[int, str]:
    assert labels.pass_mark is not None
    marks = {student: row.get(labels.subjects[0]) for student, row in later.items()}
    return {
        student: REACHED if mark >= labels.pass_mark else MISSED
        for student, mark in marks.items()
        if isinstance(mark, int | float)
    }


def check_not_copied(rows: Sequence[SubjectMarks], labels: Sequence[str]) -> None:
    """Refuse aptitudes that are merely each student's highest mark or standing in these rows."""
    subjects = set(labels)
    marks = [
        {key: LEVELS.index(mark) if isinstance(mark, str) else mark for key, mark in row.items() if key in subjects}
        for row in rows
    ]
    given = {key: [row[key] for row in marks if key in row] for key in subjects}
    spreads = {key: (np.mean(each), np.std(each)) for key, each in given.items() if len(set(each)) > 1}
    standings = [
        {key: (row[key] - mean) / spread for key, (mean, spread) in spreads.items() if key in row} for row in marks
    ]
    for scores in (marks, standings):
        matches = [best == label for best, label in zip(map(_highest, scores), labels, strict=True) if best]
        if len(matches) >= max(LEAST_ROWS_TO_CALL_COPIED, len(rows) / 4) and np.mean(matches) >= COPIED_SHARE:
            raise BadInput(
                "For {matching} of {count} students the recorded aptitude is simply the subject of their best mark, "
                "so a model would only be graded on its own inputs. Use aptitudes that teachers have judged "
                "for themselves.",
                matching=sum(matches),
                count=len(matches),
            )


def _highest(scores: Mapping[str, float]) -> str | None:
    """None on a tie, and where there is nothing to compare."""
    if len(scores) < 2:
        return None
    second, first = sorted(scores, key=scores.__getitem__)[-2:]
    return first if scores[first] > scores[second] else None
