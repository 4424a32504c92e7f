"""Spreadsheet files as grids of cells or as tables. It is safe to pass these functions any bytes."""

from apps.sheets.frame import read_frame
from apps.sheets.grid import Cell, Sheet, cell_name, cell_text, column_letters
from apps.sheets.limits import LIMITS, Limits
from apps.sheets.reading import read_sheets

__all__ = ["LIMITS", "Cell", "Limits", "Sheet", "cell_name", "cell_text", "column_letters", "read_frame", "read_sheets"]
