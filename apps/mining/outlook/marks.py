"""The marks that an outlook learns from and forecasts from. NaN is no mark."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

Names = Sequence[int] | Sequence[str] | np.ndarray  # one for each student


@dataclass(frozen=True, eq=False)
class EarlierMarks:
    marks: np.ndarray  # (students, terms, subjects), the oldest term first
    subjects: tuple[str, ...]
    cohorts: Names | None = None  # marks are read against those of the same school and year
    classes: Names | None = None  # where the latest of these marks were given

    def __len__(self) -> int:
        return len(self.marks)

    def of_subjects(self, subjects: Sequence[str]) -> np.ndarray:
        """(students, terms, subjects), with no marks for a subject that these students lack."""
        if tuple(subjects) == self.subjects:
            return self.marks
        marks = np.full((*self.marks.shape[:2], len(subjects)), np.nan)
        for place, name in enumerate(subjects):
            if name in self.subjects:
                marks[:, :, place] = self.marks[:, :, self.subjects.index(name)]
        return marks

    def sources_of(self, elective: str, sources: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
        """The subjects here that an elective builds on: by default its namesake."""
        return tuple(name for name in sources.get(elective, [elective]) if name in self.subjects)

    def number_groups(self, classes: Names | None = None) -> np.ndarray:
        """(students,) a number for each cohort or, given classes, for each class of each cohort."""
        numbers = np.zeros(len(self), np.intp)
        for names in (self.cohorts, classes):
            if names is not None:
                distinct, places = np.unique(np.asarray(names), return_inverse=True)
                numbers = numbers * len(distinct) + places
        return np.unique(numbers, return_inverse=True)[1]

    def last_year(self, subjects: Sequence[str]) -> np.ndarray:
        """(students,) the latest two terms' mean in these subjects, the second counted twice as in a year's average."""
        by_term = mean_of_present(self.of_subjects(subjects), axis=2)
        present = ~np.isnan(by_term)
        from_the_end = np.cumsum(present[:, ::-1], axis=1)[:, ::-1]
        weights = np.where(present, np.maximum(3 - from_the_end, 0), 0)
        return divide((np.nan_to_num(by_term) * weights).sum(axis=1), weights.sum(axis=1), np.nan)


@dataclass(frozen=True, eq=False)
class History:
    earlier: EarlierMarks
    later: np.ndarray  # (students, electives)
    electives: tuple[str, ...]
    later_classes: Names | None = None
    sources: Mapping[str, Sequence[str]] = field(default_factory=dict)
    is_pooled: bool = False  # of many schools, which differ: see `Outlook.is_pooled`


def divide(top: np.ndarray, bottom: np.ndarray, otherwise: float = 0.0) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(np.broadcast(top, bottom).shape, otherwise), where=bottom > 0)


def mean_of_present(values: np.ndarray, axis: int | tuple[int, ...]) -> np.ndarray:
    """NaN where there is none, without `np.nanmean`'s warning."""
    present = ~np.isnan(values)
    return divide(np.where(present, values, 0).sum(axis=axis), present.sum(axis=axis), np.nan)


def mean_and_deviation(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each column of (rows, columns). A column with too little in it takes those of all columns together."""
    present = ~np.isnan(values)
    if not present.any():
        return np.zeros(values.shape[1]), np.ones(values.shape[1])
    means = np.nan_to_num(mean_of_present(values, axis=0), nan=values[present].mean())
    squares = np.where(present, values - means, 0) ** 2
    freedom = np.maximum(present.sum(axis=0) - 1, 0)
    overall = np.sqrt(squares.sum() / max(freedom.sum(), 1))
    deviations = np.sqrt(divide(squares.sum(axis=0), freedom))
    return means, np.where((freedom > 1) & (deviations > 1e-6), deviations, overall if overall > 1e-6 else 1.0)
