"""Which columns of a sheet hold wishes, and what each row says."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import NamedTuple

from apps.core.messages import BadInput, Message
from apps.core.vietnamese import words
from apps.imports.gradebook.cells import read_dates
from apps.rounds.wishes.answers import CheckCode
from apps.rounds.wishes.option_names import LONGEST_TEXT, OptionFinder, is_nothing
from apps.sheets import Role, Sheet, cell_name, find_table
from apps.sheets.finding import SAMPLED_ROWS, FoundTable, TableRow
from apps.sheets.vocabulary import NAME_ROLES

ROLES = (Role.TIME, Role.CANDIDATE, Role.CODE, Role.BIRTH_DATE, *NAME_ROLES, Role.CLASS)
_COUNTING = (
    "mot nhat first 1st i, hai nhi second 2nd ii, ba third 3rd iii, bon tu fourth 4th iv, nam fifth 5th, "
    "sau, bay, tam, chin, muoi"
)
_ORDINALS = {word: rank for rank, each in enumerate(_COUNTING.split(","), start=1) for word in each.split()}
_WISH = "nguyen vong|nv|wish|choice|uu tien|lua chon"
# Without "thứ" or "số" before them, most of the ordinals are other words: "nguyện vọng năm học", "tư vấn".
_RANKED = re.compile(
    rf"\b(?:{_WISH})(?: so| thu)? ?(\d{{1,2}})\b"
    rf"|\b(?:{_WISH}) (?:so|thu) ({'|'.join(_ORDINALS)})\b"
    rf"|\b(?:{_WISH}) (mot|nhat|hai|ba|bon|i|ii|iii|iv)\b"
    r"|\b(first|second|third|fourth|fifth|1st|2nd|3rd|[45]th) (?:wish|choice)\b"
)
_UNRANKED = re.compile(r"\b(nguyen vong|nv|to hop|mon (nang khieu|tu chon|lua chon)|wish(es)?|option|elective)\b")
_ABOUT_A_WISH = re.compile(r"(\d{1,2} )?(li do|ly do|vi sao|tai sao|diem|reason|why)\b")


class WishRow(NamedTuple):
    place: str  # for messages: the sheet, if there are several, and the row's number
    code: str
    candidate_number: str
    name: str
    birth_date: str | None
    class_name: str
    time: str
    check_code: CheckCode | None
    wishes: list[int] | Message


class LeftOutColumn(NamedTuple):
    place: str
    heading: str
    names_options: bool  # so it may well hold wishes


@dataclass
class WishFile:
    rows: list[WishRow] = field(default_factory=list)
    left_out: list[LeftOutColumn] = field(default_factory=list)
    unread_sheets: list[str] = field(default_factory=list)


class WishColumns(NamedTuple):
    """A table has one or the other."""

    ranks: dict[int, int]  # the rank of each column whose cells name options
    options: dict[int, int]  # the option id of each column whose cells give ranks


def read_wish_file(sheets: Sequence[Sheet], finder: OptionFinder) -> WishFile:
    visible = [sheet for sheet in sheets if not sheet.hidden and any(map(any, sheet.rows))]
    reader, file = _Reader(finder), WishFile()
    for sheet in visible:
        if table := find_table(sheet, ROLES, reader.is_wanted, is_own=reader.is_own, from_form=True):
            reader.read(table, file, f"{sheet.name} · " if len(visible) > 1 else "")
        else:
            file.unread_sheets.append(sheet.name)
    if len(file.unread_sheets) == len(visible):
        raise BadInput(
            "No wishes were found. The file needs a column for the student's code or name, "
            "and columns headed “Wish 1”, “Wish 2” and so on."
        )
    return file


def read_rank(text: str) -> int | None:
    """The number of the wish that a heading or a cell names."""
    text = words(text[:LONGEST_TEXT])
    if _ABOUT_A_WISH.match(text) or not (found := _RANKED.search(text)):
        return None
    return _ORDINALS.get(number := found[found.lastindex or 0]) or int(number)


def _grid_row(heading: str) -> str:
    """A form's grid exports its columns as "The question [the row]"."""
    return heading[:-1].rpartition("[")[2] if heading.endswith("]") else heading


class _Reader:
    def __init__(self, finder: OptionFinder) -> None:
        # A file repeats a few texts thousands of times.
        self.find, self.find_named, self.is_nothing = cache(finder.find), cache(finder.find_named), cache(is_nothing)

    def is_own(self, heading: str) -> bool:
        return read_rank(_grid_row(heading)) is not None or self.find_named(_grid_row(heading)) is not None

    def is_wanted(self, table: FoundTable) -> bool:
        return table.has(Role.CODE, Role.CANDIDATE, Role.NAME, Role.GIVEN_NAME) and any(self._find_columns(table))

    def read(self, table: FoundTable, file: WishFile, prefix: str) -> None:
        rows, columns = list(table.rows()), self._find_columns(table)
        first_with: dict[int, int] = {}
        for column, rank in columns.ranks.items():
            if table.headings[first_with.setdefault(rank, column)] != table.headings[column]:
                cell = cell_name(table.header.stop - 1, column)
                raise BadInput(
                    "The heading in {cell} repeats the number of another wish. Remove one of them.", cell=cell
                )
        used, check_column = {*table.columns.values(), *columns.ranks, *columns.options}, None
        for column in sorted(set(range(len(table.headings))) - used):
            sample = list(islice(filter(None, (row.text_at(column) for row in rows)), SAMPLED_ROWS))
            if any(map(CheckCode.read, sample)):
                check_column = column
            elif sample:
                place, heading = cell_name(table.header.stop - 1, column), " ".join(table.headings[column])
                names_options = any(self.find_named(text) is not None for text in sample if not text.isdecimal())
                file.left_out.append(LeftOutColumn(prefix + place, heading[:100], names_options))
        file.rows += self._read_rows(table, rows, columns, check_column, prefix)

    def _find_columns(self, table: FoundTable) -> WishColumns:
        ranks, options, unranked = {}, {}, []
        for column, stack in enumerate(table.headings):
            if not stack or column in table.columns.values():
                continue
            heading = _grid_row(stack[-1])
            is_about_wishes = any(_UNRANKED.search(words(text[:LONGEST_TEXT])) for text in stack)
            # "Nguyện vọng" may span several columns, with just "1" below it.
            is_numbered = is_about_wishes and heading.isdecimal() and len(heading) < 3
            rank, option = int(heading) if is_numbered else read_rank(heading), self.find_named(heading)
            if rank is not None and option is not None:  # The options are themselves called like wishes.
                is_of_ranks = all(row.text_at(column)[:9].isdecimal() for row in table.rows() if row.text_at(column))
                rank = None if is_of_ranks and not is_numbered else rank
            if rank is not None:
                ranks[column] = rank
            elif option is not None:
                options[column] = option
            elif is_about_wishes and not _ABOUT_A_WISH.match(words(heading[:LONGEST_TEXT])):
                unranked.append(column)
        if not ranks and not options and len(unranked) == 1:
            ranks = {unranked[0]: 1}
        return WishColumns(ranks, {} if ranks else options)

    def _read_rows(
        self, table: FoundTable, rows: Sequence[TableRow], columns: WishColumns, check_column: int | None, prefix: str
    ) -> Iterator[WishRow]:
        born = table.columns.get(Role.BIRTH_DATE)
        dates = read_dates(["" if born is None else table.sheet.rows[row.index][born] for row in rows])
        for row, birth_date in zip(rows, dates, strict=True):
            if answers := {column: text for column in columns.ranks | columns.options if (text := row.text_at(column))}:
                yield WishRow(
                    place=f"{prefix}{row.index + 1}",
                    code=row.text(Role.CODE).lstrip("'"),
                    candidate_number=row.text(Role.CANDIDATE).lstrip("'"),
                    name=row.full_name[:LONGEST_TEXT],
                    birth_date=birth_date if isinstance(birth_date, str) else None,
                    class_name=row.text(Role.CLASS)[:LONGEST_TEXT],
                    time=row.text(Role.TIME)[:LONGEST_TEXT],
                    check_code=None if check_column is None else CheckCode.read(row.text_at(check_column)),
                    wishes=self._read_wishes(answers, columns),
                )

    def _read_wishes(self, answers: dict[int, str], columns: WishColumns) -> list[int] | Message:
        given = {column: text for column, text in answers.items() if not self.is_nothing(text) or self.find(text)}
        ranked: dict[int, int] = {}
        for column, text in given.items():
            if columns.ranks:
                rank, option = columns.ranks[column], self.find(text)
                if option is None:
                    return Message("“{text}” is not one of the options.", text=text[:80])
            elif number := int(text) if text.isdecimal() and len(text) < 3 else read_rank(text):
                rank, option = number, columns.options[column]
            elif len(given) == 1 and words(text[:LONGEST_TEXT]) in ("", "x", "v", "co", "chon", "yes", "true"):
                rank, option = 1, columns.options[column]
            else:
                return Message("“{text}” is not the number of a wish.", text=text[:80])
            if ranked.setdefault(rank, option) != option:
                return Message("Two options are both marked as wish {rank}.", rank=rank)
        return list(dict.fromkeys(option for _, option in sorted(ranked.items())))
