"""Joining what a file says twice about one student, and keeping namesakes apart."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace

from apps.core.messages import Message
from apps.core.vietnamese import fold
from apps.imports.gradebook.marks import find_source
from apps.imports.gradebook.parts import Problem, Record, Table
from apps.sheets.vocabulary import CODE_ROLES, Role


def merge_records(tables: list[Table], problems: list[Problem]) -> list[Record]:
    _identify_people(tables)
    merged: dict[Hashable, Record] = {}
    names: dict[Hashable, str] = {}
    for table in tables:
        repeats = 0
        for record in table.records:
            if record.name:
                first_name = names.setdefault(record.person, record.name)
                if first_name != record.name and fold(first_name) != fold(record.name):
                    message = Message("This code is also given to {name}.", name=first_name)
                    column = table.columns_of(*CODE_ROLES)[0].index
                    problems.append(Problem("error", message, table.sheet, record.row, column))
                    record.person = (table.key, record.row)
                    record.code = record.national_id = None
            key = (record.person, record.year, record.years_on, record.term, record.kind, record.exam)
            first = merged.setdefault(key, record)
            if first is not record:
                repeats += bool(record.marks) and record.marks.items() <= first.marks.items()
                problems += _find_conflicts(first, record, table)
                merged[key] = replace(first, marks=record.marks | first.marks, label=first.label or record.label)
        if repeats:
            message = Message("Rows that repeat earlier ones are read once: {count}.", count=repeats)
            problems.append(Problem("warning", message, table.sheet))
    return list(merged.values())


def _identify_people(tables: list[Table]) -> None:
    """A code is one person. So is a name in a class, unless some table has it twice in one period."""
    namesakes: set[Hashable] = set()
    by_name: list[tuple[Table, Record]] = []
    for table in tables:
        has_row_per_subject = bool(table.columns_of(Role.SUBJECT)) or (
            not any(column.subject for column in table.columns)
            and len({subject for record in table.records for subject in record.marks}) > 1
        )
        slots: Counter[tuple[Hashable, ...]] = Counter()
        for record in table.records:
            if code := record.code or record.national_id:
                record.person = (record.school, code)
            elif record.name:
                is_history = record.years_on is not None
                place = (record.school, is_history or record.class_name or record.birth_date or table.key)
                record.person = (record.name.casefold(), record.birth_date, record.candidate, place)
                subject = next(iter(record.marks), record.row) if has_row_per_subject else None
                slots[record.person, record.year, record.years_on, record.term, record.kind, subject] += 1
                by_name.append((table, record))
            else:
                record.person = (table.key, record.row)
        namesakes.update(slot[0] for slot, count in slots.items() if count > 1)

    # Namesakes on two sheets are the same people only where the rows are copies.
    rows: dict[tuple[str, int], list[Record]] = defaultdict(list)
    for table, record in by_name:
        if record.person in namesakes:
            rows[table.key, record.row].append(record)
    copies: Counter[Hashable] = Counter()
    for (table_key, _), records in rows.items():
        content = (records[0].person, *((record.year, record.term, *record.marks.items()) for record in records))
        copies[table_key, content] += 1
        for record in records:
            record.person = (content, copies[table_key, content])


def _find_conflicts(first: Record, record: Record, table: Table) -> Iterable[Problem]:
    for subject, mark in record.marks.items():
        if first.marks.get(subject, mark) != mark:
            message = Message(
                "Row {row} of this or an earlier sheet gives this student another mark: {mark}.",
                row=first.row + 1,
                mark=first.marks[subject],
            )
            column = find_source(table, record, subject) or table.columns_of(Role.MARK)[-1]
            yield Problem("error", message, table.sheet, record.row, column.index)
