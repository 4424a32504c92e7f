"""Understanding gradebooks: from sheets of cells to a record per student and period. No Django here.

`headers` finds where a table starts, `columns` what each column is, `rows` which rows are students, `titles` what the
text around them says, `records` reads the cells, and `merging` joins what is said twice.
"""

from apps.imports.reader.gradebook import read_gradebook
from apps.imports.reader.model import (
    Column,
    ColumnChoice,
    Context,
    Corrections,
    Gradebook,
    Kind,
    Mark,
    Part,
    Problem,
    Record,
    Role,
    SchoolSubject,
    Table,
)

__all__ = [
    "Column",
    "ColumnChoice",
    "Context",
    "Corrections",
    "Gradebook",
    "Kind",
    "Mark",
    "Part",
    "Problem",
    "Record",
    "Role",
    "SchoolSubject",
    "Table",
    "read_gradebook",
]
