"""Managing other people's accounts."""

from contextlib import suppress

from django.conf import settings
from django.contrib import messages
from django.db import IntegrityError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.core.vietnamese import name_order
from apps.schools import accounts
from apps.schools.access import DEPARTMENT, PRINCIPAL, UserRequest, allow
from apps.schools.forms import NameForm, PersonForm, RoleForm, StaffForm
from apps.schools.held_links import held_until
from apps.schools.models import Role, School, User
from apps.schools.refusals import refusal_shown, refuse_unseen
from apps.schools.two_step import stamp_of_device
from apps.ui.pages import full_url


@allow(PRINCIPAL, DEPARTMENT)
def people(request: UserRequest) -> HttpResponse:
    colleagues = accounts.managed_by(request.user).filter(school=request.user.school)
    ordered = sorted(colleagues, key=lambda person: (not person.is_active, person.role, name_order(person.full_name)))
    return render(request, "schools/people.html", {"people": ordered})


@allow(PRINCIPAL, DEPARTMENT)
def invite(request: UserRequest) -> HttpResponse:
    if request.user.is_department_admin:
        return _invite(request, User(role=Role.DEPARTMENT))
    return _invite(request, User(school=request.user.school, role=Role.TEACHER), StaffForm)


@allow(DEPARTMENT)
def invite_principal(request: UserRequest, school_id: int) -> HttpResponse:
    school = get_object_or_404(School, pk=school_id, department=request.user.department)
    return _invite(request, User(school=school, role=Role.PRINCIPAL))


@allow(PRINCIPAL, DEPARTMENT)
def person(request: UserRequest, user_id: int) -> HttpResponse:
    found = get_object_or_404(accounts.managed_by(request.user), pk=user_id)
    name = NameForm(request.POST if "full_name" in request.POST else None, initial={"full_name": found.full_name})
    role = RoleForm(request.POST if "role" in request.POST else None, initial={"role": found.role})
    if name.is_valid():
        accounts.rename(found, name.cleaned_data["full_name"], request.user)
        messages.success(request, _("The changes have been saved."))
        return redirect("schools:person", found.pk)
    if request.user.is_principal and role.is_valid():
        with refusal_shown(request):
            accounts.change_role(found, role.cleaned_data["role"], request.user)
            messages.success(request, _("The role has been saved."))
        return redirect("schools:person", found.pk)
    context = {"person": found, "name_form": name, "role_form": role, "device": stamp_of_device(found)}
    return render(request, "schools/person.html", context)


@allow(PRINCIPAL, DEPARTMENT)
def link(request: UserRequest, user_id: int) -> HttpResponse:
    """A post makes a new link. Going back or reloading shows the same one, which may have been sent already."""
    holder = get_object_or_404(accounts.managed_by(request.user), pk=user_id, is_active=True)
    if request.method == "POST":
        return _hand_over_link(request, holder)
    token = request.session.get(f"link-{holder.pk}")
    if not accounts.link_tokens.check_token(holder, token):
        return redirect("schools:person", holder.pk)
    context = {
        "person": holder,
        "link": full_url(request, reverse("schools:set_password", args=[holder.pk, token])),
        "days": settings.PASSWORD_RESET_TIMEOUT // (24 * 3600),
        "release": held_until(holder),
        "is_local": not settings.PUBLIC_URL,
    }
    return render(request, "schools/link.html", context)


@allow(PRINCIPAL)
@require_POST
def answer_link(request: UserRequest, user_id: int, seen: int) -> HttpResponse:
    holder = get_object_or_404(accounts.managed_by(request.user), pk=user_id)
    approve = "approve" in request.POST
    with refusal_shown(request):
        accounts.answer_link(holder, seen, request.user, approve=approve)
        messages.success(request, _("The link works now.") if approve else _("The link will never work."))
    return redirect("home:home")


@allow(PRINCIPAL, DEPARTMENT)
@require_POST
def switch_account(request: UserRequest, user_id: int) -> HttpResponse:
    found = get_object_or_404(accounts.managed_by(request.user), pk=user_id)
    with refusal_shown(request):
        accounts.set_active(found, request.POST.get("active") == "on", request.user)
    return redirect("schools:person", found.pk)


@allow(PRINCIPAL, DEPARTMENT)
@require_POST
def lost_phone(request: UserRequest, user_id: int) -> HttpResponse:
    found = get_object_or_404(accounts.managed_by(request.user).exclude(pk=request.user.pk), pk=user_id)
    with refusal_shown(request):
        if device := stamp_of_device(found):
            refuse_unseen(request, device)
            accounts.switch_off_two_step(found, request.user)
        messages.success(request, _("Two-step sign-in is off."))
    return redirect("schools:person", found.pk)


def _invite(request: UserRequest, invited: User, form_class: type[PersonForm] = PersonForm) -> HttpResponse:
    form = form_class(request.POST or None, instance=invited)
    if form.is_valid():
        with suppress(IntegrityError):
            accounts.invite(invited, request.user)
            return _hand_over_link(request, invited)
        form.add_error("username", invited.unique_error_message(User, ["username"]))
    if form.has_error("username", "unique"):  # An earlier press of the same button may have made the account.
        same = {name: getattr(invited, name) for name in ("username", "full_name", "role", "school")}
        if twin := accounts.managed_by(request.user).filter(is_active=True, last_login=None, **same).first():
            return _hand_over_link(request, twin)
    return render(request, "schools/invite.html", {"form": form, "person": invited})


def _hand_over_link(request: UserRequest, holder: User) -> HttpResponse:
    accounts.issue_link(holder, request.user)
    request.session[f"link-{holder.pk}"] = accounts.link_tokens.make_token(holder)
    return redirect("schools:link", holder.pk)
