"""The entry to `apps.sheets.table`, which is imported only when called because pandas is slow to load."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from apps.sheets.limits import Limits

if TYPE_CHECKING:
    from pandas import DataFrame


def read_frame(data: bytes, *, text: Collection[str] | bool = (), limits: Limits | None = None) -> "DataFrame":
    """A plain table with one header row; of a workbook, the largest visible sheet.

    A column of numbers is numeric, and any other is text as typed. Only an empty cell is missing. `text` names the
    columns to keep as text (in any letter case), or is True for all. The index is each row's number in the file, for
    use in messages. Without `limits` a text file may be of any size; past them, it is refused before it is parsed.
    """
    from apps.sheets.table import read_table

    return read_table(data, text, limits)
