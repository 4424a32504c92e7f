"""Signing in and out, and one's own password."""

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.views import LoginView, LogoutView
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from apps.schools.access import DEPARTMENT, STAFF, UserRequest, allow, public
from apps.schools.accounts import finish_link, link_tokens
from apps.schools.forms import SignInForm
from apps.schools.models import User

sign_out = public(LogoutView.as_view())
_sign_in = LoginView.as_view(template_name="schools/sign_in.html", authentication_form=SignInForm)


@public
def sign_in(request: HttpRequest) -> HttpResponseBase:
    return _sign_in(request) if User.objects.exists() else redirect("site:setup")


@allow(*STAFF, DEPARTMENT)
def account(request: UserRequest) -> HttpResponse:
    form = PasswordChangeForm(request.user, request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, _("Your password has been changed."))
        return redirect("schools:account")
    return render(request, "schools/account.html", {"form": form})


@public
def set_password(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    person = User.objects.filter(pk=user_id, is_active=True).first()
    if person is None or not link_tokens.check_token(person, token):
        return render(request, "schools/link_expired.html", status=404)
    form = SetPasswordForm(person, request.POST or None)
    if form.is_valid():
        form.save()
        finish_link(person)
        start_session(request, person)
        return redirect("site:home")
    return render(request, "schools/set_password.html", {"form": form, "person": person})


def start_session(request: HttpRequest, person: User) -> None:
    login(request, person, backend="apps.schools.backend.StaffBackend")
