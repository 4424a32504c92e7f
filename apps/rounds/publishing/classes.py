"""Splitting options into classes, and publishing them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import count, islice
from statistics import fmean
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from apps.core.messages import BadInput, Message
from apps.core.vietnamese import name_order
from apps.db.bulk import update_column
from apps.rounds import log_events
from apps.rounds.models import Change, Entry, Option, Round, Section
from apps.rounds.roster import Member, Roster, for_solver
from apps.rounds.seating.solvers.even_classes import classes_needed, split_evenly
from apps.rounds.stages import State, changing, is_list_outdated, log_round, seated_elsewhere, update_entries
from apps.schools.models import User
from apps.students.classes.names import class_key
from apps.students.marks.cards import regrade
from apps.students.models import Enrolment, SchoolClass, Student


@dataclass
class ClassList:
    section: Section
    members: list[Member]
    girls: int
    boys: int
    level: float | None  # the mean of what the split balances

    @property
    def is_small(self) -> bool:
        return len(self.members) < self.section.option.least_size

    @property
    def is_large(self) -> bool:
        return len(self.members) > self.section.option.greatest_size


class Stray(NamedTuple):
    """A student who was put in a class on the students' pages, with no request for its option on record."""

    student_id: int
    full_name: str
    class_name: str
    class_option: str | None
    seat: str | None


class Obstacle(NamedTuple):
    message: Message
    members: Sequence[Member] = ()  # whom it is about

    def to_error(self) -> BadInput:
        return BadInput(self.message.template, **self.message.values)


def sections_of(round: Round) -> QuerySet[Section]:
    return Section.objects.filter(option__round=round).select_related("option", "school_class")


def with_classmates(roster: Roster) -> tuple[Roster, list[Member]]:
    """All who have or need a seat in the round's classes, by name, and a roster that knows their scores."""
    if not roster.classmates:
        return roster, roster.members
    everyone = sorted(
        roster.members + roster.classmates, key=lambda each: (name_order(each.full_name), each.student_id)
    )
    return roster.about(everyone), everyone


def class_lists(roster: Roster) -> list[ClassList]:
    roster, everyone = with_classmates(roster)
    members = defaultdict(list)
    for member in everyone:
        members[member.section_id].append(member)
    lists = []
    for section in roster.sections.values():
        genders = Counter(member.gender for member in members[section.pk])
        levels = [level for member in members[section.pk] if (level := _level(roster, member)) is not None]
        girls, boys = genders[Student.Gender.FEMALE], genders[Student.Gender.MALE]
        lists.append(ClassList(section, members[section.pk], girls, boys, fmean(levels) if levels else None))
    return lists


def find_strays(roster: Roster) -> list[Stray]:
    round = roster.round
    if not round.follows_classes:
        return []
    sections = Section.objects.filter(option__round__in=[round, *round.other_intakes()])
    taught = dict(sections.values_list("school_class", "option__name"))
    recorded = dict(seated_elsewhere(round).values_list("student", "seat__name"))
    recorded.update(round.active_entries().values_list("student", "seat__name"))
    shown = {member.student_id for member in roster.members + roster.classmates}
    enrolments = Enrolment.objects.filter(school=round.school_id, year=round.year)
    class_ids = dict(enrolments.values_list("student", "school_class"))
    strays = [pk for pk in shown & class_ids.keys() if taught.get(class_ids[pk]) != recorded.get(pk)]
    rows = enrolments.filter(student__in=strays).order_by("student__name_order")
    return [
        Stray(pk, name, class_name, taught.get(class_ids[pk]), recorded.get(pk))
        for pk, name, class_name in rows.values_list("student", "student__full_name", "school_class__name")
    ]


def find_classless(roster: Roster) -> list[Member]:
    """Those with a published seat and no class of the school, as one who left before its year and is back."""
    outside = [member for member in roster.members if member.seat_id and not member.section_id]
    if not (outside and roster.round.follows_classes):
        return []
    enrolled = set(Enrolment.objects.filter(year=roster.round.year).values_list("student", flat=True))
    return [member for member in outside if member.student_id not in enrolled]


def split_into_classes(round: Round, actor: User) -> None:
    """Names, moves made by hand and an earlier intake's students all stay as they are."""
    update_entries(round)
    with changing(round, State.SEATS):
        roster = Roster(round)
        if obstacles := obstacles_to_splitting(roster):
            raise obstacles[0].to_error()
        roster, everyone = with_classmates(roster)
        for option in roster.options:
            _split_option(roster, option, [member for member in everyone if member.seat_id == option.pk])
        log_round(round, actor, log_events.SPLIT)


def _split_option(roster: Roster, option: Option, holders: Sequence[Member]) -> None:
    staying = {at: each.section_id for at, each in enumerate(holders) if each.is_class_fixed or not each.pk}
    in_use = set(staying.values())
    sections = [section for section in roster.sections.values() if section.option_id == option.pk]
    sections.sort(key=lambda section: (not section.school_class_id, section.pk not in in_use))
    needed = classes_needed(for_solver(option), len(holders))
    kept = sum(bool(section.school_class_id) or section.pk in in_use for section in sections)
    wanted = max(needed, min(kept, option.classes))
    Section.objects.filter(pk__in=[section.pk for section in sections[wanted:]]).delete()
    sections = [*sections[:wanted], *islice(_new_sections(option), max(wanted - len(sections), 0))]
    if not holders:
        return
    places = {section.pk: place for place, section in enumerate(sections)}
    fixed = {at: places[section_id] for at, section_id in staying.items() if section_id in places}
    genders, levels = [each.gender for each in holders], [_level(roster, each) for each in holders]
    for section, students in zip(sections, split_evenly(genders, levels, wanted, fixed), strict=True):
        dealt = [holders[student].pk for student in students if student not in fixed]
        Entry.objects.filter(pk__in=dealt).update(section=section, is_class_fixed=False)


def _new_sections(option: Option) -> Iterator[Section]:
    """Each is made when it is asked for, under a name that no other class has."""
    round = option.round
    taken = {class_key(str(section)) for section in sections_of(round)} | _names_in_other_use(round)
    prefix = f"{round.grade}A" if round.forms_classes else f"{option.name[:45]} "
    for number in count(1):
        if class_key(f"{prefix}{number}") not in taken:
            yield option.sections.create(school_id=round.school_id, name=f"{prefix}{number}")


def give_classes(round: Round) -> None:
    """Once the round is split, whoever gets a seat joins its option's smallest class, and no one else moves."""
    if not round.entries.exclude(section=None).exists():
        return
    given = {}
    waiting = round.active_entries().filter(section=None).exclude(seat=None)
    for option in round.options.filter(pk__in=waiting.values("seat")):
        sizes = count_class_sizes(option)
        for entry_id in waiting.filter(seat=option).values_list("pk", flat=True):
            if len(sizes) < option.classes and all(size >= option.greatest_size for size in sizes.values()):
                sizes[next(_new_sections(option)).pk] = 0
            if sizes:
                given[entry_id] = min(sizes, key=sizes.__getitem__)
                sizes[given[entry_id]] += 1
    update_column(Entry, "section_id", given)


def count_class_sizes(option: Option) -> dict[int, int]:
    """By section id."""
    round, sizes = option.round, dict.fromkeys(option.sections.values_list("pk", flat=True), 0)
    for rows in (
        round.active_entries().values_list("section"),
        round.class_enrolments().values_list("school_class__sections"),
    ):
        for section_id, size in rows.annotate(Count("pk")):
            if section_id in sizes:
                sizes[section_id] += size
    return sizes


def rename_classes(round: Round, names: Mapping[int, str]) -> None:
    """`names` are by section id."""
    with changing(round, State.SEATS):
        sections, seen = list(sections_of(round)), set()
        for section in sections:
            section.name = str(section) if section.school_class else names.get(section.pk, section.name)
            if class_key(section.name) in seen:
                raise BadInput("Two classes are called {name}.", name=section.name)
            seen.add(class_key(section.name))
        Section.objects.bulk_update(sections, ["name"])


def move_to_class(entry: Entry, section: Section, actor: User) -> None:
    """Within the student's option. Sizes are checked only by publishing, so that two students can change places.

    Published classes are the school's own, and are changed there. Elective groups have no other home than the round.
    """
    states = [State.SEATS] if entry.round.forms_classes else [State.SEATS, State.PUBLISHED]
    with changing(entry.round, *states):
        seated = entry.round.active_entries().filter(pk=entry.pk, seat=section.option_id)
        if not seated.exists():
            raise BadInput("The round changed while you were working. Please start again.")
        if seated.exclude(section=section).update(section=section, is_class_fixed=True):
            log_round(entry.round, actor, log_events.MOVED_TO_CLASS, entry.student_id, name=str(section))


def obstacles_to_splitting(roster: Roster) -> list[Obstacle]:
    round, obstacles = roster.round, []
    if not round.allocations.filter(is_chosen=True).exists():
        return [Obstacle(Message("Choose a run first."))]
    if is_list_outdated(round):
        message = Message("Students have joined or left since the round began. Update its list of students.")
        obstacles.append(Obstacle(message))
    if waiting := [member for member in roster.members if member.seat_id is None]:
        message = Message("Students still waiting for your decision: {count}.", count=len(waiting))
        obstacles.append(Obstacle(message, waiting))
    return obstacles + find_broken_limits(roster)


def find_broken_limits(roster: Roster) -> list[Obstacle]:
    """The offer, or a mark, may have changed since the seats were given."""
    obstacles = []
    for option in roster.options:
        holders = [member for member in roster.members if member.seat_id == option.pk]
        within = sum(not (member.may_overfill and option.classes) for member in holders)
        if within and within + roster.taken[option.pk] - len(holders) > option.seats:
            obstacles.append(Obstacle(Message("{option} has more students than seats.", option=option.name)))
        if barred := [member for member in holders if not roster.meets_rule(member, option)]:
            message = Message(
                "Students seated in {option} who do not meet its entry rule: {count}. "
                "Move or excuse them, or run again.",
                option=option.name,
                count=len(barred),
            )
            obstacles.append(Obstacle(message, barred))
    return obstacles


def obstacles_to_publishing(roster: Roster, lists: Sequence[ClassList]) -> list[Obstacle]:
    if obstacles := obstacles_to_splitting(roster):
        return obstacles
    if classless := [member for member in roster.members if member.section_id is None]:
        return [Obstacle(Message("Some students have a seat but no class. Split into classes again."), classless)]
    in_other_use = _names_in_other_use(roster.round)
    allowed_above = Counter(member.seat_id for member in roster.members if member.may_overfill)
    opened = Counter(each.section.option for each in lists if each.members)
    problems = [
        Message("{option} has more classes than the offer now says. Split again.", option=option.name)
        for option, classes in opened.items()
        if classes > option.classes
    ]
    for each in lists:
        option, name = each.section.option, str(each.section)
        has_newcomers = any(member.pk for member in each.members)
        if has_newcomers and len(each.members) > option.greatest_size + allowed_above[option.pk]:
            problems.append(Message("{name} is above its greatest size. Move a student, or split again.", name=name))
        if class_key(name) in in_other_use and not each.section.school_class:
            problems.append(Message("The school already has another class called {name}. Rename this one.", name=name))
    return [Obstacle(problem) for problem in problems]


def publish(round: Round, actor: User) -> None:
    """Lock the round and, where it forms classes, enrol its students in them."""
    with changing(round, State.SEATS, State.PUBLISHED):
        if round.is_published:
            return
        roster = Roster(round)
        if obstacles := obstacles_to_publishing(roster, class_lists(roster)):
            raise obstacles[0].to_error()
        Section.objects.filter(option__round=round, members=None, school_class=None).delete()
        opened = Counter(sections_of(round).values_list("option", flat=True))
        for option in roster.options:
            round.options.filter(pk=option.pk).update(classes=opened[option.pk])
        enrol(round)
        _share_classes(round)
        round.state, round.published_at = State.PUBLISHED, timezone.now()
        round.save()
        log_round(round, actor, log_events.PUBLISHED)


def _share_classes(round: Round) -> None:
    """An earlier intake's requests are decided in its own round, which so needs the seats that this one added."""
    for earlier in round.other_intakes():
        for option in round.options.exclude(classes=0):
            sections = list(option.sections.exclude(school_class=None))
            if (twin := earlier.options.filter(name=option.name).first()) is None:
                twin = option
                twin.pk, twin.round = None, earlier
                twin.save()
            elif set(twin.subjects) != set(option.subjects):
                continue
            for section in sections:
                made = {"school_id": round.school_id, "name": section.name}
                twin.sections.get_or_create(school_class_id=section.school_class_id, defaults=made)
            twin.classes = twin.count_formed_classes()
            twin.least_size, twin.greatest_size = option.least_size, option.greatest_size
            twin.save()


def enrol(round: Round) -> None:
    """Move students from their sections into the school's classes. Elective groups leave homerooms alone."""
    if not round.forms_classes:
        return
    entries = round.entries.exclude(section=None)
    place = {"school_id": round.school_id, "year": round.year}
    classes = {class_key(each.name): each for each in SchoolClass.objects.filter(**place)}
    for section in sections_of(round).filter(school_class=None, pk__in=entries.values("section")):
        section.school_class = classes.get(class_key(section.name)) or SchoolClass.objects.create(
            grade=round.grade, name=section.name, **place
        )
        section.save()
    class_ids = dict(entries.values_list("student", "section__school_class"))
    Enrolment.objects.bulk_create(
        [Enrolment(student_id=student, school_class_id=class_id, **place) for student, class_id in class_ids.items()],
        update_conflicts=True,
        unique_fields=["student", "year"],
        update_fields=["school_class"],
    )
    entries.update(section=None)
    regrade(round.school_id, class_ids, round.year)


def find_placed_since(moment: datetime) -> list[tuple[int, int]]:
    """The student id and year of those whom publishing, or an approved request, has enrolled after this moment."""
    approved = Q(changes__decision=Change.Decision.APPROVED, changes__decided_at__gt=moment)
    entries = Entry.objects.filter(Q(round__published_at__gt=moment) | approved, round__kind=Round.Kind.CLASSES)
    return list(entries.exclude(seat=None).values_list("student", "round__year"))


def _names_in_other_use(round: Round) -> set[str]:
    """Classes of the round's year that are another grade's, or that hold students who have no seat here."""
    if not round.forms_classes:
        return set()
    classes = SchoolClass.objects.filter(school=round.school_id, year=round.year)
    others = Enrolment.objects.filter(year=round.year, student__left_on=None).exclude(
        student__in=round.entries.exclude(seat=None).values("student")
    )
    in_use = classes.exclude(grade=round.grade) | classes.filter(pk__in=others.values("school_class"))
    return {class_key(name) for name in in_use.values_list("name", flat=True)}


def _level(roster: Roster, member: Member) -> float | None:
    return roster.average(member, roster.marks(member)) if roster.round.is_by_lot else roster.score(member)
