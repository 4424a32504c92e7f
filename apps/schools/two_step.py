"""Two-step sign-in: a code from an authenticator app, after the password."""

import math
import time

from django.contrib.auth import login
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django_otp.plugins.otp_totp.models import TOTPDevice

from apps.core.messages import Message
from apps.schools.models import User

SECONDS_TO_ENTER_CODE = 300


def has_two_step(person: User) -> bool:
    return bool(TOTPDevice.objects.filter(user=person, confirmed=True).exists())


def stamp_of_device(person: User) -> str:
    """Empty without two-step sign-in. It changes when a new phone is set up."""
    return str(TOTPDevice.objects.filter(user=person, confirmed=True).values_list("pk", flat=True).first() or "")


def begin_session(request: HttpRequest, person: User, then: str) -> HttpResponse:
    """Sign in someone who has proved their password, or first ask for their code."""
    if not has_two_step(person):
        return finish_session(request, person, then)
    request.session["awaiting_code"] = [person.pk, person.get_session_auth_hash(), time.time(), then]
    return redirect("schools:enter_code")


def awaited(request: HttpRequest) -> tuple[User, str] | None:
    """Who has just given their password in this browser, and where they were going, while a code is asked of them."""
    if "awaiting_code" not in request.session:
        return None
    user_id, password_hash, since, then = request.session["awaiting_code"]
    person = User.objects.filter(pk=user_id, is_active=True).first()
    is_recent = time.time() - since < SECONDS_TO_ENTER_CODE
    if person and person.get_session_auth_hash() == password_hash and is_recent and has_two_step(person):
        return person, then
    return None


def finish_session(request: HttpRequest, person: User, then: str) -> HttpResponse:
    request.session.pop("awaiting_code", None)
    login(request, person, backend="apps.schools.backend.StaffBackend")
    return redirect(then)


@transaction.atomic
def offered_device(person: User) -> TOTPDevice:
    User.objects.select_for_update(no_key=True).get(pk=person.pk)  # Two tabs must be shown one key.
    return TOTPDevice.objects.get_or_create(user=person, defaults={"name": "phone", "confirmed": False})[0]


@transaction.atomic
def refuse_code(person: User, code: str) -> Message | None:
    """Why the code is refused, if it is. It works once, and the first right one switches two-step on."""
    device = TOTPDevice.objects.select_for_update().filter(user=person).first()
    if device is not None:
        # Each wrong code doubles the wait, during which the library would refuse a right one too.
        is_allowed, refusal = device.verify_is_allowed()
        if not is_allowed:
            seconds = math.ceil((refusal["locked_until"] - timezone.now()).total_seconds())
            return Message("After wrong codes you must wait. Try again in {seconds} s.", seconds=seconds)
        if device.verify_token(code.replace(" ", "")):
            device.confirmed = True
            device.save(update_fields=["confirmed"])
            return None
    return Message("This code is wrong or has been used. Wait for the next one.")


def remove_device(person: User) -> None:
    TOTPDevice.objects.filter(user=person).delete()
