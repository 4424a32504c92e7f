"""The wishes of a round: who has answered, and importing them."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache

from django.contrib import messages
from django.core import signing
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.core.messages import BadInput
from apps.rounds import log_events
from apps.rounds.forms.filters import MemberFilter
from apps.rounds.forms.offer import OpeningForm
from apps.rounds.models import Entry, Option, Round
from apps.rounds.publishing.workbooks import Export
from apps.rounds.roster import Member, Roster
from apps.rounds.views.common import (
    get_roster,
    get_round,
    log_export,
    render_step,
    reporting,
    send_export,
    typed_rounds,
)
from apps.rounds.wishes.answers import Answer, save_wishes
from apps.rounds.wishes.file_preview import LIMITS, preview_file
from apps.schools.access import PRINCIPAL, STAFF, StaffRequest, allow
from apps.ui.listings import Column, Listing

PREVIEW_SECONDS = 3600
PROBLEMS_SHOWN = 500
NEW_WISHES_SHOWN = 20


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
        Column(_("Wishes, in order"), roster.wished, template="rounds/_wish_cells.html#wishes"),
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
    """The preview is not stored: the page carries its answers, signed, to `apply_wishes`."""
    roster = Roster(get_round(round_id))
    context = {}
    if file := request.FILES.get("file"):
        with reporting(request):
            LIMITS.check_file_size(file.size or 0)
            preview = preview_file(roster, file.read())
            answers = [(pk, option_ids, str(at)) for pk, option_ids, at, _seen in preview.answers]
            context = {
                "preview": preview,
                "problems": preview.problems[:PROBLEMS_SHOWN],
                "changes": _changes_shown(roster, preview.answers),
                "answers": signing.dumps(answers, salt=_salt(roster.round), compress=True),
            }
    return render_step(request, roster.round, "wishes", "rounds/import.html", context)


@allow(PRINCIPAL)
@require_POST
def apply_wishes(request: StaffRequest, round_id: int) -> HttpResponse:
    round = get_round(round_id)
    with reporting(request):
        try:
            signed = signing.loads(request.POST.get("answers", ""), salt=_salt(round), max_age=PREVIEW_SECONDS)
        except signing.BadSignature:
            raise BadInput("This preview is too old. Choose the file again.") from None
        answers = [Answer(pk, option_ids, datetime.fromisoformat(at)) for pk, option_ids, at in signed]
        count = save_wishes(round, answers, Entry.Source.FILE, request.user)
        messages.success(request, _("Students whose wishes were imported: %(count)s.") % {"count": count})
    return redirect("rounds:wishes", round.pk)


def _changes_shown(roster: Roster, answers: list[Answer]) -> list[tuple[Member, list[Option], list[Option]]]:
    """All the wishes that will be replaced, and a few new ones by which to check that the file was read rightly."""
    new = {answer.entry_id: [roster.option_by_id[pk] for pk in answer.option_ids] for answer in answers}
    changes = [(member, roster.wished(member), new[member.pk]) for member in roster.everyone if member.pk in new]
    return [each for each in changes if each[1]] + [each for each in changes if not each[1]][:NEW_WISHES_SHOWN]


def _salt(round: Round) -> str:
    return f"rounds.wishes.{round.pk}"
