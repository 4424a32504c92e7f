"""Reading a province-wide exam list into sums for each school that it names. The sums hold no student."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from apps.comparison.files.namesake_schools import read_list, read_tags
from apps.comparison.marks.bands import BANDS, Floats
from apps.comparison.marks.entrance_marks import is_about_entrance
from apps.comparison.marks.progress import PairSums, sum_pairs
from apps.core.documents import Document
from apps.core.marks import OFFICIAL_CUTS, TOP_MARK, read_number
from apps.core.messages import BadInput, Message
from apps.core.periods import Kind, Term, year_label
from apps.core.vietnamese import words
from apps.imports.gradebook.parts import (
    ADMISSION,
    ColumnChoice,
    Corrections,
    Gradebook,
    Question,
    Record,
    SheetColumn,
    SheetProblem,
    SheetTable,
)
from apps.imports.gradebook.repeated_faults import ONE_BY_ONE
from apps.schools.models import School
from apps.schools.school_names import find_level
from apps.sheets import Role, Sheet
from apps.students.classes.names import grade_in
from apps.students.subjects.catalogue import SUBJECTS
from apps.ui.pages import say

MOST_SCHOOL_NAMES = 1000
CELLS_NAMED = 5
# What a column can be taken for, besides a `Role` and a subject's key.
ENTRANCE = "entrance"
NO_GRADE = 0
GRADUATION = "Thi tốt nghiệp THPT"  # the same every year, so that the years can be compared
_WHEN = ("year", "term", "kind", "exam")
# In headings about admission, such as “Nguyện vọng trúng tuyển”.
_NO_MARKS = re.compile(r"\b(truong|nv|nguyen vong|dien|nam(?! hoc)|ngay|sbd|bao danh|diem chuan|uu tien|year|date)\b")
_GRADUATION = re.compile(r"(thi|diem) (thu )?tot nghiep(?! thcs)|\b(tot nghiep|tn) ?(thpt|trung hoc pho|20\d\d)")
_MOCK = re.compile(r"\b(thi thu|khao sat|kscl|on (thi|tap))\b")
# Neither half of a school year, nor the end of a date.
_CALENDAR_YEAR = re.compile(r"(?<!\d{4} )(?<!\b\d )(?<!\d nam )(?<!\d)(20\d\d)\b(?! \d)")


class Sums(msgspec.Struct, array_like=True):
    """Of some students' marks in one subject, on the scale of 10."""

    counts: list[int]  # in each official band
    total: float
    squares: float
    pairs: PairSums | None  # with their entrance marks

    def __add__(self, other: "Sums") -> "Sums":
        counts = [mine + theirs for mine, theirs in zip(self.counts, other.counts, strict=True)]
        pairs = self.pairs and other.pairs and PairSums(*map(sum, zip(self.pairs, other.pairs, strict=True)))
        return Sums(counts, self.total + other.total, self.squares + other.squares, pairs)


class ListedGroup(msgspec.Struct):
    school: str  # as the file names it
    grade: int
    students: int
    sums: dict[str, Sums]  # by subject


class ListedColumn(msgspec.Struct):
    layout: str
    index: int
    header: str
    meaning: str

    @property
    def key(self) -> str:
        return f"{self.layout}:{self.index}"


class CellQuestion(msgspec.Struct):
    """The reader's question about many bad cells, in the uploader's language."""

    key: str
    text: str
    # Pairs, since PostgreSQL reorders an object's keys. An earlier version's draft has an object.
    options: list[tuple[str, str]] | dict[str, str]


class ReadingChoices(Document):
    """How a person says that the list is to be read."""

    meanings: dict[str, str] = {}  # by `ListedColumn.key`, where they differ from the reader's own
    top_mark: float = TOP_MARK
    answers: dict[str, str] = {}  # by `CellQuestion.key`


class Outline(Document):
    reading: ReadingChoices
    columns: list[ListedColumn]
    groups: list[ListedGroup]
    stated: dict[str, str]  # the year, term, kind, exam and grade, as far as the file says
    obstacles: list[str]  # what would make the figures wrong, in the uploader's language
    questions: list[CellQuestion]
    rows_without_school: int
    bad_cells: int
    first_bad_cells: list[str]
    tags: dict[str, str] = {}  # a code or an area, by the file's name for a school

    @property
    def is_settled(self) -> bool:
        return bool(self.subjects) and not self.obstacles and not self.questions

    @property
    def subjects(self) -> list[str]:
        found = {subject for group in self.groups for subject in group.sums}
        return [subject for subject in SUBJECTS if subject in found]

    @property
    def students_by_school(self) -> Counter[str]:
        counted = Counter[str]()
        for group in self.groups:
            counted[group.school] += group.students
        return counted


def outline_list(sheets: Sequence[Sheet], labels: Sequence[str], reading: ReadingChoices | None = None) -> Outline:
    """`labels` name the sheets. Without a `reading`, columns are taken for what their headings say."""
    book = read_list(sheets, corrections_for(reading or ReadingChoices()))
    for problem in book.problems if not book.tables else ():
        if problem.sheet is not None:
            raise BadInput("{reason}", reason=say(problem.message))
    if not book.tables:
        raise BadInput("An exam list needs a column headed “Trường” or “School”, the students' names, and their marks.")
    if reading is None:
        entrance = {key: column for key, column in _columns(book).items() if _looks_like_entrance(column)}
        if all(key in entrance for key, column in _columns(book).items() if column.role is Role.MARK):
            entrance = {}  # It is the entrance exam's own list.
        reading = ReadingChoices(meanings=dict.fromkeys(entrance, ENTRANCE))
        admitting = _find_admitting_columns(book)
        reading.meanings.update(dict.fromkeys(admitting, Role.SCHOOL.value))
        if admitting or any(column.role is Role.MARK for column in entrance.values()):
            book = read_list(sheets, corrections_for(reading))
    records = [record for record in book.records if record.school]
    faults = [problem for problem in book.problems if problem.severity == "error" and problem.cell]
    return Outline(
        reading=reading,
        columns=list({each.key: each for table in book.tables for each in _list_columns(table, reading)}.values()),
        groups=_sum_groups(records, _read_entrance_marks(sheets, book, records, reading), _read_scales(book)),
        tags=read_tags(sheets, book),
        stated=_find_stated(book),
        obstacles=list(dict.fromkeys(map(say, _find_obstacles(book, labels)))),
        questions=[
            CellQuestion(
                each.key, say(each.text), [(key, say(text)) for key, text in each.options.items() if key != ONE_BY_ONE]
            )
            for each in book.questions
            if isinstance(each, Question) and each.example
        ],
        rows_without_school=len(book.records) - len(records),
        bad_cells=len(faults),
        first_bad_cells=_name_first_cells(faults, labels),
    )


def read_summer_exam(titles: Sequence[str], kind: str | None) -> dict[str, str]:
    """The summer's exams go by a calendar year: graduation ends a school year, and entrance begins one."""
    is_entrance = kind == ADMISSION
    for title in map(words, titles):
        if is_about_entrance(title) if is_entrance else kind in (None, Kind.EXTERNAL) and _GRADUATION.search(title):
            years = _CALENDAR_YEAR.findall(re.sub(r"\b(lop|khoi|vao|sinh|ts|lan|dot) ?\d\d?\b", "", title))
            said = {"year": year_label(int(years[0]) - (not is_entrance))} if len(years) == 1 else {}
            if not is_entrance and not _MOCK.search(words(" ".join(titles))):
                said |= {"exam": GRADUATION, "term": Term.SECOND.value, "grade": "12"}
            if said:
                return said
    return {}


def corrections_for(reading: ReadingChoices) -> Corrections:
    layouts: dict[str, dict[int, ColumnChoice]] = {}
    for key, meaning in reading.meanings.items():
        layout, _, index = key.rpartition(":")
        role = Role.MARK if meaning in SUBJECTS else Role.IGNORED if meaning == ENTRANCE else Role(meaning)
        layouts.setdefault(layout, {})[int(index)] = ColumnChoice(role, meaning if role is Role.MARK else None)
    return Corrections(layouts=layouts, scale=reading.top_mark, answers=reading.answers)


def _columns(book: Gradebook) -> dict[str, SheetColumn]:
    return {f"{table.layout}:{column.index}": column for table in book.tables for column in table.columns}


def _looks_like_entrance(column: SheetColumn) -> bool:
    may_be_marks = column.role in (Role.MARK, Role.TOTAL, Role.UNKNOWN, Role.IGNORED)
    return may_be_marks and is_about_entrance(column.header) and not _NO_MARKS.search(words(column.header))


def _find_admitting_columns(book: Gradebook) -> list[str]:
    """An entrance list's bare “Trường” is taken for the former school, which an upper-secondary one cannot be."""
    names = {record.former_school for record in book.records if record.former_school}
    if any(record.school for record in book.records) or 2 * sum(
        find_level(name) == School.Level.UPPER for name in names
    ) <= len(names):
        return []
    return [key for key, column in _columns(book).items() if column.role is Role.FORMER_SCHOOL]


def _list_columns(table: SheetTable, reading: ReadingChoices) -> list[ListedColumn]:
    listed = []
    for column in table.columns:
        each = ListedColumn(table.layout, column.index, re.sub(r"\s+", " ", column.header)[:80], column.role.value)
        if column.role is Role.MARK:
            each.meaning = column.subject or table.context.get("subject") or Role.MARK.value
        each.meaning = reading.meanings.get(each.key, each.meaning)
        listed.append(each)
    return listed


def _name_first_cells(faults: Sequence[SheetProblem], labels: Sequence[str]) -> list[str]:
    return [
        f"{labels[fault.sheet or 0]}!{fault.cell}" if len(labels) > 1 else str(fault.cell)
        for fault in faults[:CELLS_NAMED]
    ]


def _find_obstacles(book: Gradebook, labels: Sequence[str]) -> Iterator[Message]:
    if clashes := [problem for problem in book.problems if problem.cause == "clash"]:
        yield Message(
            "These cells give a student another mark than an earlier row or file does: {cells} ({count} in all). "
            "Keep only the right row or file, and upload again.",
            cells=", ".join(_name_first_cells(clashes, labels)),
            count=len(clashes),
        )
    yield from (problem.message for problem in book.problems if problem.severity == "error" and not problem.cell)
    for column in _columns(book).values():
        if column.suggested_scale:
            yield Message(
                "Many marks under {column} are above the highest mark. Change that mark, or leave the column out.",
                column=column.header[:80],
            )


def _find_stated(book: Gradebook) -> dict[str, str]:
    periods = {(record.year, record.term, record.kind, record.exam) for record in book.records if record.marks}
    said = {name: {period[at] for period in periods} - {None} for at, name in enumerate(_WHEN)}
    clash = any(isinstance(each, Question) and each.example and each.table for each in book.questions)
    if clash or any(len(said[name]) > 1 for name in ("year", "term", "kind")):
        raise BadInput("This file holds marks of different exams. Upload each exam in a file of its own.")
    stated = {name: str(*values) for name, values in said.items() if len(values) == 1}
    return read_summer_exam(book.tables[0].titles, stated.get("kind")) | stated


def _read_scales(book: Gradebook) -> dict[str | None, float]:
    return {
        column.subject or table.context.get("subject"): column.scale
        for table in book.tables
        for column in table.columns_of(Role.MARK)
    }


def _read_entrance_marks(
    sheets: Sequence[Sheet], book: Gradebook, records: Sequence[Record], reading: ReadingChoices
) -> Floats | None:
    """Each record's, summed over the columns that hold them. A 0 stands for a student admitted without the exam."""
    places: dict[str, tuple[Any, list[int]]] = {}
    for table in book.tables:
        if indexes := [each.index for each in _list_columns(table, reading) if each.meaning == ENTRANCE]:
            places[table.key] = sheets[table.sheet].rows, indexes
    if not places:
        return None
    marks = np.full(len(records), np.nan)
    for at, record in enumerate(records):
        if record.table in places:
            rows, indexes = places[record.table]
            papers = [read_number(rows[record.row][index]) for index in indexes]
            if None not in papers:
                marks[at] = sum(filter(None, papers)) or np.nan
    # One mark typed without its decimal comma would bend the line for the whole province.
    if not np.isnan(marks).all():
        marks[(marks < 0) | (marks > 2 * np.nanquantile(marks, 0.95))] = np.nan
    return marks


def _sum_groups(
    records: Sequence[Record], entrance: Floats | None, scales: Mapping[str | None, float]
) -> list[ListedGroup]:
    grades = {name: grade_in(name) for name in {record.class_name for record in records} if name}
    numbers: dict[tuple[str, int], int] = {}
    keys = ((str(each.school), each.grade or grades.get(each.class_name or "") or NO_GRADE) for each in records)
    groups = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)
    if len({school for school, _ in numbers}) > MOST_SCHOOL_NAMES:
        raise BadInput("The file has more than {limit} schools. Split it into smaller files.", limit=MOST_SCHOOL_NAMES)
    count = len(numbers)
    sizes = np.bincount(groups, minlength=count).tolist()
    listed = [ListedGroup(school, grade, sizes[number], {}) for (school, grade), number in numbers.items()]
    all_marks = [record.marks for record in records]
    for subject in SUBJECTS.keys() & set().union(*all_marks):
        later = np.array([np.nan if isinstance(mark := marks.get(subject, ""), str) else mark for marks in all_marks])
        later = (later * TOP_MARK / (scales.get(subject) or scales.get(None) or TOP_MARK)).round(9)
        own, marks = groups[~np.isnan(later)], later[~np.isnan(later)]
        bands = own * BANDS + np.searchsorted(OFFICIAL_CUTS, marks, side="right")
        counts = np.bincount(bands, minlength=count * BANDS).reshape(count, BANDS).tolist()
        totals, squares = (np.bincount(own, values, count).tolist() for values in (marks, marks * marks))
        pairs = [None] * count if entrance is None else sum_pairs(groups, count, entrance, later)
        for at, group in enumerate(listed):
            if any(counts[at]):
                group.sums[subject] = Sums(counts[at], totals[at], squares[at], pairs[at])
    return listed
