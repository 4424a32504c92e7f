"""Late admissions, and deciding on requests after publishing."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from apps.rounds.forms.students import LateAdmissionFilter, LateAdmissionForm, VerdictForm
from apps.rounds.models import Change
from apps.rounds.publishing import late_changes
from apps.rounds.roster import Roster
from apps.rounds.seating.student_state import StudentState
from apps.rounds.views.common import get_round, render_step, reporting
from apps.schools.access import PRINCIPAL, StaffRequest, allow


@allow(PRINCIPAL)
def late_admission(request: StaffRequest, round_id: int) -> HttpResponse:
    round = get_round(round_id)
    form = LateAdmissionForm(round, request.POST or None, LateAdmissionFilter(request.GET).value("known"))
    if form.is_valid():
        with reporting(request):
            option, text = form.cleaned_data["option"], form.cleaned_data["request"]
            return redirect(late_changes.request_late_seat(round, form.student, option, text, request.user))
    return render_step(request, round, "lists", "rounds/late.html", {"form": form})


@allow(PRINCIPAL)
def change_page(request: StaffRequest, change_id: int) -> HttpResponse:
    change = get_object_or_404(Change, pk=change_id)
    form = VerdictForm(change, request.POST or None)
    if form.is_valid():
        with reporting(request):
            if "approve" in request.POST:
                late_changes.approve(change, request.user, **form.cleaned_data)
            else:
                late_changes.refuse(change, request.user, reason=form.cleaned_data["reason"])
            return redirect(change)
        change = Change.objects.get(pk=change_id)
    entry, option = change.entry, change.new_option
    asking = entry.student_id if change.decision == Change.Decision.PENDING else 0
    roster, taken = Roster.of_entry(entry), entry.round.count_holders(but=asking)[option.pk]
    context = {
        "change": change,
        "entry": entry,
        "form": form,
        "state": StudentState(roster, roster.everyone[0]),
        "taken": taken,
        "is_full": taken >= option.seats,
        "meets_rule": roster.meets_rule(roster.everyone[0], option),
        "make_up": [roster.names[subject] for subject in change.make_up],
        "is_year_over": entry.round.forms_classes and entry.round.year < request.school.year,
    }
    return render_step(request, entry.round, "lists", "rounds/change.html", context)
