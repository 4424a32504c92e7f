"""What the views of a round share: finding it within a person's reach, and drawing a step."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _

from apps.core.messages import BadInput
from apps.jobs.downloads import Workbook, send_workbook
from apps.rounds.models import Entry, Round
from apps.rounds.publishing.workbooks import Export, write_export
from apps.rounds.roster import Roster
from apps.rounds.stages import is_list_outdated
from apps.rounds.steps import steps_of
from apps.schools.access import StaffRequest
from apps.schools.audit import Occurrence, Topic, log
from apps.schools.models import User
from apps.students.visibility import reach_of
from apps.ui.pages import render_page, say


@contextmanager
def reporting(request: HttpRequest, success: str = "") -> Iterator[None]:
    """Turn a refusal into a message on the next page."""
    try:
        yield
    except BadInput as refusal:
        messages.error(request, say(refusal))
    else:
        if success:
            messages.success(request, success)


def log_export(request: StaffRequest, message: Occurrence) -> None:
    log(request.school, request.user, Topic.EXPORT, message)


def get_round(round_id: int) -> Round:
    return get_object_or_404(Round.objects.select_related("school"), pk=round_id)


def get_roster(request: StaffRequest, round_id: int, *, for_typing: bool = False) -> Roster:
    """Of the students of whom this person may see everything or, `for_typing`, whose paper forms they may type in.

    A round with none of a teacher's is closed to them.
    """
    if request.user.is_principal or (for_typing and typed_rounds(request).filter(pk=round_id).exists()):
        return Roster(get_round(round_id))
    own = reach_of(request.user).homeroom_students()
    rounds = Round.objects.filter(pk__in=Entry.objects.filter(student__in=own).values("round"))
    return Roster(get_object_or_404(rounds, pk=round_id), own)


def typed_rounds(request: StaffRequest) -> QuerySet[Round]:
    """Those in which this person is named to type in paper forms, while forms are taken."""
    return Round.objects.filter(typists__teacher=request.user, state__in=(Round.State.WISHES, Round.State.SEATS))


def reached_entries(request: StaffRequest, *, for_typing: bool = False) -> QuerySet[Entry]:
    reached = Q(student__in=reach_of(request.user).homeroom_students())
    if for_typing and not request.user.is_principal:
        reached |= Q(round__in=typed_rounds(request))
    return Entry.objects.filter(reached)


def get_entry(request: StaffRequest, entry_id: int, *, for_typing: bool = False) -> Entry:
    entries = reached_entries(request, for_typing=for_typing)
    return get_object_or_404(entries.select_related("round__school", "student", "seat"), pk=entry_id)


def send_export(request: StaffRequest, roster: Roster, export: Export) -> HttpResponse:
    round = roster.round
    return send_workbook(request, plan_workbook, round.get_absolute_url(), round_id=round.pk, export=export)


def plan_workbook(user: User, _query: QueryDict, round_id: int, export: str) -> Workbook:
    roster = Roster(get_round(round_id), None if user.is_principal else reach_of(user).homeroom_students())
    title = _("Wishes") if export == Export.WISHES else _("Class lists")
    return Workbook(f"{title} - {roster.round}", roster.entries.count(), partial(write_export, roster, export))


def render_step(
    request: StaffRequest, round: Round, step: str, template: str, context: dict[str, Any], parts: tuple[str, ...] = ()
) -> HttpResponse:
    """A page within a step of the round. A step that has not been reached leads to the present one."""
    context = {"round": round, "step": step, **context}
    if request.user.is_principal:
        context["steps"] = steps_of(round)
        if not next(each.is_open for each in context["steps"] if each.name == step):
            return redirect(round)
        context["is_list_outdated"] = not round.is_published and is_list_outdated(round)
    return render_page(request, template, context, parts=parts)


def count_genders(roster: Roster) -> dict[str, int]:
    """For `_genders.html`, which says how far classes can be balanced by gender."""
    known = sum(bool(member.gender) for member in roster.members)
    return {"known_genders": known, "unknown_genders": len(roster.members) - known}
