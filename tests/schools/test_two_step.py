import re

import pytest
from django.urls import reverse
from django_otp.oath import totp
from django_otp.plugins.otp_totp.models import TOTPDevice

from apps.schools.accounts import link_path
from tests.schools.test_accounts import NEW_PASSWORD
from tests.support.sites import PASSWORD

CODE_PAGE = reverse("schools:enter_code")


def code(steps_ahead):
    return {"code": f"{totp(TOTPDevice.objects.get().bin_key, drift=steps_ahead):06}"}


@pytest.fixture
def used_code(cast, sign_in, settings):
    """The teacher has switched two-step sign-in on with this code."""
    settings.OTP_TOTP_THROTTLE_FACTOR = 0
    teacher = sign_in(cast.teacher)
    assert "<svg" in teacher.get(reverse("schools:two_step")).context["qr_code"]
    used = code(0)
    teacher.post(reverse("schools:two_step"), used)
    return used


def give_password(client):
    return client.post(reverse("schools:sign_in"), {"username": "teacher", "password": PASSWORD}).url


def test_the_password_alone_no_longer_signs_in_and_a_code_works_once(used_code, client):
    assert give_password(client) == CODE_PAGE
    client.post(CODE_PAGE, used_code)
    assert client.get("/").status_code == 302
    client.post(CODE_PAGE, code(1))
    assert client.get("/").status_code == 200


def test_a_code_alone_does_not_sign_in(used_code, client):
    client.post(CODE_PAGE, code(1))
    assert client.get("/").status_code == 302


def test_a_password_link_does_not_skip_the_code(used_code, cast, client):
    assert client.post(link_path(cast.teacher), NEW_PASSWORD).url == CODE_PAGE
    assert client.get("/").status_code == 302


def test_the_key_is_not_shown_again(used_code, cast, sign_in):
    assert "key" not in sign_in(cast.teacher).get(reverse("schools:two_step")).context


def test_the_principal_helps_after_a_lost_phone(used_code, cast, sign_in, client):
    give_password(client)
    sign_in(cast.principal).post(reverse("schools:lost_phone", args=[cast.teacher.pk]))
    assert client.get(CODE_PAGE).url == reverse("schools:sign_in")
    assert give_password(client) == "/"


def test_a_second_tab_that_still_offers_switching_on_does_not_switch_it_off(used_code, cast, sign_in):
    teacher = sign_in(cast.teacher)
    assert "is on" in teacher.post(reverse("schools:two_step"), code(1), follow=True).text
    assert TOTPDevice.objects.get().confirmed
    teacher.post(reverse("schools:two_step"), code(1) | {"off": ""})
    assert not TOTPDevice.objects.exists()


def test_a_right_code_during_the_wait_is_not_called_wrong(used_code, client, settings):
    settings.OTP_TOTP_THROTTLE_FACTOR = 60
    client.cookies[settings.LANGUAGE_COOKIE_NAME] = "en"
    give_password(client)
    assert "This code is wrong" in client.post(CODE_PAGE, used_code).text
    assert re.search(r"Try again in [1-6]\d s", client.post(CODE_PAGE, code(1)).text)
