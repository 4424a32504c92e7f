import re
from html import unescape
from io import BytesIO
from xml.etree import ElementTree

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from lxml import html
from openpyxl import load_workbook

from apps.core.periods import Period
from apps.jobs.models import Job
from apps.mining.options import FOUNDING
from apps.modeling.dataset.recipes import Labels
from apps.modeling.dataset.relative_periods import Slot
from apps.modeling.models import StoredModel
from apps.modeling.training.versions import model_for
from apps.students.classes.groups import Group
from apps.students.subjects.catalogue import SUBJECTS
from apps.ui.downloads import XLSX
from tests.modeling.cohorts import add_labelled, at_random, by_noisy_best, by_threshold
from tests.support.cast import YEAR, add_class, add_student, give_marks

TRAIN = reverse("modeling:train")
GRADE_8 = {"slots": "0:1:average", "learn_from": f"grade-{YEAR}-8"}


def words(response):
    assert response.status_code == 200
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


@pytest.fixture
def principal(cast, sign_in):
    return sign_in(cast.principal)


@pytest.fixture
def trained(principal, run_jobs):
    def train(**choices):
        response = principal.post(TRAIN, GRADE_8 | choices)
        assert response.status_code == 302, words(response)
        run_jobs()
        model = StoredModel.objects.first()
        assert Job.objects.latest("queued_at").result_url == model.get_absolute_url()
        return model

    return train


def test_a_grade_whose_classes_are_still_empty_is_not_offered(cast, principal):
    add_labelled(cast.school, by_threshold)
    add_class(cast.school, "9A", 9, YEAR + 1)
    page = principal.get(TRAIN)
    assert page.context["form"].initial == {name: [key] for name, key in GRADE_8.items()}
    assert f"grade-{YEAR + 1}-9" not in page.text


def test_one_press_trains_by_the_automatic_method_and_the_page_gives_the_verdict(cast, principal, trained):
    add_labelled(cast.school, by_threshold)
    assert "300 students have a recorded aptitude" in words(opened := principal.get(TRAIN))
    assert opened.context["form"].initial == {name: [key] for name, key in GRADE_8.items()}
    model = trained()
    page = words(principal.get(model.get_absolute_url()))
    assert (model.method, model_for(Group(YEAR, 8))) == ("auto", model)
    assert "The tree is clearly better than a simple guess" in page
    assert re.search(r"right \d+% of the time \(likely \d+% to \d+%\), against \d+% .* and \d+% for picking", page)
    assert re.search(r"IF Natural science is at least (about )?6\.\d THEN Math", page)
    assert [each.method for each in model.report.methods] == ["auto", "founding", "id3", "c45", "rough", "fuzzy"]
    assert "Female · 150 students" in page
    assert "Tree 1 In use" in words(principal.get(reverse("modeling:list")))


@pytest.mark.parametrize(
    ("label_of", "verdict"),
    [(by_noisy_best, "not clearly better than picking the best mark"), (at_random, "The marks cannot tell")],
)
def test_a_tree_that_does_not_win_says_so(cast, principal, trained, label_of, verdict):
    add_labelled(cast.school, label_of)
    page = words(principal.get(trained(method="c45").get_absolute_url()))
    assert verdict in page and "each student's outlook decides their advice" in page


def test_a_reduct_shows_what_it_dropped(cast, principal, trained):
    add_labelled(cast.school, by_threshold)
    assert trained(method="founding").fitted.options == FOUNDING
    model = trained(method="id3", reduct_first="on")
    dropped = re.search("Dropped by the reduct: (.*) How it was made", words(principal.get(model.get_absolute_url())))
    assert dropped[1].split(", ") == [str(SUBJECTS[subject]) for subject in model.fitted.dropped]
    assert model.kept[0] == "natural_science"


def test_own_fuzzy_sets_are_used_and_drawn(cast, principal, trained):
    add_labelled(cast.school, by_threshold)
    give_marks({cast.student: {"music": 5}})  # a subject that grade 8 lacks
    model = trained(method="fuzzy", peaks_3="6; 7,5", peaks_4="5; 6")
    assert model.tree.tested(0).fuzzy_sets[1].corners[:2] == (6, 7.5)
    page = words(principal.get(model.get_absolute_url()))
    assert "Natural science 6 7.5 low high" in page
    assert "IF Natural science is high" in page


def test_stops_bands_and_tolerance_reach_the_method(cast, principal, trained):
    add_labelled(cast.school, by_noisy_best)
    reduct = {"reduct_first": "on", "tolerance_kind": "own", "tolerance": "2,5", "bands": "own", "cuts": "5; 6,5"}
    model = trained(method="rough", max_depth=2, min_leaf=15, reduct_kind="positive-region", **reduct)
    assert model.tree.depths.max() <= 2
    assert model.fitted.reduct.cuts["math"] == (5, 6.5)
    assert "Rows that are certain Tolerance: 2.5% Bands: 5; 6.5" in words(principal.get(model.get_absolute_url()))


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"purity": "180"}, "less than or equal to 100"),
        ({"method": "founding", "bands": "own", "cuts": "8; 5"}, "rising cuts"),
        ({"method": "id3", "reduct_first": "on", "tolerance_kind": "own"}, "This field is required"),
        ({"method": "fuzzy", "peaks_0": "7"}, "two to five peaks"),
        ({"method": "forest"}, "Select a valid choice"),
        ({"learn_from": []}, "Choose at least one"),
        ({"slots": "0:2:average"}, "no longer on offer"),
    ],
)
def test_bad_choices_name_their_cause_and_start_nothing(cast, principal, choices, cause):
    add_labelled(cast.school, by_threshold, 40)
    assert cause in words(principal.post(TRAIN, GRADE_8 | choices))
    assert not Job.objects.exists()


def test_one_aptitude_for_everyone_fails_the_job_with_its_cause(cast, principal, run_jobs):
    add_labelled(cast.school, lambda marks, random: "math", 40)
    job = principal.post(TRAIN, GRADE_8).url
    run_jobs()
    assert "All 40 students have the same aptitude" in words(principal.get(job))


def test_with_too_few_aptitudes_the_page_leads_to_advice(cast, principal):
    response = principal.get(TRAIN)
    assert "Too few aptitudes are recorded" in words(response) and reverse("electives:give") in response.text


def test_training_again_keeps_the_marks_the_method_and_its_options(cast, principal, trained):
    marks = add_labelled(cast.school, by_threshold, 60)
    give_marks(marks, Period(YEAR, "2"))
    model = trained(method="rough", max_depth=2, reduct_first="on", bands="own", cuts="5; 6,5")
    [again] = html.fromstring(principal.get(model.get_absolute_url()).text).xpath(
        "//a[contains(., 'Grow it again')]/@href"
    )
    [form] = html.fromstring(principal.get(again).text).xpath("//form[@id='training']")
    second = trained(**{name: [value for key, value in form.form_values() if key == name] for name in form.fields})
    assert (second.number, second.fitted.options, second.recipe) == (2, model.fitted.options, model.recipe)


def test_a_model_of_a_retired_kind_is_read_but_never_in_use(cast, principal, trained):
    add_labelled(cast.school, by_threshold, 60)
    first = trained(method="c45")
    StoredModel.objects.update(labels=Labels("outcome", Slot(1, "1"), ("math", "literature")))
    page = words(principal.get(first.get_absolute_url()))
    assert "no longer given in this way" in page and "THEN Math" in page and "In use" not in page
    assert principal.post(reverse("modeling:use", args=[first.pk])).status_code == 404
    assert trained(method="c45") == model_for(Group(YEAR, 8))


def test_a_second_version_waits_until_it_is_put_in_use(cast, principal, trained):
    add_labelled(cast.school, by_threshold, 60)
    first, second = trained(method="c45"), trained(method="id3")
    assert model_for(Group(YEAR, 8)) == first
    stale = principal.post(reverse("modeling:use", args=[second.pk]), {"seen": "another version"}, follow=True)
    assert "nothing was done" in words(stale)
    assert "now in use" in words(principal.post(reverse("modeling:use", args=[second.pk]), follow=True))
    assert model_for(Group(YEAR, 8)) == second


def test_a_large_tree_is_drawn_from_the_top_and_unfolds_on_demand(cast, principal, trained, monkeypatch):
    add_labelled(cast.school, at_random)
    model = trained(method="id3")
    url, deepest = model.get_absolute_url(), len(model.tree) - 1

    def drawn(**query):
        return {box.card.node: box.card for box in principal.get(url, query).context["drawing"].wide.boxes}

    first = drawn()
    assert len(first) <= 15 < 100 < len(model.tree.leaves)
    assert sum(card.hidden_rules + card.is_leaf for card in first.values()) == len(model.tree.leaves)
    assert list(drawn(open="0")) == [0, 1, 2]
    assert list(drawn(open="x.-1.99999999999999999999.²")) == [0]
    cards = drawn(node=deepest)
    lit = [node for node, card in cards.items() if card.light]
    assert lit == [node for node in model.tree.path(deepest) if node in cards] and lit[-1] == deepest

    def download():
        file = principal.get(reverse("modeling:tree_file", args=[model.pk]))
        cards = ElementTree.fromstring(file.content).findall(".//*[@data-node]")
        return {int(card.get("data-node")) for card in cards}, "too large" in file.text

    whole, is_cut = download()
    assert whole >= set(model.tree.leaves.tolist()) and not is_cut
    monkeypatch.setattr("apps.modeling.display.files.MOST_DOWNLOADED", 50)
    top, is_cut = download()
    assert 40 < len(top) < len(whole) / 4 and is_cut


def test_rules_are_filtered_sorted_paged_and_exported_alike(cast, principal, trained):
    add_labelled(cast.school, by_noisy_best)
    model = trained(method="id3", min_leaf=3)
    url = model.get_absolute_url()
    pages = [principal.get(url, {"page": page}).context["rules"].shown for page in (1, 2)]
    coverages = [shown.rule.coverage for page in pages for shown in page]
    assert len(coverages) > 16
    assert coverages == sorted(coverages, reverse=True)
    query = {"answer": "math", "accuracy": "60,5", "coverage": "1,2", "order": "accuracy"}
    rules = [shown.rule for shown in principal.get(url, query).context["rules"].shown]
    assert {(rule.label, rule.accuracy >= 0.605, rule.coverage >= 0.012) for rule in rules} == {("math", True, True)}
    assert [rule.accuracy for rule in rules] == sorted((rule.accuracy for rule in rules), reverse=True)
    book = load_workbook(BytesIO(principal.get(reverse("modeling:rules_file", args=[model.pk]), query).content))
    assert [row[4] for row in list(book.active.values)[1:]] == [rule.rows for rule in rules]
    assert "Enter a number" in words(principal.get(url, {"accuracy": "high"}))


@pytest.mark.parametrize(("name", "kind"), [("tree_file", "image/svg+xml"), ("rules_file", XLSX)])
def test_a_large_trees_files_are_written_by_a_job(cast, principal, trained, run_jobs, monkeypatch, name, kind):
    add_labelled(cast.school, at_random, 60)
    url = reverse(f"modeling:{name}", args=[trained(method="id3").pk])
    at_once = principal.get(url)
    monkeypatch.setattr("apps.jobs.downloads.ROWS_IN_A_REQUEST", 5)
    job = principal.get(url).url
    run_jobs()
    by_job = principal.get(principal.get(job).url, {"download": ""})
    assert by_job["Content-Type"] == at_once["Content-Type"] == kind
    assert by_job["Content-Disposition"] == at_once["Content-Disposition"]
    read = bytes if name == "tree_file" else lambda file: list(load_workbook(BytesIO(file)).active.values)
    assert read(by_job.content) == read(at_once.content)


def test_a_node_lists_exactly_its_students_in_a_fixed_number_of_queries(cast, principal, trained):
    marks = add_labelled(cast.school, by_threshold, 70)
    model = trained(method="id3", max_depth=1)
    counts, empty = set(), add_class(cast.school, "7Z", 7, YEAR)
    add_student(empty, "Chưa Có Điểm")
    for node, is_above in ((1, False), (2, True)):
        with CaptureQueriesContext(connection) as queries:
            members = principal.get(reverse("modeling:node", args=[model.pk, node])).context["members"]
        counts.add(len(queries))
        wanted = {each for each in marks if (marks[each]["natural_science"] >= model.tree.threshold[0]) == is_above}
        assert {student for student, _, _ in members} == wanted
    assert len(counts) == 1
    no_marks = principal.get(reverse("modeling:node", args=[model.pk, 1]), {"group": f"class-{empty.pk}"})
    assert "none of the marks" in no_marks.text
    assert principal.get(reverse("modeling:node", args=[model.pk, 3])).status_code == 404


def test_a_schools_own_labels_stay_text(cast, principal, trained):
    add_labelled(cast.school, lambda marks, random: "=<b>%(x)s&" if marks["math"] > 6.5 else "Bóng đá", 60)
    model = trained(method="c45")
    assert "=<b>" not in principal.get(model.get_absolute_url()).text
    picture = ElementTree.fromstring(principal.get(reverse("modeling:tree_file", args=[model.pk])).content)
    assert "=<b>%(x)s&" in "".join(picture.itertext())


def test_levels_in_place_of_numbers_give_rules_on_levels(cast, principal, trained):
    marks = add_labelled(cast.school, by_threshold)
    give_marks({each: {key: "G" if mark >= 6.5 else "TB" for key, mark in marks[each].items()} for each in marks})
    page = words(principal.get(trained(method="id3", reduct_first="on").get_absolute_url()))
    assert "IF Natural science is G THEN Math" in page


def test_a_school_with_no_marks_is_sent_to_upload(cast, sign_in):
    school = cast.department.schools.create(name="Trường Mới")
    cast.other_principal.school = school
    cast.other_principal.save()
    for name in ("modeling:list", "modeling:train", "modeling:aptitudes"):
        assert "Upload at least one term's marks" in words(sign_in(cast.other_principal).get(reverse(name)))
