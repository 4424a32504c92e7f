"""A department's list of schools."""

from django.contrib import messages
from django.db.models import Prefetch, prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.core.vietnamese import fold
from apps.schools.access import DEPARTMENT, UserRequest, allow
from apps.schools.forms import SchoolForm, SchoolSearch
from apps.schools.models import Role, School, User
from apps.ui.listings import Column, Listing


@allow(DEPARTMENT)
def school_list(request: UserRequest) -> HttpResponse:
    filters, schools = SchoolSearch(request.GET), list(request.user.department.schools.all())
    wanted = fold(filters.value("q"))
    principals = Prefetch("staff", User.objects.filter(role=Role.PRINCIPAL, is_active=True), to_attr="principals")
    columns: list[Column[School]] = [
        Column(_("School"), "name", key="name", link=_link, is_row_heading=True),
        Column(_("School code"), "code", key="code"),
        Column(_("School level"), School.get_level_display),
        Column(_("School type"), School.get_kind_display),
        Column(_("Area"), "area", key="area"),
        Column(_("Principal or deputy"), template="schools/school_list.html#principals"),
    ]
    found = Listing(
        _("Schools"),
        columns,
        [each for each in schools if not wanted or wanted in fold(f"{each.name} {each.area} {each.code}")],
        default_sort="name",
        prepare=lambda shown: prefetch_related_objects(shown, principals),
    )
    context = {"filters": filters, "schools": found, "has_schools": bool(schools)}
    return render(request, "schools/school_list.html", context)


@allow(DEPARTMENT)
def add_school(request: UserRequest) -> HttpResponse:
    form = SchoolForm(request.POST or None, instance=School(department=request.user.department))
    if form.save_if_valid():
        messages.success(request, _("The school has been added. Now invite its principal."))
        return redirect("schools:invite_principal", form.instance.pk)
    return render(request, "schools/add_school.html", {"form": form})


@allow(DEPARTMENT)
def school(request: UserRequest, school_id: int) -> HttpResponse:
    found = get_object_or_404(request.user.department.schools, pk=school_id)
    context = {"name": found.name, "school": found, "people": found.staff.filter(role=Role.PRINCIPAL)}
    form = SchoolForm(request.POST or None, instance=found)
    if form.save_if_valid():
        messages.success(request, _("The changes have been saved."))
        return redirect("schools:school", found.pk)
    return render(request, "schools/school.html", {**context, "form": form})


def _link(school: School) -> str:
    return reverse("schools:school", args=[school.pk])
