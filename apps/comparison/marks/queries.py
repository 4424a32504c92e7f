"""Reading schools' mark figures. What is too small never leaves the database, and the rest leaves here guarded."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import QuerySet
from django_scopes import scopes_disabled
from msgspec import json

from apps.comparison.marks.bands import BANDS, Bands, Bools, Floats
from apps.comparison.marks.figures import FigureTable
from apps.comparison.marks.slices import Slice
from apps.comparison.marks.small_groups import COMPLETE, FEWEST, gives_away_leavers
from apps.comparison.models import ExamFigure, SentFigure
from apps.core.marks import TOP_MARK
from apps.core.periods import Kind, Period, Term
from apps.db.prepared import prepared
from apps.students.marks.histograms import count_bands
from apps.students.models import MarkHistogram
from apps.students.subjects.catalogue import SUBJECTS

SOURCES = (MarkHistogram, SentFigure, ExamFigure)
_SUMS = ("numbers", "total", "squares")


def read_figures(part: Slice, *, bands: bool = False, own_only: bool = False) -> FigureTable:
    """Until they are judged, the uploads of schools that keep their marks here count as complete.

    A school has one figure, so no mark counts twice: an exam list's, or else its own marks', or else its file's.
    """
    sums, marked, counts = _read_own(part, bands=bands)
    upload, is_from_list, sent_bands = np.full(part.shape, COMPLETE), np.zeros(part.shape, bool), []
    if not own_only:
        cells, found = part.select(ExamFigure, *_SUMS, *["CAST(counts AS TEXT)"] * bands)
        sums[:, *cells], marked[cells], is_from_list[cells] = found[:3], 0, True
        if bands:
            counts[:, *cells] = decode_lists(found[3], BANDS).T
        cells, found = part.select(SentFigure, *_SUMS, "upload", *["CAST(bands AS TEXT)"] * bands)
        is_only = sums[0][cells] == 0
        cells, found = (cells[0][is_only], cells[1][is_only]), [each[is_only] for each in found]
        sums[:, *cells], upload[cells] = found[:3], found[3]
        sent_bands = list(zip(*cells, found[4], strict=True)) if bands else []
    figures = FigureTable.of_sums(
        sums[0].astype(int), *sums[1:], upload=upload, marked=marked, is_from_list=is_from_list
    )
    if bands:
        figures.bands = Bands.join_small(counts)
        figures.bands.add_joined([(row, column, json.decode(text)) for row, column, text in sent_bands])
    return figures


def decode_lists(texts: Collection[str], length: int) -> Floats:
    """JSON lists of numbers, as the rows of an array."""
    numbers = ",".join(texts).replace("[", "").replace("]", "")
    return np.array(json.decode(f"[{numbers}]"), float).reshape(-1, length)


def read_scales(part: Slice) -> Floats:
    """Each cell's highest mark."""
    rows, (subjects, top_marks) = part.fetch(
        f"SELECT school_id, key, top_mark FROM students_subject WHERE top_mark <> %s AND {part.schools}", [TOP_MARK]
    )
    scales = np.full(part.shape, float(TOP_MARK))
    for column, (_period, subject) in enumerate(part.columns if len(rows) else ()):
        scales[rows[subjects == subject], column] = top_marks[subjects == subject]
    return scales


def read_periods(department_id: int) -> set[tuple[Period, int]]:
    """The periods and grades in which some school has a figure to show."""
    return {(Period(*row[:-1]), row[-1]) for row in _distinct(department_id, [*Period._fields, "grade"], {})}


@scopes_disabled()
def read_school_periods(school_id: int) -> set[tuple[Period, int]]:
    return {(Period(*row[:-1]), row[-1]) for row in _read_school_periods(school_id)}


@prepared
def _read_school_periods(school_id: int) -> QuerySet[Any]:
    own, listed = (
        source.objects.filter(school=school_id, numbers__gte=FEWEST).values_list(*Period._fields, "grade")
        for source in (MarkHistogram, ExamFigure)
    )
    return own.union(listed)


@scopes_disabled()
def count_schools(department_id: int, period: Period, grade: int) -> int:
    """Those that have a figure to show."""
    return len(_read_schools_with_figures(department_id, grade, *period))


@prepared
def _read_schools_with_figures(department_id: int, grade: int, *period: Any) -> QuerySet[Any]:
    when = dict(zip(Period._fields, period, strict=True), grade=grade)
    first, *others = (
        source.objects.filter(school__department=department_id, numbers__gte=FEWEST, **when).values_list("school")
        for source in SOURCES
    )
    return first.union(*others)


def read_subjects(department_id: int, period: Period, grade: int) -> list[str]:
    """National subjects only: a school's own have nothing to be compared with."""
    found = _distinct(department_id, ["subject"], {**period._asdict(), "grade": grade})
    return [subject for subject in SUBJECTS if (subject,) in found]


def _read_own(part: Slice, *, bands: bool) -> tuple[Floats, Any, Any]:
    """Of the marks that schools keep here: a table for each of `_SUMS`, one of entries, and one for each band."""
    tables, scales = np.zeros((4 + BANDS * bands, *part.shape)), read_scales(part)
    cells, found = part.select(MarkHistogram, *_SUMS, "entries", *["CAST(bands AS TEXT)"] * bands)
    tables[:4, *cells] = found[:4]
    tables[1:3] *= [TOP_MARK / scales, (TOP_MARK / scales) ** 2]
    if bands:
        tables[4:, *cells] = decode_lists(found[4], BANDS).T
        if len(rescaled := (scales != TOP_MARK).any(axis=1).nonzero()[0]):
            (rows, columns), (texts,) = part.only(rescaled).select(MarkHistogram, "CAST(counts AS TEXT)")
            for row, column, text in zip(rescaled[rows], columns, texts, strict=True):
                tables[4:, row, column] = count_bands(json.decode(text), scales[row, column].item())
    tables[:, _find_hidden(part, tables[0])] = 0
    return tables[:3], tables[3].astype(int), tables[4:].astype(int)


def _find_hidden(part: Slice, students: Floats) -> Bools:
    """The second terms that would give away a few students' marks."""
    is_hidden = np.zeros(part.shape, bool)
    second = [at for at, (period, _) in enumerate(part.columns) if period[1:3] == (Term.SECOND, Kind.AVERAGE)]

    def count(term: Term) -> Floats:
        columns = [(part.columns[at][0]._replace(term=term.value), part.columns[at][1]) for at in second]
        return replace(part, columns=columns).table(MarkHistogram, "numbers")

    if second and (year := count(Term.YEAR)).any():
        is_hidden[:, second] = gives_away_leavers(count(Term.FIRST), students[:, second], year)
    return is_hidden


def _distinct(department_id: int, columns: Sequence[str], fixed: Mapping[str, Any]) -> set[tuple[Any, ...]]:
    """SELECT DISTINCT by hopping along the unique index, with one look-up for each value and not one for each row."""
    wanted, before = (", ".join(f"{alias}.{column}" for column in columns) for alias in ("next", "last"))
    hops, selects = [], []
    # IS TRUE keeps the planner from joining the schools, which would lose the index's order.
    for table in (source._meta.db_table for source in SOURCES):
        first = f"""
            SELECT next.id FROM {table} next
            WHERE {"".join(f"next.{column} = %({column})s AND " for column in fixed)} next.numbers >= {FEWEST}
            AND (next.school_id IN (SELECT id FROM schools_school WHERE department_id = %(department)s)) IS TRUE"""
        found = f"FROM {table}_hops hops JOIN {table} last ON last.id = hops.id"
        hops.append(
            f"""{table}_hops(id) AS (
                SELECT ({first} ORDER BY {wanted} LIMIT 1)
                UNION ALL SELECT ({first} AND ({wanted}) > ({before}) ORDER BY {wanted} LIMIT 1) {found})"""
        )
        selects.append(f"SELECT {before} {found}")
    with connection.cursor() as cursor:
        query = f"WITH RECURSIVE {', '.join(hops)} {' UNION ALL '.join(selects)}"
        cursor.execute(query, {**fixed, "department": department_id})
        return set(cursor.fetchall())
