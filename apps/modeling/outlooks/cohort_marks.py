"""A cohort's report cards as one array, and the terms of it that an outlook reads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from apps.core.marks import BAND_EDGES, LEVELS, TOP_MARK
from apps.core.periods import Kind, Period, Term
from apps.db.planner import in_bulk
from apps.mining.outlook import EarlierMarks
from apps.mining.outlook.marks import mean_of_present
from apps.modeling.dataset.inputs import cards_in, consenting
from apps.modeling.dataset.relative_periods import ENTRANCE_EXAM, Slot
from apps.schools.models import School
from apps.students.classes.groups import Group
from apps.students.models import Enrolment, MarkHistogram, ReportCard
from apps.students.subjects.names import subjects_of

# A period is read once it has this share of the students that the fullest has.
FULL_ENOUGH = 0.4
# An admission list is read by its exam alone unless this share of its marked students have earlier marks too.
SHARE_WITH_REPORTS = 0.8
TERMS_IN_A_YEAR = 2
_MIDDLE_OF_LEVEL = {level: (BAND_EDGES[at] + BAND_EDGES[at + 1]) / 2 for at, level in enumerate(LEVELS)}


@dataclass(frozen=True, eq=False)
class CohortMarks:
    """Marks are on the scale of 10. A level counts as the middle of its band; pass, fail and exempt are no mark."""

    key: str  # tells this school's grade of this year from any other
    group: Group
    students: list[int]  # ids, ascending
    subjects: tuple[str, ...]
    periods: tuple[Period, ...]  # the oldest first
    marks: np.ndarray  # (students, periods, subjects), NaN where there is none
    is_level: np.ndarray  # (students, periods, subjects)
    classes: dict[tuple[int, int], int]  # the class's id, by student and year

    def until(self, last: Period) -> Self:
        """The terms to read, as things stood after `last`: report averages or, for a term that has none, a test."""
        counts = {
            period: int(count)
            for period, count in zip(self.periods, self._has_marks.sum(axis=0), strict=True)
            if count and _place(period)[0] <= _place(last)[0]
        }
        full = [period for period in counts if counts[period] >= FULL_ENOUGH * max(counts.values())]
        chosen: dict[tuple[int, str], Period] = {}
        full.sort(key=lambda each: (each != last, -counts[each]))  # A term's outside exams all end together.
        for period in sorted(full, key=lambda each: (each.kind != Kind.AVERAGE, -_place(each)[0])):
            if period.kind == Kind.AVERAGE and period.term == Term.YEAR:
                if Period(period.year, Term.SECOND.value) not in full:
                    chosen.setdefault((period.year, Term.SECOND.value), period)
            else:
                chosen.setdefault((period.year, period.term), period)
        return self.only([at for at, period in enumerate(self.periods) if period in chosen.values()])

    def so_far(self) -> Self:
        """The terms to read for advice. For an admission list they end with the entrance exam."""
        year = self.group.year
        if not self.group.is_admission_list:
            return self.until(Period(year, Term.YEAR.value, Kind.FINAL))
        read = self.until(ENTRANCE_EXAM.period(year))
        exams = [at for at, period in enumerate(read.periods) if period.year == year]
        with_reports = np.delete(read._has_marks, exams, axis=1).any(axis=1).sum()
        is_by_exam = exams and with_reports < SHARE_WITH_REPORTS * read._has_marks.any(axis=1).sum()
        return read.only(exams) if is_by_exam else read

    def year_means(self, year: int) -> np.ndarray:
        """(students, subjects) that year's report average. Where none is stored, it is worked out from the terms."""
        first, second, whole = (self._marks_of(Period(year, term.value)) for term in Term)
        of_terms = mean_of_present(np.array([first, second, second]), axis=0)
        return np.where(np.isnan(whole), round_to_tenths(of_terms), whole)

    def latest(self) -> np.ndarray:
        """(students, subjects) each subject's latest number among the last year of terms."""
        latest = np.full((len(self.students), len(self.subjects)), np.nan)
        recent = list(range(len(self.periods))[-TERMS_IN_A_YEAR:])
        if self.group.is_admission_list:  # The exam is marked harder, so it only fills in for a missing report mark.
            recent.sort(key=lambda at: self.periods[at].year != self.group.year)
        for at in recent:
            latest = np.where(np.isnan(self.marks[:, at]) | self.is_level[:, at], latest, self.marks[:, at])
        return latest

    def classes_in(self, year: int) -> list[str]:
        return [f"{self.key}:{self.classes.get((student, year), '')}" for student in self.students]

    def earlier(self) -> EarlierMarks:
        return join_earlier([self])

    @property
    def marked_subjects(self) -> list[str]:
        is_marked = (~np.isnan(self.marks)).any(axis=(0, 1))
        return [subject for subject, marked in zip(self.subjects, is_marked, strict=True) if marked]

    @property
    def _has_marks(self) -> np.ndarray:
        return (~np.isnan(self.marks)).any(axis=2)

    def _marks_of(self, period: Period) -> np.ndarray:
        if period in self.periods:
            return self.marks[:, self.periods.index(period)]
        return np.full((len(self.students), len(self.subjects)), np.nan)

    def only(self, positions: list[int]) -> Self:
        periods = tuple(self.periods[at] for at in positions)
        return replace(self, periods=periods, marks=self.marks[:, positions], is_level=self.is_level[:, positions])


@in_bulk()
def read_cohort(
    school: School,
    group: Group,
    subjects: Sequence[str] | None = None,
    periods: Sequence[Period] | None = None,
    *,
    with_classes: bool = True,
) -> CohortMarks:
    """The group's cards of these periods, or else of all. Students whose consent is withdrawn are left out."""
    members = consenting(group.students()).order_by("pk").values_list("pk", flat=True)
    row_of = {student: row for row, student in enumerate(members)}
    scales = {subject.key: TOP_MARK / subject.top_mark for subject in subjects_of(school)}
    column_of = {subject: column for column, subject in enumerate(scales if subjects is None else subjects)}
    stored = ReportCard.objects.filter(student__in=members) if periods is None else cards_in(group.students(), periods)
    cards = list(stored.values_list("student", "marks", *Period._fields))
    periods = periods or sorted({Period(*card[2:]) for card in cards}, key=_place)
    position_of: dict[tuple[object, ...], int] = {period: at for at, period in enumerate(periods)}
    marks = np.full((len(row_of), len(periods), len(column_of)), np.nan)
    is_level = np.zeros(marks.shape, bool)
    for card in cards:
        if card[0] not in row_of:  # enrolled between the two queries
            continue
        place = row_of[card[0]], position_of[card[2:]]
        given = [card[1].get(subject, np.nan) for subject in column_of]
        if str in map(type, given):
            is_level[place] = [mark in _MIDDLE_OF_LEVEL for mark in given]
            given = [_MIDDLE_OF_LEVEL.get(mark, np.nan) if isinstance(mark, str) else mark for mark in given]
        marks[place] = given
    marks = np.where(is_level, marks, np.round(marks * [scales.get(subject, 1) for subject in column_of], 4))
    enrolments = Enrolment.objects.filter(student__in=members).values_list("student", "year", "school_class")
    classes = {(student, year): school_class for student, year, school_class in enrolments} if with_classes else {}
    key = f"{school.pk}:{group.year}:{group.grade}"
    return CohortMarks(key, group, list(row_of), tuple(column_of), tuple(periods), marks, is_level, classes)


def join_earlier(cohorts: Sequence[CohortMarks]) -> EarlierMarks:
    """Of cohorts read with the same subjects, one under another, with their latest terms side by side."""
    terms = max(len(cohort.periods) for cohort in cohorts)
    marks = np.concatenate(
        [
            np.pad(each.marks, ((0, 0), (terms - len(each.periods), 0), (0, 0)), constant_values=np.nan)
            for each in cohorts
        ]
    )
    is_marked = (~np.isnan(marks)).any(axis=(0, 1))
    return EarlierMarks(
        marks[:, :, is_marked],
        tuple(subject for subject, marked in zip(cohorts[0].subjects, is_marked, strict=True) if marked),
        cohorts=np.array([cohort.key for cohort in cohorts for _ in cohort.students]),
        classes=np.array([name for each in cohorts for name in each.classes_in(each.periods[-1].year)]),
    )


def cohorts_with_marks(grade: int) -> list[Group]:
    """This grade in each year in which the school in scope has marks for it, the oldest first."""
    years = MarkHistogram.objects.filter(grade=grade).order_by("year").values_list("year", flat=True).distinct()
    return [Group(year, grade) for year in years]


def round_to_tenths(marks: np.ndarray) -> np.ndarray:
    """Half up, as `core.marks.round_half_up` does for one."""
    return np.floor(np.round(marks * 10, 6) + 0.5) / 10


def _place(period: Period) -> tuple[int, int, str]:
    """When its marks were complete, and then what sorts equals."""
    slot = Slot(period.year, period.term, period.kind)
    return slot.end, -slot.start, period.exam
