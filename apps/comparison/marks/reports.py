"""The comparisons of marks beside the ranking, each as tables and what its page shows with them."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from apps.comparison.marks import columns
from apps.comparison.marks.charts import Axis, draw_gap, plot_trend
from apps.comparison.marks.completeness import judge_uploads
from apps.comparison.marks.entrance_marks import may_be_entrance_exam
from apps.comparison.marks.lines import Line, Report, add_up, list_schools
from apps.comparison.marks.queries import read_figures, read_school_ids
from apps.comparison.marks.selection import NAMES, SchoolFilter, Selection, grade_name
from apps.comparison.marks.slices import Slice
from apps.core.marks import DECIMALS
from apps.core.periods import Kind, Period, Term, year_label
from apps.students.subjects.catalogue import FIRST_UPPER_GRADE
from apps.ui.listings import Column, Listing

# The least open to a school's own marking first.
EXAM_KINDS = [Kind.EXTERNAL, Kind.FINAL, Kind.MIDTERM]


def map_subjects(chosen: Selection) -> Report:
    schools, subjects = _filter_schools(chosen), chosen.choose_subjects()
    keys = {subject: (chosen.period.year, subject) for subject in subjects}
    listing = _list_schools(_("Heat map"), chosen.slice(subjects), keys, schools)
    listing.columns = [
        *listing.columns,
        *(each for key in subjects for each in columns.shaded_columns(key, NAMES[key])),
    ]
    return _report(listing, chosen.caption, schools)


def spread_marks(chosen: Selection) -> Report:
    (subject, name), schools = chosen.choose_subject(), _filter_schools(chosen)
    keys = {None: (chosen.period.year, subject)}
    listing = _list_schools(_("Distribution"), chosen.slice([subject]), keys, schools, bands=True)
    deviation = columns.of(None, lambda figure: figure.deviation)
    listing.columns = [
        *listing.columns,
        columns.students_column(),
        *columns.upload_columns(is_shown=any(line.figures[None].marked for line in listing.rows)),
        columns.mean_column(),
        Column(_("Standard deviation"), deviation, key="deviation", decimals=DECIMALS),
        columns.passed_column(),
        *columns.band_columns(),
    ]
    return _report(listing, [name, *chosen.caption], schools)


def follow_years(chosen: Selection) -> Report:
    (subject, name), schools = chosen.choose_subject(), _filter_schools(chosen)
    keys = {year: (year, subject) for year in chosen.years}
    listing = _list_schools(_("Over the years"), chosen.slice([subject], chosen.years), keys, schools)
    total = listing.totals[-1]
    years = list(total.figures)
    shown = [each for year in years for each in columns.shaded_columns(year, year_label(year))]
    if len(years) > 1:
        shown.append(_gap_column(_("Change in the last year"), "change", years[-1], years[-2]))
    listing.columns = [*listing.columns, *shown]
    drawn = [total, *(line for line in listing.rows if line.school in schools.picked)]
    trend = plot_trend(years, [(line.name, line.figures) for line in drawn]) if years else None
    caption = [name, grade_name(chosen.grade), Term(chosen.period.term).label, chosen.period.kind_label]
    return _report(listing, caption, schools, trend=trend)


def check_strictness(chosen: Selection) -> Report:
    (subject, name), schools = chosen.choose_subject(), _filter_schools(chosen)
    report = chosen.period._replace(kind=Kind.AVERAGE.value, exam="")
    part = chosen.slice([subject])
    reports = read_figures(replace(part, period=report), judged=True)[report.year, subject]
    if not (exams := {each: str(each) for each in _find_exams(chosen, part, reports.keys())}):
        return Report([], [name, *chosen.caption, *schools.caption], {"schools": schools})
    exam = chosen.filters.choose("exam", _("Exam mark"), exams, chosen.period, key=lambda each: each.key)
    results = read_figures(replace(part, period=exam), judged=True)[exam.year, subject]
    both = reports.keys() & results.keys()
    figures = {"report": {id: reports[id] for id in both}, "exam": {id: results[id] for id in both}}
    totals, lines = list_schools(schools, chosen.grade, figures)
    axis = Axis.around(figure for line in (*totals, *lines) for figure in line.figures.values())

    def margin(line: Line) -> float:
        return float(sum(figure.margin**2 for figure in line.figures.values()) ** 0.5)

    shown = [
        *columns.school_columns(can_tick=True),
        columns.coverage_column(),
        *columns.shaded_columns("report", _("Report mark")),
        *columns.shaded_columns("exam", _("Exam mark")),
        columns.picture_column(axis, lambda line: draw_gap(axis, line.figures["report"], line.figures["exam"])),
        _gap_column(_("Report minus exam"), "gap", "report", "exam"),
        Column("±", margin, decimals=DECIMALS),
    ]
    listing = Listing(_("Report against exam"), shown, lines, totals=totals, default_sort="-gap")
    return _report(listing, [name, grade_name(chosen.grade), f"{report} / {exam}"], schools)


def set_side_by_side(chosen: Selection) -> Report:
    schools, subjects = _filter_schools(chosen), chosen.choose_subjects()
    if any(school.id not in schools.matching for school in schools.picked):
        schools.widen()  # They would be set against a group that they are not of.
    caption = [*chosen.caption, *schools.caption]
    if len(schools.picked) < 2:
        return Report([], caption, {"schools": schools})
    everyone = read_figures(chosen.slice(subjects))
    part = chosen.slice(subjects, school_ids=[each.id for each in schools.picked])
    picked = read_figures(part, bands=True, judged=True)
    groups = []
    for subject in subjects:
        key = chosen.period.year, subject
        if own := picked[key]:
            figures, matching = {None: everyone[key]}, schools.matching.values()
            total = add_up(schools.total_name, matching, chosen.grade, figures, is_whole_province=False)
            lines = [
                Line(school.name, {None: own[school.id]} if school.id in own else {}, school, total.figures)
                for school in schools.picked
            ]
            groups.append((NAMES[subject], total, lines))
    axis = Axis.around(
        each for _name, total, lines in groups for line in (total, *lines) for each in line.figures.values()
    )
    names = columns.name_column(_("School"))
    figures_shown = [columns.students_column(), *columns.upload_columns(), columns.mean_column()]
    means = columns.unsortable([names, *figures_shown, *columns.mean_interval_columns(axis)])
    spread = columns.unsortable([names, columns.passed_column(), *columns.band_columns()])
    listings = [
        listing
        for name, total, lines in groups
        for listing in (
            Listing(name, means, lines, totals=[total]),
            Listing(f"{name} · {_('Distribution')}", spread, lines),
        )
    ]
    return Report(listings, caption, {"schools": schools})


def _find_exams(chosen: Selection, part: Slice, reported: Set[int]) -> list[Period]:
    """The year's exams that some of these schools sat, the best measure of the term's report marks first."""
    sat = {
        each: len(reported & read_school_ids(replace(part, period=each)))
        for each, grade in sorted(chosen.available)
        if (each.year, grade) == (chosen.period.year, chosen.grade) and each.kind in EXAM_KINDS
    }

    def drawbacks(exam: Period) -> tuple[bool, bool, bool, int]:
        is_entrance = chosen.grade == FIRST_UPPER_GRADE and may_be_entrance_exam(exam)  # sat before any teaching
        is_rare = 2 * sat[exam] <= max(sat.values())
        return is_rare, is_entrance, exam.term != chosen.period.term, EXAM_KINDS.index(Kind(exam.kind))

    return sorted((each for each in sat if sat[each]), key=drawbacks)


def _filter_schools(chosen: Selection) -> SchoolFilter:
    part = chosen.slice(list(chosen.subject_names)[:1])
    return SchoolFilter(chosen.department_id, chosen.filters, lambda: read_school_ids(part))


def _report(listing: Listing[Line], caption: Sequence[str], schools: SchoolFilter, **context: Any) -> Report:
    return Report([listing], [*caption, *schools.caption], {"schools": schools, **context})


def _list_schools(
    title: str, part: Slice, keys: Mapping[Any, tuple[int, str]], schools: SchoolFilter, *, bands: bool = False
) -> Listing[Line]:
    """With only the schools' names for columns. `keys` gives each figure's year and subject."""
    figures = read_figures(part, bands=bands)
    totals, lines = list_schools(schools, part.grade, {which: figures[key] for which, key in keys.items()})

    def judge(lines: Sequence[Line]) -> None:
        own = {
            (line.school.id, *keys[which]): figure
            for line in lines
            if line.school
            for which, figure in line.figures.items()
        }
        judge_uploads(replace(part, school_ids={key[0] for key in own}), own)

    names = [*columns.school_columns(can_tick=True), columns.coverage_column()]
    listing = Listing(title, names, lines, totals=totals, default_sort="school", prepare=judge)
    if schools.filters.data.get("sort", "").removeprefix("-") not in ("", "school"):
        # Partial uploads sort last, so all must be judged, and not only those on the page.
        judge(lines)
        listing.prepare = None
    return listing


def _gap_column(heading: str, key: str, first: Any, second: Any) -> Column[Line]:
    def gap(line: Line) -> float | None:
        pair = [line.figures[which] for which in (first, second) if which in line.figures]
        return pair[0].mean - pair[1].mean if len(pair) == 2 and all(each.is_complete for each in pair) else None

    return Column(heading, gap, key=key, decimals=DECIMALS, show=columns.write_change)
