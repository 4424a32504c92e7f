"""`nangkhieu reducts`."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from apps.mining.commands.arguments import (
    collect_garbage_rarely,
    describe_omissions,
    load,
    reduct_options,
    table_arguments,
)

MEASURES = {
    "conflicts": "Conflicts",
    "positive-region": "Rows in the positive region",
    "held-out-bits": "Held-out bits",
}


@click.command()
@table_arguments
@click.option("--all", "list_all", is_flag=True, help="Also list every exact reduct.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="List at most this many; by default 10,000.")
@click.option("--smallest", is_flag=True, help="Also find an exact reduct with the fewest attributes.")
@click.option("--working", is_flag=True, help="Print every attribute's score at each step.")
def reducts(
    path: Path,
    target: str | None,
    nominal: str,
    as_json: bool,
    keep: str,
    tolerance: str | None,
    bands: str,
    list_all: bool,
    limit: int | None,
    smallest: bool,
    working: bool,
) -> None:
    """Find the columns of a table that its decision depends on."""
    collect_garbage_rarely()
    from apps.mining import reducts as rough

    if limit and not list_all:
        raise click.UsageError("--limit needs --all.")
    options = reduct_options(keep, tolerance, bands)
    loaded = load(path, target, nominal)
    rough.warm()
    start = time.perf_counter()
    table = loaded.code()
    reduct = rough.find_reduct(table, options)
    listed = rough.find_all_reducts(table, options, limit or rough.MAX_REDUCTS) if list_all else None
    shortest = rough.find_smallest_reduct(table, options) if smallest else None
    seconds = time.perf_counter() - start

    found = reduct.to_json()
    approximations = rough.approximate_classes(table, reduct.attributes, options)
    report = {
        "target": loaded.target,
        "rows": len(table),
        "rows_without_decision": len(loaded.frame) - len(table),
        "exact": not options.tolerance or reduct.is_exact_for_want_of_rows,
        "reduct": found.pop("attributes"),
        "core": rough.find_core(table, options),
        **found,
        "dependency": approximations.dependency,
        "approximations": {
            label: {"lower": len(one.lower), "upper": len(one.upper), "boundary": len(one.upper) - len(one.lower)}
            for label, one in approximations.classes.items()
        },
        "fit_seconds": seconds,
    }
    if listed:
        report |= {"all": listed.reducts, "all_complete": listed.complete}
    if shortest:
        report |= {"smallest": shortest.reducts[0], "smallest_proven": shortest.complete}
    click.echo(json.dumps(report, ensure_ascii=False) if as_json else "\n".join(_describe(report, working)))


def _describe(report: dict[str, Any], working: bool) -> Iterator[str]:
    yield from describe_omissions(report)
    if report["cuts"]:
        yield f"Cut into bands first (--nominal keeps a column's own values): {_list(report['cuts'])}"
    if working:
        for name, cuts in report["cuts"].items():
            yield f"Cuts of {name}: {_list([f'{cut:g}' for cut in cuts])}"
        for number, step in enumerate(report["steps"], 1):
            scores = ", ".join(f"{name} {_show(score)}" for name, score in step["scores"].items())
            yield f"Step {number}: {scores} -> {step['chosen'] or 'none helps enough'}"
        yield f"Dropped as unnecessary: {_list(report['dropped'])}"
    if report["is_exact_for_want_of_rows"]:
        yield "The table is too small to hold rows out, so the reduct is exact."
    yield f"{'Reduct' if report['exact'] else 'Approximate reduct'}: {_list(report['reduct'])}"
    yield f"{MEASURES[report['measure']]}: {_show(report['start'])} with no column, {_show(report['end'])} with these"
    yield f"Dependency degree: {report['dependency']:.4f}"
    for label, rows in report["approximations"].items():
        yield f"  {label}: lower approximation {rows['lower']}, upper {rows['upper']}, boundary {rows['boundary']}"
    yield f"Core, in every exact reduct: {_list(report['core'])}"
    if "smallest" in report:
        doubt = "" if report["smallest_proven"] else " (the search was cut short; a smaller one may exist)"
        yield f"A smallest exact reduct: {_list(report['smallest'])}{doubt}"
    if "all" in report:
        yield f"Exact reducts: {len(report['all'])}"
        yield from (f"  {_list(reduct)}" for reduct in report["all"])
        if not report["all_complete"]:
            yield "The list was cut short: there may be more."


def _list(names: list[str]) -> str:
    return ", ".join(names) or "none"


def _show(score: float) -> str:
    return str(score) if isinstance(score, int) else f"{score:.4f}"
