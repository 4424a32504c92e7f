"""Making a round, keeping its list of students, and moving it from stage to stage."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from random import SystemRandom
from typing import Any

from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils import timezone

from apps.core.messages import BadInput
from apps.core.periods import Kind, Period
from apps.db.bulk import insert_rows
from apps.db.locks import lock_school
from apps.db.planner import refresh_statistics
from apps.rounds import log_events
from apps.rounds.models import Entry, Round, Section, Typist, Wish, new_token
from apps.rounds.offer.admission_groups import add_usual_groups
from apps.rounds.roster import Roster
from apps.schools.audit import Event, Topic, log
from apps.schools.models import User
from apps.students.models import Admission, ReportCard, Student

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


def log_round(
    round: Round,
    actor: User | None,
    event: Event,
    about: int | None = None,
    topic: Topic = Topic.DECISION,
    **values: Any,
) -> None:
    """Log an event that names the round, and that may be `about` the student with this id."""
    log(round.school, actor, topic, event(round=round.name, **values), student_id=about)


@transaction.atomic
def start_round(round: Round, actor: User) -> Round:
    """Save a new round with its students, and with the rule of priority that their data allows."""
    lock_school(round.school_id)
    if twin := Round.objects.filter(school=round.school_id, year=round.year, name=round.name).first():
        return twin
    if periods := periods_with_marks(round):
        round.period_key = periods[0].key
        round.score = Round.Score.MARKS
    totals = Admission.objects.filter(student__in=_choosers(round), admission_list__year=round.year).exclude(total=None)
    if round.is_for_admitted and (not periods or totals.exists()):
        round.score = Round.Score.ENTRANCE
    if not Round.objects.filter(school=round.school_id).exists():
        add_usual_groups(round.school)
    round.save()
    _continue_classes(round)
    update_entries(round)
    log_round(round, actor, log_events.STARTED)
    refresh_statistics()
    return round


def _continue_classes(round: Round) -> None:
    """A later intake starts from the last one's rule, options and classes, and so fills what is left."""
    if (earlier := round.other_intakes().order_by("published_at").last()) is None:
        return
    if earlier.group == round.group:
        for name in ("most_wishes", "score", "period_key", "score_subjects", "tie_subjects"):
            setattr(round, name, getattr(earlier, name))
        round.save()
    for option in earlier.options.prefetch_related("sections__school_class"):
        classes = [section.school_class for section in option.sections.all() if section.school_class]
        option.pk, option.round = None, round
        option.save()
        Section.objects.bulk_create(
            Section(school_id=round.school_id, option=option, name=each.name, school_class=each) for each in classes
        )


def periods_with_marks(round: Round) -> list[Period]:
    """The latest first, and report averages before tests. One that most of the students lack comes last."""
    cards = ReportCard.objects.filter(school=round.school_id, student__in=round.group.students())
    counts = {Period(*row[:3]): row[3] for row in cards.values_list("year", "term", "kind").annotate(Count("pk"))}
    half = max(counts.values(), default=0) / 2
    return sorted(counts, key=lambda at: (counts[at] > half, at.year, at.term, at.kind == Kind.AVERAGE), reverse=True)


def _choosers(round: Round) -> QuerySet[Student]:
    """Those of the grade or admission list, but for leavers, repeaters and holders of another intake's seats."""
    students = round.group.students().filter(school=round.school_id).exclude(left_on__lt=round.year_ends_on)
    return students.exclude(pk__in=round.repeaters()).exclude(pk__in=seated_elsewhere(round).values("student"))


def seated_elsewhere(round: Round) -> QuerySet[Entry]:
    return Entry.objects.filter(round__in=round.other_intakes()).exclude(seat=None)


def newcomers(round: Round) -> QuerySet[Student]:
    """Those who have joined the grade or the admission list since the round last looked."""
    return _choosers(round).exclude(pk__in=round.entries.values("student"))


def is_list_outdated(round: Round) -> bool:
    choosers = set(_choosers(round).values_list("pk", flat=True))
    listed = set(round.entries.filter(has_left=False).values_list("student", flat=True))
    gone = listed - choosers
    return not choosers <= listed or round.entries.filter(student__in=gone, is_withdrawn=False).exists()


def update_entries(round: Round) -> None:
    """Enter the newcomers, free the seats of those who have left, and take back those who have returned."""
    with changing(round, *UNPUBLISHED):
        add_entries(round, newcomers(round).values_list("pk", flat=True))
        round.entries.filter(is_withdrawn=False).exclude(student__in=_choosers(round)).update(
            is_withdrawn=True, has_left=True, seat=None, section=None, is_pinned=False, may_overfill=False
        )
        round.entries.filter(has_left=True, student__in=_choosers(round)).update(is_withdrawn=False, has_left=False)
        if round.state != State.OFFER:
            _fix_score_subjects(round)


def _fix_score_subjects(round: Round) -> None:
    """So that marks which arrive later cannot change the printed rule."""
    if not round.score_subjects:
        round.score_subjects = Roster(round).score_subjects
        round.save(update_fields=["score_subjects"])


def add_entries(round: Round, student_ids: Iterable[int]) -> None:
    """Each student draws a lot that no other has. Whoever declined a seat in an earlier intake is not asked again."""
    if not (student_ids := list(student_ids)):
        return
    drawn = set(round.entries.values_list("lot", flat=True))
    total = len(student_ids) + len(drawn)
    if total > MOST_STUDENTS:
        raise BadInput("A round takes at most {limit} students.", limit=MOST_STUDENTS)
    lots = (lot for lot in SystemRandom().sample(LOTS, total) if lot not in drawn)
    earlier = Entry.objects.filter(round__in=round.other_intakes(), is_withdrawn=True, has_left=False)
    declined = set(earlier.values_list("student", flat=True))
    alike = {"school_id": round.school_id, "round_id": round.pk, "source": "", "is_link_on": True}
    alike |= dict.fromkeys(["is_excused", "has_left", "is_pinned", "may_overfill", "is_class_fixed"], False)
    rows = ((pk, next(lots), new_token(), pk in declined, *alike.values()) for pk in student_ids)
    insert_rows(Entry, ["student_id", "lot", "token", "is_withdrawn", *alike], rows)


def open_wishes(round: Round, actor: User, closes_on: date | None) -> None:
    """Open them, open them again, or move their last day. Seats that were given out are taken back, but for pins."""
    with changing(round, *UNPUBLISHED):
        if round.options.filter(classes__gt=0).count() < 2:
            raise BadInput("Offer at least two options before opening wishes.")
        update_entries(round)
        _fix_score_subjects(round)
        take_back_seats(round)
        round.state, round.closes_on, round.opened_at = State.WISHES, closes_on, timezone.now()
        round.save()
        log_round(round, actor, log_events.WISHES_OPENED)


def set_last_day(round: Round, closes_on: date | None) -> None:
    """Before wishes open, so that the notice can name it."""
    with changing(round, State.OFFER):
        round.closes_on = closes_on
        round.save()


def set_typists(round: Round, teachers: Iterable[User], actor: User) -> None:
    with changing(round, *UNPUBLISHED):
        round.typists.all().delete()
        named = Typist.objects.bulk_create(
            Typist(school_id=round.school_id, round=round, teacher=teacher) for teacher in teachers
        )
        names = ", ".join(str(each.teacher) for each in named) or "–"
        log_round(round, actor, log_events.TYPISTS_SET, teachers=names)


def take_back_seats(round: Round) -> None:
    round.entries.exclude(section=None).update(section=None, is_class_fixed=False)
    Section.objects.filter(option__round=round, school_class=None).delete()
    round.allocations.update(is_chosen=False)
    round.entries.filter(is_pinned=False).update(seat=None, may_overfill=False)


def return_to_offer(round: Round, actor: User) -> None:
    with changing(round, State.OFFER, State.WISHES):
        if Wish.objects.filter(entry__round=round).exists():
            raise BadInput("Wishes have been given under the printed rule, so it can no longer change.")
        round.state, round.opened_at = State.OFFER, None
        round.save()
        log_round(round, actor, log_events.RETURNED_TO_OFFER)


def close_wishes(round: Round, actor: User) -> None:
    with changing(round, State.WISHES, State.SEATS):
        if round.state == State.WISHES:
            round.state = State.SEATS
            round.save()
            log_round(round, actor, log_events.WISHES_CLOSED)


def delete_round(round: Round, actor: User) -> None:
    with changing(round, *UNPUBLISHED):
        log_round(round, actor, log_events.DELETED)
        round.delete()
