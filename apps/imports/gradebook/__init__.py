"""Understanding gradebooks: from sheets of cells to a record per student and period. No Django here.

`headers` finds where a table starts, `columns` what each column is, `rows` which rows are students, `titles` what the
text around them says, `records` reads the cells, and `repeats` joins what is said twice.
"""

from apps.imports.gradebook.parts import (
    ADMISSION,
    Column,
    ColumnChoice,
    Context,
    Corrections,
    Gradebook,
    History,
    Part,
    Problem,
    Record,
    SchoolSubject,
    Table,
)
from apps.imports.gradebook.workbook import read_gradebook
from apps.sheets.vocabulary import Role

__all__ = [
    "ADMISSION",
    "Column",
    "ColumnChoice",
    "Context",
    "Corrections",
    "Gradebook",
    "History",
    "Part",
    "Problem",
    "Record",
    "Role",
    "SchoolSubject",
    "Table",
    "read_gradebook",
]
