"""Learning one outlook from many schools' students. Only its weights and rounded counts leave the job."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from random import Random

import numpy as np

from apps.comparison.marks.small_groups import FEWEST, round_count
from apps.comparison.models import PooledModel
from apps.core.messages import BadInput, Message
from apps.core.periods import Period, Term
from apps.electives.offer import ENTRANCE_LINKS, USUAL_LINKS, find_links
from apps.mining.outlook import fit_outlook
from apps.modeling.dataset.relative_periods import ENTRANCE_EXAM
from apps.modeling.outlooks.cohort_marks import cohorts_with_marks, read_cohort
from apps.modeling.outlooks.histories import CohortStep, Steps, find_step
from apps.schools.access import school_scope
from apps.schools.models import School, User
from apps.students.subjects.catalogue import FIRST_UPPER_GRADE, SUBJECTS, UPPER_SECONDARY_ELECTIVES

# A few dozen weights learn nothing more from further students, so time and memory need not grow with the province.
MOST_STUDENTS = 20_000
COHORTS_OF_A_SCHOOL = 2
FEWEST_SCHOOLS = 2


def pool_outlook(
    admin: User, grade: int, for_admitted: bool, report: Callable[[float, Message | None], None]
) -> PooledModel:
    """Not yet saved. It reads schools in a random order, until it has enough students."""
    schools = list(admin.department.schools.order_by("pk"))
    Random(0).shuffle(schools)
    steps: list[CohortStep] = []
    pooled = PooledModel(department=admin.department, author=admin, grade=grade, for_admitted=for_admitted, schools=0)
    report(0, Message("Reading each school's marks…"))
    for done, school in enumerate(schools):
        if (students := sum(len(step.later) for step in steps)) >= MOST_STUDENTS and pooled.schools >= FEWEST_SCHOOLS:
            break
        report(0.9 * max(done / len(schools), min(students / MOST_STUDENTS, 1)), None)
        with school_scope(school.pk):
            own = list(islice(_read_steps(school, grade, for_admitted), COHORTS_OF_A_SCHOOL))
        steps += own
        pooled.schools += bool(own)
    electives = UPPER_SECONDARY_ELECTIVES if grade + (not for_admitted) >= FIRST_UPPER_GRADE else tuple(SUBJECTS)
    joined = Steps(steps, find_links(electives, USUAL_LINKS))
    if pooled.schools < FEWEST_SCHOOLS or not joined.stand_ins:
        raise BadInput(
            "Fewer than {schools} schools have uploaded both these students' earlier marks and their later marks in "
            "the electives. Try other students.",
            schools=FEWEST_SCHOOLS,
        )
    history = joined.history(ENTRANCE_LINKS if for_admitted else {})
    # Whole cohorts are held out, so that the ranges allow for how schools differ.
    pooled.outlook = outlook = fit_outlook(replace(history, later_classes=history.earlier.cohorts, is_pooled=True))
    assert outlook.test is not None
    for closeness in (outlook.test, *outlook.test.by_elective.values()):
        closeness.students = round_count(closeness.students) or FEWEST
    pooled.students = outlook.test.students
    return pooled


def _read_steps(school: School, grade: int, for_admitted: bool) -> Iterator[CohortStep]:
    """The latest cohort first: from its entrance exam, or from its marks up to term 1, when advice is given."""
    for group in reversed(cohorts_with_marks(grade)):
        last = ENTRANCE_EXAM.period(group.year) if for_admitted else Period(group.year, Term.FIRST.value)
        step = find_step(read_cohort(school, group, tuple(SUBJECTS)), last, admitted=for_admitted)
        if step is None or (for_admitted and step.earlier.periods[-1] != last):
            continue
        earlier = step.earlier.only([-1]) if for_admitted else step.earlier
        marks, later = _without_small_groups(earlier.marks), _without_small_groups(step.later)
        if not np.isnan(marks).all() and not np.isnan(later).all():
            yield step._replace(earlier=replace(earlier, marks=marks), later=later)


def _without_small_groups(marks: np.ndarray) -> np.ndarray:
    """An outlook keeps each subject's mean, which would give away the marks of the few who took it."""
    return np.where((~np.isnan(marks)).sum(axis=0) >= FEWEST, marks, np.nan)
