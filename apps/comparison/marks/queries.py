"""Reading schools' mark figures. What is too small never leaves the database, and the rest leaves here guarded."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from django.db import connection
from django_scopes import scopes_disabled

from apps.comparison.marks.completeness import Uploads
from apps.comparison.marks.figures import EDGES, Band, Figure
from apps.comparison.marks.slices import Key, Slice
from apps.comparison.marks.small_groups import FEWEST, guard_year, merge_bands
from apps.comparison.models import SentFigure
from apps.core.marks import TOP_MARK
from apps.core.periods import Kind, Period, Term
from apps.students.models import MarkHistogram, Subject
from apps.students.subjects.catalogue import SUBJECTS

Figures = dict[tuple[int, str], dict[int, Figure]]  # by year and subject, then by school


def read_judged(part: Slice, *, bands: bool = False) -> Figures:
    """Each with how complete its upload is."""
    return read_figures(part, Uploads(part), bands=bands)


@scopes_disabled()
def read_figures(part: Slice, uploads: Uploads | None = None, *, bands: bool = False) -> Figures:
    """Without `uploads` they serve only for totals. Marks kept here take the place of figures sent in a file."""
    figures: Figures = defaultdict(dict)
    sent = SentFigure.objects.filter(part.rows())
    for row in sent.values_list("school", "year", "subject", "numbers", "total", "squares", "upload", "bands"):
        figures[row[1:3]][row[0]] = Figure(*row[3:7], tuple(Band(*band) for band in row[7]))
    for (school, year, subject), figure in read_own_figures(part, uploads, bands=bands).items():
        figures[year, subject][school] = figure
    return figures


def read_own_figures(part: Slice, uploads: Uploads | None, *, bands: bool) -> dict[Key, Figure]:
    other_scales = Subject.objects.filter(part.schools, key__in=part.subjects).exclude(top_mark=TOP_MARK)
    top_marks = {(school, key): top for school, key, top in other_scales.values_list("school", "key", "top_mark")}
    judge = uploads.judge(part) if uploads else None
    terms = _read_terms(part)
    columns = ["school", "year", "subject", "entries", "numbers", "total", "squares", *(["counts"] if bands else [])]
    figures = {}
    for row in MarkHistogram.objects.filter(part.rows()).values_list(*columns):
        school, year, subject, entries, numbers, total, squares = row[:7]
        key = school, year, subject
        top = top_marks.get((school, subject), TOP_MARK)
        scale = TOP_MARK / top
        figure = Figure(numbers, total * scale, squares * scale * scale, marked=entries)
        if judge:
            figure.upload = judge(key, entries)
        if bands:
            figure.bands = _count_bands(row[7], top)
        figures[key] = guard_year(figure, *terms[key]) if key in terms else figure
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


def _read_terms(part: Slice) -> dict[Key, tuple[Figure, Figure]]:
    """The two terms from which a whole year's report average follows."""
    if (part.term, part.kind) != (Term.YEAR, Kind.AVERAGE):
        return {}
    first, second = (
        read_own_figures(replace(part, term=term), None, bands=False) for term in (Term.FIRST, Term.SECOND)
    )
    return {key: (first[key], second[key]) for key in first.keys() & second.keys()}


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
    # IS TRUE keeps the planner from joining the schools, which would lose the index's order.
    for table in (MarkHistogram._meta.db_table, SentFigure._meta.db_table):
        first = f"""
            SELECT next.id FROM {table} next
            WHERE {"".join(f"next.{column} = %({column})s AND " for column in fixed)} next.numbers >= {FEWEST}
            AND (next.school_id IN (SELECT id FROM schools_school WHERE department_id = %(department)s)) IS TRUE"""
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
