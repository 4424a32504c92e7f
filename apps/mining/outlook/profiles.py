"""A student's profile: the few figures, in standard deviations, to which all earlier marks are reduced."""

from typing import NamedTuple, Self

import numpy as np

from apps.mining.outlook.marks import EarlierMarks, divide

RECENCY = 0.7  # what a term weighs beside the next
FEWEST_IN_COHORT = 20  # marks in one subject and term, to give their own mean and deviation
FEWEST_IN_CLASS = 5
FARTHEST = 4.0  # deviations; one stray mark should not decide a forecast

# A profile's columns. After these come each subject's lead over the level, and then each subject's latest rise.
CONSTANT, LEVEL, CURVE, TREND, FIRST_LEAD = range(5)


def lead_columns(subjects: int) -> np.ndarray:
    return FIRST_LEAD + np.arange(subjects)


def rise_columns(subjects: int) -> np.ndarray:
    return lead_columns(subjects) + subjects


class Profiles(NamedTuple):
    in_cohort: np.ndarray  # (students, columns), for the expected mark
    in_class: np.ndarray  # the same with each class's own mean taken out, for the standing
    marks_used: np.ndarray  # (students,)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(part[rows] for part in self))


def make_profiles(
    earlier: EarlierMarks, subjects: tuple[str, ...], means: np.ndarray, deviations: np.ndarray
) -> Profiles:
    """`means` and `deviations` are each subject's, for a cohort too small to give its own."""
    marks = earlier.of_subjects(subjects)
    cohorts = earlier.number_groups()
    in_cohort = in_class = _summarise(standardise(marks, cohorts, None, means, deviations))
    if earlier.classes is not None:
        in_class = _summarise(standardise(marks, cohorts, earlier.number_groups(earlier.classes), means, deviations))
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


def _summarise(scores: np.ndarray) -> np.ndarray:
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
    latest = present[:, -1]
    changes = (scores[:, -1] - by_subject) * latest
    trend = divide(changes.sum(axis=1), latest.sum(axis=1))
    rises = (changes - trend[:, None]) * latest
    return np.column_stack([np.ones(len(scores)), level, level**2, trend, leads, rises])
