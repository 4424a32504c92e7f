from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.urls import reverse
from django.utils import timezone

from apps.schools.forms import PersonForm
from apps.schools.held_links import TIME_TO_OBJECT
from apps.schools.models import AuditEntry, User
from tests.students.support import Screen, logged
from tests.support.cast import add_user
from tests.support.sites import PASSWORD

NEW_PASSWORD = {"new_password1": "hoa-phuong-do-77", "new_password2": "hoa-phuong-do-77"}


def attempt(client, username, password):
    return client.post(reverse("schools:sign_in"), {"username": username, "password": password}).status_code


def link_in(response):
    return urlsplit(response.client.get(response.url).context["link"]).path


def test_signed_out_the_home_page_leads_to_a_password_form_in_vietnamese(cast, client):
    page = client.get("/", follow=True, headers={"Accept-Language": "en"})
    assert 'type="password"' in page.text
    assert "Đăng nhập" in page.text
    assert "no-store" in page["Cache-Control"]


def test_usernames_ignore_letter_case(cast, client):
    assert attempt(client, " Teacher ", PASSWORD) == 302


def test_lockout_holds_one_account_and_not_its_school(cast, client, settings, sign_in):
    for number in range(settings.AXES_FAILURE_LIMIT):
        attempt(client, "teacher" if number % 2 else "TEACHER", "wrong")
    assert attempt(client, "teacher", PASSWORD) == 429
    assert attempt(client, "principal", PASSWORD) == 302

    link = link_in(client.post(reverse("schools:link", args=[cast.teacher.pk])))
    sign_in(None).post(link, NEW_PASSWORD)
    assert attempt(sign_in(None), "teacher", NEW_PASSWORD["new_password1"]) == 302


def test_an_invitation_works_once(cast, sign_in):
    form = {"full_name": "Lê Thị Mới", "username": "Moi.LT", "role": "teacher"}
    link = link_in(sign_in(cast.principal).post(reverse("schools:invite"), form))
    guest = sign_in(None)
    assert "Lê Thị Mới" in guest.post(link, NEW_PASSWORD, follow=True).text
    assert sign_in(None).post(link, NEW_PASSWORD).status_code == 404
    invited = User.objects.get(username="moi.lt")
    assert (invited.school, invited.role) == (cast.school, "teacher")


def test_a_newer_link_replaces_the_older_and_the_school_can_see_who_made_it(cast, sign_in):
    url = reverse("schools:link", args=[cast.principal.pk])
    older, newer = (link_in(sign_in(cast.admin).post(url)) for _ in range(2))
    assert [sign_in(None).get(link).status_code for link in (older, newer)] == [404, 200]
    assert AuditEntry.objects.filter(school=cast.school, actor=cast.admin).count() == 2


def test_reloading_shows_the_same_link_to_its_maker_alone_until_it_is_used(cast, sign_in):
    principal, url = sign_in(cast.principal), reverse("schools:link", args=[cast.principal.pk])
    admin = sign_in(cast.admin)
    made = admin.post(url)
    assert link_in(made) == link_in(made)
    assert principal.get(url).status_code == 302
    Screen(principal, "home:home").press("Approve the link")
    sign_in(None).post(link_in(made), NEW_PASSWORD)
    assert admin.get(url).status_code == 302


def test_a_link_does_not_outlive_switching_the_account_off(cast, sign_in):
    principal = sign_in(cast.principal)
    link = link_in(principal.post(reverse("schools:link", args=[cast.teacher.pk])))
    for active in ("off", "on"):
        principal.post(reverse("schools:switch_account", args=[cast.teacher.pk]), {"active": active})
    assert sign_in(None).get(link).status_code == 404


@pytest.mark.parametrize("maker", ["admin", "deputy"])
def test_a_principals_home_page_says_who_made_a_way_into_their_account(cast, sign_in, maker):
    deputy = add_user("deputy", "principal", cast.school)
    sign_in(deputy).post(reverse("schools:link", args=[cast.teacher.pk]))
    assert "Recent changes" not in sign_in(cast.principal).get("/").text

    made = sign_in(User.objects.get(username=maker)).post(reverse("schools:link", args=[cast.principal.pk]))
    User.objects.update(link_held_since=timezone.now() - TIME_TO_OBJECT)
    home = sign_in(None).post(link_in(made), NEW_PASSWORD, follow=True).text
    assert f"({maker}, " in home and "Made a password link for principal." in home
    assert "The password of principal was replaced by a link." in home
    assert "Recent changes" not in sign_in(cast.other_principal).get("/").text
    AuditEntry.objects.update(at=timezone.now() - timedelta(days=31))
    assert "Recent changes" not in sign_in(deputy).get("/").text


def test_a_deputy_is_not_warned_of_their_own_invitation(cast, sign_in):
    admin, deputy = sign_in(User.objects.get(username="admin")), sign_in(None)
    invite = reverse("schools:invite_principal", args=[cast.school.pk])
    link = link_in(admin.post(invite, {"full_name": "Cầm Thị Phó", "username": "pho"}))
    User.objects.update(link_held_since=None)
    home = deputy.post(link, NEW_PASSWORD, follow=True).text
    assert "Cầm Thị Phó" in home and "Recent changes" not in home
    assert "Made a password link for pho." in sign_in(cast.principal).get("/").text

    admin.post(reverse("schools:link", args=[User.objects.get(username="pho").pk]))
    assert deputy.get("/").text.count("Made a password link for pho.") == 1


def test_a_mistyped_name_can_be_corrected(cast, sign_in):
    screen = Screen(sign_in(cast.principal), "schools:person", cast.teacher.pk)
    assert "Lê Thị Đúng" in screen.press("Save the name", full_name="Lê Thị Đúng").text
    assert logged() == ["Changed the name of teacher from Teacher to Lê Thị Đúng."]


def test_a_principal_cannot_invite_a_department_admin(cast, sign_in):
    sign_in(cast.principal).post(reverse("schools:invite"), {"full_name": "X", "username": "x", "role": "department"})
    assert not User.objects.filter(username="x").exists()


def test_switching_off_and_changing_a_role_take_effect_at_once(cast, sign_in):
    principal, teacher = sign_in(cast.principal), sign_in(cast.teacher)
    staff_page = reverse("schools:people")
    assert teacher.get(staff_page).status_code == 403
    principal.post(reverse("schools:person", args=[cast.teacher.pk]), {"role": "principal"})
    assert teacher.get(staff_page).status_code == 200
    principal.post(reverse("schools:switch_account", args=[cast.teacher.pk]), {"active": "off"})
    assert teacher.get(staff_page).status_code == 302
    assert teacher.get(staff_page, headers={"HX-Request": "true"}).status_code == 401


def test_switching_an_account_on_again_revives_no_session(cast, sign_in):
    principal, teacher = sign_in(cast.principal), sign_in(cast.teacher)
    for active in ("off", "on"):
        principal.post(reverse("schools:switch_account", args=[cast.teacher.pk]), {"active": active})
    assert teacher.get("/").status_code == 302
    assert attempt(teacher, "teacher", PASSWORD) == 302 and teacher.get("/").status_code == 200


@pytest.mark.parametrize("at_once", [False, True])
def test_an_invitation_sent_twice_makes_one_account_and_shows_its_link(cast, sign_in, monkeypatch, at_once):
    principal, form = sign_in(cast.principal), {"full_name": "Lê Thị Mới", "username": "moi", "role": "teacher"}
    principal.post(reverse("schools:invite"), form)
    if at_once:  # The second request was checked before the first was stored.
        monkeypatch.setattr(PersonForm, "validate_unique", lambda form: None)
    link = link_in(principal.post(reverse("schools:invite"), form))
    assert "already has this username" in principal.post(reverse("schools:invite"), form | {"full_name": "Khác"}).text
    assert "Lê Thị Mới" in sign_in(None).post(link, NEW_PASSWORD, follow=True).text


@pytest.mark.parametrize(("view", "form"), [("person", {"role": "teacher"}), ("switch_account", {"active": "off"})])
def test_no_one_removes_their_own_access(cast, sign_in, view, form):
    page = sign_in(cast.principal).post(reverse(f"schools:{view}", args=[cast.principal.pk]), form, follow=True)
    assert "cannot take away your own access" in page.text


def test_changing_a_password_signs_out_other_browsers(cast, sign_in):
    here, elsewhere = sign_in(cast.teacher), sign_in(cast.teacher)
    assert here.post(reverse("schools:account"), {"old_password": "wrong", **NEW_PASSWORD}).context["form"].errors
    here.post(reverse("schools:account"), {"old_password": PASSWORD, **NEW_PASSWORD})
    assert [client.get("/").status_code for client in (here, elsewhere)] == [200, 302]


def test_a_lower_secondary_school_is_not_added_under_the_preselected_level(cast, sign_in):
    form, admin = {"name": "THCS Kim Đồng", "level": "upper", "kind": "public"}, sign_in(cast.admin)
    assert "Choose its level" in admin.post(reverse("schools:add_school"), form).text
    assert admin.post(reverse("schools:add_school"), form | {"level": "lower"}).status_code == 302


def test_a_department_adds_a_school_once(cast, sign_in):
    form = {"name": "Trường Hoa Ban", "level": "upper", "kind": "public"}
    admin = sign_in(cast.admin)
    assert "Invite a principal" in admin.post(reverse("schools:add_school"), form, follow=True).text
    assert "already a school of this name" in admin.post(reverse("schools:add_school"), form).text
    found = admin.get(reverse("schools:school_list"), {"q": "hoa ban"}).context["schools"].rows
    assert [school.name for school in found] == ["Trường Hoa Ban"]
