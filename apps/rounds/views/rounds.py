"""The list of rounds, and moving a round from stage to stage."""

from collections.abc import Callable

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST
from django_stubs_ext import StrOrPromise

from apps.rounds import stages
from apps.rounds.forms.offer import OpeningForm, RoundForm, TypistsForm
from apps.rounds.models import Round, Wish
from apps.rounds.offer.options import add_usual_combinations
from apps.rounds.views.common import (
    check_step,
    get_roster,
    get_round,
    present_step,
    reached_entries,
    render_step,
    reporting,
)
from apps.schools.access import PRINCIPAL, STAFF, StaffRequest, allow
from apps.schools.models import User


@allow(*STAFF)
def round_list(request: StaffRequest) -> HttpResponse:
    reached, rounds = reached_entries(request, for_typing=True), []
    for round in Round.objects.all():
        entries = round.active_entries() & reached
        counts = entries.aggregate(
            students=Count("pk"),
            answered=Count("pk", filter=Q(pk__in=Wish.objects.filter(option__round=round, rank=1).values("entry"))),
        )
        if counts["students"] or request.user.is_principal:
            rounds.append({"round": round, **counts})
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
    round = get_roster(request.user, round_id, for_typing=True).round
    return redirect(f"rounds:{present_step(round) if request.user.is_principal else 'wishes'}", round.pk)


@allow(PRINCIPAL)
@require_POST
def open_wishes(request: StaffRequest, round_id: int) -> HttpResponse:
    round, form = get_round(round_id), OpeningForm(request.POST)
    if not form.is_valid():
        messages.error(request, str(form.errors["closes_on"][0]))
    elif "notice" in request.POST:
        with reporting(request):
            stages.set_last_day(round, form.cleaned_data["closes_on"])
            return redirect("rounds:notice", round.pk)
    else:
        with reporting(request, _("Wishes are open.")):
            if (round.state, round.closes_on) != (Round.State.WISHES, form.cleaned_data["closes_on"]):
                check_step(request, round)
            stages.open_wishes(round, request.user, form.cleaned_data["closes_on"])
    return redirect(round)


@allow(PRINCIPAL)
def typists(request: StaffRequest, round_id: int) -> HttpResponse:
    round = get_round(round_id)
    form = TypistsForm(round, request.POST if request.method == "POST" else None)
    if form.is_valid():
        with reporting(request, _("The changes have been saved.")):
            stages.set_typists(round, form.cleaned_data["teachers"], request.user)
        return redirect("rounds:wishes", round.pk)
    return render_step(request, round, "wishes", "rounds/typists.html", {"form": form})


def _button(act: Callable[[Round, User], None], success: StrOrPromise = "") -> Callable[..., HttpResponse]:
    """A view that does one thing to a round, and leads to the step at which that leaves it."""

    @allow(PRINCIPAL)
    @require_POST
    def press(request: StaffRequest, round_id: int) -> HttpResponse:
        round = get_round(round_id)
        with reporting(request, success):
            act(round, request.user)
        return redirect(round if round.pk else "rounds:list")

    return press


add_usual_options = _button(
    lambda round, _actor: add_usual_combinations(round),
    _("These are only a start. Change them to what the school can teach."),
)
update_students = _button(lambda round, _actor: stages.update_entries(round), _("The list of students is up to date."))
close_wishes = _button(stages.close_wishes, _("Wishes are closed to families. Staff can still type in a late form."))
return_to_offer = _button(stages.return_to_offer)
delete_round = _button(stages.delete_round, _("The round has been deleted."))
