"""Excel downloads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from io import BytesIO
from itertools import zip_longest
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.workbook.child import INVALID_TITLE_REGEX
from openpyxl.worksheet.page import PrintPageSetup

from apps.core.vietnamese import tidy

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
A4 = 9  # as Excel numbers sizes of paper
LONGEST_SHEET_TITLE = 28  # Excel takes 31 characters, and openpyxl numbers repeated titles.
_UNSAFE_IN_FILE_NAMES = dict.fromkeys([*range(32), *map(ord, '\\/:*?"<>|')], " ")


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Iterable[Sequence[Any]]


def write_workbook(tables: Iterable[Table]) -> bytes:
    """A sheet per table, in which text is never taken for a formula."""
    book = Workbook(write_only=True)
    for table in tables:
        title = INVALID_TITLE_REGEX.sub(" ", ILLEGAL_CHARACTERS_RE.sub("", tidy(str(table.title))))
        sheet = book.create_sheet(title[:LONGEST_SHEET_TITLE].strip("' ") or "Sheet")
        header, rows = [str(heading) for heading in table.header], list(table.rows)
        sheet.freeze_panes, sheet.print_title_rows = "A2", "1:1"
        sheet.sheet_properties.pageSetUpPr.fitToPage = True
        sheet.page_setup = PrintPageSetup(orientation="landscape", paperSize=A4, fitToHeight=0)
        for number, column in enumerate(zip_longest(header, *rows[:100]), start=1):
            width = max(len(str(value or "")) for value in column) + 3
            sheet.column_dimensions[get_column_letter(number)].width = min(max(width, 8), 70)
        sheet.append([_heading(sheet, text) for text in header])
        for row in rows:
            sheet.append([_cell(sheet, value) for value in row])
    file = BytesIO()
    book.save(file)
    return file.getvalue()


def download(content: bytes | str, file_name: str, content_type: str) -> HttpResponse:
    name = tidy(file_name.translate(_UNSAFE_IN_FILE_NAMES))
    return HttpResponse(
        content, content_type=content_type, headers={"Content-Disposition": content_disposition_header(True, name)}
    )


def wants_workbook(request: HttpRequest) -> bool:
    """Whether a page that also comes as an Excel file is asked for as one."""
    return request.GET.get("format") == "xlsx"


def download_workbook(name: str, *tables: Table) -> HttpResponse:
    return download(write_workbook(tables), f"{name}.xlsx", XLSX)


def _cell(sheet: Any, value: Any) -> Any:
    if isinstance(value, date):
        cell = WriteOnlyCell(sheet)
        cell.value, cell.number_format = value, "dd/mm/yyyy hh:mm:ss" if isinstance(value, datetime) else "dd/mm/yyyy"
        return cell
    if not isinstance(value, str):
        return value
    text = ILLEGAL_CHARACTERS_RE.sub("", value)
    return _text_cell(sheet, text) if text.startswith(("=", "#")) else text


def _text_cell(sheet: Any, text: str) -> Any:
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"
    cell.quotePrefix = text.startswith("=")
    return cell


def _heading(sheet: Any, text: str) -> Any:
    cell = _text_cell(sheet, ILLEGAL_CHARACTERS_RE.sub("", text))
    cell.font = Font(name="Calibri", size=11, bold=True)
    cell.fill = PatternFill("solid", fgColor="E3F1EF")
    return cell
