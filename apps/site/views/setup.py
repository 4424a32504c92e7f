"""The first run: making the first admin."""

from django import forms
from django.conf import settings
from django.contrib.auth.forms import SetPasswordForm
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.translation import gettext_lazy as _

from apps.schools.access import public
from apps.schools.forms import PersonForm
from apps.schools.models import Department, Role, User
from apps.schools.two_step import begin_session
from apps.ui.forms import NameField


class DepartmentForm(forms.Form):
    department = NameField(
        label=_("Department's name"),
        max_length=200,
        help_text=_("If this site is for one school only, its name will do."),
    )


def setup_key() -> str:
    return salted_hmac("first admin", "", algorithm="sha256").hexdigest()[:32]


@public
def setup(request: HttpRequest) -> HttpResponse:
    if User.objects.exists():
        return redirect("schools:sign_in")
    # On a network anyone could get here first, so they must bring the key that the server printed.
    is_local = not settings.PUBLIC_URL and request.META["REMOTE_ADDR"] == "127.0.0.1"
    if not is_local and not constant_time_compare(request.GET.get("key", ""), setup_key()):
        return render(request, "site/setup_needs_key.html", status=403)
    admin = User(role=Role.DEPARTMENT)
    place = DepartmentForm(request.POST or None)
    person = PersonForm(request.POST or None, instance=admin)
    password = SetPasswordForm(admin, request.POST or None)
    if place.is_valid() and person.is_valid() and password.is_valid():
        with transaction.atomic():
            admin.department = Department.objects.create(name=place.cleaned_data["department"])
            password.save()
        return begin_session(request, admin, "site:home")
    return render(request, "site/setup.html", {"forms": [place, person, password]})
