"""Demand for each elective subject, in counts that name no student."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from django.db.models import Count, Exists, FilteredRelation, OuterRef, Q

from apps.rounds.models import Entry, Option, Round
from apps.students.models import Enrolment


@dataclass
class SchoolDemand:
    """Over a school's rounds for one year and grade. Seats count only once they are published."""

    students: int = 0
    answered: int = 0
    seated: int = 0
    got_first_wish: int = 0
    is_published: bool = True  # all of these rounds are
    offered: set[str] = field(default_factory=set)
    # Students by subject key: it is in their first wish; in their seat; in their first wish but not in their seat.
    first_wishes: Counter[str] = field(default_factory=Counter)
    granted: Counter[str] = field(default_factory=Counter)
    unmet: Counter[str] = field(default_factory=Counter)


def demand_by_school(school_ids: Collection[int], year: int, grade: int) -> dict[int, SchoolDemand]:
    """For the schools, among those in scope, that have opened a round for subjects taught in this year and grade."""
    rounds = Round.objects.filter(school__in=school_ids, year=year, grade=grade).exclude(state=Round.State.OFFER)
    demands: defaultdict[int, SchoolDemand] = defaultdict(SchoolDemand)
    for school_id, state in rounds.values_list("school", "state"):
        demands[school_id].is_published &= state == Round.State.PUBLISHED
    subjects: dict[int | None, set[str]] = {None: set()}
    for option_id, school_id, keys in Option.objects.filter(round__in=rounds).values_list("pk", "school", "subjects"):
        subjects[option_id] = set(keys)
        demands[school_id].offered.update(keys)

    entries = Entry.objects.filter(round__in=rounds, is_withdrawn=False)
    entries = entries.exclude(student__left_on__lt=Round(year=year).year_ends_on)
    repeats = Enrolment.objects.filter(student=OuterRef("student"), year=year, school_class__grade=grade - 1)
    entries = entries.filter(Q(round__years_ahead=0) | ~Exists(repeats))
    entries = entries.alias(first=FilteredRelation("wishes", condition=Q(wishes__rank=1)))
    tallies = entries.values_list("school", "round__state", "first__option", "seat").annotate(Count("pk"))
    for school_id, state, wish, seat, count in tallies:
        demand = demands[school_id]
        demand.students += count
        demand.answered += count * bool(wish)
        demand.first_wishes.update(dict.fromkeys(subjects[wish], count))
        if state == Round.State.PUBLISHED:
            demand.seated += count * bool(seat)
            demand.granted.update(dict.fromkeys(subjects[seat], count))
            demand.got_first_wish += count * bool(wish and wish == seat)
            demand.unmet.update(dict.fromkeys(subjects[wish] - subjects[seat], count))
    return dict(demands)
