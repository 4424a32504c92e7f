"""The comparisons of marks beside the ranking, each as tables and what its page shows with them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from apps.comparison.marks import columns
from apps.comparison.marks.charts import Axis, draw_gap, plot_trend
from apps.comparison.marks.completeness import judge_uploads
from apps.comparison.marks.entrance_marks import is_entrance_exam, may_be_entrance_exam
from apps.comparison.marks.figures import FigureTable
from apps.comparison.marks.lines import Line, Report, SchoolGroup, list_schools
from apps.comparison.marks.queries import read_figures
from apps.comparison.marks.selection import NAMES, Selection, grade_name
from apps.comparison.marks.slices import Slice
from apps.core.marks import DECIMALS
from apps.core.periods import Kind, Period, Term, year_label
from apps.students.subjects.catalogue import FIRST_UPPER_GRADE
from apps.ui.listings import Column, Listing

# The least open to a school's own marking first.
EXAM_KINDS = [Kind.EXTERNAL, Kind.FINAL, Kind.MIDTERM]


class SchoolsTable:
    """The matching schools under their totals, for a page to give the columns."""

    def __init__(self, chosen: Selection, part: Slice, figures: FigureTable) -> None:
        self.part, self.figures, self.schools = part, figures, chosen.filter_schools(figures)
        self.totals, self.group = list_schools(chosen, figures, self.schools)
        self.lines = self.group.lines()

    def report(
        self, title: str, shown: list[Column[Line]], caption: Sequence[str], sort: str = "school", **context: Any
    ) -> Report:
        names = [*columns.school_columns(self.schools), columns.coverage_column()]
        listing = Listing(title, names + shown, self.lines, totals=self.totals, default_sort=sort)
        if listing.sort(self.schools.filters.data).removeprefix("-") == "school":
            listing.prepare = lambda lines: judge_uploads(self.part, self.figures, [line.row for line in lines])
        else:
            judge_uploads(self.part, self.figures)  # Partial uploads sort last, so not only those on the page.
        return Report([listing], [*caption, *self.schools.caption], {"schools": self.schools, **context})


def map_subjects(chosen: Selection) -> Report:
    part = chosen.slice(subjects := chosen.choose_subjects())
    shown = [each for at, key in enumerate(subjects) for each in columns.shaded_columns(at, NAMES[key], key)]
    return SchoolsTable(chosen, part, read_figures(part)).report(_("Heat map"), shown, chosen.caption)


def spread_marks(chosen: Selection) -> Report:
    subject, name = chosen.choose_subject()
    part = chosen.slice([subject])
    table = SchoolsTable(chosen, part, read_figures(part, bands=True))
    deviation = columns.of(lambda figure: figure.deviation)
    shown = [
        columns.students_column(),
        *columns.upload_columns(is_shown=bool(table.figures.marked[table.group.rows].any())),
        columns.mean_column(),
        Column(_("Standard deviation"), deviation, key="deviation", decimals=DECIMALS),
        columns.passed_column(),
        *columns.band_columns(),
    ]
    return table.report(_("Distribution"), shown, [name, *chosen.caption])


def follow_years(chosen: Selection) -> Report:
    subject, name = chosen.choose_subject()
    part = chosen.slice([subject], over_years=True)
    table = SchoolsTable(chosen, part, read_figures(part))
    years = {at: year for at, year in enumerate(chosen.years) if table.group.totals[at]}
    shown = [each for at, year in years.items() for each in columns.shaded_columns(at, year_label(year), str(year))]
    if len(years) > 1:
        *_earlier, before, last = years
        compared = {"last": year_label(years[last]), "before": year_label(years[before])}  # Years may lie between.
        shown.append(_gap_column(_("%(last)s against %(before)s") % compared, "change", last, before))
    drawn = [table.totals[-1], *(line for line in table.lines if line.school in table.schools.picked)]
    when = [Term(chosen.period.term).label, chosen.period.kind_label]
    if chosen.period.is_entrance_exam(chosen.admission_years):
        when = [_("Entrance exam")]
    caption = [name, grade_name(chosen.grade), *when]
    return table.report(_("Over the years"), shown, caption, trend=plot_trend(years, drawn) if years else None)


def check_strictness(chosen: Selection) -> Report:
    subject, name = chosen.choose_subject()
    report = chosen.period._replace(kind=Kind.AVERAGE.value, exam="")
    of_year = (each for each, grade in sorted(chosen.available) if (each.year, grade) == (report.year, chosen.grade))
    # A gap from the entrance exam is what the school has taught since, and would pass for generous marking.
    periods = [report, *(each for each in of_year if each.kind in EXAM_KINDS and not is_entrance_exam(chosen, each))]
    part = replace(chosen.slice([]), columns=[(period, subject) for period in periods])
    figures = read_figures(part)
    has_both = figures.exist & figures.exist[:, :1]
    sat = {period: count for period, count in zip(periods, has_both.sum(axis=0).tolist(), strict=True) if count}
    sat.pop(report, None)
    if not sat:
        schools = chosen.filter_schools(figures)
        return Report([], [name, *chosen.caption, *schools.caption], {"schools": schools})
    exams = {each: str(each) for each in _order_exams(chosen, sat)}
    exam = chosen.filters.choose("exam", _("Exam mark"), exams, chosen.period, key=lambda each: each.key)
    figures = figures.take([0, at := periods.index(exam)], has_both[:, [at]])
    table = SchoolsTable(chosen, replace(part, columns=[(report, subject), (exam, subject)]), figures)
    axis = Axis.around(figures.interval[:, table.group.rows], *(line.figures.interval for line in table.totals))
    shown = [
        *columns.shaded_columns(0, _("Report mark"), "report"),
        *columns.shaded_columns(1, _("Exam mark"), "exam"),
        columns.picture_column(axis, lambda line: draw_gap(axis, *line.figures.mean[line.row].tolist())),
        gap := _gap_column(_("Report minus exam"), "gap", 0, 1),
        Column(
            "±",
            lambda line: None if gap.read(line) is None else math.hypot(*line.figures.margin[line.row]),
            decimals=DECIMALS,
        ),
    ]
    return table.report(_("Report against exam"), shown, [name, grade_name(chosen.grade), f"{report} / {exam}"], "-gap")


def set_side_by_side(chosen: Selection) -> Report:
    part = chosen.slice(subjects := chosen.choose_subjects())
    everyone = read_figures(part)
    schools = chosen.filter_schools(everyone)
    if any(school.id not in schools.matching for school in schools.picked):
        schools.widen()  # They would be set against a group that they are not of.
    caption = [*chosen.caption, *schools.caption]
    if len(schools.picked) < 2:
        return Report([], caption, {"schools": schools})
    group, part = SchoolGroup.matching(chosen, everyone, schools), part.only(map(chosen.schools.index, schools.picked))
    picked = read_figures(part, bands=True)
    judge_uploads(part, picked)
    taken = picked.exist.any(axis=0)
    axis = Axis.around(picked.interval, group.total.interval[..., taken])
    names = columns.name_column(_("School"))
    figures_shown = [columns.students_column(), *columns.upload_columns(), columns.mean_column()]
    means = columns.unsortable([names, *figures_shown, *columns.mean_interval_columns(axis)])
    spread = columns.unsortable([names, columns.passed_column(), *columns.band_columns()])
    listings = []
    for at in np.flatnonzero(taken).tolist():
        name = NAMES[subjects[at]]
        lines = [Line(each.name, picked, row, at, each, group.totals) for row, each in enumerate(schools.picked)]
        listings.append(Listing(name, means, lines, totals=[group.total_line(at)]))
        listings.append(Listing(f"{name} · {_('Distribution')}", spread, lines))
    return Report(listings, caption, {"schools": schools})


def _order_exams(chosen: Selection, sat: Mapping[Period, int]) -> list[Period]:
    """The best measure of the term's report marks first. `sat` says how many schools have both."""

    def drawbacks(exam: Period) -> tuple[bool, bool, bool, int]:
        is_doubtful = chosen.grade == FIRST_UPPER_GRADE and may_be_entrance_exam(exam)
        is_rare = 2 * sat[exam] <= max(sat.values())
        return is_rare, is_doubtful, exam.term != chosen.period.term, EXAM_KINDS.index(Kind(exam.kind))

    return sorted(sat, key=drawbacks)


def _gap_column(heading: str, key: str, first: int, second: int) -> Column[Line]:
    def gap(line: Line) -> float | None:
        one, other = line.figure(first), line.figure(second)
        return one.mean - other.mean if one and other and one.is_complete and other.is_complete else None

    return Column(heading, gap, key=key, decimals=DECIMALS, show=columns.write_change)
