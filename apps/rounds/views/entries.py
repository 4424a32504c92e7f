"""One student in a round, as staff see them."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.rounds.forms.students import RequestForm, ScoreForm, SeatForm
from apps.rounds.forms.wishes import WishesForm
from apps.rounds.guidance.guide import Guide
from apps.rounds.guidance.ranking import show_ranking
from apps.rounds.models import Entry, Round
from apps.rounds.publishing.late_changes import request_change
from apps.rounds.roster import Roster, Status
from apps.rounds.seating.decisions import decide, set_score
from apps.rounds.seating.student_state import StudentState
from apps.rounds.views.common import get_entry, reached_entries, reporting
from apps.rounds.views.listings import list_changes
from apps.rounds.wishes import family_links
from apps.schools.access import PRINCIPAL, STAFF, StaffRequest, allow
from apps.students.models import Enrolment
from apps.students.visibility import reach_of
from apps.ui.filters import FilterForm


@allow(*STAFF)
def student_page(request: StaffRequest, student_id: int) -> HttpResponse:
    """In the round that the address names, or else in their latest."""
    student = get_object_or_404(reach_of(request.user).homeroom_students(), pk=student_id)
    entries = {entry: entry.round_id for entry in student.round_entries.order_by("-round__year", "-round")}
    if not entries:
        return render(request, "rounds/no_entry.html", {"student": student})
    return _render(request, FilterForm(request.GET).choose("round", "", entries, key=entries.get))


@allow(*STAFF)
def type_wishes(request: StaffRequest, entry_id: int) -> HttpResponse:
    """A teacher who is only named to type in forms gets a page with nothing else on it."""
    closed = Entry.objects.filter(pk=entry_id, round__typists__teacher=request.user, round__state=Round.State.PUBLISHED)
    if request.method == "POST" and closed.exists():
        messages.error(request, _("Nothing was saved: the school no longer takes this student's wishes."))
        return redirect("rounds:list")
    entry = get_entry(request, entry_id, for_typing=True)
    roster, sees_all = Roster.of_entry(entry), reached_entries(request).filter(pk=entry.pk).exists()
    member = roster.everyone[0]
    form = WishesForm(roster, member, request.POST if request.method == "POST" else None)
    if not member.takes_part:
        messages.error(request, _("The student takes no seat in this round."))
        return redirect("rounds:wishes", entry.round_id)
    if form.is_valid():
        with reporting(request):
            if form.save(Entry.Source.STAFF, request.user):
                messages.success(request, _("The wishes of %(name)s have been saved.") % {"name": entry.student})
                following = _next_without_wishes(request, entry) if "next" in request.POST else entry
                if following is None:
                    return redirect("rounds:wishes", entry.round_id)
                return redirect(following) if sees_all else redirect("rounds:type_wishes", following.pk)
    if sees_all:
        return _render(request, entry, wishes_form=form) if form.is_bound else redirect(entry)
    context = {"entry": entry, "round": entry.round, "wishes_form": form, "admitted": roster.admitted(member)}
    return render(request, "rounds/typing.html", context)


@allow(PRINCIPAL)
@require_POST
def give_score(request: StaffRequest, entry_id: int) -> HttpResponse:
    entry = get_entry(request, entry_id)
    form = ScoreForm(entry, request.POST)
    if not form.is_valid():
        return _render(request, entry, score_form=form)
    with reporting(request, _("The changes have been saved.")):
        set_score(entry, form.cleaned_data["score"], request.user)
    return redirect(entry)


@allow(PRINCIPAL)
@require_POST
def decide_seat(request: StaffRequest, entry_id: int) -> HttpResponse:
    entry = get_entry(request, entry_id)
    form = SeatForm(entry, request.POST)
    if form.is_valid():
        with reporting(request):
            del form.cleaned_data["seen"]
            decide(entry, request.user, **form.cleaned_data)
            messages.success(request, _("The changes have been saved."))
            return redirect(entry)
    return _render(request, get_entry(request, entry_id), seat_form=form)


@allow(PRINCIPAL)
@require_POST
def ask_for_change(request: StaffRequest, entry_id: int) -> HttpResponse:
    entry = get_entry(request, entry_id)
    form = RequestForm(entry.round, request.POST)
    if form.is_valid():
        with reporting(request):
            return redirect(request_change(entry, actor=request.user, **form.cleaned_data))
    return _render(request, entry, request_form=form)


@allow(PRINCIPAL)
@require_POST
def switch_link(request: StaffRequest, entry_id: int) -> HttpResponse:
    entry = get_entry(request, entry_id)
    (family_links.renew_link if "renew" in request.POST else family_links.revoke_link)(entry, request.user)
    return redirect(entry)


def _next_without_wishes(request: StaffRequest, entry: Entry) -> Entry | None:
    """Forms come back class by class, so a classmate is looked for first."""
    waiting = entry.round.active_entries() & reached_entries(request, for_typing=True)
    waiting = waiting.filter(wishes=None).exclude(pk=entry.pk).order_by("student__name_order")
    homeroom = Enrolment.objects.filter(student=entry.student_id, year=entry.round.group.year).values("school_class")
    classmates = waiting.filter(student__enrolments__school_class__in=homeroom)
    after = {"student__name_order__gte": entry.student.name_order}
    return (
        classmates.filter(**after).first() or classmates.first() or waiting.filter(**after).first() or waiting.first()
    )


def _render(request: StaffRequest, entry: Entry, **bound_forms: Any) -> HttpResponse:
    guide = Guide.of_entry(entry)
    round, roster = entry.round, guide.roster
    member = roster.everyone[0]
    sees_seat = request.user.is_principal or round.is_published
    context: dict[str, Any] = {
        "entry": entry,
        "round": round,
        "student": entry.student,
        "class_name": roster.class_names.get(member.student_id),
        "score": roster.score(member),
        "wishes": roster.wished(member),
        "ranking": show_ranking(guide, member),
        "member": member,
        "state": StudentState(roster, member) if sees_seat or not member.takes_part else None,
        "missing_marks": [] if round.is_published else roster.missing_marks(member),
        "changes": list_changes(entry.changes.all()) if request.user.is_principal else None,
        "link": family_links.link_url(request, entry.token) if entry.is_link_on and round.has_live_links else None,
        "other_entries": entry.student.round_entries.exclude(pk=entry.pk).select_related("round"),
    }
    if round.state in (Round.State.WISHES, Round.State.SEATS) and member.takes_part:
        context["wishes_form"] = WishesForm(roster, member)
    if request.user.is_principal and member.status not in (Status.LEFT, Status.REPEATS):
        if round.is_published:
            context["request_form"] = RequestForm(round)
        elif not entry.has_left:
            context["seat_form"] = SeatForm(entry)
            if not round.is_by_lot and roster.earned_score(member) is None:
                context["score_form"] = ScoreForm(entry)
        if not (round.forms_classes if round.is_published else entry.has_left):
            context["other_sections"] = [
                section
                for section in (roster.sections.values() if member.section_id else ())
                if section.option_id == member.seat_id and section.pk != member.section_id
            ]
    return render(request, "rounds/entry.html", context | bound_forms)
