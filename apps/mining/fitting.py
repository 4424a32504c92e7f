"""The one way to train: a table and options in, a model out."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
import pandas as pd

from apps.core.messages import BadInput
from apps.mining import reducts
from apps.mining.growth.classic import Progress
from apps.mining.kernels.rows import MAX_CLASSES
from apps.mining.methods import METHODS
from apps.mining.options import TreeOptions
from apps.mining.prediction import predict
from apps.mining.reducts import Reduct, ReductOptions
from apps.mining.table import Table, warm_coding
from apps.mining.trees.stored import Tree


@dataclass(frozen=True, eq=False)
class Model:
    tree: Tree
    options: TreeOptions
    kept: tuple[str, ...]  # the columns that the tree was free to test
    dropped: tuple[str, ...]  # by the reduct
    ignored: tuple[str, ...]  # columns that only name or number the rows
    reduct: Reduct | None  # with its working

    def to_json(self) -> dict[str, Any]:
        return {
            "tree": self.tree.to_json(),
            "options": self.options.to_json(),
            "reduct": self.reduct and self.reduct.to_json(),
            **{name: list(getattr(self, name)) for name in ("kept", "dropped", "ignored")},
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(
            tree=Tree.from_json(stored["tree"]),
            options=TreeOptions.from_json(stored["options"]),
            reduct=stored["reduct"] and Reduct.from_json(stored["reduct"]),
            **{name: tuple(stored[name]) for name in ("kept", "dropped", "ignored")},
        )


def fit(
    table: Table, options: TreeOptions, progress: Progress | None = None, groups: np.ndarray | None = None
) -> Model:
    """Rows with the same value in `groups` are held out together wherever a method tries itself on unseen rows."""
    _check(table, options)
    ignored = table.identifiers()
    offered = table = table.select(name for name in table.names if name not in ignored) if ignored else table
    reduct = None
    if options.reduct and table.columns:
        reduct = reducts.find_reduct(table, options.reduct, groups)
        table = table.select(reduct.attributes)
    grow = resolve_name(METHODS[options.method])
    extras = {"progress": progress, "groups": groups}
    wanted = inspect.signature(grow).parameters
    tree = grow(table, options, **{name: value for name, value in extras.items() if name in wanted})
    kept = set(table.names)
    return Model(tree, options, table.names, tuple(name for name in offered.names if name not in kept), ignored, reduct)


def warm_up(options: TreeOptions | None = None) -> None:
    """Compile the kernels, or load them from the cache: all of them, or those that these options use."""
    marks = pd.DataFrame(np.random.default_rng(0).uniform(0, 10, (60, 3)).round(1))
    table = Table.from_frame(marks.assign(best=marks.idxmax(axis=1)))
    for method in [options.method] if options else METHODS:
        reduct = options.reduct if options else ReductOptions(tolerance=None)
        predict(fit(table, TreeOptions(method, reduct and replace(reduct, column_cuts={}))).tree, table)
    warm_coding()


def _check(table: Table, options: TreeOptions) -> None:
    if not len(table):
        raise BadInput("The table has no rows.")
    if len(table.classes) > MAX_CLASSES:
        raise BadInput(
            "The decision column {column} has {count} different values, and a tree can choose among at most {limit}. "
            "Is it the right column?",
            column=table.target.name,
            count=len(table.classes),
            limit=MAX_CLASSES,
        )
    for name in options.fuzzy_sets:
        if table.column(name).nominal:
            raise BadInput("The column {column} does not hold numbers, so it cannot have fuzzy sets.", column=name)
