"""Which report the reader asked for, within their rights, and what it says."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from django.http import QueryDict
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.translation import gettext as _

from apps.core.marks import OFFICIAL_CUTS, TOP_MARK, round_half_up
from apps.core.messages import BadInput
from apps.core.periods import Kind, Period
from apps.mining.outlook.marks import mean_of_present
from apps.schools.models import School
from apps.students.classes.groups import Group, groups_of
from apps.students.identity.namesakes import Namesakes
from apps.students.models import AdmissionList, MarkHistogram, ReportCard, Subject
from apps.students.reports.grade_marks import GradeMarks, GradeMember, SubjectTally
from apps.students.subjects.names import subjects_of
from apps.students.visibility import Reach
from apps.ui.filters import FilterForm

MOVERS_SHOWN = 5
SMALLEST_MOVE = 0.5  # out of ten
STEPS_IN_A_MARK = 2  # of the distribution; every official cut falls between two of its bars


class NoMarks(BadInput):
    pass


class SummaryLine(NamedTuple):
    """A subject or a class in the summary."""

    name: str
    url: str
    own: SubjectTally
    grade: SubjectTally
    is_chosen: bool = False


class Mover(NamedTuple):
    name: str
    member: GradeMember
    mark: float
    expected: float

    @property
    def gap(self) -> float:
        return round(self.mark - self.expected, 2)


class Bar(NamedTuple):
    start: float
    stop: float
    band: int
    students: int
    share: float
    grade_share: float


def report_url(period: Period, group: Group | None = None, subject: str = "") -> str:
    query = {"period": period.key, "group": group.key if group else "", "subject": subject}
    return f"{reverse('students:report')}?{urlencode(query)}"


def url_for_marks(reach: Reach, period: Period, class_ids: Collection[int], subjects: Sequence[str]) -> str | None:
    """The report that shows the most of some marks that were just written, if the reader has one."""
    groups = [each for each in groups_of(reach).values() if each.year == period.year]
    if not (written := [each for each in groups if each.school_class and each.school_class.pk in class_ids]):
        return None
    is_several = reach.whole_school and (len(written) > 1 or written[0].stands_for_grade)
    group = Group(period.year, written[0].grade) if is_several else written[0]
    return report_url(period, group, subjects[0] if len(subjects) == 1 else "")


class ReportChoice:
    """The period and the class or grade that were asked for. No report card is read for it."""

    def __init__(self, reach: Reach, query: QueryDict) -> None:
        self.reach, self.filters = reach, FilterForm(query)
        groups = [group for group in groups_of(reach).values() if not group.is_admission_list]
        grades = {(group.year, group.grade) for group in groups}
        stored = MarkHistogram.objects.values_list("grade", *Period._fields).distinct()
        marked = {(Period(*period), grade) for grade, *period in stored if (period[0], grade) in grades}
        marked = {(period, grade) for period, grade in marked if _is_in_classes(period, grade)}
        if not marked:
            raise NoMarks("No marks yet")
        periods = sorted({period for period, _grade in marked}, key=newest_first, reverse=True)
        has_exam = any(each.kind == Kind.EXTERNAL for each in periods)
        admission_years = set(AdmissionList.objects.values_list("year", flat=True) if has_exam else ())
        labels = {each: each.label(admission_years) for each in periods}
        self.period = self.filters.choose("period", _("Term"), labels, key=option_key)
        self.period_label = labels[self.period]
        self.groups = [each for each in groups if each.year == self.period.year and (self.period, each.grade) in marked]
        # A class that stands for its whole grade would be listed twice.
        names = {each: each.name for each in self.groups if not (reach.whole_school and each.stands_for_grade)}
        homeroom = next((each for each in names if each.school_class and each.school_class.pk in reach.homerooms), None)
        self.group = self.filters.choose("group", _("Class or grade"), names, homeroom, key=option_key)

    def title(self, subject: Subject | None) -> str:
        return " · ".join(str(part) for part in (self.group.name, subject, self.period_label) if part)

    def may_see(self, group: Group, subject: Subject) -> bool:
        return group.school_class is None or self.reach.may_mark(group.school_class.pk, subject.key)


class MarksReport(ReportChoice):
    """In one subject, or in all that the reader may see."""

    def __init__(self, school: School, reach: Reach, query: QueryDict) -> None:
        super().__init__(reach, query)
        visible = [subject for subject in subjects_of(school) if self.may_see(self.group, subject)]
        self.marks = GradeMarks(self.group.grade, self.period, visible)
        self.rows = self._rows_of(self.group)
        taken = {key for row in self.rows.tolist() for key in self.marks.cards[row]}
        options: dict[Subject | None, str] = {each: str(each) for each in self.marks.subjects if each.key in taken}
        if len(options) != 1:
            options = {None: _("All subjects")} | options
        self.subject = self.filters.choose("subject", _("Subject"), options, key=option_key)
        self.subjects = [self.subject] if self.subject else [each for each in options if each]
        self.columns = [self.marks.subjects.index(subject) for subject in self.subjects]

    def __str__(self) -> str:
        return self.title(self.subject)

    @property
    def url(self) -> str:
        return report_url(self.period, self.group, option_key(self.subject))

    @cached_property
    def class_names(self) -> dict[int, str]:
        return {group.school_class.pk: group.school_class.name for group in self.groups if group.school_class}

    @cached_property
    def names(self) -> dict[int, str]:
        """By row."""
        members = {row: self.marks.members[row] for row in self.rows.tolist()}
        namesakes = Namesakes(each.name for each in members.values())
        return {row: namesakes.name(each.name, each.birth_date, each.code) for row, each in members.items()}

    @property
    def is_of_part(self) -> bool:
        """Whether the grade has marks beyond this class's, to set beside them."""
        return any(line.own.marked < line.grade.marked for line in self.subject_lines)

    def has_last_marks(self, rows: Iterable[int]) -> bool:
        """The grade's last term may have been imported only for other students or subjects."""
        return any(subject.key in self.marks.last_cards[row] for row in rows for subject in self.subjects)

    @property
    def has_changes(self) -> bool:
        """Whether a line of the summary has one. In one subject, its lines are the whole grade's."""
        return any((line.grade if self.subject else line.own).change is not None for line in self.subject_lines)

    @property
    def has_parents_pages(self) -> bool:
        own_class = self.group.school_class
        return self.reach.whole_school or (own_class is not None and own_class.pk in self.reach.homerooms)

    @cached_property
    def subject_lines(self) -> list[SummaryLine]:
        everyone = np.arange(len(self.marks.members))
        return [
            SummaryLine(
                str(subject),
                report_url(self.period, self.group, subject.key),
                self.marks.tally(self.rows, column),
                self.marks.tally(everyone, column),
            )
            for subject, column in zip(self.subjects, self.columns, strict=True)
        ]

    @cached_property
    def class_lines(self) -> list[SummaryLine]:
        """In the one subject, each of the grade's classes that the reader may see."""
        (subject,), (column,), (whole,) = self.subjects, self.columns, self.subject_lines
        lines = [
            SummaryLine(
                group.name,
                report_url(self.period, group, subject.key),
                self.marks.tally(self._rows_of(group), column),
                whole.grade,
                is_chosen=group == self.group,
            )
            for group in self.groups
            if group.school_class and group.grade == self.group.grade and self.may_see(group, subject)
            if not group.stands_for_grade
        ]
        return [line for line in lines if line.own.marked]

    @cached_property
    def passing_all(self) -> tuple[int, int]:
        """How many students passed everything that they were marked in, and how many were marked."""
        passes = self.marks.passes[self.rows][:, self.columns]
        is_marked = ~np.isnan(passes).all(axis=1)
        return int((is_marked & ~(passes == 0).any(axis=1)).sum()), int(is_marked.sum())

    @property
    def failing_any(self) -> int:
        return self.passing_all[1] - self.passing_all[0]

    @cached_property
    def distribution(self) -> list[Bar]:
        """Of all the numbers in the report, out of ten. The top mark is in the last bar."""
        out_of_ten = np.round(self.marks.numbers[:, self.columns] * (TOP_MARK / self.marks.tops[self.columns]), 9)
        edges = np.arange(TOP_MARK * STEPS_IN_A_MARK + 1) / STEPS_IN_A_MARK
        own, grade = (np.histogram(part[~np.isnan(part)], edges)[0] for part in (out_of_ten[self.rows], out_of_ten))
        if not own.any():
            return []
        bands = np.searchsorted(OFFICIAL_CUTS, edges, side="right").tolist()
        return [
            Bar(start, stop, bands[at], int(own[at]), own[at] / own.sum(), grade[at] / grade.sum())
            for at, (start, stop) in enumerate(pairwise(edges.tolist()))
        ]

    @cached_property
    def movers(self) -> dict[str, list[Mover]]:
        """Who fell most below their outlook, and who rose most above it. Several subjects count by their mean."""
        cells = self.rows[:, None], self.columns
        scale = 1 if self.subject else TOP_MARK / self.marks.tops[self.columns]
        marks, expected = self.marks.numbers[cells] * scale, self.marks.expected[cells] * scale
        lacking = np.isnan(marks + expected)
        if lacking.all():
            return {}
        marks, expected = (mean_of_present(np.where(lacking, np.nan, part), axis=1) for part in (marks, expected))
        places = 2 if self.subject else 1
        least = SMALLEST_MOVE * (self.subject.top_mark / TOP_MARK if self.subject else 1)
        order = np.argsort(marks - expected, kind="stable")[: (~lacking.all(axis=1)).sum()].tolist()
        movers = [
            Mover(
                self.names[row],
                self.marks.members[row],
                round_half_up(marks[at], places),
                round_half_up(expected[at], 1),
            )
            for at, row in zip(order, self.rows[order].tolist(), strict=True)
        ]
        movers.sort(key=lambda mover: mover.gap)  # As it is shown. The unrounded gap only breaks ties.
        return {
            _("Fell most below their outlook"): [each for each in movers[:MOVERS_SHOWN] if each.gap <= -least],
            _("Rose most above it"): [each for each in movers[::-1][:MOVERS_SHOWN] if each.gap >= least],
        }

    def _rows_of(self, group: Group) -> np.ndarray:
        if group.school_class:
            return np.flatnonzero(self.marks.classes == group.school_class.pk)
        return np.arange(len(self.marks.members))


def _is_in_classes(period: Period, grade: int) -> bool:
    """The entrance exam is filed under its grade before any of its students has a class."""
    if period.kind != Kind.EXTERNAL or period.exam:
        return True
    return ReportCard.objects.filter(grade=grade, student__enrolments__year=period.year, **period._asdict()).exists()


def newest_first(period: Period) -> tuple[int, str, bool, Period]:
    """Sorted in reverse, a term's report average comes before its tests."""
    return period.year, period.term, period.kind == Kind.AVERAGE, period


def option_key(option: Period | Group | Subject | None) -> str:
    return option.key if option else ""
