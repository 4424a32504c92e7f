"""Rough-set reducts: the smallest sets of attributes that tell the decisions apart as well as all of them do.

A missing value counts as an ordinary value, and columns that only name or number the rows are left out.
"""

from collections.abc import Iterable

import numpy as np

from apps.mining.reducts import exhaustive, greedy, held_out
from apps.mining.reducts.results import (
    Approximation,
    Approximations,
    Measure,
    Reduct,
    ReductList,
    ReductOptions,
    ReductStep,
)
from apps.mining.reducts.system import DecisionSystem
from apps.mining.table import Table, sample_table, warm_coding

EXACT = ReductOptions(tolerance=None)
MAX_REDUCTS = 10_000


def find_reduct(table: Table, options: ReductOptions = EXACT, groups: np.ndarray | None = None) -> Reduct:
    """One reduct, found greedily, with its working. Rows with the same number in `groups` are held out together."""
    system = DecisionSystem(table, options)
    is_too_small = options.tolerance == "auto" and held_out.is_too_small(len(table), groups)
    tolerance = 0 if is_too_small else options.tolerance or 0
    measure: Measure
    if isinstance(tolerance, str):
        measure, search = "held-out-bits", held_out.choose_attributes(system.columns, table.y, groups)
    elif options.kind == "pairs":
        measure, search = "conflicts", greedy.keep_pairs(system.packed, tolerance)
    else:
        measure = "positive-region"
        search = greedy.keep_positive_region(system.to_discern, system.packed.class_count, tolerance)
    steps = tuple(
        ReductStep(
            {system.names[a]: score for a, score in scores.items()}, None if best is None else system.names[best]
        )
        for scores, best in search.steps
    )
    kept, dropped = system.name(search.kept), system.name(search.dropped)
    return Reduct(kept, measure, search.start, search.end, steps, dropped, system.cuts, system.ignored, is_too_small)


def find_core(table: Table, options: ReductOptions = EXACT) -> tuple[str, ...]:
    """The attributes that are in every exact reduct."""
    system = DecisionSystem(table, options)
    return system.name(exhaustive.find_core(system.to_discern))


def find_all_reducts(table: Table, options: ReductOptions = EXACT, limit: int = MAX_REDUCTS) -> ReductList:
    """Every exact reduct, unless there are more than `limit` or the search runs too long."""
    system = DecisionSystem(table, options)
    found, complete = exhaustive.find_all(system.to_discern, limit)
    return ReductList(tuple(map(system.name, found)), complete)


def find_smallest_reduct(table: Table, options: ReductOptions = EXACT) -> ReductList:
    """A list of one exact reduct. If the list is complete, none has fewer attributes."""
    system = DecisionSystem(table, options)
    smallest, complete = exhaustive.find_smallest(system.to_discern)
    return ReductList((system.name(smallest),), complete)


def approximate_classes(
    table: Table, attributes: Iterable[str] | None = None, options: ReductOptions = EXACT
) -> Approximations:
    """Each class's lower and upper approximation, and the dependency degree, by these attributes or by all."""
    system = DecisionSystem(table, options)
    names = system.names if attributes is None else system.table.select(attributes).names
    chosen = [system.names.index(name) for name in names]
    blocks, certain = system.packed.label_blocks(chosen), system.packed.in_positive_region(chosen)
    classes = {}
    for code, label in enumerate(table.classes):
        members = table.y == code
        touched = np.bincount(blocks[members], minlength=len(blocks)) > 0
        classes[label] = Approximation(np.flatnonzero(members & certain), np.flatnonzero(touched[blocks]))
    return Approximations(classes, float(certain.mean()))


def warm() -> None:
    """Compile the kernels, or load them from the cache."""
    table = sample_table()
    find_core(table)
    find_reduct(table, ReductOptions())
    warm_coding()
