"""A round's students with their wishes, scores and fit, read in a fixed number of queries."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field, fields
from datetime import date
from enum import StrEnum
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple, Self

from django.db.models import QuerySet
from django.urls import reverse

from apps.core.marks import round_half_up
from apps.db.prepared import prepared
from apps.rounds.guidance.fits import advised_scores, find_fits, read_recommendations
from apps.rounds.models import AdmissionGroup, Entry, Option, Round, Section, StudyField, Wish
from apps.rounds.seating.solvers.priority import priority_key
from apps.rounds.seating.solvers.problem import Applicant, OptionLimits
from apps.students.identity.namesakes import Namesakes
from apps.students.models import Admission, Enrolment, ReportCard, Student, Subject
from apps.students.subjects.catalogue import FIRST_UPPER_GRADE, UPPER_SECONDARY_ELECTIVES
from apps.students.subjects.names import SubjectNames, subject_names


class Status(StrEnum):
    SEATED = "seated"
    WAITING = "waiting"  # for a seat
    WITHDRAWN = "withdrawn"  # takes none
    LEFT = "left"  # the school
    REPEATS = "repeats"  # the grade


_TAKING_PART = {Status.SEATED, Status.WAITING}
_ELECTIVES = {*UPPER_SECONDARY_ELECTIVES, "second_language"}


@dataclass(slots=True)
class Member:
    """A student with their entry as it stands today. Thousands are read for a page, too many for model instances."""

    student_id: int
    full_name: str
    search_name: str
    code: str
    birth_date: date | None
    gender: str
    left_on: date | None
    pk: int = 0  # of the entry; 0 for a classmate who is not in the round
    lot: int = 0
    given_score: float | None = None
    is_excused: bool = False
    is_withdrawn: bool = False
    seat_id: int | None = None
    is_pinned: bool = False
    may_overfill: bool = False
    section_id: int | None = None
    is_class_fixed: bool = False
    token: str = ""
    is_link_on: bool = False
    wishes: list[int] = field(default_factory=list)  # option ids
    status: Status = Status.SEATED
    recorded_seat_id: int | None = None  # differs from the seat after a move on the students' pages

    @property
    def takes_part(self) -> bool:
        return self.status in _TAKING_PART

    def rank_of(self, option_id: int | None) -> int | None:
        return self.wishes.index(option_id) + 1 if option_id in self.wishes else None


class Admitted(NamedTuple):
    candidate_number: str = ""
    former_school: str = ""
    total: float | None = None


_NOT_ADMITTED = Admitted()
_STORED = [each.name for each in fields(Member)[:-3]]
_OF_STUDENT = _STORED[1 : _STORED.index("pk")]
_COLUMNS = [f"student__{name}" if name in _OF_STUDENT else name for name in _STORED]
_read_columns = attrgetter(*(name.replace("__", ".") for name in _COLUMNS))
# Every family's page reads these.
_read_options = prepared(lambda round_id: Option.objects.filter(round=round_id))
_read_wishes = prepared(lambda entry_id: Wish.objects.filter(entry=entry_id).values_list("option", flat=True))
_read_classes = prepared(
    lambda round_id: Section.objects.filter(option__round=round_id).values_list("school_class", flat=True)
)
_read_groups = prepared(lambda school_id: AdmissionGroup.objects.filter(school=school_id))
_read_fields = prepared(lambda school_id: StudyField.objects.filter(school=school_id))


class Roster:
    """The round's students in the order of their names, or those of them who are `among` these.

    Pages, prints, links and exports all take a student's status, seat and class from here.
    """

    def __init__(self, round: Round, among: QuerySet[Student] | list[int] | None = None) -> None:
        self.round, self._among = round, among
        self.student_ids: Any = among if isinstance(among, list) else self.entries.values("student")
        self.options = _read_options(round.pk)
        for option in self.options:
            option.round = round
        self.option_by_id = {option.pk: option for option in self.options}
        self.positions = {option.pk: position for position, option in enumerate(self.options)}
        self.open_options = [option for option in self.options if option.classes]
        self._with_rules = [option for option in self.options if option.entry_minimum is not None]
        self._scores: dict[int, float | None] = {}

    @classmethod
    def of_entry(cls, entry: Entry) -> Self:
        """It takes the entry and its student as they were loaded, which saves a family's page a query."""
        roster = cls(entry.round, [entry.student_id])
        member = Member(*_read_columns(entry))
        member.wishes = _read_wishes(entry.pk)
        roster.everyone = roster._bring_up_to_date([member])
        return roster

    def about(self, members: Iterable[Member]) -> Self:
        """A view that reads the marks and advice of these members alone."""
        part = copy(self)
        part._among = part.student_ids = [member.student_id for member in members]
        return part

    @property
    def entries(self) -> QuerySet[Entry]:
        entries = self.round.entries.all()
        return entries if self._among is None else entries.filter(student__in=self._among)

    @cached_property
    def everyone(self) -> list[Member]:
        wishes = defaultdict(list)
        given = Wish.objects.filter(option__in=self.option_by_id)
        given = given if self._among is None else given.filter(entry__in=self.entries)
        for entry_id, option_id in given.values_list("entry", "option"):
            wishes[entry_id].append(option_id)
        entries = self.entries.filter(student__school=self.round.school_id)
        rows = entries.order_by("student__name_order", "student_id").values_list(*_COLUMNS)
        everyone = [Member(*row) for row in rows]
        for member in everyone:
            member.wishes = wishes[member.pk]
        return self._bring_up_to_date(everyone)

    @cached_property
    def members(self) -> list[Member]:
        """Those who have a seat or need one."""
        return [member for member in self.everyone if member.takes_part]

    @cached_property
    def sections(self) -> dict[int, Section]:
        sections = Section.objects.filter(option__in=self.option_by_id).select_related("school_class")
        for section in sections:
            section.option = self.option_by_id[section.option_id]
        return {section.pk: section for section in sections}

    @cached_property
    def classmates(self) -> list[Member]:
        """Those of another intake, or added by hand, who hold seats in this round's classes."""
        if not any(_read_classes(self.round.pk)):
            return []
        own = self.round.entries.all() if self.round.follows_classes else self.round.active_entries()
        enrolments = self.round.class_enrolments().exclude(student__in=own.values("student"))
        columns = ["school_class__sections", *_COLUMNS[: len(_OF_STUDENT) + 1]]
        return [
            Member(*student, section_id=section, seat_id=self.sections[section].option_id)  # type: ignore[misc]
            for section, *student in enrolments.values_list(*columns)
        ]

    @cached_property
    def score_subjects(self) -> list[str]:
        """Everyone is ranked on these: the rule's, or else those in which most of the round's students have a mark."""
        if self.round.score_subjects or self.round.score != Round.Score.MARKS:
            return self.round.score_subjects
        cards = (self if self._among is None else Roster(self.round))._marks.values()
        counts = Counter(subject for marks in cards for subject in marks)
        usual = [subject for subject in self.names if 2 * counts[subject] > len(cards)]
        if self.round.is_for_admitted or self.round.group.grade < FIRST_UPPER_GRADE:
            return usual
        # Those who do not take an elective would have no score, and no one need take all the popular ones.
        return [subject for subject in usual if subject not in _ELECTIVES or counts[subject] == len(cards)]

    @cached_property
    def names(self) -> SubjectNames:
        return subject_names(self.round.school)

    @cached_property
    def admission_groups(self) -> list[AdmissionGroup]:
        return _read_groups(self.round.school_id) if self.round.forms_classes else []

    @cached_property
    def study_fields(self) -> dict[int, StudyField]:
        fields = _read_fields(self.round.school_id) if self.round.forms_classes else ()
        return {field.pk: field for field in fields}

    @cached_property
    def fits(self) -> dict[int, tuple[int, ...]]:
        """By student id, from the school's own advice."""
        found = read_recommendations(self.student_ids, self.round.year)
        return find_fits({each.student_id: advised_scores(each) for each in found}, self.options)

    @cached_property
    def class_names(self) -> dict[int, str]:
        """By student id: their class at the time of choosing."""
        if self.round.is_for_admitted:
            return {}
        enrolments = Enrolment.objects.filter(student__in=self.student_ids, year=self.round.group.year)
        return dict(enrolments.values_list("student", "school_class__name"))

    def admitted(self, member: Member) -> Admitted:
        return self._admissions.get(member.student_id, _NOT_ADMITTED)

    def marks(self, member: Member) -> dict[str, float]:
        return self._marks.get(member.student_id, {})

    def average(self, member: Member, subjects: Collection[str]) -> float | None:
        """On the school's scale. None unless the student has a number in every one of these subjects."""
        marks, scales = self.marks(member), self._scales
        counted = [marks[subject] * scales[subject] for subject in subjects if subject in marks]
        return round_half_up(sum(counted) / len(counted), 2) if 0 < len(counted) == len(subjects) else None

    def earned_score(self, member: Member) -> float | None:
        if self.round.score == Round.Score.ENTRANCE:
            return self.admitted(member).total
        return self.average(member, self.score_subjects) if self.round.score == Round.Score.MARKS else None

    def score(self, member: Member) -> float | None:
        if member.student_id not in self._scores:
            earned = self.earned_score(member)
            has_none = earned is None and not self.round.is_by_lot
            self._scores[member.student_id] = member.given_score if has_none else earned
        return self._scores[member.student_id]

    def missing_marks(self, member: Member) -> list[str]:
        """The names of what the student lacks for their score, for ties, and for the entry rules of their wishes."""
        has_no_score = self.score(member) is None and not self.round.is_by_lot
        if not (has_no_score or self.round.tie_subjects or self._with_rules):
            return []
        needed = [*self.score_subjects] if has_no_score and self.round.score == Round.Score.MARKS else []
        lacking = [str(self.round.get_score_display())] if has_no_score and not needed else []
        if member.given_score is None:
            needed += self.round.tie_subjects
        if not member.is_excused:
            needed += [each.entry_subject for each in self._with_rules if each.pk in member.wishes]
        return lacking + [self.names[key] for key in dict.fromkeys(needed) if key and key not in self.marks(member)]

    def by_priority(self, members: Sequence[Member]) -> list[Member]:
        def key(member: Member) -> tuple[tuple[float, ...], int, int]:
            ties = map(self.marks(member).get, self.round.tie_subjects)
            return priority_key([self.score(member), *ties]), member.lot, member.pk

        return sorted(members, key=key)

    def meets_rule(self, member: Member, option: Option) -> bool:
        if option.entry_minimum is None or member.is_excused:
            return True
        mark = self.marks(member).get(option.entry_subject) if option.entry_subject else self.score(member)
        return mark is not None and mark >= option.entry_minimum

    def barred(self, member: Member) -> list[Option]:
        return [option for option in self._with_rules if not self.meets_rule(member, option)]

    def within_reach(self, member: Member) -> list[Option]:
        shut = self.barred(member) + self.full_options
        return [option for option in self.open_options if option not in shut] if shut else self.open_options

    def fit(self, member: Member) -> tuple[int, ...]:
        """For each option. Empty without advice."""
        return self.fits.get(member.student_id, ())

    def seat(self, member: Member) -> Option | None:
        return self.option_by_id[member.seat_id] if member.seat_id else None

    def section(self, member: Member) -> Section | None:
        return self.sections[member.section_id] if member.section_id else None

    def wished(self, member: Member) -> list[Option]:
        return [self.option_by_id[wish] for wish in member.wishes]

    def candidate(self, member: Member) -> Applicant:
        wishes = [self.positions[wish] for wish in member.wishes]
        barred = [self.positions[option.pk] for option in self.barred(member)] if self._with_rules else []
        pin = self.positions[member.seat_id] if member.is_pinned and member.seat_id else None
        return Applicant(wishes, self.score(member), barred, pin, self.fit(member))

    @cached_property
    def taken(self) -> Counter[int | None]:
        """Seats held, by option id. None counts those who need one."""
        return Counter(member.seat_id for member in self.members) + self.held

    @cached_property
    def held(self) -> Counter[int | None]:
        """Seats that an earlier intake holds, by option id."""
        return Counter(member.seat_id for member in self.classmates)

    @property
    def most_wishes(self) -> int:
        return min(self.round.most_wishes, len(self.open_options))

    @property
    def options_in_use(self) -> list[Option]:
        return [option for option in self.options if option.classes or self.taken[option.pk]]

    def seats_left(self, option: Option) -> int:
        """For this round's students to share."""
        return max(option.seats - self.held[option.pk], 0)

    @cached_property
    def full_options(self) -> list[Option]:
        """An earlier intake holds all their seats. They can still be wished for, since a student may leave."""
        return [option for option in self.open_options if not self.seats_left(option)]

    def name_of(self, member: Member) -> str:
        return self._namesakes.name(member.full_name, member.birth_date, member.code)

    @cached_property
    def _namesakes(self) -> Namesakes:
        return Namesakes(member.full_name for member in self.everyone)

    def url_of(self, member: Member) -> str:
        return f"{reverse('rounds:student', args=[member.student_id])}?round={self.round.pk}"

    def _bring_up_to_date(self, everyone: list[Member]) -> list[Member]:
        """An entry keeps what the round decided. Who has left, and who is in which class, the school's lists say."""
        round, end = self.round, self.round.year_ends_on
        follows_classes, enrolled = round.follows_classes, {}
        if round.has_enrolled:
            sections = {section.school_class_id: section for section in self.sections.values()}
            enrolments = Enrolment.objects.filter(student__in=self.student_ids, year=round.year)
            enrolled = {pk: sections.get(key) for pk, key in enrolments.values_list("student", "school_class")}
        repeaters = {each["student"] for each in round.repeaters()} if round.years_ahead else set()
        for member in everyone:
            member.recorded_seat_id = member.seat_id
            if section := enrolled.get(member.student_id):
                member.section_id = section.pk
                if follows_classes:
                    member.seat_id, member.is_withdrawn = section.option_id, False
            if (member.left_on or end) < end:
                member.status = Status.LEFT
            elif member.student_id in repeaters:
                member.status = Status.REPEATS
            elif member.is_withdrawn:
                member.status = Status.WITHDRAWN
            elif member.seat_id is None:
                member.status = Status.WAITING
            if not member.takes_part:
                member.seat_id = member.section_id = None
        return everyone

    @cached_property
    def _admissions(self) -> dict[int, Admitted]:
        admissions = Admission.objects.filter(
            student__in=self.student_ids, admission_list__year=self.round.year, admission_list__grade=self.round.grade
        )
        return {row[0]: Admitted(*row[1:]) for row in admissions.values_list("student", *Admitted._fields)}

    @cached_property
    def _marks(self) -> dict[int, dict[str, float]]:
        if self.round.period is None:
            return {}
        cards = ReportCard.objects.filter(student__in=self.student_ids, **self.round.period._asdict())
        return {
            student_id: {subject: mark for subject, mark in marks.items() if not isinstance(mark, str)}
            for student_id, marks in cards.values_list("student", "marks")
        }

    @cached_property
    def _scales(self) -> dict[str, float]:
        top_marks = Subject.objects.filter(school=self.round.school_id).values_list("key", "top_mark")
        return {subject: self.round.school.top_mark / top for subject, top in top_marks}


def for_solver(option: Option) -> OptionLimits:
    return OptionLimits(option.name, option.classes, option.greatest_size, option.least_size, option.subjects)
