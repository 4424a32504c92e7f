import pytest
from django.urls import reverse

from apps.ops.views import setup_key
from apps.schools.models import School, User

pytestmark = pytest.mark.django_db

FORM = {
    "level": "department",
    "name": "Sở Mới",
    "full_name": "Quản Trị",
    "username": "quantri",
    "new_password1": "hoa-phuong-do-77",
    "new_password2": "hoa-phuong-do-77",
}


def test_a_first_run_leads_to_creating_the_first_admin_once(client, sign_in):
    assert client.get("/", follow=True).redirect_chain[-1][0] == reverse("ops:setup")
    assert "Sở Mới" in client.post(reverse("ops:setup"), FORM, follow=True).text
    sign_in(None).post(reverse("ops:setup"), {**FORM, "username": "second"})
    assert list(User.objects.values_list("username", "role")) == [("quantri", "department")]
    assert not School.objects.exists()


def test_a_site_for_one_school_goes_straight_to_inviting_its_principal(client):
    page = client.post(reverse("ops:setup"), {**FORM, "level": "lower", "name": "THCS Mới"})
    school = School.objects.get(name="THCS Mới", level="lower")
    assert page.url == reverse("schools:invite_principal", args=[school.pk])


def test_on_a_network_the_first_admin_needs_the_printed_key(client, settings):
    settings.PUBLIC_URL = "https://truong.example"
    assert client.post(reverse("ops:setup") + "?key=guess", FORM).status_code == 403
    assert client.post(reverse("ops:setup") + f"?key={setup_key()}", FORM).status_code == 302
