"""Running the methods, and comparing and choosing runs."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from apps.jobs.queueing import start_job
from apps.rounds import jobs
from apps.rounds.forms.seats import RunForm
from apps.rounds.models import Allocation, Outcome
from apps.rounds.roster import Roster
from apps.rounds.seating.run_summaries import summarise, too_small
from apps.rounds.seating.runs import RunInputs
from apps.rounds.views.common import check_step, get_round, render_step, reporting
from apps.rounds.views.listings import list_missing_marks, list_passed_over
from apps.schools.access import PRINCIPAL, StaffRequest, allow


@allow(PRINCIPAL)
def seats_page(request: StaffRequest, round_id: int) -> HttpResponse:
    round = get_round(round_id)
    roster = Roster(round)
    lacking = list_missing_marks(roster)
    form = RunForm(roster, request.POST or None, has_missing_marks=bool(lacking.rows))
    if form.is_valid():
        kind, arguments = jobs.allocate, {"round_id": round.pk, "method": form.cleaned_data["method"]}
        if form.cleaned_data["chooses_classes"]:
            kind = jobs.choose_classes
            arguments |= {"total_classes": form.cleaned_data["total_classes"], "subject_caps": form.subject_caps}
        return redirect(start_job(kind, request.user, back_url=request.path, **arguments))
    summaries = summarise(list(round.allocations.reverse()))
    context = {
        "form": form,
        "summaries": summaries,
        "by_wish": zip(*(summary.shares for summary in summaries), strict=True),
        "has_chosen": any(summary.run.is_chosen for summary in summaries),
        "by_option": [(option, [each.outcomes.get(option.pk) for each in summaries]) for option in roster.options],
        "fingerprint": RunInputs(round, roster).fingerprint if summaries and not round.is_published else None,
        "students": len(roster.members),
        "seats": sum(map(roster.seats_left, roster.options)),
        "pinned": sum(member.is_pinned for member in roster.members),
        "is_later_intake": bool(roster.classmates),
        "lacking": lacking,
    }
    return render_step(request, round, "seats", "rounds/seats.html", context)


@allow(PRINCIPAL)
def allocation_page(request: StaffRequest, allocation_id: int) -> HttpResponse:
    run = get_object_or_404(Allocation.objects.select_related("round__school"), pk=allocation_id)
    round, (summary,) = run.round, summarise([run])
    context = {
        "run": run,
        "summary": summary,
        "too_small": list(too_small(summary)),
        "passed_over": list_passed_over(run),
        "unanswered": run.placements.filter(option=None, refusals=[]).count(),
        "has_chosen": round.allocations.filter(is_chosen=True).exists(),
        "has_others": round.allocations.exclude(pk=run.pk).exists(),
    }
    return render_step(request, round, "seats", "rounds/allocation.html", context)


@allow(PRINCIPAL)
@require_POST
def what_if(request: StaffRequest, outcome_id: int, classes: int) -> HttpResponse:
    outcome = get_object_or_404(Outcome, pk=outcome_id, classes__gte=classes - 1)
    run = outcome.allocation
    arguments = {"round_id": run.round_id, "outcome_id": outcome.pk, "classes": classes}
    return redirect(start_job(jobs.what_if, request.user, back_url=run.get_absolute_url(), **arguments))


@allow(PRINCIPAL)
@require_POST
def choose(request: StaffRequest, allocation_id: int) -> HttpResponse:
    run = get_object_or_404(Allocation, pk=allocation_id)
    arguments = {"round_id": run.round_id, "allocation_id": run.pk}
    back_url = reverse("rounds:seats", args=[run.round_id])
    with reporting(request):
        if not run.is_chosen:
            check_step(request, run.round)
        return redirect(start_job(jobs.use_run, request.user, back_url=back_url, **arguments))
    return redirect(back_url)
