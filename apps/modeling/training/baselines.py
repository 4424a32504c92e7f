"""Guessing an aptitude from the best mark: the yardstick that a tree must beat."""

from collections.abc import Mapping

import numpy as np

from apps.mining.table import Table

MOSTLY = 2 / 3


def guess_by_best_mark(table: Table, top_marks: Mapping[str, float], folds: np.ndarray) -> np.ndarray | None:
    """(rows,) each row's class, or None where there are no two marks to compare.

    The best mark is sought among the classes if those are mostly subjects that are read, and otherwise among all.
    It names its own subject or, if that is no class, what such students of the other folds most often turned out to be.
    """
    classes, numeric = table.classes, [column.name for column in table.columns if not column.nominal]
    rivals = [name for name in numeric if name in classes]
    if len(rivals) < 2 or np.isin(classes, rivals)[table.y].mean() < MOSTLY:
        rivals = numeric
    if len(rivals) < 2:
        return None
    marks = np.array([table.column(name).decode() / top_marks[name] for name in rivals])
    best = np.nan_to_num(marks, nan=-1).argmax(axis=0)
    counts = np.zeros((folds.max() + 1, len(rivals), len(classes)))
    np.add.at(counts, (folds, best, table.y), 1)
    others = counts.sum(axis=0) - counts
    # Everyone's shares settle ties, and answer for a best mark that the other folds lack.
    guesses = (others + others.sum(axis=1, keepdims=True) / len(table)).argmax(axis=2)
    for at, name in enumerate(rivals):
        if name in classes:
            guesses[:, at] = classes.index(name)
    return guesses[folds, best]
