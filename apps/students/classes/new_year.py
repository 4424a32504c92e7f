"""Starting the next school year: who moves up, who repeats the grade and who leaves."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.core.messages import BadInput
from apps.core.periods import year_label
from apps.db.bulk import in_batches, insert_rows
from apps.db.locks import lock_school
from apps.db.planner import refresh_statistics
from apps.schools.audit import Topic, log, log_each
from apps.schools.models import School, User
from apps.schools.years import FIRST_MONTH
from apps.students import log_events
from apps.students.classes.editing import LONGEST_NAME, check_length
from apps.students.classes.groups import class_order
from apps.students.classes.names import LEADING_GRADE, class_key, grade_in
from apps.students.marks.cards import cards_from_classes, regrade
from apps.students.models import Assignment, Enrolment, SchoolClass, Student


class Fate(StrEnum):
    REPEATS = "repeats"
    LEAVES = "leaves"


@dataclass(frozen=True)
class Choices:
    """Where the principal departs from the usual."""

    next_names: Mapping[int, str] = field(default_factory=dict)  # by class id; blank if its students leave
    fates: Mapping[int, Fate] = field(default_factory=dict)  # by student id
    homerooms_follow: bool = True
    unplaced_leave: bool = False


class ClassMember(NamedTuple):
    id: int
    name: str
    code: str
    fate: Fate | None


@dataclass
class ClassPlan:
    school_class: SchoolClass
    is_last_grade: bool
    next_name: str
    pupils: list[ClassMember] = field(default_factory=list)
    placed: int = 0  # those who already have a class next year, and keep it

    @property
    def exceptions(self) -> list[ClassMember]:
        return [pupil for pupil in self.pupils if pupil.fate]

    @property
    def rising(self) -> list[ClassMember]:
        return [pupil for pupil in self.pupils if self.next_name and not pupil.fate]

    @property
    def repeating(self) -> list[ClassMember]:
        return [pupil for pupil in self.pupils if pupil.fate == Fate.REPEATS]

    @property
    def leaving(self) -> list[ClassMember]:
        return [pupil for pupil in self.pupils if pupil.fate == Fate.LEAVES or not (pupil.fate or self.next_name)]


@dataclass
class NewYearPlan:
    year: int  # the one that starts
    classes: list[ClassPlan]
    next_classes: dict[str, SchoolClass]  # by `class_key`; those to be added have no id
    seats: dict[int, str]  # by student id, the key of the class to put them in
    sizes: Counter[str]
    leavers: list[int]

    @property
    def next_sizes(self) -> list[tuple[SchoolClass, int]]:
        ordered = sorted(self.next_classes.items(), key=lambda pair: (pair[1].grade, class_order(pair[1].name)))
        return [(each, self.sizes[key]) for key, each in ordered]

    @property
    def unplaced_leavers(self) -> int:
        return len(self.leavers) - sum(len(each.leaving) for each in self.classes)

    @property
    def totals(self) -> dict[str, int]:
        return {
            "rising": sum(len(each.rising) for each in self.classes),
            "repeating": sum(len(each.repeating) for each in self.classes),
            "placed": sum(each.placed for each in self.classes),
            "leaving": len(self.leavers),
        }


def plan_classes(school: School, choices: Choices, **only: int) -> list[ClassPlan]:
    classes = SchoolClass.objects.filter(school=school, year=school.year, **only)
    ordered = sorted(classes, key=lambda each: (each.grade, class_order(each.name)))
    plans = {each.pk: _plan_class(school, each, choices) for each in ordered}
    placed = set(Enrolment.objects.filter(school=school, year=school.year + 1).values_list("student", flat=True))
    enrolled = Student.objects.filter(school=school, left_on=None, enrolments__school_class__in=plans)
    for class_id, student_id, name, code in enrolled.values_list("enrolments__school_class", "pk", "full_name", "code"):
        if student_id in placed:
            plans[class_id].placed += 1
        else:
            plans[class_id].pupils.append(ClassMember(student_id, name, code, choices.fates.get(student_id)))
    return list(plans.values())


def unplaced_students(school: School) -> QuerySet[Student]:
    """Not known to have left, but in no class of this year or a later one, and not admitted for a later one."""
    return (
        Student.objects.filter(school=school, left_on=None)
        .exclude(enrolments__year__gte=school.year)
        .exclude(admissions__admission_list__year__gt=school.year)
    )


def plan_new_year(school: School, choices: Choices) -> NewYearPlan:
    year = school.year + 1
    plans = plan_classes(school, choices)
    next_classes = {class_key(each.name): each for each in SchoolClass.objects.filter(school=school, year=year)}
    seats = {}
    for each in plans:
        grade = each.school_class.grade
        # Grade 0 stands for a class whose grade is not known.
        for pupils, name, next_grade in (
            (each.rising, each.next_name, grade and grade + 1),
            (each.repeating, each.school_class.name, grade),
        ):
            if pupils:
                key = _reserve(next_classes, SchoolClass(school=school, year=year, grade=next_grade, name=name))
                seats.update({pupil.id: key for pupil in pupils})
    leavers = [pupil.id for each in plans for pupil in each.leaving]
    if choices.unplaced_leave:
        leavers += unplaced_students(school).values_list("pk", flat=True)
    staying = Enrolment.objects.filter(school=school, year=year, student__left_on=None)
    placed = staying.values_list("school_class__name", flat=True)
    return NewYearPlan(year, plans, next_classes, seats, Counter([*seats.values(), *map(class_key, placed)]), leavers)


@transaction.atomic
def start_new_year(school: School, year: int, choices: Choices, actor: User) -> None:
    """Does nothing unless `year` is the next one: a second press finds it already started."""
    lock_school(school.pk)
    school.refresh_from_db()
    if year != school.year + 1:
        return
    plan = plan_new_year(school, choices)
    SchoolClass.objects.bulk_create(each for each in plan.next_classes.values() if each.pk is None)
    insert_rows(
        Enrolment,
        ["school_id", "student_id", "school_class_id", "year"],
        [(school.pk, student_id, plan.next_classes[key].pk, year) for student_id, key in plan.seats.items()],
    )
    regrade(school.pk, plan.seats, year)
    # Placed early and gone since, they never join that class, and its teachers have no need to see them.
    gone = Enrolment.objects.filter(school=school, year=year, student__left_on__lt=date(year, FIRST_MONTH, 1))
    marked = cards_from_classes().filter(school=school, year=year)
    gone.exclude(student__in=marked.values("student")).delete()
    # They finished the old year however early the new one is started, so they stay in its lists and counts.
    left_on = max(timezone.localdate(), date(year, 5, 31))
    for ids in in_batches(plan.leavers):
        Student.objects.filter(pk__in=ids).update(left_on=left_on)
    if choices.homerooms_follow:
        _carry_homerooms(school, plan)
    school.year = year
    school.save(update_fields=["year"])
    _log(school, plan, actor)
    refresh_statistics()


def _plan_class(school: School, school_class: SchoolClass, choices: Choices) -> ClassPlan:
    name, grade = school_class.name, school_class.grade
    if grade >= school.grades[-1]:
        return ClassPlan(school_class, True, "")
    if grade_in(name) == grade:
        name = LEADING_GRADE.sub(str(grade + 1), name, count=1)
    elif grade:
        name = f"{grade + 1} {name}"
    return ClassPlan(school_class, False, choices.next_names.get(school_class.pk, name[:LONGEST_NAME]))


def _reserve(next_classes: dict[str, SchoolClass], wanted: SchoolClass) -> str:
    check_length(wanted.name)
    key = class_key(wanted.name)
    found = next_classes.setdefault(key, wanted)
    if found.grade != wanted.grade:
        raise BadInput(
            "Class {name} cannot be in both grade {first} and grade {second} next year. Choose another name.",
            name=found.name,
            first=found.grade,
            second=wanted.grade,
        )
    return key


def _carry_homerooms(school: School, plan: NewYearPlan) -> None:
    """Only to a class made of the teacher's own students alone, which has no homeroom teacher yet."""
    homerooms = Assignment.objects.filter(school=school, subject="", teacher__is_active=True)
    taken = set(homerooms.filter(school_class__year=plan.year).values_list("school_class", flat=True))
    repeaters = Counter(plan.seats[pupil.id] for each in plan.classes for pupil in each.repeating)
    successors = {}
    for each in plan.classes:
        key = class_key(each.next_name)
        if each.rising and plan.sizes[key] == len(each.rising) + repeaters[key]:
            successors[each.school_class.pk] = plan.next_classes[key].pk
    Assignment.objects.bulk_create(
        Assignment(school=school, teacher_id=teacher_id, school_class_id=successors[class_id])
        for teacher_id, class_id in homerooms.filter(school_class__in=successors).values_list("teacher", "school_class")
        if successors[class_id] not in taken
    )


def _log(school: School, plan: NewYearPlan, actor: User) -> None:
    label = year_label(plan.year)
    repeats = log_events.GRADE_REPEATED(year=label)
    log_each(school, actor, Topic.DECISION, [(pupil.id, repeats) for each in plan.classes for pupil in each.repeating])
    message = log_events.YEAR_STARTED(year=label, **plan.totals)
    log(school, actor, Topic.DECISION, message)
