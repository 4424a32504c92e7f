"""One grade's marks in one period, beside those of the terms before it."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from typing import NamedTuple

import numpy as np
from django.db.models import F, Q, QuerySet

from apps.core.marks import LEVELS, OFFICIAL_CUTS, PASS_MARK, TOP_MARK, Mark
from apps.core.periods import Kind, Period, Term
from apps.mining.outlook import EarlierMarks, typical_outlook
from apps.mining.outlook.marks import mean_of_present
from apps.mining.outlook.profiles import FEWEST_IN_CLASS
from apps.students.models import Enrolment, MarkHistogram, ReportCard, Student, Subject
from apps.ui.pages import address

EARLIER_TERMS = 2  # the outlook's typical weights were measured on one year's marks
LOWEST_PASSING_BAND = OFFICIAL_CUTS.index(PASS_MARK) + 1
_BAND_OF_LEVEL = {level: band for band, level in enumerate(LEVELS)}


class GradeMember(NamedTuple):
    pk: int
    class_id: int
    name: str
    code: str
    consent: str
    left_on: date | None
    birth_date: date | None

    @property
    def url(self) -> str:
        return address("students:student", self.pk)


class SubjectTally(NamedTuple):
    """What some students got in one subject. Exempt students count nowhere."""

    marked: int
    mean: float | None
    change: float | None  # since the last term, among those who have both marks
    bands: list[int]  # students in each official band, the lowest first
    passed: int

    @property
    def share_passed(self) -> float | None:
        return self.passed / self.marked if self.marked else None

    @property
    def percent_passed(self) -> float | None:
        return 100 * self.passed / self.marked if self.marked else None


class GradeMarks:
    """Arrays are (members, subjects), with NaN where there is no number."""

    def __init__(self, grade: int, period: Period, subjects: Sequence[Subject]) -> None:
        self.period = period
        self.earlier_periods = _terms_before(period, grade)
        enrolments = Enrolment.objects.filter(
            school_class__school=F("school"), school_class__year=period.year, school_class__grade=grade
        )
        cards = [_cards(each, enrolments) for each in (*self.earlier_periods, period)]
        details = (f"student__{name}" for name in ("full_name", "code", "consent", "left_on", "birth_date"))
        people = enrolments.order_by("student__name_order", "student").values_list("student", "school_class", *details)
        self.members = [each for each in map(GradeMember._make, people) if each.pk in cards[-1] or not each.left_on]
        self.classes = np.array([member.class_id for member in self.members], int)
        by_period = [[of_period.get(member.pk, {}) for member in self.members] for of_period in cards]
        self.cards: list[dict[str, Mark]] = by_period[-1]
        is_comparable = bool(self.earlier_periods) and self.earlier_periods[-1].kind == period.kind
        self.last_period = self.earlier_periods[-1] if is_comparable else None
        self.last_cards: list[dict[str, Mark]] = by_period[-2] if is_comparable else [{}] * len(self.members)

        marked = {key for card in self.cards for key in card}
        self.subjects = [subject for subject in subjects if subject.key in marked]
        self.tops = np.array([subject.top_mark for subject in self.subjects])
        self._numbers = np.stack([self._read_numbers(of_period) for of_period in by_period], axis=1)
        self.numbers = self._numbers[:, -1]
        self.changes = self.numbers - (self._numbers[:, -2] if is_comparable else np.nan)
        self.bands, self.passes = self._judge()

    def tally(self, rows: np.ndarray, column: int) -> SubjectTally:
        bands, passes = self.bands[rows, column], self.passes[rows, column]
        return SubjectTally(
            marked=int((~np.isnan(passes)).sum()),
            mean=mean_or_none(self.numbers[rows, column]),
            change=mean_or_none(self.changes[rows, column]),
            bands=np.bincount(bands[bands >= 0], minlength=len(LEVELS)).tolist(),
            passed=int(np.nansum(passes)),
        )

    @cached_property
    def expected(self) -> np.ndarray:
        """The marks that the earlier terms foretold, given how each class did: a hard test makes no one fall."""
        expected = np.full(self.numbers.shape, np.nan)
        earlier = self._numbers[:, :-1] * (TOP_MARK / self.tops)
        earlier[[member.consent == Student.Consent.WITHDRAWN for member in self.members]] = np.nan
        if np.isnan(earlier).all():
            return expected
        keys = tuple(subject.key for subject in self.subjects)
        marks = EarlierMarks(earlier, keys, classes=self.classes)
        forecast = typical_outlook(marks, keys).forecast(marks)
        expected[:, [keys.index(key) for key in forecast.electives]] = forecast.standing
        expected[forecast.marks_used == 0] = np.nan
        centres = np.full(self.numbers.shape, np.nan)
        for class_id in np.unique(self.classes):
            of_class = self.numbers[self.classes == class_id]
            is_enough = (~np.isnan(of_class)).sum(axis=0) >= FEWEST_IN_CLASS
            centres[self.classes == class_id] = np.where(is_enough, mean_of_present(of_class, axis=0), np.nan)
        deviations = np.sqrt(mean_of_present((self.numbers - centres) ** 2, axis=0))
        return np.clip(centres + expected * deviations, 0, self.tops)

    def _read_numbers(self, cards: list[dict[str, Mark]]) -> np.ndarray:
        keys = [subject.key for subject in self.subjects]
        marks = [mark if type(mark := card.get(key)) is not str else None for card in cards for key in keys]
        return np.array(marks, float).reshape(len(cards), len(keys))

    def _judge(self) -> tuple[np.ndarray, np.ndarray]:
        """Each mark's band or -1, and whether it passes or NaN. A level has a band, and "pass" has none."""
        is_number = ~np.isnan(self.numbers)
        out_of_ten = np.round(self.numbers * (TOP_MARK / self.tops), 9)
        bands = np.where(is_number, np.searchsorted(OFFICIAL_CUTS, out_of_ten, side="right"), -1)
        passes = np.full(bands.shape, np.nan)
        for row, column in np.argwhere(~is_number).tolist():
            word = self.cards[row].get(self.subjects[column].key)
            if word in _BAND_OF_LEVEL:
                bands[row, column] = _BAND_OF_LEVEL[word]
            elif word in ("pass", "fail"):
                passes[row, column] = word == "pass"
        return bands, np.where(bands >= 0, bands >= LOWEST_PASSING_BAND, passes)


def mean_or_none(numbers: np.ndarray) -> float | None:
    present = numbers[~np.isnan(numbers)]
    return float(present.mean()) if len(present) else None


def _cards(period: Period, enrolments: QuerySet[Enrolment]) -> dict[int, dict[str, Mark]]:
    cards = ReportCard.objects.filter(student__in=enrolments.values("student"), **period._asdict())
    return dict(cards.values_list("student", "marks"))


def _terms_before(period: Period, grade: int) -> list[Period]:
    """The latest, oldest first: each of the same kind or else the report average. Years go with years."""
    same_students = Q(year=period.year, grade=grade) | Q(year=period.year - 1, grade=grade - 1)
    kinds = {period.kind, Kind.AVERAGE} - {Kind.EXTERNAL}  # two outside exams need not be alike
    stored = MarkHistogram.objects.filter(same_students, kind__in=kinds).values_list(*Period._fields).distinct()
    by_term = {
        each[:2]: each
        for each in sorted((Period(*row) for row in stored), key=lambda each: (each[:2], each.kind == period.kind))
        if each[:2] < period[:2] and (each.term == Term.YEAR) == (period.term == Term.YEAR)
    }
    return list(by_term.values())[-EARLIER_TERMS:]
