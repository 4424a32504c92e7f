"""Reading a whole file: its sheets, their tables, and what is wrong with them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from apps.core.marks import read_number
from apps.core.messages import Message
from apps.imports.gradebook.cells import suggest_scale
from apps.imports.gradebook.columns import (
    apply_choices,
    fit_to_context,
    identify_columns,
    infer_kind,
    split_side_by_side,
)
from apps.imports.gradebook.garbage_collection import collector_paused
from apps.imports.gradebook.headers import GradebookHeaders, name_layout
from apps.imports.gradebook.history import place_history
from apps.imports.gradebook.marks import TableCells, pick_tests
from apps.imports.gradebook.parts import Column, Corrections, Gradebook, Problem, SchoolSubject, Table
from apps.imports.gradebook.records import read_records
from apps.imports.gradebook.repeats import merge_records
from apps.imports.gradebook.rows import Body, RowSorter
from apps.imports.gradebook.titles import has_own_title, read_sheet_name, read_titles
from apps.sheets import Cell, Sheet, cell_text, column_letters
from apps.sheets.vocabulary import IDENTITY_ROLES, Role
from apps.students.subjects.aliases import index_subjects

DEFAULT_SCALE = 10
SAMPLED_ROWS = 40
TITLE_ROWS = 20
MOST_TABLES = 1000
Found = tuple[Table, Body]


@collector_paused()
def read_gradebook(
    sheets: Sequence[Sheet],
    corrections: Corrections | None = None,
    school_subjects: Mapping[str, SchoolSubject] | None = None,
) -> Gradebook:
    """`school_subjects` are those that the school already has, by key."""
    corrections, school_subjects = corrections or {}, school_subjects or {}
    subjects = index_subjects({key: subject.name for key, subject in school_subjects.items()})
    sheets = _fix_cells(sheets, corrections.get("cells", {}))
    book = Gradebook()
    found = _choose_tables(sheets, corrections, subjects, book)
    scale = corrections.get("scale", DEFAULT_SCALE)
    book.tables = [table for table, _ in found]
    for table, body in found:
        cells = TableCells(table, sheets[table.sheet].rows, [])
        for column in table.columns_of(Role.MARK):
            known = school_subjects.get(column.subject or table.context.get("subject", ""))
            column.has_own_scale = bool(column.scale) and not known
            column.scale = known.scale if known else column.scale or scale
            column.suggested_scale = suggest_scale(cells.columns[column.index], column.scale)
        table.records = read_records(cells, subjects, corrections.get("with_tests", False))
        for tests in pick_tests(table) if corrections.get("with_tests") else ():
            test_cells = TableCells(tests, sheets[table.sheet].rows, [])
            table.records += [record for record in read_records(test_cells, subjects) if record.marks]
            known_faults = {problem.address for problem in cells.problems}
            cells.problems += [each for each in test_cells.problems if each.cell and each.address not in known_faults]
        book.problems += cells.problems
        book.problems += _find_table_problems(table, body, sheets[table.sheet], subjects)
    if len(found) > MOST_TABLES:
        message = Message("The file has more than {limit} tables. Split it into smaller files.", limit=MOST_TABLES)
        book.problems.append(Problem("error", message))
    if not found:
        book.problems.append(Problem("error", Message("No table of students was found in this file.")))
    understood = [table for table in book.tables if table.is_understood]
    book.history = place_history(understood, sheets, corrections.get("history"))
    if book.history and "history" not in corrections:
        book.questions.append(book.history)
    book.records = merge_records(understood, book.problems)
    book.problems.sort(key=lambda p: (p.sheet or 0, -1 if p.row is None else p.row, p.column or 0))
    return book


def _fix_cells(sheets: Sequence[Sheet], fixes: Mapping[str, str]) -> Sequence[Sheet]:
    fixed = [sheet._replace(rows=list(sheet.rows)) for sheet in sheets]
    for address, text in fixes.items():
        sheet, row, column = map(int, address.split(":"))
        rows = fixed[sheet].rows
        rows[row] = [*rows[row][:column], text, *rows[row][column + 1 :]]
    return fixed


def _choose_tables(
    sheets: Sequence[Sheet], corrections: Corrections, subjects: Mapping[str, str], book: Gradebook
) -> list[Found]:
    """Sheets with marks of known subjects; failing those, any with students; failing those, any table."""
    wishes = corrections.get("use_sheets", {})
    ranked: dict[int, tuple[int, list[Found]]] = {}
    room = MOST_TABLES + 1
    for index, sheet in enumerate(sheets):
        if wishes.get(str(index)) is False:
            book.ignored_sheets[index] = Message("You chose to leave it out.")
        elif sheet.hidden and not wishes.get(str(index)):
            book.ignored_sheets[index] = Message("It is hidden in the file.")
        elif tables := list(islice(_find_tables(index, sheet, corrections, subjects), room)):
            room -= len(tables)
            ranked[index] = (max(_rank(table) for table, _ in tables), tables)
        else:
            book.ignored_sheets[index] = Message("No students were found in it.")
    best = max((rank for rank, _ in ranked.values()), default=0)
    chosen = []
    for index, (rank, tables) in ranked.items():
        if rank >= min(best, 3) or wishes.get(str(index)):
            chosen += tables
        else:
            book.ignored_sheets[index] = Message("No students with marks were found in it.")
    return chosen


def _rank(table: Table) -> int:
    has_marks = bool(table.columns_of(Role.MARK, Role.LABEL, Role.TOTAL))
    has_students = bool(table.columns_of(*IDENTITY_ROLES))
    return 3 if has_marks and has_students else 2 if has_marks else 1 if has_students else 0


def _find_tables(index: int, sheet: Sheet, corrections: Corrections, subjects: Mapping[str, str]) -> Iterator[Found]:
    finder = GradebookHeaders(sheet, subjects)
    layouts = corrections.get("layouts", {})
    main = corrections.get("header_rows", {}).get(str(index))
    if main is None:
        main = finder.find_main_row(layouts)
    if main is None:
        main = finder.guess_main_row()
    context = read_sheet_name(sheet.name, subjects)
    titles_start = count = 0
    while main is not None and main < len(sheet.rows) and sheet.rows:
        header = finder.find_rows(main)
        samples = _sample(sheet.rows, header.stop)
        columns = identify_columns(finder.stack_texts(header), samples, subjects)
        titles = sheet.rows[max(titles_start, header.start - TITLE_ROWS) : header.start]
        # A later table without titles of its own goes on from the one before, as after a page break.
        if count and has_own_title(titles):
            context.pop("kind", None)
            context.pop("subject", None)
            context = read_sheet_name(sheet.name, subjects) | context
        if kind := infer_kind(columns):
            context.setdefault("kind", kind)
        context = context | read_titles(titles, subjects)
        layout = name_layout(sheet.rows[main]) if header else f"{len(columns)} columns"
        for block in split_side_by_side(columns):
            key = f"{index}-{count}"
            told = context | corrections.get("tables", {}).get(key, {})
            fit_to_context(block, told)
            apply_choices(block, layouts.get(layout, {}))
            body = RowSorter(finder, block).sort(header)
            if body.students:
                used = [column for column in block if column.header or _is_used(column, sheet.rows, body.students)]
                yield Table(key, index, header, main, layout, used, told, body.students, body.sections), body
                count += 1
                titles_start = max(titles_start, body.students[-1] + 1)
        main = body.next_header


def _sample(rows: list[list[Cell]], start: int) -> list[list[str]]:
    """Each column's cells in the first rows that are about as full as any, which leaves out footers."""
    window = rows[start : start + SAMPLED_ROWS]
    counts = [len(row) - row.count("") for row in window]
    fullest = max(counts, default=0)
    full = [row for row, count in zip(window, counts, strict=True) if 2 * count >= fullest]
    return [[text for row in full if (text := cell_text(row[column]))] for column in range(len(rows[0]))]


def _is_used(column: Column, rows: list[list[Cell]], students: list[int]) -> bool:
    return any(rows[row][column.index] != "" for row in students)


def _find_table_problems(table: Table, body: Body, sheet: Sheet, subjects: Mapping[str, str]) -> Iterator[Problem]:
    marks = table.columns_of(Role.MARK)
    if table.lists_other_things:
        message = Message(
            "The rows are subjects or classes. A gradebook needs a row for each student, with their name."
        )
        yield Problem("error", message, table.sheet)
    elif not table.is_understood:
        yield Problem("error", Message("No column of names or of marks was recognised."), table.sheet)
    elif not marks:
        yield Problem("warning", Message("No column was recognised as a subject."), table.sheet)
    elif table.lacks_subject:
        yield Problem("error", Message("The sheet does not say which subject these marks are for."), table.sheet)
    for column in marks:
        if len(table.rows) > 2 and all(read_number(sheet.rows[row][column.index]) == 0 for row in table.rows):
            message = Message(
                "Every mark in column {column} ({header}) is 0. If the subject is not taken, leave the column out.",
                column=column_letters(column.index),
                header=column.header[:60],
            )
            yield Problem("warning", message, table.sheet)
    for column in table.columns_of(Role.UNKNOWN):
        if marks and column.is_numeric:
            message = Message(
                "Column {column} ({header}) is not a known subject, so it is left out.",
                column=column_letters(column.index),
                header=column.header[:60],
            )
            yield Problem("warning", message, table.sheet)
    if len({column.years_later for column in marks if column.grade}) > 1:
        yield Problem("warning", Message("Marks of lower grades are put in earlier school years."), table.sheet)
    if read_sheet_name(sheet.name, subjects).get("term", table.context.get("term")) != table.context.get("term"):
        yield Problem("warning", Message("The sheet's name gives another term than the one used."), table.sheet)
    for column in table.columns_of(*IDENTITY_ROLES)[:1]:
        for row in body.nameless:
            yield Problem("error", Message("This row has marks but no name."), table.sheet, row, column.index)
    for row in body.skipped:
        yield Problem("warning", Message("Row {row} is not a student, so it is left out.", row=row + 1), table.sheet)
