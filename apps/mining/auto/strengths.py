"""Relative strengths: the features, derived from several subjects, that a tree may test beside the marks themselves."""

from collections.abc import Sequence

import numpy as np
from numpy import uint64

from apps.mining.kernels import helper, kernel
from apps.mining.preparation.bands import holds_marks
from apps.mining.table import CodedColumn
from apps.mining.trees.features import Feature, FeatureKind

LEAST_VALUES = 8  # with fewer, a column is a rating or a count, unless it holds marks from 0 to 10
MOST_CONTRASTS = 12
MOST_RIVALS = 16  # subjects considered for "strongest"
# "Physics is a point above history" reads better than the same in standard deviations, which must earn their place.
STANDARDISED_FAVOUR = 0.97


class Strengths:
    """Proposes features from some of a table's rows. Only subjects on a like scale are ever compared or averaged."""

    def __init__(self, columns: Sequence[CodedColumn], classes: np.ndarray, class_count: int) -> None:
        subjects = [column for column in columns if _could_be_a_subject(column)]
        self.names = [column.name for column in subjects]
        self.classes, self.class_count = classes, class_count
        self.marks = np.array([column.decode() for column in subjects]).reshape(len(subjects), len(classes))
        centres, scales = np.nanmean(self.marks, axis=1), np.nanstd(self.marks, axis=1)
        self.scales = np.array([float(f"{scale:.3g}") for scale in scales])
        self.centres = np.array([round(at, 2 - int(np.log10(by))) for at, by in zip(centres, scales, strict=True)])
        self.centred = np.nan_to_num(self.marks - centres[:, None])

        official = np.array([holds_marks(column.values) for column in subjects], bool)
        near = np.abs(centres[:, None] - centres) < scales[:, None] + scales
        self.alike = (official[:, None] & official) | (
            near & (scales[:, None] < 2 * scales) & (2 * scales[:, None] > scales)
        )
        self.family = np.flatnonzero(self.alike[self.alike.sum(axis=1).argmax()]) if subjects else np.empty(0, int)
        moments = self._moments(np.arange(len(classes)))
        raw, standardised = (np.sort(self._score(*moments, way)[2])[-MOST_CONTRASTS:].sum() for way in (False, True))
        self.standardised = bool(STANDARDISED_FAVOUR * standardised > raw)

    def propose(self, rows: np.ndarray) -> list[Feature]:
        """The own average, the contrasts that best separate the classes in these rows, and the strongest subject."""
        first, second, scores = self._score(*self._moments(rows), self.standardised)
        ranked = np.argsort(-scores, kind="stable")
        features = [
            self._feature(FeatureKind.RELATIVE, self.family, self.standardised, self.names[first[at]])
            if second[at] < 0
            else self._feature(FeatureKind.DIFFERENCE, [first[at], second[at]], self.standardised)
            for at in np.sort(ranked[:MOST_CONTRASTS])
        ]
        if len(self.family) > 2:
            features.insert(0, self._feature(FeatureKind.MEAN, self.family, self.standardised))
            rivals = np.sort(first[ranked][second[ranked] < 0][:MOST_RIVALS])
            features += self._propose_strongest(rivals, rows)
        return features

    def _moments(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How the subjects vary with each other, and with each class. Any contrast's score follows from these."""
        marks = self.centred.take(rows, axis=1)
        marks -= marks.mean(axis=1, keepdims=True)
        return marks @ marks.T, marks @ np.eye(self.class_count).take(self.classes[rows], axis=0)

    def _score(
        self, covariance: np.ndarray, by_class: np.ndarray, standardised: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each contrast, as a subject less another (or less the own average, -1), and how much it explains."""
        if standardised:
            covariance, by_class = covariance / np.outer(self.scales, self.scales), by_class / self.scales[:, None]
        first, second = np.nonzero(np.triu(self.alike, 1))
        if len(self.family) > 2:
            with_average = np.vstack([np.eye(len(covariance)), np.bincount(self.family, minlength=len(covariance))])
            with_average[-1] /= len(self.family)
            covariance, by_class = with_average @ covariance @ with_average.T, with_average @ by_class
            first, second = np.append(self.family, first), np.append(np.full(len(self.family), -1), second)
        both = covariance[first, first] + covariance[second, second]
        variance = np.maximum(both - 2 * covariance[first, second], 1e-9 * both + 1e-300)
        return first, second, ((by_class[first] - by_class[second]) ** 2).sum(axis=1) / variance

    def _propose_strongest(self, rivals: np.ndarray, rows: np.ndarray) -> list[Feature]:
        marks, classes = self.marks[rivals].take(rows, axis=1), self.classes[rows]
        raw, raw_score = _choose_rivals(marks, classes, self.class_count)
        marks = (marks - self.centres[rivals, None]) / self.scales[rivals, None]
        relative, relative_score = _choose_rivals(marks, classes, self.class_count)
        standardised = STANDARDISED_FAVOUR * relative_score > raw_score
        chosen = rivals[relative if standardised else raw]
        # Between two subjects, their difference says more.
        return [self._feature(FeatureKind.STRONGEST, chosen, standardised)] if len(chosen) > 2 else []

    def _feature(
        self, kind: FeatureKind, subjects: np.ndarray | list[int], standardised: bool, subject: str | None = None
    ) -> Feature:
        names = tuple(self.names[at] for at in subjects)
        if not standardised:
            return Feature(kind, names, subject)
        return Feature(
            kind, names, subject, tuple(self.centres[subjects].tolist()), tuple(self.scales[subjects].tolist())
        )


def _could_be_a_subject(column: CodedColumn) -> bool:
    if column.nominal or len(column.values) < (2 if holds_marks(column.values) else LEAST_VALUES):
        return False
    return bool(1e-6 < column.values[-1] - column.values[0] < 1e9)


@kernel(allocates=True)
def _choose_rivals(marks: np.ndarray, classes: np.ndarray, class_count: int) -> tuple[np.ndarray, float]:
    """The subjects among which the strongest says most about the class, and how much it says.

    It starts from all, and drops a subject for as long as that helps. A row then changes only if that subject was its
    strongest, so one pass that notes each row's runner-up scores every possible drop.
    """
    subjects, rows = marks.shape
    kept = np.ones(subjects, np.bool_)
    first, second = np.full(rows, subjects), np.full(rows, subjects)  # `subjects` stands for none
    dropped = subjects
    while True:
        counts = np.zeros((subjects + 1, class_count))
        moves = np.zeros((subjects + 1, subjects + 1, class_count))
        for row in range(uint64(rows)):
            if first[row] == dropped or second[row] == dropped:
                top, runner_up, top_mark, runner_up_mark = subjects, subjects, -np.inf, -np.inf
                for subject in range(subjects):
                    mark = marks[subject, row] if kept[subject] else -np.inf
                    if mark > top_mark:
                        top, runner_up, top_mark, runner_up_mark = subject, top, mark, top_mark
                    elif mark > runner_up_mark:
                        runner_up, runner_up_mark = subject, mark
                first[row], second[row] = top, runner_up
            counts[first[row], classes[row]] += 1
            moves[first[row], second[row], classes[row]] += 1
        best, dropped = _explained(counts, moves[subjects], subjects), subjects
        for rival in range(subjects):
            score = _explained(counts, moves[rival], rival)
            if kept[rival] and score >= best:
                best, dropped = score, rival
        if dropped == subjects:
            return kept, best
        kept[dropped] = False


@helper
def _explained(counts: np.ndarray, moves: np.ndarray, dropped: int) -> float:
    """The fall in squared error from knowing the strongest subject, less what chance alone would give each subject."""
    subjects, classes = counts.shape[0] - 1, counts.shape[1]
    totals, explained = np.zeros(classes), 0.0
    for subject in range(subjects + 1):
        rows = squares = 0.0
        for c in range(classes):
            totals[c] += counts[subject, c]
            count = counts[subject, c] + (moves[subject, c] if dropped < subjects else 0)
            rows, squares = rows + count, squares + count * count
        if rows and (subject != dropped or dropped == subjects):
            explained += squares / rows - 1
    squares = 0.0
    for c in range(classes):
        squares += totals[c] ** 2
    return explained - squares / totals.sum()
