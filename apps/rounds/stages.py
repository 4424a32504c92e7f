"""Making a round, keeping its list of students, and moving it from stage to stage."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from random import SystemRandom

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from apps.core.messages import BadInput
from apps.core.periods import Kind, Period
from apps.db.locks import lock_school
from apps.db.planner import refresh_statistics
from apps.rounds import log_events
from apps.rounds.models import Entry, Round, Section, Wish
from apps.rounds.offer.admission_groups import add_usual_groups
from apps.schools.audit import Occurrence, Topic, log
from apps.schools.models import User
from apps.students.models import ReportCard, Student

State = Round.State
UNPUBLISHED = (State.OFFER, State.WISHES, State.SEATS)
MOST_STUDENTS = 20_000
LOTS = range(100_000, 1_000_000)


@contextmanager
def changing(round: Round, *states: State) -> Iterator[None]:
    """A transaction in which the round is fresh, stays in one of these states, and has no other writer."""
    with transaction.atomic():
        lock_school(round.school_id)
        try:
            round.refresh_from_db()
        except Round.DoesNotExist:
            raise BadInput("This round has been deleted.") from None
        if round.state not in states:
            if round.is_published:
                raise BadInput("This round is published and locked. Record a late admission or a change instead.")
            raise BadInput("This cannot be done at the round's present step.")
        yield


def log_decision(round: Round, actor: User | None, message: Occurrence, student_id: int | None = None) -> None:
    log(round.school, actor, Topic.DECISION, message, student_id=student_id)


@transaction.atomic
def start_round(round: Round, actor: User) -> Round:
    """Save a new round with its students, and with the rule of priority that their data allows."""
    lock_school(round.school_id)
    if twin := Round.objects.filter(school=round.school_id, year=round.year, name=round.name).first():
        return twin
    if periods := periods_with_marks(round):
        round.period_key = periods[0].key
        round.score = Round.Score.MARKS
    if round.is_for_admitted:
        round.score = Round.Score.ENTRANCE
    if not Round.objects.filter(school=round.school_id).exists():
        add_usual_groups(round.school)
    round.save()
    update_entries(round)
    log_decision(round, actor, log_events.STARTED(round=round.name))
    refresh_statistics()
    return round


def periods_with_marks(round: Round) -> list[Period]:
    """The latest first, and report averages before tests. One that most of the students lack comes last."""
    cards = ReportCard.objects.filter(school=round.school_id, student__in=round.group.students())
    counts = {Period(*row[:3]): row[3] for row in cards.values_list("year", "term", "kind").annotate(Count("pk"))}
    half = max(counts.values(), default=0) / 2
    return sorted(counts, key=lambda at: (counts[at] > half, at.year, at.term, at.kind == Kind.AVERAGE), reverse=True)


def newcomers(round: Round) -> QuerySet[Student]:
    """Those who have joined the grade or the admission list since the round last looked."""
    return (
        round.group.students()
        .filter(school=round.school_id, left_on=None)
        .exclude(pk__in=round.entries.values("student"))
    )


def is_list_outdated(round: Round) -> bool:
    return newcomers(round).exists() or round.entries.filter(_leaving(round) | _returning(round)).exists()


def _leaving(round: Round) -> Q:
    return Q(is_withdrawn=False) & ~Q(student__in=round.group.students().filter(left_on=None))


def _returning(round: Round) -> Q:
    return Q(has_left=True, student__in=round.group.students().filter(left_on=None))


def update_entries(round: Round) -> None:
    """Enter the newcomers, free the seats of those who have left, and take back those who have returned."""
    with changing(round, *UNPUBLISHED):
        add_entries(round, newcomers(round).values_list("pk", flat=True))
        round.entries.filter(_leaving(round)).update(
            is_withdrawn=True, has_left=True, seat=None, section=None, is_pinned=False, may_overfill=False
        )
        round.entries.filter(_returning(round)).update(is_withdrawn=False, has_left=False)


def add_entries(round: Round, student_ids: Iterable[int]) -> list[Entry]:
    """Each student draws a lot that no other has."""
    student_ids, drawn = list(student_ids), set(round.entries.values_list("lot", flat=True))
    total = len(student_ids) + len(drawn)
    if total > MOST_STUDENTS:
        raise BadInput("A round takes at most {limit} students.", limit=MOST_STUDENTS)
    lots = (lot for lot in SystemRandom().sample(LOTS, total) if lot not in drawn)
    return Entry.objects.bulk_create(
        Entry(school_id=round.school_id, round=round, student_id=student_id, lot=lot)
        for student_id, lot in zip(student_ids, lots, strict=False)
    )


def open_wishes(round: Round, actor: User, closes_on: date | None) -> None:
    """Open them, open them again, or move their last day. Seats that were given out are taken back, but for pins."""
    with changing(round, *UNPUBLISHED):
        if round.options.filter(classes__gt=0).count() < 2:
            raise BadInput("Offer at least two options before opening wishes.")
        update_entries(round)
        take_back_seats(round)
        round.state, round.closes_on, round.opened_at = State.WISHES, closes_on, timezone.now()
        round.save()
        log_decision(round, actor, log_events.WISHES_OPENED(round=round.name))


def take_back_seats(round: Round) -> None:
    Section.objects.filter(option__round=round).delete()
    round.allocations.update(is_chosen=False)
    round.entries.filter(is_pinned=False).update(seat=None, may_overfill=False)


def return_to_offer(round: Round, actor: User) -> None:
    with changing(round, State.OFFER, State.WISHES):
        if Wish.objects.filter(entry__round=round).exists():
            raise BadInput("Wishes have been given under the printed rule, so it can no longer change.")
        round.state, round.opened_at = State.OFFER, None
        round.save()
        log_decision(round, actor, log_events.RETURNED_TO_OFFER(round=round.name))


def close_wishes(round: Round, actor: User) -> None:
    with changing(round, State.WISHES, State.SEATS):
        if round.state == State.WISHES:
            round.state = State.SEATS
            round.save()
            log_decision(round, actor, log_events.WISHES_CLOSED(round=round.name))


def delete_round(round: Round, actor: User) -> None:
    with changing(round, *UNPUBLISHED):
        log_decision(round, actor, log_events.DELETED(round=round.name))
        round.delete()
