"""The groups of students that people pick from: a grade, a class or an admission list, each in one year."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery
from django.utils.translation import gettext as _

from apps.core.periods import year_label
from apps.core.vietnamese import fold
from apps.schools.models import School
from apps.students.classes.names import is_whole_grade
from apps.students.models import Admission, AdmissionList, Enrolment, SchoolClass, Student
from apps.students.visibility import Reach

LONGEST_QUERY = 150  # No name is longer, and SQLite refuses a thousand conditions.


@dataclass(frozen=True)
class Group:
    year: int
    grade: int
    school_class: SchoolClass | None = None
    is_admission_list: bool = False

    @property
    def key(self) -> str:
        """Stands for the group in a URL, a form or a stored row."""
        if self.school_class:
            return f"class-{self.school_class.pk}"
        return f"{'admitted' if self.is_admission_list else 'grade'}-{self.year}-{self.grade}"

    @property
    def name(self) -> str:
        if self.school_class:
            return _("Class %(name)s") % {"name": self.school_class.name}
        if self.is_admission_list:
            return _("Admitted to grade %(grade)s") % {"grade": self.grade}
        return _("Grade %(grade)s") % {"grade": self.grade}

    @property
    def stands_for_grade(self) -> bool:
        return self.school_class is not None and is_whole_grade(self.school_class.name)

    def __str__(self) -> str:
        return f"{self.name} · {year_label(self.year)}"

    def students(self, among: QuerySet[Student] | None = None) -> QuerySet[Student]:
        members: QuerySet[Any]
        # Naming the joined table's school keeps PostgreSQL from reading every school's rows of it.
        if self.school_class:
            members = Enrolment.objects.filter(school_class=self.school_class)
        elif self.is_admission_list:
            members = Admission.objects.filter(
                admission_list__school=F("school"), admission_list__year=self.year, admission_list__grade=self.grade
            )
        else:
            members = Enrolment.objects.filter(
                school_class__school=F("school"), school_class__year=self.year, school_class__grade=self.grade
            )
        return (Student.objects.all() if among is None else among).filter(
            pk__in=members.values_list("student", flat=True)
        )


def groups_of(reach: Reach) -> dict[str, Group]:
    """By key: the latest year first, and each grade before its classes. A teacher gets only their classes."""
    groups = [Group(each.year, each.grade, each) for each in reach.classes()]
    if reach.whole_school:
        grades = Counter(Group(group.year, group.grade) for group in groups)
        # A class that only stands in for its grade would be offered twice.
        groups = [each for each in groups if not (each.stands_for_grade and grades[Group(each.year, each.grade)] == 1)]
        groups += grades
        groups += [Group(each.year, each.grade, is_admission_list=True) for each in AdmissionList.objects.all()]
    return {group.key: group for group in sorted(groups, key=_place_in_list)}


def group_choices(groups: Iterable[Group]) -> list[tuple[str, list[tuple[str, str]]]]:
    """Choices for a select box, under a heading for each year."""
    return [
        (year_label(year), [(group.key, str(group)) for group in of_year])
        for year, of_year in groupby(groups, key=lambda group: group.year)
    ]


def class_sizes(school: School, year: int) -> Counter[int]:
    """By class id, without those who have left. Of a past year's students all may have, so all count."""
    enrolments = Enrolment.objects.filter(Q() if year < school.year else Q(student__left_on=None), year=year)
    return Counter(dict(enrolments.order_by().values_list("school_class").annotate(Count("pk"))))


def group_to_open(groups: Iterable[Group], school: School) -> Group | None:
    """The first admission list, or class with students this year. Lists begin with next year's classes, often empty."""
    sizes = class_sizes(school, school.year)
    return next((each for each in groups if not each.school_class or sizes[each.school_class.pk]), None)


def class_order(name: str) -> tuple[int, str]:
    """10A2 before 10A10."""
    return len(name), fold(name)


def search(students: QuerySet[Student], query: str) -> QuerySet[Student]:
    """By code, or by words of the name, with or without accents."""
    query = query.replace("\0", "").strip()[:LONGEST_QUERY]
    if not query:
        return students
    return students.filter(
        Q(*(("search_name__contains", word) for word in fold(query).split())) | Q(code__iexact=query)
    )


def with_class_name(students: QuerySet[Student], year: int) -> QuerySet[Any]:
    """Give each student a `class_name` for that year, or None."""
    return students.annotate(class_name=class_name_in(year, "pk"))


def class_name_in(year: int, student_field: str) -> Subquery:
    enrolments = Enrolment.objects.filter(student=OuterRef(student_field), year=year, school_class__school=F("school"))
    return Subquery(enrolments.values("school_class__name"))


def _place_in_list(group: Group) -> tuple[int, int, bool, tuple[int, str]]:
    name = group.school_class.name if group.school_class else ""
    return -group.year, group.grade, not group.is_admission_list, class_order(name)
