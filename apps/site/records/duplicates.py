"""Finding records that may be the same student. Nothing is merged without a person's word."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from itertools import combinations
from typing import NamedTuple

from django.db.models import QuerySet

from apps.schools.years import year_label
from apps.students.bulk import in_batches
from apps.students.models import Admission, AdmissionList, Enrolment, Student

# More namesakes than this are placeholders, such as the numbered students of files without names.
MOST_NAMESAKES = 60


class Namesake(NamedTuple):
    lacks_code: bool
    pk: int
    born: date | None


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
    namesakes = defaultdict(list)
    for pk, name, born, code in Student.objects.order_by().values_list("pk", "search_name", "birth_date", "code"):
        namesakes[name].append(Namesake(not code, pk, born))
    candidates = [pair for group in namesakes.values() if len(group) > 1 for pair in _candidates(sorted(group))]
    records = {
        record.student.pk: record
        for ids in in_batches(list({pk for pair in candidates for pk in pair}))
        for record in records_of(Student.objects.filter(pk__in=ids))
    }
    pairs = [Pair(records[kept], records[other]) for kept, other in candidates if {kept, other} <= records.keys()]
    return sorted(
        filter(_may_be_one, pairs), key=lambda pair: (not pair.shares_birth_date, pair.kept.student.name_order)
    )


def find_links(admission_list: AdmissionList) -> list[Link]:
    admissions = admission_list.admissions.filter(student__code="").select_related("student")
    matches = defaultdict(list)
    for pair in find_duplicates():
        if pair.kept.student.code and any(
            each.admission_list_id == admission_list.pk for each in pair.duplicate.admissions
        ):
            matches[pair.duplicate.student.pk].append(pair)
    claims = Counter(pair.kept.student.pk for pairs in matches.values() for pair in pairs)

    def link(admission: Admission) -> Link:
        pairs = matches[admission.student_id]
        is_clear = len(pairs) == 1 and pairs[0].shares_birth_date and claims[pairs[0].kept.student.pk] == 1
        return Link(admission, pairs, is_clear and pairs[0].kept.student.full_name == admission.student.full_name)

    return [link(admission) for admission in admissions.order_by("student__name_order", "pk")]


def _candidates(group: list[Namesake]) -> Iterator[tuple[int, int]]:
    """The ids of those born on one day, and of those of whom one has no date of birth."""
    by_day = defaultdict(list)
    for each in group:
        if each.born:
            by_day[each.born].append(each.pk)
    for ids in by_day.values():
        if len(ids) <= MOST_NAMESAKES:
            yield from combinations(ids, 2)
    if len(group) <= MOST_NAMESAKES and not all(each.born for each in group):
        yield from ((one.pk, other.pk) for one, other in combinations(group, 2) if not (one.born and other.born))


def _may_be_one(pair: Pair) -> bool:
    if pair.shares_birth_date:
        return True
    first, second = pair
    # With only the name to go on, anything that tells them apart does.
    return not (
        (first.student.code and second.student.code)
        or any(second.classes.get(year, name) != name for year, name in first.classes.items())
        or (first.cohorts and second.cohorts and first.cohorts.isdisjoint(second.cohorts))
    )
