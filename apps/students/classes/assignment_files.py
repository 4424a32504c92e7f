"""Reading teaching assignments from a spreadsheet.

Two layouts are usual. One has a row per teacher, with their subject, classes and homeroom, or with all of it in a cell
such as "Toán (9A1, 9A2); Tin (6A1)". The other is a grid of teachers: a row per class and a column per subject.
"""

import re
from collections import defaultdict
from typing import NamedTuple

from apps.core.messages import BadInput, Message
from apps.core.vietnamese import name_order, squeeze
from apps.sheets import FoundTable, Limits, Role, Sheet, TableRow, find_table
from apps.sheets.limits import MEGABYTE
from apps.sheets.vocabulary import find_role
from apps.students.classes.assignments import HOMEROOM, Duty, Staffing
from apps.students.classes.names import class_key, spell_out_classes
from apps.students.subjects.aliases import find_subject
from apps.students.subjects.editing import subject_index

# The largest schools have a few thousand assignments.
LIMITS = Limits(
    file_bytes=5 * MEGABYTE,
    unpacked_bytes=50 * MEGABYTE,
    rows=20_000,
    cells=500_000,
    memory_bytes=400 * MEGABYTE,
    seconds=20,
)
LONGEST_CELL = 1000
TEACHER_ROLES = (Role.USERNAME, Role.TEACHER, Role.NAME)
CLASS_ROLES = (Role.TAUGHT_CLASSES, Role.CLASS)
ROLES = (Role.HOMEROOM, *TEACHER_ROLES, *CLASS_ROLES, Role.SUBJECT)
SEPARATORS = re.compile(r"[,;+():]")
NOTHING = re.compile(r"[-–—.\s]*")


class UnclearCell(NamedTuple):
    place: str
    message: Message


class FilledCell(NamedTuple):
    place: str
    text: str


NOWHERE = FilledCell("", "")


class FileAssignments:
    """What a file assigns. Whatever cannot be told for certain is left out, and listed in `problems`."""

    def __init__(self, staffing: Staffing, sheets: list[Sheet]) -> None:
        self.duties: set[Duty] = set()
        self.problems: dict[str, UnclearCell] = {}  # by their words, so that each is told once
        self._subjects = subject_index(staffing.school)
        self._classes = {class_key(each.name): each.pk for each in staffing.classes.values()}
        self._usernames = {person.username: person.pk for person in staffing.staff.values()}
        self._exact, self._loose = defaultdict(list), defaultdict(list)
        for person in staffing.staff.values():
            self._exact[name_order(person.full_name)].append(person.pk)
            self._loose[squeeze(person.full_name)].append(person.pk)
        unread = [sheet for sheet in sheets if sheet.hidden or not self._read_sheet(sheet)]
        if len(unread) == len(sheets):
            raise BadInput(
                "No table of assignments was found. It needs columns headed Teacher, Subject and Class, "
                "or a column of classes and one for each subject."
            )
        for sheet in unread:
            if sheet.rows:
                self._note(FilledCell(sheet.name, ""), Message("This sheet is hidden or has no table of assignments."))

    def _read_sheet(self, sheet: Sheet) -> bool:
        if table := find_table(sheet, ROLES, lambda it: it.has(*TEACHER_ROLES) and it.has(*CLASS_ROLES, Role.HOMEROOM)):
            self._read_teachers(table)
        elif table := find_table(sheet, ROLES, lambda it: it.has(*CLASS_ROLES) and self._subject_columns(it)):
            self._read_classes(table)
        return table is not None

    def _subject_columns(self, table: FoundTable) -> dict[int, str]:
        named = {
            column: find_subject(stack[-1], self._subjects) for column, stack in enumerate(table.headings) if stack
        }
        homeroom = {table.columns[Role.HOMEROOM]: HOMEROOM} if table.has(Role.HOMEROOM) else {}
        return {column: subject for column, subject in named.items() if subject} | homeroom

    def _read_teachers(self, table: FoundTable) -> None:
        for row in table.rows():
            taught, homeroom = _cell_under(row, *CLASS_ROLES), _cell_under(row, Role.HOMEROOM)
            if not (taught.text or homeroom.text):
                continue
            named, said = _cell_under(row, *TEACHER_ROLES), _cell_under(row, Role.SUBJECT)
            if not named.text:
                self._note(taught if taught.text else homeroom, Message("This row names no teacher."))
            elif teacher := self._teacher(named):
                self._add(teacher, homeroom, HOMEROOM)
                subject = find_subject(said.text, self._subjects)
                if said.text and not subject:
                    message = Message("“{text}” is not a subject of this school.", text=said.text[:40])
                    self._note(said, message)
                self._add(teacher, taught, subject)

    def _read_classes(self, table: FoundTable) -> None:
        subjects = self._subject_columns(table)
        for row in table.rows():
            taught = _cell_under(row, *CLASS_ROLES)
            for column, subject in subjects.items() if taught.text else ():
                teachers = _cell_at(row, column)
                for name in _pieces(teachers.text):
                    if teacher := self._teacher(FilledCell(teachers.place, name)):
                        self._add(teacher, taught, subject)

    def _add(self, teacher: int, cell: FilledCell, subject: str | None) -> None:
        """A subject named in the cell holds for the classes after it."""
        is_homeroom_cell = subject == HOMEROOM
        for piece in _pieces(spell_out_classes(cell.text)):
            for token in self._tokens(piece):
                if class_id := self._classes.get(class_key(token)):
                    if subject is None:
                        self._note(cell, Message("It is not clear which subject is taught in {name}.", name=token))
                    else:
                        self.duties.add(Duty(teacher, class_id, subject))
                elif find_role(token, (Role.HOMEROOM,)) or (is_homeroom_cell and squeeze(token) == "cn"):
                    subject = HOMEROOM
                elif squeeze(token) == "cn":
                    subject = None
                    self._note(cell, Message("“CN” may mean homeroom or technology. Write it in full."))
                elif found := find_subject(token, self._subjects):
                    subject = found
                elif token[0].isdigit():
                    self._note(cell, Message("There is no class {name} in this year.", name=token[:40]))
                else:
                    subject = None
                    self._note(cell, Message("“{text}” is not a subject of this school.", text=token[:40]))

    def _tokens(self, piece: str) -> list[str]:
        """The piece whole if it is a known name, or else cut before each class: "Toán 9A1 9A2"."""
        if class_key(piece) in self._classes or find_subject(piece, self._subjects):
            return [piece]
        return [token for token in re.split(r"(?i)(?:^|\s)(?:l[ớo]p\s)?(?=\d+\D)", piece) if token]

    def _teacher(self, cell: FilledCell) -> int | None:
        if by_username := self._usernames.get(cell.text.lower()):
            return by_username
        # Names that differ in an accent are different people, so accents are ignored only where none was typed.
        found = self._exact[name_order(cell.text)] or (self._loose[squeeze(cell.text)] if cell.text.isascii() else [])
        if len(found) == 1:
            return found[0]
        if found:
            self._note(cell, Message("Several teachers are called {name}. Write the username.", name=cell.text))
        else:
            self._note(cell, Message("{name} has no account. Invite them, or check the spelling.", name=cell.text[:60]))
        return None

    def _note(self, cell: FilledCell, message: Message) -> None:
        self.problems.setdefault(f"{cell.place} {message}", UnclearCell(cell.place, message))


def _cell_at(row: TableRow, column: int) -> FilledCell:
    sheet, text = row.table.sheet.name, row.text_at(column, line_break="; ")[:LONGEST_CELL]
    return FilledCell(f"{sheet}!" * bool(sheet) + row.cell_name(column), "" if NOTHING.fullmatch(text) else text)


def _cell_under(row: TableRow, *roles: Role) -> FilledCell:
    """The first filled cell under any of them."""
    cells = (_cell_at(row, row.table.columns[role]) for role in roles if row.table.has(role))
    return next((cell for cell in cells if cell.text), NOWHERE)


def _pieces(text: str) -> list[str]:
    return [piece.strip(" .") for piece in SEPARATORS.split(text) if not NOTHING.fullmatch(piece)]
