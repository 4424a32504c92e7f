"""`nangkhieu seats`."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from apps.messages import BadInput
from apps.rounds.seating.priority import priority_key, seat_by_priority
from apps.rounds.seating.problem import Candidate, Offer, Problem, Seating
from apps.rounds.seating.verdicts import Verdicts
from apps.sheets import cell_text, read_frame

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
WISH_COLUMN = re.compile(r"wish(\d+)")
# Named so that a value such as 007 or 1.10 stays as it was typed.
TEXT_COLUMNS = ["student", "option", *(f"wish{gap}{rank}" for rank in range(1, 100) for gap in ("", " ", "_"))]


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
    offers = _read_offers(options)
    students = _read_candidates(wishes, offers)
    names = sorted(students, key=lambda name: priority_key([students[name].score]))
    problem = Problem(offers, [students[name] for name in names])
    result = _describe(problem, _solve(problem, method), names)
    result["seats"] = {name: result["seats"][name] for name in students}
    click.echo(json.dumps({"method": method, **result}, ensure_ascii=False) if as_json else _as_text(result))


def _solve(problem: Problem, method: str) -> Seating:
    if method == "priority":
        return seat_by_priority(problem)
    from apps.rounds.seating.best import seat_best

    return seat_best(problem)


def _describe(problem: Problem, seating: Seating, names: list[str]) -> dict[str, Any]:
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


def _read_offers(file: Path) -> list[Offer]:
    offers = []
    for row, name, cells in _read_rows(file, "option", "seats"):
        count = _read_number(file, row, cells["seats"])
        if count is None or not (count.is_integer() and 0 <= count < 10**9):
            raise BadInput("{file}, row {row}: seats must be a whole number, 0 or more.", file=file.name, row=row)
        offers.append(Offer(name, classes=1, greatest_size=int(count)))
    return offers


def _read_candidates(file: Path, offers: list[Offer]) -> dict[str, Candidate]:
    positions = {offer.name.casefold(): option for option, offer in enumerate(offers)}
    positions |= {offer.name: option for option, offer in enumerate(offers)}
    candidates: dict[str, Candidate] = {}
    columns: list[str] = []
    for row, name, cells in _read_rows(file, "student", "score", "wish1"):
        columns = columns or sorted(filter(WISH_COLUMN.fullmatch, cells), key=lambda column: int(column[4:]))
        wishes = []
        for wish in filter(None, (cells[column] for column in columns)):
            if (option := positions.get(wish, positions.get(wish.casefold()))) is None:
                raise BadInput("{file}, row {row}: there is no option “{text}”.", file=file.name, row=row, text=wish)
            wishes.append(option)
        candidates[name] = Candidate(list(dict.fromkeys(wishes)), _read_number(file, row, cells["score"]))
    return candidates


def _read_rows(file: Path, key: str, *required: str) -> Iterator[tuple[int, str, dict[str, str]]]:
    """Each row's number, its value in the column `key`, which no other row may have, and its cells as text."""
    try:
        frame = read_frame(file.read_bytes(), text=TEXT_COLUMNS)
    except BadInput as error:
        raise click.ClickException(f"{file.name}: {error}") from error
    columns = [re.sub(r"[ _]", "", str(name).casefold()) for name in frame.columns]
    for column in (key, *required, *filter(WISH_COLUMN.fullmatch, columns)):
        if columns.count(column) != 1:
            raise BadInput("{file} needs exactly one column headed “{column}”.", file=file.name, column=column)
    seen = set()
    for row, *values in frame.astype(object).where(frame.notna(), "").itertuples(name=None):
        cells = dict(zip(columns, map(cell_text, values), strict=True))
        if not cells[key]:
            raise BadInput("{file}, row {row}: “{column}” is empty.", file=file.name, row=row, column=key)
        if cells[key] in seen:
            raise BadInput("{file}, row {row}: “{text}” is listed twice.", file=file.name, row=row, text=cells[key])
        seen.add(cells[key])
        yield row, cells[key], cells


def _read_number(file: Path, row: int, text: str) -> float | None:
    if not text:
        return None
    try:
        if math.isfinite(number := float(text.replace(",", "."))):
            return number
    except ValueError:
        pass
    raise BadInput("{file}, row {row}: “{text}” is not a number.", file=file.name, row=row, text=text)
