"""The comparisons of marks that a department sees, each as a table and what its page shows beside it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from apps.comparison.listing import Column, Listing
from apps.comparison.marks.charts import Axis, draw_gap, plot_trend
from apps.comparison.marks.columns import Columns, Line, axis_heading, side_of
from apps.comparison.marks.completeness import Uploads
from apps.comparison.marks.figures import Figure, pool, rank
from apps.comparison.marks.queries import read_figures, read_judged, read_subjects
from apps.comparison.marks.selection import NAMES, SchoolFilter, Selection, grade_name
from apps.comparison.marks.slices import Slice
from apps.comparison.marks.small_groups import pool_bands
from apps.core.periods import Kind, Term, year_label

PICKED_OUT = 3
# The least open to a school's own marking first.
EXAM_KINDS = [Kind.EXTERNAL, Kind.FINAL, Kind.MIDTERM]


class Report(NamedTuple):
    listings: list[Listing[Any]]
    subject: str = ""  # its name, where the report is about one
    context: Mapping[str, Any] = {}
    periods: Sequence[str] = ()  # in words, where they are not just the chosen grade and period


def rank_schools(chosen: Selection, schools: SchoolFilter) -> Report:
    figures = read_judged(chosen.slice([chosen.subject]))[chosen.period.year, chosen.subject]
    total, lines = _lines(schools, {None: figures})
    shown = {line.school.id: line.figures[None] for line in lines if line.school}
    places = rank(shown, total.figures[None].mean) if shown else {}

    def place(line: Line) -> int | None:
        return places.get(line.school.id) if line.school else None

    make = Columns()
    columns = [
        make.number(_("Rank"), place, "rank", "d"),
        *make.schools(schools.picked),
        make.students(),
        make.upload(),
        make.mean(),
        *make.interval(Axis.around(shown.values())),
        make.verdict(),
    ]
    ranked = sorted((line for line in lines if place(line)), key=lambda line: place(line) or 0)
    subject = NAMES[chosen.subject]
    context = {
        "total": total.figures.get(None),
        "ranked": len(ranked),
        "partial": len(lines) - len(ranked),
        "without": len(schools.matching) - len(lines),
        "lowest": _pick_out(make, ranked[::-1], -1),
        "highest": _pick_out(make, ranked, 1),
    }
    return Report([Listing(_("Ranking"), columns, lines, [total], "rank")], subject, context)


def map_subjects(chosen: Selection, schools: SchoolFilter) -> Report:
    keys = {subject: (chosen.period.year, subject) for subject in chosen.subjects}
    total, lines, judge = _read_lines(chosen.slice(chosen.subjects), keys, schools)
    make = Columns()
    columns = make.schools(schools.picked) + [each for key in total.figures for each in make.shaded(key, NAMES[key])]
    return Report([Listing(_("Heat map"), columns, lines, [total], "school", prepare=judge)])


def spread_marks(chosen: Selection, schools: SchoolFilter) -> Report:
    keys = {None: (chosen.period.year, chosen.subject)}
    total, lines, judge = _read_lines(chosen.slice([chosen.subject]), keys, schools, bands=True)
    if lines:
        total.figures[None].bands = pool_bands([line.figures[None] for line in lines])
    make = Columns()
    deviation = make.number(_("Standard deviation"), lambda line: line.figures[None].deviation, "deviation")
    columns = [*make.schools(schools.picked), make.students(), make.upload(), make.mean(), deviation, *make.bands()]
    return Report([Listing(_("Distribution"), columns, lines, [total], "school", prepare=judge)], NAMES[chosen.subject])


def follow_years(chosen: Selection, schools: SchoolFilter) -> Report:
    keys = {year: (year, chosen.subject) for year in chosen.years}
    total, lines, judge = _read_lines(chosen.slice([chosen.subject], chosen.years), keys, schools)
    years = list(total.figures)
    make = Columns()
    columns = make.schools(schools.picked) + [each for year in years for each in make.shaded(year, year_label(year))]
    if len(years) > 1:
        change = make.number(
            _("Change in the last year"), lambda line: _gap(line, years[-1], years[-2]), "change", "+z.2f"
        )
        columns.append(change)
    drawn = [total, *(line for line in lines if line.school in schools.picked)]
    context = {"trend": plot_trend(years, [(line.name, line.figures) for line in drawn])} if years else {}
    periods = [grade_name(chosen.grade), str(Term(chosen.period.term).label), str(Kind(chosen.period.kind).label)]
    listing = Listing(_("Over the years"), columns, lines, [total], "school", prepare=judge)
    return Report([listing], NAMES[chosen.subject], context, periods)


def check_strictness(chosen: Selection, schools: SchoolFilter) -> Report:
    report = chosen.period._replace(kind=Kind.AVERAGE.value)
    exams = [
        each
        for each, grade in chosen.available
        if (each.year, grade) == (report.year, chosen.grade)
        and each.kind in EXAM_KINDS
        and chosen.subject in read_subjects(chosen.department_id, each, grade)
    ]
    exams.sort(key=lambda each: (each.term != report.term, EXAM_KINDS.index(Kind(each.kind)), each.term))
    if not exams:
        return Report([])
    exam = next((each for each in exams if each.key == chosen.query.get("exam")), exams[0])
    part = chosen.slice([chosen.subject])
    uploads = Uploads(part)
    reports, results = (
        read_figures(replace(part, term=each.term, kind=each.kind), uploads)[each.year, chosen.subject]
        for each in (report, exam)
    )
    both = reports.keys() & results.keys()
    total, lines = _lines(
        schools, {"report": {id: reports[id] for id in both}, "exam": {id: results[id] for id in both}}
    )
    axis = Axis.around(figure for line in lines for figure in line.figures.values())

    def picture(line: Line) -> str:
        return f'<td class="picture">{draw_gap(axis, line.figures["report"], line.figures["exam"])}</td>'

    def margin(line: Line) -> float:
        return float(sum(figure.margin**2 for figure in line.figures.values()) ** 0.5)

    make = Columns()
    columns = make.schools(schools.picked)
    for which, heading in (("report", _("Report mark")), ("exam", _("Exam mark"))):
        columns += make.shaded(which, heading)
    columns += [
        Column(axis_heading(axis), cell=picture, css="picture"),
        make.number(_("Report minus exam"), lambda line: _gap(line, "report", "exam"), "gap", "+z.2f"),
        make.number("±", margin),
    ]
    listing = Listing(_("Report against exam"), columns, lines, [total], "-gap")
    periods = [grade_name(chosen.grade), f"{report} / {exam}"]
    return Report([listing], NAMES[chosen.subject], {"exams": exams, "exam": exam}, periods)


def set_side_by_side(chosen: Selection, schools: SchoolFilter) -> Report:
    if len(schools.picked) < 2:
        return Report([])
    everyone = read_figures(chosen.slice(chosen.subjects))
    picked = read_judged(chosen.slice(chosen.subjects, school_ids=[each.id for each in schools.picked]), bands=True)
    groups = []
    for subject in chosen.subjects:
        key = chosen.period.year, subject
        province = pool([figure for id, figure in everyone[key].items() if id in schools.matching])
        against = {None: province} if province else {}
        if own := picked[key]:
            lines = [
                Line(school.name, {None: own[school.id]} if school.id in own else {}, school, against)
                for school in schools.picked
            ]
            groups.append((subject, Line(schools.total_name, against), lines))
    make = Columns()
    axis = Axis.around(
        each for _key, total, lines in groups for line in (total, *lines) for each in line.figures.values()
    )
    columns = [
        make.names(_("School")),
        make.students(),
        make.upload(),
        make.mean(),
        *make.interval(axis),
        make.verdict(),
    ]
    columns = [replace(column, key="") for column in columns]
    spread = [make.names(_("School")), *make.bands()]
    return Report(
        [
            listing
            for subject, total, lines in groups
            for listing in (
                Listing(NAMES[subject], columns, lines, [total]),
                Listing(f"{NAMES[subject]} · {_('Distribution')}", spread, lines),
            )
        ]
    )


def _read_lines(
    part: Slice, keys: Mapping[Any, tuple[int, str]], schools: SchoolFilter, *, bands: bool = False
) -> tuple[Line, list[Line], Callable[[Sequence[Line]], None]]:
    """As `_lines`, with a function that judges some lines' uploads. `keys` gives each figure's year and subject."""
    figures = read_figures(part, bands=bands)

    def judge(lines: Sequence[Line]) -> None:
        by_school = {line.school.id: line for line in lines if line.school}
        narrowed = replace(part, school_ids=list(by_school))
        upload = Uploads(narrowed).judge(narrowed)
        for school, line in by_school.items():
            for which, figure in line.figures.items():
                if figure.marked:
                    figure.upload = upload((school, *keys[which]), figure.marked)

    return *_lines(schools, {which: figures[key] for which, key in keys.items()}), judge


def _lines(schools: SchoolFilter, figures: Mapping[Any, Mapping[int, Figure]]) -> tuple[Line, list[Line]]:
    """The total, and a line for each matching school that has a figure."""
    total = {
        which: pooled
        for which, by_school in figures.items()
        if (pooled := pool([figure for id, figure in by_school.items() if id in schools.matching]))
    }
    lines = [
        Line(school.name, own, school, total)
        for id, school in schools.matching.items()
        if (own := {which: by_school[id] for which, by_school in figures.items() if id in by_school})
    ]
    return Line(schools.total_name, total), lines


def _gap(line: Line, first: Any, second: Any) -> float | None:
    pair = [line.figures[which] for which in (first, second) if which in line.figures]
    return pair[0].mean - pair[1].mean if len(pair) == 2 and all(figure.is_complete for figure in pair) else None


def _pick_out(make: Columns, lines: list[Line], side: int) -> list[dict[str, Any]]:
    """The first few lines, as far as they lie on this side of the province's mean."""
    return [
        {
            "name": line.name,
            "mean": make.write(line.figures[None].mean),
            "students": make.write(line.figures[None].students, ","),
            "verdict": make.verdicts[side_of(line, None) or 0],
        }
        for line in lines[:PICKED_OUT]
        if side * round(line.figures[None].mean - line.province[None].mean, 9) > 0
    ]
