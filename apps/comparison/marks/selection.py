"""What a page's URL asks to compare. Whatever it leaves out, or has no figures, falls back to the latest that has."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.http import QueryDict
from django.utils.translation import gettext as _

from apps.comparison.marks.queries import read_subjects
from apps.comparison.marks.slices import Slice
from apps.core.periods import Kind, Period
from apps.core.vietnamese import fold
from apps.schools.models import School
from apps.students.subjects.names import SubjectNames

MOST_SIDE_BY_SIDE = 5
NAMES = SubjectNames()


class SchoolInfo(NamedTuple):
    id: int
    name: str
    kind: str
    area: str


class SchoolFilter:
    """A department's schools, narrowed by type and area."""

    def __init__(self, department_id: int, query: QueryDict) -> None:
        rows = School.objects.filter(department=department_id).values_list("id", "name", "kind", "area")
        self.all = {row[0]: SchoolInfo(*row) for row in rows.order_by("name")}
        self.kind = query.get("type", "")
        self.area = query.get("area", "")
        self.matching = {
            school.id: school
            for school in self.all.values()
            if self.kind in ("", school.kind) and self.area in ("", school.area)
        }
        by_text = {str(school.id): school for school in self.all.values()}
        asked = [by_text[text] for text in dict.fromkeys(query.getlist("school")) if text in by_text]
        self.picked = asked[:MOST_SIDE_BY_SIDE]
        self.picked_too_many = len(asked) > MOST_SIDE_BY_SIDE

    @cached_property
    def unpicked(self) -> list[SchoolInfo]:
        """Those that can still be added."""
        others = [school for school in self.matching.values() if school not in self.picked]
        return sorted(others, key=lambda school: fold(school.name)) if len(self.picked) < MOST_SIDE_BY_SIDE else []

    @property
    def kinds(self) -> list[tuple[str, str]]:
        return [(kind.value, str(kind.label)) for kind in School.Kind]

    @property
    def areas(self) -> list[str]:
        return sorted({self.area, *(school.area for school in self.all.values())} - {""}, key=fold)

    @property
    def total_name(self) -> str:
        return _("All matching schools") if self.kind or self.area else _("Whole province")

    @property
    def caption(self) -> list[str]:
        return [text for text in (dict(self.kinds).get(self.kind), self.area) if text]


@dataclass
class Selection:
    department_id: int
    available: Collection[tuple[Period, int]]  # periods and grades; not empty
    query: QueryDict

    @cached_property
    def periods(self) -> list[Period]:
        """The latest first."""
        by_kind = sorted(
            {period for period, _grade in self.available}, key=lambda each: list(Kind).index(Kind(each.kind))
        )
        return sorted(by_kind, key=lambda period: period[:2], reverse=True)

    @cached_property
    def period(self) -> Period:
        asked = [period for period in self.periods if period.key == self.query.get("period")]
        return [*asked, *(period for period in self.periods if period.kind == Kind.AVERAGE), *self.periods][0]

    @cached_property
    def grades(self) -> list[tuple[int, str]]:
        return [(grade, grade_name(grade)) for period, grade in sorted(self.available) if period == self.period]

    @cached_property
    def grade(self) -> int:
        grades = [grade for grade, _name in self.grades]
        asked = [grade for grade in grades if str(grade) == self.query.get("grade")]
        return [*asked, *(grade for grade in grades if grade >= 10), grades[-1]][0]

    @cached_property
    def subject_names(self) -> dict[str, str]:
        return {key: NAMES[key] for key in read_subjects(self.department_id, self.period, self.grade) or ["math"]}

    @cached_property
    def subject(self) -> str:
        asked = self.query.get("subject", "")
        return asked if asked in self.subject_names else next(iter(self.subject_names))

    @cached_property
    def ticked_subjects(self) -> list[str]:
        return [key for key in self.subject_names if key in self.query.getlist("subjects")]

    @property
    def subjects(self) -> list[str]:
        return self.ticked_subjects or list(self.subject_names)

    @property
    def years(self) -> list[int]:
        """Those that have the same term, kind and grade."""
        return sorted(
            period.year for period, grade in self.available if (period[1:], grade) == (self.period[1:], self.grade)
        )

    @property
    def caption(self) -> list[str]:
        return [grade_name(self.grade), str(self.period)]

    def slice(
        self, subjects: Collection[str], years: Collection[int] = (), school_ids: Collection[int] | None = None
    ) -> Slice:
        year, term, kind, _exam = self.period
        return Slice(self.department_id, years or [year], term, kind, self.grade, subjects, school_ids)

    def pinned(self) -> QueryDict:
        """The query with its defaults written out, so that a link means the same after next term's uploads."""
        query = self.query.copy()
        query["period"], query["grade"], query["subject"] = self.period.key, str(self.grade), self.subject
        return query


def grade_name(grade: int) -> str:
    return _("Grade %(grade)s") % {"grade": grade} if grade else _("Students without a class")
