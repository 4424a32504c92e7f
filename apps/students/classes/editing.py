"""Adding, changing and removing classes, and locking terms."""

from collections.abc import Iterable
from functools import partial

from django.db import transaction

from apps.core.messages import BadInput
from apps.core.periods import Period, Term, year_label
from apps.db.locks import lock_school
from apps.schools.audit import Topic, log
from apps.schools.models import School, User
from apps.students import log_events
from apps.students.classes.names import class_key, grade_in
from apps.students.marks.cards import regrade
from apps.students.models import LockedTerm, SchoolClass

LONGEST_NAME = 50


@transaction.atomic
def add_classes(school: School, year: int, names: Iterable[str], grade: int | None, actor: User) -> int:
    """Add those that are not there yet. With no `grade`, each name must start with its own."""
    lock_school(school.pk)
    taken = set(map(class_key, SchoolClass.objects.filter(school=school, year=year).values_list("name", flat=True)))
    added = []
    for name in names:
        check_length(name)
        if not (its_grade := grade or grade_in(name)):
            raise BadInput("The name {name} does not start with a grade. Choose its grade.", name=name)
        if class_key(name) not in taken:
            taken.add(class_key(name))
            added.append(SchoolClass(school=school, year=year, grade=its_grade, name=name))
    if SchoolClass.objects.bulk_create(added):
        message = log_events.CLASSES_ADDED(year=year_label(year), names=", ".join(map(str, added)))
        log(school, actor, Topic.EDIT, message)
    return len(added)


@transaction.atomic
def change_class(school_class: SchoolClass, name: str, grade: int, actor: User) -> None:
    lock_school(school_class.school_id)
    if (school_class.name, school_class.grade) == (name, grade):
        return
    of_year = SchoolClass.objects.filter(school=school_class.school_id, year=school_class.year)
    if any(class_key(other.name) == class_key(name) for other in of_year.exclude(pk=school_class.pk)):
        raise BadInput("There is already a class {name} in this year.", name=name)
    of_year.filter(pk=school_class.pk).update(name=name, grade=grade)
    regrade(school_class.school_id, school_class.enrolments.values_list("student", flat=True), school_class.year)
    message = log_events.CLASS_CHANGED(
        old=school_class.name, year=year_label(school_class.year), name=name, grade=grade
    )
    log(school_class.school, actor, Topic.EDIT, message)


@transaction.atomic
def remove_class(school_class: SchoolClass, actor: User) -> None:
    lock_school(school_class.school_id)
    if school_class.enrolments.exists():
        raise BadInput("Class {name} still has students. Move them to other classes first.", name=school_class.name)
    message = log_events.CLASS_REMOVED(name=school_class.name, year=year_label(school_class.year))
    school_class.delete()
    log(school_class.school, actor, Topic.EDIT, message)


@transaction.atomic
def set_locked(school: School, year: int, term: Term, locked: bool, actor: User) -> None:
    lock_school(school.pk)
    lock = LockedTerm.objects.filter(school=school, year=year, term=term)
    if lock.exists() == locked:
        return
    period = partial(str, Period(year, term))
    if locked:
        LockedTerm.objects.create(school=school, year=year, term=term)
        log(school, actor, Topic.EDIT, log_events.MARKS_LOCKED(period=period))
    else:
        lock.delete()
        log(school, actor, Topic.EDIT, log_events.MARKS_UNLOCKED(period=period))


def check_length(name: str) -> None:
    if len(name) > LONGEST_NAME:
        raise BadInput("A class's name can have at most {limit} letters.", limit=LONGEST_NAME)
