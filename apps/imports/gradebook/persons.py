"""Which rows of a file are one person's. Where the file leaves a doubt they stay apart, and the matcher asks."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace

from apps.core.messages import Message
from apps.core.vietnamese import is_same_name, squeeze
from apps.imports.gradebook.marks import find_source
from apps.imports.gradebook.parts import Record, SheetProblem, SheetTable
from apps.sheets.vocabulary import CODE_ROLES, Role

LARGEST_CLASS = 99
_OPTIONAL = re.compile(r"^(truong)+|(?<!\d)0+")  # in a school's squeezed name


@dataclass(slots=True)
class _CodeHolder:
    name: str | None
    birth_date: str | None

    def fits(self, record: Record) -> bool:
        names_fit = not (self.name and record.name) or is_same_name(self.name, record.name)
        return names_fit and (not (self.birth_date and record.birth_date) or self.birth_date == record.birth_date)


def merge_records(tables: list[SheetTable], problems: list[SheetProblem]) -> list[Record]:
    """One for each person and period, however often the file says it."""
    _identify_people(tables, problems)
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
            problems.append(SheetProblem("warning", message, table.sheet))
    return list(merged.values())


def _identify_people(tables: list[SheetTable], problems: list[SheetProblem]) -> None:
    """Set `Record.person`: by code, or else by candidate number or name within a class."""
    holders: defaultdict[Hashable, list[_CodeHolder]] = defaultdict(list)
    namesakes: set[Hashable] = set()
    numbered = find_numbered_tables(tables)
    for table in tables:
        has_row_per_subject = bool(table.columns_of(Role.SUBJECT)) or (
            not any(column.subject for column in table.columns)
            and len({subject for record in table.records for subject in record.marks}) > 1
        )
        is_numbered = table.key in numbered
        slots: Counter[tuple[Hashable, ...]] = Counter()
        for record in table.records:
            if code := record.code or record.national_id:
                key = (record.school, code, (record.class_name, record.class_year) if is_numbered else None)
                count = len(holders[key])
                record.person = (key, _find_holder(holders[key], record))
                if 0 < count < len(holders[key]) and not is_numbered:
                    message = Message("This code is also given to {name}.", name=holders[key][0].name or "")
                    column = table.columns_of(*CODE_ROLES)[0].index
                    problems.append(SheetProblem("warning", message, table.sheet, record.row, column))
            elif record.years_on is None and (candidate := _identify_candidate(record)):
                record.person = candidate
            elif record.name:
                is_history = record.years_on is not None
                place = (record.school, is_history or record.class_name or record.birth_date or table.key)
                record.person = (record.name.casefold(), record.birth_date, record.candidate, place)
                subject = next(iter(record.marks), record.row) if has_row_per_subject else None
                slots[record.person, _when(record), subject] += 1
            else:
                record.person = (table.key, record.row)
        namesakes.update(slot[0] for slot, count in slots.items() if count > 1)
    # A table that is read again for its tests keeps its key, and its rows are the same people's.
    rows: defaultdict[Hashable, defaultdict[int, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in (record for table in tables if namesakes for record in table.records):
        if record.person in namesakes:
            rows[record.table, record.person][record.row].append(record)
    for own_rows in rows.values():
        _part_namesakes(list(own_rows.values()))


def _identify_candidate(record: Record) -> Hashable:
    """None where “0” or “Tuyển thẳng” stands for a number. Numbers may start again in each school, grade or class."""
    number = (record.candidate or "").lstrip("0")  # Excel drops them.
    if not any(map(str.isdecimal, number)):
        return None
    # Only beside a name may the school's spelling vary, since Tân Bình and Tấn Bình can each have a number 1.
    school = _OPTIONAL.sub("", squeeze(record.school or "")) if record.name else record.school
    return squeeze(record.name or ""), record.birth_date, number, school, record.class_name or record.grade


def find_numbered_tables(tables: list[SheetTable]) -> set[str]:
    """Those whose codes only count 1, 2, 3 within each class, and so mean nothing outside it."""
    counting = [table for table in tables if counts_in_each_class(table)]
    # 001 may be the school's first code, unless several classes of a year start with it.
    classes = {(record.class_year, record.class_name) for table in counting for record in table.records if record.code}
    start_again = len(classes) > len(dict(classes))
    return {table.key for table in counting if start_again or all(len(each.code or "") <= 2 for each in table.records)}


def could_count_in_class(code: str) -> bool:
    return code.isdecimal() and len(code.lstrip("0")) <= 2


def counts_in_each_class(table: SheetTable) -> bool:
    numbers = defaultdict(set)
    for record in table.records:
        if record.code:
            if not (record.class_name and could_count_in_class(record.code)):
                return False
            numbers[record.class_name].add(int(record.code))
    is_of_one_year = len({record.class_year for record in table.records}) == 1
    return is_of_one_year and bool(numbers) and all(min(each) == 1 < len(each) for each in numbers.values())


def _find_holder(holders: list[_CodeHolder], record: Record) -> int:
    """The place among those who share a code of the one whom the record fits, who is added if need be."""
    # A code that very many share is a placeholder, and looking through them all would take quadratic time.
    fitting = [at for at, holder in enumerate(holders[:LARGEST_CLASS]) if holder.fits(record)]
    if len(fitting) != 1:
        holders.append(_CodeHolder(record.name, record.birth_date))
        return len(holders) - 1
    holder = holders[fitting[0]]
    holder.name, holder.birth_date = holder.name or record.name, holder.birth_date or record.birth_date
    return fitting[0]


def _part_namesakes(rows: list[list[Record]]) -> None:
    """One table's rows of one name. Namesakes on two sheets are the same people only where their rows are copies."""
    person, is_history = rows[0][0].person, rows[0][0].years_on is not None
    copies: Counter[Hashable] = Counter()
    for run in _join_runs(_without_repeats(rows)) if is_history else rows:
        content = (person, *dict.fromkeys((_when(record), *record.marks.items()) for record in run))
        copies[content] += 1
        for record in run:
            record.person = (content, copies[content])


def _without_repeats(rows: list[list[Record]]) -> list[list[Record]]:
    """Histories often repeat a row exactly. Each copy goes with the first."""
    distinct: dict[Hashable, list[Record]] = {}
    for row in rows:
        distinct.setdefault(tuple((_when(record), *record.marks.items()) for record in row), []).extend(row)
    return list(distinct.values())


def _join_runs(rows: list[list[Record]]) -> list[list[Record]]:
    """A history lists one student's terms and then the next one's. In any other order, each row stays apart."""
    runs: list[list[Record]] = []
    for row in rows:
        if runs and _when(row[0]) not in map(_when, runs[-1]):
            runs[-1] = runs[-1] + row
        else:
            runs.append(row)
    follow_each_other = len({_when(run[0]) for run in runs}) == 1
    return runs if follow_each_other else rows


def _when(record: Record) -> Hashable:
    return record.year, record.years_on, record.term, record.kind, record.exam


def _find_conflicts(first: Record, record: Record, table: SheetTable) -> Iterable[SheetProblem]:
    for subject, mark in record.marks.items():
        if first.marks.get(subject, mark) != mark:
            message = Message(
                "Row {row} of this or an earlier sheet gives this student another mark: {mark}.",
                row=first.row + 1,
                mark=first.marks[subject],
            )
            column = find_source(table, subject, record.period, record.kind) or table.columns_of(Role.MARK)[-1]
            yield SheetProblem("error", message, table.sheet, record.row, column.index, "clash")
