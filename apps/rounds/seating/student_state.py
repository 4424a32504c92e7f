"""Where one student stands in a round today, and why, in the reader's language. No one else is named.

What a run found is told in the past tense, and only of options that the student still wishes for.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from django.utils.translation import gettext as _

from apps.rounds.models import Allocation, Change, Option, Placement, RefusedWish
from apps.rounds.roster import Member, Roster, Status
from apps.rounds.seating.solvers.cut_offs import Refusal
from apps.students.models import SchoolClass
from apps.ui.components import number


@dataclass
class StudentState:
    roster: Roster
    member: Member

    @property
    def seat(self) -> Option | None:
        return self.roster.seat(self.member)

    @property
    def rank(self) -> int | None:
        """Of the seat among today's wishes."""
        return self.member.rank_of(self.member.seat_id)

    @cached_property
    def class_name(self) -> str:
        round, member = self.roster.round, self.member
        if member.section_id:
            return str(self.roster.sections[member.section_id])
        if not (round.has_enrolled and member.takes_part):
            return ""
        return str(SchoolClass.objects.filter(year=round.year, enrolments__student=member.student_id).first() or "")

    @cached_property
    def reasons(self) -> list[str]:
        """Why the student has this seat, or none, and why not a higher wish."""
        if not self.member.takes_part:
            return [self._explain_absence()]
        if self.roster.round.is_published and (later := self._explain_later_change()):
            return [later, *self._tell_rank()]
        chosen = Placement.objects.filter(entry=self.member.pk, allocation__is_chosen=True)
        placement = chosen.select_related("allocation").first()
        if placement is None or placement.is_pinned:
            return [_("The principal decided on this seat."), *self._tell_rank()] if self.seat else []
        return list(self._explain_run(placement))

    def _explain_absence(self) -> str:
        requests = Change.objects.filter(entry=self.member.pk, old_option=None)
        match requests.values_list("decision", flat=True).first() if self.roster.round.is_published else None:
            case Change.Decision.PENDING:
                return _("The request for a late admission waits for the principal's decision.")
            case Change.Decision.REFUSED:
                return _("The request for a late admission was refused.")
        if self.member.status == Status.REPEATS:
            return _("The student repeats the grade, and holds no seat.")
        if self.member.status == Status.LEFT:
            return _("The student has left the school, and holds no seat.")
        return _("The student takes no seat in this round.")

    def _explain_later_change(self) -> str:
        if self.member.seat_id != self.member.recorded_seat_id:
            return _("The school put the student in this class after the lists were published.")
        if Change.objects.filter(entry=self.member.pk, decision=Change.Decision.APPROVED).exists():
            return _("The principal approved a request for this seat after the lists were published.")
        return ""

    def _tell_rank(self) -> Iterator[str]:
        if self.rank:
            yield _("This is wish %(rank)s.") % {"rank": self.rank}
        elif self.member.wishes:
            yield _("It is not among the student's wishes.")

    def _explain_run(self, placement: Placement) -> Iterator[str]:
        wishes, refused = self.member.wishes, {each.option_id: each for each in placement.refusals}
        considered = [*refused, placement.option_id] if placement.option_id else [*refused]
        has_same_wishes = considered == (wishes[: len(considered)] if placement.option_id else wishes)
        if placement.option_id != self.member.seat_id:
            if self.seat:
                yield _("The principal decided on this seat.")
                yield from self._tell_rank()
        elif self.seat and has_same_wishes:
            yield from self._tell_rank()
            yield _describe_turn(placement)
        elif self.seat:
            yield _("This seat was given for the wishes as they stood then.")
            yield from self._tell_rank()
        elif has_same_wishes:
            yield _("No wish could be granted.") if wishes else _("No wishes had been given when seats were given out.")
        if not has_same_wishes:
            yield _("The wishes were changed after seats were given out.")
        for rank, option_id in enumerate(wishes[: self.rank - 1] if self.rank else wishes, start=1):
            if option_id in refused:
                reason = _describe_refusal(refused[option_id], placement.score)
            elif option_id == placement.option_id:
                reason = _("it was granted at first, and the school changed that later.")
            else:
                continue
            facts = {"rank": rank, "option": self.roster.option_by_id[option_id].name, "reason": reason}
            yield _("Wish %(rank)s, %(option)s: %(reason)s") % facts


def _describe_turn(placement: Placement) -> str:
    if placement.allocation.method == Allocation.Method.BEST:
        return _("Seats were given so as to meet the most wishes, without regard to scores.")
    facts = {"position": placement.position, "score": number(placement.score)}
    if placement.score is None:
        return _("It had a free seat at the student's turn, number %(position)s in the order.") % facts
    sentence = _(
        "It had a free seat at the student's turn, number %(position)s in the order, with a score of %(score)s."
    )
    return sentence % facts


def _describe_refusal(wish: RefusedWish, score: float | None) -> str:
    match wish.refusal:
        case Refusal.CLOSED:
            reason = _("it had no class when seats were given out.")
        case Refusal.ENTRY_RULE:
            reason = _("the student did not meet its entry rule when seats were given out.")
        case Refusal.PINS:
            reason = _("all its seats had already been taken or reserved.")
        case Refusal.SCORE if score is None:
            reason = _("it was filled by students who have a score, and they go first.")
        case Refusal.SCORE:
            reason = _("it filled at a cut-off of %(cut_off)s, and the student's score was %(score)s.")
        case Refusal.TIE if score is None:
            reason = _("it was filled by students who stand earlier in the printed order.")
        case Refusal.TIE:
            reason = _(
                "it filled at the student's own score, %(score)s, and the printed rule for ties put others first."
            )
        case Refusal.OTHERS:
            reason = _("it was full. Its seats were given so as to meet the most wishes, not in the order of priority.")
        case Refusal.LEAST_SIZE:
            reason = _("it had room, but the student's own class would then have fallen under its least size.")
    return reason % {"score": number(score), "cut_off": number(wish.cut_off)}
