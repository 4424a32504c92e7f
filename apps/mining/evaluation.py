"""How well a method does on rows that it has not seen."""

import threading
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import psutil

from apps.core.messages import BadInput
from apps.mining.fitting import fit
from apps.mining.growth.classic import Progress
from apps.mining.options import TreeOptions
from apps.mining.plain_data import PlainData
from apps.mining.prediction import predict
from apps.mining.preparation.folds import FOLDS, deal_folds
from apps.mining.table import Table
from apps.mining.trees.stored import most_likely

CALIBRATION_BINS = 10
PROGRESS_SECONDS = 0.25


@dataclass(frozen=True)
class ClassFigures:
    label: str
    rows: int
    precision: float | None  # of the rows given this class, the share that are in it; None if there are none
    recall: float | None  # of its rows, the share that were given it
    f1: float | None


@dataclass(frozen=True)
class Figures(PlainData):
    """What an `Evaluation` comes to, with nothing about any one row."""

    rows: int
    folds: int
    accuracy: float
    baseline: float
    leaves: float
    calibration_error: float
    classes: tuple[str, ...]
    confusion: list[list[int]]
    per_class: list[ClassFigures]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Each row as predicted by a model that was trained without its fold."""

    classes: tuple[str, ...]
    actual: np.ndarray  # (rows,) position in `classes`
    probabilities: np.ndarray  # (rows, classes)
    folds: np.ndarray  # (rows,) numbered from 0
    leaves: float  # the mean over the folds' trees

    @cached_property
    def predicted(self) -> np.ndarray:
        return most_likely(self.probabilities)

    @property
    def confidence(self) -> np.ndarray:
        return self.probabilities[np.arange(len(self.actual)), self.predicted]

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.predicted == self.actual))

    @property
    def baseline(self) -> float:
        """The accuracy of always guessing the class that is most common outside the row's fold."""
        inside = _cross(self.folds, self.actual, self.folds.max() + 1, len(self.classes))
        guesses = (inside.sum(axis=0) - inside).argmax(axis=1)
        return float(np.mean(guesses[self.folds] == self.actual))

    @cached_property
    def confusion(self) -> np.ndarray:
        """(actual, predicted) counts."""
        return _cross(self.actual, self.predicted, len(self.classes), len(self.classes))

    @property
    def per_class(self) -> list[ClassFigures]:
        right, rows, given = np.diag(self.confusion), self.confusion.sum(axis=1), self.confusion.sum(axis=0)
        return [
            ClassFigures(label, int(has), _share(hits, got), _share(hits, has), _share(2 * hits, has + got))
            for label, hits, has, got in zip(self.classes, right, rows, given, strict=True)
        ]

    @property
    def calibration_error(self) -> float:
        return calibration_error(self.confidence, self.predicted == self.actual)

    @property
    def figures(self) -> Figures:
        return Figures(
            rows=len(self.actual),
            folds=int(self.folds.max()) + 1,
            accuracy=self.accuracy,
            baseline=self.baseline,
            leaves=self.leaves,
            calibration_error=self.calibration_error,
            classes=self.classes,
            confusion=self.confusion.tolist(),
            per_class=self.per_class,
        )

    def to_json(self) -> dict[str, Any]:
        return self.figures.to_json()


def cross_validate(
    table: Table,
    options: TreeOptions,
    folds: int | np.ndarray = FOLDS,
    groups: np.ndarray | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Fit everything anew without each fold, on all cores. `folds` is how many to deal, or each row's own.

    Rows with one value in `groups`, such as one student's terms, stay in one fold. `progress` is called on the
    caller's thread, and may raise to cancel.
    """
    groups = None if groups is None else np.asarray(groups)
    fold_of = deal_folds(table, folds, groups) if isinstance(folds, int) else _check_folds(table, folds, groups)
    # A fold may be too small to show that a column only names the rows.
    table = table.select(set(table.names) - set(table.identifiers()))
    probabilities = np.empty((len(table), len(table.classes)))
    done = np.zeros(fold_of.max() + 1)
    cancelled = threading.Event()

    def test_fold(fold: int) -> int:
        def note(share: float) -> None:
            if cancelled.is_set():
                raise CancelledError
            done[fold] = 0.9 * share

        inside, outside = np.flatnonzero(fold_of == fold), np.flatnonzero(fold_of != fold)
        tree = fit(table.take(outside), options, note, None if groups is None else groups[outside]).tree
        probabilities[inside] = predict(tree, table.take(inside)).probabilities
        done[fold] = 1.0
        return len(tree.leaves)

    with ThreadPoolExecutor(count_cores()) as pool:
        try:
            unfinished = tests = {pool.submit(test_fold, fold) for fold in range(len(done))}
            while unfinished:
                finished, unfinished = wait(unfinished, PROGRESS_SECONDS, FIRST_EXCEPTION)
                for test in finished:
                    test.result()
                if progress:
                    progress(float(done.mean()))
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)
    return Evaluation(table.classes, table.y, probabilities, fold_of, float(np.mean([test.result() for test in tests])))


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, in ten bins of equal count that never split equal values."""
    _, value_of, counts = np.unique(confidence.round(12), return_inverse=True, return_counts=True)
    bins = (np.cumsum(counts) - counts) * CALIBRATION_BINS // len(confidence)
    return float(np.abs(np.bincount(bins[value_of], confidence - right)).sum() / len(confidence))


def count_cores() -> int:
    """Those that this process may use; macOS cannot say."""
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count() or 1


def _check_folds(table: Table, folds: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    if len(folds) != len(table):
        raise BadInput("There are {folds} fold numbers for {rows} rows.", folds=len(folds), rows=len(table))
    names, fold_of = np.unique(folds, return_inverse=True)
    if len(names) < 2:
        raise BadInput("Cross-validation needs at least two folds.")
    if groups is not None:
        _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
        if (fold_of != fold_of[first][group_of]).any():
            raise BadInput("Rows that belong together are in different folds.")
    return fold_of


def _cross(first: np.ndarray, second: np.ndarray, height: int, width: int) -> np.ndarray:
    return np.bincount(first.astype(np.intp) * width + second, minlength=height * width).reshape(height, width)


def _share(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None
