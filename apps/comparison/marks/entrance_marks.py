"""Finding the marks with which a grade entered its schools, and from them each school's progress."""

import re
from collections import defaultdict
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from django.db.models import F, QuerySet, Sum
from django_scopes import scopes_disabled

from apps.comparison.marks.figures import Figure
from apps.comparison.marks.progress import PairSums, Progress, measure_progress, measure_progress_of_means, sum_pairs
from apps.comparison.marks.queries import read_other_scales
from apps.comparison.marks.slices import Slice
from apps.comparison.marks.small_groups import FEWEST
from apps.comparison.models import ExamFigure
from apps.comparison.stored_counts import Count
from apps.core.marks import TOP_MARK
from apps.core.periods import Kind, Period, Term
from apps.core.vietnamese import words
from apps.students.models import Admission, AdmissionList, ReportCard, Student
from apps.students.subjects.catalogue import SUBJECTS

SumsBySubject = dict[str, dict[int, PairSums]]  # and then by school
ENTRANCE_PAPERS = ("math", "literature", "foreign_language")
MOST_HAVE_PAPERS = 0.9
_ENTRANCE_WORDS = re.compile(
    r"\b(dau vao|tuyen sinh|xet tuyen|trung tuyen|vao (lop )?10|ts ?10|diem ts|entrance|admission)\b"
)


class SchoolsProgress(NamedTuple):
    by_subject: dict[str, dict[int, Progress]]  # and then by school
    follows_students: bool = True  # or knows only each school's mean entrance mark
    counted_at: datetime | None = None


@lru_cache(maxsize=256)
def is_about_entrance(text: str) -> bool:
    """Of a column's heading or an exam's name."""
    return bool(_ENTRANCE_WORDS.search(words(text)))


def may_be_entrance_exam(period: Period) -> bool:
    """An admission list's marks are kept as an outside exam of term 1, which need not have a name."""
    return (period.term, period.kind) == (Term.FIRST, Kind.EXTERNAL) and (
        not period.exam or is_about_entrance(period.exam)
    )


@scopes_disabled()
def read_progress(part: Slice, figures: dict[str, dict[int, Figure]]) -> SchoolsProgress:
    """From the best source that has any. Two are never mixed, since their entrance marks may be on other scales."""
    sums: SumsBySubject = defaultdict(dict)
    listed = ExamFigure.objects.filter(part.rows(), entrance_sums__isnull=False)
    for subject, school, own in listed.values_list("subject", "school", "entrance_sums"):
        sums[subject][school] = own
    counted_at = None
    if not sums and _admission_lists(part.department_id, part.period, part.grade).exists():
        sums, counted_at = ADMITTED.read(part.department_id, part.period.key, part.grade)
    followed = {}
    for subject, shown in figures.items():
        own = {id: each for id, each in sums.get(subject, {}).items() if id in shown and shown[id].is_complete}
        followed[subject] = measure_progress(own)
    if any(followed.values()):
        return SchoolsProgress(followed, counted_at=counted_at)
    intakes = _read_mean_intakes(part)
    return SchoolsProgress({key: measure_progress_of_means(intakes, shown) for key, shown in figures.items()}, False)


def _read_mean_intakes(part: Slice) -> dict[int, float]:
    """From the department's list of the entrance exam that this grade sat."""
    of_cohort = ExamFigure.objects.filter(
        part.schools, exam_list__is_entrance=True, year=part.period.year - part.grade + F("grade"), numbers__gte=FEWEST
    )
    rows = of_cohort.filter(grade__lte=part.grade).values_list(*Period._fields, "school")
    means = list(rows.annotate(mean=Sum("total") / Sum("numbers")).order_by("year"))
    entrance = means[-1][:4] if means else None
    return {row[4]: row[5] for row in means if row[:4] == entrance != part.period}


def _admission_lists(department_id: int, period: Period, grade: int) -> QuerySet[AdmissionList]:
    lists = AdmissionList.objects.filter(school__department=department_id, grade__lte=grade)
    return lists.filter(year=period.year - grade + F("grade"))


def _admissions(department_id: int, period_key: str, grade: int) -> list[QuerySet[Any]]:
    lists = _admission_lists(department_id, Period.from_key(period_key), grade)
    return [Admission.objects.filter(admission_list__in=lists).exclude(student__consent=Student.Consent.WITHDRAWN)]


@scopes_disabled()
def _sum_admitted(department_id: int, period_key: str, grade: int) -> SumsBySubject:
    """Of the students whom schools keep here, each with an admission and a report card of the period."""
    period = Period.from_key(period_key)
    (admissions,) = _admissions(department_id, period_key, grade)
    entrance = _read_entrance_marks(admissions, period)
    cards = ReportCard.objects.filter(school__department=department_id, grade=grade, **period._asdict())
    rows = [row for row in cards.values_list("school", "student", "marks") if row[1] in entrance] if entrance else []
    schools, groups = np.unique([school for school, _, _ in rows], return_inverse=True)
    before = np.array([entrance[student] for _, student, _ in rows])
    scales = read_other_scales(Slice(department_id, period, grade, list(SUBJECTS)))
    found = {}
    for subject in SUBJECTS.keys() & {key for _, _, marks in rows for key in marks}:
        later = [
            np.nan if isinstance(mark := marks.get(subject, ""), str) else mark / scales.get((id, subject), TOP_MARK)
            for id, _, marks in rows
        ]
        sums = sum_pairs(groups, len(schools), before, TOP_MARK * np.array(later))
        found[subject] = {id: each for id, each in zip(schools.tolist(), sums, strict=True) if each.students >= FEWEST}
    return found


def _read_entrance_marks(admissions: QuerySet[Admission], later: Period) -> dict[int, float]:
    """By student: the sum of the papers that everyone sits or, if more have that, the admission list's score.

    The papers come first because schools weigh them differently in a score, and add points for priority.
    """
    exam = ReportCard.objects.filter(
        student__admissions__in=admissions,
        year=F("student__admissions__admission_list__year"),
        term=Term.FIRST,
        kind=Kind.EXTERNAL,
    )
    papers = {}
    for student, year, name, marks in exam.values_list("student", "year", "exam", "marks"):
        if not may_be_entrance_exam(period := Period(year, Term.FIRST, Kind.EXTERNAL, name)):
            continue
        if period == later:
            return {}
        sat = [mark for paper in ENTRANCE_PAPERS if isinstance(mark := marks.get(paper), float | int)]
        if len(sat) == len(ENTRANCE_PAPERS):
            papers[student] = sum(sat)
    scores = {student: score for student, score in admissions.values_list("student", "total") if score is not None}
    return papers if len(papers) >= MOST_HAVE_PAPERS * len(scores) else scores


ADMITTED = Count("progress", SumsBySubject, _sum_admitted, _admissions)
