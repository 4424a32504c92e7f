"""Switching two-step sign-in on and off, and entering a code."""

from base64 import b32encode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from apps.schools import accounts, two_step
from apps.schools.access import DEPARTMENT, STAFF, UserRequest, allow, public
from apps.schools.forms import CodeForm
from apps.ui.qr_codes import qr_code


@public
def enter_code(request: HttpRequest) -> HttpResponse:
    awaited = two_step.awaited(request)
    if awaited is None:
        return redirect("schools:sign_in")
    person, then = awaited
    form = CodeForm(person, request.POST or None)
    if form.is_valid():
        return two_step.finish_session(request, person, then)
    return render(request, "schools/enter_code.html", {"form": form})


@allow(*STAFF, DEPARTMENT)
def switch(request: UserRequest) -> HttpResponse:
    """Either way it takes a code, so that someone at an unlocked screen cannot switch it off."""
    device = two_step.offered_device(request.user)
    form = CodeForm(request.user, request.POST or None)
    wants_off = "off" in request.POST
    is_so_already = request.method == "POST" and wants_off != device.confirmed  # Another tab has done it.
    if is_so_already or form.is_valid():
        if wants_off and device.confirmed:
            accounts.switch_off_two_step(request.user, request.user)
        messages.success(request, _("Two-step sign-in is off.") if wants_off else _("Two-step sign-in is on."))
        return redirect("schools:account")
    context: dict[str, object] = {"form": form}
    if not device.confirmed:
        context |= {
            "qr_code": qr_code(device.config_url, _("QR code"), 228),
            "key": b32encode(device.bin_key).decode(),
            "app_link": device.config_url,
        }
    return render(request, "schools/two_step.html", context)
