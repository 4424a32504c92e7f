"""One test that is marked in several columns, such as its multiple choice (GKTN) and its practice (GKTH)."""

from functools import partial
from itertools import groupby

from apps.core.marks import Mark, read_number, round_half_up
from apps.core.messages import Message
from apps.core.vietnamese import squeeze
from apps.imports.gradebook.cells import read_mark
from apps.imports.gradebook.marks import TableCells
from apps.imports.gradebook.parts import Column, Gradebook, Part, Question
from apps.sheets import Cell, Role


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
    tests: list[list[Column]] = []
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


def _sums_fit(cells: TableCells, pieces: list[Column]) -> bool:
    rows = zip(*(cells.columns[piece.index] for piece in pieces), strict=True)
    return all(sum(read_number(cell) or 0 for cell in row) <= pieces[0].scale for row in rows)


def _test_of(column: Column) -> tuple[object, ...]:
    return column.subject, column.part, column.year, column.term, column.grade


def _ask(pieces: list[Column]) -> Question:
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
