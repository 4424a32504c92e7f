import pytest
from django.urls import reverse

from apps.core.messages import BadInput
from apps.core.periods import Period
from apps.electives.models import Offer
from apps.rounds.models import Round, StudyField
from apps.rounds.offer.options import count_demand, list_options, save_rule
from apps.rounds.roster import Roster
from apps.rounds.stages import return_to_offer
from apps.schools.models import School
from apps.students.models import Admission, AdmissionList, Student
from tests.electives.support import give_advice
from tests.rounds.support import Scene
from tests.support.cast import give_marks

SCIENCES = {
    "physics": 0.9,
    "chemistry": 0.9,
    "biology": 0.8,
    "informatics": 0.6,
    "geography": 0.1,
    "economics_law": 0.1,
}
OPTION = {"name": "TH9", "subjects": ["physics", "music"], "classes": 2, "least_size": 30, "greatest_size": 45}


def test_demand_counts_wishes_and_never_advice(scene, pupils):
    for student in pupils[:3]:
        give_advice(student, SCIENCES)
    assert [each.expected for each in count_demand(Roster(scene.round))] == [0, 0, 0]
    scene.open({pupils[0]: "TH3 TH1", pupils[4]: "TH2"})
    assert [(each.expected, each.any_wishes) for each in count_demand(Roster(scene.round))] == [(0, 1), (1, 1), (1, 1)]


def test_no_more_wishes_are_promised_than_there_are_options(scene, principal):
    assert scene.round.most_wishes == 4
    assert "up to 3 wishes" in principal.get(reverse("rounds:offer", args=[scene.round.pk])).text


def test_the_sample_combinations_hold_only_what_the_school_teaches(cast, scene, principal):
    taught = ["physics", "biology", "geography", "economics_law", "informatics"]
    Offer.objects.create(school=cast.school, grade=10, electives=taught, takes=4)
    scene.round.options.all().delete()
    principal.post(reverse("rounds:add_usual_options", args=[scene.round.pk]))
    options = scene.round.options.all()
    assert len({frozenset(option.subjects) for option in options}) == len(options) > 1
    for option in options:
        assert len(set(option.subjects) & set(taught)) == 4 and "chemistry" not in option.clusters


def test_admission_groups_follow_the_schools_own_list(scene, principal):
    def kept_open():
        rows = principal.get(reverse("rounds:offer", args=[scene.round.pk])).context["rows"]
        return [" ".join(group.code for group in named.admissions.open_groups) for named, _demand in rows]

    assert kept_open() == ["A00 A01 B00 C01 D01 D07", "A01 C00 C01 D01", "C00 D01"]
    url, law = reverse("rounds:admission_groups", args=[scene.round.pk]), StudyField.objects.all()[5]
    form = {"form-TOTAL_FORMS": 1, "form-INITIAL_FORMS": 0, "form-0-code": "n00", "form-0-subject_1": "music"}
    form |= {"field-TOTAL_FORMS": 1, "field-INITIAL_FORMS": 1, "field-0-id": law.pk, "field-0-name": "Âm nhạc"}
    assert "A00 is not one of the groups above" in principal.post(url, form | {"field-0-codes": "n00 a00"}).text
    principal.post(url, form | {"field-0-codes": "n00,"})
    assert kept_open() == ["", "", "N00"] and StudyField.objects.get().pk == law.pk
    first, _, last = (each.admissions for each in list_options(Roster(scene.round)))
    assert first.closed_fields == last.open_fields == ("Âm nhạc",)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"least_size": 46}, "cannot be above the greatest"),
        ({"name": "th1"}, "already called"),
        ({"clusters": ["biology"]}, "does not teach Biology"),
        ({"entry_subject": "math"}, "both parts of the entry rule"),
        ({"subjects": []}, "required"),
    ],
)
def test_an_impossible_option_is_refused(scene, principal, fields, words):
    assert words in principal.post(reverse("rounds:add_option", args=[scene.round.pk]), OPTION | fields).text
    assert scene.round.options.count() == 3


def test_an_entry_rule_takes_a_decimal_comma(scene, principal):
    principal.post(
        reverse("rounds:add_option", args=[scene.round.pk]), OPTION | {"entry_subject": "math", "entry_minimum": "8,5"}
    )
    assert [each.eligible for each in count_demand(Roster(scene.round))] == [5, 5, 5, 2]


def test_what_families_answered_to_cannot_change(cast, scene, principal):
    scene.open({cast.student: "TH1"})
    with pytest.raises(BadInput):
        save_rule(scene.round, cast.principal, score="lot")
    with pytest.raises(BadInput, match="printed rule"):
        return_to_offer(scene.round, cast.principal)
    option = scene.options["TH1"]
    assert "cannot change" in principal.post(reverse("rounds:option", args=[option.pk]), OPTION).text
    assert "in use" in principal.post(reverse("rounds:delete_option", args=[option.pk]), follow=True).text


def test_the_printed_rule_is_the_one_that_orders_students(scene, pupils, principal):
    form = {"most_wishes": 2, "score": "marks", "period_key": "2026:1:average", "tie_1": "literature"}
    principal.post(reverse("rounds:rule", args=[scene.round.pk]), form)
    roster = Roster(Round.objects.get())
    assert [each.student_id for each in roster.by_priority(roster.members)] == [pupils[at].pk for at in (0, 2, 1, 3, 4)]
    notice = principal.get(reverse("rounds:notice", args=[scene.round.pk])).text
    assert "subject by subject: Literature" in notice and "no score come after all others" in notice


def test_a_rule_sent_after_wishes_opened_is_refused_aloud(scene, principal):
    Round.objects.update(state=Round.State.WISHES)
    page = principal.post(reverse("rounds:rule", args=[scene.round.pk]), {"score": "lot"}, follow=True)
    assert "the rule can no longer be changed" in page.text


def test_an_admission_list_without_totals_goes_by_its_exam_marks(cast, principal):
    admitted = AdmissionList.objects.create(school=cast.school, year=2027)
    Admission.objects.create(school=cast.school, admission_list=admitted, student=cast.student)
    give_marks({cast.student: {"math": 8.0, "literature": 7.0}}, Period(2027, "1", "external"))
    roster = Roster(Scene(cast, years_ahead=0, is_for_admitted=True).round)
    assert [roster.score(member) for member in roster.members] == [7.5]
    for page in ("rounds:notice", "rounds:rule"):
        assert "Entrance exam 2027-2028" in principal.get(reverse(page, args=[roster.round.pk])).text


def test_an_admission_list_goes_by_entrance_score_and_then_by_lot(cast):
    admitted = AdmissionList.objects.create(school=cast.school, year=2027)
    for total in (None, 20, 24.75, 20, 0):
        student = Student.objects.create(school=cast.school, full_name="Đỗ An")
        Admission.objects.create(school=cast.school, admission_list=admitted, student=student, total=total)
    roster = Roster(Scene(cast, years_ahead=0, is_for_admitted=True).round)
    order = roster.by_priority(roster.members)
    assert list(map(roster.score, order)) == [24.75, 20, 20, 0, None]
    assert order[1].lot < order[2].lot


def test_the_notice_has_the_last_day_before_wishes_open(scene, principal):
    page = principal.post(
        reverse("rounds:open", args=[scene.round.pk]), {"closes_on": "2099-07-20", "notice": ""}, follow=True
    )
    assert "Last day for families: 20/07/2099" in page.text and Round.objects.get().state == "offer"
    assert 'value="2099-07-20"' in principal.get(reverse("rounds:offer", args=[scene.round.pk])).text


def test_an_option_page_opened_earlier_does_not_undo_a_change(scene, principal):
    url = reverse("rounds:option", args=[scene.options["TH1"].pk])
    form = OPTION | {"seen": principal.get(url).context["form"]["seen"].value()}
    scene.change_option("TH1", classes=7)
    page = principal.post(url, form)
    assert "has become “7 × 1–2" in page.text and scene.round.options.first().classes == 7
    principal.post(url, form | {"seen": page.context["form"]["seen"].value()})
    assert scene.round.options.first().classes == 2


def start_as_offered(client):
    """Press the new round's button with nothing changed."""
    form = client.get(reverse("rounds:new")).context["form"]
    chosen = {field.name: field.value() for field in form if field.value() is not None}
    return client.post(reverse("rounds:new"), {"group": next(iter(form.groups)), **chosen})


def test_a_last_grade_is_offered_a_round_for_this_year(cast, principal):
    School.objects.filter(pk=cast.school.pk).update(level=School.Level.LOWER)
    assert start_as_offered(principal).status_code == 302
    assert Round.objects.values_list("grade", "years_ahead", "kind").get() == (9, 0, "groups")


def test_a_later_intake_names_itself_and_a_second_press_starts_nothing(principal):
    start_as_offered(principal)
    Round.objects.update(state=Round.State.PUBLISHED)
    start_as_offered(principal)
    assert "There is already a round" in start_as_offered(principal).text
    first, second = Round.objects.order_by("pk").values_list("name", flat=True)
    assert second == f"{first} (round 2)"
