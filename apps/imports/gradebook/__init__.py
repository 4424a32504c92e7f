"""Understanding gradebooks: from sheets of cells to a record per student and period. No Django here.

`tables` finds a file's tables: `headers` where each starts, `columns` what each column is, `rows` which rows are
students, `titles` and `context` what the text around them says. `records` reads the cells, `history` spreads them over
years, `repeats` joins what is said twice, and `repeated_faults` turns many errors of one cause into a question.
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
    Question,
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
    "Question",
    "Record",
    "Role",
    "SchoolSubject",
    "Table",
    "read_gradebook",
]
