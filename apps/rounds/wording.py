"""What a round calls its options, and its rule of priority, in the reader's language."""

from typing import NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from apps.electives.display.wording import listed
from apps.rounds.models import Round
from apps.rounds.roster import Roster


class OptionWords(NamedTuple):
    """Vietnamese has no one word for both a combination (tổ hợp) and a single elective (môn)."""

    option: str
    add_option: str
    seating: str


def words_of(round: Round) -> OptionWords:
    if round.forms_classes:
        return OptionWords(pgettext("a combination", "Option"), _("Add an option"), _("Seats"))
    return OptionWords(_("Subject"), _("Add a subject"), pgettext("of single electives", "Seats"))


def describe_link(round: Round) -> str:
    """Beside a printed QR code."""
    if round.takes_family_wishes:
        return _("Scan to give wishes and, later, to see the result. Keep this link private.")
    return _("Scan to see the result. Keep this link private.")


def describe_rule(roster: Roster) -> list[str]:
    """The order of priority, as it is printed before wishes open."""
    round, names = roster.round, roster.names
    period = {"period": round.period and round.name_period(round.period)}
    if round.is_by_lot:
        return [_("Each student has a lot number, drawn at random before wishes open. The lower number goes first.")]
    if round.score == Round.Score.ENTRANCE:
        lines = [_("The higher entrance score goes first.")]
    else:
        subjects = listed(names, roster.score_subjects)
        lines = [
            _("The higher average goes first: %(subjects)s, in %(period)s. Without all these marks there is no score.")
            % {"subjects": subjects or _("every subject in which most students have a mark"), **period}
        ]
    if round.tie_subjects:
        lines.append(
            _("Between equal scores the higher mark goes first, subject by subject: %(subjects)s (%(period)s).")
            % {"subjects": listed(names, round.tie_subjects), **period}
        )
    return [
        *lines,
        _("Where students are still equal, the lower lot number goes first. Lots are drawn before wishes open."),
        _("The principal may set a score for a student who has none. Those with no score come after all others."),
    ]
