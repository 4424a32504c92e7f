"""A table's marks, by period and subject."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from apps.core.marks import Mark, average_term, average_year
from apps.core.messages import Message
from apps.core.periods import Kind
from apps.imports.gradebook.cells import read_mark, read_marks
from apps.imports.gradebook.parts import ADMISSION, Column, ColumnPeriod, Part, Problem, Record, Table
from apps.sheets import Cell, column_letters
from apps.sheets.vocabulary import Role

FEWEST_REGULAR_MARKS = 2

T = TypeVar("T")
Marks = list[Mark | None]  # one for each student row


class TableCells:
    """The cells of a table's student rows, column by column, and the problems found in them."""

    def __init__(self, table: Table, rows: list[list[Cell]], problems: list[Problem]) -> None:
        self.table = table
        self.columns: list[Sequence[Cell]] = list(zip(*(rows[row] for row in table.rows), strict=True))
        self.problems = problems

    def read(self, column: Column, read: Callable[[Cell], T | Message | None]) -> list[T | None]:
        """Each distinct value is read once. A Message is an error at its cell, which then counts as blank."""
        cells = self.columns[column.index]
        answers = {cell: read(cell) for cell in set(cells)}
        faults = {cell: answer for cell, answer in answers.items() if isinstance(answer, Message)}
        if faults:
            self.problems += [
                Problem("error", faults[cell], self.table.sheet, row, column.index)
                for row, cell in zip(self.table.rows, cells, strict=True)
                if cell in faults
            ]
        values = {cell: None if isinstance(answer, Message) else answer for cell, answer in answers.items()}
        return list(map(values.__getitem__, cells))

    def warn(self, message: Message, place: int | None = None, column: Column | None = None) -> None:
        row = None if place is None else self.table.rows[place]
        self.problems.append(Problem("warning", message, self.table.sheet, row, column.index if column else None))


def period_of(column: Column, table: Table) -> ColumnPeriod:
    term = None if column.term == table.context.get("term") and not table.columns_of(Role.TERM) else column.term
    return ColumnPeriod(column.year, column.years_later, term, column.grade)


def read_table_marks(cells: TableCells, with_tests: bool) -> dict[ColumnPeriod, dict[str | None, Marks]]:
    """The subject is None where the row or the table names it."""
    kind = cells.table.context.get("kind")
    is_average = kind in (None, Kind.AVERAGE)
    groups: dict[tuple[ColumnPeriod, str | None], list[Column]] = defaultdict(list)
    for column in cells.table.columns_of(Role.MARK):
        groups[period_of(column, cells.table), column.subject].append(column)
    marks: dict[ColumnPeriod, dict[str | None, Marks]] = defaultdict(dict)
    for (period, subject), columns in groups.items():
        has_regular_marks = is_average and any(column.part is Part.REGULAR for column in columns)
        if has_regular_marks or main_columns(columns, kind):
            marks[period][subject] = _read_subject(cells, columns)
        elif not (with_tests and any(columns[-1] in tests.columns for tests in pick_tests(cells.table))):
            message = Message(
                "Column {column} ({header}) holds another kind of marks than this import, so it is left out.",
                column=column_letters(columns[-1].index),
                header=columns[-1].header[:60],
            )
            cells.warn(message)
    if is_average:
        _complete_years(marks, cells.table.context.get("term"))
    return marks


def pick_tests(table: Table) -> Iterator[Table]:
    """The table again as mid-term and as final marks, where a subject has one such column beside the table's kind."""
    kind = table.context.get("kind")
    others = [column for column in table.columns if column.role not in (Role.MARK, Role.KIND)]
    for test in (Kind.MIDTERM, Kind.FINAL) if kind in (Kind.AVERAGE, Kind.MIDTERM, Kind.FINAL) else ():
        columns = [column for column in table.columns_of(Role.MARK) if column.part == test.value]
        is_single = len({(period_of(column, table), column.subject) for column in columns}) == len(columns)
        if test != kind and columns and is_single:
            yield replace(table, columns=others + columns, context=table.context | {"kind": test}, records=[])


def main_columns(columns: Sequence[Column], kind: str | None) -> list[Column]:
    """Those of one subject's columns that hold the kind of mark being imported."""
    if kind in (Kind.EXTERNAL, ADMISSION) and len(columns) == 1:
        return list(columns)
    part = kind if kind in (Kind.MIDTERM, Kind.FINAL) else Part.AVERAGE
    return [column for column in columns if column.part == part] or [column for column in columns if not column.part]


def find_source(table: Table, record: Record, subject: str) -> Column | None:
    """The column that shows one of a record's marks. An average that was worked out may have none."""
    columns = [
        column
        for column in table.columns_of(Role.MARK)
        if column.subject in (subject, None) and period_of(column, table) == record.period
    ]
    return next(iter(main_columns(columns, record.kind)), None)


def _read_subject(cells: TableCells, columns: list[Column]) -> Marks:
    table = cells.table
    kind = table.context.get("kind")
    candidates = main_columns(columns, kind)
    main = candidates[0] if candidates else None
    for repeat in candidates[1:]:
        message = Message(
            "Column {column} has the same subject and period as an earlier one. Change or ignore one of them.",
            column=column_letters(repeat.index),
        )
        cells.problems.append(Problem("error", message, table.sheet))
    saved: Marks = cells.read(main, lambda cell: read_mark(cell, main.scale)) if main else [None] * len(table.rows)
    parts = [column for column in columns if column.part not in (None, Part.AVERAGE)]
    if not parts or kind not in (None, Kind.AVERAGE):
        return saved

    before = len(cells.problems)
    found: dict[Part | None, list[list[Mark]]] = defaultdict(lambda: [[] for _ in table.rows])
    for column in parts:
        values = cells.read(column, partial(read_marks, scale=column.scale))
        for row_marks, cell_marks in zip(found[column.part], values, strict=True):
            row_marks += cell_marks or ()
    for column in table.columns_of(Role.UNKNOWN):
        if column.is_numeric and parts[0].index < column.index < parts[-1].index:
            message = Message(
                "No average is worked out until you say which mark column {column} holds.",
                column=column_letters(column.index),
            )
            if None in saved:
                cells.warn(message)
            return saved
    faulty_rows = {problem.row for problem in cells.problems[before:]}
    fewest = min(FEWEST_REGULAR_MARKS, sum(column.part is Part.REGULAR for column in parts))
    for place, given in enumerate(zip(found[Part.REGULAR], found[Part.MIDTERM], found[Part.FINAL], strict=True)):
        if table.rows[place] in faulty_rows:
            continue
        mark, average = saved[place], average_term(*given, fewest)
        if mark is None and average is None and any(given):
            cells.warn(Message("Some marks are missing, so no average is worked out."), place, main or parts[-1])
        elif mark is None:
            saved[place] = average
        elif isinstance(mark, float) and average is not None and abs(mark - average) > 0.051:
            message = Message("This average is kept, though the marks give {average}.", average=f"{average:g}")
            cells.warn(message, place, main)
    return saved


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
