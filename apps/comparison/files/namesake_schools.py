"""Reading an exam list in which two schools may have one name, as a province's many “THCS Lê Lợi” do."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from apps.comparison.marks.small_groups import FEWEST
from apps.core.vietnamese import squeeze
from apps.imports.gradebook.parts import Corrections, Gradebook, Record
from apps.imports.gradebook.workbook import read_gradebook
from apps.schools.school_names import code_key, name_key
from apps.sheets import Role, Sheet, cell_text
from apps.sheets.vocabulary import find_role

MOST_NAMES_SHARED = 0.25
_PRIORITY = re.compile(r"(kv|khuvuc)[123](nt)?$")  # A candidate's priority area, and no school's.

Place = tuple[list[Any], Sequence[Record], int, int]  # a table's rows and records, and its columns of name and tag


def read_list(sheets: Sequence[Sheet], corrections: Corrections) -> Gradebook:
    """Where a code, or else an area, tells such schools apart, it is written after their name in `sheets`."""
    book = read_gradebook(sheets, corrections)
    return read_gradebook(sheets, corrections) if _part_namesakes(sheets, book) else book


def read_tags(sheets: Sequence[Sheet], book: Gradebook) -> dict[str, str]:
    """Each name's commonest code or area, since a list may hold only one of two namesakes."""
    counted = _count_tags(_find_places(sheets, book))
    return {name: cell_text(cell) for (name, cell), _ in reversed(counted.most_common())}


def _find_places(sheets: Sequence[Sheet], book: Gradebook) -> list[Place]:
    has_codes = any(find_role(each.header, (Role.SCHOOL_CODE,)) for table in book.tables for each in table.columns)
    role = Role.SCHOOL_CODE if has_codes else Role.AREA
    return [
        (sheets[table.sheet].rows, table.records, school.index, column.index)
        for table in book.tables
        for school in table.columns_of(Role.SCHOOL)
        for column in [each for each in table.columns if each is not school and find_role(each.header, (role,))][:1]
    ]


def _count_tags(places: list[Place]) -> Counter[tuple[str, Any]]:
    return Counter((each.school, rows[each.row][at]) for rows, own, _, at in places for each in own if each.school)


def _part_namesakes(sheets: Sequence[Sheet], book: Gradebook) -> bool:
    places = _find_places(sheets, book)
    counted = _count_tags(places)
    tags: defaultdict[str, set[str]] = defaultdict(set)
    for (name, cell), students in counted.items():
        if students >= FEWEST and (tag := code_key(squeeze(cell_text(cell)))) and not _PRIORITY.match(tag):
            tags[name_key(name)].add(tag)
    shared = {key for key, own in tags.items() if len(own) > 1}
    # A column that varies within many schools says where each student lives, or came from.
    if not 0 < len(shared) <= max(1, MOST_NAMES_SHARED * len(tags)):
        return False
    names = {name for name, _ in counted if name_key(name) in shared}
    for rows, records, name_at, at in places:
        for record in records:
            if record.school in names:
                row, tag = list(rows[record.row]), cell_text(rows[record.row][at])
                row[name_at] = f"{record.school} ({tag})" if tag else str(record.school)
                rows[record.row] = row
    return True
