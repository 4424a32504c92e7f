"""The principal's pages for classes, terms and subjects."""

from collections import defaultdict
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.core.periods import Term, year_label
from apps.schools.access import PRINCIPAL, StaffRequest, allow
from apps.schools.refusals import refusal_shown
from apps.students.classes import editing as classes
from apps.students.classes.assignments import HOMEROOM, Staffing
from apps.students.classes.groups import class_sizes
from apps.students.filters import choose_year, refuse_other_choices
from apps.students.forms.school import ClassForm, NewClassesForm, NewSubjectForm, ScaleForm, SubjectForm
from apps.students.models import LockedTerm, SchoolClass, Subject
from apps.students.subjects import editing as curriculum
from apps.students.subjects.catalogue import SUBJECTS
from apps.students.subjects.names import subjects_of
from apps.ui.filters import FilterForm


def chosen_year(request: StaffRequest) -> tuple[int, dict[str, Any]]:
    """The year that the URL asks for, and the context for the box that chooses it."""
    filters, now = FilterForm(request.GET), request.school.year
    year = choose_year(filters, {now + 1, *SchoolClass.objects.values_list("year", flat=True).distinct()}, now)
    refuse_other_choices(filters, request.GET)
    return year, {"year": str(year), "year_label": year_label(year), "filters": filters}


def in_year(view: str, year: int, *arguments: str) -> str:
    return f"{reverse(view, args=arguments)}?year={year}"


@allow(PRINCIPAL)
def class_list(request: StaffRequest) -> HttpResponse:
    year, context = chosen_year(request)
    form = NewClassesForm(request.POST or None)
    if form.is_valid():
        with refusal_shown(form):
            classes.add_classes(request.school, year, actor=request.user, **form.cleaned_data)
            staff = dict.fromkeys([None, *request.school.staff.values_list("pk", flat=True)])
            if teacher := FilterForm(request.GET).choose("teacher", "", staff):
                return redirect(in_year("students:teacher_assignments", year, str(teacher)))
            return redirect(in_year("students:classes", year))
    staffing = Staffing(request.school, year)
    teachers = defaultdict(list)
    for duty in sorted(staffing.duties):
        if duty.subject == HOMEROOM:
            teachers[duty.class_id].append(staffing.staff[duty.teacher_id])
    sizes = class_sizes(request.school, year)
    locked = set(LockedTerm.objects.filter(year=year).values_list("term", flat=True))
    context |= {
        "form": form,
        "classes": [(each, sizes[pk], teachers[pk]) for pk, each in staffing.classes.items()],
        "terms": [(term, term in locked) for term in Term],
    }
    return render(request, "students/classes.html", context)


@allow(PRINCIPAL)
def edit_class(request: StaffRequest, class_id: int) -> HttpResponse:
    found = get_object_or_404(SchoolClass, pk=class_id)
    form = ClassForm(request.POST or None, initial={"name": found.name, "grade": found.grade})
    back = in_year("students:classes", found.year)
    with refusal_shown(form):
        if "remove" in request.POST:
            classes.remove_class(found, request.user)
            return redirect(back)
        if form.is_valid():
            classes.change_class(found, actor=request.user, **form.cleaned_data)
            return redirect(back)
    context = {"form": form, "school_class": found, "back": back, "is_empty": not found.enrolments.exists()}
    return render(request, "students/class.html", context)


@allow(PRINCIPAL)
@require_POST
def lock_term(request: StaffRequest) -> HttpResponse:
    year, _context = chosen_year(request)
    for term in Term:
        if term in (request.POST.get("lock"), request.POST.get("unlock")):
            classes.set_locked(request.school, year, term, "lock" in request.POST, request.user)
    return redirect(in_year("students:classes", year))


@allow(PRINCIPAL)
def subject_list(request: StaffRequest) -> HttpResponse:
    school = request.school
    form = NewSubjectForm(request.POST if "name" in request.POST else None)
    scale = ScaleForm(request.POST if "top_mark" in request.POST else None, initial={"top_mark": school.top_mark})
    if form.is_valid():
        with refusal_shown(form):
            curriculum.add_subject(school, form.cleaned_data["name"], request.user)
            return redirect("students:subjects")
    if scale.is_valid():
        with refusal_shown(scale):
            curriculum.set_scale(school, scale.cleaned_data["top_mark"], request.user)
            messages.success(request, _("The changes have been saved."))
            return redirect("students:subjects")
    subjects = subjects_of(school)
    keys = {subject.key for subject in subjects}
    missing = [name for key, name in SUBJECTS.items() if key not in keys]
    context = {"subjects": subjects, "missing": missing, "form": form, "scale": scale}
    return render(request, "students/subjects.html", context)


@allow(PRINCIPAL)
def edit_subject(request: StaffRequest, subject_id: int) -> HttpResponse:
    subject = get_object_or_404(Subject, pk=subject_id)
    form = SubjectForm(request.POST or None, subject.name, subject.top_mark)
    with refusal_shown(form):
        if "remove" in request.POST:
            curriculum.remove_subject(subject, request.user)
            return redirect("students:subjects")
        if form.is_valid():
            name, top_mark = form.cleaned_data.get("name", ""), form.cleaned_data["top_mark"]
            curriculum.change_subject(subject, name, top_mark, request.user)
            return redirect("students:subjects")
    context = {"form": form, "subject": subject, "has_marks": subject.key in curriculum.marked_subjects(request.school)}
    return render(request, "students/subject.html", context)
