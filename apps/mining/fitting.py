"""The one way to train: a table and options in, a model out."""

import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any, Self

import msgspec
import numpy as np

from apps.core.documents import Document
from apps.core.messages import BadInput
from apps.mining import reducts
from apps.mining.growth.classic import Progress
from apps.mining.kernels import before_compiling
from apps.mining.methods import METHODS
from apps.mining.options import TreeOptions
from apps.mining.plain_data import as_json
from apps.mining.prediction import predict
from apps.mining.reducts import Reduct
from apps.mining.table import Table, sample_table, warm_coding
from apps.mining.trees.stored import Tree, TreeDocument


class ModelDocument(Document):
    """A `Model` as it is stored."""

    tree: TreeDocument
    options: TreeOptions
    kept: tuple[str, ...]
    dropped: tuple[str, ...]
    ignored: tuple[str, ...]
    reduct: Reduct | None


@dataclass(frozen=True, eq=False)
class Model:
    tree: Tree
    options: TreeOptions
    kept: tuple[str, ...]  # the columns that the tree was free to test
    dropped: tuple[str, ...]  # by the reduct
    ignored: tuple[str, ...]  # columns that only name or number the rows
    reduct: Reduct | None  # with its working

    def to_document(self) -> ModelDocument:
        return ModelDocument(self.tree.to_document(), self.options, self.kept, self.dropped, self.ignored, self.reduct)

    @classmethod
    def from_document(cls, stored: ModelDocument) -> Self:
        tree = Tree.from_document(stored.tree)
        return cls(tree, stored.options, stored.kept, stored.dropped, stored.ignored, stored.reduct)

    def to_json(self) -> dict[str, Any]:
        return as_json(self.to_document())

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls.from_document(msgspec.convert(stored, ModelDocument))


def fit(
    table: Table, options: TreeOptions, progress: Progress | None = None, groups: np.ndarray | None = None
) -> Model:
    """Rows with the same value in `groups` are held out together wherever a method tries itself on unseen rows."""
    table.check_decision()
    for name in options.fuzzy_sets:
        if table.column(name).nominal:
            raise BadInput("The column {column} does not hold numbers, so it cannot have fuzzy sets.", column=name)
    ignored = table.identifiers()
    offered = table = table.select(name for name in table.names if name not in ignored) if ignored else table
    reduct = None
    if options.reduct and table.columns:
        reduct = reducts.find_reduct(table, options.reduct, groups)
        table = table.select(reduct.attributes)
    tree = resolve_name(METHODS[options.method].grower)(table, options, progress, groups)
    kept = set(table.names)
    return Model(tree, options, table.names, tuple(name for name in offered.names if name not in kept), ignored, reduct)


def warm_up(options: TreeOptions | None = None) -> None:
    """Compile the kernels, or load them from the cache: all of them, or those that these options use."""
    table = sample_table()
    for method in [options.method] if options else METHODS:
        reduct = replace(options.reduct, column_cuts={}) if options and options.reduct else None
        predict(fit(table, TreeOptions(method, reduct)).tree, table)
    warm_coding()


def warm_up_aside() -> None:
    """Load the kernels if they are cached, and otherwise have another process compile them.

    So a first start is at once ready for work, and a job waits only for the kernels that it uses itself.
    """

    class NotCompiled(Exception):
        pass

    def refuse() -> None:
        raise NotCompiled

    token = before_compiling.set(refuse)
    try:
        warm_up()
    except NotCompiled:
        program = "from apps.mining.fitting import warm_up; warm_up()"
        subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    finally:
        before_compiling.reset(token)
