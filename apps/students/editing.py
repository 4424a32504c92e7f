"""Changing a student or their marks by hand."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from apps.core.marks import Mark, show_mark
from apps.core.messages import BadInput
from apps.core.periods import Period, year_label
from apps.db.bulk import update_column
from apps.db.locks import lock_school
from apps.schools.audit import Topic, log, log_each
from apps.schools.models import School, User
from apps.students import log_events
from apps.students.identity.people import code_key
from apps.students.marks.cards import CardUpdate, load_cards, regrade, write_marks
from apps.students.models import Enrolment, Revision, SchoolClass, Student, Subject
from apps.students.subjects.names import own_names, subjects_of
from apps.students.visibility import Reach


@transaction.atomic
def add_student(details: Mapping[str, Any], school_class: SchoolClass, actor: User) -> Student:
    """Returns the student already there, if the very same details were sent before."""
    school = school_class.school
    lock_school(school.pk)
    if twin := Student.objects.filter(enrolments__school_class=school_class, **details).first():
        return twin
    student = Student(school=school, **details)
    _check_code(student)
    student.save()
    Enrolment.objects.create(school=school, student=student, school_class=school_class, year=school_class.year)
    message = log_events.STUDENT_ADDED(name=school_class.name)
    log(school, actor, Topic.EDIT, message, student_id=student.pk)
    return student


@transaction.atomic
def change_student(student: Student, details: Mapping[str, Any], actor: User) -> None:
    lock_school(student.school_id)
    current = _reread(student)
    changed = [name for name, value in details.items() if getattr(current, name) != value]
    if not changed:
        return
    for name in changed:
        setattr(current, name, details[name])
    if "code" in changed:
        _check_code(current)
    current.save()
    labels = [field.verbose_name for field in Student._meta.fields if field.name in changed]
    message = log_events.DETAILS_CHANGED(fields=lambda: ", ".join(map(str, labels)))
    log(student.school, actor, Topic.EDIT, message, student_id=student.pk)


@transaction.atomic
def give_codes(school: School, codes: Mapping[int, str], actor: User) -> int:
    """By student id, to those who have none. Returns how many they were."""
    if not codes:
        return 0
    lock_school(school.pk)
    everyone = Student.objects.filter(school=school)
    taken = _codes_of(everyone)
    students = list(everyone.filter(pk__in=codes, code=""))
    for student in students:
        student.code = codes[student.pk]
        if code_key(student.code) in taken:
            raise BadInput("The code {code} belongs to another student, or was typed twice.", code=student.code)
        taken.add(code_key(student.code))
    update_column(Student, "code", {student.pk: student.code for student in students})
    message = log_events.CODE_GIVEN()
    log_each(school, actor, Topic.EDIT, [(student.pk, message) for student in students])
    return len(students)


@transaction.atomic
def move_student(student: Student, school_class: SchoolClass, actor: User) -> None:
    """Put the student in this class, in place of any other of that year. Their marks go with them."""
    lock_school(student.school_id)
    if _reread(student).enrolments.filter(school_class=school_class).exists():
        return
    if school_class.year >= student.school.year and not student.enrolments.filter(year__gte=school_class.year).exists():
        change_student(student, {"left_on": None}, actor)  # As in an upload, a leaver with a later class is back.
    Enrolment.objects.update_or_create(
        school=student.school, student=student, year=school_class.year, defaults={"school_class": school_class}
    )
    regrade(student.school_id, [student.pk], school_class.year)
    message = log_events.MOVED_TO_CLASS(name=school_class.name, year=year_label(school_class.year))
    log(student.school, actor, Topic.EDIT, message, student_id=student.pk)


def markable_subjects(school: School, reach: Reach, student: Student, year: int) -> list[Subject]:
    class_id = student.enrolments.filter(year=year).values_list("school_class", flat=True).first() or 0
    return [subject for subject in subjects_of(school) if reach.may_mark(class_id, subject.key)]


@transaction.atomic
def change_marks(student: Student, period: Period, marks: Mapping[str, Mark | None], actor: User) -> int:
    school = student.school
    lock_school(school.pk)
    card = load_cards([(student.pk, period)]).get((student.pk, period))
    old = card.marks if card else {}
    changed = {subject: mark for subject, mark in marks.items() if old.get(subject) != mark}
    if not changed:
        return 0
    write_marks(Revision.objects.create(school=school, author=actor), [CardUpdate(student.pk, period, changed)])
    names = own_names(school)
    entries = [
        log_events.MARK_CHANGED(
            subject=partial(names.__getitem__, subject),
            period=partial(period.label, student.admission_years),
            old=partial(show_mark, old.get(subject)),
            new=partial(show_mark, mark),
        )
        for subject, mark in changed.items()
    ]
    log_each(school, actor, Topic.EDIT, [(student.pk, entry) for entry in entries])
    return len(changed)


def _reread(student: Student) -> Student:
    if current := Student.objects.filter(pk=student.pk).first():
        return current
    raise BadInput("A student was removed while you were working. Please start again.")


def _codes_of(students: QuerySet[Student]) -> set[str]:
    """As an upload compares them."""
    return set(map(code_key, students.order_by().values_list("code", flat=True)))


def _check_code(student: Student) -> None:
    others = Student.objects.filter(school=student.school_id).exclude(pk=student.pk)
    if student.code and code_key(student.code) in _codes_of(others):
        raise BadInput("Another student has this code. If they are the same person, the principal can merge them.")
