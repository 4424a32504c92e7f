"""A table as the preview draws it: each column with its meaning, and each cell with its fate."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from html import escape
from typing import NamedTuple

from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from apps.core.marks import Mark, read_number, show_mark, show_number
from apps.imports.gradebook.marks import find_source
from apps.imports.gradebook.national_ids import MASK
from apps.imports.gradebook.parts import Record, SheetColumn, SheetTable
from apps.imports.preview.labels import describe_years_later, kind_labels, part_labels, role_labels, term_label
from apps.imports.preview.people import period_of
from apps.imports.preview.plan import GradebookPlan
from apps.sheets import Cell, Role, cell_text, column_letters
from apps.students.subjects.names import SubjectNames
from apps.ui.components import icon
from apps.ui.pages import say

LONGEST_SHOWN = 40
UNUSED = (Role.IGNORED, Role.UNKNOWN, Role.ROW_NUMBER)
_STORED_DATE = re.compile(r"^(\d{4})-(\d\d)-(\d\d)$")


class GridColumn(NamedTuple):
    letters: str
    header: str
    meaning: str
    detail: str
    role: Role
    is_used: bool


class GridRow(NamedTuple):
    number: int
    state: str  # new, known, doubtful, left_out, or "" while questions are open
    cells: SafeString


def show_cell(cell: Cell) -> str:
    text = _STORED_DATE.sub(r"\3/\2/\1", cell_text(cell)) if isinstance(cell, str) else show_number(cell)
    return MASK * 6 if MASK in text else text if len(text) <= LONGEST_SHOWN else f"{text[:LONGEST_SHOWN]}…"


def describe_context(table: SheetTable, names: SubjectNames) -> list[tuple[str, str]]:
    context = table.context
    facts = [
        (_("Class"), Role.CLASS, context.get("class_name")),
        (_("School year"), Role.YEAR, context.get("year")),
        (_("Term"), Role.TERM, term_label(context["term"]) if "term" in context else None),
        (_("Kind of marks"), Role.KIND, kind_labels().get(context.get("kind", ""))),
        (_("Name of the exam"), None, context.get("exam")),
    ]
    if any(not column.subject for column in table.columns_of(Role.MARK)):
        facts.append((_("Subject"), Role.SUBJECT, names[context.get("subject", "")]))
    described = []
    for label, role, value in facts:
        for column in table.columns_of(role) if role else ():
            value = _("From column %(column)s") % {"column": column_letters(column.index)}
        if value:
            described.append((label, value))
    return described


def describe_columns(table: SheetTable, names: SubjectNames, usual_scale: float) -> Iterator[GridColumn]:
    roles, parts = role_labels(), part_labels()
    for column in table.columns:
        meaning, details = roles.get(column.role, roles[Role.IGNORED]), []
        if column.role is Role.MARK:
            meaning = names[column.subject or table.context.get("subject", "")] or meaning
            details = [
                _("Counted in the mark before it") if column.joins else parts.get(column.part or ""),
                term_label(column.term) if column.term else "",
                column.year or describe_years_later(column.years_later),
                f"0–{show_mark(column.scale)}" if column.scale != usual_scale else "",
            ]
        detail, is_used = " · ".join(filter(None, details)), column.role not in (*UNUSED, Role.NATIONAL_ID)
        yield GridColumn(column_letters(column.index), column.header, meaning, detail, column.role, is_used)


def draw_rows(plan: GradebookPlan, table: SheetTable, rows: Sequence[int]) -> list[GridRow]:
    """Cells are written here, since a template would take longer over them than all the rest of the page does."""
    records: dict[int, list[Record]] = {row: [] for row in rows}
    for record in table.records:
        if record.row in records:
            records[record.row].append(record)
    problems = {(each.row, each.column): each for each in reversed(plan.problems) if each.sheet == table.sheet}
    source_of, show = cache(partial(find_source, table)), cache(show_mark)
    drawn = []
    for row, own in records.items():
        marks = {
            source.index: (escape(show(mark)), state, old)
            for record in own
            for subject, mark, state, old in _compare_marks(plan, record)
            if (source := source_of(subject, record.period, record.kind))
        }
        cells, given = [], plan.book.sheets[table.sheet].rows[row]
        for column in table.columns:
            text, state, old = marks.get(column.index) or _show_plain(column, given[column.index], own[0])
            if old is not None:
                text = f"<del>{escape(show(old))}</del> → {text}"
            title = ""
            if problem := problems.get((row, column.index)):
                state, title = problem.severity, f' title="{escape(say(problem.message))}"'
                text = f"{icon('circle-alert')} {text}"
            cells.append(f'<td class="{state} is-{column.role}"{title}>{text}</td>')
        drawn.append(GridRow(row + 1, _state_of(plan, own[0]), SafeString("\n".join(cells))))
    return drawn


def _state_of(plan: GradebookPlan, record: Record) -> str:
    person = plan.people.get(record.person)
    if person is None or plan.is_left_out(person):
        return "left_out"
    if student := plan.matches.students.get(person):
        return "known" if student.id else "new"
    return "doubtful" if person in plan.matches.doubts else ""


def _show_plain(column: SheetColumn, cell: Cell, record: Record) -> tuple[str, str, None]:
    if column.role is Role.BIRTH_DATE and _STORED_DATE.match(str(cell)):
        cell = record.birth_date or cell  # Its day and month may have been put right.
    number = read_number(cell) if column.role in (Role.MARK, Role.TOTAL) else None
    text = show_mark(number) if number is not None and abs(number) < 1e9 else show_cell(cell)
    return escape(text), "unused" if column.role in UNUSED else "", None


def _compare_marks(plan: GradebookPlan, record: Record) -> Iterator[tuple[str, Mark, str, Mark | None]]:
    """Each subject and mark, whether it is new, changed, the same or unused, and the mark that it replaces."""
    person = plan.people.get(record.person)
    student = plan.matches.students.get(person) if person else None
    if student is None or not record.marks:
        yield from ((subject, mark, "", None) for subject, mark in record.marks.items())
        return
    period = period_of(record)
    planned, card = plan.marks.get((student, period), ()), plan.cards.get((student.id or 0, period))
    for subject, mark in record.marks.items():
        # A mark that the uploader may not import is never compared with the stored one, which would reveal it.
        if subject not in planned:
            yield subject, mark, "unused", None
        elif (old := card.marks.get(subject) if card else None) == mark:
            yield subject, mark, "same", None
        else:
            yield subject, mark, "new" if old is None else "changed", old
