"""What a page's filters ask to compare. What they leave out, or has no figures, falls back to the latest that has."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from django.utils.translation import gettext as _
from django_scopes import scopes_disabled

from apps.comparison.marks.figures import FigureTable
from apps.comparison.marks.queries import read_subjects
from apps.comparison.marks.slices import Slice
from apps.comparison.models import ExamFigure
from apps.core.periods import Kind, Period, Term
from apps.core.vietnamese import fold
from apps.db.prepared import prepared
from apps.schools.models import School
from apps.students.models import AdmissionList
from apps.students.subjects.names import SubjectNames
from apps.ui.filters import FilterForm

MOST_SIDE_BY_SIDE = 5
MOST_OPENINGS_TRIED = 30  # about a year's periods in every grade
ALL_SUBJECTS = "all"
NAMES = SubjectNames()


class SchoolInfo(NamedTuple):
    id: int
    name: str
    kind: str
    area: str
    level: str


_read_schools = prepared(
    lambda id: School.objects.filter(department=id).order_by("name").values_list(*SchoolInfo._fields)
)
_read_last_listed = prepared(
    lambda id: (
        ExamFigure.objects.filter(exam_list__department=id).order_by("-pk").values_list(*Period._fields, "grade")[:1]
    )
)
_read_admission_years = prepared(
    lambda id: (
        AdmissionList.objects.filter(school__department=id)
        .order_by()
        .values_list("year")
        .union(
            ExamFigure.objects.filter(exam_list__department=id, exam_list__is_entrance=True, exam="").values_list(
                "year"
            )
        )
    )
)


def read_schools(department_id: int) -> list[SchoolInfo]:
    return list(map(SchoolInfo._make, _read_schools(department_id)))


class SchoolFilter:
    """A department's schools, narrowed by type and area, and the few that are ticked for a closer look.

    With `compared`, which says of each school whether it has figures, their commonest type is the default.
    """

    def __init__(self, schools: Sequence[SchoolInfo], filters: FilterForm, compared: Iterable[bool] = ()) -> None:
        self.all, self.filters = {school.id: school for school in schools}, filters
        self.kinds = kinds = Counter(school.kind for school in compress(schools, compared))
        usual = max(School.Kind.values, key=kinds.__getitem__) if 1 < len(kinds) < kinds.total() else None
        self.kind = filters.choose("type", _("School type"), {None: _("All types"), **dict(School.Kind.choices)}, usual)
        areas = sorted({school.area for school in self.all.values()} - {""}, key=fold)
        label = _("Area") if areas else ""
        self.area = filters.choose("area", label, {None: _("All areas"), **{area: area for area in areas}})
        self.matching = {
            school.id: school
            for school in self.all.values()
            if self.kind in (None, school.kind) and self.area in (None, school.area)
        }
        by_text = {str(id): school for id, school in self.all.items()}
        asked = [by_text[text] for text in dict.fromkeys(filters.data.getlist("school")) if text in by_text]
        offered = {school: school.name for school in asked[:MOST_SIDE_BY_SIDE]}
        self.picked = filters.choose_many("school", _("Ticked:") if asked else "", offered, key=lambda each: each.id)
        self.picked_too_many = len(asked) > MOST_SIDE_BY_SIDE

    def widen(self) -> None:
        self.kind, self.area, self.matching = None, None, self.all
        self.filters.data["type"] = self.filters.data["area"] = ""

    @property
    def unpicked(self) -> list[SchoolInfo]:
        """Those that can still be added."""
        others = [school for school in self.all.values() if school not in self.picked]
        return sorted(others, key=lambda school: fold(school.name)) if len(self.picked) < MOST_SIDE_BY_SIDE else []

    @property
    def is_whole_province(self) -> bool:
        return not (self.kind or self.area)

    @property
    def kind_name(self) -> str:
        return str(School.Kind(self.kind).label) if self.kind else ""

    @property
    def total_name(self) -> str:
        if self.is_whole_province:
            return _("Whole province")
        return _("All matching schools") if self.area else _("All schools of this type")

    @property
    def caption(self) -> list[str]:
        return [text for text in (self.kind_name, self.area) if text]


class Selection:
    """A period and grade, from those `available`, which is not empty. Unasked, one that `is_preferred`, if any is."""

    def __init__(
        self,
        department_id: int,
        available: Collection[tuple[Period, int]],
        filters: FilterForm,
        is_preferred: Callable[[Period, int], bool] = lambda period, grade: True,
    ) -> None:
        self.department_id, self.available, self.filters = department_id, available, filters
        periods = sorted({period for period, _grade in available}, key=_latest_first)
        usual_period, usual_grade = self._find_usual(periods)

        def usual_first(each: tuple[Period, int]) -> tuple[object, ...]:
            period, grade = each
            return period != usual_period, _latest_first(period), grade != usual_grade, grade < 10, abs(grade - 10)

        asked = [each for each in available if each[0].key == filters.data.get("period")]
        openings = sorted(asked or available, key=usual_first)[:MOST_OPENINGS_TRIED]
        usual_period, usual_grade = next((each for each in openings if is_preferred(*each)), openings[0])
        self.admission_years = self._find_admission_years(periods)
        options = {period: period.label(self.admission_years) for period in periods}
        self.period = filters.choose("period", _("Period"), options, usual_period, key=lambda period: period.key)
        grades = {grade: grade_name(grade) for period, grade in sorted(available) if period == self.period}
        self.grade = filters.choose("grade", _("Grade"), grades, usual_grade)
        self.subject_names = {
            key: NAMES[key] for key in read_subjects(department_id, self.period, self.grade) or ["math"]
        }
        self.schools = read_schools(department_id)
        levels = levels_teaching(self.grade)
        self.has_grade = np.array([school.level in levels for school in self.schools])

    def choose_subject(self, *, or_all: bool = False) -> tuple[str, str]:
        """Its key and its name."""
        options = {ALL_SUBJECTS: _("All subjects")} if or_all and len(self.subject_names) > 1 else {}
        options |= self.subject_names
        subject = self.filters.choose("subject", _("Subject"), options, next(iter(self.subject_names)))
        return subject, options[subject]

    def choose_subjects(self) -> list[str]:
        ticked = self.filters.choose_many("subjects", _("Subjects (all, if none is ticked)"), self.subject_names)
        return [key for key in self.subject_names if key in ticked or not ticked]

    @property
    def years(self) -> list[int]:
        """Those that have the same term, kind and grade."""
        return sorted(
            period.year for period, grade in self.available if (period[1:], grade) == (self.period[1:], self.grade)
        )

    @property
    def caption(self) -> list[str]:
        return [grade_name(self.grade), self.period.label(self.admission_years)]

    def slice(self, subjects: Iterable[str], *, over_years: bool = False) -> Slice:
        periods = [self.period._replace(year=year) for year in self.years] if over_years else [self.period]
        columns = [(period, subject) for subject in subjects for period in periods]
        return Slice(self.grade, columns, [school.id for school in self.schools])

    def filter_schools(self, figures: FigureTable) -> SchoolFilter:
        return SchoolFilter(self.schools, self.filters, map(any, figures.exist.tolist()))

    @scopes_disabled()
    def _find_admission_years(self, periods: list[Period]) -> set[int]:
        has_unnamed_exam = any(period.kind == Kind.EXTERNAL and not period.exam for period in periods)
        return {year for (year,) in _read_admission_years(self.department_id)} if has_unnamed_exam else set()

    @scopes_disabled()
    def _find_usual(self, periods: list[Period]) -> tuple[Period, int | None]:
        """The latest report averages, unless the department's last exam list is as recent: it is the fairer measure."""
        usual = next((period for period in periods if period.kind == Kind.AVERAGE), periods[0])
        for *period, grade in _read_last_listed(self.department_id):
            if Period(*period) in periods and tuple(period[:2]) >= usual[:2]:
                return Period(*period), grade
        return usual, None


def levels_teaching(grade: int) -> list[str]:
    return [level for level in School.Level.values if not grade or grade in School(level=level).grades]


def grade_name(grade: int) -> str:
    return _("Grade %(grade)s") % {"grade": grade} if grade else _("Students without a class")


def _latest_first(period: Period) -> tuple[int, int, int, bool, str]:
    """A named exam comes first: the department's entrance list has more schools than their own unnamed copies."""
    term, kind = list(Term).index(Term(period.term)), list(Kind).index(Kind(period.kind))
    return -period.year, -term, kind, not period.exam, period.exam
