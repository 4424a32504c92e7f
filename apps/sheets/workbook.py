"""The process that parses one workbook: bytes on standard input, marshalled sheets or a refusal on standard output."""

import datetime
import io
import json
import marshal
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from python_calamine import CalamineWorkbook, CellError, PasswordError, SheetTypeEnum, SheetVisibleEnum

from apps.core.messages import BadInput
from apps.sheets.appearance import add_appearance
from apps.sheets.grid import Cell, Sheet
from apps.sheets.limits import MEGABYTE, Limits

PLAIN_TYPES = frozenset({str, float, int})
# Given bytes, the parser reports an encrypted file as one of unknown format. An encrypted .xlsx is a compound file with
# a stream of this name, and an encrypted .xls has a FILEPASS record right after its first record.
ENCRYPTED = re.compile(
    "EncryptedPackage\0".encode("utf-16-le") + rb"|\x09\x08\x10\0\0\x06\x05\0.{12}(\x86\0\0\0)?\x2f\0", re.DOTALL
)


def read_workbook(data: bytes, limits: Limits) -> list[Sheet]:
    with _refusing_damage(limits):
        if not data.startswith(b"PK") and ENCRYPTED.search(data):
            raise PasswordError
        is_ods = data.startswith(b"PK") and "content.xml" in _list_archive(data, limits)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    if len(workbook.sheet_names) > limits.sheets:
        raise BadInput("The file has more than {limit} sheets. Split it into smaller files.", limit=limits.sheets)
    sheets: list[Sheet] = []
    row_count = cell_count = 0
    for index, about in enumerate(workbook.sheets_metadata):
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        with _refusing_damage(limits):
            sheet = workbook.get_sheet_by_index(index, load_merged_cells=not is_ods)
            bottom, right = sheet.end or (-1, -1)
            row_count += bottom + 1
            cell_count += (bottom + 1) * (right + 1)
            limits.check_extent(row_count, right + 1, cell_count)
            raw_rows: list[Any] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            merged = () if is_ods else tuple((*start, *end) for start, end in sheet.merged_cell_ranges)
        rows = [row if PLAIN_TYPES.issuperset(map(type, row)) else list(map(_plain, row)) for row in raw_rows]
        is_hidden = about.visible != SheetVisibleEnum.Visible
        sheets.append(Sheet(about.name, rows, merged, is_hidden, follows=bool(sheets)))
    # The parser has the cells. A file too old or too odd for the rest, such as one of Excel 95, goes without.
    with suppress(Exception):
        sheets = add_appearance(data, sheets)
    return sheets


def _list_archive(data: bytes, limits: Limits) -> list[str]:
    # An archive that lies about its sizes meets the cap on memory or time instead.
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > limits.unpacked_bytes:
        raise BadInput(
            "The file unpacks to more than {limit} MB. Split it into smaller files.",
            limit=limits.unpacked_bytes // MEGABYTE,
        )
    names = archive.namelist()
    if not any(name == "content.xml" or "workbook" in name.lower() for name in names):
        raise BadInput("This is not a spreadsheet. Choose an Excel (.xlsx, .xls), OpenDocument (.ods) or CSV file.")
    if "content.xml" in names and b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise PasswordError
    return names


@contextmanager
def _refusing_damage(limits: Limits) -> Iterator[None]:
    try:
        yield
    except BadInput:
        raise
    except PasswordError:
        raise BadInput("The file is protected by a password. Save a copy without the password and use that.") from None
    except BaseException as error:  # A panic in the parser is not an Exception.
        if too_many := re.match(r"Cell limit exceeded \((\d+)", str(error)):
            limits.check_extent(0, 0, int(too_many[1]))
        raise BadInput(
            "The file is damaged, cut off or not a spreadsheet. Open it in Excel, save it again and use that copy."
        ) from None


def _plain(cell: object) -> Cell:
    match cell:
        case bool():
            return str(cell).upper()
        case str() | float() | int():
            return cell
        case CellError():
            return cell.value
        case datetime.datetime() if cell.time() == datetime.time():
            return str(cell.date())
    return str(cell)


def main() -> None:
    answer: Any
    try:
        answer = [tuple(sheet) for sheet in read_workbook(sys.stdin.buffer.read(), Limits(*json.loads(sys.argv[1])))]
    except BadInput as refusal:
        answer = refusal.message.to_json()
    sys.stdout.buffer.write(marshal.dumps(answer))


if __name__ == "__main__":
    main()
