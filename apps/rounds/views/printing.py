"""Pages for paper: the notice, wish forms and class lists."""

from typing import Any

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from apps.rounds import log_events
from apps.rounds.forms.students import WishFormsFilter
from apps.rounds.offer.options import list_options
from apps.rounds.publishing.classes import class_lists
from apps.rounds.roster import Roster
from apps.rounds.stages import log_round
from apps.rounds.views.common import get_roster, get_round
from apps.rounds.wishes.family_links import link_url
from apps.rounds.wording import describe_link, describe_rule, words_of
from apps.schools.access import PRINCIPAL, STAFF, StaffRequest, allow
from apps.schools.audit import Topic
from apps.students.classes.groups import class_order
from apps.ui.filters import FilterForm
from apps.ui.pages import paginate

FORMS_AT_ONCE = 200


@allow(*STAFF)
def notice(request: StaffRequest, round_id: int) -> HttpResponse:
    roster = get_roster(request.user, round_id)
    context = _describe_offer(roster)
    context["seats_left"] = [(each, roster.seats_left(each.option)) for each in context["options"]]
    return render(request, "rounds/print_notice.html", context)


@allow(*STAFF)
def wish_forms(request: StaffRequest, round_id: int) -> HttpResponse:
    roster = get_roster(request.user, round_id)
    round, filters = roster.round, WishFormsFilter(request.GET)
    members = filters.narrow(roster, roster.members)
    if filters.choose("show", _("Show"), {None: _("All students"), "missing": _("Have not answered")}):
        members = [member for member in members if not member.wishes]
    if entry_id := filters.value("entry"):
        members = [member for member in members if member.pk == entry_id]
    members.sort(key=lambda member: class_order(roster.class_names.get(member.student_id, "")))
    page = paginate(request, members, FORMS_AT_ONCE)
    context = _describe_offer(roster)
    forms = [
        {
            "member": member,
            "class_name": roster.class_names.get(member.student_id),
            "candidate_number": roster.admitted(member).candidate_number,
            "url": link_url(request, member.token) if member.is_link_on and round.has_live_links else None,
            "options": [(each, member.rank_of(each.option.pk) or "") for each in context["options"]],
        }
        for member in page
    ]
    log_round(round, request.user, log_events.WISH_FORMS_OPENED, topic=Topic.EXPORT, count=len(forms))
    context |= {"page": page, "forms": forms, "is_private_site": not settings.PUBLIC_URL, "filters": filters}
    return render(request, "rounds/print_forms.html", context | {"link_caption": describe_link(round)})


@allow(PRINCIPAL)
def print_lists(request: StaffRequest, round_id: int) -> HttpResponse:
    roster = Roster(get_round(round_id))
    options = {each.option.pk: each for each in list_options(roster)}
    section_id = FilterForm(request.GET).choose("class", "", dict.fromkeys([None, *roster.sections]))
    asked = (each for each in class_lists(roster) if section_id in (None, each.section.pk))
    homerooms = {} if roster.round.forms_classes else roster.class_names
    lists = [
        (each, options[each.section.option_id], [(member, homerooms.get(member.student_id)) for member in each.members])
        for each in asked
    ]
    log_round(roster.round, request.user, log_events.CLASS_LISTS_OPENED, topic=Topic.EXPORT)
    context = {"round": roster.round, "lists": lists, "has_homerooms": bool(homerooms)}
    return render(request, "rounds/print_lists.html", context)


def _describe_offer(roster: Roster) -> dict[str, Any]:
    """What the notice and the wish forms both print."""
    return {
        "round": roster.round,
        "words": words_of(roster.round),
        "options": [each for each in list_options(roster) if each.option.classes],
        "rule": describe_rule(roster),
        "limit": roster.most_wishes,
    }
