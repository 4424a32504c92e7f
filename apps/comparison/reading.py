"""Reading schools' mark figures. What is too small never leaves the database, and the rest leaves here guarded."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django.db import connection
from django.db.models import Count, Max, Q
from django_scopes import scopes_disabled

from apps.comparison.figures import EDGES, TOP_MARK, Band, Figure
from apps.comparison.hiding import FEWEST, coarse_upload, guard_year, merge_bands
from apps.comparison.models import SentFigure
from apps.students.catalogue import SUBJECTS, UPPER_SECONDARY_ELECTIVES
from apps.students.models import Enrolment, MarkHistogram, Subject
from apps.students.periods import Kind, Period, Term

TAKEN_BY_ALL = ("math", "literature")

Key = tuple[int, int, str]  # school, year, subject
Figures = dict[tuple[int, str], dict[int, Figure]]  # by year and subject, then by school


@dataclass(frozen=True)
class Slice:
    """One grade's marks of one term and kind, in a department's schools or in one of them."""

    department_id: int
    years: Collection[int]
    term: str
    kind: str
    grade: int
    subjects: Collection[str]
    school_id: int | None = None

    @property
    def schools(self) -> Q:
        return Q(school=self.school_id) if self.school_id else Q(school__department=self.department_id)

    def rows(self, *terms: str) -> Q:
        return self.schools & Q(
            year__in=self.years,
            term__in=terms or [self.term],
            kind=self.kind,
            grade=self.grade,
            subject__in=self.subjects,
            numbers__gte=FEWEST,
        )


@scopes_disabled()
def read_figures(part: Slice, *, bands: bool = False) -> Figures:
    """Marks kept here take the place of figures that the same school once sent in a file."""
    figures: Figures = defaultdict(dict)
    sent = SentFigure.objects.filter(part.rows())
    for school, year, subject, *sums, stored in sent.values_list(
        "school", "year", "subject", "numbers", "total", "squares", "upload", "bands"
    ):
        figures[year, subject][school] = Figure(*sums, tuple(Band(*band) for band in stored))  # type: ignore[call-arg, misc]
    for (school, year, subject), figure in read_own_figures(part, bands=bands).items():
        figures[year, subject][school] = figure
    return figures


def read_own_figures(part: Slice, *, bands: bool) -> dict[Key, Figure]:
    other_scales = Subject.objects.filter(part.schools, key__in=part.subjects).exclude(top_mark=TOP_MARK)
    top_marks = {(school, key): top for school, key, top in other_scales.values_list("school", "key", "top_mark")}
    takers, terms = _Takers(part), _term_students(part)
    columns = ["school", "year", "subject", "entries", "numbers", "total", "squares", *(["counts"] if bands else [])]
    figures = {}
    for row in MarkHistogram.objects.filter(part.rows()).values_list(*columns):
        school, year, subject, entries, numbers, total, squares = row[:7]
        key = school, year, subject
        top = top_marks.get((school, subject), TOP_MARK)
        scale = TOP_MARK / top
        upload = coarse_upload(entries, takers.expected(key, entries))
        figure = Figure(numbers, total * scale, squares * scale**2, upload, _count_bands(row[7], top) if bands else ())
        if guarded := guard_year(figure, terms[key]) if key in terms else figure:
            figures[key] = guarded
    return figures


def read_periods(department_id: int) -> set[tuple[Period, int]]:
    """The periods and grades in which some school has a figure to show."""
    found = _distinct(department_id, ["year", "term", "kind", "grade"], {})
    return {(Period(year, term, kind), grade) for year, term, kind, grade in found}


@scopes_disabled()
def read_school_periods(school_id: int) -> set[tuple[Period, int]]:
    rows = MarkHistogram.objects.filter(school=school_id, numbers__gte=FEWEST)
    found = rows.values_list("year", "term", "kind", "grade").distinct()
    return {(Period(year, term, kind), grade) for year, term, kind, grade in found}


def read_subjects(department_id: int, period: Period, grade: int) -> list[str]:
    """National subjects only: a school's own have nothing to be compared with."""
    found = _distinct(department_id, ["subject"], {**period._asdict(), "grade": grade})
    return [subject for subject in SUBJECTS if (subject,) in found]


class _Takers:
    """How many students should have a mark."""

    def __init__(self, part: Slice) -> None:
        self.optional = {"second_language", *(UPPER_SECONDARY_ELECTIVES if part.grade >= 10 else ())}
        self.is_exam = part.kind == Kind.EXTERNAL
        in_grade = Enrolment.objects.filter(school_class__year__in=part.years, school_class__grade=part.grade)
        if part.school_id:
            in_grade = in_grade.filter(school=part.school_id)
        counted = in_grade.values_list("school_class__school", "school_class__year").annotate(students=Count("*"))
        self.enrolled = {(school, year): count for school, year, count in counted}
        self.most: dict[Key, int] = {}
        self.sat: dict[Key, int] = {}
        if optional := self.optional.intersection(part.subjects):
            self.most = self._most(part, {*optional, *TAKEN_BY_ALL}, Term.values, Kind.values)
        if self.is_exam:
            self.sat = self._most(part, TAKEN_BY_ALL, [part.term], [part.kind])

    def expected(self, key: Key, entries: int) -> float:
        school, year, subject = key
        enrolled = self.enrolled.get((school, year), 0)
        expected: float = enrolled
        if subject in self.optional:
            # As many as ever had a mark in it that year, and more in step with the part of the grade never uploaded.
            expected = self._scale_up(self.most.get(key, entries), self.most, key, enrolled)
        if self.is_exam and subject not in TAKEN_BY_ALL:
            # Candidates choose their papers, so it is enough that the grade sat those that everyone sits.
            expected = min(expected, self._scale_up(entries, self.sat, key, enrolled))
        return expected

    @staticmethod
    def _scale_up(students: int, counts: Mapping[Key, int], key: Key, enrolled: int) -> float:
        school, year, _ = key
        seen = max(
            students, counts.get((school, year, TAKEN_BY_ALL[0]), 0), counts.get((school, year, TAKEN_BY_ALL[1]), 0)
        )
        return students * max(enrolled / seen, 1)

    @staticmethod
    def _most(part: Slice, subjects: Collection[str], terms: list[str], kinds: list[str]) -> dict[Key, int]:
        rows = MarkHistogram.objects.filter(
            part.schools, year__in=part.years, term__in=terms, kind__in=kinds, grade=part.grade, subject__in=subjects
        )
        return {row[:3]: row[3] for row in rows.values_list("school", "year", "subject").annotate(Max("entries"))}


def _term_students(part: Slice) -> dict[Key, list[int]]:
    students = defaultdict(list)
    if part.term == Term.YEAR:
        terms = MarkHistogram.objects.filter(part.rows(Term.FIRST, Term.SECOND))
        for row in terms.values_list("school", "year", "subject", "numbers"):
            students[row[:3]].append(row[3])
    return students


def _count_bands(counts: Mapping[str, int], top: float) -> tuple[Band, ...]:
    in_band = [0] * len(EDGES)
    for mark, students in counts.items():
        in_band[_band_of(mark, top)] += students
    return merge_bands(in_band[:-1])


@lru_cache(maxsize=8192)
def _band_of(mark: str, top: float) -> int:
    """-1 for a word, such as "exempt"."""
    return -1 if mark[0].isalpha() else bisect_right(EDGES[1:-1], round(float(mark) * TOP_MARK / top, 9))


def _distinct(department_id: int, columns: Sequence[str], fixed: Mapping[str, Any]) -> set[tuple[Any, ...]]:
    """SELECT DISTINCT by hopping along the unique index, with one look-up for each value and not one for each row."""
    wanted, before = (", ".join(f"{alias}.{column}" for column in columns) for alias in ("next", "last"))
    found = set()
    for table in (MarkHistogram._meta.db_table, SentFigure._meta.db_table):
        first = f"""
            SELECT next.id FROM {table} next
            WHERE {"".join(f"next.{column} = %({column})s AND " for column in fixed)} next.numbers >= {FEWEST}
            AND (SELECT department_id FROM schools_school WHERE id = next.school_id) = %(department)s"""
        with connection.cursor() as cursor:
            cursor.execute(
                f"""
                WITH RECURSIVE hops(id) AS (
                    SELECT ({first} ORDER BY {wanted} LIMIT 1)
                    UNION ALL
                    SELECT ({first} AND ({wanted}) > ({before}) ORDER BY {wanted} LIMIT 1)
                    FROM hops JOIN {table} last ON last.id = hops.id
                )
                SELECT {before} FROM hops JOIN {table} last ON last.id = hops.id""",
                {**fixed, "department": department_id},
            )
            found.update(cursor.fetchall())
    return found
