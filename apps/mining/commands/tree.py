"""`nangkhieu tree`."""

from pathlib import Path
from typing import Any

import click
import msgspec

from apps.mining.commands.arguments import (
    FILE,
    collect_garbage_rarely,
    load,
    read_folds,
    reduct_options,
    table_arguments,
)
from apps.mining.methods import FOUNDING_METHOD, METHODS

RULES_PRINTED = 1000


@click.command()
@table_arguments
@click.option("--method", type=click.Choice(list(METHODS), case_sensitive=False), required=True)
@click.option("--reduct", is_flag=True, help="Find a reduct first, and test only its columns.")
@click.option("--prune/--no-prune", default=True, help="Whether c45 prunes.")
@click.option("--min-leaf", type=int, metavar="N", help="The least rows in a leaf; by default 2 for c45.")
@click.option("--purity", type=float, metavar="X", help="Stop where one class has this share, such as 0.8.")
@click.option("--max-depth", type=int, metavar="N", help="The most tests on a path.")
@click.option("--min-weight", type=float, metavar="X", help="Stop at a node with fewer rows.")
@click.option(
    "--peaks",
    multiple=True,
    metavar="COL=6,8",
    help="Where each of a column's fuzzy sets is full; by default three sets are derived. May be repeated.",
)
@click.option("--folds", type=FILE, help="Cross-validate, on a file that has each row's fold on a line.")
@click.option("--cv", type=click.IntRange(2), metavar="N", help="Cross-validate, on N stratified folds.")
@click.option("--all-rules", is_flag=True, help="Print every rule, as --json does, and not only the 1,000 widest.")
def tree(
    path: Path,
    target: str | None,
    nominal: str,
    as_json: bool,
    reduct: bool,
    keep: str,
    tolerance: str | None,
    bands: str,
    peaks: tuple[str, ...],
    folds: Path | None,
    cv: int | None,
    all_rules: bool,
    **choices: Any,
) -> None:
    """Grow a decision tree on a table and print its rules."""
    collect_garbage_rarely()
    from apps.mining.commands import tree_report
    from apps.mining.options import TreeOptions

    if folds and cv:
        raise click.UsageError("Give --folds or --cv, not both.")
    reduct = reduct or choices["method"] == FOUNDING_METHOD
    if tolerance and choices["method"] == FOUNDING_METHOD:
        raise click.UsageError("The founding method's reduct is exact. Use --method id3 --reduct with a tolerance.")
    if not reduct and (keep, tolerance, bands) != ("pairs", None, "needed"):
        raise click.UsageError("--keep, --tolerance and --bands need --reduct.")
    if peaks and not METHODS[choices["method"]].has_fuzzy_sets:
        raise click.UsageError("--peaks needs --method fuzzy.")
    loaded = load(path, target, nominal)
    options = TreeOptions(
        reduct=reduct_options(keep, tolerance, bands) if reduct else None,
        fuzzy_sets=dict(tree_report.parse_peaks(loaded, text) for text in peaks),
        **choices,
    )
    report = tree_report.build_report(
        loaded,
        options,
        read_folds(folds, len(loaded.frame)) if folds else cv,
        None if as_json or all_rules else RULES_PRINTED,
    )
    click.echo(msgspec.json.encode(report) if as_json else "\n".join(tree_report.describe(report)))
