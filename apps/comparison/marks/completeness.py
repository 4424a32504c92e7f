"""How complete a school's upload is, judged without reading report cards."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import compress

import numpy as np
from django.db.models import Count
from django_scopes import scopes_disabled

from apps.comparison.marks.bands import Bools, Floats
from apps.comparison.marks.figures import FigureTable
from apps.comparison.marks.slices import Slice
from apps.comparison.marks.small_groups import COMPLETE_FROM, coarse_upload
from apps.core.periods import Kind, Period, Term
from apps.students.models import Enrolment, MarkHistogram
from apps.students.subjects.catalogue import FIRST_UPPER_GRADE, UPPER_SECONDARY_ELECTIVES

TAKEN_BY_ALL = "math"
MARKS_GIVEN_BY = {Term.FIRST: (1, 18), Term.SECOND: (5, 25)}  # month and day


def find_optional(part: Slice) -> Bools:
    """The columns whose subject not everyone takes."""
    optional = {"second_language", *(UPPER_SECONDARY_ELECTIVES if part.grade >= 10 else ())}
    return np.array([subject in optional for _period, subject in part.columns])


def judge_uploads(part: Slice, figures: FigureTable, rows: Sequence[int] | None = None) -> None:
    """Set the `upload` of the figures that schools keep here, in these rows or in all."""
    judged = np.arange(len(part.school_ids)) if rows is None else np.array(rows, int)
    part, marked = part if rows is None else part.only(rows), figures.marked[judged]
    if not marked.any():
        return
    enrolled = _count_enrolled(part)

    def find_short(expected: Floats) -> Bools:
        return (marked > 0) & (marked < COMPLETE_FROM * np.minimum(expected, enrolled))

    def scale_up(students: Floats, in_math: Floats) -> Floats:
        """To the whole grade, where only part of it has a mark in the subject that everyone takes."""
        return students * np.maximum(enrolled / np.maximum(students, in_math).clip(1), 1)

    # Most are plainly complete, so the costlier questions are asked only of the rest.
    expected, doubted = enrolled, find_short(enrolled).any(axis=0)
    if (optional := doubted & find_optional(part)).any():
        most = _read_entries(part, optional, whole_years=True)
        expected = np.where(optional, scale_up(np.maximum(most[0], marked), most[1]), expected)
    if (outside := doubted & np.array([period.kind == Kind.EXTERNAL for period, _ in part.columns])).any():
        # Candidates choose their papers, so it is enough that the grade sat the one that everyone sits.
        sat = _read_entries(part, outside, whole_years=False)
        expected = np.where(outside, np.minimum(expected, scale_up(sat[0], sat[1])), expected)
    short = find_short(expected)
    at, columns = short.nonzero()
    figures.upload[judged[at], columns] = coarse_upload(marked[short], (expected - _count_leavers(part, short))[short])


def _count_enrolled(part: Slice) -> Floats:
    years, of_column = np.unique([period.year for period, _subject in part.columns], return_inverse=True)
    # Counting class by class reads only an index, and is quicker than grouping the enrolments.
    rows, (found, sizes) = part.fetch(
        f"""SELECT school_id, year, (SELECT COUNT(*) FROM students_enrolment WHERE school_class_id = class.id)
        FROM students_schoolclass class
        WHERE year IN ({", ".join(["%s"] * len(years))}) AND grade = %s AND {part.schools}""",
        [*years.tolist(), part.grade],
    )
    enrolled = np.zeros((len(part.school_ids), len(years)))
    np.add.at(enrolled, (rows, years.searchsorted(found.astype(int))), sizes.astype(float))
    return enrolled[:, of_column]


def _read_entries(part: Slice, wanted: Bools, *, whole_years: bool) -> Floats:
    """Two tables for the wanted columns: the most who have a mark in the column's subject, and in math.

    Over whole years, the first is 0 where every period has as many.
    """
    own = [(Period(period.year, "") if whole_years else period, subject) for period, subject in part.columns]
    own = list(compress(own, wanted))

    def read(keys: list[tuple[Period, str]], **over_a_year: str) -> Floats:
        distinct = list(dict.fromkeys(keys))
        table = partial(replace(part, columns=distinct).table, MarkHistogram, where="TRUE")
        found = table("MAX(entries)", **over_a_year) if whole_years else table("entries")
        return found[:, [distinct.index(key) for key in keys]]

    # A whole intake sits the entrance exam, which says nothing of the classes whose marks have been uploaded since.
    is_entrance = f"grade = {FIRST_UPPER_GRADE} AND term = '{Term.FIRST.value}' AND kind = '{Kind.EXTERNAL.value}'"
    tables = np.zeros((2, *part.shape))
    # Read apart from math, the subjects need only an index, which has no term or kind.
    tables[0][:, wanted] = read(own, per_year="MAX(entries) > MIN(entries)")
    tables[1][:, wanted] = read([(key[0], TAKEN_BY_ALL) for key in own], per_year="TRUE", where=f"NOT ({is_entrance})")
    return tables


@scopes_disabled()
def _count_leavers(part: Slice, wanted: Bools) -> Floats:
    """Those who left before the term's marks were given."""
    leavers = np.zeros(part.shape)
    for period in {part.columns[at][0] for at in np.flatnonzero(wanted.any(axis=0)).tolist()}:
        columns = [own == period for own, _subject in part.columns]
        rows = {part.school_ids[row]: row for row in np.flatnonzero(wanted[:, columns].any(axis=1)).tolist()}
        given_on = date(period.year + 1, *MARKS_GIVEN_BY[Term.FIRST if period.term == Term.FIRST else Term.SECOND])
        enrolments = Enrolment.objects.filter(school__in=rows, year=period.year, school_class__grade=part.grade)
        for school, left in (
            enrolments.filter(student__left_on__lt=given_on).values_list("school").annotate(Count("pk"))
        ):
            leavers[rows[school], columns] = left
    return leavers
