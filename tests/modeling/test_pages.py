import re
from html import unescape
from io import BytesIO
from xml.etree import ElementTree

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from openpyxl import load_workbook

from apps.core.periods import Period
from apps.jobs.models import Job
from apps.mining.options import FOUNDING
from apps.modeling.dataset.relative_periods import ENTRANCE_EXAM, Slot
from apps.modeling.models import StoredModel
from apps.modeling.training.versions import model_for
from apps.students.classes.groups import Group
from apps.students.models import Admission, AdmissionList, Student
from apps.students.subjects.catalogue import SUBJECTS
from tests.modeling.cohorts import add_labelled, add_placed, at_random, by_noisy_best, by_threshold
from tests.support.cast import YEAR, give_marks

TRAIN = reverse("modeling:train")
GRADE_8 = {"advised": f"grade-{YEAR}-8"}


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


def test_one_press_trains_by_the_automatic_method_and_the_page_gives_the_verdict(cast, principal, trained):
    add_labelled(cast.school, by_threshold)
    assert "300 students to learn from" in words(principal.get(TRAIN, GRADE_8))
    model = trained()
    page = words(principal.get(model.get_absolute_url()))
    assert (model.method, model_for(Group(YEAR, 8))) == ("auto", model)
    assert "The tree is clearly better than a simple guess" in page
    assert re.search(r"right \d+% of the time \(likely \d+% to \d+%\), against \d+% .* and \d+% for picking", page)
    assert re.search(r"IF Natural science is at least (about )?6\.\d THEN Math", page)
    assert [each["method"] for each in model.report["methods"]] == ["auto", "founding", "id3", "c45", "rough", "fuzzy"]
    assert "Female · 150 students" in page
    assert "Model 1 In use" in words(principal.get(reverse("modeling:list")))


@pytest.mark.parametrize(
    ("label_of", "verdict"),
    [(by_noisy_best, "advice goes by each student's best mark"), (at_random, "The marks cannot tell")],
)
def test_a_tree_that_does_not_win_says_so(cast, principal, trained, label_of, verdict):
    add_labelled(cast.school, label_of)
    assert verdict in words(principal.get(trained(method="c45").get_absolute_url()))


def test_a_reduct_shows_what_it_dropped(cast, principal, trained):
    add_labelled(cast.school, by_threshold)
    assert trained(method="founding").model_json["options"] == FOUNDING.to_json()
    model = trained(method="id3", reduct_first="on")
    dropped = re.search("Dropped by the reduct: (.*) How it was made", words(principal.get(model.get_absolute_url())))
    assert dropped[1].split(", ") == [str(SUBJECTS[subject]) for subject in model.model_json["dropped"]]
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
    assert model.model_json["reduct"]["cuts"]["math"] == [5, 6.5]
    assert "Rows that are certain Tolerance: 2.5% Bands: 5; 6.5" in words(principal.get(model.get_absolute_url()))


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"purity": "180"}, "less than or equal to 100"),
        ({"method": "founding", "bands": "own", "cuts": "8; 5"}, "rising cuts"),
        ({"method": "id3", "reduct_first": "on", "tolerance_kind": "own"}, "This field is required"),
        ({"method": "fuzzy", "peaks_0": "7"}, "two to five peaks"),
        ({"method": "forest"}, "Select a valid choice"),
        ({"shown": "learn_from"}, "Choose at least one"),
        ({"shown": "slots"}, "Choose at least one"),
        ({"kind": "outcome"}, "wholly after the chosen ones"),
        ({"advised": f"grade-{YEAR}-9", "kind": "strengths"}, "at least two subjects for at least 5"),
    ],
)
def test_bad_choices_name_their_cause_and_start_nothing(cast, principal, choices, cause):
    add_labelled(cast.school, by_threshold, 40)
    assert cause in words(principal.post(TRAIN, GRADE_8 | choices))
    assert not Job.objects.exists()


def test_one_aptitude_for_everyone_is_refused_before_any_job(cast, principal):
    add_labelled(cast.school, lambda marks, random: "math", 40)
    assert "All 40 students have the same aptitude" in words(principal.post(TRAIN, GRADE_8))


def test_with_no_labels_and_no_history_strengths_are_offered_as_no_prediction(cast, principal, trained):
    add_labelled(cast.school, lambda marks, random: "", 40)
    assert "40 students to compare" in words(principal.get(TRAIN, GRADE_8))
    model = trained()
    assert "Relative strengths, not a prediction" in words(principal.get(model.get_absolute_url()))
    assert principal.get(reverse("modeling:tree_file", args=[model.pk])).status_code == 404


def test_changing_a_choice_resets_those_that_depend_on_it(cast, principal):
    add_placed(cast.school, talent=0, size=90)
    add_labelled(cast.school, by_threshold, 40)
    assert principal.get(TRAIN).context["form"].survey.advised == Group(YEAR, 9)
    form = principal.get(TRAIN, {"kind": "outcome"}).context["form"]
    assert form.later_slot == Slot(1, "1")
    sent = {**dict(form.answers.lists()), **{f"seen_{name}": answer for name, answer in form.seen.items()}}
    kept = principal.get(TRAIN, sent | {"subjects": ["physics", "music"]}).context["form"].recipe
    assert kept.labels.subjects == ("physics", "music")
    reset = principal.get(TRAIN, sent | GRADE_8).context["form"].recipe
    assert (reset.labels.kind, reset.learn_from) == ("aptitude", (Group(YEAR, 8),))


def test_a_later_mark_of_at_least_x_labels_students_and_training_again_keeps_the_choices(cast, principal, trained):
    marks = add_labelled(cast.school, lambda marks, random: "")
    give_marks({student: {"math": marks[student]["literature"]} for student in marks}, Period(YEAR, "2"))
    model = trained(kind="pass_mark", slots="0:1:average", pass_mark="6,5", method="c45")
    response = principal.get(model.get_absolute_url())
    assert "IF Literature is over 6.4 THEN Math at least 6.5" in words(response)
    assert model.verdict.best_mark is None
    again = principal.get(f"{TRAIN}?{response.context['retrain_query']}").context["form"].recipe
    assert again.labels == model.labels


def test_an_admission_list_learns_from_the_entrance_marks_of_earlier_years(cast, principal):
    add_placed(cast.school, talent=0, size=90)
    earlier = list(Group(YEAR, 10).students())
    entrants = [Student.objects.create(school=cast.school, full_name=f"Thí sinh {n}") for n in range(5)]
    admitted = AdmissionList.objects.create(school=cast.school, year=YEAR + 1)
    Admission.objects.bulk_create(Admission(school=cast.school, admission_list=admitted, student=s) for s in entrants)
    for year, students in ((YEAR, earlier), (YEAR + 1, entrants)):
        give_marks({each: {"math": each.pk % 10, "literature": 6} for each in students}, ENTRANCE_EXAM.period(year))
    recipe = principal.get(TRAIN).context["form"].recipe
    assert recipe.advised.is_admission_list
    assert (recipe.slots, recipe.labels.slot, recipe.learn_from) == ((ENTRANCE_EXAM,), Slot(0, "1"), (Group(YEAR, 10),))


def test_a_second_version_waits_until_it_is_put_in_use(cast, principal, trained):
    add_labelled(cast.school, by_threshold, 60)
    first, second = trained(method="c45"), trained(method="id3")
    assert model_for(Group(YEAR, 8)) == first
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
    assert [node for node, card in drawn(node=deepest).items() if card.light] == model.tree.path(deepest)

    def download():
        file = principal.get(reverse("modeling:tree_file", args=[model.pk]))
        return len(ElementTree.fromstring(file.content).findall(".//*[@data-node]")), "too large" in file.text

    assert download() == (len(model.tree), False)
    monkeypatch.setattr("apps.modeling.display.drawing.MOST_DOWNLOADED", 50)
    assert download() == (49, True)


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


def test_a_node_lists_exactly_its_students_in_a_fixed_number_of_queries(cast, principal, trained):
    marks = add_labelled(cast.school, by_threshold, 70)
    model = trained(method="id3", max_depth=1)
    counts = set()
    for node, is_above in ((1, False), (2, True)):
        with CaptureQueriesContext(connection) as queries:
            members = principal.get(reverse("modeling:node", args=[model.pk, node])).context["members"]
        counts.add(len(queries))
        wanted = {each for each in marks if (marks[each]["natural_science"] >= model.tree.threshold[0]) == is_above}
        assert {student for student, _, _ in members} == wanted
    assert len(counts) == 1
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
