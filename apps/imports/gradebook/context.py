"""What holds for a whole table where its titles do not settle it: a cover, a sheet's name at odds, an exam's name."""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from apps.core.messages import Message
from apps.core.periods import LONGEST_EXAM_NAME, Kind
from apps.core.vietnamese import squeeze
from apps.imports.gradebook.parts import Gradebook, Part, Question, SheetProblem, SheetTable
from apps.imports.gradebook.titles import name_exam, name_own_subject, read_sheet_name, read_titles, visible_rows
from apps.sheets import Role, Sheet

LONGEST_COVER = 100  # rows
_COLUMN_OF = {"class_name": Role.CLASS, "term": Role.TERM, "year": Role.YEAR, "subject": Role.SUBJECT}


def settle_contexts(book: Gradebook) -> None:
    _read_covers(book)
    for field in _COLUMN_OF:
        _compare_with_sheet_names(book, field)
    for table in book.tables:
        if table.lacks_subject and (name := name_own_subject(table.titles)):
            table.context["subject"] = name
            message = Message("The title's “{name}” is taken as a subject of the school's own.", name=name)
            book.problems.append(SheetProblem("warning", message, table.sheet))
        _ask_about_running_averages(book, table)


def ask_exam_names(book: Gradebook) -> None:
    """Once for each exam that the titles tell apart."""
    for table in book.tables:
        has_exam = any(record.kind == Kind.EXTERNAL and record.marks for record in table.records)
        if has_exam and "exam" not in table.context:
            suggestion = name_exam(table.titles, book.sheets[table.sheet].name)[:LONGEST_EXAM_NAME]
            question = Question(f"exam:{squeeze(suggestion)}", Message("What is this exam called?"), {}, table.sheet)
            question.suggestion = suggestion
            if name := book.ask(question):
                table.context["exam"] = name
            for record in table.records:
                record.exam = name if record.kind == Kind.EXTERNAL else None


def _read_covers(book: Gradebook) -> None:
    """Sheets without students at the front of a workbook give the class and year of those behind them."""
    tables = defaultdict(list)
    for table in book.tables:
        tables[table.sheet].append(table)
    starts = [index for index, sheet in enumerate(book.sheets) if not sheet.follows]
    for start, stop in pairwise([*starts, len(book.sheets)]):
        own = [table for index in range(start, stop) for table in tables[index]]
        covers = [sheet for sheet in book.sheets[start : own[0].sheet] if not sheet.hidden] if own else []
        said = [_read_cover(cover, book.subjects) for cover in covers if len(cover.rows) <= LONGEST_COVER]
        for field in ("class_name", "year"):
            # Instructions behind the cover may name the year of a circular.
            values = next((each[field] for each in said if each[field]), ())
            if len(values) == 1 and all(table.context.get(field) in (None, *values) for table in own):
                for table in own:
                    table.context[field] = next(iter(values))


def _read_cover(cover: Sheet, subjects: Mapping[str, str]) -> Mapping[str, set[Any]]:
    values = defaultdict(set)
    for line in visible_rows(cover):
        for field, value in read_titles([line], subjects).items():
            values[field].add(value)
    return values


def _compare_with_sheet_names(book: Gradebook, field: str) -> None:
    """A sheet is often copied and renamed while its title stays, and as often the other way round."""
    names: dict[int, Mapping[str, Any]] = {
        table.sheet: read_sheet_name(book.sheets[table.sheet].name, book.subjects) for table in book.tables
    }
    contexts: list[tuple[SheetTable, Any]] = [
        (table, table.context)
        for table in book.tables
        if field in names[table.sheet] and field in table.context and field not in table.corrected
        if not table.columns_of(_COLUMN_OF[field])
        if field != "subject" or any(not column.subject for column in table.columns_of(Role.MARK))
    ]
    agreeing = {table.sheet for table, context in contexts if _agree(field, context[field], names[table.sheet][field])}
    at_odds = [(table, context) for table, context in contexts if table.sheet not in agreeing]
    if not at_odds:
        return
    first, said = at_odds[0]
    values = {"name": book.sheets[first.sheet].name, "title": said[field], "count": len(at_odds)}
    text = {
        "class_name": Message("The title says class {title}, but the sheet is named “{name}”.", **values),
        "term": Message("The title gives another term than the sheet's name, “{name}”.", **values),
        "year": Message("The title says {title}, but the sheet is named “{name}”.", **values),
        "subject": Message("The title gives another subject than the sheet's name, “{name}”.", **values),
    }[field]
    options = {"name": Message("The sheet's name is right"), "title": Message("The title is right")}
    if len(at_odds) > 1:
        options = {
            "name": Message("The sheet's name is right, in all {count} such sheets", **values),
            "title": Message("The title is right, in all {count} such sheets", **values),
        }
    answer = book.ask(Question(f"at-odds:{field}", text, options))
    for table, context in at_odds:
        # Until the answer, sheets that are named as different periods are kept apart.
        if answer == "name" or (answer is None and len(names) > 1 and field != "class_name"):
            context[field] = names[table.sheet][field]


def _agree(field: str, titled: str, named: str) -> bool:
    if field == "term" and titled.isdigit() and named.isdigit():
        return int(titled) % 2 == int(named) % 2  # A history's third term is a first one.
    return re.sub(r"(?<=\D)0", "", squeeze(titled)) == re.sub(r"(?<=\D)0", "", squeeze(named))


def _ask_about_running_averages(book: Gradebook, table: SheetTable) -> None:
    """Before the final test, a program's average column holds the average so far."""
    if table.context.get("kind") not in (None, Kind.AVERAGE) or "kind" in table.corrected:
        return
    columns, rows = table.columns_of(Role.MARK), book.sheets[table.sheet].rows
    sample = table.rows[:: len(table.rows) // 200 + 1]
    filled = {
        (column.subject, column.year, column.term, column.part)
        for column in columns
        if 5 * sum(rows[row][column.index] not in ("", 0, "0") for row in sample) > len(sample)
    }
    started = {each[:3] for each in filled if each[3] in (Part.REGULAR, Part.MIDTERM)}
    with_finals = {(each.subject, each.year, each.term) for each in columns if each.part is Part.FINAL}
    running = [
        group
        for group in started
        if (*group, Part.FINAL) not in filled and {(*group, Part.AVERAGE), (*group, None)} & filled
        if group in with_finals or (*group, Part.MIDTERM) in filled
    ]
    if not running:
        return
    text = Message("There are averages but no marks of the final test, so the term seems unfinished.")
    options = {
        Kind.MIDTERM.value: Message("Import only the marks of the mid-term test"),
        Kind.AVERAGE.value: Message("The term is over: import the averages"),
    }
    table.context.pop("kind", None)
    if kind := book.ask(Question("running", text, options)):
        table.context["kind"] = kind
