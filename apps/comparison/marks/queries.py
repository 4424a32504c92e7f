"""Reading schools' mark figures. What is too small never leaves the database, and the rest leaves here guarded."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import msgspec
from django.db import connection
from django.db.models import TextField
from django.db.models.functions import Cast
from django_scopes import scopes_disabled

from apps.comparison.marks.completeness import judge_uploads
from apps.comparison.marks.figures import EDGES, Band, Figure
from apps.comparison.marks.slices import Key, Slice
from apps.comparison.marks.small_groups import FEWEST, gives_away_leavers, merge_bands
from apps.comparison.models import ExamFigure, SentFigure
from apps.core.marks import TOP_MARK
from apps.core.periods import Kind, Period, Term
from apps.students.models import MarkHistogram, Subject
from apps.students.subjects.catalogue import SUBJECTS

Figures = dict[tuple[int, str], dict[int, Figure]]  # by year and subject, then by school
SOURCES = (MarkHistogram, SentFigure, ExamFigure)
_KEY_AND_SUMS = ("school", "year", "subject", "numbers", "total", "squares")


@scopes_disabled()
def read_figures(part: Slice, *, bands: bool = False, judged: bool = False) -> Figures:
    """Unless `judged`, uploads count as complete, which serves for totals.

    A school has one figure, so no mark counts twice: an exam list's, or else its own marks', or else its file's.
    """
    found: dict[Key, Figure] = {}
    for row in SentFigure.objects.filter(part.rows()).values_list(*_KEY_AND_SUMS, "upload", *["bands"] * bands):
        figure = found[row[:3]] = Figure(*row[3:7])
        if bands:
            figure.bands = tuple(Band(*band) for band in row[7])
    found |= read_own_figures(part, bands=bands)
    for row in ExamFigure.objects.filter(part.rows()).values_list(*_KEY_AND_SUMS, *["counts"] * bands):
        figure = found[row[:3]] = Figure(row[3], row[4], row[5], is_from_list=True)
        if bands:
            figure.counts, figure.bands = row[6], merge_bands(row[6])
    if judged:
        judge_uploads(part, found)
    figures: Figures = defaultdict(dict)
    for (school, year, subject), figure in found.items():
        figures[year, subject][school] = figure
    return figures


def read_own_figures(part: Slice, *, bands: bool) -> dict[Key, Figure]:
    """Of the marks that schools keep here."""
    top_marks = read_other_scales(part)
    hidden = _find_hidden(part)
    # As text, which msgspec parses several times as fast as the column's own decoder.
    counts = [Cast("counts", TextField())] * bands
    figures = {}
    for row in MarkHistogram.objects.filter(part.rows()).values_list(*_KEY_AND_SUMS, "entries", *counts):
        if (key := row[:3]) not in hidden:
            figure = figures[key] = Figure(row[3], row[4], row[5], marked=row[6])
            if (top := top_marks.get(key[::2], TOP_MARK)) != TOP_MARK:
                figure.total *= TOP_MARK / top
                figure.squares *= (TOP_MARK / top) ** 2
            if bands:
                figure.counts = _count_bands(msgspec.json.decode(row[7]), top)
                figure.bands = merge_bands(figure.counts)
    return figures


def read_other_scales(part: Slice) -> dict[tuple[int, str], float]:
    """The highest mark, by school and subject, where it is not 10."""
    subjects = Subject.objects.filter(part.schools, key__in=part.subjects).exclude(top_mark=TOP_MARK)
    return {(school, key): top for school, key, top in subjects.values_list("school", "key", "top_mark")}


def read_periods(department_id: int) -> set[tuple[Period, int]]:
    """The periods and grades in which some school has a figure to show."""
    return {(Period(*row[:-1]), row[-1]) for row in _distinct(department_id, [*Period._fields, "grade"], {})}


@scopes_disabled()
def read_school_periods(school_id: int) -> set[tuple[Period, int]]:
    return {
        (Period(*row[:-1]), row[-1])
        for source in (MarkHistogram, ExamFigure)
        for row in source.objects.filter(school=school_id, numbers__gte=FEWEST)
        .values_list(*Period._fields, "grade")
        .distinct()
    }


def read_subjects(department_id: int, period: Period, grade: int) -> list[str]:
    """National subjects only: a school's own have nothing to be compared with."""
    found = _distinct(department_id, ["subject"], {**period._asdict(), "grade": grade})
    return [subject for subject in SUBJECTS if (subject,) in found]


@scopes_disabled()
def read_school_ids(part: Slice) -> set[int]:
    """The schools that have a figure."""
    first, *others = (source.objects.filter(part.rows()).values_list("school", flat=True) for source in SOURCES)
    return set(first.union(*others))


def _find_hidden(part: Slice) -> set[Key]:
    """The second terms that would give away a few students' marks."""
    if (part.period.term, part.period.kind) != (Term.SECOND, Kind.AVERAGE):
        return set()

    def count(term: Term) -> dict[Key, int]:
        rows = MarkHistogram.objects.filter(replace(part, period=part.period._replace(term=term)).rows())
        return {row[:3]: row[3] for row in rows.values_list(*_KEY_AND_SUMS[:4])}

    if not (year := count(Term.YEAR)):
        return set()
    first, second = count(Term.FIRST), count(Term.SECOND)
    return {
        key
        for key in year.keys() & first.keys() & second.keys()
        if gives_away_leavers(first[key], second[key], year[key])
    }


def _count_bands(counts: Mapping[str, int], top: float) -> list[int]:
    in_band = [0] * len(EDGES)
    bands = _bands_by_mark(top)
    for mark, students in counts.items():
        in_band[bands[mark]] += students
    return in_band[:-1]


class _BandsByMark(dict[str, int]):
    """Remembers each mark's band on one scale. A word, such as "exempt", gets -1."""

    def __init__(self, top: float) -> None:
        self.top = top

    def __missing__(self, mark: str) -> int:
        band = -1 if mark[0].isalpha() else bisect_right(EDGES[1:-1], round(float(mark) * TOP_MARK / self.top, 9))
        return self.setdefault(mark, band)


_bands_by_mark = lru_cache(maxsize=16)(_BandsByMark)


def _distinct(department_id: int, columns: Sequence[str], fixed: Mapping[str, Any]) -> set[tuple[Any, ...]]:
    """SELECT DISTINCT by hopping along the unique index, with one look-up for each value and not one for each row."""
    wanted, before = (", ".join(f"{alias}.{column}" for column in columns) for alias in ("next", "last"))
    found = set()
    # IS TRUE keeps the planner from joining the schools, which would lose the index's order.
    for table in (source._meta.db_table for source in SOURCES):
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
