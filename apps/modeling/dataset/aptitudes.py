"""Aptitudes that teachers mark by hand."""

from collections.abc import Mapping
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from apps.db.locks import lock_school
from apps.modeling import log_events
from apps.modeling.dataset.examples import MOST_LABELS
from apps.schools.audit import Topic, log_each
from apps.schools.models import School, User
from apps.students.models import MarkHistogram, SchoolClass, Student
from apps.students.subjects.names import subjects_of


class Change(NamedTuple):
    seen: str  # what the teacher's page showed
    wanted: str


def aptitudes_to_offer(school: School, school_class: SchoolClass) -> list[str]:
    """Those that the school already uses, and the subjects in which this grade is marked; or else all its subjects."""
    used = Student.objects.exclude(aptitude="").order_by("aptitude").values_list("aptitude", flat=True).distinct()
    histograms = MarkHistogram.objects.filter(year=school_class.year, grade=school_class.grade)
    labels, marked = list(used[:MOST_LABELS]), set(histograms.values_list("subject", flat=True))
    subjects = [subject.key for subject in subjects_of(school)]
    return list(dict.fromkeys([*(key for key in subjects if key in marked or key in labels or not marked), *labels]))


@transaction.atomic
def save_aptitudes(
    school: School, actor: User, students: QuerySet[Student], changes: Mapping[int, Change]
) -> list[Student]:
    """Returns the students left alone because someone else marked them meanwhile."""
    lock_school(school.pk)
    changed, overtaken = [], []
    for student in students.filter(pk__in=changes):
        seen, wanted = changes[student.pk]
        if student.aptitude == seen:
            student.aptitude = wanted
            changed.append(student)
        elif student.aptitude != wanted:
            overtaken.append(student)
    Student.objects.bulk_update(changed, ["aptitude"])
    entries = [
        (
            each.pk,
            log_events.APTITUDE_MARKED() if each.aptitude else log_events.APTITUDE_CLEARED(),
        )
        for each in changed
    ]
    log_each(school, actor, Topic.EDIT, entries)
    return overtaken
