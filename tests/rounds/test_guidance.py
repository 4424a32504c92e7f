"""The ranking of options, and what families report."""

import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone, translation
from lxml import html
from msgspec.structs import replace

from apps.electives.models import Decision, Recommendation
from apps.modeling.outlooks.forecasts import EQUAL
from apps.privacy.consent import record_consent
from apps.privacy.erasure import erase_on_request
from apps.privacy.export import tables_of
from apps.rounds.guidance.advice_sections import draw_sections
from apps.rounds.models import FamilyReport, Round, StudyField
from apps.rounds.seating.runs import RunInputs
from apps.students.models import Admission, AdmissionList, Student
from apps.students.subjects.catalogue import UPPER_SECONDARY_ELECTIVES
from tests.electives.support import give_advice
from tests.rounds.state_machine.checks import read_page, read_rows, text_of
from tests.rounds.support import Scene
from tests.support.cast import add_student
from tests.support.clients import client_of

SCIENCES = {
    "physics": 0.9,
    "chemistry": 0.9,
    "biology": 0.8,
    "informatics": 0.6,
    "geography": 0.1,
    "economics_law": 0.1,
}
HUMANITIES = {
    "natural_science": "5",
    "informatics": "5,5",
    "technology": "7",
    "history_geography": "9,5",
    "civics": "9.8",
}


@pytest.fixture
def admitted(cast):
    admission_list = AdmissionList.objects.create(school=cast.school, year=2027)
    students = [Student.objects.create(school=cast.school, full_name=name) for name in ("Đỗ An", "Đỗ Bình")]
    for student, total in zip(students, (24, 25), strict=True):
        Admission.objects.create(school=cast.school, admission_list=admission_list, student=student, total=total)
    return students


@pytest.fixture
def intake(cast, admitted):
    with translation.override("en"):
        return Scene(cast, years_ahead=0, is_for_admitted=True).open(dict.fromkeys(admitted, "TH1 TH2"))


@pytest.fixture
def report(intake, admitted, sign_in):
    """report(**fields) posts the first student's form, and returns the page that follows."""
    url = reverse("rounds:family", args=[intake.entry(admitted[0]).token])
    return lambda **fields: sign_in(None).post(url, {"report": "", **fields}, follow=True)


def ranked(page):
    page = html.fromstring(page.text) if hasattr(page, "status_code") else page
    return {text_of(each.find("h3")): text_of(each) for each in page.xpath("//*[@class='ranking']/li")}


def field_id(name):
    return StudyField.objects.get(name=name).pk


def test_options_are_ranked_with_the_outlook_in_each_subject_and_groups_in_words(cast, scene, principal, sign_in):
    outlooks = give_advice(cast.student, SCIENCES).outlooks
    entry = scene.open().entry(cast.student)
    pages = [
        sign_in(None).get(reverse("rounds:family", args=[entry.token])),
        principal.get(entry.get_absolute_url()),
        principal.get(reverse("electives:student", args=[cast.student.pk])),
    ]
    options = ranked(pages[0])
    assert list(options) == ["TH1 Best fit", "TH2", "TH3"]
    assert all(ranked(page) == options for page in pages)
    physics = outlooks["physics"]
    assert f"Physics{physics.expected:.1f} {physics.low:.1f}–{physics.high:.1f}" in options["TH1 Best fit"]
    assert "Closes C00 (Literature, History, Geography)" in options["TH1 Best fit"]
    at_risk = [name for name, text in options.items() if "under 5: Geography" in text]
    assert outlooks["geography"].is_at_risk and at_risk == ["TH2", "TH3"]


def test_an_option_that_an_earlier_intake_filled_is_marked_and_not_advised(cast, scene, pupils, principal, sign_in, rf):
    scene.open(dict(zip(pupils, ["TH1", "TH1", "TH2", "TH3", "TH3"], strict=True))).seat().publish()
    assert "Mean priority score" in principal.get(reverse("rounds:lists", args=[scene.round.pk])).text
    newcomer = add_student(cast.class_9a, "Hồ Đợt Hai")
    give_advice(newcomer, SCIENCES)
    second = Scene(cast, name="Đợt 2")
    second.change_option("TH3", classes=2)
    url = reverse("rounds:family", args=[second.open({newcomer: "TH1"}).entry(newcomer).token])
    page = sign_in(None).get(url)
    assert list(ranked(page)) == ["TH1 Full", "TH2 Best fit", "TH3"]
    assert "TH1 (Full): Physics" in page.text and "TH1 is full" in page.text
    assert principal.get(reverse("rounds:wish_forms", args=[second.round.pk])).text.count("(Full)") == 1
    with translation.override("en"):
        slip = draw_sections(rf.get("/"), [newcomer], 2027, "slip")[newcomer.pk]
    assert re.findall("<li><b>(.*?)<", slip) == ["TH2", "TH3"] and "Full: TH1." in slip

    Student.objects.filter(pk=pupils[0].pk).update(left_on=timezone.localdate())
    assert list(ranked(sign_in(None).get(url))) == ["TH1 Best fit", "TH2", "TH3"]


def test_options_that_the_marks_cannot_tell_apart_are_left_to_interest(cast, scene, principal):
    give_advice(cast.student, dict.fromkeys(UPPER_SECONDARY_ELECTIVES, 0.7) | {"physics": 0.72})
    page = principal.get(scene.entry(cast.student).get_absolute_url())
    assert "about equally well" in page.text and "Best fit" not in page.text


def test_of_options_that_fit_alike_one_with_a_subject_at_risk_is_not_the_best(cast, scene, principal):
    give_advice(cast.student, {"chemistry": 0.1, "biology": 0.9})
    Recommendation.objects.update(scores={"chemistry": 0.1, "biology": 0.9, "geography": 0.5})
    page = principal.get(scene.entry(cast.student).get_absolute_url())
    assert list(ranked(page)) == ["TH1", "TH2 Best fit", "TH3 Best fit"] and "under 5: Chemistry" in ranked(page)["TH1"]
    assert "TH1 would fit about as well as TH2, but with a risk of a mark under 5." in page.text


def test_an_option_of_which_the_marks_say_nothing_is_neither_best_nor_worse(cast, scene, principal):
    give_advice(cast.student, {"chemistry": 0.2, "technology": 0.4})
    page = principal.get(scene.open({cast.student: "TH3"}).entry(cast.student).get_absolute_url())
    assert list(ranked(page))[-1] == "TH3" and "The marks say nothing about Geography, " in page.text
    Recommendation.objects.update(scores={"chemistry": 0.9, "technology": 0.4})
    assert "clearly better" not in principal.get(scene.entry(cast.student).get_absolute_url()).text


def test_no_option_is_clearly_better_by_electives_that_the_advice_calls_about_equal(cast, scene, principal):
    outlooks = give_advice(cast.student, SCIENCES).outlooks
    scene.open({cast.student: "TH3"})

    def says_clearly_better():
        pages = [reverse("electives:student", args=[cast.student.pk]), scene.entry(cast.student).get_absolute_url()]
        listed = read_page(principal, reverse("rounds:wishes", args=[scene.round.pk]) + "?show=against")
        is_listed = cast.student.full_name in text_of(listed.find(".//main"))
        return {is_listed, *("fits clearly better" in principal.get(url).text for url in pages)}

    assert says_clearly_better() == {True}
    equal = {key: replace(each, tier=EQUAL, chances=(0, 0, 0, 1, 0)) for key, each in outlooks.items()}
    Recommendation.objects.update(outlooks=equal)
    assert says_clearly_better() == {False}
    page = principal.get(reverse("electives:student", args=[cast.student.pk]))
    assert "about equally well in these options" in page.text and "Best fit" not in page.text
    Recommendation.objects.update(outlooks=equal | {"geography": replace(outlooks["geography"], tier=EQUAL)})
    assert list(ranked(principal.get(scene.entry(cast.student).get_absolute_url()))) == ["TH1 Best fit", "TH2", "TH3"]
    Recommendation.objects.update(decision=Decision.OVERRIDDEN, chosen=["physics", "chemistry", "biology"])
    assert says_clearly_better() == {True}


def test_an_option_that_closes_the_intended_field_is_never_advised_over_one_that_keeps_it(report):
    assert next(iter(ranked(report(**HUMANITIES)))) != "TH1"
    page = report(**HUMANITIES, study_field=field_id("Medicine and pharmacy"))
    assert next(iter(ranked(page))) == "TH1 Best fit" and "close the intended field of study come last" in page.text
    assert "fits clearly better" not in page.text


def test_single_electives_are_not_called_combinations(cast, pupils, sign_in):
    round = Scene(cast, kind="groups").round
    round.options.all().delete()
    for name, subject in (("Âm nhạc", "music"), ("Tin học", "informatics")):
        sizes = {"classes": 1, "least_size": 1, "greatest_size": 9}
        round.options.create(school=cast.school, name=name, subjects=[subject], **sizes)
    scene = Scene(cast, kind="groups").open()
    entry, family, principal = scene.entry(cast.student), client_of(None, "vi"), client_of(cast.principal, "vi")
    link = reverse("rounds:family", args=[entry.token])

    def read(client, *urls):
        return " ".join(text_of(read_page(client, url).find(".//main")) for url in urls).lower()

    def steps(*names):
        return [reverse(f"rounds:{name}", args=[round.pk]) for name in names]

    family.post(link, {"wish_1": scene.options["Âm nhạc"].pk})
    seen = read(family, link) + read(principal, *steps("offer", "add_option", "notice", "wishes", "wish_forms"))
    scene.seat()
    seen += read(principal, *steps("seats", "decisions"), round.allocations.get().get_absolute_url())
    scene.split()
    seen += read(principal, *steps("decisions", "classes"), entry.get_absolute_url())
    scene.publish()
    seen += read(family, link) + read(principal, *steps("lists", "print_lists"))
    assert re.findall(".{30}tổ hợp.{30}", seen) == []
    assert "tối đa 2 nguyện vọng" in seen and "môn yêu thích" not in seen


def test_an_option_out_of_reach_is_never_the_best_fit(cast, scene, principal):
    give_advice(cast.student, SCIENCES)
    scene.change_option("TH1", entry_subject="math", entry_minimum=10)
    page = principal.get(scene.entry(cast.student).get_absolute_url())
    assert list(ranked(page)) == ["TH1 Entry rule not met", "TH2 Best fit", "TH3"]


def test_a_slip_ranks_the_combinations_and_gets_its_link_when_wishes_open(cast, scene, principal):
    give_advice(cast.student, SCIENCES)
    url, token = reverse("electives:slip", args=[cast.student.pk]), scene.entry(cast.student).token
    (section,) = read_page(principal, url).find_class("slip-round")
    assert [text_of(each) for each in section.iter("li")][::2] == [
        "TH1: Physics, Chemistry, Biology, Informatics. Best fit. Opens: A00, A01, B00, C01, D01, D07. Closes: C00.",
        "TH3: Geography, Economics and law, Music, Fine arts. At risk: Geography. "
        "Opens: C00, D01. Closes: A00, A01, B00, C01, D07.",
    ]
    assert "B00 (Math, Chemistry, Biology)" in text_of(section) and token not in text_of(section)
    scene.open()
    assert token in principal.get(url).text


def test_more_slips_cost_no_more_queries_and_names_stay_text(scene, pupils, rf):
    scene.open().round.options.filter(name="TH1").update(name="<i>")
    counts = []
    for students in (pupils[:1], pupils):
        with CaptureQueriesContext(connection) as queries:
            drawn = draw_sections(rf.get("/"), students, scene.round.year, "slip")
        counts.append(len(queries))
    assert counts[0] == counts[1]
    assert all(scene.entry(each).token in drawn[each.pk] and "<i>" not in drawn[each.pk] for each in pupils)


def test_reported_marks_rank_the_options_and_are_marked_as_the_familys(intake, admitted, report, principal):
    give_advice(admitted[0], SCIENCES)
    page = report(**HUMANITIES)
    assert list(ranked(page))[-1] == "TH1" and "marks that the family reported" in page.text
    assert "the school holds show a risk of a mark under 5 in Geography." in page.text
    for url in (intake.entry(admitted[0]).get_absolute_url(), reverse("electives:student", args=[admitted[0].pk])):
        staff = read_page(principal, url)
        reported = text_of(staff.get_element_by_id("reported"))
        assert "Not checked by the school" in reported and "History and geography 9.5" in reported
        assert ranked(staff) == ranked(page)
    assert "reported" not in principal.get(intake.entry(admitted[1]).get_absolute_url()).text


@pytest.mark.parametrize(("mark", "is_lifted"), [("10", True), ("2", False)])
def test_a_report_of_one_mark_is_weighed_against_the_other_subjects(intake, admitted, report, mark, is_lifted):
    give_advice(admitted[0], dict.fromkeys(SCIENCES, 0.5))
    first = next(iter(ranked(report(natural_science=mark))))
    assert first.startswith("TH1") == is_lifted and (first == "TH1 Best fit") == is_lifted


def test_a_failed_mark_that_the_family_reports_is_named_even_where_the_outlook_is_kind(report):
    assert "is not a pass" not in report(**HUMANITIES).text
    assert "mark in Natural science is not a pass" in report(**HUMANITIES | {"natural_science": "4,2"}).text


def test_the_principals_choice_outranks_reported_marks(admitted, report):
    give_advice(admitted[0], {"music": 0.9})
    Recommendation.objects.update(decision="overridden", chosen=["physics", "chemistry", "biology", "informatics"])
    page = report(**HUMANITIES)
    assert next(iter(ranked(page))) == "TH1 Best fit" and "the principal advises" in page.text


def test_the_marks_are_not_said_to_be_silent_on_a_subject_whose_outlook_is_shown(admitted, report):
    give_advice(admitted[0], {})
    Recommendation.objects.update(decision="overridden", chosen=["biology"])
    silent = re.search(r"The marks say nothing about (.+?):", report(history_geography="7").text)[1].split(", ")
    assert "Geography" not in silent and "Physics" in silent


def test_a_report_changes_nothing_that_seats_are_given_by(intake, admitted, report):
    give_advice(admitted[0], SCIENCES)
    Round.objects.update(period_key="2026:year:average", tie_subjects=["math"])
    intake.change_option("TH1", entry_subject="math", entry_minimum=8)
    intake.round.refresh_from_db()
    before = RunInputs(intake.round)
    report(**HUMANITIES, math="10", favourites=["music"], study_field=field_id("Law"))
    after = RunInputs(intake.round)
    assert FamilyReport.objects.get().marks["math"] == 10
    assert (after.candidates, after.fingerprint) == (before.candidates, before.fingerprint)


def test_staff_see_where_wish_interest_and_outlook_disagree(intake, admitted, report, principal):
    intake.open({admitted[0]: "TH3", admitted[1]: "TH3"})
    marks = {"natural_science": "9,5", "informatics": "9", "history_geography": "6", "civics": "6"}
    page = report(**marks, favourites=["math", "biology"], study_field=field_id("Medicine and pharmacy"))
    assert "Leads to Medicine and pharmacy, through A00 (Math, Physics, Chemistry); B00" in ranked(page)["TH1 Best fit"]
    assert "Opens none of the admission groups for Medicine and pharmacy" in ranked(page)["TH3"]
    listed = read_page(principal, reverse("rounds:wishes", args=[intake.round.pk]) + "?show=against")
    assert read_rows(listed, "//*[@id='results']") == [
        [
            *("Đỗ An", "", "TH3", "TH1", "Medicine and pharmacy · Math, Biology"),
            "TH1 fits clearly better than the first wish. "
            "The first wish closes the intended field of study, Medicine and pharmacy. "
            "The first wish has none of the favourite electives: Biology.",
        ]
    ]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"math": "85"}, "from 0 to 10"),
        ({"math": "nan"}, "Enter a number"),
        ({"math": "giỏi"}, "Enter a number"),
        ({"favourites": "chess"}, "valid choice"),
        ({"study_field": "0"}, "valid choice"),
        ({"math": "6", "seen": ""}, "has become “Math 7”"),
    ],
)
def test_a_bad_or_stale_report_keeps_the_earlier_one(report, fields, words):
    report(math="7")
    assert words in report(**fields).text
    assert FamilyReport.objects.get().marks == {"math": 7}


@pytest.mark.parametrize(("typed", "kept"), [("7,25", 7.25), ("7,125", 7.13)])
def test_a_report_may_be_sent_again_from_the_same_page(report, typed, kept):
    assert all("has become" not in report(math=typed, seen="").text for _ in range(2))
    assert FamilyReport.objects.get().marks == {"math": kept}
    assert "has become" in report(math=typed, favourites="math", seen="").text


def test_a_report_leaves_the_wishes_alone_and_an_empty_one_is_deleted(intake, admitted, report):
    report(math="7")
    report(math="")
    assert not FamilyReport.objects.exists() and intake.wishes(admitted[0]) == ["TH1", "TH2"]


def test_no_report_is_taken_after_the_last_day(report):
    Round.objects.update(closes_on=timezone.localdate() - timedelta(days=1))
    assert "Wishes have closed" in report(math="7").text and not FamilyReport.objects.exists()


def test_a_school_that_has_the_marks_asks_only_for_interests(cast, scene, sign_in):
    url = reverse("rounds:family", args=[scene.open().entry(cast.student).token])
    page = sign_in(None).post(url, {"report": "", "math": "10", "favourites": "music"}, follow=True)
    assert "Marks in grade 9" not in page.text
    assert list(FamilyReport.objects.values_list("marks", "favourites")) == [({}, ["music"])]


def test_a_report_is_exported_and_erased_with_the_student(cast, admitted, report):
    report(civics="8,5", favourites=["music"], study_field=field_id("Law"))
    with translation.override("en"):
        (row,) = next(table.rows for table in tables_of(admitted[0]) if table.title == "Reported by the family")
    assert row[1:4] == ["Civics: 8.5", "Music", "Law"] and row[4].startswith("Economics and law: ")
    erase_on_request(admitted[0], cast.principal)
    assert not FamilyReport.objects.exists()


def test_withdrawn_consent_deletes_the_report_and_takes_no_other(cast, admitted, report):
    report(math="7")
    record_consent(cast.school, {admitted[0].pk: "withdrawn"}, cast.principal)
    page = report(math="8")
    assert "has been withdrawn" in page.text and "Favourite subjects" not in page.text
    assert "Send the wishes" in page.text and not FamilyReport.objects.exists()
