"""Splitting options into classes, and publishing them."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from statistics import fmean
from typing import NamedTuple

from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.core.messages import BadInput, Message
from apps.db.planner import refresh_statistics
from apps.rounds import log_events
from apps.rounds.models import Entry, Round, Section
from apps.rounds.roster import Member, Roster, offer_of
from apps.rounds.seating.solvers.even_classes import classes_needed, split_evenly
from apps.rounds.stages import State, changing, is_list_outdated, log_decision, update_entries
from apps.schools.models import User
from apps.students.classes.editing import class_key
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
    """A student whose class, as set on the students' pages, is not one of their seat's."""

    student_id: int
    full_name: str
    class_name: str
    class_option: str | None
    seat: str | None


def sections_of(round: Round) -> QuerySet[Section]:
    return Section.objects.filter(option__round=round).select_related("option", "school_class")


def class_lists(roster: Roster) -> list[ClassList]:
    members = defaultdict(list)
    for member in roster.members:
        members[member.section_id].append(member)
    lists = []
    for section in sections_of(roster.round):
        genders = Counter(member.gender for member in members[section.pk])
        levels = [level for member in members[section.pk] if (level := _level(roster, member)) is not None]
        girls, boys = genders[Student.Gender.FEMALE], genders[Student.Gender.MALE]
        lists.append(ClassList(section, members[section.pk], girls, boys, fmean(levels) if levels else None))
    return lists


def find_strays(round: Round) -> list[Stray]:
    if not round.has_enrolled or round.year < round.school.year:
        return []
    taught = dict(sections_of(round).exclude(school_class=None).values_list("school_class", "option__name"))
    entries = round.active_entries()
    seats = dict(entries.values_list("student", "seat__name"))
    enrolments = Enrolment.objects.filter(
        Q(school_class__in=taught) | Q(student__in=entries.values("student")), year=round.year, student__left_on=None
    ).order_by("student__name_order")
    rows = enrolments.values_list("student", "student__full_name", "school_class__name", "school_class")
    return [
        Stray(student_id, name, class_name, taught.get(class_id), seats.get(student_id))
        for student_id, name, class_name, class_id in rows
        if taught.get(class_id) != seats.get(student_id)
    ]


def split_into_classes(round: Round, actor: User) -> None:
    update_entries(round)
    with changing(round, State.SEATS):
        roster = Roster(round)
        if obstacles := _obstacles_in_seats(roster):
            raise BadInput(obstacles[0].template, **obstacles[0].values)
        old_names = defaultdict(list)
        for section in sections_of(round):
            old_names[section.option_id].append(section.name)
        Section.objects.filter(option__round=round).delete()
        taken = {class_key(name) for names in old_names.values() for name in names} | _names_in_other_use(round)
        for option in roster.options:
            holders = [member for member in roster.members if member.seat_id == option.pk]
            if not holders:
                continue
            genders, levels = [each.gender for each in holders], [_level(roster, each) for each in holders]
            prefix = f"{round.grade}A" if round.forms_classes else f"{option.name[:45]} "
            fresh_names = (f"{prefix}{number}" for number in count(1) if class_key(f"{prefix}{number}") not in taken)
            for students in split_evenly(genders, levels, classes_needed(offer_of(option), len(holders))):
                name = old_names[option.pk].pop(0) if old_names[option.pk] else next(fresh_names)
                taken.add(class_key(name))
                section = option.sections.create(school_id=round.school_id, name=name)
                Entry.objects.filter(pk__in=[holders[student].pk for student in students]).update(section=section)
        log_decision(round, actor, log_events.SPLIT(round=round.name))


def rename_classes(round: Round, names: Mapping[int, str]) -> None:
    """`names` are by section id."""
    with changing(round, State.SEATS):
        sections, seen = list(sections_of(round)), set()
        for section in sections:
            section.name = names.get(section.pk, section.name)
            if class_key(section.name) in seen:
                raise BadInput("Two classes are called {name}.", name=section.name)
            seen.add(class_key(section.name))
        Section.objects.bulk_update(sections, ["name"])


def move_to_class(entry: Entry, section: Section, actor: User) -> None:
    """Within the student's option. Publishing checks the sizes, so that two students can change places."""
    with changing(entry.round, State.SEATS):
        if Entry.objects.filter(pk=entry.pk, seat=section.option_id).exclude(section=section).update(section=section):
            message = log_events.MOVED_TO_CLASS(name=section.name, round=entry.round.name)
            log_decision(entry.round, actor, message, entry.student_id)


def obstacles_to_publishing(roster: Roster) -> list[Message]:
    if obstacles := _obstacles_in_seats(roster):
        return obstacles
    if any(member.section_id is None for member in roster.members):
        return [Message("Some students have a seat but no class. Split into classes again.")]
    in_other_use = _names_in_other_use(roster.round)
    for each in class_lists(roster):
        option, name = each.section.option, each.section.name
        allowed_above = sum(member.may_overfill for member in roster.members if member.seat_id == option.pk)
        if len(each.members) > option.greatest_size + allowed_above:
            obstacles.append(Message("{name} is above its greatest size. Move a student, or split again.", name=name))
        if class_key(name) in in_other_use:
            obstacles.append(Message("The school already has another class called {name}. Rename this one.", name=name))
    return obstacles


def publish(round: Round, actor: User) -> None:
    """Lock the round and, where it forms classes, enrol its students in them."""
    with changing(round, State.SEATS, State.PUBLISHED):
        if round.is_published:
            return
        roster = Roster(round)
        if obstacles := obstacles_to_publishing(roster):
            raise BadInput(obstacles[0].template, **obstacles[0].values)
        Section.objects.filter(option__round=round, members=None).delete()
        opened = Counter(sections_of(round).values_list("option", flat=True))
        for option in roster.options:
            round.options.filter(pk=option.pk).update(classes=opened[option.pk])
        enrol(round)
        round.state, round.published_at = State.PUBLISHED, timezone.now()
        round.save()
        log_decision(round, actor, log_events.PUBLISHED(round=round.name))
        refresh_statistics()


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


def _obstacles_in_seats(roster: Roster) -> list[Message]:
    round, obstacles = roster.round, []
    if not round.allocations.filter(is_chosen=True).exists():
        return [Message("Choose a run first.")]
    if is_list_outdated(round):
        obstacles.append(Message("Students have joined or left since the round began. Update its list of students."))
    if waiting := roster.taken[None]:
        obstacles.append(Message("Students still waiting for your decision: {count}.", count=waiting))
    for option in roster.options:
        holders = [member for member in roster.members if member.seat_id == option.pk]
        if sum(not (member.may_overfill and option.classes) for member in holders) > option.seats:
            obstacles.append(Message("{option} has more students than seats.", option=option.name))
        if not all(roster.meets_rule(member, option) for member in holders):
            obstacles.append(Message("A student seated in {option} does not meet its entry rule.", option=option.name))
    return obstacles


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
    return roster.average(member) if roster.round.score == Round.Score.LOT else roster.score(member)
