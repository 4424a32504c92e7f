"""The rows of comparison tables, and a page's tables with what it shows beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from django.utils.translation import gettext as _

from apps.comparison.marks.bands import Band, Bools
from apps.comparison.marks.figures import Figure, FigureTable, side
from apps.comparison.marks.progress import Progress
from apps.comparison.marks.selection import SchoolFilter, SchoolInfo, Selection
from apps.ui.listings import Listing

TOTAL_ROW = -1  # A total's figures have only one, and this tells it from a school's.


class Report(NamedTuple):
    listings: list[Listing[Any]]
    caption: Sequence[str]
    context: Mapping[str, Any] = {}


@dataclass
class Line:
    """A school, a subject or a total: a row of some figures, and its column where the table shows only one."""

    name: str
    figures: FigureTable
    row: int
    column: int = 0
    school: SchoolInfo | None = None
    against: Sequence[Figure | None] = ()  # what each column's figure is set against
    covered: int = 0  # how many schools a total covers,
    out_of: int = 0  # and how many it could
    progress: Progress[float] | None = None
    place: int | None = None

    @property
    def coverage(self) -> str:
        return write_coverage(self.covered, self.out_of) if self.out_of else ""

    @cached_property
    def bands(self) -> list[Band]:
        return self.figures.bands.at(self.row, self.column) if self.figures.bands else []

    @property
    def reference(self) -> Figure | None:
        return self.against[self.column] if self.against else None

    def figure(self, column: int | None = None) -> Figure | None:
        return self.figures.at(self.row, self.column if column is None else column)

    def side(self) -> int | None:
        """1 if clearly above its reference, -1 if clearly below, 0 if neither; None if it cannot be judged."""
        figure, against = self.figure(), self.reference
        return side(figure.mean - against.mean, figure.margin) if figure and against and figure.is_complete else None


class SchoolGroup:
    """The province or some `members` of it, with the total of their figures in the `counted` columns."""

    def __init__(
        self, chosen: Selection, figures: FigureTable, name: str = "", members: Bools | None = None, counted: Any = True
    ) -> None:
        is_whole_province = members is None
        members = np.ones(len(chosen.schools), bool) if members is None else members
        self.name, self.schools, self.figures = name or _("Whole province"), chosen.schools, figures
        self.included = members[:, None] & figures.exist & counted
        self.rows = self.included.any(axis=1).nonzero()[0]
        self.has_grade = members & chosen.has_grade
        self.total = figures.pool(self.included, is_whole_province=is_whole_province)
        self.totals = [self.total.at(TOTAL_ROW, column) for column in range(figures.students.shape[1])]

    @classmethod
    def matching(cls, chosen: Selection, figures: FigureTable, schools: SchoolFilter) -> "SchoolGroup":
        members = np.array([school.id in schools.matching for school in chosen.schools])
        return cls(chosen, figures, schools.total_name, None if schools.is_whole_province else members)

    def total_line(self, column: int | None = None, name: str = "") -> Line:
        """Of one column, or of all."""
        covered = self.included.any(axis=1) if column is None else self.included[:, column]
        out_of = int((covered | self.has_grade).sum())
        return Line(name or self.name, self.total, TOTAL_ROW, column or 0, covered=int(covered.sum()), out_of=out_of)

    def line(self, row: int, column: int = 0, name: str = "") -> Line:
        school = self.schools[row]
        return Line(name or school.name, self.figures, row, column, school, self.totals)

    def lines(self) -> list[Line]:
        """Of the members that have a figure."""
        return [self.line(row) for row in self.rows.tolist()]


def write_coverage(covered: int, out_of: int) -> str:
    return _("%(covered)s of %(schools)s schools") % {"covered": covered, "schools": out_of}


def list_schools(chosen: Selection, figures: FigureTable, schools: SchoolFilter) -> tuple[list[Line], SchoolGroup]:
    """The totals, which end with that of the matching schools, and those schools."""
    matching = SchoolGroup.matching(chosen, figures, schools)
    groups = [matching] if schools.is_whole_province else [SchoolGroup(chosen, figures), matching]
    return [group.total_line() for group in groups], matching
