"""Reading an exam list in which two schools may have one name, as a province's many “THCS Lê Lợi” do."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from apps.comparison.marks.small_groups import FEWEST
from apps.core.messages import Message
from apps.core.vietnamese import squeeze
from apps.imports.gradebook.parts import Corrections, Gradebook, Question, Record, SheetProblem
from apps.imports.gradebook.workbook import read_gradebook
from apps.schools.school_names import code_key, name_key
from apps.sheets import Role, Sheet, cell_text
from apps.sheets.vocabulary import find_role

MOST_NAMES_SHARED = 0.25
NAMES_SHOWN = 3
QUESTION, SCHOOLS, STUDENTS = "namesakes", "schools", "students"
_PRIORITY = re.compile(r"(kv|khuvuc)[123](nt)?$")  # A candidate's priority area, and no school's.

Place = tuple[list[Any], Sequence[Record], int, int]  # a table's rows and records, and its columns of name and tag


def read_list(sheets: Sequence[Sheet], corrections: Corrections) -> Gradebook:
    """Where a code, or else an area, tells such schools apart, it is written after their name in `sheets`."""
    book = read_gradebook(sheets, corrections)
    places = _find_places(sheets, book)
    names, is_sure = _find_namesakes(places, has_codes=_has_codes(book))
    answer = corrections.answers.get(QUESTION, SCHOOLS if is_sure else None)
    if names and answer is None:
        book.questions.append(_ask(names))
    if not names or answer != SCHOOLS:
        return book
    _write_tags(places, names)
    return read_gradebook(sheets, corrections)


def read_tags(sheets: Sequence[Sheet], book: Gradebook) -> dict[str, str]:
    """Each name's commonest code or area, since a list may hold only one of two namesakes."""
    counted = _count_tags(_find_places(sheets, book))
    return {name: cell_text(cell) for (name, cell), _ in reversed(counted.most_common())}


def _has_codes(book: Gradebook) -> bool:
    return any(find_role(each.header, (Role.SCHOOL_CODE,)) for table in book.tables for each in table.columns)


def _find_places(sheets: Sequence[Sheet], book: Gradebook) -> list[Place]:
    role = Role.SCHOOL_CODE if _has_codes(book) else Role.AREA
    return [
        (sheets[table.sheet].rows, table.records, school.index, column.index)
        for table in book.tables
        for school in table.columns_of(Role.SCHOOL)
        for column in [each for each in table.columns if each is not school and find_role(each.header, (role,))][:1]
    ]


def _count_tags(places: list[Place]) -> Counter[tuple[str, Any]]:
    return Counter((each.school, rows[each.row][at]) for rows, own, _, at in places for each in own if each.school)


def _find_namesakes(places: list[Place], *, has_codes: bool) -> tuple[dict[str, list[str]], bool]:
    """The spellings that may each be of several schools, with their tags; and whether they surely are."""
    counted = Counter[tuple[str, str]]()
    spellings, written = set(), {}
    for (name, cell), students in _count_tags(places).items():
        spellings.add(name)
        if (tag := code_key(squeeze(cell_text(cell)))) and not _PRIORITY.match(tag):
            counted[name_key(name), tag] += students
            written[tag] = cell_text(cell)
    tags: defaultdict[str, list[str]] = defaultdict(list)
    for (key, tag), students in counted.items():
        if students >= FEWEST:
            tags[key].append(written[tag])
    shared = {key for key, own in tags.items() if len(own) > 1}
    # A column that varies within most schools says where each student lives, or came from.
    if len(shared) > max(NAMES_SHOWN, len(tags) / 2):
        return {}, False
    names = {name: tags[name_key(name)] for name in sorted(spellings) if name_key(name) in shared}
    return names, has_codes and len(shared) <= max(1, MOST_NAMES_SHARED * len(tags))


def _ask(names: dict[str, list[str]]) -> Question:
    each_once = {name_key(name): f"{name} ({', '.join(tags[:NAMES_SHOWN])})" for name, tags in names.items()}
    examples = "; ".join(list(each_once.values())[:NAMES_SHOWN])
    text = Message("One school's name has several areas or codes: {examples}. What do they say?", examples=examples)
    options = {
        SCHOOLS: Message("Different schools of one name"),
        STUDENTS: Message("Where one school's students live or came from"),
    }
    return Question(QUESTION, text, options, example=SheetProblem("error", text))


def _write_tags(places: list[Place], names: dict[str, list[str]]) -> None:
    for rows, records, name_at, at in places:
        for record in records:
            if record.school in names:
                row, tag = list(rows[record.row]), cell_text(rows[record.row][at])
                row[name_at] = f"{record.school} ({tag})" if tag else str(record.school)
                rows[record.row] = row
