"""Excel downloads."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from io import BytesIO
from itertools import count, zip_longest
from typing import Any

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from rustpy_xlsxwriter import Format, write_worksheets

from apps.vietnamese import tidy

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
LONGEST_SHEET_TITLE = 28  # Excel takes 31 characters, and repeated titles are numbered.
LONGEST_TEXT = 32_767
ROWS_MEASURED = 100
DATE_FORMATS: dict[type, str] = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm"}
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_UNSAFE_IN_SHEET_TITLES = dict.fromkeys(map(ord, "\\/:*?[]"), " ")
_UNSAFE_IN_FILE_NAMES = dict.fromkeys([*range(32), *map(ord, '\\/:*?"<>|')], " ")


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Iterable[Sequence[Any]]


def write_workbook(tables: Iterable[Table]) -> bytes:
    """A sheet per table, in which text is never taken for a formula."""
    sheets: dict[str, list[_Column]] = {}
    for table in tables:
        # The writer finds the headings in the first row, so an empty table has a blank one.
        columns = zip_longest(table.header, *(list(table.rows) or [[]]))
        sheets[_sheet_title(str(table.title), taken=sheets)] = [_Column(*column) for column in columns]
    write_worksheets(
        [(title, _records(columns)) for title, columns in sheets.items()],
        file := BytesIO(),
        freeze_panes={title: {"row": 1} for title in sheets},
        header_format=dict.fromkeys(sheets, Format().set_bold().set_background_color("#E3F1EF")),
        column_widths={title: [column.width for column in columns] for title, columns in sheets.items()},
        column_formats={title: [column.format for column in columns] for title, columns in sheets.items()},
    )
    return file.getvalue()


def download(content: bytes | str, file_name: str, content_type: str) -> HttpResponse:
    name = tidy(file_name.translate(_UNSAFE_IN_FILE_NAMES))
    return HttpResponse(
        content, content_type=content_type, headers={"Content-Disposition": content_disposition_header(True, name)}
    )


def download_workbook(name: str, *tables: Table) -> HttpResponse:
    return download(write_workbook(tables), f"{name}.xlsx", XLSX)


class _Heading(str):
    """Equal only to itself: the writer takes each row as a dict, and two columns may have the same heading."""

    __eq__, __hash__ = object.__eq__, object.__hash__


class _Column:
    def __init__(self, heading: object, *values: Any) -> None:
        self.heading = _Heading(_clean(str(heading or "")))
        kinds = set(map(type, values)) - {type(None)}
        if len(kinds) > 1:
            # The writer has one format for a column, and would show the numbers among dates as dates too.
            values = tuple(str(value) if isinstance(value, date) else value for value in values)
        self.values = [_clean(value) if isinstance(value, str) else value for value in values]
        longest = max(len(str(value or "")) for value in [self.heading, *self.values[:ROWS_MEASURED]])
        self.width = float(min(max(longest + 3, 8), 70))
        self.format = Format()
        if len(kinds) == 1 and (pattern := DATE_FORMATS.get(kinds.pop())):
            self.format = self.format.set_num_format(pattern)
        elif any(isinstance(value, str) and value.startswith("=") for value in self.values):
            # So that the cell stays text even when someone edits it.
            self.format = self.format.set_quote_prefix()


def _records(columns: Sequence[_Column]) -> Iterable[dict[str, Any]]:
    headings = [column.heading for column in columns]
    return (dict(zip(headings, row, strict=True)) for row in zip(*(column.values for column in columns), strict=True))


def _clean(text: str) -> str:
    return _CONTROLS.sub("", text)[:LONGEST_TEXT]


def _sheet_title(text: str, taken: Collection[str]) -> str:
    title = tidy(_clean(text)).translate(_UNSAFE_IN_SHEET_TITLES)[:LONGEST_SHEET_TITLE].strip("' ") or "Sheet"
    used = {each.lower() for each in taken}
    return next(each for number in count() if (each := f"{title}{number or ''}").lower() not in used)
