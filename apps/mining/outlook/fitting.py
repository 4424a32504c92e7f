"""Making an outlook: from a school's history, tested on classes that it has not seen, or from the typical weights."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from apps.core.marks import TOP_MARK
from apps.core.messages import BadInput
from apps.mining.outlook import regression
from apps.mining.outlook.marks import EarlierMarks, History, divide, mean_and_deviation
from apps.mining.outlook.profiles import CONSTANT, FEWEST_IN_COHORT, LEVEL, Columns, make_profiles, standardise
from apps.mining.outlook.ranges import Errors, measure_spreads
from apps.mining.outlook.scoring import TELLING, HeldOut, find_least_difference, score
from apps.mining.outlook.stored import Formula, Outlook, OutlookTest

FEWEST_STUDENTS = 30
FEWEST_TAKERS = 10
FEWEST_CLASSES = 3  # for whole classes to be held out
FOLDS = 5
# The mean and deviation of marks in a lower-secondary school, for students too few to give their own.
TYPICAL_MARK = (7.1, 1.4)
TYPICAL_MARKS = {
    "math": (6.5, 1.6),
    "literature": (6.4, 1.3),
    "foreign_language": (6.3, 1.6),
    "physics": (6.9, 1.5),
    "chemistry": (6.9, 1.5),
    "biology": (7.3, 1.4),
    "natural_science": (7.0, 1.3),
    "history": (7.1, 1.5),
    "geography": (7.3, 1.3),
    "history_geography": (7.2, 1.2),
    "civics": (7.6, 1.2),
    "economics_law": (7.6, 1.2),  # as civics
    "informatics": (7.8, 1.2),
    "technology": (8.1, 1.1),
}


class TooFewStudents(BadInput):
    pass


class CrossValidation(NamedTuple):
    held_out: HeldOut
    test: OutlookTest
    least_difference: float | None


def fit_outlook(history: History) -> Outlook:
    """With its test. An elective that fewer than FEWEST_TAKERS took is left out."""
    has_marks = ~np.isnan(history.earlier.marks).all(axis=(1, 2))
    later = np.where(has_marks[:, None], history.later, np.nan)
    # Two names for one later column must not count as twice the evidence.
    twins: dict[tuple[bytes, tuple[str, ...]], str] = {}
    fitted_as = {
        name: twins.setdefault((marks.tobytes(), history.earlier.sources_of(name, history.sources)), name)
        for name, marks in zip(history.electives, later.T, strict=True)
        if (~np.isnan(marks)).sum() >= FEWEST_TAKERS
    }
    electives = tuple(twins.values())
    learner = Learner(replace(history, electives=electives, later=later[:, [*map(history.electives.index, electives)]]))
    _, test, least_difference = learner.cross_validate(None)
    test.by_elective = {name: test.by_elective[twin] for name, twin in fitted_as.items()}
    outlook = learner.learn(np.flatnonzero(learner.teaches))
    formulas = {name: outlook.formulas[twin] for name, twin in fitted_as.items()}
    return msgspec.structs.replace(outlook, formulas=formulas, least_difference=least_difference, test=test)


def cross_validate(history: History, folds: np.ndarray | None = None) -> CrossValidation:
    """Forecasts for every student and elective. By default the folds are those of the outlook's own test."""
    return Learner(history).cross_validate(folds)


def typical_outlook(
    earlier: EarlierMarks, electives: Sequence[str], sources: Mapping[str, Sequence[str]] | None = None
) -> Outlook:
    """Untested. An elective is taken to be marked as its sources were last year, and is left out if it has none."""
    marked = tuple(name for place, name in enumerate(earlier.subjects) if not np.isnan(earlier.marks[..., place]).all())
    earlier = replace(earlier, marks=earlier.of_subjects(marked), subjects=marked)
    found = {name: names for name in electives if (names := earlier.sources_of(name, sources or {}))}
    means, deviations = _subject_norms(earlier)
    last_year = np.reshape([earlier.last_year(names) for names in found.values()], (len(found), len(earlier))).T
    usual, deviation = mean_and_deviation(last_year)
    own = _own_shares(marked, list(found.values()))
    if _scale(earlier.marks) == (0, TOP_MARK):
        few = (~np.isnan(earlier.marks)).any(axis=1).sum(axis=0) < FEWEST_IN_COHORT
        for place in np.flatnonzero(few):
            means[place], deviations[place] = TYPICAL_MARKS.get(marked[place], TYPICAL_MARK)
        for place in np.flatnonzero(own @ few):
            as_its_sources = own[place] @ means, own[place] @ deviations
            usual[place], deviation[place] = TYPICAL_MARKS.get(list(found)[place], as_its_sources)
    weights = regression.typical_weights(own, Columns(len(marked), earlier.marks.shape[1]))
    return Outlook(
        formulas=_formulas(found, weights, weights, np.full(len(found), regression.TYPICAL_SPREAD), usual, deviation),
        subjects=marked,
        means=tuple(means.tolist()),
        deviations=tuple(deviations.tolist()),
        terms=earlier.marks.shape[1],
        marks_used=2.0 * max(len(marked), 1),  # the weights were measured on one year's marks
        scale=_scale(earlier.marks),
        errors=Errors(),
        least_difference=TELLING * regression.TYPICAL_SPREAD * 2**0.5,
    )


class Learner:
    """A history, prepared once for fitting on any part of it. Only earlier marks are read from outside that part."""

    def __init__(self, history: History) -> None:
        earlier = history.earlier
        self.history = history
        self.means, self.deviations = _subject_norms(earlier)
        self.teaches = ~np.isnan(earlier.marks).all(axis=(1, 2)) & ~np.isnan(history.later).all(axis=1)
        if self.teaches.sum() < FEWEST_STUDENTS:
            raise TooFewStudents(
                "Only {count} students have both earlier and later marks. At least {fewest} are needed.",
                count=int(self.teaches.sum()),
                fewest=FEWEST_STUDENTS,
            )
        self.columns = Columns(len(earlier.subjects), earlier.marks.shape[1])
        self.profiles = make_profiles(
            earlier, earlier.subjects, self.columns.terms, self.means, self.deviations, history.is_pooled
        )
        self.sources = {name: earlier.sources_of(name, history.sources) for name in history.electives}
        self.cohorts = earlier.number_groups()
        self.classes = earlier.number_groups(
            earlier.classes if history.later_classes is None else history.later_classes
        )
        self.own = _own_shares(earlier.subjects, list(self.sources.values()))

    def has_classes(self, rows: np.ndarray) -> bool:
        """Enough of them, and none so large that the others are too few to learn from."""
        sizes = np.bincount(self.classes[rows])
        return bool(np.count_nonzero(sizes) >= FEWEST_CLASSES and sizes.max() <= 0.6 * len(rows))

    def deal_folds(self, rows: np.ndarray) -> np.ndarray:
        """Whole classes in turn or, with too few classes, students in order of level. Row order does not matter."""
        if self.has_classes(rows):
            return np.unique(self.classes[rows], return_inverse=True)[1] % FOLDS
        order = np.lexsort((*self.history.later[rows].T, self.profiles.in_cohort[rows, LEVEL].round(9)))
        return np.argsort(order) % FOLDS

    def real_standings(self, rows: np.ndarray) -> np.ndarray:
        later = self.history.later[rows]
        return standardise(later, self.cohorts[rows], self.classes[rows], *mean_and_deviation(later))

    def cross_validate(self, folds: np.ndarray | None) -> CrossValidation:
        if folds is None:
            folds = np.zeros(len(self.teaches), np.intp)
            folds[self.teaches] = self.deal_folds(np.flatnonzero(self.teaches))
        held_out = HeldOut(*np.empty((len(HeldOut._fields), *self.history.later.shape)))
        for fold in np.unique(folds):
            tested = folds == fold
            others = np.flatnonzero(self.teaches & ~tested)
            if len(others) < FEWEST_TAKERS:
                raise TooFewStudents(
                    "Too few students are left to learn from once fold {fold} is held out.", fold=str(fold)
                )
            forecast = self.learn(others).forecast_profiles(self.profiles.take(tested))
            for name, values in held_out._asdict().items():
                values[tested] = getattr(forecast, name)
        standings = self.real_standings(np.arange(len(folds)))
        classes = self.classes[self.teaches]
        whole_classes = len(np.unique(classes)) == len(np.unique([classes, folds[self.teaches]], axis=1).T)
        test = score(self.history, held_out, standings, whole_classes)
        return CrossValidation(held_out, test, find_least_difference(held_out.standing, standings))

    def learn(self, rows: np.ndarray) -> Outlook:
        profiles, later = self.profiles.take(rows), self.history.later[rows]
        usual, deviation = mean_and_deviation(later)
        targets, folds = (later - usual) / deviation, self.deal_folds(rows)
        expected = regression.fit(profiles.in_cohort, targets, self.own, self.columns, folds, own_means=True)
        standing = regression.fit(
            profiles.in_class, self.real_standings(rows), self.own, self.columns, folds, own_means=False
        )
        errors = targets - expected.held_out  # a fit's errors on its own students would make the ranges too narrow
        spreads = measure_spreads(errors)
        student, elective = np.nonzero(~np.isnan(errors))
        return Outlook(
            formulas=_formulas(self.sources, expected.weights, standing.weights, spreads, usual, deviation),
            subjects=self.history.earlier.subjects,
            means=tuple(self.means.tolist()),
            deviations=tuple(self.deviations.tolist()),
            terms=self.columns.terms,
            marks_used=float(np.median(profiles.marks_used)),
            scale=_scale(later),
            is_pooled=self.history.is_pooled,
            errors=Errors.measure(errors[student, elective] / spreads[elective], profiles.in_cohort[student, LEVEL]),
        )


def _subject_norms(earlier: EarlierMarks) -> tuple[np.ndarray, np.ndarray]:
    students, terms, subjects = earlier.marks.shape
    return mean_and_deviation(earlier.marks.reshape(students * terms, subjects))


def _own_shares(subjects: tuple[str, ...], sources: list[tuple[str, ...]]) -> np.ndarray:
    is_source = np.reshape([[name in own for name in subjects] for own in sources], (len(sources), len(subjects)))
    return divide(is_source, is_source.sum(axis=1, keepdims=True))


def _scale(marks: np.ndarray) -> tuple[float, float]:
    """0 to 10, or wider if the marks go beyond."""
    return float(np.nanmin(marks, initial=0)), float(np.nanmax(marks, initial=TOP_MARK))


def _formulas(
    sources: Mapping[str, tuple[str, ...]],
    expected: np.ndarray,
    standing: np.ndarray,
    spreads: np.ndarray,
    usual: np.ndarray,
    deviation: np.ndarray,
) -> dict[str, Formula]:
    """Turns the expected mark's weights and spread from standard deviations into marks."""
    in_marks = expected * deviation[:, None]
    in_marks[:, CONSTANT] += usual
    return {
        name: Formula(
            sources=own,
            expected=tuple(in_marks[place].tolist()),
            standing=tuple(standing[place].tolist()),
            spread=float(spreads[place] * deviation[place]),
            deviation=float(deviation[place]),
        )
        for place, (name, own) in enumerate(sources.items())
    }
