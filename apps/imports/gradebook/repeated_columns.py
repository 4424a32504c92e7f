"""Subjects that a table has twice for one period: two sittings of an exam, or marks before and after an appeal."""

from collections import defaultdict

from apps.core.messages import Message
from apps.core.vietnamese import squeeze
from apps.imports.gradebook.marks import TableCells, group_columns, main_columns
from apps.imports.gradebook.parts import Column, Gradebook, Problem, Question
from apps.sheets import Role, column_letters


def choose_among_repeats(book: Gradebook, cells: TableCells) -> None:
    """Ask once which of them count, and leave the others out. Until the answer, the first are read."""
    table = cells.table
    sets: defaultdict[int, list[Column]] = defaultdict(list)  # each subject's first column, its second, ...
    for columns in group_columns(table).values():
        rivals = main_columns(columns, table.context.get("kind"))
        if len(rivals) < 2 or _join_if_disjoint(cells, rivals):
            continue
        for place, column in enumerate(rivals):
            sets[place].append(column)
    if not sets:
        return
    labels = {str(place): _name(columns) for place, columns in sets.items()}
    text = Message("The same subject and period stand in more than one column. Which should be imported?")
    options = {place: Message("{columns}", columns=label) for place, label in labels.items()}
    fault = Message("This column has the same subject and period as an earlier one.")
    example = Problem("error", fault, table.sheet, table.rows[0], sets[1][0].index)
    answer = book.ask(Question(f"repeats:{squeeze(''.join(labels.values()))}", text, options, table.sheet, example))
    for place, columns in sets.items():
        for column in columns if str(place) != (answer or "0") else ():
            column.role = Role.IGNORED


def _join_if_disjoint(cells: TableCells, rivals: list[Column]) -> bool:
    """Each student may take one of two courses of a subject, such as industrial or agricultural technology."""
    filled = [
        [cell for cell in row if cell != ""] for row in zip(*(cells.columns[c.index] for c in rivals), strict=True)
    ]
    if any(len(row) > 1 for row in filled):
        return False
    cells.columns[rivals[0].index] = [row[0] if row else "" for row in filled]
    for column in rivals[1:]:
        column.joins = "sum"
    return True


def _name(columns: list[Column]) -> str:
    names = [f"{column.header[:40]} ({column_letters(column.index)})" for column in columns]
    return ", ".join(names[:3]) + ("…" if names[3:] else "")
