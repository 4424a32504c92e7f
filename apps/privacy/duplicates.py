"""Finding records that may be the same student. Nothing is merged without a person's word."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import combinations
from typing import NamedTuple

from django.db.models import Count, Prefetch, QuerySet

from apps.db.bulk import in_batches
from apps.privacy import log_events
from apps.privacy.models import ToldApart
from apps.schools.audit import Topic, log_each
from apps.schools.models import User
from apps.students.classes.names import is_whole_grade
from apps.students.identity.evidence import either_way
from apps.students.models import Admission, AdmissionList, Enrolment, Student

# More namesakes than this are placeholders, such as the numbered students of files without names.
MOST_NAMESAKES = 60


class Namesake(NamedTuple):
    """Little enough of a student to read a whole school's. Those with a code sort first, and then the older record."""

    lacks_code: bool
    pk: int
    born: date | None
    full_name: str


class Pair(NamedTuple):
    kept: Namesake
    duplicate: Namesake

    @property
    def shares_birth_date(self) -> bool:
        return self.kept.born is not None and self.kept.born == self.duplicate.born


@dataclass
class Links:
    """By the id of an admitted student with no code, the students with codes who may be them."""

    matches: dict[int, list[int]]
    clear: dict[int, int]  # where the two alone share the very name and the date of birth


def records_of(ids: Collection[int]) -> dict[int, Student]:
    """With enough to tell one namesake from another on a page: their admissions, and their `latest` class."""
    latest = Enrolment.objects.select_related("school_class").order_by("-year")[:1]
    admissions = Prefetch("admissions", Admission.objects.select_related("admission_list"))
    students = Student.objects.prefetch_related(admissions, Prefetch("enrolments", latest, to_attr="latest"))
    return {student.pk: student for student in students.filter(pk__in=ids)}


def find_duplicates(students: QuerySet[Student]) -> list[Pair]:
    """The likeliest first, and then by name."""
    pairs = [pair for group in _namesakes(students) for pair in _candidates(group)]
    told_apart = {frozenset(ids) for ids in ToldApart.objects.values_list("student", "namesake")}
    pairs = [pair for pair in pairs if frozenset((pair.kept.pk, pair.duplicate.pk)) not in told_apart]
    alike_in_name = [pair for pair in pairs if not pair.shares_birth_date]
    return [*(pair for pair in pairs if pair.shares_birth_date), *_with_matching_paths(alike_in_name)]


def find_links(admission_list: AdmissionList) -> Links:
    waiting = waiting_for_codes(admission_list)
    ids = set(waiting.order_by().values_list("pk", flat=True))
    pairs = [
        pair
        for pair in find_duplicates(Student.objects.filter(search_name__in=waiting.values("search_name")))
        if pair.duplicate.pk in ids and not pair.kept.lacks_code
    ]
    claims = Counter(each.pk for pair in pairs for each in pair)
    links = Links({}, {})
    for pair in pairs:
        kept, admitted = pair
        links.matches.setdefault(admitted.pk, []).append(kept.pk)
        if (
            pair.shares_birth_date
            and kept.full_name == admitted.full_name
            and claims[kept.pk] == claims[admitted.pk] == 1
        ):
            links.clear[admitted.pk] = kept.pk
    return links


def waiting_for_codes(admission_list: AdmissionList) -> QuerySet[Student]:
    return Student.objects.filter(admissions__admission_list=admission_list, code="")


def tell_apart(first: Student, second: Student, actor: User) -> None:
    """Stop offering the two as duplicates. They can still be merged by hand."""
    older, newer = sorted((first.pk, second.pk))
    if ToldApart.objects.get_or_create(school=first.school, student_id=older, namesake=newer)[1]:
        message = log_events.NAMESAKES_TOLD_APART()
        log_each(first.school, actor, Topic.EDIT, [(older, message), (newer, message)])


def _namesakes(students: QuerySet[Student]) -> Iterator[list[Namesake]]:
    """The groups of students who share a name."""
    names = students.values("search_name").annotate(size=Count("pk")).filter(size__gt=1)
    found = Student.objects.filter(search_name__in=names.values("search_name"))
    groups = defaultdict(list)
    for name, code, pk, born, full_name in found.values_list("search_name", "code", "pk", "birth_date", "full_name"):
        groups[name].append(Namesake(not code, pk, born, full_name))
    return map(sorted, groups.values())


def _candidates(group: list[Namesake]) -> Iterator[Pair]:
    """Those born on one day, day and month either way, and those whom neither dates nor codes tell apart."""
    by_day = defaultdict(list)
    for each in group:
        if each.born:
            by_day[either_way(str(each.born))].append(each)
    for alike in by_day.values():
        if len(alike) <= MOST_NAMESAKES:
            yield from map(Pair._make, combinations(alike, 2))
    if len(group) <= MOST_NAMESAKES:
        for one, other in combinations(group, 2):
            if other.lacks_code and not (one.born and other.born):
                yield Pair(one, other)


def _with_matching_paths(pairs: list[Pair]) -> Iterator[Pair]:
    """With only a name to go on, two classes in one year tell students apart, and so does being years apart."""
    classes: defaultdict[int, dict[int, str]] = defaultdict(dict)
    cohorts: defaultdict[int, set[int]] = defaultdict(set)  # year less grade, which stays the same as one moves up
    for ids in in_batches(list({each.pk for pair in pairs for each in pair})):
        enrolments = Enrolment.objects.filter(student__in=ids)
        for pk, year, name, grade in enrolments.values_list(
            "student", "year", "school_class__name", "school_class__grade"
        ):
            if not is_whole_grade(name):
                classes[pk][year] = name
            if grade:
                cohorts[pk].add(year - grade)
        admissions = Admission.objects.filter(student__in=ids)
        for pk, year, grade in admissions.values_list("student", "admission_list__year", "admission_list__grade"):
            cohorts[pk].add(year - grade)
    for pair in pairs:
        one, other = pair.kept.pk, pair.duplicate.pk
        if cohorts[one] and cohorts[other] and cohorts[one].isdisjoint(cohorts[other]):
            continue
        if all(classes[other].get(year, name) == name for year, name in classes[one].items()):
            yield pair
