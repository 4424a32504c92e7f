"""A department's list of schools."""

from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from apps.core.vietnamese import fold
from apps.schools.access import DEPARTMENT, UserRequest, allow
from apps.schools.forms import SchoolForm
from apps.schools.models import Role, School, User
from apps.ui.pages import paginate, render_page


@allow(DEPARTMENT)
def school_list(request: UserRequest) -> HttpResponse:
    schools = request.user.department.schools
    query = request.GET.get("q", "")
    names = sorted((fold(f"{name} {area}"), pk) for pk, name, area in schools.values_list("pk", "name", "area"))
    page = paginate(request, [pk for name, pk in names if fold(query) in name])
    principals = Prefetch("staff", User.objects.filter(role=Role.PRINCIPAL, is_active=True), to_attr="principals")
    shown = schools.prefetch_related(principals).in_bulk(page)
    context = {"page": page, "schools": [shown[pk] for pk in page], "query": query, "has_schools": bool(names)}
    return render_page(request, "schools/school_list.html", context, parts=("results",))


@allow(DEPARTMENT)
def add_school(request: UserRequest) -> HttpResponse:
    form = SchoolForm(request.POST or None, instance=School(department=request.user.department))
    if form.is_valid():
        school = form.save()
        messages.success(request, _("The school has been added. Now invite its principal."))
        return redirect("schools:invite_principal", school.pk)
    return render(request, "schools/add_school.html", {"form": form})


@allow(DEPARTMENT)
def school(request: UserRequest, school_id: int) -> HttpResponse:
    found = get_object_or_404(request.user.department.schools, pk=school_id)
    context = {"name": found.name, "school": found, "people": found.staff.filter(role=Role.PRINCIPAL)}
    form = SchoolForm(request.POST or None, instance=found)
    if form.is_valid():
        form.save()
        messages.success(request, _("The changes have been saved."))
        return redirect("schools:school", found.pk)
    return render(request, "schools/school.html", {**context, "form": form})
