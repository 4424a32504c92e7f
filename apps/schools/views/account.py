"""Signing in and out, and one's own password."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView, LogoutView
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from apps.schools.access import DEPARTMENT, STAFF, UserRequest, allow, public
from apps.schools.accounts import link_tokens, use_link
from apps.schools.forms import ChangePasswordForm, NewPasswordForm, SignInForm
from apps.schools.held_links import held_until
from apps.schools.models import User
from apps.schools.two_step import begin_session, has_two_step

sign_out = public(LogoutView.as_view())


class SignIn(LoginView):
    template_name = "schools/sign_in.html"
    authentication_form = SignInForm

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        return begin_session(self.request, form.get_user(), self.get_success_url())


@public
def sign_in(request: HttpRequest) -> HttpResponseBase:
    return SignIn.as_view()(request) if User.objects.exists() else redirect("ops:setup")


@allow(*STAFF, DEPARTMENT)
def account(request: UserRequest) -> HttpResponse:
    form = ChangePasswordForm(request.user, request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, _("Your password has been changed."))
        return redirect("schools:account")
    return render(request, "schools/account.html", {"form": form, "has_two_step": has_two_step(request.user)})


@public
def set_password(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    person = User.objects.filter(pk=user_id, is_active=True).first()
    if person is None or not link_tokens.check_token(person, token):
        return render(request, "schools/link_expired.html", status=404)
    if release := held_until(person):
        return render(request, "schools/link_held.html", {"release": release})
    form = NewPasswordForm(person, request.POST or None)
    if form.is_valid():
        use_link(person, form.cleaned_data["new_password1"])
        return begin_session(request, person, "home:home")
    return render(request, "schools/set_password.html", {"form": form, "person": person})
