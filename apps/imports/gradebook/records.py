"""A table's records: one for each student row and each period that its columns cover."""

import re
from bisect import bisect
from collections.abc import Callable, Mapping
from functools import partial
from itertools import accumulate, pairwise
from operator import or_
from typing import cast

from apps.core.messages import Message
from apps.core.periods import Kind, Term, year_label
from apps.core.vietnamese import fold, squeeze
from apps.imports.gradebook.cells import convert, is_error, join_date, read_dates, read_mark, were_dates_exchanged
from apps.imports.gradebook.marks import TableCells, read_table_marks
from apps.imports.gradebook.parts import ADMISSION, ColumnPeriod, Part, Record
from apps.imports.gradebook.titles import find_grade, find_year, read_kind_cell, read_term_cell, tidy_class
from apps.sheets import Cell, cell_text
from apps.sheets.lost_letters import is_spoiled_name, refuse_spoiled
from apps.sheets.vocabulary import IDENTITY_ROLES, NAME_ROLES, Role
from apps.students.classes.names import grade_in
from apps.students.subjects.aliases import find_subject

HIGHEST_TOTAL = 10_000
LONGEST = {Role.CODE: 40, Role.CANDIDATE: 40, Role.CLASS: 30, Role.LABEL: 60}
LONGEST_TEXT = 120
_GENDERS = dict.fromkeys(("nu", "gai", "f", "female", "girl"), "female")
_GENDERS |= dict.fromkeys(("nam", "trai", "m", "male", "boy"), "male")
_CROSSES = {
    header: dict.fromkeys(("x", "1", "true", "✓"), crossed) | dict.fromkeys(("", "0", "false"), other)
    for header, crossed, other in (("nu", "female", "male"), ("nam", "male", "female"))
}
_EXAMS = (Kind.EXTERNAL, ADMISSION)
Text = str | None
Texts = list[Text]  # one for each student row
Details = tuple[
    Text, Text, Text, Text, Text, Text, Text, Text, Text, Text, float | None
]  # a record's, from name to total


def read_records(cells: TableCells, subjects: Mapping[str, str], with_tests: bool = False) -> list[Record]:
    table, context = cells.table, cells.table.context
    fields = _Fields(cells)
    starts, contexts = list(table.sections), list(accumulate(table.sections.values(), or_, initial=context))

    def complete(texts: Texts, name: str) -> Texts:
        """A row's own cell counts first, then the section that it is in, then the table."""
        said = [cast(Text, each.get(name)) for each in contexts]
        return [text or said[bisect(starts, row)] for text, row in zip(texts, table.rows, strict=True)]

    years = complete(fields.read_period(Role.YEAR, _read_year, find_year), "year")
    terms = complete(fields.read_terms(), "term")
    kinds = complete(fields.read_kinds(), "kind")
    are_regular = [kind == Part.REGULAR for kind in kinds]
    if any(are_regular):
        cells.warn(Message("Rows of regular marks are left out, since only averages and tests are stored."))
        kinds = [Kind.AVERAGE if kind == Part.REGULAR else kind for kind in kinds]
    row_subjects = complete(fields.read_grouping(Role.SUBJECT, lambda text: _read_subject(text, subjects)), "subject")
    grades = fields.read_period(Role.GRADE, _read_grade, find_grade)
    exam = context.get("exam")
    students: list[Details] = list(
        zip(
            fields.read_names(),
            fields.read_personal(Role.CODE, _read_code),
            fields.read_personal(Role.NATIONAL_ID),
            fields.read_personal(Role.CANDIDATE),
            fields.read_birth_dates(),
            fields.read_genders(),
            complete(fields.read_classes(), "class_name"),
            complete(fields.read_grouping(Role.SCHOOL), "school"),
            fields.read_personal(Role.FORMER_SCHOOL),
            fields.read_personal(Role.LABEL),
            fields.read_totals(),
            strict=True,
        )
    )
    periods = read_table_marks(cells, with_tests) or {ColumnPeriod(None, 0, None): {}}
    by_period = [
        (period, list(marks), list(zip(*marks.values(), strict=True)) or [()] * len(students))
        for period, marks in periods.items()
    ]

    last_year = max((period.year for period in periods if period.year), default=None)

    records = []
    for place, (row, student) in enumerate(zip(table.rows, students, strict=True)):
        own = []
        for period, keys, marks_by_row in by_period:
            marks = {
                subject: mark
                for key, mark in zip(keys, marks_by_row[place], strict=True)
                if mark is not None and not are_regular[place] and (subject := key or row_subjects[place])
            }
            year = period.year or years[place]
            if year and period.years_later and not period.year:
                year = year_label(int(year[:4]) + period.years_later)
            when = (years[place] or last_year, year, period.term or terms[place], kinds[place])
            grade = period.grade or (int(said) + period.years_later if (said := grades[place]) else None)
            own.append(
                Record(
                    table.key,
                    row,
                    place + 1,
                    *student,
                    *when,
                    exam if kinds[place] in _EXAMS else None,
                    grade,
                    marks,
                    period,
                )
            )
        records += own if len(own) == 1 else [record for record in own if record.marks] or own[:1]
    return records


class _Fields:
    """The columns that are not marks."""

    def __init__(self, cells: TableCells) -> None:
        self.cells = cells
        self.table = cells.table
        self.blanks: list[None] = [None] * len(self.table.rows)
        identities = [cells.columns[column.index] for column in self.table.columns_of(*IDENTITY_ROLES)]
        # A row without a name or code goes on with the student above it.
        is_new = [any(map(_is_filled, row)) for row in zip(*identities, strict=True)]
        self.owners = None if all(is_new) else list(accumulate((at * new for at, new in enumerate(is_new)), max))

    def read(self, role: Role, read: Callable[[str], str | Message] = str) -> Texts:
        longest = LONGEST.get(role, LONGEST_TEXT)
        # A formula that copies an empty cell gives 0.
        blanks = ("", "0") if role in (Role.CODE, Role.CLASS) and self.table.columns_of(*NAME_ROLES) else ("",)

        def read_cell(cell: Cell) -> str | Message | None:
            text = cell_text(cell)
            if len(text) > longest:
                return Message("This is longer than {limit} characters.", limit=longest)
            if is_error(text):
                return Message("The formula in this cell gives an error: {text}", text=text)
            return None if text in blanks else read(text)

        columns = self.table.columns_of(role)
        if not columns:
            return list(self.blanks)
        texts = self.cells.read(columns[0], read_cell)
        self.cells.refuse_unsaved_formulas(columns[0], texts)
        return texts

    def read_personal(self, role: Role, read: Callable[[str], str | Message] = str) -> Texts:
        return self._inherit(self.read(role, read))

    def read_grouping(self, role: Role, read: Callable[[str], str | Message] = str) -> Texts:
        """A class or a year may be written once for a run of rows."""
        texts = self.read(role, read)
        columns = self.table.columns_of(role)
        if not columns or not texts[0]:
            return texts
        cells = self.cells.columns[columns[0].index]
        filled = [text for text in texts if text]
        is_once_per_run = 2 * len(filled) <= len(texts) and all(a != b for a, b in pairwise(filled))
        if not is_once_per_run:
            return self._inherit(texts)
        message = Message("Blank cells in “{header}” take the value above them.", header=columns[0].header)
        self.cells.warn(message)
        owners = accumulate((at * _is_filled(cell) for at, cell in enumerate(cells)), max)
        return [texts[owner] for owner in owners]

    def read_period(self, role: Role, read: Callable[[str], str | Message], find: Callable[[str], object]) -> Texts:
        """A year or a grade that has no column may be written with the term: “HK1 lớp 6”."""
        for column in () if self.table.columns_of(role) else self.table.columns_of(Role.TERM):
            found = convert(self.cells.columns[column.index], lambda cell: find(cell_text(cell)))
            return [str(each) if each else None for each in found]
        return self.read_grouping(role, read)

    def read_names(self) -> Texts:
        parts = [self.read_personal(role, _read_name) for role in NAME_ROLES if self.table.columns_of(role)]
        if len(parts) < 2:
            return parts[0] if parts else list(self.blanks)
        return [" ".join(filter(None, words))[:LONGEST_TEXT] or None for words in zip(*parts, strict=True)]

    def read_classes(self) -> Texts:
        """A1 beside a grade of 9 is 9A1."""
        classes = self.read_grouping(Role.CLASS, _read_class)
        for column in self.table.columns_of(Role.GRADE):
            grades = self.cells.read(column, lambda cell: re.sub(r"\D", "", cell_text(cell))[:2])
            return [
                tidy_class(f"{grade}{name}") if name and re.fullmatch(r"[^\W\d]{1,2}\d{0,2}", name) else name
                for grade, name in zip(grades, classes, strict=True)
            ]
        return classes

    def read_terms(self) -> Texts:
        """A number above 2 is a history's, unless it is so rare as to be a slip."""
        for column in self.table.columns_of(Role.TERM):
            terms = convert(self.cells.columns[column.index], lambda cell: read_term_cell(cell_text(cell)))
            usual = {None, *Term}
            counts_on = 10 * sum(term not in usual for term in terms) > len(terms)
            return self.read_grouping(Role.TERM, partial(_read_term, counts_on=counts_on))
        return list(self.blanks)

    def read_genders(self) -> Texts:
        """A column headed Nữ has a cross for each girl, and nothing for a boy."""
        for column in self.table.columns_of(Role.GENDER):
            texts = convert(self.cells.columns[column.index], lambda cell: fold(cell_text(cell)).rstrip("."))
            crosses = _CROSSES.get(squeeze(column.header).removeprefix("gioitinh"), {}) if any(texts) else {}
            genders = self._inherit([_GENDERS.get(text) or (text and crosses.get(text)) or None for text in texts])
            return [gender or (None if text else crosses.get("")) for gender, text in zip(genders, texts, strict=True)]
        return list(self.blanks)

    def read_kinds(self) -> Texts:
        if self.table.columns_of(Role.KIND):
            return self.read(Role.KIND, _read_kind)
        for column in self.table.columns_of(Role.TERM):
            # "Cuối kỳ 1" alone may be the term's report; beside "Giữa kỳ 1" it is the test.
            kinds: Texts = list(self.cells.read(column, lambda cell: read_kind_cell(cell_text(cell))))
            if Kind.MIDTERM in kinds:
                return kinds
        return list(self.blanks)

    def read_birth_dates(self) -> Texts:
        columns = self.table.columns_of(Role.BIRTH_DATE)
        parts = [self.cells.columns[column.index] for column in columns]
        for column in columns:
            dates = read_dates(parts[0] if len(parts) == 1 else list(map(join_date, zip(*parts, strict=True))))
            if were_dates_exchanged(parts[0]):
                self.cells.warn(Message("Excel had exchanged day and month in some birth dates. They are put right."))
            for place, date in enumerate(dates):
                if isinstance(date, Message):
                    self.cells.warn(date, place, column)
            return self._inherit([date if isinstance(date, str) else None for date in dates])
        return list(self.blanks)

    def read_totals(self) -> list[float | None]:
        for column in self.table.columns_of(Role.TOTAL):
            totals = self.cells.read(column, lambda cell: read_mark(cell, HIGHEST_TOTAL))
            # The sum of no marks is 0, as for a student admitted without the exam.
            return [total if isinstance(total, float) and total else None for total in totals]
        return list(self.blanks)

    def _inherit(self, texts: Texts) -> Texts:
        if self.owners is None:
            return texts
        return [text or texts[owner] for text, owner in zip(texts, self.owners, strict=True)]


def _is_filled(cell: Cell) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def _read_name(text: str) -> str | Message:
    if not text.replace(" ", "").isalpha() and is_spoiled_name(text):
        return refuse_spoiled(text).message
    text = re.sub(r"^\d+[.)] ?(?=\D)| ?\(?\*{1,3}\)?$", "", text) if text[0].isdigit() or "*" in text else text
    return text.title() if (text.isupper() or text.islower()) and text.replace(" ", "").isalpha() else text


def _read_code(text: str) -> str | Message:
    if re.fullmatch(r"\d[.,]\d+[eE]\+\d+", text):
        return Message("Excel has spoiled this code: {text}. Save the column as text.", text=text)
    # A column formatted as numbers is saved with its thousands marked.
    is_grouped = re.fullmatch(r"[1-9]\d{0,2}([., ]\d{3}){2,}", text)
    return re.sub(r"\D", "", text) if is_grouped else text.removeprefix("'")


def _read_class(text: str) -> str | Message:
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return Message("Excel has turned this class into a date. Type the class again.")
    return tidy_class(text)


def _read_year(text: str) -> str | Message:
    return find_year(text) or Message("“{text}” is not a school year such as 2026-2027.", text=text)


def _read_grade(text: str) -> str:
    return str(grade_in(re.sub(r"^\D+", "", text)) or "")


def _read_term(text: str, counts_on: bool) -> str | Message:
    term = read_term_cell(text)
    if term and (counts_on or term in tuple(Term)):
        return term
    return Message("“{text}” is not term 1, term 2 or the whole year.", text=text)


def _read_kind(text: str) -> str | Message:
    return read_kind_cell(text) or Message("“{text}” is not an average, a mid-term or a final mark.", text=text)


def _read_subject(text: str, subjects: Mapping[str, str]) -> str | Message:
    return find_subject(text, subjects) or Message("“{text}” is not a known subject.", text=text)
