"""Starting the new year: choose, check, confirm."""

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from apps.core.periods import year_label
from apps.schools.access import PRINCIPAL, StaffRequest, allow
from apps.schools.refusals import refusal_shown, refuse_unseen, stamp_of
from apps.schools.years import year_of_today
from apps.students.classes.new_year import Choices, plan_classes, plan_new_year, start_new_year, unplaced_students
from apps.students.forms.school import NewYearForm
from apps.students.models import Student


@allow(PRINCIPAL)
def new_year(request: StaffRequest) -> HttpResponse:
    school, form = request.school, NewYearForm(request.POST)
    year, step = school.year + 1, form.is_valid() and form.cleaned_data["step"]
    if step and form.cleaned_data["year"] != year:
        messages.info(request, _("That school year has already been started. Nothing more was changed."))
        return redirect("students:classes")
    # The browser's Back button and a change of language ask for the first step afresh, without its ticks.
    draft_key = f"new_year_{year}"
    if step:
        request.session[draft_key] = request.POST.dict()
    if step == "choose":
        return redirect("students:new_year")
    draft = NewYearForm(request.session.get(draft_key))
    choices = draft.choices() if draft.is_valid() else Choices()
    context = {"choices": choices, "year": str(year), "label": year_label(year), "is_early": year > year_of_today()}
    with refusal_shown(request):
        if step in ("preview", "start"):
            plan = plan_new_year(school, choices)
            stamp = stamp_of([sorted(plan.seats.items()), sorted(plan.leavers)])
            if step == "start":
                with refusal_shown(request):
                    refuse_unseen(request, stamp)
                    start_new_year(school, year, choices, request.user)
                    messages.success(request, _("The new school year has started. Next, assign this year's teachers."))
                    return redirect("students:assignments")
            admitted = Student.objects.filter(admissions__admission_list__year=year, left_on=None)
            context |= {
                "plan": plan,
                "seen": stamp,
                "waiting": admitted.exclude(enrolments__year__gte=school.year).count(),
            }
            return render(request, "students/new_year_preview.html", context)
    context |= {"classes": plan_classes(school, choices), "unplaced": unplaced_students(school).count()}
    return render(request, "students/new_year.html", context)


@allow(PRINCIPAL)
def roll(request: StaffRequest, class_id: int) -> HttpResponse:
    """One class's students, fetched when its fold is opened: a whole school's would be thousands of boxes."""
    plans = plan_classes(request.school, Choices(), pk=class_id)
    if not plans:
        raise Http404
    return render(request, "students/_roll.html", {"each": plans[0]})
