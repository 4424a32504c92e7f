"""A round's rule, a student's fit and the reasons for their seat, in the reader's language. No one else is named."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from apps.rounds.models import Round
from apps.rounds.offer.options import NamedOption, list_options
from apps.rounds.roster import CLEARLY_BETTER_FIT, Member, Roster
from apps.rounds.seating.solvers.problem import FULL_FIT


@dataclass
class Fit:
    listing: NamedOption
    points: int | None  # None without advice
    reasons: list[tuple[str, str]]  # for each subject: its name, and what speaks for or against it
    meets_rule: bool
    is_best: bool

    @property
    def share(self) -> float:
        return (self.points or 0) / FULL_FIT


def describe_rule(roster: Roster) -> list[str]:
    """The order of priority, as it is printed before wishes open."""
    round, names = roster.round, roster.names
    period = {"period": str(round.period)}
    if round.score == Round.Score.LOT:
        return [_("Each student has a lot number, drawn at random before wishes open. The lower number goes first.")]
    if round.score == Round.Score.ENTRANCE:
        lines = [_("The higher entrance score goes first.")]
    else:
        subjects = ", ".join(names[subject] for subject in roster.score_subjects)
        lines = [
            _("The higher average goes first: %(subjects)s, in %(period)s. Without all these marks there is no score.")
            % {"subjects": subjects or _("every subject in which most students have a mark"), **period}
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
        _("The principal may set a score for a student who has none. Those with no score come after all others."),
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
