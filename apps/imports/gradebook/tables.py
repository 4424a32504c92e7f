"""Finding the tables of a file, and leaving out the sheets that hold no marks."""

import re
from collections.abc import Iterator
from itertools import islice

from apps.core.messages import Message
from apps.imports.gradebook.cells import is_error, is_plausible_mark
from apps.imports.gradebook.columns import (
    apply_choices,
    fit_to_context,
    identify_columns,
    infer_kind,
    split_side_by_side,
)
from apps.imports.gradebook.headers import GradebookHeaders, name_layout
from apps.imports.gradebook.parts import Gradebook, SheetColumn, SheetTable
from apps.imports.gradebook.remembered import recall_choices
from apps.imports.gradebook.rows import Body, RowSorter
from apps.imports.gradebook.titles import (
    has_own_title,
    is_about_other_things,
    name_own_subject,
    pick_titles,
    read_sheet_name,
    read_titles,
    visible_rows,
)
from apps.sheets import Cell, Sheet, cell_text
from apps.sheets.finding import SAMPLED_ROWS
from apps.sheets.vocabulary import IDENTITY_ROLES, NAME_ROLES, Role

TITLE_ROWS = 20
MOST_TABLES = 1000
Found = tuple[SheetTable, Body]


def choose_tables(book: Gradebook) -> list[Found]:
    """Sheets with marks of known subjects; failing those, any with students; failing those, any table."""
    wishes = book.corrections.use_sheets
    ranked: dict[int, tuple[int, list[Found]]] = {}
    room = MOST_TABLES + 1
    for index, sheet in enumerate(book.sheets):
        if wishes.get(index) is False:
            book.ignored_sheets[index] = Message("You chose to leave it out.")
        elif sheet.hidden and not wishes.get(index):
            book.ignored_sheets[index] = Message("It is hidden in the file.")
        elif tables := list(islice(_find_tables(book, index), room)):
            room -= len(tables)
            ranked[index] = (max(_rank(table, sheet) for table, _ in tables), tables)
        else:
            book.ignored_sheets[index] = Message("No students were found in it.")
    best = max((rank for rank, _ in ranked.values()), default=0)
    # Marks by code alone take their names from the file's list of students.
    marked = [table for rank, tables in ranked.values() if rank == best for table, _ in tables]
    lacks_names = all(table.columns_of(Role.CODE) and not table.columns_of(*NAME_ROLES) for table in marked)
    chosen = []
    for index, (rank, tables) in ranked.items():
        is_roster = lacks_names and all(
            table.columns_of(Role.CODE) and table.columns_of(*NAME_ROLES) and not table.columns_of(Role.MARK)
            for table, _ in tables
        )
        if rank >= best or is_roster or wishes.get(index):
            chosen += tables
        else:
            book.ignored_sheets[index] = Message("No students with marks were found in it.")
    return chosen


def _rank(table: SheetTable, sheet: Sheet) -> int:
    columns = table.columns_of(Role.MARK, Role.LABEL, Role.TOTAL)
    has_marks = any(
        cell != "" and (column.role is Role.LABEL or is_plausible_mark(cell))
        for column in columns
        for cell in (sheet.rows[row][column.index] for row in table.rows)
    ) or not {column for _, column in sheet.unsaved_formulas}.isdisjoint(column.index for column in columns)
    if not table.columns_of(*IDENTITY_ROLES):
        return 2 if has_marks else 0
    # Numbers under HK1 and HK2 alone may as well be days absent.
    is_unsure = table.lacks_subject and not any(column.part for column in columns)
    return 1 if not has_marks else 3 if is_unsure and not name_own_subject(table.titles) else 4


def _find_tables(book: Gradebook, index: int) -> Iterator[Found]:
    sheet, corrections, subjects = book.sheets[index], book.corrections, book.subjects
    finder = GradebookHeaders(sheet, subjects)
    main = corrections.header_rows.get(index)
    if main is None:
        main = finder.find_main_row(book.remembered | corrections.layouts)
    if main is None:
        main = finder.guess_main_row()
    context = read_sheet_name(sheet.name, subjects)
    titles_start = count = 0
    lines: list[str] = []
    while main is not None and main < len(sheet.rows) and sheet.rows:
        header = finder.find_rows(main)
        samples = _sample(sheet, header.stop)
        columns = identify_columns(finder.stack_texts(header), samples, subjects, sheet.hidden_columns)
        above = visible_rows(sheet, range(max(titles_start, header.start - TITLE_ROWS), header.start))
        titles = pick_titles(above, follows_table=count > 0)
        if titles or not count:
            lines = [" | ".join(row) for row in titles]
        # A later table without titles of its own goes on from the one before, as after a page break.
        if count and has_own_title(titles):
            context.pop("kind", None)
            context.pop("subject", None)
            context = read_sheet_name(sheet.name, subjects) | context
        if kind := infer_kind(columns):
            context.setdefault("kind", kind)
        context = context | read_titles(titles, subjects)
        layout = name_layout(sheet.rows[main]) if header else f"{len(columns)} columns"
        for block in split_side_by_side(columns, samples):
            key = f"{index}-{count}"
            corrected = corrections.tables.get(key, {})
            told = context | corrected
            fit_to_context(block, samples, told, is_about_other_things([sheet.name, *lines]))
            apply_choices(block, recall_choices(book, index, layout, block, told) | corrections.layouts.get(layout, {}))
            body = RowSorter(finder, block).sort(header)
            if body.students:
                used = [column for column in block if column.header or _is_used(column, sheet.rows, body.students)]
                table = SheetTable(key, index, header, main, layout, used, told, body.students, body.sections)
                table.titles, table.corrected = lines, corrected.keys()
                yield table, body
                count += 1
                titles_start = max(titles_start, body.students[-1] + 1)
        main = body.next_header


def _sample(sheet: Sheet, start: int) -> list[list[str]]:
    """Each column's cells in the first rows that are about as full as any, which leaves out footers."""
    rows, hidden = sheet.rows, set(sheet.hidden_rows)
    window = list(islice((rows[row] for row in range(start, len(rows)) if row not in hidden), SAMPLED_ROWS))
    # Below rows with numbers, a row of words alone heads something else.
    are_words = [sum(cell != "" for cell in row) > 2 and not re.search(r"\d", str(row)) for row in window]
    if are_words[:3] == [False] * 3 and True in are_words:
        window = window[: are_words.index(True)]
    counts = [len(row) - row.count("") for row in window]
    fullest = max(counts, default=0)
    full = [row for row, count in zip(window, counts, strict=True) if 2 * count >= fullest]
    columns = ([cell_text(row[column]) for row in full] for column in range(len(rows[0])))
    return [[text for text in texts if text and not is_error(text)] for texts in columns]


def _is_used(column: SheetColumn, rows: list[list[Cell]], students: list[int]) -> bool:
    return any(rows[row][column.index] != "" for row in students)
