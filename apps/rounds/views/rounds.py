"""The list of rounds, and moving a round from stage to stage."""

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.rounds import stages
from apps.rounds.forms.offer import OpeningForm, RoundForm
from apps.rounds.models import Entry, Round, Wish
from apps.rounds.steps import present_step
from apps.rounds.views.common import get_roster, get_round, reporting
from apps.schools.access import PRINCIPAL, STAFF, StaffRequest, allow
from apps.students.visibility import reach_of


@allow(*STAFF)
def round_list(request: StaffRequest) -> HttpResponse:
    entries = Entry.objects.filter(student__in=reach_of(request.user).homeroom_students(), is_withdrawn=False)
    has_answered = Q(pk__in=Wish.objects.filter(rank=1).values("entry"))
    tallies = entries.values_list("round").annotate(Count("pk"), answered=Count("pk", has_answered))
    counts = {round_id: (students, answered) for round_id, students, answered in tallies}
    rounds = [
        {"round": round, "students": students, "answered": answered, "share": answered / (students or 1)}
        for round in Round.objects.all()
        for students, answered in [counts.get(round.pk, (0, 0))]
        if students or request.user.is_principal
    ]
    return render(request, "rounds/list.html", {"rounds": rounds})


@allow(PRINCIPAL)
def new_round(request: StaffRequest) -> HttpResponse:
    form = RoundForm(request.user, request.POST or None)
    if form.is_valid():
        with reporting(request):
            return redirect(stages.start_round(form.round, request.user))
    return render(request, "rounds/new.html", {"form": form})


@allow(*STAFF)
def round_home(request: StaffRequest, round_id: int) -> HttpResponse:
    round = get_roster(request, round_id).round
    return redirect(f"rounds:{present_step(round) if request.user.is_principal else 'wishes'}", round.pk)


@allow(PRINCIPAL)
@require_POST
def open_wishes(request: StaffRequest, round_id: int) -> HttpResponse:
    round, form = get_round(round_id), OpeningForm(request.POST)
    if form.is_valid():
        with reporting(request, _("Wishes are open.")):
            stages.open_wishes(round, request.user, form.cleaned_data["closes_on"])
    else:
        messages.error(request, str(form.errors["closes_on"][0]))
    return redirect(round)


@allow(PRINCIPAL)
@require_POST
def close_wishes(request: StaffRequest, round_id: int) -> HttpResponse:
    round = get_round(round_id)
    with reporting(request, _("Wishes are closed to families. Staff can still type in a late form.")):
        stages.close_wishes(round, request.user)
    return redirect(round)


@allow(PRINCIPAL)
@require_POST
def return_to_offer(request: StaffRequest, round_id: int) -> HttpResponse:
    round = get_round(round_id)
    with reporting(request):
        stages.return_to_offer(round, request.user)
    return redirect(round)


@allow(PRINCIPAL)
@require_POST
def update_students(request: StaffRequest, round_id: int) -> HttpResponse:
    round = get_round(round_id)
    with reporting(request, _("The list of students is up to date.")):
        stages.update_entries(round)
    return redirect(round)


@allow(PRINCIPAL)
@require_POST
def delete_round(request: StaffRequest, round_id: int) -> HttpResponse:
    round = get_round(round_id)
    with reporting(request, _("The round has been deleted.")):
        stages.delete_round(round, request.user)
    return redirect("rounds:list")
