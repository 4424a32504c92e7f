"""How complete a school's upload is, judged without reading report cards."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import date
from functools import reduce
from operator import or_

from django.db.models import Count, Max, OuterRef, Q, Subquery, Sum
from django_scopes import scopes_disabled

from apps.comparison.marks.figures import Figure
from apps.comparison.marks.slices import Key, Slice
from apps.comparison.marks.small_groups import COMPLETE_FROM, coarse_upload
from apps.core.periods import Kind, Term
from apps.students.models import Enrolment, MarkHistogram, SchoolClass
from apps.students.subjects.catalogue import UPPER_SECONDARY_ELECTIVES

TAKEN_BY_ALL = "math"
MARKS_GIVEN_BY = {Term.FIRST: (1, 18), Term.SECOND: (5, 25)}  # month and day


def optional_subjects(grade: int) -> set[str]:
    return {"second_language", *(UPPER_SECONDARY_ELECTIVES if grade >= 10 else ())}


@scopes_disabled()
def judge_uploads(part: Slice, figures: Mapping[Key, Figure]) -> None:
    """Set the `upload` of those figures of the slice that schools keep here."""
    figures = {key: figure for key, figure in figures.items() if figure.marked}
    if not figures:
        return
    enrolled = _count_enrolled(part)
    # Most are plainly complete, so the costlier questions are asked only of the rest.
    short = {key: each for key, each in figures.items() if each.marked < COMPLETE_FROM * enrolled.get(key[:2], 0)}
    if not short:
        return
    part = replace(part, subjects={key[2] for key in short}, school_ids={key[0] for key in short})
    optional = optional_subjects(part.grade).intersection(part.subjects)
    most = _most_marked(part, {*optional, TAKEN_BY_ALL}) if optional else {}
    _, term, kind, exam = part.period
    sat = _most_marked(part, [TAKEN_BY_ALL], term=term, kind=kind, exam=exam) if kind == Kind.EXTERNAL else None

    def scale_up(students: int, marked: Mapping[Key, int], key: Key) -> float:
        """To the whole grade, where only part of it has a mark in the subject that everyone takes."""
        seen = max(students, marked.get((*key[:2], TAKEN_BY_ALL), 0))
        return students * max(enrolled[key[:2]] / seen, 1)

    expected = {}
    for key, figure in short.items():
        students = scale_up(most.get(key, figure.marked), most, key) if key[2] in optional else enrolled[key[:2]]
        if sat:
            # Candidates choose their papers, so it is enough that the grade sat the one that everyone sits.
            students = min(students, scale_up(figure.marked, sat, key))
        if figure.marked < COMPLETE_FROM * students:
            expected[key] = students
    leavers = _count_leavers(replace(part, school_ids={key[0] for key in expected})) if expected else {}
    for key, students in expected.items():
        short[key].upload = coarse_upload(short[key].marked, students - leavers.get(key[:2], 0))


def _count_leavers(part: Slice) -> dict[tuple[int, int], int]:
    """Those who left before the term's marks were given."""
    month, day = MARKS_GIVEN_BY[Term.FIRST if part.period.term == Term.FIRST else Term.SECOND]
    left = reduce(or_, (Q(year=year, student__left_on__lt=date(year + 1, month, day)) for year in part.years))
    enrolments = Enrolment.objects.filter(part.schools, left, school_class__grade=part.grade)
    return {row[:2]: row[2] for row in enrolments.values_list("school", "year").annotate(left=Count("*"))}


def _count_enrolled(part: Slice) -> dict[tuple[int, int], int]:
    # Counting class by class reads only an index, and is quicker than grouping the enrolments.
    size = Enrolment.objects.filter(school_class=OuterRef("pk")).values("school_class").annotate(size=Count("*"))
    classes = SchoolClass.objects.filter(part.schools, year__in=part.years, grade=part.grade)
    counted = classes.values_list("school", "year").annotate(students=Sum(Subquery(size.values("size")), default=0))
    return {(school, year): students for school, year, students in counted}


def _most_marked(part: Slice, subjects: Collection[str], **period: str) -> dict[Key, int]:
    rows = MarkHistogram.objects.filter(part.schools, year__in=part.years, grade=part.grade, subject__in=subjects)
    most = rows.filter(**period).values_list("school", "year", "subject").annotate(Max("entries"))
    return {row[:3]: row[3] for row in most}
