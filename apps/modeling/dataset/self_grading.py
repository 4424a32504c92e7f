"""The checks that keep a tree from being graded on its own inputs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from apps.core.marks import LEVELS
from apps.core.messages import BadInput
from apps.core.periods import Term
from apps.db.planner import in_bulk
from apps.modeling.dataset.inputs import SubjectMarks, cards_in, read_marks
from apps.modeling.dataset.recipes import Recipe
from apps.modeling.dataset.relative_periods import Slot

# People's judgement never follows the best mark this closely; a formula does.
COPIED_SHARE = 0.97
LEAST_ROWS_TO_CALL_COPIED = 15
LEAST_STUDENTS_TO_TELL = 20
# An average lies between its terms whatever the weights and rounding; re-sits put a few real ones outside.
LEAST_SHARE_OUTSIDE = 0.15
ROUNDING = 0.051


def check_order(recipe: Recipe) -> None:
    later = recipe.labels.slot
    if later is None or all(map(later.follows, recipe.slots)):
        return
    if not (all(map(later.may_follow, recipe.slots)) and _is_marked_afresh(recipe, later)):
        raise BadInput(
            "The later marks must come wholly after the marks that the tree reads. A whole-year average contains "
            "both terms, and a term's average contains its tests, so the tree would be graded on its own inputs."
        )


@in_bulk()
def _is_marked_afresh(recipe: Recipe, later: Slot) -> bool:
    """Whether the answer's whole-year marks, in the year of `later`, cannot be averages of that year's terms."""
    cards = defaultdict[tuple[int, int], dict[str, SubjectMarks]](dict)  # by student and year, and then by term
    for group in recipe.learn_from:
        periods = [later.period(group.year)._replace(term=term.value) for term in Term]
        for student, term, marks in cards_in(group.students(), periods).values_list("student", "term", "marks"):
            cards[student, group.year][term] = marks
    terms = (Term.FIRST.value, Term.SECOND.value, later.term)
    for subject in recipe.labels.subjects:
        rows = ([of_year.get(term, {}).get(subject) for term in terms] for of_year in cards.values())
        numbers = [row for row in rows if all(isinstance(mark, int | float) for mark in row)]
        first, second, whole = np.array(numbers, float).reshape(-1, len(terms)).T
        outside = (whole < np.minimum(first, second) - ROUNDING) | (whole > np.maximum(first, second) + ROUNDING)
        if len(outside) < LEAST_STUDENTS_TO_TELL or outside.mean() < LEAST_SHARE_OUTSIDE:
            return False
    return True


def check_not_copied(rows: Sequence[SubjectMarks], labels: Sequence[str]) -> None:
    """Refuse aptitudes that are merely each student's highest mark or standing in these rows."""
    subjects, ranks = sorted(set(labels)), {level: at for at, level in enumerate(LEVELS)}
    given = ([row.get(subject, np.nan) for subject in subjects] for row in rows)
    marks = np.ma.masked_invalid([[ranks.get(str(mark), mark) for mark in row] for row in given])
    varied = np.ma.masked_where(np.broadcast_to(marks.ptp(axis=0).filled(0) == 0, marks.shape), marks)
    for scores in (marks, (varied - varied.mean(axis=0)) / varied.std(axis=0)):
        is_best = (scores == scores.max(axis=1, keepdims=True)).filled(False)
        has_one_best = (is_best.sum(axis=1) == 1) & (scores.count(axis=1) > 1)
        matches = (np.array(subjects)[is_best.argmax(axis=1)] == labels)[has_one_best]
        if len(matches) >= max(LEAST_ROWS_TO_CALL_COPIED, len(rows) / 4) and matches.mean() >= COPIED_SHARE:
            raise BadInput(
                "For {matching} of {count} students the recorded aptitude is simply the subject of their best mark, "
                "so a tree would only be graded on its own inputs. Use aptitudes that teachers have judged "
                "for themselves.",
                matching=int(matches.sum()),
                count=len(matches),
            )


def check_other_periods(recipe: Recipe, label_of: Mapping[int, str]) -> None:
    """Aptitudes copied from the best mark of a period that overlaps the inputs are just as circular."""
    averages = {Slot(slot.offset, term.value) for slot in recipe.slots for term in Term}
    for group, other in product(recipe.learn_from, averages):
        if any(not other.follows(slot) and not slot.follows(other) for slot in recipe.slots):
            marks = read_marks(group.students(), [other.period(group.year)])
            if students := [student for student in marks if student in label_of]:
                check_not_copied([marks[each] for each in students], [label_of[each] for each in students])
