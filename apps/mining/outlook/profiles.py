"""A student's profile: the few figures, in standard deviations, to which all earlier marks are reduced."""

from typing import NamedTuple, Self

import numpy as np

from apps.mining.outlook.marks import EarlierMarks, divide

RECENCY = 0.7  # what a term weighs beside the next
FEWEST_IN_COHORT = 20  # marks in one subject and term, to give their own mean and deviation
FEWEST_IN_CLASS = 5
FARTHEST = 4.0  # deviations; one stray mark should not decide a forecast
DETAILED_TERMS = 8

CONSTANT, LEVEL, CURVE, *TRENDS = range(5)  # a profile's first columns; a trend for each of the latest two terms
OVERALL = slice(CURVE + 1)
BY_SUBJECT = 5  # from here on, columns come in runs of one for each subject


class Columns(NamedTuple):
    """Where the rest of a profile's figures are, in an outlook that learned from so many subjects and terms."""

    subjects: int
    terms: int

    @property
    def leads(self) -> slice:
        """How far each subject stands above the student's level."""
        return self._runs(0, 1)

    @property
    def rises(self) -> list[slice]:
        """How far each subject rose, beyond the trend, in each of the latest terms."""
        return [self._runs(1 + age, 1) for age in range(len(TRENDS))]

    @property
    def details(self) -> slice:
        """The same for every term, since one term's topics or teacher may tell of one elective."""
        return self._runs(1 + len(TRENDS), min(self.terms, DETAILED_TERMS))

    @property
    def width(self) -> int:
        return int(self.details.stop)

    def _runs(self, first: int, count: int) -> slice:
        return slice(BY_SUBJECT + first * self.subjects, BY_SUBJECT + (first + count) * self.subjects)


class Profiles(NamedTuple):
    in_cohort: np.ndarray  # (students, columns), for the expected mark
    in_class: np.ndarray  # the same with each class's own mean taken out, for the standing
    marks_used: np.ndarray  # (students,)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(part[rows] for part in self))


def make_profiles(
    earlier: EarlierMarks,
    subjects: tuple[str, ...],
    terms: int,
    means: np.ndarray,
    deviations: np.ndarray,
    is_pooled: bool = False,
) -> Profiles:
    """`means` and `deviations` are each subject's, for a cohort too small to give its own or a pooled outlook."""
    marks = earlier.of_subjects(subjects)
    cohorts = earlier.number_groups()
    in_cohort = in_class = _summarise(standardise(marks, cohorts, None, means, deviations), terms)
    if earlier.classes is not None:
        classes = earlier.number_groups(earlier.classes)
        in_class = _summarise(standardise(marks, cohorts, classes, means, deviations), terms)
    if is_pooled:
        in_cohort = _summarise(np.clip((marks - means) / deviations, -FARTHEST, FARTHEST), terms)
    return Profiles(in_cohort, in_class, (~np.isnan(marks)).sum(axis=(1, 2)))


def reliability(marks_used: np.ndarray | float) -> np.ndarray:
    """The share of a mean of so many marks that is the student's level, if two marks correlate at 2/3."""
    return np.asarray(marks_used / (marks_used + 0.5))


def standardise(
    marks: np.ndarray, cohorts: np.ndarray, classes: np.ndarray | None, means: np.ndarray, deviations: np.ndarray
) -> np.ndarray:
    """Each mark's distance from its cohort's mean, or its class's, in deviations. Students are the first axis."""
    present = ~np.isnan(marks)
    filled = np.where(present, marks, 0)
    counts = _totals(present, cohorts)
    large = counts >= FEWEST_IN_COHORT
    centres = np.where(large, divide(_totals(filled, cohorts), counts), means)[cohorts]
    if classes is not None:
        in_class = _totals(present, classes)
        class_means = divide(_totals(filled, classes), in_class)
        centres = np.where((in_class >= FEWEST_IN_CLASS)[classes], class_means[classes], centres)
    distances = (filled - centres) * present
    scales = np.where(large, np.sqrt(divide(_totals(distances**2, cohorts), counts)), deviations)
    # Where everyone has the same mark it says nothing of anyone.
    scales = np.where(scales > 1e-6, scales, np.nan)
    return np.where(present, np.clip(distances / scales[cohorts], -FARTHEST, FARTHEST), np.nan)


def _totals(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """(groups, ...) sums over the students of each group. A number that no student has gets zeros."""
    totals = np.zeros((groups.max(initial=-1) + 1, *values.shape[1:]))
    order = np.argsort(groups, kind="stable")
    numbers, starts = np.unique(groups[order], return_index=True)
    totals[numbers] = np.add.reduceat(values[order], starts, dtype=float)
    return totals


def _summarise(scores: np.ndarray, terms_learned: int) -> np.ndarray:
    """(students, terms, subjects) standardised marks as (students, columns)."""
    present = ~np.isnan(scores)
    scores = np.where(present, scores, 0)
    recency = RECENCY ** np.arange(scores.shape[1])[::-1]
    weights, sums = recency @ present, recency @ scores  # (students, subjects)
    mean = divide(sums.sum(axis=1), weights.sum(axis=1))
    level = mean * reliability(present.sum(axis=(1, 2)))
    by_subject = divide(sums, weights)
    # A lead that rests on fewer or older marks than the student's others counts for less.
    leads = (by_subject - mean[:, None]) * np.sqrt(divide(weights, weights.max(axis=1, keepdims=True, initial=0)))
    students, terms, subjects = scores.shape
    changes = np.zeros((students, max(terms, terms_learned, len(TRENDS)), subjects))  # the latest term first
    seen = np.zeros(changes.shape, bool)
    changes[:, :terms], seen[:, :terms] = ((scores - by_subject[:, None]) * present)[:, ::-1], present[:, ::-1]
    trends = divide(changes.sum(axis=2), seen.sum(axis=2))
    rises = (changes - trends[:, :, None]) * seen
    ages = np.arange(min(terms_learned, DETAILED_TERMS))
    # What was learned of particular terms does not carry over to other terms.
    details = rises[:, ages] * np.sqrt(RECENCY**ages)[:, None] * (terms == terms_learned)
    by_term = np.concatenate([rises[:, : len(TRENDS)], details], axis=1)
    overall = [np.ones(students), level, level**2, trends[:, : len(TRENDS)]]
    return np.column_stack([*overall, leads, by_term.reshape(students, by_term.shape[1] * subjects)])
