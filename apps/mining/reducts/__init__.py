"""Rough-set reducts: the smallest sets of attributes that tell the decisions apart as well as all of them do.

A missing value counts as an ordinary value, and columns that only name or number the rows are left out.
"""

from collections.abc import Iterable

import numpy as np

from apps.mining.reducts.results import Approximation, Approximations, Reduct, ReductList, ReductOptions, Step
from apps.mining.reducts.system import DecisionSystem
from apps.mining.table import Table, sample_table, warm_coding

__all__ = [
    "EXACT",
    "Approximation",
    "Approximations",
    "Reduct",
    "ReductList",
    "ReductOptions",
    "Step",
    "approximate_classes",
    "find_all_reducts",
    "find_core",
    "find_reduct",
    "find_smallest_reduct",
    "warm",
]

EXACT = ReductOptions(tolerance=None)
MAX_REDUCTS = 10_000


def find_reduct(table: Table, options: ReductOptions = EXACT, groups: np.ndarray | None = None) -> Reduct:
    """One reduct, found greedily, with its working. Rows with the same number in `groups` are held out together."""
    return DecisionSystem(table, options).find_reduct(options.tolerance, groups)


def find_core(table: Table, options: ReductOptions = EXACT) -> tuple[str, ...]:
    """The attributes that are in every exact reduct."""
    return DecisionSystem(table, options).find_core()


def find_all_reducts(table: Table, options: ReductOptions = EXACT, limit: int = MAX_REDUCTS) -> ReductList:
    """Every exact reduct, unless there are more than `limit` or the search runs too long."""
    return DecisionSystem(table, options).find_all(limit)


def find_smallest_reduct(table: Table, options: ReductOptions = EXACT) -> ReductList:
    """A list of one exact reduct. If the list is complete, none has fewer attributes."""
    return DecisionSystem(table, options).find_smallest()


def approximate_classes(
    table: Table, attributes: Iterable[str] | None = None, options: ReductOptions = EXACT
) -> Approximations:
    """Each class's lower and upper approximation, and the dependency degree, by these attributes or by all."""
    return DecisionSystem(table, options).approximate(attributes)


def warm() -> None:
    """Compile the kernels, or load them from the cache."""
    table = sample_table()
    find_core(table)
    find_reduct(table, ReductOptions())
    warm_coding()
