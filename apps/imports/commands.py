"""`nangkhieu inspect`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from apps.core.marks import TOP_MARK
from apps.core.messages import BadInput, Message
from apps.imports.gradebook.parts import (
    Corrections,
    Gradebook,
    Question,
    SheetProblem,
    SheetTable,
    UndatedHistory,
)
from apps.imports.gradebook.workbook import read_gradebook
from apps.sheets import LIMITS, Role, Sheet, column_letters, read_sheets

SHOWN_RECORDS = 5
FIELDS = (
    *("name", "code", "candidate", "birth_date", "gender", "grade", "class_name", "school", "former_school"),
    *("year", "term", "kind", "exam", "years_on", "label", "total", "marks"),
)


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--scale", type=click.FloatRange(1, 1000), default=TOP_MARK, help="The highest possible mark.")
@click.option("--json", "as_json", is_flag=True, help="Print every record and problem as one JSON object.")
def inspect(file: Path, scale: float, as_json: bool) -> None:
    """Show what is read from a gradebook. Nothing is stored."""
    try:
        book = read_gradebook(read_sheets(_read_file(file)), Corrections(scale=scale))
    except BadInput as refusal:
        book = Gradebook([], Corrections(), {}, problems=[SheetProblem("error", refusal.message)])
    book.problems += [problem for question in book.questions for problem in _as_problems(question)]
    if as_json:
        click.echo(json.dumps(_describe(book), ensure_ascii=False))
    else:
        _print_summary(book)
    errors = [problem for problem in book.problems if problem.severity == "error"]
    if errors:
        raise click.ClickException(_locate(errors[0], book) if len(errors) == 1 else f"{len(errors)} errors.")


def _as_problems(question: UndatedHistory | Question) -> Iterator[SheetProblem]:
    """What the preview would ask."""
    if isinstance(question, UndatedHistory):
        yield SheetProblem("warning", Message("The file holds several terms, and does not say when the first one was."))
        return
    yield SheetProblem("warning", question.text, question.sheet)
    if question.example:
        yield question.example


def _read_file(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            return stream.read(LIMITS.file_bytes + 1)
    except OSError as error:
        raise BadInput("{file} cannot be read: {reason}.", file=str(file), reason=str(error.strerror)) from error


def _describe(book: Gradebook) -> dict[str, Any]:
    return {
        "records": [{name.removesuffix("_name"): getattr(each, name) for name in FIELDS} for each in book.records],
        "problems": [
            {
                "sheet": None if problem.sheet is None else book.sheets[problem.sheet].name or None,
                "cell": problem.cell,
                "severity": problem.severity,
                "message": str(problem.message),
            }
            for problem in book.problems
        ],
        "ignored_sheets": {book.sheets[index].name: str(reason) for index, reason in book.ignored_sheets.items()},
    }


def _print_summary(book: Gradebook) -> None:
    for table in book.tables:
        _print_table(table, book.sheets[table.sheet])
    for index, reason in book.ignored_sheets.items():
        click.echo(f"Ignored sheet {book.sheets[index].name}: {reason}")
    for problem in book.problems if book.sheets else ():
        click.echo(f"{problem.severity}: {_locate(problem, book)}")
    if book.sheets:
        click.echo(f"{len(book.records)} records")


def _print_table(table: SheetTable, sheet: Sheet) -> None:
    click.secho(f"{sheet.name or 'Table'}: {len(table.rows)} rows from row {table.rows[0] + 1}", bold=True)
    for field, value in table.context.items():
        click.echo(f"  {field.removesuffix('_name')}: {value}")
    for column in table.columns:
        details = [column.subject, column.part, column.year, column.term] if column.role is Role.MARK else []
        meaning = " ".join(filter(None, [column.role, *details]))
        click.echo(f"  {column_letters(column.index):>3}  {column.header[:36]:<36}  {meaning}")
    for record in table.records[:SHOWN_RECORDS]:
        marks = ", ".join(f"{subject} {mark}" for subject, mark in record.marks.items())
        click.echo(f"  {record.name or record.code or record.number}: {marks}")
    click.echo()


def _locate(problem: SheetProblem, book: Gradebook) -> str:
    place = " ".join(filter(None, [None if problem.sheet is None else book.sheets[problem.sheet].name, problem.cell]))
    return f"{place}: {problem.message}" if place else str(problem.message)
