"""The wishes of a round: who has answered, and importing them."""

from collections.abc import Sequence
from functools import cache

from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.imports.flow import receive_files
from apps.rounds import log_events
from apps.rounds.forms.filters import MemberFilter
from apps.rounds.forms.offer import OpeningForm
from apps.rounds.publishing.workbooks import Export
from apps.rounds.roster import Member, Roster
from apps.rounds.views.common import (
    get_roster,
    get_round,
    log_export,
    render_step,
    send_export,
    typed_rounds,
)
from apps.rounds.wishes.file_import import Wishes
from apps.schools.access import PRINCIPAL, STAFF, StaffRequest, allow
from apps.ui.listings import Column, Listing


@allow(*STAFF)
def wishes_page(request: StaffRequest, round_id: int) -> HttpResponse:
    roster = get_roster(request, round_id, for_typing=True)
    round, members = roster.round, roster.members
    only_types = not request.user.is_principal and typed_rounds(request).filter(pk=round.pk).exists()
    missing = [member for member in members if not member.wishes]
    # It takes everyone's advice, which a search within the page does not need.
    doubtful = cache(lambda: [m for m in members if roster.better_than_first_wish(m) or roster.barred_wishes(m)])
    filters = MemberFilter(request.GET)
    views = {None: _("All students"), "missing": _("Have not answered"), "against": _("Worth a talk")}
    show = filters.choose("show", _("Show"), dict(list(views.items())[:2]) if only_types else views)
    listed = missing if show == "missing" else doubtful() if show == "against" else roster.everyone
    context = {
        "filters": filters,
        "listing": _list_wishes(roster, filters.narrow(roster, listed), only_types=only_types),
        "students": len(members),
        "answered": len(members) - len(missing),
        "missing": len(missing),
        "doubtful": doubtful,
        "only_types": only_types,
        "opening": OpeningForm(initial={"closes_on": round.closes_on}),
    }
    return render_step(request, round, "wishes", "rounds/wishes.html", context, parts=("results",))


def _list_wishes(roster: Roster, members: list[Member], *, only_types: bool) -> Listing[Member]:
    round, shown = roster.round, roster

    def read_only(page: Sequence[Member]) -> None:
        nonlocal shown
        shown = roster.about(page)

    def url_of(member: Member) -> str:
        return reverse("rounds:type_wishes", args=[member.pk]) if only_types else roster.url_of(member)

    def tell_seat(member: Member) -> str:
        parts = (roster.sections.get(member.section_id or 0), roster.option_by_id.get(member.seat_id or 0))
        return " · ".join(str(part) for part in parts if part)

    columns: list[Column[Member]] = [
        Column(_("Student"), "full_name", link=url_of, is_row_heading=True, css="nowrap"),
        Column(_("Candidate number"), lambda member: shown.admitted(member).candidate_number)
        if round.is_for_admitted
        else Column(_("Class"), lambda member: roster.class_names.get(member.student_id)),
        Column(_("Wishes, in order"), roster.wished, template="rounds/_cells.html#wishes"),
    ]
    if not only_types:
        columns += [
            Column(_("Best fit"), lambda member: ", ".join(map(str, shown.best_fits(member)[:3])) or None),
        ]
    if round.is_published:
        columns.append(Column(_("Seat"), lambda member: tell_seat(member) or None, css="nowrap"))
    return Listing(_("Wishes"), columns, members, prepare=read_only)


@allow(*STAFF)
def download_wishes(request: StaffRequest, round_id: int) -> HttpResponse:
    roster = get_roster(request, round_id)
    log_export(request, log_events.WISHES_DOWNLOADED(round=roster.round.name))
    return send_export(request, roster, Export.WISHES)


@allow(PRINCIPAL)
def import_wishes(request: StaffRequest, round_id: int) -> HttpResponse:
    round = get_round(round_id)
    if request.method == "POST":
        return receive_files(request, Wishes, round_id=round.pk)
    return render_step(request, round, "wishes", "rounds/import.html", {"kind": Wishes})
