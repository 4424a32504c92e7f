"""A report's tables, for the page and for Excel."""

from collections.abc import Callable
from functools import cache, partial
from itertools import chain

import numpy as np
from django.http import QueryDict
from django.utils.html import format_html
from django.utils.translation import gettext as _

from apps.core.marks import LEVELS, PASS_MARK, TOP_MARK, Mark, round_half_up, show_band, show_mark
from apps.students.classes.groups import Group
from apps.students.reports.charts import draw_bands
from apps.students.reports.grade_marks import GradeMarks
from apps.students.reports.report import Bar, MarksReport, Mover, SummaryLine
from apps.ui.components import number, percent, signed
from apps.ui.downloads import Table
from apps.ui.listings import Column, Listing

STUDENTS_ON_A_PAGE = 60  # any one class


def summary_table(report: MarksReport) -> Listing[SummaryLine]:
    """A line for each subject or, in one subject, for each class under its grade."""
    columns: list[Column[SummaryLine]] = [
        Column(_("Class") if report.subject else _("Subject"), "name", link=lambda line: line.url, is_row_heading=True),
        Column(_("Students"), "own.marked", decimals=0),
        Column(_("Mean"), "own.mean", decimals=2),
    ]
    is_beside_grade = report.is_of_part and not report.subject
    if is_beside_grade:
        columns.append(Column(_("Grade's mean"), "grade.mean", decimals=2, css="number muted"))
    if report.has_changes:
        columns.append(Column(_("Since last term"), "own.change", decimals=2, show=signed))
    columns.append(Column(_("Share of students"), "own.bands", show=draw_bands, css="picture", only="page"))
    for band in range(len(LEVELS)):
        columns += _band_columns(band)
    passed = _("%(mark)s or above") % {"mark": PASS_MARK}
    columns += [Column(passed, "own.passed", only="file"), Column(f"{passed} (%)", "own.percent_passed", decimals=1)]
    if is_beside_grade:
        columns.append(Column(f"{_('In the grade')} (%)", "grade.percent_passed", decimals=1, css="number muted"))
    if not report.subject:
        return Listing(_("By subject"), columns, report.subject_lines, page_size=None, prefix="summary-")
    whole = report.subject_lines[0].grade
    grade = SummaryLine(Group(report.group.year, report.group.grade).name, "", whole, whole)
    lines = report.class_lines
    return Listing(
        _("By class"),
        columns,
        lines or [grade],
        totals=[grade] if lines else [],
        page_size=None,
        prefix="summary-",
        row_css=lambda line: "chosen" if line.is_chosen else "",
    )


def marks_table(report: MarksReport) -> Listing[int]:
    """Its rows are places in the report's `marks`."""
    marks = report.marks
    columns: list[Column[int]] = [
        Column(
            _("Full name"),
            report.names.get,
            key="name",
            order=lambda row: row,
            link=lambda row: marks.members[row].url,
            is_row_heading=True,
            only="page",
        ),
        Column(_("Full name"), lambda row: marks.members[row].name, only="file"),
        Column(_("Student code"), lambda row: marks.members[row].code, only="file"),
        Column(_("Date of birth"), lambda row: marks.members[row].birth_date, only="file"),
    ]
    if not report.group.school_class and len(set(marks.classes.tolist())) > 1:
        columns.append(Column(_("Class"), lambda row: report.class_names.get(marks.members[row].class_id), key="class"))
    columns += [_mark_column(marks, column) for column in report.columns]
    if report.subject and report.has_last_marks(report.rows.tolist()):
        last = partial(_for_file, marks.last_cards, report.subject.key)
        change = _number_in(marks.changes[:, report.columns[0]])
        columns += [
            Column(str(marks.last_period), last, css="number"),
            Column(_("Since last term"), change, key="change", decimals=2, show=signed),
        ]
    if report.subject and report.movers:
        columns.append(
            Column(_("Outlook"), _number_in(marks.expected[:, report.columns[0]]), key="outlook", decimals=1)
        )
    return Listing(_("Table of marks"), columns, report.rows.tolist(), page_size=STUDENTS_ON_A_PAGE)


def movers_table(title: str, movers: list[Mover]) -> Listing[Mover]:
    columns: list[Column[Mover]] = [
        Column(_("Full name"), "name", link=lambda mover: mover.member.url, is_row_heading=True),
        Column(_("Mark"), "mark", css="number"),
        Column(_("Outlook"), "expected", decimals=1),
        Column(_("Difference"), "gap", show=signed, css="number"),
    ]
    return Listing(title, columns, movers)


def workbook_tables(report: MarksReport, query: QueryDict) -> list[Table]:
    tables = [summary_table(report).as_table(query), marks_table(report).as_table(query)]
    if report.distribution:
        rows = [(_show_range(bar), bar.students, round_half_up(100 * bar.share, 1)) for bar in report.distribution]
        tables.append(Table(_("Distribution"), [_("Mark"), _("Number of marks"), "%"], rows))
    if report.movers:
        tables.append(movers_table(_("Against the outlook"), [*chain(*report.movers.values())]).as_table(query))
    return tables


def show_judged_mark(mark: Mark, fails: bool) -> str:
    return format_html('<b class="failing">{}</b>', show_mark(mark)) if fails else show_mark(mark)


def _show_range(bar: Bar) -> str:
    return f"{show_mark(bar.start)}–{'<' if bar.stop < TOP_MARK else ''}{show_mark(bar.stop)}"


def _mark_column(marks: GradeMarks, column: int) -> Column[int]:
    subject, shown = marks.subjects[column], cache(show_judged_mark)

    def draw(row: int) -> str:
        mark = marks.cards[row].get(subject.key)
        return f'<td class="number">{"–" if mark is None else shown(mark, marks.passes[row, column] == 0)}</td>'

    value, order = partial(_for_file, marks.cards, subject.key), _number_in(marks.numbers[:, column])
    return Column(str(subject), value, key=f"mark-{subject.pk}", order=order, draw=draw, css="number")


def _for_file(cards: list[dict[str, Mark]], subject: str, row: int) -> Mark | None:
    return show_mark(mark) if isinstance(mark := cards[row].get(subject), str) else mark


def _number_in(numbers: np.ndarray) -> Callable[[int], float | None]:
    return lambda row: None if np.isnan(numbers[row]) else float(numbers[row])


def _band_columns(band: int) -> list[Column[SummaryLine]]:
    """The count and its share: in one cell of the page, and in two of the file."""

    def of_band(figure: Callable[[int, float], object]) -> Callable[[SummaryLine], object]:
        return lambda line: figure(bands[band], bands[band] / sum(bands)) if any(bands := line.own.bands) else None

    both = of_band(lambda count, share: format_html("{} <small>{}</small>", number(count), percent(share)))
    return [
        Column(show_band(band), both, css=f"number band band-{band}", only="page"),
        Column(show_band(band), of_band(lambda count, share: count), only="file"),
        Column(f"{show_band(band)} (%)", of_band(lambda count, share: 100 * share), decimals=1, only="file"),
    ]
