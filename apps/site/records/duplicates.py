"""Finding records that may be the same student. Nothing is merged without a person's word."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from django.db.models import Count, QuerySet

from apps.schools.years import year_label
from apps.students.models import Admission, AdmissionList, Enrolment, Student

# More namesakes than this are placeholders, such as the numbered students of files without names.
MOST_NAMESAKES = 60


@dataclass
class Record:
    student: Student
    classes: dict[int, str] = field(default_factory=dict)  # by year
    cohorts: set[int] = field(default_factory=set)  # year less grade, which stays the same as a student moves up
    admissions: list[Admission] = field(default_factory=list)

    @property
    def latest_class(self) -> str:
        year = max(self.classes, default=None)
        return f"{self.classes[year]} · {year_label(year)}" if year else ""


class Pair(NamedTuple):
    kept: Record
    duplicate: Record

    @property
    def shares_birth_date(self) -> bool:
        born = self.kept.student.birth_date
        return born is not None and born == self.duplicate.student.birth_date


class Link(NamedTuple):
    """An admitted student with no code, and the students with codes who may be them."""

    admission: Admission
    matches: list[Pair]
    is_clear: bool


def records_of(students: QuerySet[Student]) -> list[Record]:
    records = {student.pk: Record(student) for student in students}
    enrolments = Enrolment.objects.filter(student__in=students.values("pk"))
    for student_id, year, name, grade in enrolments.values_list(
        "student", "year", "school_class__name", "school_class__grade"
    ):
        if record := records.get(student_id):
            record.classes[year] = name
            if grade:
                record.cohorts.add(year - grade)
    for admission in Admission.objects.filter(student__in=students.values("pk")).select_related("admission_list"):
        if record := records.get(admission.student_id):
            admission.student = record.student
            record.admissions.append(admission)
            record.cohorts.add(admission.admission_list.year - admission.admission_list.grade)
    return list(records.values())


def find_duplicates() -> list[Pair]:
    """The likeliest first. The record to keep is the one with a code, or else the older."""
    names = Student.objects.order_by().values("search_name").annotate(count=Count("pk"))
    shared = names.filter(count__gt=1, count__lte=MOST_NAMESAKES).values("search_name")
    namesakes = defaultdict(list)
    for record in records_of(Student.objects.filter(search_name__in=shared)):
        namesakes[record.student.search_name].append(record)
    pairs = [pair for records in namesakes.values() for pair in _pairs(records) if _may_be_one(pair)]
    return sorted(pairs, key=lambda pair: not pair.shares_birth_date)


def find_links(admission_list: AdmissionList) -> list[Link]:
    admissions = admission_list.admissions.filter(student__code="").select_related("student")
    matches = defaultdict(list)
    for pair in find_duplicates():
        if pair.kept.student.code and any(each.admission_list == admission_list for each in pair.duplicate.admissions):
            matches[pair.duplicate.student.pk].append(pair)
    claims = Counter(pair.kept.student.pk for pairs in matches.values() for pair in pairs)

    def link(admission: Admission) -> Link:
        pairs = matches[admission.student_id]
        is_clear = len(pairs) == 1 and pairs[0].shares_birth_date and claims[pairs[0].kept.student.pk] == 1
        return Link(admission, pairs, is_clear and pairs[0].kept.student.full_name == admission.student.full_name)

    return [link(admission) for admission in admissions.order_by("student__name_order", "pk")]


def _pairs(records: list[Record]) -> Iterator[Pair]:
    ordered = sorted(records, key=lambda record: (not record.student.code, record.student.pk))
    return (Pair(*two) for two in combinations(ordered, 2))


def _may_be_one(pair: Pair) -> bool:
    first, second = pair
    if first.student.birth_date and second.student.birth_date:
        return pair.shares_birth_date
    # With only the name to go on, anything that tells them apart does.
    return not (
        (first.student.code and second.student.code)
        or any(second.classes.get(year, name) != name for year, name in first.classes.items())
        or (first.cohorts and second.cohorts and first.cohorts.isdisjoint(second.cohorts))
    )
