"""Several columns for one mark: the pieces of a test (GKTN and GKTH), or two sittings of an exam."""

from collections import defaultdict
from functools import partial
from itertools import groupby

from apps.core.marks import Mark, read_number, round_half_up
from apps.core.messages import Message
from apps.core.vietnamese import squeeze
from apps.imports.gradebook.cells import read_mark
from apps.imports.gradebook.marks import TableCells, group_columns, main_columns
from apps.imports.gradebook.parts import Gradebook, Part, Question, SheetColumn, SheetProblem
from apps.sheets import Cell, Role, column_letters


def join_split_tests(book: Gradebook, cells: TableCells) -> None:
    """Put each test's mark in its first column."""
    for (_, part, *_), group in groupby(cells.table.columns_of(Role.MARK), _test_of):
        columns = list(group)
        pieces = [each for each in columns if each.is_piece]
        if len(pieces) < 2 or part in (Part.REGULAR, Part.AVERAGE) or any(each.is_chosen for each in columns[1:]):
            continue
        if len(pieces) < len(columns):  # Their sum stands beside them.
            for piece in pieces:
                piece.role = Role.IGNORED
        elif (answer := book.ask(_ask(pieces))) != "apart":
            for piece in pieces[1:]:
                piece.joins = answer or ("sum" if _sums_fit(cells, pieces) else "mean")
    tests: list[list[SheetColumn]] = []
    for column in cells.table.columns_of(Role.MARK):
        if column.joins and tests:
            tests[-1].append(column)
        else:
            column.joins = None
            tests.append([column])
    for first, *others in (test for test in tests if len(test) > 1):
        before = len(cells.problems)
        marks = [cells.read(each, partial(read_mark, scale=first.scale)) for each in (first, *others)]
        faulty = {problem.row for problem in cells.problems[before:]}
        cells.columns[first.index] = [
            "" if row in faulty else _join(given, others[-1].joins == "mean")
            for row, *given in zip(cells.table.rows, *marks, strict=True)
        ]


def _sums_fit(cells: TableCells, pieces: list[SheetColumn]) -> bool:
    rows = zip(*(cells.columns[piece.index] for piece in pieces), strict=True)
    return all(sum(read_number(cell) or 0 for cell in row) <= pieces[0].scale for row in rows)


def _test_of(column: SheetColumn) -> tuple[object, ...]:
    return column.subject, column.part, column.year, column.term, column.grade


def _ask(pieces: list[SheetColumn]) -> Question:
    names = [piece.lowest_heading[:30] for piece in pieces]
    text = Message("{columns} look like pieces of one test. How is its mark made?", columns=", ".join(names))
    options = {"sum": Message("Add them up"), "mean": Message("Take their mean")}
    if pieces[0].part is Part.MIDTERM:
        options["apart"] = Message("They are separate tests")
    return Question(f"pieces:{squeeze(''.join(names))}", text, options)


def _join(pieces: list[Mark | None], takes_mean: bool) -> Cell:
    """A blank piece adds nothing, as in Excel."""
    numbers = [piece for piece in pieces if isinstance(piece, float)]
    if not numbers:
        return next(filter(None, pieces), "")
    return round_half_up(sum(numbers) / (len(numbers) if takes_mean else 1))


def choose_among_repeats(book: Gradebook, cells: TableCells) -> None:
    """Ask once which of them count, and leave the others out. Until the answer, the first are read."""
    table = cells.table
    sets: defaultdict[int, list[SheetColumn]] = defaultdict(list)  # each subject's first column, its second, ...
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
    example = SheetProblem("error", fault, table.sheet, table.rows[0], sets[1][0].index)
    answer = book.ask(Question(f"repeats:{squeeze(''.join(labels.values()))}", text, options, table.sheet, example))
    for place, columns in sets.items():
        for column in columns if str(place) != (answer or "0") else ():
            column.role = Role.IGNORED


def _join_if_disjoint(cells: TableCells, rivals: list[SheetColumn]) -> bool:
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


def _name(columns: list[SheetColumn]) -> str:
    names = [f"{column.header[:40]} ({column_letters(column.index)})" for column in columns]
    return ", ".join(names[:3]) + ("…" if names[3:] else "")
