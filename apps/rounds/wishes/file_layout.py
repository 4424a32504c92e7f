"""Finding the header of a sheet of wishes, and reading its rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from apps.core.messages import BadInput, Message
from apps.core.vietnamese import fold, tidy
from apps.imports.gradebook.cells import read_dates
from apps.sheets import Sheet, cell_name, cell_text

HEADER_ROWS = 30
_RANKED = re.compile(r"\b(?:nguyen vong|nv|wish|choice|uu tien|lua chon)(?: so| thu)? ?(\d{1,2})\b")
_UNRANKED = re.compile(r"\b(nguyen vong|to hop|mon (nang khieu|tu chon|lua chon)|wish|option|elective)\b")
_NOT_THE_STUDENT = re.compile(r"\b(phu huynh|cha|me|bo|giam ho|parent|guardian|giao vien|truong|school)\b")
_GRID_COLUMN = re.compile(r"\[(.+)\]$")
# Tried in this order.
_COLUMNS = {
    "time": re.compile(r"^(dau thoi gian|timestamp|thoi gian|time)\b"),
    "candidate_number": re.compile(r"\b(so bao danh|sbd|candidate)\b"),
    "code": re.compile(r"\b(ma (so )?(hoc sinh|hs)|mahs|mshs|student (code|id))\b|^(ma|ma so|code)$"),
    "birth_date": re.compile(r"\b(ngay (thang nam )?sinh|birth)"),
    "name": re.compile(r"\b(ho (va )?ten|hoten|full name|ten hoc sinh|student name)\b|^(name|student|hoc sinh)$"),
    "family_name": re.compile(r"^ho( (va )?(chu |ten )?(dem|lot))?$"),
    "given_name": re.compile(r"^ten$"),
    "class_name": re.compile(r"^(ten )?(lop|class)\b"),
}


def words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", fold(text)))


def is_nothing(text: str) -> bool:
    """What people write in place of a wish or a score that there is not. An option may still be called so."""
    return words(text) in ("", "khong", "khong chon", "khong co", "none", "0", "na", "n a")


class OptionFinder:
    """Knows an option by its name, by a text that begins with its name, or by its subjects."""

    def __init__(self, spellings: dict[int, Sequence[str]]) -> None:
        """`spellings` are by option id: its name first, then other texts that stand for it."""
        self._exact = {tidy(texts[0]).casefold(): pk for pk, texts in spellings.items()}
        self._keys: dict[str, set[int]] = {}
        for pk, texts in spellings.items():
            for text in texts:
                self._keys.setdefault(self._key(text), set()).add(pk)
        # "2" stands for the one option whose name ends in 2.
        for pk, texts in spellings.items():
            if digits := re.search(r"\d+$", texts[0]):
                self._keys.setdefault(f"#{int(digits[0])}", set()).add(pk)

    def find(self, text: str) -> int | None:
        if text.casefold() in self._exact:
            return self._exact[text.casefold()]
        # A form's choices read like "TH1: Vật lí, Hóa học" or "TH1 (Vật lí, Hóa học)".
        starts = [text[: cut.start()] for cut in re.finditer(r"[:(.]| [-–—]", text[:200])]
        keys = [self._key(each) for each in (text, *reversed(starts))]
        for key in (*keys, *(f"#{int(key)}" for key in keys if key.isdecimal() and len(key) < 4)):
            if found := self._keys.get(key):
                return next(iter(found)) if len(found) == 1 else None
        return None

    @staticmethod
    def _key(text: str) -> str:
        return words(text).replace("to hop", "th").replace(" ", "").replace("y", "i")


class Row(NamedTuple):
    place: str  # for messages: the sheet, if there are several, and the row's number
    code: str
    candidate_number: str
    name: str
    birth_date: str | None
    class_name: str
    time: str | None  # None where the sheet has no times
    wishes: list[int] | Message


@dataclass
class Header:
    row: int
    columns: dict[str, int] = field(default_factory=dict)
    ranks: dict[int, int] = field(default_factory=dict)  # rank by column: its cells name options
    options: dict[int, int] = field(default_factory=dict)  # option id by column: its cells give ranks

    @property
    def is_complete(self) -> bool:
        names_students = self.columns.keys() & {"code", "candidate_number", "name", "given_name"}
        return bool(names_students and (self.ranks or self.options))


def read_rows(sheets: Sequence[Sheet], finder: OptionFinder) -> tuple[list[Row], list[str]]:
    """The rows of every sheet of wishes, and the names of the other sheets that hold anything."""
    visible = [sheet for sheet in sheets if not sheet.hidden and any(map(any, sheet.rows))]
    headers = [_find_header(sheet, finder) for sheet in visible]
    if not any(headers):
        raise BadInput(
            "No wishes were found. The file needs a column for the student's code or name, "
            "and columns headed “Wish 1”, “Wish 2” and so on."
        )
    rows = [
        row
        for sheet, header in zip(visible, headers, strict=True)
        if header
        for row in _read_sheet(sheet, header, finder, f"{sheet.name} · " if len(visible) > 1 else "")
    ]
    return rows, [sheet.name for sheet, header in zip(visible, headers, strict=True) if not header]


def _find_header(sheet: Sheet, finder: OptionFinder) -> Header | None:
    texts = [[cell_text(cell) for cell in cells] for cells in sheet.rows[: HEADER_ROWS + 1]]
    for row, headings in enumerate(texts[:HEADER_ROWS]):
        header = _read_header(row, headings, finder)
        if header.columns and len(header.ranks) + len(header.options) < 2 and row + 1 < len(texts):
            # "Nguyện vọng" may span several columns, with "NV1" or just "1" below it.
            below = texts[row + 1]
            if not any(below[column] for column in header.columns.values()):
                joined = [
                    f"wish {low}" if low.isdecimal() else low or top for top, low in zip(headings, below, strict=True)
                ]
                header = _read_header(row + 1, joined, finder)
        if header.is_complete:
            return header
    return None


def _read_header(row: int, headings: Sequence[str], finder: OptionFinder) -> Header:
    header, unranked = Header(row), []
    for column, heading in enumerate(headings):
        text, in_brackets = words(heading), _GRID_COLUMN.search(heading)
        ranked = _RANKED.search(words(in_brackets[1]) if in_brackets else text)
        option = finder.find(in_brackets[1] if in_brackets else heading) if text and not text.isdecimal() else None
        role = next((role for role, pattern in _COLUMNS.items() if pattern.search(text)), None)
        if option is not None:
            header.options[column] = option
        elif ranked and not text.startswith(("li do", "ly do", "reason")):
            if int(ranked[1]) in header.ranks.values() and headings[column - 1] != heading:
                header.columns["repeated"] = column
            header.ranks[column] = int(ranked[1])
        elif role and not _NOT_THE_STUDENT.search(text):
            header.columns.setdefault(role, column)
        elif _UNRANKED.search(text):
            unranked.append(column)
    if header.ranks:
        header.options = {}
    elif not header.options and len(unranked) == 1:
        header.ranks = {unranked[0]: 1}
    if header.is_complete and "repeated" in header.columns:
        cell = cell_name(row, header.columns["repeated"])
        raise BadInput("The heading in {cell} repeats the number of another wish. Remove one of them.", cell=cell)
    # "Họ và tên" often spans two columns, the second with the given name.
    after_name = header.columns.get("name", len(headings)) + 1
    if after_name < len(headings) and not headings[after_name]:
        header.columns.setdefault("given_name", after_name)
    return header


def _read_sheet(sheet: Sheet, header: Header, finder: OptionFinder, prefix: str) -> Iterator[Row]:
    body = sheet.rows[header.row + 1 :]
    born = read_dates([cells[header.columns["birth_date"]] if "birth_date" in header.columns else "" for cells in body])
    for number, (cells, birth_date) in enumerate(zip(body, born, strict=True), start=header.row + 2):
        found = {role: cell_text(cells[column]) for role, column in header.columns.items()}
        answers = {column: text for column in header.ranks | header.options if (text := cell_text(cells[column]))}
        if answers:
            parts = (found.get("name") or found.get("family_name", ""), found.get("given_name", ""))
            yield Row(
                place=f"{prefix}{number}",
                code=found.get("code", "").lstrip("'"),
                candidate_number=found.get("candidate_number", "").lstrip("'"),
                name=" ".join(parts).strip(),
                birth_date=birth_date if isinstance(birth_date, str) else None,
                class_name=found.get("class_name", ""),
                time=found.get("time"),
                wishes=_read_wishes(answers, header, finder),
            )


def _read_wishes(answers: dict[int, str], header: Header, finder: OptionFinder) -> list[int] | Message:
    ranked: dict[int, int] = {}
    for column, text in answers.items():
        if is_nothing(text) and finder.find(text) is None:
            continue
        if header.ranks:
            rank, option = header.ranks[column], finder.find(text)
            if option is None:
                return Message("“{text}” is not one of the options.", text=text[:80])
        elif digits := re.fullmatch(r"\D*(\d{1,2})", text):
            rank, option = int(digits[1]), header.options[column]
        elif len(answers) == 1:  # a single tick
            rank, option = 1, header.options[column]
        else:
            return Message("“{text}” is not the number of a wish.", text=text[:80])
        if ranked.setdefault(rank, option) != option:
            return Message("Two options are both marked as wish {rank}.", rank=rank)
    return list(dict.fromkeys(option for _, option in sorted(ranked.items())))
