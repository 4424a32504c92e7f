"""Telling a whole-year mark that averages the terms from one that is a later result of its own."""

from collections import Counter
from collections.abc import Iterable

from apps.core.periods import Term
from apps.modeling.dataset.inputs import read_marks
from apps.modeling.dataset.relative_periods import Slot
from apps.students.classes.groups import Group

LEAST_STUDENTS_TO_TELL = 20
# An average lies between its terms whatever the weights and rounding; re-sits put a few real ones outside.
LEAST_SHARE_OUTSIDE = 0.15
ROUNDING = 0.051


def subjects_marked_afresh(groups: Iterable[Group], later: Slot) -> set[str]:
    """The subjects whose whole-year marks, in the year of `later`, cannot be averages of that year's terms."""
    compared, outside = Counter[str](), Counter[str]()
    for group in groups:
        students, period = group.students(), later.period(group.year)
        if not (whole := read_marks(students, [period])):
            continue
        terms = [read_marks(students, [period._replace(term=term.value)]) for term in (Term.FIRST, Term.SECOND)]
        for student, row in whole.items():
            for subject, mark in row.items():
                parts = [part for term in terms if isinstance(part := term.get(student, {}).get(subject), int | float)]
                if len(parts) == len(terms) and isinstance(mark, int | float):
                    compared[subject] += 1
                    outside[subject] += not min(parts) - ROUNDING <= mark <= max(parts) + ROUNDING
    return {
        subject
        for subject, count in compared.items()
        if count >= LEAST_STUDENTS_TO_TELL and outside[subject] >= LEAST_SHARE_OUTSIDE * count
    }
