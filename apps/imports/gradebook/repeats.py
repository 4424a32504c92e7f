"""Joining what a file says twice about one student."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

from apps.core.messages import Message
from apps.imports.gradebook.marks import find_source
from apps.imports.gradebook.parts import Problem, Record, Table
from apps.imports.gradebook.persons import identify_people
from apps.sheets.vocabulary import Role


def merge_records(tables: list[Table], problems: list[Problem]) -> list[Record]:
    identify_people(tables, problems)
    merged: dict[Hashable, Record] = {}
    for table in tables:
        repeats = 0
        for record in table.records:
            year = record.year or (0 if record.years_on is not None else record.period.years_later)
            key = (record.person, year, record.years_on, record.term, record.kind, record.exam)
            first = merged.setdefault(key, record)
            if first is not record:
                repeats += bool(record.marks) and record.marks.items() <= first.marks.items()
                problems += _find_conflicts(first, record, table)
                merged[key] = replace(first, marks=record.marks | first.marks, label=first.label or record.label)
        if repeats:
            message = Message("Rows that repeat earlier ones are read once: {count}.", count=repeats)
            problems.append(Problem("warning", message, table.sheet))
    return list(merged.values())


def _find_conflicts(first: Record, record: Record, table: Table) -> Iterable[Problem]:
    for subject, mark in record.marks.items():
        if first.marks.get(subject, mark) != mark:
            message = Message(
                "Row {row} of this or an earlier sheet gives this student another mark: {mark}.",
                row=first.row + 1,
                mark=first.marks[subject],
            )
            column = find_source(table, record, subject) or table.columns_of(Role.MARK)[-1]
            yield Problem("error", message, table.sheet, record.row, column.index, "clash")
