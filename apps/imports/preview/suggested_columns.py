"""A one-click reading of a table whose subjects are all the school's own."""

from apps.imports.gradebook import ColumnChoice, Role, Table
from apps.imports.gradebook.cells import suggest_scale
from apps.sheets import Sheet

MOST_APTITUDES = 30


def suggest_choices(table: Table, sheet: Sheet, scale: float) -> dict[str, ColumnChoice]:
    """Each unknown column of numbers is a subject named by its header. A last column of a few words is the aptitude."""
    choices: dict[str, ColumnChoice] = {}
    for column in table.columns_of(Role.UNKNOWN):
        cells = [sheet.rows[row][column.index] for row in table.rows]
        if column.is_numeric and column.header:
            widened = suggest_scale(cells, scale) or scale
            choices[str(column.index)] = {"role": Role.MARK, "subject": column.header[:80], "scale": widened}
        elif column is table.columns[-1] and len(set(cells)) <= MOST_APTITUDES and choices:
            choices[str(column.index)] = {"role": Role.LABEL}
    return choices
