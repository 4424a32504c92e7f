"""Telling a file's format by its content."""

from apps.core.messages import BadInput
from apps.sheets.delimited import decode, read_delimited
from apps.sheets.grid import Sheet
from apps.sheets.limits import LIMITS, Limits

ZIP_SIGNATURE = b"PK\x03\x04"
COMPOUND_FILE_SIGNATURE = b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    return data.startswith((ZIP_SIGNATURE, COMPOUND_FILE_SIGNATURE))


def read_sheets(data: bytes, limits: Limits = LIMITS) -> list[Sheet]:
    """The sheets of an .xlsx, .xls, .ods or delimited text file, or BadInput that says why not."""
    from apps.sheets.watched import read_workbook_watched  # Else it would be half of the parser process's start.

    limits.check_file_size(len(data))
    sheets = read_workbook_watched(data, limits) if is_workbook(data) else [read_delimited(decode(data), limits)]
    if not any(cell != "" for sheet in sheets for row in sheet.rows for cell in row):
        raise BadInput("The file is empty.")
    return sheets
