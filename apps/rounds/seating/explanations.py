"""A round's rule, a student's fit and the reasons for their seat, in the reader's language. No one else is named."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from apps.rounds.models import Allocation, Change, Entry, Placement, Round
from apps.rounds.offer.options import Listing, list_options
from apps.rounds.roster import CLEARLY_BETTER_FIT, Member, Roster
from apps.rounds.seating.solvers.cut_offs import Refusal
from apps.rounds.seating.solvers.problem import FULL_FIT
from apps.students.subjects.names import SubjectNames
from apps.ui.components import number


@dataclass
class Fit:
    listing: Listing
    points: int | None  # None without advice
    reasons: list[tuple[str, str]]  # for each subject: its name, and what speaks for or against it
    meets_rule: bool
    is_best: bool

    @property
    def share(self) -> float:
        return (self.points or 0) / FULL_FIT


def describe_rule(round: Round, names: SubjectNames) -> list[str]:
    """The order of priority, as it is printed before wishes open."""
    period = {"period": str(round.period)}
    if round.score == Round.Score.LOT:
        return [_("Each student has a lot number, drawn at random before wishes open. The lower number goes first.")]
    if round.score == Round.Score.ENTRANCE:
        lines = [_("The higher entrance score goes first.")]
    else:
        subjects = ", ".join(names[subject] for subject in round.score_subjects) or _("all subjects")
        lines = [
            _("The higher average goes first: %(subjects)s, in %(period)s. A subject with no mark is left out.")
            % {"subjects": subjects, **period}
        ]
    if round.tie_subjects:
        subjects = ", ".join(names[subject] for subject in round.tie_subjects)
        lines.append(
            _("Between equal scores the higher mark goes first, subject by subject: %(subjects)s (%(period)s).")
            % {"subjects": subjects, **period}
        )
    return [
        *lines,
        _("Where students are still equal, the lower lot number goes first. Lots are drawn before wishes open."),
        _("Students with no score come after all who have one, in the same way."),
    ]


def rank_options(roster: Roster, member: Member) -> list[Fit]:
    """The open options, the best fit first."""
    advice, points, best = roster.advice.get(member.student_id), roster.fit(member), roster.best_fits(member)
    open_points = [each for each, option in zip(points, roster.options, strict=False) if option.classes] or [0]
    stands_out = max(open_points) - min(open_points) >= CLEARLY_BETTER_FIT / 2
    fits = [
        Fit(
            listing,
            points[position] if points else None,
            [(roster.names[key], advice.reason(key)) for key in listing.option.subjects] if advice else [],
            roster.meets_rule(member, listing.option),
            stands_out and listing.option in best,
        )
        for position, listing in enumerate(list_options(roster))
        if listing.option.classes
    ]
    return sorted(fits, key=lambda fit: -(fit.points or 0))


def explain_seat(entry: Entry) -> list[str]:
    """Why the student has their present seat, or none, and why not a higher wish."""
    if entry.is_withdrawn:
        return [_("The student takes no seat in this round.")]
    if entry.changes.filter(decision=Change.Decision.APPROVED).exists():
        return [_("The principal approved a request for this seat after the lists were published.")]
    placement = entry.placements.filter(allocation__is_chosen=True).select_related("allocation").first()
    if placement and placement.option_id == entry.seat_id:
        return explain_placement(placement)
    decided = [_("The principal decided on this seat.")] if entry.seat_id else []
    return decided + (explain_refusals(placement) if placement else [])


def explain_placement(placement: Placement) -> list[str]:
    if placement.is_pinned:
        return [_("The principal decided on this seat.")]
    refusals = explain_refusals(placement)
    if placement.rank is None:
        first = _("No wish could be granted.") if refusals else _("No wishes had been given when seats were given out.")
        return [first, *refusals]
    facts = {"rank": placement.rank, "position": placement.position, "score": number(placement.score)}
    if placement.allocation.method == Allocation.Method.BEST:
        first = _("This is wish %(rank)s. Seats were given so as to meet the most wishes, without regard to scores.")
    elif placement.score is None:
        first = _("This is wish %(rank)s. It had a free seat at the student's turn, number %(position)s in the order.")
    else:
        first = _(
            "This is wish %(rank)s. It had a free seat at the student's turn, number %(position)s in the order, "
            "with a score of %(score)s."
        )
    return [first % facts, *refusals]


def explain_refusals(placement: Placement) -> list[str]:
    lines = []
    for rank, (option, refusal, cut_off) in enumerate(placement.refusals, start=1):
        reason = _reason(Refusal(refusal), placement.score) % {
            "score": number(placement.score),
            "cut_off": number(cut_off),
        }
        lines.append(_("Wish %(rank)s, %(option)s: %(reason)s") % {"rank": rank, "option": option, "reason": reason})
    return lines


def _reason(refusal: Refusal, score: float | None) -> str:
    match refusal:
        case Refusal.CLOSED:
            return _("no class of it was opened.")
        case Refusal.ENTRY_RULE:
            return _("the student does not meet its entry rule.")
        case Refusal.PINS:
            return _("the principal had reserved all its seats.")
        case Refusal.SCORE if score is None:
            return _("it was filled by students who have a score, and they go first.")
        case Refusal.SCORE:
            return _("it filled at a cut-off of %(cut_off)s, and the student's score is %(score)s.")
        case Refusal.TIE if score is None:
            return _("it was filled by students who stand earlier in the printed order.")
        case Refusal.TIE:
            return _("it filled at the student's own score, %(score)s, and the printed rule for ties put others first.")
        case Refusal.OTHERS:
            return _("it is full. Its seats were given so as to meet the most wishes, not in the order of priority.")
        case Refusal.LEAST_SIZE:
            return _("it has room, but the student's own class would then fall under its least size.")
