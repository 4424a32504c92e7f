"""A table as the preview draws it: each column with its meaning, and each cell with its fate."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from apps.core.marks import Mark, show_mark
from apps.imports.gradebook.marks import find_source
from apps.imports.gradebook.national_ids import MASK
from apps.imports.gradebook.parts import Record, SheetColumn, SheetProblem, SheetTable
from apps.imports.preview.labels import describe_years_later, kind_labels, part_labels, role_labels, term_label
from apps.imports.preview.people import period_of
from apps.imports.preview.plan import GradebookPlan
from apps.sheets import Cell, Role, cell_text, column_letters
from apps.students.subjects.names import SubjectNames
from apps.ui.pages import say

LONGEST_SHOWN = 40


@dataclass
class GridColumn:
    letters: str
    header: str
    meaning: str
    detail: str
    role: Role
    is_used: bool


@dataclass
class GridCell:
    text: str
    state: str = ""  # new, changed, same, error, warning or unused
    old: str = ""
    note: str = ""
    role: Role = Role.MARK


@dataclass
class GridRow:
    number: int
    state: str  # new, known, doubtful, left_out, or "" while questions are open
    cells: list[GridCell]


def show_cell(cell: Cell) -> str:
    text = cell_text(cell)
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


def describe_column(column: SheetColumn, table: SheetTable, names: SubjectNames, usual_scale: float) -> GridColumn:
    meaning, details = role_labels().get(column.role, _("Left out")), []
    if column.role is Role.MARK:
        meaning = names[column.subject or table.context.get("subject", "")] or meaning
        details = [
            _("Counted in the mark before it") if column.joins else part_labels().get(column.part or ""),
            term_label(column.term) if column.term else "",
            column.year or describe_years_later(column.years_later),
            f"0–{column.scale:g}" if column.scale != usual_scale else "",
        ]
    is_used = column.role not in (Role.IGNORED, Role.UNKNOWN, Role.ROW_NUMBER, Role.NATIONAL_ID)
    detail = " · ".join(filter(None, details))
    return GridColumn(column_letters(column.index), column.header, meaning, detail, column.role, is_used)


def draw_rows(plan: GradebookPlan, table: SheetTable, rows: Sequence[int]) -> list[GridRow]:
    wanted, sheet = set(rows), plan.book.sheets[table.sheet]
    records: defaultdict[int, list[Record]] = defaultdict(list)
    for record in table.records:
        if record.row in wanted:
            records[record.row].append(record)
    problems = {(p.row, p.column): p for p in reversed(plan.problems) if p.sheet == table.sheet and p.row in wanted}
    sources = {
        (subject, record.period, record.kind): record
        for own in records.values()
        for record in own
        for subject in record.marks
    }
    columns = {key: find_source(table, record, key[0]) for key, record in sources.items()}
    drawn = []
    for row in rows:
        marks = {
            column.index: _draw_mark(plan, record, subject, mark)
            for record in records[row]
            for subject, mark in record.marks.items()
            if (column := columns[subject, record.period, record.kind])
        }
        cells = [
            _note(marks.get(column.index) or _draw_plain(column, sheet.rows[row]), problems.get((row, column.index)))
            for column in table.columns
        ]
        drawn.append(GridRow(row + 1, _state_of(plan, records[row][0]), cells))
    return drawn


def _state_of(plan: GradebookPlan, record: Record) -> str:
    person = plan.people.get(record.person)
    if person is None or plan.is_left_out(person):
        return "left_out"
    if student := plan.matches.students.get(person):
        return "known" if student.id else "new"
    return "doubtful" if person in plan.matches.doubts else ""


def _draw_plain(column: SheetColumn, cells: list[Cell]) -> GridCell:
    is_unused = column.role in (Role.IGNORED, Role.UNKNOWN, Role.ROW_NUMBER)
    cell = cells[column.index]
    text = (
        show_mark(cell) if column.role is Role.MARK and isinstance(cell, float) and abs(cell) < 1e9 else show_cell(cell)
    )
    return GridCell(text, "unused" if is_unused else "", role=column.role)


def _draw_mark(plan: GradebookPlan, record: Record, subject: str, mark: Mark) -> GridCell:
    cell = GridCell(show_mark(mark))
    person = plan.people.get(record.person)
    student = plan.matches.students.get(person) if person else None
    if student is None:
        return cell
    period = period_of(record)
    # A mark that the uploader may not import is never compared with the stored one, which would reveal it.
    if subject not in plan.marks.get((student, period), ()):
        cell.state = "unused"
        return cell
    card = plan.cards.get((student.id or 0, period))
    old = card.marks.get(subject) if card else None
    cell.state = "new" if old is None else "same" if old == mark else "changed"
    cell.old = show_mark(old) if old is not None and old != mark else ""
    return cell


def _note(cell: GridCell, problem: SheetProblem | None) -> GridCell:
    if problem:
        cell.state, cell.note = problem.severity, say(problem.message)
    return cell
