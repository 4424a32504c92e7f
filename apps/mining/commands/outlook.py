"""`nangkhieu outlook`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from apps.mining.commands.arguments import FILE, read_folds

if TYPE_CHECKING:
    from apps.mining.outlook import OutlookTest

LISTS = ("expected", "low", "high", "standing")


@click.command()
@click.argument("path", metavar="TABLE", type=FILE)
@click.option(
    "--folds", type=FILE, help="A file with each row's fold on a line; by default whole classes are held out."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with every row's forecasts.")
def outlook(path: Path, folds: Path | None, as_json: bool) -> None:
    """Forecast later marks from earlier ones, and test the forecasts.

    TABLE has a row per student. math@1, math@2... are earlier marks in time order, and physics@later is a mark to
    foresee. Two columns are optional: class, the later class, and earlier_class.
    """
    import msgspec

    from apps.mining.commands.history_table import read_history
    from apps.mining.outlook import cross_validate

    history = read_history(path.read_bytes())
    held_out, test, least_difference = cross_validate(history, read_folds(folds, len(history.later)) if folds else None)
    if not as_json:
        click.echo("\n".join(describe(test, least_difference)))
        return
    cv = {
        elective: {name: getattr(held_out, name)[:, place].round(6).tolist() for name in LISTS}
        for place, elective in enumerate(history.electives)
    }
    report = {"cv": cv, "test": msgspec.to_builtins(test), "least_difference": least_difference}
    click.echo(json.dumps(report, ensure_ascii=False))


def describe(test: "OutlookTest", least_difference: float | None) -> Iterator[str]:
    yield f"Forecasts for {test.students} students, {'whole classes' if test.whole_classes else 'each'} held out."
    yield "Mean error in marks, beside two simple guesses, and the share of marks inside the 80% range:\n"
    width = max(map(len, [*test.by_elective, "Subject"]))
    yield f"{'Subject':{width}}  Students  Outlook  Last year's mark  The usual mark  Inside"
    for name, close in [*test.by_elective.items(), ("All", test)]:
        yield (
            f"{name:{width}}  {close.students:8}  {close.error:7.2f}  {close.last_year_error:16.2f}  "
            f"{close.usual_error:14.2f}  {close.inside:6.0%}"
        )
    if test.pairs is not None:
        yield f"\nPairs in the right order: {test.pairs:.1%} (last year's marks: {test.last_year_pairs:.1%})."
        if least_difference is None:
            yield "The test cannot tell which of two subjects will go better."
        else:
            yield f"Two subjects differ when their standings are {least_difference:.2f} or more apart."
