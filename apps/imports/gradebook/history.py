"""Several school years in one file that names none: terms counted on, numbered sheets, or a grade in each row."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from apps.core.marks import average_year
from apps.core.periods import Kind, Term, year_label
from apps.core.vietnamese import words
from apps.imports.gradebook.parts import Cohort, HistoryStart, Record, SheetTable, UndatedHistory
from apps.imports.gradebook.titles import find_grade
from apps.sheets import Role, Sheet
from apps.students.classes.names import grade_in

LOWEST_GRADE = 6
_NUMBERED_SHEET = re.compile(r"(lop|khoi|grade|k|l|nam|year|) ?(\d\d?)")
_YEAR_WORDS = ("nam", "year")


def place_history(
    tables: list[SheetTable], sheets: Sequence[Sheet], start: HistoryStart | None
) -> UndatedHistory | None:
    """Give the records of a history their year, term and grade or, without `start`, only their place in it."""
    is_numbered = _read_sheet_numbers(tables, sheets)
    if counting := _find_counted_terms(tables, is_numbered):
        for record in _records(counting):
            if record.term and record.term.isdigit():
                record.years_on, half = divmod(int(record.term) - 1, 2)
                record.term = (Term.FIRST, Term.SECOND)[half].value
        _carry_years_on(counting)
    found = counting or _find_grades(tables, sheets)
    records = [record for record in _records(found) if record.years_on is not None]
    if not records:
        return None

    firsts = {record.grade - (record.years_on or 0) for record in records if record.grade}
    cohorts = [_place_cohort(own, start) for own in _part_cohorts(found)]
    return UndatedHistory(firsts.pop() if len(firsts) == 1 else None, bool(counting), cohorts)


def _part_cohorts(tables: list[SheetTable]) -> list[list[SheetTable]]:
    """Tables go together that share a fifth of their students: a few may be mere namesakes."""
    cohorts: list[tuple[list[SheetTable], set[Hashable]]] = []
    for table in tables:
        students: set[Hashable] = {(_student(record), record.name) for record in table.records}
        alike = [each for each in cohorts if 5 * len(each[1] & students) >= min(len(each[1]), len(students))]
        if not alike:
            cohorts.append(([table], students))
            continue
        own_tables, own_students = alike[0]
        for other in alike[1:]:
            cohorts.remove(other)
            own_tables += other[0]
            own_students |= other[1]
        own_tables.append(table)
        own_students |= students
    parts = [own for own, _ in cohorts]
    # Classes that were reshuffled between years share few students too, but only one of them starts the history.
    return parts if all(any(record.years_on == 0 for record in _records(own)) for own in parts) else [tables]


def _place_cohort(tables: list[SheetTable], start: HistoryStart | None) -> Cohort:
    records = [record for record in _records(tables) if record.years_on is not None]
    ends: dict[str | None, int] = defaultdict(int)
    for record in records:
        record.term, record.kind = record.term or Term.YEAR.value, record.kind or Kind.AVERAGE
        ends[_student(record)] = max(ends[_student(record)], record.years_on or 0)
    last = max(ends.values())
    for record in records:
        record.year = record.class_year = None
        if start:
            year = start.other_years.get(tables[0].key, start.year)
            later = last - ends[_student(record)] if start.ends_together else 0
            _place(record, start.grade, year + later, is_last=record.years_on == ends[_student(record)])
    return Cohort(
        tables,
        years=last + 1,
        last_term=max(str(record.term) for record in records if record.years_on == last),
        ends_apart=5 * sum(end < last for end in ends.values()) >= len(ends),
    )


def _place(record: Record, first_grade: int, first_year: int, is_last: bool) -> None:
    assert record.years_on is not None
    record.year = record.class_year = year_label(first_year + record.years_on)
    record.grade = record.grade or first_grade + record.years_on
    # Today's class is often written beside every year's marks, and a bare grade is no class.
    own_grade = grade_in(record.class_name or "")
    if record.class_name == str(own_grade) or not (own_grade == record.grade if own_grade else is_last):
        record.class_name = None


def _read_sheet_numbers(tables: list[SheetTable], sheets: Sequence[Sheet]) -> bool:
    """Take numbered sheets of the same students for terms, years or grades. True if they count from a first term."""
    numbered = [
        (table, found[1], int(found[2]))
        for table in tables
        if (found := _NUMBERED_SHEET.fullmatch(words(sheets[table.sheet].name)))
    ]
    numbers = {number for _, _, number in numbered}
    if len(numbers) < 2 or 0 in numbers:
        return False
    if not _recur(((record, number) for table, _, number in numbered for record in table.records)):
        return False
    are_grades = all(word not in _YEAR_WORDS and (word or min(numbers) >= LOWEST_GRADE) for _, word, _ in numbered)
    if not are_grades and all(table.context.get("term") for table, _, _ in numbered):
        return len({table.context["term"] for table, _, _ in numbered}) < len(numbers) and _renumber(numbered)
    for table, word, number in numbered:
        for record in table.records:
            if are_grades:
                record.grade = number
            elif word in _YEAR_WORDS or record.term:
                record.years_on = number - 1
                record.term = str(2 * number - 2 + int(record.term)) if record.term in ("1", "2") else record.term
            else:
                record.term = str(number)
    return not are_grades


def _renumber(numbered: list[tuple[SheetTable, str, int]]) -> bool:
    """Sheets 1, 2, 3 whose titles say term 1, 2, 1."""
    if any(table.context["term"] != str(2 - number % 2) for table, _, number in numbered):
        return False
    for table, _, number in numbered:
        for record in table.records:
            record.term = str(number)
    return True


def _find_counted_terms(tables: list[SheetTable], is_numbered: bool) -> list[SheetTable]:
    terms = {record.term for record in _records(tables)}
    numbers = {int(term) for term in terms if term and term.isdigit()}
    if not is_numbered and max(numbers, default=0) <= 2:
        return []
    if numbers == {1, 2, 3} and _third_is_whole_year(tables):
        renamed: dict[str | None, str | None] = {"3": Term.YEAR.value}
    elif len(numbers) == 1 and not is_numbered and not any(table.columns_of(Role.TERM) for table in tables):
        renamed = {str(numbers.pop()): None}  # "Giữa kỳ 9" may mean grade 9, so the term is asked for.
    elif _names_its_years(tables):
        renamed = {str(number): str(2 - number % 2) for number in numbers}
    else:
        return [table for table in tables if any(each.term or each.years_on is not None for each in table.records)]
    for record in _records(tables):
        record.term = renamed.get(record.term, record.term)
    return []


def _names_its_years(tables: list[SheetTable]) -> bool:
    terms = {
        (record.year, _student(record), int(term))
        for record in _records(tables)
        if (term := record.term or "").isdigit()
    }
    years_on = {(year, student, (number - 1) // 2) for year, student, number in terms}
    return all(year for year, _, _ in terms) and len(years_on) == len({each[:2] for each in years_on})


def _third_is_whole_year(tables: list[SheetTable]) -> bool:
    """Some programs export the whole year as term 3."""
    marks = {
        (_student(record), record.year, subject, record.term): mark
        for record in _records(tables)
        for subject, mark in record.marks.items()
    }
    fits = [
        abs(average - mark) < 0.11
        for (*whose, term), mark in marks.items()
        if term == "3" and isinstance(mark, float)
        if (average := average_year(marks.get((*whose, "1")), marks.get((*whose, "2")))) is not None  # type: ignore[arg-type]
    ]
    return sum(fits) > 0.9 * len(fits)


def _carry_years_on(tables: list[SheetTable]) -> None:
    """A whole-year row among counted terms closes the year of the row before it."""
    latest: dict[str | None, int | None] = {}
    for record in _records(tables):
        if record.years_on is None and record.term:
            record.years_on = latest.get(_student(record), 0)
        latest[_student(record)] = record.years_on


def _find_grades(tables: list[SheetTable], sheets: Sequence[Sheet]) -> list[SheetTable]:
    """The tables in which the same students are in several grades, with no year to tell those apart."""
    classes = {name: grade_in(name) for name in {record.class_name for record in _records(tables)} if name}
    named = {table.key: _read_grade_and_term(sheets[table.sheet].name) for table in tables}
    grades = {*classes.values(), *(grade for grade, _ in named.values())}
    if len({*grades, *(record.grade for record in _records(tables))} - {None}) < 2:
        return []
    graded = [
        (record, grade)
        for record in _records(tables)
        if (grade := record.grade or classes.get(record.class_name or "") or named[record.table][0])
    ]
    if not _recur(each for each in graded if not each[0].period.years_later):
        return []
    first = min(grade for _, grade in graded)
    for record, grade in graded:
        record.grade, record.years_on = grade, grade - first
        record.term = record.term or (None if record.class_name else named[record.table][1])
    return [table for table in tables if any(record.years_on is not None for record in table.records)]


def _read_grade_and_term(sheet_name: str) -> tuple[int | None, str | None]:
    """The term only where it is a bare number, as in 10_2."""
    found = re.fullmatch(r"(1[0-2]|[6-9]) (?:hk ?)?([12])", words(sheet_name))
    return (int(found[1]), found[2]) if found else (find_grade(sheet_name), None)


def _recur(numbered: Iterable[tuple[Record, int]]) -> bool:
    """Whether most students stand under more than one number in what seems one year."""
    numbers = defaultdict(set)
    for record, number in numbered:
        # Sheets that are classes may each code their students 1, 2, 3.
        if student := _student(record):
            numbers[student, record.name, record.birth_date, record.year].add(number)
    return 2 * sum(len(each) > 1 for each in numbers.values()) > len(numbers)


def _student(record: Record) -> str | None:
    return record.code or record.national_id or record.name


def _records(tables: Iterable[SheetTable]) -> Iterable[Record]:
    return (record for table in tables for record in table.records)
