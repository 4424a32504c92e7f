"""A round's students with their wishes, scores and fit, read in a fixed number of queries."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from copy import copy
from dataclasses import dataclass, field, fields
from datetime import date
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple, Self

from django.db.models import QuerySet

from apps.core.marks import round_half_up
from apps.db.planner import in_bulk
from apps.electives.computing.scores import CLOSE, NEUTRAL
from apps.electives.display.wording import Advice, advice_for, current_recommendations
from apps.electives.models import Decision
from apps.rounds.models import AdmissionGroup, Entry, Option, Round, Wish
from apps.rounds.seating.solvers.priority import priority_key
from apps.rounds.seating.solvers.problem import FULL_FIT, Candidate, Offer
from apps.students.models import Admission, Enrolment, ReportCard, Student, Subject
from apps.students.subjects.names import SubjectNames, subject_names

# A first wish goes against the marks when another option within reach fits better by this many points.
CLEARLY_BETTER_FIT = round(CLOSE * FULL_FIT)


@dataclass(slots=True)
class Member:
    """An entry with its student. Thousands are read for one page, which model instances would make slow."""

    pk: int
    student_id: int
    lot: int
    is_excused: bool
    is_withdrawn: bool
    seat_id: int | None
    is_pinned: bool
    may_overfill: bool
    section_id: int | None
    token: str
    is_link_on: bool
    full_name: str
    search_name: str
    code: str
    birth_date: date | None
    gender: str
    left_on: date | None
    wishes: list[int] = field(default_factory=list)  # option ids


class Admitted(NamedTuple):
    candidate_number: str = ""
    former_school: str = ""
    total: float | None = None


_OF_STUDENT = {"full_name", "search_name", "code", "birth_date", "gender", "left_on"}
_COLUMNS = [f"student__{each.name}" if each.name in _OF_STUDENT else each.name for each in fields(Member)[:-1]]


class Roster:
    """The round's students in the order of their names, or those of them who are `among` these."""

    def __init__(self, round: Round, among: QuerySet[Student] | None = None) -> None:
        self.round = round
        self.entries = round.entries.all() if among is None else round.entries.filter(student__in=among.values("pk"))
        self.students = Student.objects.filter(pk__in=self.entries.values("student"))
        self.options = list(round.options.all())
        self.option_by_id = {option.pk: option for option in self.options}
        self.positions = {option.pk: position for position, option in enumerate(self.options)}
        self._closed = [option for option in self.options if not option.classes]
        self._with_rules = [option for option in self.options if option.entry_minimum is not None]
        # Hash joins pay off for a whole round, and only cost time for a few students.
        self._reading = in_bulk if among is None else nullcontext
        self._scores: dict[int, float | None] = {}

    @classmethod
    def of_entry(cls, entry: Entry) -> Self:
        return cls(entry.round, Student.objects.filter(pk=entry.student_id))

    def about(self, members: Iterable[Member]) -> Self:
        """A view that reads the marks and advice of these members alone."""
        part = copy(self)
        part.students = Student.objects.filter(pk__in=[member.student_id for member in members])
        return part

    @cached_property
    def everyone(self) -> list[Member]:
        wishes = defaultdict(list)
        given = Wish.objects.filter(entry__in=self.entries, option__in=self.option_by_id)
        for entry_id, option_id in self._fetch(given.values_list("entry", "option")):
            wishes[entry_id].append(option_id)
        entries = self.entries.filter(student__school=self.round.school_id)
        rows = entries.order_by("student__name_order", "student_id").values_list(*_COLUMNS)
        everyone = [Member(*row, wishes=wishes[row[0]]) for row in self._fetch(rows)]  # type: ignore[misc]
        if self.round.has_enrolled:
            enrolments = Enrolment.objects.filter(
                student__in=self.students, school_class__sections__option__round=self.round
            )
            sections = dict(self._fetch(enrolments.values_list("student", "school_class__sections")))
            for member in everyone:
                member.section_id = sections.get(member.student_id)
        return everyone

    @cached_property
    def members(self) -> list[Member]:
        """Those who need a seat."""
        end = self.round.year_ends_on
        return [member for member in self.everyone if not member.is_withdrawn and (member.left_on or end) >= end]

    @cached_property
    def names(self) -> SubjectNames:
        return subject_names(self.round.school)

    @cached_property
    def admission_groups(self) -> list[AdmissionGroup]:
        return list(AdmissionGroup.objects.filter(school=self.round.school_id)) if self.round.forms_classes else []

    @cached_property
    def advice(self) -> dict[int, Advice]:
        return advice_for(self.round.school, self.students, self.round.year)

    @cached_property
    def fits(self) -> dict[int, tuple[int, ...]]:
        """By student id: for each option, the mean of the advice's scores over all its subjects."""
        offered = {subject for option in self.options for subject in option.subjects}
        recommendations = current_recommendations().filter(student__in=self.students, year=self.round.year)
        # Only an override needs more than the stored scores.
        scores = dict(self._fetch(recommendations.values_list("student", "scores")))
        for overridden in self._fetch(recommendations.filter(decision=Decision.OVERRIDDEN)):
            scores[overridden.student_id] = {key: Advice(overridden, self.names).score(key) for key in offered}
        points = {subject: [FULL_FIT * each.get(subject, NEUTRAL) for each in scores.values()] for subject in offered}
        by_option = [
            [round(sum(each) / len(each)) for each in zip(*(points[key] for key in option.subjects), strict=True)]
            for option in self.options
        ]
        return dict(zip(scores, zip(*by_option, strict=True), strict=False))

    @cached_property
    def class_names(self) -> dict[int, str]:
        """By student id: their class at the time of choosing."""
        if self.round.is_for_admitted:
            return {}
        enrolments = Enrolment.objects.filter(student__in=self.students, year=self.round.group.year)
        return dict(self._fetch(enrolments.values_list("student", "school_class__name")))

    def admitted(self, member: Member) -> Admitted:
        return self._admissions.get(member.student_id, Admitted())

    def marks(self, member: Member) -> dict[str, float]:
        return self._marks.get(member.student_id, {})

    def average(self, member: Member, subjects: Sequence[str] = ()) -> float | None:
        """Over these subjects, or all, on the school's scale. One that has no number for a mark is left out."""
        marks, scales = self.marks(member), self._scales
        counted = [marks[subject] * scales[subject] for subject in subjects or marks if subject in marks]
        return round_half_up(fmean(counted), 2) if counted else None

    def score(self, member: Member) -> float | None:
        if member.pk not in self._scores:
            self._scores[member.pk] = self._find_score(member)
        return self._scores[member.pk]

    def by_priority(self, members: Sequence[Member]) -> list[Member]:
        def key(member: Member) -> tuple[tuple[float, ...], int, int]:
            ties = (self.marks(member).get(subject) for subject in self.round.tie_subjects)
            return priority_key([self.score(member), *ties]), member.lot, member.pk

        return sorted(members, key=key)

    def meets_rule(self, member: Member, option: Option) -> bool:
        if option.entry_minimum is None or member.is_excused:
            return True
        mark = self.marks(member).get(option.entry_subject) if option.entry_subject else self.score(member)
        return mark is not None and mark >= option.entry_minimum

    def barred(self, member: Member) -> list[Option]:
        return [option for option in self._with_rules if not self.meets_rule(member, option)]

    def fit(self, member: Member) -> tuple[int, ...]:
        """For each option. Empty without advice."""
        return self.fits.get(member.student_id, ())

    def best_fits(self, member: Member) -> list[Option]:
        """The open options that fit best, among those whose rule the student meets."""
        fits = list(self.fit(member))
        for option in (*self._closed, *self.barred(member)) if fits else ():
            fits[self.positions[option.pk]] = -1
        top = max([0, *fits])
        return [option for fit, option in zip(fits, self.options, strict=False) if fit == top]

    def better_than_first_wish(self, member: Member) -> Option | None:
        """The option that the marks clearly favour over the student's first wish."""
        if not member.wishes or not (best := self.best_fits(member)):
            return None
        fit = self.fit(member)
        gap = fit[self.positions[best[0].pk]] - fit[self.positions[member.wishes[0]]]
        return best[0] if gap >= CLEARLY_BETTER_FIT else None

    def wished(self, member: Member) -> list[Option]:
        return [self.option_by_id[wish] for wish in member.wishes]

    def barred_wishes(self, member: Member) -> list[Option]:
        return [option for option in self.barred(member) if option.pk in member.wishes]

    def candidate(self, member: Member) -> Candidate:
        return Candidate(
            wishes=[self.positions[wish] for wish in member.wishes],
            score=self.score(member),
            barred=[self.positions[option.pk] for option in self.barred(member)],
            pin=self.positions[member.seat_id] if member.is_pinned and member.seat_id else None,
            fit=self.fit(member),
        )

    @cached_property
    def taken(self) -> Counter[int | None]:
        """Seats held, by option id."""
        return Counter(member.seat_id for member in self.members)

    def _fetch(self, rows: QuerySet[Any, Any]) -> list[Any]:
        with self._reading():
            return list(rows)

    def _find_score(self, member: Member) -> float | None:
        if self.round.score == Round.Score.MARKS:
            return self.average(member, self.round.score_subjects)
        return self.admitted(member).total if self.round.score == Round.Score.ENTRANCE else None

    @cached_property
    def _admissions(self) -> dict[int, Admitted]:
        admissions = Admission.objects.filter(
            student__in=self.students, admission_list__year=self.round.year, admission_list__grade=self.round.grade
        )
        return {row[0]: Admitted(*row[1:]) for row in self._fetch(admissions.values_list("student", *Admitted._fields))}

    @cached_property
    def _marks(self) -> dict[int, dict[str, float]]:
        if self.round.period is None:
            return {}
        cards = ReportCard.objects.filter(student__in=self.students, **self.round.period._asdict())
        return {
            student_id: {subject: mark for subject, mark in marks.items() if not isinstance(mark, str)}
            for student_id, marks in self._fetch(cards.values_list("student", "marks"))
        }

    @cached_property
    def _scales(self) -> dict[str, float]:
        top_marks = Subject.objects.filter(school=self.round.school_id).values_list("key", "top_mark")
        return {subject: self.round.school.top_mark / top for subject, top in top_marks}


def offer_of(option: Option) -> Offer:
    return Offer(option.name, option.classes, option.greatest_size, option.least_size, option.subjects)
