"""The two simple ways to advise that a tree must beat. Each can be stored as a tree, so advice treats all alike."""

import numpy as np
import pandas as pd

from apps.mining.prediction import predict
from apps.mining.table import Table
from apps.mining.trees.features import Feature, Kind
from apps.mining.trees.stored import TIE, Node, Split, Tree, assemble, most_likely

# Those who take the same subjects get a most common class of their own, if there are at least this many.
LEAST_ALIKE = 20
MOSTLY = 2 / 3
PRIOR_ROWS = 2.0  # a subject's shares lean on everyone's as much as on this many rows


def most_common_tree(table: Table) -> Tree:
    return assemble(table.classes, Node(table.target.counts()[:-1]))


def guess_most_common(actual: np.ndarray, possible: np.ndarray) -> np.ndarray:
    """(rows,) the class that is most common among those placed alike. `possible` is (rows, classes).

    It is counted on all rows. Left out of its own count, a row would lose near-ties, and flatter any rival.
    """
    classes = possible.shape[1]
    rates = np.bincount(actual, minlength=classes) / np.maximum(possible.sum(axis=0), 1)
    placements, placement_of = np.unique(possible, axis=0, return_inverse=True)
    counts = np.bincount(placement_of * classes + actual, minlength=placements.size).reshape(placements.shape)
    scores = np.where(counts.sum(axis=1, keepdims=True) >= LEAST_ALIKE, counts, rates)
    return np.where(placements, scores, -1).argmax(axis=1)[placement_of]


def best_mark_feature(table: Table, top_marks: dict[str, float]) -> Feature | None:
    """Which mark is highest: among the classes if those are mostly subjects that are read, and otherwise among all."""
    numeric = [column.name for column in table.columns if not column.nominal]
    rivals = tuple(name for name in numeric if name in table.classes)
    named = np.isin(table.classes, rivals)[table.y]
    if len(rivals) < 2 or named.mean() < MOSTLY:
        rivals = tuple(numeric)
    if len(rivals) < 2:
        return None
    tops = tuple(top_marks.get(name, 1.0) for name in rivals)
    if len(set(tops)) == 1:
        return Feature(Kind.STRONGEST, rivals)
    return Feature(Kind.STRONGEST, rivals, centres=(0.0,) * len(rivals), scales=tops)


def best_mark_tree(table: Table, feature: Feature) -> Tree:
    """A best mark names its own subject or, if that is no class, whatever such students most often turned out to be."""
    classes = table.classes
    best = feature.evaluate(lambda name: table.column(name).decode())
    totals = table.target.counts()[:-1].astype(float)
    leaves = []
    for position, subject in enumerate(feature.columns):
        weights = np.bincount(table.y[best == position], minlength=len(classes))
        shares = (weights + PRIOR_ROWS * totals / totals.sum()) / (weights.sum() + PRIOR_ROWS)
        if subject in classes:
            own = classes.index(subject)
            if (rivals := shares >= shares[own] - TIE).sum() > 1:
                # The counts do not bear the subject out, so it leads by a hair: a close call.
                shares[rivals] = shares[rivals].mean()
                shares[own] += 0.001
        leaves.append(Node(weights, probabilities=shares / shares.sum()))
    return assemble(classes, Node(totals, Split.VALUES, feature, children=leaves))


def guess_by_best_mark(table: Table, feature: Feature, folds: np.ndarray, possible: np.ndarray) -> np.ndarray:
    """(rows,) each row's class by its best mark, learned without its fold and among the classes possible for it."""
    frame = pd.DataFrame({name: table.column(name).decode() for name in feature.columns})
    for position, label in enumerate(table.classes):
        if label in frame:
            frame.loc[~possible[:, position], label] = np.nan
    guesses = np.empty(len(table), np.intp)
    for fold in np.unique(folds):
        inside = folds == fold
        tree = best_mark_tree(table.take(np.flatnonzero(~inside)), feature)
        guesses[inside] = most_likely(np.where(possible[inside], predict(tree, frame[inside]).probabilities, -1))
    return guesses
