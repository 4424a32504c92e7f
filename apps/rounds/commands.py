"""`nangkhieu seats`."""

import json
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import click

from apps.core.messages import BadInput
from apps.rounds.seating.solvers.cut_offs import Verdicts
from apps.rounds.seating.solvers.priority import priority_key, seat_by_priority
from apps.rounds.seating.solvers.problem import Applicant, OptionLimits, Seating, SeatProblem
from apps.rounds.wishes.option_names import is_nothing
from apps.sheets import cell_text, read_frame

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
WISH_COLUMN = re.compile(r"wish\d{1,9}")
GAPS = " _-"
# Named so that a value such as 007 or 1.10 stays as it was typed.
TEXT_COLUMNS = ["student", "option", *(f"wish{gap}{rank}" for rank in range(1, 100) for gap in ("", *GAPS))]
# With its accents, since Công and Tống are names.
TOTAL = re.compile(r"((grand |sub)?totals?|sum|tổng( cộng)?|cộng|tong (cong|so))\W*(\d.*)?|tổng số\b.*", re.IGNORECASE)


class NamedRow(NamedTuple):
    number: int
    name: str
    cells: dict[str, str]

    @property
    def wishes(self) -> list[str]:
        columns = sorted(filter(WISH_COLUMN.fullmatch, self.cells), key=lambda column: int(column[4:]))
        return [self.cells[column] for column in columns if self.cells[column]]

    @property
    def looks_like_total(self) -> bool:
        """Its label stands in place of the name, or elsewhere in a row with no name."""
        return any(map(TOTAL.fullmatch, [self.name] if self.name else self.cells.values()))


@click.command()
@click.argument("wishes", type=FILE)
@click.argument("options", type=FILE)
@click.option("--method", type=click.Choice(["priority", "best"]), default="priority", show_default=True)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def seats(wishes: Path, options: Path, method: str, as_json: bool) -> None:
    """Give out seats by students' wishes. Nothing is stored.

    WISHES has the columns student, score, wish1, wish2 and so on. OPTIONS has option and seats.

    priority: from the highest score down, each student gets their highest wish with a free seat. Equal scores keep
    the file's order, and students with no score come last.

    best: places the most students, then meets the highest wishes. It ignores scores and favours short wish lists.
    """
    offers, students = _read_files(wishes, options)
    names = sorted(students, key=lambda name: priority_key([students[name].score]))
    problem = SeatProblem(offers, [students[name] for name in names])
    result = _describe(problem, _solve(problem, method), names)
    result["seats"] = {name: result["seats"][name] for name in students}
    click.echo(json.dumps({"method": method, **result}, ensure_ascii=False) if as_json else _as_text(result))


def _solve(problem: SeatProblem, method: str) -> Seating:
    if method == "priority":
        return seat_by_priority(problem)
    from apps.rounds.seating.solvers.best import seat_best

    return seat_best(problem)


def _describe(problem: SeatProblem, seating: Seating, names: list[str]) -> dict[str, Any]:
    verdicts = Verdicts(problem, seating)
    each = [verdicts.of(student) for student in range(len(names))]
    ranks = [verdict.rank for verdict in each]
    return {
        "seats": {
            name: None if seat is None else problem.offers[seat].name
            for name, seat in zip(names, seating.seats, strict=True)
        },
        "options": {
            offer.name: {"seats": offer.seats, "filled": verdicts.filled[option], "cut_off": verdicts.cut_off(option)}
            for option, offer in enumerate(problem.offers)
        },
        "by_wish": {rank: ranks.count(rank) for rank in sorted(set(filter(None, ranks)))},
        "unplaced": ranks.count(None),
        "passed_over": [name for name, verdict in zip(names, each, strict=True) if verdict.is_passed_over],
    }


def _as_text(result: dict[str, Any]) -> str:
    lines = [f"{name}\t{seat or '(no seat)'}" for name, seat in result["seats"].items()]
    lines.append("")
    for name, option in result["options"].items():
        cut_off = "" if option["cut_off"] is None else f", cut-off {option['cut_off']:g}"
        lines.append(f"{name}: {option['filled']} of {option['seats']} seats{cut_off}")
    lines += [f"Wish {rank}: {count}" for rank, count in result["by_wish"].items()]
    lines.append(f"No seat: {result['unplaced']}")
    if result["passed_over"]:
        lines.append(f"Passed over for a lower score: {', '.join(result['passed_over'])}")
    return "\n".join(lines)


def _read_files(wishes: Path, options: Path) -> tuple[list[OptionLimits], dict[str, Applicant]]:
    """A row of totals is left out, unless it turns out to be an option that is wished or a student with a wish."""
    option_rows, student_rows = _read_rows(options, "option", "seats"), _read_rows(wishes, "student", "score", "wish1")
    wished = {wish.casefold() for row in student_rows for wish in row.wishes}
    option_rows = _named_rows(options, option_rows, "option", lambda row: row.name.casefold() in wished)
    offers = [_read_offer(options, row) for row in option_rows]

    positions = {offer.name.casefold(): option for option, offer in enumerate(offers)}
    positions |= {offer.name: option for option, offer in enumerate(offers)}
    # Where options are numbers, a count under the wishes could pass for one, and a column with gaps may say 2.0.
    named = {name for name in positions if not name.isdecimal()}
    positions = {f"{name}.0": option for name, option in positions.items() if name.isdecimal()} | positions
    student_rows = _named_rows(
        wishes, student_rows, "student", lambda row: not named.isdisjoint(map(str.casefold, row.wishes))
    )
    return offers, {row.name: _read_candidate(wishes, row, positions) for row in student_rows}


def _read_offer(file: Path, row: NamedRow) -> OptionLimits:
    count = _read_number(file, row.number, row.cells["seats"])
    if count is None or not (count.is_integer() and 0 <= count < 10**9):
        raise BadInput("{file}, row {row}: seats must be a whole number, 0 or more.", file=file.name, row=row.number)
    return OptionLimits(row.name, classes=1, greatest_size=int(count))


def _read_candidate(file: Path, row: NamedRow, positions: dict[str, int]) -> Applicant:
    wishes = []
    for wish in row.wishes:
        if (option := positions.get(wish, positions.get(wish.casefold()))) is not None:
            wishes.append(option)
        elif not is_nothing(wish):
            raise BadInput("{file}, row {row}: there is no option “{text}”.", file=file.name, row=row.number, text=wish)
    return Applicant(list(dict.fromkeys(wishes)), _read_number(file, row.number, row.cells["score"]))


def _read_rows(file: Path, key: str, *required: str) -> list[NamedRow]:
    """Each is named by its cell in the column `key`."""
    try:
        frame = read_frame(file.read_bytes(), text=TEXT_COLUMNS)
    except BadInput as error:
        raise click.ClickException(f"{file.name}: {error}") from error
    columns = [re.sub(f"[{GAPS}]", "", str(name).casefold()) for name in frame.columns]
    for column in (key, *required, *filter(WISH_COLUMN.fullmatch, columns)):
        if columns.count(column) != 1:
            raise BadInput("{file} needs exactly one column headed “{column}”.", file=file.name, column=column)
    rows = []
    for number, *values in frame.astype(object).where(frame.notna(), "").itertuples(name=None):
        cells = dict(zip(columns, map(cell_text, values), strict=True))
        rows.append(NamedRow(number, cells[key], cells))
    return rows


def _named_rows(file: Path, rows: list[NamedRow], column: str, is_in_use: Callable[[NamedRow], bool]) -> list[NamedRow]:
    named: dict[str, NamedRow] = {}
    for row in rows:
        if row.looks_like_total and not is_in_use(row):
            click.echo(f"{file.name}, row {row.number}: left out as a row of totals.", err=True)
        elif not row.name:
            raise BadInput("{file}, row {row}: “{column}” is empty.", file=file.name, row=row.number, column=column)
        elif named.setdefault(row.name, row) is not row:
            raise BadInput(
                "{file}, row {row}: “{text}” is listed twice.", file=file.name, row=row.number, text=row.name
            )
    return list(named.values())


def _read_number(file: Path, row: int, text: str) -> float | None:
    try:
        if math.isfinite(number := float(text.replace(",", "."))):
            return number
    except ValueError:
        if is_nothing(text):
            return None
    raise BadInput("{file}, row {row}: “{text}” is not a number.", file=file.name, row=row, text=text)
