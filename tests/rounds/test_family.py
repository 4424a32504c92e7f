import logging
from datetime import timedelta
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone
from lxml import html

from apps.rounds.models import LinkUse, Round
from apps.rounds.views import family as family_views
from apps.rounds.wishes import family_links
from config.logs import PrivateFormatter
from tests.electives.support import give_advice


@pytest.fixture
def family(sign_in):
    client = sign_in(None)
    client.handler.enforce_csrf_checks = True
    return client


def link(scene, student):
    return reverse("rounds:family", args=[scene.entry(student).token])


def form(scene, *names):
    return {f"wish_{rank}": scene.options[name].pk for rank, name in enumerate(names, start=1)}


def test_a_family_sees_its_own_child_and_gives_wishes(cast, scene, pupils, family):
    give_advice(cast.student, {"physics": 0.9, "chemistry": 0.8})
    assert family.get(link(scene, cast.student)).status_code == 404
    scene.open()
    page = family.post(link(scene, cast.student), form(scene, "TH2", "TH1"), follow=True)
    assert "has received" in page.text and "Best fit" in page.text
    assert [student for student in pupils if student.full_name in page.text] == [cast.student]
    assert scene.wishes(cast.student) == ["TH2", "TH1"]
    assert page["Referrer-Policy"] == "strict-origin" and "no-store" in page["Cache-Control"]


@pytest.mark.parametrize(("leaf", "words"), [(None, "where the student would stand"), (1, "the student's aptitude")])
def test_a_family_is_told_what_the_order_follows(cast, scene, family, leaf, words):
    give_advice(cast.student, {"physics": 0.4, "chemistry": 0.97}, leaf=leaf)
    assert f"The order follows {words}" in unescape(family.get(link(scene.open(), cast.student)).text)


@pytest.mark.parametrize(("names", "words"), [(["TH1", "TH1"], "already a higher wish"), ([], "at least one")])
def test_a_bad_answer_keeps_the_earlier_one(cast, scene, family, names, words):
    scene.open({cast.student: "TH3"})
    assert words in family.post(link(scene, cast.student), form(scene, *names)).text
    assert scene.wishes(cast.student) == ["TH3"]


def test_after_the_last_day_only_staff_can_enter_wishes(cast, scene, family, sign_in):
    scene.open()
    Round.objects.update(closes_on=timezone.localdate() - timedelta(days=1))
    assert "Wishes have closed" in family.post(link(scene, cast.student), form(scene, "TH1")).text
    assert scene.wishes(cast.student) == []
    sign_in(cast.teacher).post(reverse("rounds:type_wishes", args=[scene.entry(cast.student).pk]), form(scene, "TH2"))
    assert scene.wishes(cast.student) == ["TH2"]


def test_wishes_that_close_early_are_not_said_to_be_past_their_last_day(cast, scene, family, principal):
    scene.open()
    Round.objects.update(closes_on=timezone.localdate() + timedelta(days=5))
    principal.post(reverse("rounds:close", args=[scene.round.pk]))
    family.cookies["django_language"] = "vi"
    page = family.get(link(scene, cast.student)).text
    assert "Đã đóng đăng kí" in page and "hết hạn" not in page


def test_the_seat_shows_only_once_published_and_then_the_link_expires(cast, scene, family, sign_in):
    scene.open({cast.student: "TH2"}).seat().split()
    section, own_page = scene.entry(cast.student).section.name, scene.entry(cast.student).get_absolute_url()
    for text in (family.get(link(scene, cast.student)).text, sign_in(cast.teacher).get(own_page).text):
        assert f"{section} " not in text and "This is wish 1" not in text
    scene.publish()
    page = family.get(link(scene, cast.student)).text
    assert f"{section} · TH2" in page and "This is wish 1" in page
    Round.objects.update(published_at=timezone.now() - timedelta(days=31))
    assert family.get(link(scene, cast.student)).status_code == 404


def test_a_link_is_the_same_when_reprinted_and_dead_once_revoked(cast, scene, family, principal):
    old = link(scene.open(), cast.student)
    for _ in range(2):
        assert old in principal.get(reverse("rounds:wish_forms", args=[scene.round.pk])).text
    switch = reverse("rounds:switch_link", args=[scene.entry(cast.student).pk])
    principal.post(switch)
    assert family.get(old).status_code == 404
    assert old not in principal.get(reverse("rounds:wish_forms", args=[scene.round.pk])).text
    principal.post(switch, {"renew": ""})
    assert (family.get(old).status_code, family.get(link(scene, cast.student)).status_code) == (404, 200)


def test_each_printed_form_has_its_own_students_wishes(scene, pupils, principal):
    scene.open({pupils[0]: "TH2 TH1", pupils[1]: "TH1"})
    page = html.fromstring(principal.get(reverse("rounds:wish_forms", args=[scene.round.pk])).text)
    printed = {
        form.findtext(".//dd/b"): {
            row.text_content().split(":")[0].strip(): row[1].text for row in form.xpath(".//tbody/tr")
        }
        for form in page.xpath("//article")
    }
    blank = dict.fromkeys(scene.options)
    assert [printed[each.full_name] for each in pupils[:3]] == [
        blank | {"TH2": "1", "TH1": "2"},
        blank | {"TH1": "1"},
        blank,
    ]


def test_one_busy_link_does_not_lock_out_others_at_the_same_address(cast, scene, family, monkeypatch):
    monkeypatch.setattr(family_links, "USES_ALLOWED", 3)
    busy, other = link(scene.open(), cast.student), link(scene, cast.student_9b)
    assert [family.post(busy, form(scene, "TH1")).status_code for _ in range(5)] == [302, 302, 302, 429, 429]
    assert family.post(other, form(scene, "TH1")).status_code == 302
    LinkUse.objects.update(since=timezone.now() - family_links.WINDOW)
    assert [family.post(busy, form(scene, "TH1")).status_code for _ in range(4)] == [302, 302, 302, 429]


def test_opening_a_link_writes_nothing(cast, scene, family):
    url = link(scene.open(), cast.student)
    with CaptureQueriesContext(connection) as queries:
        assert family.get(url).status_code == 200
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}


def test_a_page_opened_earlier_does_not_erase_the_familys_answer(cast, scene, family, principal):
    entry = scene.open().entry(cast.student)
    url, seen = (
        reverse("rounds:type_wishes", args=[entry.pk]),
        principal.get(entry.get_absolute_url()).context["wishes_form"].seen,
    )
    family.post(link(scene, cast.student), form(scene, "TH2", "TH1"))
    page = principal.post(url, {"seen": seen})
    assert "the wishes have become TH2 › TH1" in page.text and scene.wishes(cast.student) == ["TH2", "TH1"]
    principal.post(url, form(scene, "TH3") | {"seen": page.context["wishes_form"].seen})
    assert "the wishes have become TH3" in family.post(link(scene, cast.student), form(scene, "TH1")).text
    assert scene.wishes(cast.student) == ["TH3"]


def test_a_failure_is_logged_without_the_token(cast, scene, family, monkeypatch, caplog):
    monkeypatch.setattr(family_views, "show_ranking", None)
    family.raise_request_exception = False
    with caplog.at_level(logging.WARNING):
        assert family.get(link(scene.open(), cast.student)).status_code == 500
    logged = PrivateFormatter().format(caplog.records[-1])
    assert "/p/…" in logged and scene.entry(cast.student).token not in logged
