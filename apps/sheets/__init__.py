"""Spreadsheet files as grids of cells or as tables. It is safe to pass these functions any bytes."""

from apps.sheets.finding import FoundTable, TableRow, find_table
from apps.sheets.grid import Cell, Sheet, cell_name, cell_text, column_letters
from apps.sheets.limits import LIMITS, Limits
from apps.sheets.reading import read_frame, read_sheets
from apps.sheets.vocabulary import Role

__all__ = [
    "LIMITS",
    "Cell",
    "FoundTable",
    "Limits",
    "Role",
    "Sheet",
    "TableRow",
    "cell_name",
    "cell_text",
    "column_letters",
    "find_table",
    "read_frame",
    "read_sheets",
]
