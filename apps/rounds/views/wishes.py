"""The wishes of a round: who has answered, and importing them."""

from functools import cache

from django.http import HttpResponse, QueryDict
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.imports.flow import receive_files
from apps.jobs.downloads import Workbook, send_workbook
from apps.rounds import log_events
from apps.rounds.forms.offer import OpeningForm
from apps.rounds.forms.students import MemberFilter
from apps.rounds.guidance.guide import worth_a_talk
from apps.rounds.publishing.workbooks import wish_table
from apps.rounds.roster import Member
from apps.rounds.stages import log_round
from apps.rounds.views.common import get_roster, get_round, render_step, typed_rounds
from apps.rounds.views.listings import list_wishes
from apps.rounds.wishes.file_import import Wishes
from apps.schools.access import PRINCIPAL, STAFF, StaffRequest, allow
from apps.schools.audit import Topic
from apps.schools.models import User
from apps.ui.downloads import Table


@allow(*STAFF)
def wishes_page(request: StaffRequest, round_id: int) -> HttpResponse:
    roster = get_roster(request.user, round_id, for_typing=True)
    round, members = roster.round, roster.members
    only_types = not request.user.is_principal and typed_rounds(request.user).filter(pk=round.pk).exists()
    missing = [member for member in members if not member.wishes]

    @cache  # It takes everyone's advice, which a search within the page does not need.
    def doubtful() -> list[Member]:
        return worth_a_talk(roster)

    filters = MemberFilter(request.GET)
    views = {None: _("All students"), "missing": _("Have not answered"), "against": _("Worth a talk")}
    show = filters.choose("show", _("Show"), dict(list(views.items())[:2]) if only_types else views)
    listed = missing if show == "missing" else doubtful() if show == "against" else roster.everyone
    context = {
        "filters": filters,
        "listing": list_wishes(roster, filters.narrow(roster, listed), only_types=only_types),
        "students": len(members),
        "answered": len(members) - len(missing),
        "missing": len(missing),
        "doubtful": doubtful,
        "only_types": only_types,
        "opening": OpeningForm(initial={"closes_on": round.closes_on}),
    }
    return render_step(request, round, "wishes", "rounds/wishes.html", context, parts=("results",))


@allow(*STAFF)
def download_wishes(request: StaffRequest, round_id: int) -> HttpResponse:
    return send_workbook(request, plan_workbook, reverse("rounds:wishes", args=[round_id]), round_id=round_id)


def plan_workbook(user: User, _query: QueryDict, round_id: int) -> Workbook:
    roster = get_roster(user, round_id)

    def write() -> list[Table]:
        log_round(roster.round, user, log_events.WISHES_DOWNLOADED, topic=Topic.EXPORT)
        return [wish_table(roster)]

    return Workbook(f"{_('Wishes')} - {roster.round}", roster.entries.count(), write)


@allow(PRINCIPAL)
def import_wishes(request: StaffRequest, round_id: int) -> HttpResponse:
    round = get_round(round_id)
    if request.method == "POST":
        return receive_files(request, Wishes, round_id=round.pk)
    return render_step(request, round, "wishes", "rounds/import.html", {"kind": Wishes})
