"""Reading a whole file: its sheets, their tables, and what is wrong with them."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy

from msgspec.structs import replace

from apps.core.marks import TOP_MARK, average_year, read_number
from apps.core.messages import BadInput, Message
from apps.core.periods import Term
from apps.imports.gradebook.cells import suggest_scale
from apps.imports.gradebook.context import ask_exam_names, settle_contexts
from apps.imports.gradebook.garbage_collection import collector_paused
from apps.imports.gradebook.history import place_history
from apps.imports.gradebook.marks import UNSAVED_FORMULAS, TableCells, find_source, pick_tests
from apps.imports.gradebook.parts import Corrections, Gradebook, Layouts, Part, SchoolSubject, SheetProblem, SheetTable
from apps.imports.gradebook.persons import merge_records
from apps.imports.gradebook.records import read_records
from apps.imports.gradebook.repeated_faults import (
    ask_about_bad_cells,
    ask_about_clashing_sheets,
    ask_about_rows_of_zeros,
    ask_about_zeros,
    shorten_warnings,
)
from apps.imports.gradebook.rows import Body
from apps.imports.gradebook.several_columns import choose_among_repeats, join_split_tests
from apps.imports.gradebook.tables import MOST_TABLES, choose_tables
from apps.sheets import Sheet
from apps.sheets.finding import SAMPLED_ROWS
from apps.sheets.lost_letters import check_letters
from apps.sheets.vocabulary import IDENTITY_ROLES, Role
from apps.students.subjects.aliases import index_subjects


@collector_paused()
def read_gradebook(
    sheets: Sequence[Sheet],
    corrections: Corrections | None = None,
    school_subjects: Mapping[str, SchoolSubject] | None = None,
    remembered: Layouts | None = None,
) -> Gradebook:
    """`school_subjects` are those that the school already has, by key."""
    corrections, school_subjects = corrections or Corrections(), school_subjects or {}
    subjects = index_subjects({key: subject.name for key, subject in school_subjects.items()})
    book = Gradebook(_fix_cells(sheets, corrections.cells), corrections, subjects, remembered or {})
    _read(book, school_subjects)
    ask_about_clashing_sheets(book)
    # An answer about many cells is applied as the fixes that it stands for.
    fixes = corrections.cells | ask_about_bad_cells(book) | ask_about_zeros(book) | ask_about_rows_of_zeros(book)
    if fixes != corrections.cells:
        return read_gradebook(sheets, replace(corrections, cells=fixes), school_subjects, remembered)
    book.problems = shorten_warnings(book.problems)
    book.problems.sort(key=lambda p: (p.sheet or 0, -1 if p.row is None else p.row, p.column or 0))
    return book


def _read(book: Gradebook, school_subjects: Mapping[str, SchoolSubject]) -> None:
    sheets, fixes, start = book.sheets, book.corrections.cells, book.corrections.history
    found = choose_tables(book)
    for table, _ in found:
        try:
            check_letters(sheets[table.sheet].rows[table.header_rows.start : table.rows[0] + SAMPLED_ROWS])
        except BadInput as refusal:
            book.problems, book.ignored_sheets = [SheetProblem("error", refusal.message, table.sheet)], {}
            return
    book.tables = [table for table, _ in found]
    settle_contexts(book)
    for table, body in found:
        _read_table(book, table, school_subjects)
        book.problems += _find_table_problems(table, body, sheets[table.sheet])
    if len(found) > MOST_TABLES:
        message = Message("The file has more than {limit} tables. Split it into smaller files.", limit=MOST_TABLES)
        book.problems.append(SheetProblem("error", message))
    if not found:
        is_blank = any(sheet.unsaved_formulas for sheet in sheets)
        message = UNSAVED_FORMULAS if is_blank else Message("No table of students was found in this file.")
        book.problems.append(SheetProblem("error", message))
    ask_exam_names(book)
    understood = [table for table in book.tables if table.is_understood]
    if (history := place_history(understood, sheets, start)) and not start:
        book.questions.append(history)
    book.records = merge_records(understood, book.problems)
    _drop_unfinished_years(book)
    book.problems = [problem for problem in book.problems if not fixes or fixes.get(problem.address) != ""]


def _drop_unfinished_years(book: Gradebook) -> None:
    """A year's formula takes a blank term for 0, on its own sheet or from another."""
    years = [record for record in book.records if record.term == Term.YEAR]
    marks = {
        (each.person, each.year, each.years_on, each.kind, each.term): each.marks for each in book.records if years
    }
    tables = {table.key: table for table in book.tables}
    message = Message("A term has no mark yet, so this mark for the whole year is left out.")
    for record in years:
        terms = [marks.get((record.person, record.year, record.years_on, record.kind, term), {}) for term in "12"]
        for subject, mark in list(record.marks.items()):
            given = [term.get(subject) for term in terms]
            with_zero = average_year(*(each or 0.0 for each in given)) if given.count(None) == 1 else None
            if with_zero and isinstance(mark, float) and abs(mark - with_zero) < 0.06:
                del record.marks[subject]
                table = tables[record.table]
                column = find_source(table, subject, record.period, record.kind)
                book.problems.append(
                    SheetProblem("warning", message, table.sheet, record.row, column.index if column else None)
                )


def _read_table(book: Gradebook, table: SheetTable, school_subjects: Mapping[str, SchoolSubject]) -> None:
    cells, corrections, subjects = TableCells(table, book.sheets[table.sheet]), book.corrections, book.subjects
    for column in table.columns_of(Role.MARK):
        known = school_subjects.get(column.subject or table.context.get("subject", ""))
        column.has_own_scale = bool(column.scale) and not known
        column.scale = known.scale if known else column.scale or corrections.scale or TOP_MARK
        column.suggested_scale = suggest_scale(cells.columns[column.index], column.scale)
    join_split_tests(book, cells)
    choose_among_repeats(book, cells)
    table.records = read_records(cells, subjects, corrections.with_tests)
    for tests in pick_tests(table) if corrections.with_tests else ():
        test_cells = copy(cells)
        test_cells.table, test_cells.problems = tests, []
        table.records += [record for record in read_records(test_cells, subjects) if record.marks]
        known_faults = {problem.address for problem in cells.problems}
        cells.problems += [each for each in test_cells.problems if each.cell and each.address not in known_faults]
    book.problems += cells.problems


def _fix_cells(sheets: Sequence[Sheet], fixes: Mapping[str, str]) -> Sequence[Sheet]:
    fixed = [sheet._replace(rows=list(sheet.rows)) for sheet in sheets]
    for address, text in fixes.items():
        sheet, row, column = map(int, address.split(":"))
        rows = fixed[sheet].rows
        rows[row] = [*rows[row][:column], text, *rows[row][column + 1 :]]
    return fixed


def _find_table_problems(table: SheetTable, body: Body, sheet: Sheet) -> Iterator[SheetProblem]:
    marks = table.columns_of(Role.MARK)
    if table.lists_other_things:
        message = Message(
            "The rows are subjects or classes. A gradebook needs a row for each student, with their name."
        )
        yield SheetProblem("error", message, table.sheet)
    elif not table.is_understood:
        yield SheetProblem("error", Message("No column of names or of marks was recognised."), table.sheet)
    elif not marks and not table.columns_of(Role.LABEL):
        yield SheetProblem("warning", Message("No column was recognised as a subject."), table.sheet)
    elif table.lacks_subject:
        yield SheetProblem("error", Message("The sheet does not say which subject these marks are for."), table.sheet)
    for column in marks:
        if len(table.rows) > 2 and all(read_number(sheet.rows[row][column.index]) == 0 for row in table.rows):
            message = Message(
                "Every mark in column {column} ({header}) is 0. If the subject is not taken, leave the column out.",
                **column.in_words,
            )
            yield SheetProblem("warning", message, table.sheet)
    averaged = {column.subject for column in marks if column.part is Part.AVERAGE} - {None}
    for column in table.columns_of(Role.UNKNOWN):
        is_spare = column.subject in averaged or (sheet.cell_counts and not column.header)
        if marks and column.is_numeric and not is_spare:
            message = Message(
                "Column {column} ({header}) is not a known subject, so it is left out.", **column.in_words
            )
            yield SheetProblem("warning", message, table.sheet)
    if len({column.years_later for column in marks if column.grade}) > 1:
        message = Message(
            "The year is that of the highest grade. Marks of lower grades are put in earlier school years."
        )
        yield SheetProblem("warning", message, table.sheet)
    for column in table.columns_of(Role.IGNORED):
        if column.is_hidden and column.subject and not column.is_chosen:
            message = Message("Column {column} ({header}) is hidden in the file, so it is left out.", **column.in_words)
            yield SheetProblem("warning", message, table.sheet)
    if hidden := len(set(sheet.hidden_rows).intersection(table.rows)):
        message = Message("Students whose rows are hidden in the file, and are read too: {count}.", count=hidden)
        yield SheetProblem("warning", message, table.sheet)
    for column in table.columns_of(*IDENTITY_ROLES)[:1]:
        for row in body.nameless:
            yield SheetProblem("error", Message("This row has marks but no name."), table.sheet, row, column.index)
    if body.unnamed_page is not None:
        message = Message("The marks from row {row} on have no names, so they are left out.", row=body.unnamed_page + 1)
        yield SheetProblem("warning", message, table.sheet)
    for row in sorted(body.skipped):
        yield SheetProblem(
            "warning", Message("Row {row} is not a student, so it is left out.", row=row + 1), table.sheet
        )
