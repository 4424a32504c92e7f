"""The rows of comparison tables, and a page's tables with what it shows beside them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from apps.comparison.marks.figures import PASS_CUT, Figure, pool, side
from apps.comparison.marks.progress import Progress
from apps.comparison.marks.selection import SchoolFilter, SchoolInfo, with_grade
from apps.comparison.marks.small_groups import count_surely_passed, pool_bands
from apps.ui.listings import Listing

BySchool = Mapping[int, Figure]


class Report(NamedTuple):
    listings: list[Listing[Any]]
    caption: Sequence[str]
    context: Mapping[str, Any] = {}


@dataclass(slots=True)
class Line:
    """A school, a subject or a total, with its figures under whatever names the table gives them; None if just one."""

    name: str
    figures: Mapping[Any, Figure] = field(default_factory=dict)
    school: SchoolInfo | None = None
    against: Mapping[Any, Figure] = field(default_factory=dict)  # what each figure is set against
    covered: int = 0  # how many schools a total covers,
    out_of: int = 0  # and how many it could
    progress: Progress | None = None
    place: int | None = None

    @property
    def coverage(self) -> str:
        if not self.out_of:
            return ""
        return _("%(covered)s of %(schools)s schools") % {"covered": self.covered, "schools": self.out_of}

    def side(self, which: Any = None) -> int | None:
        """1 if clearly above what it is set against, -1 if clearly below, 0 if neither; None if it cannot be judged."""
        figure, against = self.figures.get(which), self.against.get(which)
        if not (figure and against and figure.is_complete):
            return None
        return side(figure.mean - against.mean, figure.margin)


def add_up(
    name: str, schools: Collection[SchoolInfo], grade: int, figures: Mapping[Any, BySchool], *, is_whole_province: bool
) -> Line:
    """The total of these schools' figures, with its bands if they have theirs."""
    ids = {school.id for school in schools}
    totals, covered = {}, set[int]()
    for which, by_school in figures.items():
        own = [figure for id, figure in by_school.items() if id in ids]
        if total := pool(own):
            totals[which] = total
            covered |= ids.intersection(by_school)
            if own[0].bands:
                total.bands = pool_bands(own, is_whole_province=is_whole_province)
                if total.share_passed is None:
                    in_higher_bands = sum(band.students for band in total.bands if band.start > PASS_CUT)
                    total.least_passed = max(in_higher_bands, sum(map(count_surely_passed, own)))
    return Line(name, totals, covered=len(covered), out_of=len(covered | with_grade(schools, grade)))


def add_up_province(schools: Collection[SchoolInfo], grade: int, figures: Mapping[Any, BySchool]) -> Line:
    return add_up(_("Whole province"), schools, grade, figures, is_whole_province=True)


def list_schools(schools: SchoolFilter, grade: int, figures: Mapping[Any, BySchool]) -> tuple[list[Line], list[Line]]:
    """The totals, which end with that of the matching schools, and a line for each of those that has a figure."""
    totals = [add_up_province(schools.all.values(), grade, figures)]
    if not schools.is_whole_province:
        totals.append(add_up(schools.total_name, schools.matching.values(), grade, figures, is_whole_province=False))
    return totals, school_lines(schools.matching.values(), figures, totals[-1])


def school_lines(schools: Collection[SchoolInfo], figures: Mapping[Any, BySchool], total: Line) -> list[Line]:
    return [
        Line(school.name, own, school, total.figures)
        for school in schools
        if (own := {which: by_school[school.id] for which, by_school in figures.items() if school.id in by_school})
    ]
