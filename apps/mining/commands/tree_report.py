"""The work of `nangkhieu tree`, kept apart so that `--help` loads no heavy library."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from apps.core.messages import BadInput
from apps.mining.commands.arguments import describe_omissions
from apps.mining.evaluation import cross_validate
from apps.mining.fitting import fit, warm_up
from apps.mining.growth.classic import FEW_CELLS
from apps.mining.growth.fuzzy_sets import sets_from_peaks
from apps.mining.loading import Loaded, find_column
from apps.mining.methods import METHODS
from apps.mining.options import TreeOptions
from apps.mining.prediction import predict
from apps.mining.preparation.bands import parse_cuts
from apps.mining.rules import Rules, rules_of
from apps.mining.trees.features import FuzzySet


def parse_peaks(loaded: Loaded, text: str) -> tuple[str, tuple[FuzzySet, ...]]:
    name, _, peaks = text.rpartition("=")
    try:
        numbers = parse_cuts(peaks)
    except BadInput:
        numbers = ()
    if not name or not numbers:
        raise BadInput("Give a column and its rising peaks, such as Math=6,8. Found: {text}", text=text)
    return find_column(loaded.frame, name), sets_from_peaks(numbers)


def build_report(
    loaded: Loaded, options: TreeOptions, folds: np.ndarray | int | None, most_rules: int | None
) -> dict[str, Any]:
    if loaded.frame.size > FEW_CELLS or options.reduct or METHODS[options.method].has_own_reduct:
        warm_up(options)
    start = time.perf_counter()
    table = loaded.code()
    model = fit(table, options)
    seconds = time.perf_counter() - start

    tree, root = model.tree, model.tree.tested(0)
    rules = rules_of(tree)
    report: dict[str, Any] = {
        "method": options.method,
        "target": loaded.target,
        "rows": len(table),
        "rows_without_decision": len(loaded.frame) - len(table),
        "ignored": model.ignored,
        "root": root and root.name,
        "leaves": len(tree.leaves),
        "depth": int(tree.depths[-1]),
        "training_accuracy": float(np.mean(predict(tree, table).predicted == table.y)),
        "rule_count": len(rules),
        "rules": _list_rules(rules[:most_rules]),
        "fit_seconds": seconds,
    }
    if model.reduct:
        exact = model.reduct.is_exact_for_want_of_rows
        report |= {"reduct": model.kept, "dropped": model.dropped, "is_exact_for_want_of_rows": exact}
    if folds is not None:
        result = cross_validate(table, options, folds if isinstance(folds, int) else folds[table.origin])
        predictions: list[tuple[str, float] | None] = [None] * len(loaded.frame)
        for row, label, chance in zip(table.origin.tolist(), result.predicted, result.confidence.tolist(), strict=True):
            predictions[row] = (table.classes[label], chance)
        report["cv"] = {**result.to_json(), "predictions": predictions}
    return report


def describe(report: dict[str, Any]) -> Iterator[str]:
    for rule in report["rules"]:
        figures = f"accuracy {rule['accuracy']:.1%}, coverage {rule['coverage']:.1%}, rows {rule['rows']:.6g}"
        yield f"IF {rule['if']} THEN {rule['then']}  ({figures})"
    if unlisted := report["rule_count"] - len(report["rules"]):
        yield f"... and {unlisted} narrower rules, which --all-rules prints."
    yield ""
    yield from describe_omissions(report)
    if report.get("is_exact_for_want_of_rows"):
        yield "The table is too small to hold rows out, so the reduct is exact."
    if "reduct" in report:
        yield f"Reduct: {', '.join(report['reduct']) or 'empty'}"
    yield f"Root: {report['root'] or 'none; no test helps to tell the decisions apart'}"
    yield f"Leaves: {report['leaves']}"
    yield f"Right on the training rows: {report['training_accuracy']:.1%}"
    if cv := report.get("cv"):
        yield f"Right on unseen rows: {cv['accuracy']:.1%} (the most common class: {cv['baseline']:.1%})"
        for figures in cv["per_class"]:
            precision, recall = (
                "-" if figures[key] is None else f"{figures[key]:.1%}" for key in ("precision", "recall")
            )
            yield f"  {figures['label']}: rows {figures['rows']}, precision {precision}, recall {recall}"


def _list_rules(rules: Rules) -> list[dict[str, Any]]:
    tree = rules.tree
    figures = tree.predicted[rules.leaves], rules.accuracy, rules.coverage, tree.rows[rules.leaves]
    return [
        {
            "if": premise,
            "then": tree.classes[label],
            "accuracy": accuracy,
            "coverage": coverage,
            "rows": int(rows) if rows.is_integer() else rows,
        }
        for premise, label, accuracy, coverage, rows in zip(
            rules.premises(), *(each.tolist() for each in figures), strict=True
        )
    ]
