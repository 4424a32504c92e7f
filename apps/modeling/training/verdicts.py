"""Whether a tree is better than the simple guesses, judged on the same unseen rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import sqrt

import numpy as np
from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.mining.table import Table

# Figures over fewer students could give one of them away.
FEWEST = 10
INTERVAL_Z = 1.96  # 95%
# One way is called better than another only if luck would give such a lead about once in a hundred times.
LEAD_Z = 2.33
MOSTLY = 2 / 3


class Source(models.TextChoices):
    """Which way a test found for. The tree must clearly lead the others, and only then gives advice."""

    TREE = "tree", _("The decision tree")
    BEST_MARK = "best_mark", _("Each student's best mark")
    MOST_COMMON = "most_common", _("The most common answer")  # only in older verdicts
    STRENGTHS = "strengths", _("Relative strengths")  # only in older models
    NONE = "none", _("The marks cannot tell")


@dataclass(frozen=True)
class Accuracy:
    accuracy: float
    low: float
    high: float


@dataclass(frozen=True)
class TreeVerdict:
    source: str
    tree: Accuracy
    most_common: Accuracy
    best_mark: Accuracy | None  # None where there is no best mark to pick
    beats_most_common: bool
    beats_best_mark: bool

    @property
    def marks_tell(self) -> bool:
        return self.source in (Source.TREE, Source.BEST_MARK)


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


def judge(
    actual: np.ndarray,
    tree: np.ndarray,
    best_mark: np.ndarray | None = None,
    units: np.ndarray | None = None,
) -> TreeVerdict:
    """Each array is (rows,): the true class, each way's guess, and which rows are one student's and so err together."""
    units = np.arange(len(actual)) if units is None else np.unique(units, return_inverse=True)[1]
    # The most common class is counted on all rows. Left out of its own count, a row would lose near-ties.
    by_tree, by_guessing = tree == actual, np.bincount(actual).argmax() == actual
    by_mark = None if best_mark is None else best_mark == actual
    beats_most_common = leads(by_tree, by_guessing, units)
    beats_best_mark = by_mark is None or leads(by_tree, by_mark, units)
    if beats_most_common and beats_best_mark:
        source = Source.TREE
    elif (
        by_mark is not None
        and by_mark.sum() > by_guessing.sum()
        and (beats_most_common or leads(by_mark, by_guessing, units))
    ):
        source = Source.BEST_MARK
    else:
        source = Source.NONE
    return TreeVerdict(
        source.value,
        score(by_tree, units),
        score(by_guessing, units),
        None if by_mark is None else score(by_mark, units),
        beats_most_common,
        bool(beats_best_mark),
    )


def leads(right: np.ndarray, rival_right: np.ndarray, units: np.ndarray) -> bool:
    """McNemar's paired test with its continuity correction, on each unit's net wins."""
    wins = np.bincount(units, right.astype(float) - rival_right)
    return bool(wins.sum() - 1 > LEAD_Z * sqrt(np.square(wins).sum()))


def score(right: np.ndarray, units: np.ndarray) -> Accuracy:
    """With Wilson's interval, on as many independent rows as these are worth."""
    share, rows = float(right.mean()), float(len(right))
    if 0 < share < 1:
        variance = float(np.square(np.bincount(units, right - share)).sum()) / rows**2
        rows = min(rows, share * (1 - share) / variance) if variance else rows
    else:
        rows = len(np.unique(units))
    pull = INTERVAL_Z**2 / rows
    centre = (share + pull / 2) / (1 + pull)
    half = sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Accuracy(share, max(centre - half, 0.0), min(centre + half, 1.0))
