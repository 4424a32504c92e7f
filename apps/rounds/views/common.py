from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from apps.core.messages import BadInput
from apps.core.vietnamese import fold
from apps.rounds.models import Entry, Round
from apps.rounds.roster import Member, Roster
from apps.rounds.stages import is_list_outdated
from apps.rounds.steps import steps_of
from apps.schools.access import StaffRequest
from apps.schools.audit import Occurrence, Topic, log
from apps.students.classes.groups import class_order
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


def get_roster(request: StaffRequest, round_id: int) -> Roster:
    """Of the students of whom this person may see everything. A round with none of a teacher's is closed to them."""
    if request.user.is_principal:
        return Roster(get_round(round_id))
    own = reach_of(request.user).homeroom_students()
    rounds = Round.objects.filter(pk__in=Entry.objects.filter(student__in=own).values("round"))
    return Roster(get_object_or_404(rounds, pk=round_id), own)


def get_entry(request: StaffRequest, entry_id: int) -> Entry:
    entries = Entry.objects.filter(student__in=reach_of(request.user).homeroom_students())
    return get_object_or_404(entries.select_related("round__school", "student", "seat", "section"), pk=entry_id)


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


def narrow(request: HttpRequest, roster: Roster, members: Sequence[Member]) -> list[Member]:
    """Those whom the page's search box and class filter ask for."""
    query, class_name = fold(request.GET.get("q", "")), request.GET.get("class")
    if class_name:
        members = [member for member in members if roster.class_names.get(member.student_id) == class_name]
    return [
        member
        for member in members
        if not query
        or all(word in member.search_name for word in query.split())
        or query in (fold(member.code), fold(roster.admitted(member).candidate_number))
    ]


def class_names(roster: Roster) -> list[str]:
    return sorted(set(roster.class_names.values()), key=class_order)
