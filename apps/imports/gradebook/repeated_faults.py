"""One cause behind many bad cells becomes one question, and its answer becomes a fix for each of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import NamedTuple

from apps.core.marks import TOP_MARK, read_number
from apps.core.messages import Message
from apps.core.periods import Kind, Term, year_label
from apps.core.vietnamese import squeeze
from apps.imports.gradebook.marks import find_source
from apps.imports.gradebook.parts import (
    ADMISSION,
    Context,
    Gradebook,
    Question,
    Record,
    SheetColumn,
    SheetProblem,
    SheetTable,
)
from apps.sheets import cell_text
from apps.sheets.vocabulary import NAME_ROLES, Role
from apps.students.subjects.aliases import SUBJECT_NAMES

MANY = 8
VERY_LOW_MARK = 2
FEW_MISSED_TESTS = 3
ONE_BY_ONE = "each"


class _Fault(NamedTuple):
    problem: SheetProblem
    table: SheetTable
    column: SheetColumn
    text: str


def ask_about_bad_cells(book: Gradebook) -> dict[str, str]:
    """Replace each run of like errors by a question. Returns the fixes that follow from the answers so far."""
    faults = _locate(book)
    counts = Counter(fault.text.casefold() for fault in faults if fault.problem.cause == "word")
    groups = defaultdict(list)
    for fault in faults:
        groups[_find_cause(fault, counts)].append(fault)
    fixes: dict[str, str] = {}
    asked: list[_Fault] = []
    for cause, group in groups.items():
        first = group[0]
        if cause == "wider scale" and not all(map(_may_lack_comma, group)):
            asked += group[1:]  # The preview asks for the scale.
        elif len(group) < MANY:
            continue
        elif first.problem.cause == "file":  # No answer can mend these, so the file is refused once.
            book.problems.append(SheetProblem("error", first.problem.message, first.table.sheet))
            asked += group
        else:
            text, options = _ask_about_a_word(group) if cause.startswith("word") else _ask_about_cells(group)
            # Answers are stored and cells are not, so no cell's text is in the key.
            key = f"cells:{sha256(cause.encode()).hexdigest()[:12]}"
            answer = book.ask(Question(key, text, options, first.table.sheet, first.problem))
            if answer != ONE_BY_ONE:
                asked += group
                fixes |= _find_fixes(group, answer) if answer else {}
    _drop(book, asked)
    return fixes


def ask_about_zeros(book: Gradebook) -> dict[str, str]:
    """A formula saves 0 for a subject that is not taken. True zeros are fewer than the very low marks above them."""
    kinds = (Kind.AVERAGE, Kind.MIDTERM, Kind.FINAL)
    records = [(table, record) for table in book.tables for record in table.records if record.kind in kinds]
    message = Message("A formula often gives 0 for a subject that the student does not take.")
    zeros = _find_zeros(book, records, message)
    marks = (mark for _, record in records for mark in record.marks.values())
    # A missed test gets 0, but a whole term hardly does.
    in_averages = any(record.kind == Kind.AVERAGE and 0 in record.marks.values() for _, record in records)
    are_few = len(zeros) <= (0 if in_averages else FEW_MISSED_TESTS)
    if are_few or len(zeros) <= sum(isinstance(mark, float) and 0 < mark < VERY_LOW_MARK for mark in marks):
        return {}
    text = Message("Marks of 0 in this file: {count}. What do they mean?", count=len(zeros))
    return _settle_zeros(book, "zeros", text, zeros)


def ask_about_rows_of_zeros(book: Gradebook) -> dict[str, str]:
    """In an exam one 0 is a mark, but 0 in every subject hardly is."""
    records = [
        (table, record)
        for table in book.tables
        for record in table.records
        if record.kind in (Kind.EXTERNAL, ADMISSION) and 0 in record.marks.values()
        if len(marks := [mark for subject, mark in record.marks.items() if subject in SUBJECT_NAMES]) > 1
        if all(mark == 0 for mark in marks)
    ]
    message = Message("A list often gives 0 to a student who was absent, or was admitted without the exam.")
    if not (zeros := _find_zeros(book, records, message)):
        return {}
    rows = {(zero.sheet, zero.row) for zero in zeros}
    text = Message("Rows with 0 in every subject of the exam: {count}. What do these zeros mean?", count=len(rows))
    return _settle_zeros(book, "rows-of-zeros", text, zeros)


def _find_zeros(book: Gradebook, records: Iterable[tuple[SheetTable, Record]], why: Message) -> list[SheetProblem]:
    return [
        SheetProblem("warning", why, table.sheet, record.row, column.index)
        for table, record in records
        if 0 in record.marks.values()
        for subject, mark in record.marks.items()
        if mark == 0 and subject in SUBJECT_NAMES
        if (column := find_source(table, subject, record.period, record.kind))
        if read_number(book.sheets[table.sheet].rows[record.row][column.index]) == 0
    ]


def _settle_zeros(book: Gradebook, key: str, text: Message, zeros: list[SheetProblem]) -> dict[str, str]:
    options = {"-": Message("No mark"), "0": Message("They really are marks of 0")}
    answer = book.ask(Question(key, text, options, zeros[0].sheet, zeros[0]))
    return {zero.address: answer for zero in zeros} if answer == "-" else {}


def ask_about_clashing_sheets(book: Gradebook) -> None:
    """Where a table gives most of its students other marks than an earlier one, it is of another period or subject."""
    clashes = defaultdict(list)
    for fault in _locate(book):
        if fault.problem.cause == "clash" and fault.table is not book.tables[0]:
            clashes[fault.table.key].append(fault)
    is_waiting = bool(book.questions)  # An open question may be what tells the sheets apart.
    for key, faults in clashes.items():
        table = faults[0].table
        if len({fault.problem.row for fault in faults}) < max(len(table.rows) / 2, 3):
            continue
        _drop(book, faults)
        if is_waiting:
            continue
        options = _other_readings(table, book.sheets[table.sheet].name)
        text = Message("These students already have other marks on an earlier sheet or page. What does this one hold?")
        labels = {name: label for name, (label, _) in options.items()} | {"nothing": Message("Leave this sheet out")}
        contexts = {name: context for name, (_, context) in options.items()}
        book.ask(Question(f"clash:{key}", text, labels, table.sheet, faults[0].problem, table=key, contexts=contexts))


def shorten_warnings(problems: list[SheetProblem]) -> list[SheetProblem]:
    """Of a warning that repeats down a column or across sheets, the first and the number of the others."""
    groups = defaultdict(list)
    for problem in problems:
        message = problem.message
        key = (message.template, problem.column) if problem.cell else str(message)
        groups[key if problem.severity == "warning" else id(problem)].append(problem)
    shortened = []
    for first, *others in groups.values():
        if len(others) + 1 >= (MANY if first.cell else 3):
            note = Message("The same goes for {count} more places in the file.", count=len(others))
            others = [SheetProblem("warning", note, first.sheet, first.row, first.column)]
        shortened += [first, *others]
    return shortened


def _locate(book: Gradebook) -> list[_Fault]:
    errors = {
        (problem.sheet, problem.row, problem.column): problem
        for problem in book.problems
        if problem.severity == "error" and problem.cell
    }
    return [
        _Fault(problem, table, column, cell_text(book.sheets[table.sheet].rows[row][column.index]))
        for table in (book.tables if errors else ())
        for column in table.columns
        for row in table.rows
        if (problem := errors.pop((table.sheet, row, column.index), None))
    ]


def _find_cause(fault: _Fault, word_counts: Mapping[str, int]) -> str:
    """The same for the faults that one answer can settle."""
    problem, column, word = fault.problem, fault.column, fault.text.casefold()
    if problem.cause == "word" and word_counts[word] >= MANY:
        return f"word {word}"
    if problem.cause == "scale" and column.suggested_scale:
        return "wider scale"
    if _may_lack_comma(fault):
        return "no comma"
    if problem.cause in ("file", "clash"):
        return problem.message.template
    return f"{column.role} {squeeze(column.header)} {problem.message.template}"


def _may_lack_comma(fault: _Fault) -> bool:
    """Whether it is a whole number such as 84, in a national subject, which is marked out of 10."""
    is_national = (fault.column.subject or fault.table.context.get("subject")) in SUBJECT_NAMES
    is_too_high = fault.problem.cause == "scale" and fault.column.scale == TOP_MARK
    return is_national and is_too_high and read_number(fault.text) in range(11, 101)


def _ask_about_a_word(group: list[_Fault]) -> tuple[Message, dict[str, Message]]:
    text = Message(
        "“{text}” stands in place of a mark in {count} cells. What does it mean?",
        text=group[0].text[:40],
        count=len(group),
    )
    return text, {
        "-": Message("No mark"),
        "Miễn": Message("Exempt from the subject"),
        "Đ": Message("Passed (Đ)"),
        "CĐ": Message("Not passed (CĐ)"),
        ONE_BY_ONE: Message("Let me fix them one by one"),
    }


def _ask_about_cells(group: list[_Fault]) -> tuple[Message, dict[str, Message]]:
    headers = list(dict.fromkeys(fault.column.header[:40] for fault in group))
    text = Message(
        "{count} cells under “{header}” cannot be used, all for one reason. What should be done with them?",
        header=", ".join(headers[:3]) + ("…" if headers[3:] or not headers[0] else ""),
        count=len(group),
    )
    options = {}
    if all(map(_may_lack_comma, group)):
        options["tenths"] = Message("The decimal comma was left out: 84 means 8.4")
    if group[0].problem.cause == "scale" and group[0].column.suggested_scale:
        return text, options | {ONE_BY_ONE: Message("The marks are on a wider scale")}
    if group[0].column.role is Role.YEAR and all(re.fullmatch(r"20\d\d", fault.text) for fault in group):
        year = int(group[0].text)
        for answer, first in (("starts", year), ("ends", year - 1)):
            options[answer] = Message("{year} means {school_year}", year=str(year), school_year=year_label(first))
    options["skip"] = Message("Skip these cells")
    if len(headers) == 1 and group[0].column.role not in NAME_ROLES:
        options["column"] = Message("Leave the whole column out")
    return text, options | {ONE_BY_ONE: Message("Let me fix them one by one")}


def _find_fixes(group: list[_Fault], answer: str) -> dict[str, str]:
    if answer == "tenths":
        return {fault.problem.address: f"{(read_number(fault.text) or 0) / 10:g}" for fault in group}
    if answer in ("starts", "ends"):
        return {fault.problem.address: year_label(int(fault.text) - (answer == "ends")) for fault in group}
    if answer == "column":
        tables = {(fault.table.key, fault.column.index): fault.table for fault in group}
        return {f"{table.sheet}:{row}:{column}": "" for (_, column), table in tables.items() for row in table.rows}
    return {fault.problem.address: "" if answer == "skip" else answer for fault in group}


def _drop(book: Gradebook, faults: Iterable[_Fault]) -> None:
    dropped = {id(fault.problem) for fault in faults}
    book.problems[:] = [problem for problem in book.problems if id(problem) not in dropped]


def _other_readings(table: SheetTable, sheet_name: str) -> Mapping[str, tuple[Message, Context]]:
    readings: dict[str, tuple[Message, Context]] = {
        Term.FIRST: (Message("The marks of term 1"), {"term": Term.FIRST.value}),
        Term.SECOND: (Message("The marks of term 2"), {"term": Term.SECOND.value}),
        Term.YEAR: (Message("The marks of the whole year"), {"term": Term.YEAR.value}),
        Kind.MIDTERM: (Message("The mid-term test"), {"kind": Kind.MIDTERM.value}),
        Kind.FINAL: (Message("The final test"), {"kind": Kind.FINAL.value}),
        Kind.EXTERNAL: (Message("Another exam"), {"kind": Kind.EXTERNAL.value, "exam": sheet_name}),
    }
    if sheet_name and not any(column.subject for column in table.columns):
        readings["subject"] = (Message("The subject “{name}”", name=sheet_name), {"subject": sheet_name})
    return {str(name): each for name, each in readings.items() if not each[1].items() <= table.context.items()}
