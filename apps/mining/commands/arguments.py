"""The arguments that the commands have in common."""

import atexit
import gc
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from apps.core.messages import BadInput

if TYPE_CHECKING:
    import numpy as np

    from apps.mining.loading import Loaded
    from apps.mining.reducts import ReductOptions

Command = TypeVar("Command", bound=Callable[..., Any])
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
COMPILING = "Compiling for this computer, which takes some seconds the first time only..."


def table_arguments(command: Command) -> Command:
    """Adds `as_json`; `path`, `target` and `nominal` for `load`; and `keep`, `tolerance` and `bands` for a reduct."""
    command = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")(command)
    command = click.option("--nominal", default="", metavar="A,B", help="Columns whose numbers are names.")(command)
    command = click.option("--target", metavar="COL", help="The decision column; by default the last.")(command)
    command = click.argument("path", metavar="TABLE", type=FILE)(command)
    command = click.option(
        "--bands",
        default="needed",
        metavar="official|quantiles|learned|CUTS",
        help="How the reduct bands numbers. By default marks from 0 to 10 get the official bands, other columns of "
        "many values get quintiles, and the rest keep their own values.",
    )(command)
    command = click.option(
        "--tolerance", metavar="X|auto", help="Find an approximate reduct, which may lose this share; else exact."
    )(command)
    kinds = click.Choice(["pairs", "positive-region"])
    return click.option("--keep", type=kinds, default="pairs", help="What the reduct preserves.")(command)


def collect_garbage_rarely() -> None:
    """Imports and rules make a great many lasting objects, which Python would search again and again."""
    gc.set_threshold(2_000_000)
    atexit.register(gc.freeze)


def load(path: Path, target: str | None, nominal: str) -> "Loaded":
    """The file as a frame; its `code()` gives the table. From here on, a wait for the compiler is explained."""
    from apps.mining.kernels import before_compiling
    from apps.mining.loading import load_table

    if sys.stderr.isatty():
        before_compiling.set(cache(lambda: click.echo(COMPILING, err=True)))
    return load_table(path.read_bytes(), target, [name.strip() for name in nominal.split(",") if name.strip()])


def describe_omissions(report: dict[str, Any]) -> Iterator[str]:
    if report["rows_without_decision"]:
        yield f"Rows left out for having no decision: {report['rows_without_decision']}"
    if report["ignored"]:
        yield f"Ignored, as they only name or number the rows: {', '.join(report['ignored'])}"


def reduct_options(keep: Any, tolerance: Any, bands: Any) -> "ReductOptions":
    from apps.mining.reducts import ReductOptions

    if tolerance not in (None, "auto"):
        tolerance = click.FLOAT(tolerance.replace(",", "."))
    return ReductOptions(kind=keep, tolerance=tolerance, bands=bands)


def read_folds(path: Path, rows: int) -> "np.ndarray":
    """The file that `--folds` names: each row's fold, on a line of its own."""
    import numpy as np

    from apps.sheets.delimited import decode

    lines = decode(path.read_bytes()).split()
    if len(lines) == rows + 1 and not lines[0].isdecimal():
        del lines[0]  # a header
    if stray := next((line for line in lines if not (line.isdecimal() and len(line) < 10)), None):
        raise BadInput("A file of folds has a whole number on each line, not “{value}”.", value=stray[:40])
    if len(lines) != rows:
        raise BadInput("There are {folds} fold numbers for {rows} rows.", folds=len(lines), rows=rows)
    return np.array([int(line) for line in lines])
