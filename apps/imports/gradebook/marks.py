"""A table's marks, by period and subject."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Literal, TypeVar

from apps.core.marks import DECIMALS, TOP_MARK, Mark, average_term, average_year, read_number
from apps.core.messages import Message
from apps.core.periods import Kind
from apps.imports.gradebook.cells import is_error, read_mark, read_marks, resembles_marks
from apps.imports.gradebook.parts import ADMISSION, ColumnPeriod, Part, SheetColumn, SheetProblem, SheetTable
from apps.sheets import Cell, Sheet, column_letters
from apps.sheets.lost_letters import is_spoiled_name
from apps.sheets.vocabulary import NAME_ROLES, Role

FEWEST_REGULAR_MARKS = 2
UNSAVED_FORMULAS = Message(
    "Formulas in this file have no saved results. Open it in Excel, choose Enable Editing, save it and upload it again."
)

T = TypeVar("T")
Marks = list[Mark | None]  # one for each student row


class TableCells:
    """The cells of a table's student rows, column by column, and the problems found in them."""

    def __init__(self, table: SheetTable, sheet: Sheet) -> None:
        self.table, self.sheet = table, sheet
        self.problems: list[SheetProblem] = []
        self.columns: list[Sequence[Cell]] = list(zip(*self._unshifted_rows(), strict=True))

    def read(self, column: SheetColumn, read: Callable[[Cell], T | Message | None]) -> list[T | None]:
        """Each distinct value is read once. A Message is an error at its cell, which then counts as blank."""
        cells = self.columns[column.index]
        answers = {cell: read(cell) for cell in set(cells)}
        faults = {cell: answer for cell, answer in answers.items() if isinstance(answer, Message)}
        if faults:
            causes = {cell: _find_cause(cell, column) for cell in faults}
            self.problems += [
                SheetProblem("error", faults[cell], self.table.sheet, row, column.index, causes[cell])
                for row, cell in zip(self.table.rows, cells, strict=True)
                if cell in faults
            ]
        values = {cell: None if isinstance(answer, Message) else answer for cell, answer in answers.items()}
        return list(map(values.__getitem__, cells))

    def refuse_unsaved_formulas(self, column: SheetColumn, values: Sequence[object]) -> None:
        """Those in the column whose place among `values` nothing else has filled."""
        rows = {row for row, index in self.sheet.unsaved_formulas if index == column.index}
        self.problems += [
            SheetProblem("error", UNSAVED_FORMULAS, self.table.sheet, row, column.index, "file")
            for row, value in (zip(self.table.rows, values, strict=True) if rows else ())
            if value is None and row in rows
        ]

    def count_decimals(self, column: SheetColumn) -> int:
        """A report average is what the teacher sees, and has one decimal. A test's 7.25 is 7.25 however it is shown."""
        numbers = set(map(read_number, set(self.columns[column.index]))) - {None}
        are_computed = any(number and abs(number - round(number, DECIMALS)) > 1e-6 for number in numbers)
        are_quarters = all(number and (4 * number) % 1 == 0 for number in numbers - {0})
        shown = next((places for index, places in self.sheet.decimals if index == column.index), None)
        kind = self.table.context.get("kind")
        if kind == Kind.AVERAGE or (kind is None and not are_quarters):
            return shown or (1 if are_computed and column.scale == TOP_MARK else DECIMALS)
        return shown if shown and are_computed else DECIMALS

    def blank_averages_of_nothing(self, average: SheetColumn, parts: Sequence[SheetColumn]) -> None:
        """For a student with no marks, the formula gives 0 or an error."""
        self.columns[average.index] = [
            "" if (read_number(cell) == 0 or is_error(cell)) and not any(each != "" for each in given) else cell
            for cell, *given in zip(*(self.columns[each.index] for each in (average, *parts)), strict=True)
        ]

    def _unshifted_rows(self) -> Iterator[list[Cell]]:
        """In a CSV file, 7,5 without quotes is two cells and pushes the rest of its row to the right."""
        table, counts = self.table, self.sheet.cell_counts
        width = max((counts[row] for row in table.header_rows), default=None) if counts else None
        first = min((column.index for column in table.columns_of(Role.MARK)), default=None)
        # Some programs end every row with a comma.
        is_even = bool(width) and len({counts[row] for row in table.rows}) == 1
        for row in table.rows:
            cells = self.sheet.rows[row]
            if width and first is not None and counts[row] > width:
                has_halves = any(f"{a}".isdigit() and f"{b}".isdigit() for a, b in pairwise(cells[first:]))
                if any(cells[width:]) or (has_halves and not is_even):
                    message = Message(
                        "This row has more cells than the header, so its marks may have moved. Write 7.5 for 7,5, or "
                        "save the file as an Excel workbook."
                    )
                    self.problems.append(SheetProblem("error", message, table.sheet, row, width, "file"))
                    cells = [*cells[:first], *[""] * (len(cells) - first)]
            yield cells

    def warn(self, message: Message, place: int | None = None, column: SheetColumn | None = None) -> None:
        row = None if place is None else self.table.rows[place]
        self.problems.append(SheetProblem("warning", message, self.table.sheet, row, column.index if column else None))


def _find_cause(cell: Cell, column: SheetColumn) -> Literal["word", "scale", "file"] | None:
    if column.role is Role.MARK:
        return "word" if read_number(cell) is None else "scale"
    return "file" if column.role in NAME_ROLES and is_spoiled_name(str(cell)) else None


def period_of(column: SheetColumn, table: SheetTable) -> ColumnPeriod:
    term = None if column.term == table.context.get("term") and not table.columns_of(Role.TERM) else column.term
    return ColumnPeriod(column.year, column.years_later, term, column.grade)


def group_columns(table: SheetTable) -> dict[tuple[ColumnPeriod, str | None], list[SheetColumn]]:
    """The columns of marks, by period and subject."""
    groups = defaultdict(list)
    for column in table.columns_of(Role.MARK):
        if not column.joins:
            groups[period_of(column, table), column.subject].append(column)
    return groups


def read_table_marks(cells: TableCells, with_tests: bool) -> dict[ColumnPeriod, dict[str | None, Marks]]:
    """The subject is None where the row or the table names it."""
    kind = cells.table.context.get("kind")
    is_average = kind in (None, Kind.AVERAGE)
    groups = group_columns(cells.table)
    marks: dict[ColumnPeriod, dict[str | None, Marks]] = defaultdict(dict)
    for (period, subject), columns in groups.items():
        has_regular_marks = is_average and any(column.part is Part.REGULAR for column in columns)
        if has_regular_marks or main_columns(columns, kind):
            marks[period][subject] = _read_subject(cells, columns)
        elif not (with_tests and any(columns[-1] in tests.columns for tests in pick_tests(cells.table))):
            message = Message(
                "Column {column} ({header}) holds another kind of marks than this import, so it is left out.",
                **columns[-1].in_words,
            )
            cells.warn(message)
    if is_average:
        _complete_years(marks, cells.table.context.get("term"))
    for (period, subject), columns in groups.items():
        # An average beside its own numbers, or a year beside its terms, is worked out here as Excel would.
        is_worked_out = is_average and (
            any(column.part is Part.REGULAR and column.is_numeric for column in columns)
            or (period.term == "year" and (period._replace(term="1"), subject) in groups)
        )
        for column in () if is_worked_out else main_columns(columns, kind)[:1]:
            cells.refuse_unsaved_formulas(column, marks[period][subject])
    return marks


def pick_tests(table: SheetTable) -> Iterator[SheetTable]:
    """The table again as mid-term and as final marks, where a subject has one such column beside the table's kind."""
    kind = table.context.get("kind")
    others = [column for column in table.columns if column.role not in (Role.MARK, Role.KIND)]
    for test in (Kind.MIDTERM, Kind.FINAL) if kind in (Kind.AVERAGE, Kind.MIDTERM, Kind.FINAL) else ():
        columns = [column for column in table.columns_of(Role.MARK) if column.part == test.value and not column.joins]
        is_single = len({(period_of(column, table), column.subject) for column in columns}) == len(columns)
        if test != kind and columns and is_single:
            yield replace(table, columns=others + columns, context=table.context | {"kind": test}, records=[])


def main_columns(columns: Sequence[SheetColumn], kind: str | None) -> list[SheetColumn]:
    """Those of one subject's columns that hold the kind of mark being imported."""
    if kind in (Kind.EXTERNAL, ADMISSION) and len(columns) == 1:
        return list(columns)
    part = kind if kind in (Kind.MIDTERM, Kind.FINAL) else Part.AVERAGE
    return [column for column in columns if column.part == part] or [column for column in columns if not column.part]


def find_source(table: SheetTable, subject: str, period: ColumnPeriod, kind: str | None) -> SheetColumn | None:
    """The column that shows one of a record's marks. An average that was worked out may have none."""
    columns = [
        column
        for column in table.columns_of(Role.MARK)
        if column.subject in (subject, None) and not column.joins and period_of(column, table) == period
    ]
    return next(iter(main_columns(columns, kind)), None)


def _read_subject(cells: TableCells, columns: list[SheetColumn]) -> Marks:
    table = cells.table
    kind = table.context.get("kind")
    main = next(iter(main_columns(columns, kind)), None)
    parts = [column for column in columns if column.part not in (None, Part.AVERAGE)]
    saved: Marks = [None] * len(table.rows)
    if main and parts and main not in parts:
        cells.blank_averages_of_nothing(main, parts)
    if main:
        saved = cells.read(main, partial(read_mark, scale=main.scale, places=cells.count_decimals(main)))
    if not parts or kind not in (None, Kind.AVERAGE):
        return saved
    if not any(saved):  # Some programs save 0 as the result of every formula.
        saved = [None] * len(saved)

    before = len(cells.problems)
    found: dict[Part | None, list[list[Mark]]] = defaultdict(lambda: [[] for _ in table.rows])
    for column in parts:
        values = cells.read(column, partial(read_marks, scale=column.scale))
        for row_marks, cell_marks in zip(found[column.part], values, strict=True):
            row_marks += cell_marks or ()
    if unknown := _find_unknown_marks(cells, parts[0]):
        for column in unknown if None in saved else ():
            message = Message(
                "No average is worked out until you say which mark column {column} holds.",
                column=column_letters(column.index),
            )
            cells.warn(message)
        return saved
    faulty_rows = {problem.row for problem in cells.problems[before:]}
    has_finals = any(found[Part.FINAL])
    fewest = min(FEWEST_REGULAR_MARKS, sum(column.part is Part.REGULAR for column in parts))
    for place, given in enumerate(zip(found[Part.REGULAR], found[Part.MIDTERM], found[Part.FINAL], strict=True)):
        if table.rows[place] in faulty_rows:
            continue
        mark, average = saved[place], average_term(*given, fewest)
        if mark is None and average is None and any(given):
            cells.warn(Message("Some marks are missing, so no average is worked out."), place, main or parts[-1])
        elif mark is None:
            saved[place] = average
        elif has_finals and isinstance(mark, float) and any(given) and not given[-1]:
            cells.warn(Message("This average is kept, though the final test has no mark."), place, main)
        elif isinstance(mark, float) and average is not None and abs(mark - average) > 0.051:
            cells.warn(Message("This average is kept, though the marks give {average}.", average=average), place, main)
    return saved


def _find_unknown_marks(cells: TableCells, part: SheetColumn) -> list[SheetColumn]:
    """Wherever they stand they may count in the average, unless they are headed as another subject's or term's."""
    return [
        column
        for column in cells.table.columns_of(Role.UNKNOWN)
        if not (column.subject and part.subject and column.subject != part.subject)
        if not (column.term and part.term and column.term != part.term)
        if any(map(resembles_marks, set(cells.columns[column.index])))
    ]


def _complete_years(marks: dict[ColumnPeriod, dict[str | None, Marks]], table_term: str | None) -> None:
    """Fill the blanks of a whole-year column that stands beside both terms."""

    def of_term(period: ColumnPeriod, term: str) -> dict[str | None, Marks]:
        return marks.get(period._replace(term=None if term == table_term else term), {})

    for period in marks:
        if (period.term or table_term) != "year":
            continue
        first, second = of_term(period, "1"), of_term(period, "2")
        for subject in marks[period].keys() & first.keys() & second.keys():
            marks[period][subject] = [
                average_year(*terms) if saved is None else saved
                for saved, *terms in zip(marks[period][subject], first[subject], second[subject], strict=True)
            ]
