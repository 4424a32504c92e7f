"""A department admin tries every way into a school that has a principal."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from apps.schools.models import User
from tests.schools.test_accounts import NEW_PASSWORD, attempt, link_in
from tests.students.support import Screen
from tests.support.cast import add_user
from tests.support.sites import PASSWORD


@pytest.fixture
def invite(cast, sign_in):
    def invite(username, school=cast.school):
        form = {"full_name": username.title(), "username": username}
        return link_in(sign_in(cast.admin).post(reverse("schools:invite_principal", args=[school.pk]), form))

    return invite


@pytest.fixture
def gets_in(sign_in):
    return lambda link: sign_in(None).post(link, NEW_PASSWORD).status_code == 302


def let_pass(**time):
    User.objects.exclude(link_held_since=None).update(link_held_since=timezone.now() - timedelta(**time))


def test_a_link_waits_two_days_for_an_objection(cast, sign_in, invite, gets_in):
    links = [invite("new"), link_in(sign_in(cast.admin).post(reverse("schools:link", args=[cast.principal.pk])))]
    assert "waiting for the school" in sign_in(None).get(links[0]).text
    assert "Approve the link" not in Screen(sign_in(cast.other_principal), "home:home").text
    let_pass(hours=47)
    assert not any(map(gets_in, links))
    let_pass(hours=49)
    assert all(map(gets_in, links))


@pytest.mark.parametrize(("button", "works"), [("Approve the link", True), ("Refuse the link", False)])
def test_a_principal_approves_or_refuses_it(cast, sign_in, invite, gets_in, button, works):
    link = invite("new")
    assert button not in Screen(sign_in(cast.principal), "home:home").press(button).text
    let_pass(days=3)
    assert gets_in(link) is works


def test_approving_one_link_does_not_approve_a_newer(cast, sign_in, invite, gets_in):
    invite("new")
    home = Screen(sign_in(cast.principal), "home:home")
    newer = link_in(sign_in(cast.admin).post(reverse("schools:link", args=[User.objects.get(username="new").pk])))
    assert "replaced meanwhile" in home.press("Approve the link").text
    assert not gets_in(newer)


def test_the_first_principal_comes_in_at_once_and_a_link_kept_from_before_then_waits(cast, invite, gets_in):
    school = cast.department.schools.create(name="Trường Mới")
    first, kept = invite("first", school), invite("kept", school)
    let_pass(days=3)
    assert gets_in(first) and not gets_in(kept)


def test_the_department_cannot_switch_off_the_only_principal_or_revive_a_password(cast, sign_in, client):
    def switch(person, active):
        url = reverse("schools:switch_account", args=[person.pk])
        return sign_in(cast.admin).post(url, {"active": active}, follow=True).text

    assert "only principal" in switch(cast.principal, "off")
    deputy = add_user("deputy", "principal", cast.school)
    assert "only principal" not in switch(deputy, "off") + switch(deputy, "on")
    assert (attempt(client, "deputy", PASSWORD), attempt(client, "principal", PASSWORD)) == (200, 302)
