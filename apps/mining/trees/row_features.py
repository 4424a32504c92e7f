"""The rows to classify, in whichever form a caller has them, as the numbers that a tree's features take."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from apps.core.messages import BadInput
from apps.mining.table import CodedColumn, Table, list_labels
from apps.mining.trees.features import Feature
from apps.mining.trees.stored import Tree

if TYPE_CHECKING:
    import pandas as pd

# A mapping is one row, in which an absent column is a missing value.
Rows: TypeAlias = "Table | pd.DataFrame | Mapping[str, Any]"
# For each tested feature's position, each row's value; NaN is missing. A nominal value is its position among the
# feature's values, and one that the tree never saw is the position after them.
Values = dict[int, np.ndarray]
Reader = Callable[[slice], np.ndarray]


def count_rows(rows: Rows) -> int:
    return 1 if isinstance(rows, Mapping) else len(rows)


def read_features(tree: Tree, rows: Rows) -> Callable[[slice], Values]:
    """A function that gives the tested features' values for some of the rows, so that a block can stay in the cache."""
    tested = {at: tree.features[at] for at in tree.used_features}
    positions = {at: _positions(rows, one) for at, one in tested.items() if one.labels}
    names = dict.fromkeys(name for one in tested.values() if not one.labels for name in one.columns)
    numbers = {name: _numbers(rows, name) for name in names}

    def read(part: slice) -> Values:
        marks = {name: reader(part) for name, reader in numbers.items()}
        means: dict[Any, np.ndarray] = {}
        return {
            at: positions[at](part) if one.labels else one.evaluate_unrounded(marks.__getitem__, means)
            for at, one in tested.items()
        }

    return read


def _look_up(codes: np.ndarray, numbers: Sequence[float] | np.ndarray) -> Reader:
    """`numbers` has one for each code but the one for missing, which is the next or -1."""
    if len(codes) and np.array_equal(numbers, range(len(numbers))) and 0 <= codes.min() <= codes.max() < len(numbers):
        return lambda part: codes[part].astype(np.float64)
    by_code = np.append(numbers, np.nan)
    return lambda part: by_code.take(codes[part])


def _cells(rows: Rows, name: str) -> "pd.Series":
    import pandas as pd

    if isinstance(rows, Table):
        return pd.Series(rows.column(name).decode())
    if isinstance(rows, Mapping):
        return pd.Series([rows.get(name)])
    found = [at for at, header in enumerate(rows.columns) if str(header) == name]
    if not found:
        raise BadInput("The table has no column named {column}.", column=name)
    if len(found) > 1:
        raise BadInput("More than one column is named {column}. Give each its own name.", column=name)
    return rows.iloc[:, found[0]]


def _numbers(rows: Rows, name: str) -> Reader:
    if isinstance(rows, Table):
        column = rows.column(name)
        if not column.nominal:
            return _look_up(column.codes, column.values)
    elif isinstance(rows, Mapping) and isinstance(rows.get(name), int | float | None):
        return np.array([rows.get(name)], dtype=np.float64).__getitem__
    elif (cells := _cells(rows, name)).dtype.kind in "iuf":
        return cells.to_numpy(dtype=np.float64).__getitem__
    else:
        column = CodedColumn.from_labels(name, cells)
    return _look_up(column.codes, [_number(name, text) for text in column.values])


def _number(name: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise BadInput("The column {column} needs a number, not “{value}”.", column=name, value=text) from None


def _positions(rows: Rows, feature: Feature) -> Reader:
    name = feature.columns[0]
    if isinstance(rows, Table) and (column := rows.column(name)).nominal:
        codes, labels = column.codes, column.values.tolist()
    else:
        codes, labels = list_labels(_cells(rows, name))
    position = {"": np.nan} | {label: at for at, label in enumerate(feature.labels)}
    return _look_up(codes, [position.get(label, len(feature.labels)) for label in labels])
