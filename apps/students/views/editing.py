"""Adding and editing a student, and editing their marks."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from apps.core.periods import Period, Term
from apps.schools.access import STAFF, StaffRequest, allow
from apps.schools.refusals import refusal_shown
from apps.students import editing
from apps.students.filters import choose_period, refuse_other_choices
from apps.students.forms.students import CardForm, StudentForm
from apps.students.models import LockedTerm, SchoolClass
from apps.students.visibility import Reach, reach_of
from apps.ui.filters import FilterForm


@allow(*STAFF)
def add_student(request: StaffRequest) -> HttpResponse:
    reach = reach_of(request.user)
    if not (reach.whole_school or reach.homerooms):
        raise PermissionDenied
    classes = _open_classes(reach).filter(year__gte=request.school.year)
    form = StudentForm(request.POST or None, request.school, classes, None)
    if form.is_valid() and form.chosen_class:
        with refusal_shown(form):
            student = editing.add_student(form.details, form.chosen_class, request.user)
            messages.success(request, _("The student is in the class."))
            return redirect(student)
    return render(request, "students/edit.html", {"form": form})


@allow(*STAFF)
def edit_student(request: StaffRequest, student_id: int) -> HttpResponse:
    reach = reach_of(request.user)
    student = get_object_or_404(reach.homeroom_students(), pk=student_id)
    form = StudentForm(request.POST or None, request.school, _open_classes(reach), student)
    if form.is_valid():
        with refusal_shown(form), transaction.atomic():
            if form.chosen_class and "school_class" in form.changed_data:
                editing.move_student(student, form.chosen_class, request.user)
            editing.change_student(student, form.changed_details, request.user)  # last, so a typed day of leaving holds
            messages.success(request, _("The changes have been saved."))
            return redirect(student)
    return render(request, "students/edit.html", {"form": form, "student": student})


@allow(*STAFF)
def edit_marks(request: StaffRequest, student_id: int) -> HttpResponse:
    reach = reach_of(request.user)
    student = get_object_or_404(reach.students(), pk=student_id)
    years = {request.school.year}
    if reach.whole_school:
        years |= {*student.enrolments.values_list("year", flat=True), *student.cards.values_list("year", flat=True)}
    filters = FilterForm(request.GET)
    period = choose_period(filters, years, Period(request.school.year, Term.FIRST.value))
    refuse_other_choices(filters, request.GET)
    card = student.cards.filter(**period._asdict()).first()
    subjects = editing.markable_subjects(request.school, reach, student, period.year)
    form = CardForm(request.POST or None, subjects, card.marks if card else {})
    if form.is_valid():
        with refusal_shown(form):
            editing.change_marks(student, period, form.changed_marks, request.user)
            messages.success(request, _("The marks have been saved."))
            return redirect(f"{student.get_absolute_url()}?kind={period.kind}")
    context = {
        "student": student,
        "form": form,
        "period": period,
        "period_label": period.label(student.admission_years),
        "filters": filters,
        "is_locked": LockedTerm.objects.filter(year=period.year, term=period.term).exists(),
    }
    return render(request, "students/edit_marks.html", context)


def _open_classes(reach: Reach) -> QuerySet[SchoolClass]:
    return reach.classes() if reach.whole_school else reach.classes().filter(pk__in=reach.homerooms)
