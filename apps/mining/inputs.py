"""The rows to classify, in whichever form a caller has them, as the numbers that a tree's features take."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from apps.messages import BadInput
from apps.mining.features import Feature
from apps.mining.table import Column, Table
from apps.mining.tree import Tree

# A mapping is one row, in which an absent column is a missing value.
Rows = Table | pd.DataFrame | Mapping[str, Any]


def count_rows(rows: Rows) -> int:
    return 1 if isinstance(rows, Mapping) else len(rows)


def feature_values(tree: Tree, rows: Rows) -> dict[int, np.ndarray]:
    """For each tested feature's position, each row's value; NaN is missing.

    A nominal value is its position among the feature's values. One that the tree never saw is the position after them.
    """
    numbers = cache(partial(_numbers, rows))
    tested = {at: tree.features[at] for at in np.flatnonzero(np.bincount(tree.feature + 1)[1:]).tolist()}
    return {at: _positions(rows, one) if one.labels else one.evaluate(numbers) for at, one in tested.items()}


def _cells(rows: pd.DataFrame | Mapping[str, Any], name: str) -> pd.Series:
    if isinstance(rows, Mapping):
        return pd.Series([rows.get(name)])
    found = [at for at, header in enumerate(rows.columns) if str(header) == name]
    if not found:
        raise BadInput("The table has no column named {column}.", column=name)
    if len(found) > 1:
        raise BadInput("More than one column is named {column}. Give each its own name.", column=name)
    return rows.iloc[:, found[0]]


def _numbers(rows: Rows, name: str) -> np.ndarray:
    if isinstance(rows, Table):
        column = rows.column(name)
        if not column.nominal:
            return column.decode()
    elif isinstance(rows, Mapping) and isinstance(rows.get(name), int | float | None):
        return np.array([rows.get(name)], dtype=np.float64)
    elif (cells := _cells(rows, name)).dtype.kind in "iuf":
        return cells.to_numpy(dtype=np.float64)
    else:
        column = Column.from_labels(name, cells)
    return np.array([*(_number(name, text) for text in column.values), np.nan])[column.codes]


def _number(name: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise BadInput("The column {column} needs a number, not “{value}”.", column=name, value=text) from None


def _positions(rows: Rows, feature: Feature) -> np.ndarray:
    name = feature.columns[0]
    if not isinstance(rows, Table):
        column = Column.from_labels(name, _cells(rows, name))
    elif not (column := rows.column(name)).nominal:
        column = Column.from_labels(name, pd.Series(column.decode()))
    position = {label: at for at, label in enumerate(feature.labels)}
    return np.array([*(position.get(label, len(position)) for label in column.values), np.nan])[column.codes]
