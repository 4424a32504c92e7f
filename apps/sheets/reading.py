"""Reading a file as sheets or as a data frame. Its format is told by its content."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from apps.core.messages import BadInput
from apps.sheets.delimited import decode, read_delimited
from apps.sheets.grid import Sheet
from apps.sheets.limits import LIMITS, Limits

if TYPE_CHECKING:
    from pandas import DataFrame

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


def read_frame(data: bytes, *, text: Collection[str] | bool = (), limits: Limits | None = None) -> "DataFrame":
    """A plain table with one header row; of a workbook, the largest visible sheet.

    A column of numbers is numeric, and any other is text as typed. Only an empty cell is missing. `text` names the
    columns to keep as text (in any letter case), or is True for all. The index is each row's number in the file, for
    use in messages. Without `limits` a text file may be of any size; past them, it is refused before it is parsed.
    """
    from apps.sheets.table import read_table  # pandas is slow to load.

    return read_table(data, text, limits)
