"""Reading teaching assignments from a spreadsheet.

Two layouts are usual. One has a row per teacher, with their subject, classes and homeroom, or with all of it in a cell
such as "Toán (9A1, 9A2); Tin (6A1)". The other is a grid of teachers: a row per class and a column per subject.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from apps.core.messages import BadInput, Message
from apps.sheets import Limits, Sheet, cell_name, cell_text, read_sheets
from apps.sheets.limits import MEGABYTE
from apps.students.classes.assignments import HOMEROOM, Duty, Roster
from apps.students.classes.editing import class_key
from apps.students.subjects.aliases import find_subject, squeeze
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
HEADER_ROWS = 30
LONGEST_CELL = 1000
HEADINGS = {
    "username": re.compile("tendangnhap|taikhoan|username"),
    "homeroom": re.compile("(lop|gv|giaovien)?chunhiem(lop)?|gvcn|lopcn|homeroom(class|teacher)?"),
    "teacher": re.compile("(hoten|ten)?(giaovien|gv)(bomon|giangday)?|hoten|teacher|(full)?name"),
    "subject": re.compile("(ten|bo)?mon(hoc|day|giangday)?|subjects?"),
    "classes": re.compile("(cac|ten|day)?lop(hoc|day|giangday)?|class(es)?|phancong(chuyenmon|giangday)?"),
}
SEPARATORS = re.compile(r"[,;+():]")
NOTHING = re.compile(r"[-–—.\s]*")


class Problem(NamedTuple):
    place: str
    message: Message


class Spot(NamedTuple):
    place: str
    text: str


NOWHERE = Spot("", "")


class Reading:
    """What a file assigns. Whatever cannot be told for certain is left out, and listed in `problems`."""

    def __init__(self, roster: Roster, data: bytes) -> None:
        self.duties: set[Duty] = set()
        self.problems: dict[str, Problem] = {}  # by their words, so that each is told once
        self._subjects = subject_index(roster.school)
        self._classes = {class_key(each.name): each.pk for each in roster.classes.values()}
        self._usernames = {person.username: person.pk for person in roster.staff.values()}
        self._exact, self._loose = defaultdict(list), defaultdict(list)
        for person in roster.staff.values():
            self._exact[person.full_name.casefold()].append(person.pk)
            self._loose[squeeze(person.full_name)].append(person.pk)
        sheets = read_sheets(data, LIMITS)
        unread = [sheet for sheet in sheets if sheet.hidden or not self._read_sheet(sheet)]
        if len(unread) == len(sheets):
            raise BadInput(
                "No table of assignments was found. It needs columns headed Teacher, Subject and Class, "
                "or a column of classes and one for each subject."
            )
        for sheet in unread:
            if sheet.rows:
                self._note(Spot(sheet.name, ""), Message("This sheet is hidden or has no table of assignments."))

    def _read_sheet(self, sheet: Sheet) -> bool:
        rows = _spots(sheet)
        for _number, header in zip(range(HEADER_ROWS), rows, strict=False):
            columns = _find_columns(header)
            subjects = {
                column: key for column, spot in enumerate(header) if (key := find_subject(spot.text, self._subjects))
            }
            if columns.keys() & {"teacher", "username"} and columns.keys() & {"classes", "homeroom"}:
                self._read_teachers(rows, columns)
                return True
            if "classes" in columns and (subjects or "homeroom" in columns):
                if "homeroom" in columns:
                    subjects[columns["homeroom"]] = HOMEROOM
                self._read_classes(rows, columns["classes"], subjects)
                return True
        return False

    def _read_teachers(self, rows: Iterator[list[Spot]], columns: dict[str, int]) -> None:
        for row in rows:
            cells = defaultdict(lambda: NOWHERE, {role: row[column] for role, column in columns.items()})
            taught, homeroom = cells["classes"], cells["homeroom"]
            if not (taught.text or homeroom.text):
                continue
            named = cells["username"] if cells["username"].text else cells["teacher"]
            if not named.text:
                self._note(taught if taught.text else homeroom, Message("This row names no teacher."))
            elif teacher := self._teacher(named):
                self._add(teacher, homeroom, HOMEROOM)
                subject = find_subject(cells["subject"].text, self._subjects)
                if cells["subject"].text and not subject:
                    message = Message("“{text}” is not a subject of this school.", text=cells["subject"].text[:40])
                    self._note(cells["subject"], message)
                self._add(teacher, taught, subject)

    def _read_classes(self, rows: Iterator[list[Spot]], class_column: int, subjects: dict[int, str]) -> None:
        for row in rows:
            for column, subject in subjects.items():
                for name in _pieces(row[column].text) if row[class_column].text else ():
                    if teacher := self._teacher(Spot(row[column].place, name)):
                        self._add(teacher, row[class_column], subject)

    def _add(self, teacher: int, spot: Spot, subject: str | None) -> None:
        """A subject named in the cell holds for the classes after it."""
        for piece in _pieces(spot.text):
            for token in self._tokens(piece):
                if class_id := self._classes.get(class_key(token)):
                    if subject is None:
                        self._note(spot, Message("It is not clear which subject is taught in {name}.", name=token))
                    else:
                        self.duties.add(Duty(teacher, class_id, subject))
                elif HEADINGS["homeroom"].fullmatch(squeeze(token)):
                    subject = HOMEROOM
                elif squeeze(token) == "cn":
                    subject = None
                    self._note(spot, Message("“CN” may mean homeroom or technology. Write it in full."))
                elif found := find_subject(token, self._subjects):
                    subject = found
                elif token[0].isdigit():
                    self._note(spot, Message("There is no class {name} in this year.", name=token[:40]))
                else:
                    subject = None
                    self._note(spot, Message("“{text}” is not a subject of this school.", text=token[:40]))

    def _tokens(self, piece: str) -> list[str]:
        """The piece whole if it is a known name, or else cut before each class: "Toán 9A1 9A2"."""
        if class_key(piece) in self._classes or find_subject(piece, self._subjects):
            return [piece]
        return [token for token in re.split(r"(?i)(?:^|\s)(?:l[ớo]p\s)?(?=\d+\D)", piece) if token]

    def _teacher(self, spot: Spot) -> int | None:
        if by_username := self._usernames.get(spot.text.lower()):
            return by_username
        # Names that differ in an accent are different people, so accents are ignored only where none was typed.
        found = self._exact[spot.text.casefold()] or (self._loose[squeeze(spot.text)] if spot.text.isascii() else [])
        if len(found) == 1:
            return found[0]
        if found:
            self._note(spot, Message("Several teachers are called {name}. Write the username.", name=spot.text))
        else:
            self._note(spot, Message("{name} has no account. Invite them, or check the spelling.", name=spot.text[:60]))
        return None

    def _note(self, spot: Spot, message: Message) -> None:
        self.problems.setdefault(f"{spot.place} {message}", Problem(spot.place, message))


def _spots(sheet: Sheet) -> Iterator[list[Spot]]:
    """The rows, with a cell that is merged downwards repeated in each of its rows."""
    above = {
        (row, left): top
        for top, left, bottom, _ in sheet.merged
        for row in range(top, min(bottom + 1, len(sheet.rows)))
    }
    prefix = f"{sheet.name}!" if sheet.name else ""
    for number, row in enumerate(sheet.rows):
        spots = []
        for column in range(len(row)):
            source = above.get((number, column), number)
            cell = sheet.rows[source][column]
            text = cell_text(cell.strip().replace("\n", "; ") if isinstance(cell, str) else cell)[:LONGEST_CELL]
            spots.append(Spot(prefix + cell_name(source, column), "" if NOTHING.fullmatch(text) else text))
        yield spots


def _find_columns(header: list[Spot]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for column, spot in enumerate(header):
        if role := next((role for role, pattern in HEADINGS.items() if pattern.fullmatch(squeeze(spot.text))), None):
            columns.setdefault(role, column)
    return columns


def _pieces(text: str) -> list[str]:
    return [piece.strip(" .") for piece in SEPARATORS.split(text) if not NOTHING.fullmatch(piece)]
