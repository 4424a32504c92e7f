"""Deciding on the students whom a run left without a seat, and moving others."""

from typing import Any

from django.contrib import messages
from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.core.messages import BadInput
from apps.rounds.forms.students import MemberFilter, MoveForm, SuggestionsForm
from apps.rounds.models import Placement, Round
from apps.rounds.publishing.classes import find_broken_limits
from apps.rounds.roster import Roster
from apps.rounds.seating.decisions import accept_suggestions, decide, suggestions_for
from apps.rounds.views.common import count_genders, get_entry, get_round, render_step, reporting
from apps.rounds.views.listings import list_seats
from apps.schools.access import PRINCIPAL, StaffRequest, allow


@allow(PRINCIPAL)
def decisions_page(request: StaffRequest, round_id: int) -> HttpResponse:
    return _render(request, get_round(round_id))


@allow(PRINCIPAL)
@require_POST
def move(request: StaffRequest, entry_id: int) -> HttpResponse:
    """Answers htmx with the list and the seat counts as they now stand."""
    entry = get_entry(request, entry_id)
    form, outcome = MoveForm(entry.round, request.POST), dict[str, Any]()
    member = Roster.of_entry(entry).everyone[0]
    if not member.takes_part or request.POST.get("seen") not in (None, str(member.seat_id or 0)):
        outcome = {"is_stale": True, "seat_now": entry.seat if member.takes_part else _("Takes no seat")}
    elif form.is_valid():
        try:
            decide(entry, request.user, **form.cleaned_data)
        except BadInput as refusal:
            option = form.cleaned_data["option"]
            is_full = option and option.classes and entry.round.count_holders()[option.pk] >= option.seats
            outcome = {"refusal": refusal, "overfill": is_full and not form.cleaned_data["may_overfill"] and option}
    if not request.htmx:
        return redirect("rounds:decisions", entry.round_id)
    return _render(request, entry.round, moved=entry, **outcome)


@allow(PRINCIPAL)
@require_POST
def accept_all(request: StaffRequest, round_id: int) -> HttpResponse:
    round, form = get_round(round_id), SuggestionsForm(request.POST)
    with reporting(request):
        count = accept_suggestions(round, request.user, form.cleaned_data["shown"] if form.is_valid() else {})
        messages.success(request, _("Students given the suggested seat: %(count)s.") % {"count": count})
    return redirect("rounds:decisions", round.pk)


def _render(request: StaffRequest, round: Round, **outcome: Any) -> HttpResponse:
    roster = Roster(round)
    suggestions = suggestions_for(roster)
    by_id = {member.pk: member for member in roster.members}
    waiting = [by_id[pk] for pk in suggestions]
    filters = MemberFilter(request.GET)
    # Those who wait come first, in the order of priority.
    listed = filters.narrow(roster, waiting + [member for member in roster.members if member.seat_id])
    seats = {0: _("All students")} | {option.pk: option.name for option in roster.options}
    seat_id = filters.choose("seat", _("Seat"), seats)
    listed = [member for member in listed if seat_id in (0, member.seat_id)]
    placements = Placement.objects.filter(allocation__round=round, allocation__is_chosen=True)
    context = {
        "filters": filters,
        "obstacles": [] if round.is_published else find_broken_limits(roster),
        "listing": list_seats(roster, listed, suggestions),
        "seat_counts": [(each, roster.taken[each.pk]) for each in roster.options_in_use],
        "has_classes": any(member.section_id for member in roster.members),
        "waiting": len(waiting),
        "without_room": sum(option is None for option in suggestions.values()),
        "shown": " ".join(f"{pk}:{option.pk}" for pk, option in suggestions.items() if option),
        "late": placements.filter(
            entry__in=round.active_entries(), entry__wishes_changed_at__gt=F("allocation__at")
        ).count(),
        **count_genders(roster),
        **outcome,
    }
    return render_step(request, round, "decisions", "rounds/decisions.html", context, parts=("board",))
