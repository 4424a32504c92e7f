"""The pages for whoever runs the site: its first run, and its health."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.translation import gettext_lazy as _

from apps.ops.health import check_health
from apps.ops.models import Installation
from apps.schools.access import public
from apps.schools.forms import NewPasswordForm, PersonForm
from apps.schools.models import Department, Role, School, User
from apps.schools.two_step import begin_session
from apps.ui.forms import NameField


class PlaceForm(forms.Form):
    level = forms.ChoiceField(
        label=_("This site is for"),
        widget=forms.RadioSelect,
        choices=[
            (School.Level.LOWER, _("One lower secondary school")),
            (School.Level.UPPER, _("One upper secondary school")),
            (School.Level.BOTH, _("One school with both levels")),
            ("department", _("A department or group of several schools")),
        ],
    )
    name = NameField(label=_("Name of the school or department"), max_length=200)


def setup_key() -> str:
    return salted_hmac("first admin", "", algorithm="sha256").hexdigest()[:32]


@public
def setup(request: HttpRequest) -> HttpResponse:
    """Make the first admin and, on a site for one school, that school."""
    if User.objects.exists():
        return redirect("schools:sign_in")
    # On a network anyone could get here first, so they must bring the key that the server printed.
    is_local = not settings.PUBLIC_URL and request.META["REMOTE_ADDR"] == "127.0.0.1"
    if not is_local and not constant_time_compare(request.GET.get("key", ""), setup_key()):
        return render(request, "ops/setup_needs_key.html", status=403)
    admin = User(role=Role.DEPARTMENT)
    place = PlaceForm(request.POST or None)
    person = PersonForm(request.POST or None, instance=admin)
    password = NewPasswordForm(admin, request.POST or None)
    if place.is_valid() and person.is_valid() and password.is_valid():
        name, level = place.cleaned_data["name"], place.cleaned_data["level"]
        with transaction.atomic():
            Installation.objects.select_for_update().first()  # Of two presses at once, only one may find no admin.
            if User.objects.exists():
                return redirect("schools:sign_in")
            admin.department = Department.objects.create(name=name)
            password.save()
            school = admin.department.schools.create(name=name, level=level) if level in School.Level.values else None
        if school is None:
            return begin_session(request, admin, "home:home")
        messages.success(request, _("The school has been added. Now invite its principal."))
        return begin_session(request, admin, reverse("schools:invite_principal", args=[school.pk]))
    return render(request, "ops/setup.html", {"place": place, "person": person, "password": password})


@public
def health(request: HttpRequest) -> JsonResponse:
    parts = check_health()
    return JsonResponse(parts, status=200 if all(parts.values()) else 503)
