"""Finding the marks with which a grade entered its schools, and from them each school's progress."""

import re
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from django.db.models import F, Max, QuerySet, Sum
from django_scopes import scopes_disabled

from apps.comparison.marks.bands import Floats
from apps.comparison.marks.figures import FigureTable
from apps.comparison.marks.progress import PairSums, Progress, measure_progress, measure_progress_of_means, sum_pairs
from apps.comparison.marks.queries import decode_lists, read_scales
from apps.comparison.marks.selection import Selection
from apps.comparison.marks.slices import Slice
from apps.comparison.marks.small_groups import FEWEST
from apps.comparison.models import ExamFigure
from apps.comparison.stored_counts import Count
from apps.core.marks import TOP_MARK
from apps.core.periods import Kind, Period, Term
from apps.core.vietnamese import words
from apps.db.prepared import prepared
from apps.students.models import Admission, AdmissionList, ReportCard, Student
from apps.students.subjects.catalogue import FIRST_UPPER_GRADE, SUBJECTS

SumsBySubject = dict[str, dict[int, PairSums]]  # and then by school
NO_PAIRS = (0,) * len(PairSums._fields)
ENTRANCE_PAPERS = ("math", "literature", "foreign_language")
MOST_HAVE_PAPERS = 0.9
MOST_ARE_FOLLOWED = 0.9  # of the schools that the means would cover
_ENTRANCE_WORDS = re.compile(
    r"\b(dau vao|tuyen sinh|xet tuyen|trung tuyen|vao (lop )?10|ts ?10|diem ts|entrance|admission)\b"
)


class SchoolsProgress(NamedTuple):
    by_subject: Floats  # the arrays of a `Progress` for each column of the figures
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
def is_entrance_exam(chosen: Selection, exam: Period) -> bool:
    """Known by its name, by a school's admission list, or by what the department said of its own list."""
    if (chosen.grade, exam.term, exam.kind) != (FIRST_UPPER_GRADE, Term.FIRST, Kind.EXTERNAL):
        return False
    if may_be_entrance_exam(exam):
        return bool(exam.exam) or exam.year in chosen.admission_years
    return any(
        row[:4] == exam for row in _sum_entrance_exams(chosen.department_id, exam.year - chosen.grade, chosen.grade)
    )


@scopes_disabled()
def may_have_progress(chosen: Selection, figures: FigureTable) -> bool:
    cohort = chosen.department_id, chosen.period.year - chosen.grade, chosen.grade
    return bool(figures.is_from_list.any() or _find_admission_list(*cohort) or _sum_entrance_exams(*cohort))


@scopes_disabled()
def read_progress(chosen: Selection, part: Slice, figures: FigureTable) -> SchoolsProgress:
    """From the best source that has any. Two are never mixed, since their entrance marks may be on other scales."""
    sums, counted_at = np.zeros((*part.shape, len(PairSums._fields))), None
    if figures.is_from_list.any():
        cells, (texts,) = part.select(ExamFigure, "CAST(entrance_sums AS TEXT)", where="entrance_sums IS NOT NULL")
        sums[cells] = decode_lists(texts, len(PairSums._fields))
    if not sums.any() and _find_admission_list(chosen.department_id, chosen.period.year - chosen.grade, chosen.grade):
        counted, counted_at = ADMITTED.read(chosen.department_id, chosen.period.key, chosen.grade)
        for column, (_period, subject) in enumerate(part.columns):
            sums[:, column] = [counted.get(subject, {}).get(id, NO_PAIRS) for id in part.school_ids]
    sums[~figures.is_complete] = 0
    followed = np.array([measure_progress(each) for each in sums.swapaxes(0, 1)])
    # The first few schools to keep their students here must not take progress away from all the others.
    if _count_covered(followed) < MOST_ARE_FOLLOWED * figures.is_complete.any(axis=1).sum():
        intakes = _read_mean_intakes(chosen)
        by_means = np.array([measure_progress_of_means(intakes, figures, at) for at in range(len(part.columns))])
        if _count_covered(followed) < MOST_ARE_FOLLOWED * _count_covered(by_means):
            return SchoolsProgress(by_means, follows_students=False)
    return SchoolsProgress(followed, counted_at=counted_at)


def _count_covered(by_subject: Floats) -> int:
    """The schools that have progress in some subject."""
    return int((~np.isnan(Progress(*by_subject.swapaxes(0, 1)).gain)).any(axis=0).sum())


def _read_mean_intakes(chosen: Selection) -> Floats:
    """Each school's, or NaN, from the department's list of the entrance exam that this grade sat."""
    means = _sum_entrance_exams(chosen.department_id, chosen.period.year - chosen.grade, chosen.grade)
    entrance = means[-1][:4] if means else None
    by_school = {row[4]: row[5] for row in means if row[:4] == entrance != chosen.period}
    return np.array([by_school.get(school.id, np.nan) for school in chosen.schools])


@prepared
def _sum_entrance_exams(department_id: int, cohort: int, grade: int) -> QuerySet[Any]:
    """The latest comes last, and of one year's the last uploaded. A cohort is a year less the grade in that year."""
    lists = ExamFigure.objects.filter(exam_list__department=department_id, exam_list__is_entrance=True)
    rows = lists.filter(year=F("grade") + cohort, grade__lte=grade).values_list(*Period._fields, "school")
    return rows.annotate(mean=Sum("total") / Sum("numbers"), upload=Max("exam_list")).order_by("year", "upload")


def _admission_lists(department_id: int, cohort: int, grade: int) -> QuerySet[AdmissionList]:
    return AdmissionList.objects.filter(school__department=department_id, year=F("grade") + cohort, grade__lte=grade)


_find_admission_list = prepared(lambda department_id, cohort, grade: _admission_lists(department_id, cohort, grade)[:1])


def _admissions(department_id: int, period_key: str, grade: int) -> list[QuerySet[Any]]:
    lists = _admission_lists(department_id, Period.from_key(period_key).year - grade, grade)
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
    subjects = list(SUBJECTS.keys() & {key for _, _, marks in rows for key in marks})
    scales = read_scales(Slice(grade, [(period, each) for each in subjects], schools.tolist()))[groups]
    found = {}
    for subject, scale in zip(subjects, scales.T, strict=True):
        later = [np.nan if isinstance(mark := marks.get(subject, ""), str) else mark for _, _, marks in rows]
        sums = sum_pairs(groups, len(schools), before, TOP_MARK * (later / scale))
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
