"""A fitted outlook as it is stored: weights and summaries, and nothing of any student."""

from dataclasses import replace

import msgspec
import numpy as np

from apps.core.documents import Document
from apps.mining.outlook.forecasts import Forecast
from apps.mining.outlook.marks import EarlierMarks
from apps.mining.outlook.profiles import BY_SUBJECT, CONSTANT, LEVEL, Profiles, make_profiles, reliability
from apps.mining.outlook.ranges import Errors


class Closeness(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """How near forecasts came for students who were held out. Errors are mean distances, in marks."""

    students: int
    error: float
    last_year_error: float  # of "the same as last year's mark"
    usual_error: float  # of giving everyone the elective's mean
    inside: float  # the share of marks in their 80% range


class OutlookTest(Closeness, kw_only=True):
    whole_classes: bool  # else students were held out one by one
    pairs: float | None  # of two electives, how often the one ranked higher went better
    last_year_pairs: float | None
    by_elective: dict[str, Closeness]


class Formula(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """One elective's weights on a profile's columns."""

    sources: tuple[str, ...]
    expected: tuple[float, ...]  # gives a mark
    standing: tuple[float, ...]
    spread: float  # of marks around their forecasts
    deviation: float  # of marks around their mean


class Outlook(Document, kw_only=True):
    formulas: dict[str, Formula]
    subjects: tuple[str, ...]
    means: tuple[float, ...]  # of each subject's earlier marks
    deviations: tuple[float, ...]
    terms: int
    marks_used: float  # by the median student whom it learned from
    scale: tuple[float, float]
    errors: Errors
    least_difference: float | None = None  # in standing; None if the test could tell no two electives apart
    test: OutlookTest | None = None
    # An expected mark then rests on the marks themselves, since a selective school's average student is not average.
    is_pooled: bool = False

    @property
    def electives(self) -> tuple[str, ...]:
        return tuple(self.formulas)

    @property
    def sources(self) -> dict[str, tuple[str, ...]]:
        return {elective: formula.sources for elective, formula in self.formulas.items()}

    def forecast(self, earlier: EarlierMarks) -> Forecast:
        """Give it whole cohorts, since a mark is read against the others of its subject and term."""
        if self.is_pooled:  # Its means are those of the terms that it learned from.
            earlier = replace(earlier, marks=earlier.marks[:, -self.terms :])
        norms = np.array(self.means), np.array(self.deviations)
        return self.forecast_profiles(make_profiles(earlier, self.subjects, self.terms, *norms, self.is_pooled))

    def forecast_profiles(self, profiles: Profiles) -> Forecast:
        formulas = self.formulas.values()
        shape = (len(formulas), profiles.in_cohort.shape[1])
        weights = np.reshape([formula.expected for formula in formulas], shape)
        is_source = np.reshape(
            [[name in f.sources for name in self.subjects] for f in formulas], (shape[0], len(self.subjects))
        )
        by_subject, subject_weights = profiles.in_cohort[:, BY_SUBJECT:], weights[:, BY_SUBJECT:]
        is_own = np.tile(is_source, by_subject.shape[1] // max(len(self.subjects), 1))
        spread, deviation = np.array([f.spread for f in formulas]), np.array([f.deviation for f in formulas])
        # With fewer marks than those it learned from, the range opens towards that of the whole cohort.
        unknown = np.maximum(1 - reliability(profiles.marks_used) / reliability(self.marks_used), 0)[:, None]
        variance = spread**2 + unknown * np.maximum(deviation**2 - spread**2, 0)
        return Forecast(
            electives=self.electives,
            expected=np.clip(profiles.in_cohort @ weights.T, *self.scale),
            standing=profiles.in_class @ np.reshape([formula.standing for formula in formulas], shape).T,
            marks_used=profiles.marks_used,
            usual=np.clip(weights[:, CONSTANT], *self.scale),
            for_own=by_subject @ (subject_weights * is_own).T,
            for_others=by_subject @ (subject_weights * (1 - is_own)).T,
            spread=np.sqrt(variance) * self.errors.widening(profiles.in_cohort[:, [LEVEL]]),
            errors=self.errors,
            scale=self.scale,
            least_difference=self.least_difference,
        )
