"""What the principal decides about single students before publishing."""

from collections.abc import Mapping

from apps.core.messages import BadInput
from apps.db.bulk import update_column
from apps.rounds import log_events
from apps.rounds.models import Entry, Option, Round
from apps.rounds.publishing.classes import give_classes
from apps.rounds.roster import Roster, Status
from apps.rounds.seating.solvers.priority import suggest_seats
from apps.rounds.stages import UNPUBLISHED, State, changing, log_round
from apps.schools.audit import Topic, log_each
from apps.schools.models import User


def check_seat(entry: Entry, option: Option, *, may_overfill: bool) -> bool:
    """Refuse a seat that the student may not take. Returns whether it is one above the greatest size."""
    option.refresh_from_db()
    if not option.classes:
        raise BadInput("{option} is closed.", option=option.name)
    roster = Roster.of_entry(entry)
    if not roster.meets_rule(roster.everyone[0], option):
        raise BadInput("The student does not meet the entry rule of {option}.", option=option.name)
    is_full = entry.round.count_holders(but=entry.student_id)[option.pk] >= option.seats
    if is_full and not may_overfill:
        raise BadInput("{option} is full: all {seats} seats are taken.", option=option.name, seats=option.seats)
    return is_full


def set_score(entry: Entry, score: float | None, actor: User) -> None:
    """For a student whose marks give none."""
    with changing(entry.round, *UNPUBLISHED):
        if Entry.objects.filter(pk=entry.pk).exclude(given_score=score).update(given_score=score):
            log_round(entry.round, actor, log_events.SCORE_SET, entry.student_id, score="–" if score is None else score)


def decide(
    entry: Entry,
    actor: User,
    option: Option | None,
    *,
    pin: bool | None = None,
    may_overfill: bool = False,
    is_excused: bool | None = None,
    is_withdrawn: bool = False,
) -> None:
    """Set one student's seat, moving no one else. None leaves `pin` or `is_excused` as it was."""
    round = entry.round
    with changing(round, *UNPUBLISHED):
        entry.refresh_from_db()
        if entry.has_left or Roster.of_entry(entry).everyone[0].status in (Status.LEFT, Status.REPEATS):
            raise BadInput("This student is no longer on the round's list.")
        before = _decided(entry)
        if is_excused is not None and is_excused != entry.is_excused:
            entry.is_excused = is_excused
            entry.save()
            event = log_events.EXCUSED_FROM_RULES if is_excused else log_events.SUBJECT_TO_RULES
            log_round(round, actor, event, entry.student_id)
        if is_withdrawn:
            option = None
        stays = option is not None and option.pk == entry.seat_id
        is_above = option is not None and check_seat(entry, option, may_overfill=may_overfill or stays)
        if not stays:
            entry.seat, entry.may_overfill = option, is_above
            entry.section, entry.is_class_fixed = None, False
        elif may_overfill:
            entry.may_overfill = is_above
        # Until a run is chosen, only a pin can hold a seat.
        has_seats = round.allocations.filter(is_chosen=True).exists()
        entry.is_pinned = option is not None and (not has_seats or (entry.is_pinned if pin is None else pin))
        entry.is_withdrawn = is_withdrawn
        entry.save()
        give_classes(round)
        if _decided(entry) != before:
            _log_seat(entry, actor)


def suggestions_for(roster: Roster) -> dict[int, Option | None]:
    """By entry id, in the order of priority: a free seat for each student who has none."""
    waiting = [member for member in roster.members if member.seat_id is None]
    free = [option.seats - roster.taken[option.pk] for option in roster.options]
    roster = roster.about(waiting)
    waiting = roster.by_priority(waiting)
    seats = suggest_seats(map(roster.candidate, waiting), free)
    return {
        member.pk: None if seat is None else roster.options[seat] for member, seat in zip(waiting, seats, strict=True)
    }


def accept_suggestions(round: Round, actor: User, shown: Mapping[int, int]) -> int:
    """Give the seats that the principal was shown, as {entry id: option id}, where they are still the suggestions."""
    with changing(round, State.SEATS):
        roster = Roster(round)
        accepted = {
            entry_id: option
            for entry_id, option in suggestions_for(roster).items()
            if option and shown.get(entry_id) == option.pk
        }
        update_column(Entry, "seat_id", {entry_id: option.pk for entry_id, option in accepted.items()})
        give_classes(round)
        lines = [
            (member.student_id, log_events.SUGGESTION_ACCEPTED(option=accepted[member.pk].name, round=round.name))
            for member in roster.members
            if member.pk in accepted
        ]
        log_each(round.school, actor, Topic.DECISION, lines)
    return len(accepted)


def _decided(entry: Entry) -> tuple[int | None, bool, bool, bool]:
    return entry.seat_id, entry.is_pinned, entry.is_withdrawn, entry.may_overfill


def _log_seat(entry: Entry, actor: User) -> None:
    if entry.seat is None:
        event = log_events.NO_SEAT_DECIDED if entry.is_withdrawn else log_events.SEAT_LEFT_UNDECIDED
        log_round(entry.round, actor, event, entry.student_id)
    else:
        within = log_events.PINNED if entry.is_pinned else log_events.SEATED
        event = log_events.SEATED_ABOVE_SIZE if entry.may_overfill else within
        log_round(entry.round, actor, event, entry.student_id, option=entry.seat.name)
