"""A sheet's cells and their addresses."""

from functools import lru_cache
from typing import NamedTuple

from apps.core.vietnamese import tidy

# An empty cell is "". A date is ISO text, and a formula's error is its text, such as "#DIV/0!".
Cell = str | float


class Sheet(NamedTuple):
    name: str  # "" for a text file
    rows: list[list[Cell]]  # of equal length, from A1
    merged: tuple[tuple[int, int, int, int], ...] = ()  # top, left, bottom, right: inclusive, from 0
    hidden: bool = False
    hidden_rows: tuple[int, ...] = ()
    hidden_columns: tuple[int, ...] = ()
    decimals: tuple[tuple[int, int], ...] = ()  # a column, and how many decimals its numbers are shown with
    unsaved_formulas: tuple[tuple[int, int], ...] = ()  # the row and column of each that has no result; it is ""
    cell_counts: tuple[int, ...] = ()  # of each row, where commas separate rows of unequal length
    follows: bool = False  # whether it is in the same workbook as the sheet before it


@lru_cache(maxsize=4096)
def cell_text(cell: Cell) -> str:
    """The cell as a spreadsheet shows it: 12 for 12.0, and tidied text."""
    return tidy(cell.replace("\0", "")) if isinstance(cell, str) else f"{cell:.15g}"


def column_letters(column: int) -> str:
    """A for column 0, AA for 26."""
    before, letter = divmod(column, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + letter)


def column_index(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def cell_name(row: int, column: int) -> str:
    """D4 for row 3 and column 3."""
    return f"{column_letters(column)}{row + 1}"
