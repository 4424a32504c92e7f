"""The offer: options, the rule of priority, and university admission groups."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.rounds.forms.admission_groups import GroupFormSet, GroupsGuard, StudyFieldFormSet
from apps.rounds.forms.offer import OpeningForm, OptionForm, RuleForm
from apps.rounds.models import AdmissionGroup, Option, StudyField
from apps.rounds.offer import options
from apps.rounds.offer.admission_groups import replace_groups
from apps.rounds.roster import Roster
from apps.rounds.views.common import get_round, render_step, reporting
from apps.rounds.wording import describe_rule
from apps.schools.access import PRINCIPAL, StaffRequest, allow


@allow(PRINCIPAL)
def offer_page(request: StaffRequest, round_id: int) -> HttpResponse:
    roster = Roster(get_round(round_id))
    members = roster.members
    context = {
        "rows": list(zip(options.list_options(roster), options.count_demand(roster), strict=True)),
        "students": len(members),
        "seats": sum(map(roster.seats_left, roster.options)),
        "classes": sum(option.classes for option in roster.options),
        "earlier": [] if roster.round.is_published else roster.round.other_intakes(),
        "answered": sum(bool(member.wishes) for member in members),
        "unanswered": sum(not member.wishes for member in members),
        "unscored": sum(roster.score(member) is None for member in members),
        "rule": describe_rule(roster),
        "limit": roster.most_wishes or roster.round.most_wishes,
        "opening": OpeningForm(initial={"closes_on": roster.round.closes_on}),
    }
    return render_step(request, roster.round, "offer", "rounds/offer.html", context)


@allow(PRINCIPAL)
def add_option(request: StaffRequest, round_id: int) -> HttpResponse:
    round = get_round(round_id)
    last = round.options.last()
    option = Option(
        school=request.school,
        round=round,
        name=f"TH{round.options.count() + 1}" if round.forms_classes else "",
        classes=1,
        least_size=last.least_size if last else options.USUAL_LEAST_SIZE,
        greatest_size=last.greatest_size if last else options.USUAL_GREATEST_SIZE,
    )
    return _edit(request, option)


@allow(PRINCIPAL)
def edit_option(request: StaffRequest, option_id: int) -> HttpResponse:
    return _edit(request, get_object_or_404(Option, pk=option_id))


@allow(PRINCIPAL)
@require_POST
def delete_option(request: StaffRequest, option_id: int) -> HttpResponse:
    option = get_object_or_404(Option, pk=option_id)
    with reporting(request):
        options.delete_option(option, request.user)
    return redirect("rounds:offer", option.round_id)


@allow(PRINCIPAL)
def edit_rule(request: StaffRequest, round_id: int) -> HttpResponse:
    round = get_round(round_id)
    if round.state != round.State.OFFER:
        messages.error(request, _("Wishes have been opened, so the rule can no longer be changed."))
        return redirect("rounds:offer", round.pk)
    form = RuleForm(round, request.POST or None)
    if form.is_valid():
        with reporting(request):
            options.save_rule(round, request.user, **form.cleaned_data)
            return redirect("rounds:offer", round.pk)
    return render_step(request, round, "offer", "rounds/rule.html", {"form": form})


@allow(PRINCIPAL)
def admission_groups(request: StaffRequest, round_id: int) -> HttpResponse:
    round = get_round(round_id)
    stored = [
        {"code": group.code, **{f"subject_{number}": key for number, key in enumerate(group.subjects, start=1)}}
        for group in AdmissionGroup.objects.all()
    ]
    groups = GroupFormSet(request.POST or None, initial=stored)
    is_valid = groups.is_valid()
    fields = StudyFieldFormSet(
        request.POST or None,
        prefix="field",
        initial=[{**vars(each), "codes": ", ".join(each.group_codes)} for each in StudyField.objects.all()],
        form_kwargs={"known_codes": groups.subjects_by_code if is_valid else [each["code"] for each in stored]},
    )
    sent = (groups.subjects_by_code, fields.study_fields.values()) if is_valid and fields.is_valid() else None
    guard = GroupsGuard(request.POST or None, sent)
    if sent and guard.is_valid():
        replace_groups(request.school, groups.subjects_by_code, list(fields.study_fields.values()))
        messages.success(request, _("The changes have been saved."))
        return redirect("rounds:offer", round.pk)
    context = {"round": round, "groups": groups, "fields": fields, "guard": guard}
    return render(request, "rounds/admission_groups.html", context)


def _edit(request: StaffRequest, option: Option) -> HttpResponse:
    form = OptionForm(request.POST or None, instance=option)
    if form.is_valid():
        with reporting(request):
            options.save_option(option, request.user)
            return redirect("rounds:add_option" if "another" in request.POST else "rounds:offer", option.round_id)
    return render_step(request, option.round, "offer", "rounds/option.html", {"form": form, "option": option})
