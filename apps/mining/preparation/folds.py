"""Dealing rows into stratified folds by their content, so that the order of the rows never matters."""

import numpy as np

from apps.core.messages import BadInput
from apps.mining.table import Table

FOLDS = 10


def deal_folds(table: Table, count: int = FOLDS, groups: np.ndarray | None = None, seed: int = 0) -> np.ndarray:
    """(rows,) each row's fold. Rows with one value in `groups` share a fold. A small table gets fewer folds."""
    keys, classes = hash_rows(table, seed), table.y
    unit_of = np.arange(len(table))
    if groups is not None:
        unit_of = number_groups(groups)
        units = int(unit_of.max()) + 1
        row_keys, keys = keys, np.zeros(units, np.uint64)
        np.add.at(keys, unit_of, row_keys)
        # A group is stratified by its most common class.
        cells = np.bincount(unit_of * len(table.classes) + table.y, minlength=units * len(table.classes))
        classes = cells.reshape(units, -1).argmax(axis=1)
    if min(len(keys), count) < 2:
        raise BadInput("There are too few rows to set some aside for testing.")
    folds = np.empty(len(keys), np.intp)
    folds[np.lexsort((keys, classes))] = np.arange(len(keys)) % count
    return folds[unit_of]


def number_groups(groups: np.ndarray) -> np.ndarray:
    """(rows,) each row's group, numbered from 0 in the order of the groups' names."""
    import pandas as pd

    return pd.factorize(np.asarray(groups), sort=True, use_na_sentinel=False)[0]


def hash_rows(table: Table, seed: int = 0) -> np.ndarray:
    """Equal rows get equal keys and so are dealt in turn; which goes where changes no fold's content."""
    keys = np.full(len(table), seed, np.uint64)
    for column in (*table.columns, table.target):
        keys += column.codes.astype(np.uint64) + np.uint64(1)
        keys *= np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(29)
    return keys
