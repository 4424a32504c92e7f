"""A form sent from a page that a colleague has overtaken changes nothing, and says so."""

from urllib.parse import parse_qs, urlencode

import pytest
from django.urls import reverse
from lxml import html

from apps.rounds.models import Round, StudyField
from apps.rounds.publishing.classes import rename_classes, sections_of
from apps.rounds.publishing.late_changes import request_change
from apps.rounds.seating.decisions import decide, set_score
from apps.rounds.stages import set_typists


@pytest.fixture
def opened(scene, pupils):
    return scene.open(dict(zip(pupils, ["TH1", "TH1", "TH2", "TH3", "TH3"], strict=True)))


@pytest.fixture
def open_form(principal):
    """open_form(url, xpath) reads a form now, and returns the function that sends it later."""

    def read(url, xpath="//main//form[.//*[@name='seen']]"):
        form = html.fromstring(principal.get(url).text).xpath(xpath)[0]
        values = parse_qs(urlencode(form.form_values()), keep_blank_values=True)
        return lambda **typed: principal.post(form.get("action") or url, values | typed, follow=True).text

    return read


def url_of(scene, name):
    return reverse(f"rounds:{name}", args=[scene.round.pk])


def test_changing_the_last_day_or_using_a_run_takes_back_no_seats_unasked(opened, open_form, run_jobs):
    change_day = open_form(url_of(opened, "wishes"), "//form[contains(@action, '/open/')]")
    use_run = open_form(opened.run(method="best").get_absolute_url(), "//form[contains(@action, '/choose/')]")
    seats = opened.seat().split().seats()
    assert "moved to another step" in change_day(closes_on="2099-01-01") and "moved to another step" in use_run()
    run_jobs()
    assert opened.seats() == seats and sections_of(opened.round).exists()


def test_a_pin_does_not_move_a_student_back(opened, pupils, principal):
    entry = opened.seat().entry(pupils[0])
    decide(entry, opened.principal, opened.options["TH2"])
    pin = {"option": opened.options["TH1"].pk, "seen": opened.options["TH1"].pk, "pin": "true"}
    for seat in ("TH2", "Takes no seat"):
        page = principal.post(reverse("rounds:move", args=[entry.pk]), pin, headers={"HX-Request": "true"})
        assert f"has become “{seat}”" in page.text and opened.seats()[pupils[0].pk] != "TH1"
        decide(entry, opened.principal, None, is_withdrawn=True)


def test_class_names_are_neither_put_back_nor_dropped_in_silence(opened, open_form):
    section = sections_of(opened.seat().split().round).first()
    send = open_form(url_of(opened, "classes"))
    rename_classes(opened.round, {section.pk: "10 Toán"})
    assert "“10A1” has become “10 Toán”" in send(publish="")
    opened.publish()
    assert "were not saved" in send(publish="") and "were not saved" in send()
    assert "were not saved" not in send(publish="", **{f"name_{section.pk}": "10 Toán"})


def test_classes_that_changed_since_their_page_was_opened_are_not_published(opened, pupils, open_form, run_jobs):
    send = open_form(url_of(opened.seat().split(), "classes"))
    decide(opened.entry(pupils[0]), opened.principal, None, is_withdrawn=True)
    assert "This changed after you opened the page" in send(publish="")
    run_jobs()
    assert not Round.objects.get().is_published
    open_form(url_of(opened, "classes"))(publish="")
    run_jobs()
    assert Round.objects.get().is_published


def test_settings_are_not_overwritten(cast, scene, pupils, open_form):
    pages = [url_of(scene, name) for name in ("rule", "admission_groups")]
    forms = [open_form(url) for url in pages]
    forms.append(open_form(scene.entry(pupils[4]).get_absolute_url(), "//form[contains(@action, '/score/')]"))
    Round.objects.update(most_wishes=2)
    StudyField.objects.first().delete()
    set_score(scene.entry(pupils[4]), 7.5, scene.principal)
    assert all("Nothing was saved:" in send() for send in forms)
    send = open_form(url_of(scene.open(), "typists"))
    set_typists(scene.round, [cast.math_teacher], scene.principal)
    assert "Nothing was saved:" in send() and scene.round.typists.exists()


def test_someone_alone_may_switch_language_and_send_a_form_twice(scene, pupils, principal, open_form):
    edits = {
        reverse("electives:offer", args=[10]): {"added": "Cờ vua"},
        reverse("electives:links"): {"of:math": "physics"},
        reverse("rounds:option", args=[scene.options["TH1"].pk]): {"classes": 2},
        url_of(scene, "rule"): {"most_wishes": 2, "tie_1": "", "tie_2": "math"},
        scene.entry(pupils[0]).get_absolute_url(): {"option": scene.options["TH1"].pk},
        url_of(scene, "admission_groups"): {"form-7-code": "A02", "form-7-subject_1": "math"},
    }
    for url, typed in edits.items():
        principal.cookies["django_language"] = "vi"
        send = open_form(url)
        principal.cookies["django_language"] = "en"
        assert "Nothing was saved:" not in send(**typed) + send(**typed), url
        assert "Nothing was saved:" in send(), url


def test_after_publishing_wishes_are_refused_aloud_and_no_longer_asked_for(cast, opened, principal, sign_in):
    set_typists(opened.round, [cast.math_teacher], opened.principal)
    assert "Scan to give wishes" in principal.get(url_of(opened, "wish_forms")).text
    entry = opened.seat().publish().entry(cast.student)
    for user, url in [
        (None, reverse("rounds:family", args=[entry.token])),
        (cast.math_teacher, reverse("rounds:type_wishes", args=[entry.pk])),
    ]:
        assert "Nothing was saved:" in sign_in(user).post(url, {"wish_1": entry.seat_id}, follow=True).text
    assert "Scan to see the result" in principal.get(url_of(opened, "wish_forms")).text
    assert "change their wishes" not in principal.get(entry.get_absolute_url()).text


def test_an_approved_request_counts_its_own_seat(opened, pupils, principal):
    change = request_change(opened.seat().publish().entry(pupils[0]), opened.options["TH2"], "Xin", opened.principal)
    assert "1 of 2 seats taken" in principal.get(change.get_absolute_url()).text
    page = principal.post(change.get_absolute_url(), {"approve": "", "reason": "Được"}, follow=True)
    assert "2 of 2 seats taken" in page.text
