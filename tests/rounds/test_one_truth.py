"""What happens to a round after its run, one case at a time. `test_state_machine` mixes them."""

from datetime import date

import pytest
from django.urls import reverse

from apps.core.messages import BadInput
from apps.rounds.models import Change
from apps.rounds.offer.options import save_option
from apps.rounds.publishing.classes import class_lists, find_strays, move_to_class, sections_of, split_into_classes
from apps.rounds.publishing.late_changes import approve, request_change
from apps.rounds.roster import Roster
from apps.rounds.seating.decisions import accept_suggestions, decide, suggestions_for
from apps.rounds.seating.runs import choose_run
from apps.rounds.stages import update_entries
from apps.rounds.wishes.answers import Answer, save_wishes
from apps.students.models import Admission, AdmissionList, Enrolment, Student
from tests.rounds.support import Scene
from tests.support.cast import add_student


@pytest.fixture
def seated(scene, pupils):
    return scene.open(dict(zip(pupils, ["TH1", "TH1", "TH1 TH2", "TH3", "TH3"], strict=True))).seat()


def classes():
    return dict(Enrolment.objects.filter(year=2027).values_list("student", "school_class__name"))


def test_a_first_wish_given_by_the_principal_is_not_said_to_be_refused(seated, pupils):
    assert "filled at the student's own score" in seated.reasons(pupils[2])
    decide(seated.entry(pupils[2]), seated.principal, seated.options["TH1"], may_overfill=True)
    assert seated.reasons(pupils[2]) == "The principal decided on this seat. This is wish 1."


def test_after_a_late_form_the_seat_is_not_called_a_wish(seated, pupils):
    save_wishes(
        seated.round, [Answer(seated.entry(pupils[0]).pk, [seated.options["TH2"].pk])], "staff", seated.principal
    )
    assert "This is wish" not in seated.reasons(pupils[0])
    assert "not among the student's wishes. The wishes were changed" in seated.reasons(pupils[0])


def test_a_leaver_has_no_seat_anywhere_and_comes_back_as_the_same_student(cast, seated, principal):
    entry, round_id = seated.publish().entry(cast.student), seated.round.pk
    change = request_change(entry, seated.options["TH2"], "Xin chuyển", seated.principal)
    Student.objects.filter(pk=cast.student.pk).update(left_on=date(2027, 9, 1))
    for url in (entry.get_absolute_url(), reverse("rounds:family", args=[entry.token])):
        text = principal.get(url).text
        assert "has left the school" in text and "10A1" not in text
    assert principal.get(reverse("rounds:wishes", args=[round_id])).text.count("10A1 · TH1") == 1
    with pytest.raises(BadInput, match="has left the school"):
        approve(change, seated.principal, reason="Đồng ý", make_up=[], has_commitment=False)
    principal.post(change.get_absolute_url(), {"refuse": "", "reason": "Đã chuyển trường"})
    for button in ("approve", "refuse"):
        assert "already decided" in principal.post(change.get_absolute_url(), {button: "", "reason": "Khác"}).text

    form = {"full_name": cast.student.full_name, "birth_date": "2012-03-04", "request": "Quay lại"}
    late, form["option"] = reverse("rounds:late_admission", args=[round_id]), seated.options["TH2"].pk
    assert "a similar record: Tôn Nữ Quỳnh Dao" in principal.post(late, form | {"full_name": "Tôn Nữ Quỳnh Dạo"}).text
    url = principal.post(late, form).url
    principal.post(url, {"approve": "", "reason": "Nhận"})
    assert (
        Student.objects.get(full_name=cast.student.full_name).left_on is None and classes()[cast.student.pk] == "10A2"
    )


@pytest.mark.parametrize("verdict", ["approve", "refuse"])
def test_a_late_applicant_is_on_the_admission_list_only_once_approved(cast, principal, verdict):
    admitted = AdmissionList.objects.create(school=cast.school, year=2027)
    Admission.objects.create(school=cast.school, admission_list=admitted, student=cast.student)
    scene = Scene(cast, years_ahead=0, is_for_admitted=True).open({cast.student: "TH1"}).seat().publish()
    form = {
        "full_name": "Mai Muộn",
        "birth_date": "2012-05-06",
        "option": scene.options["TH1"].pk,
        "request": "Xin vào",
    }
    url = principal.post(reverse("rounds:late_admission", args=[scene.round.pk]), form).url
    assert admitted.admissions.count() == 1
    principal.post(url, {verdict: "", "reason": "Đã xét"})
    late = Change.objects.get().entry.student
    assert late.admissions.exists() == (late.left_on is None) == (verdict == "approve")


def test_a_second_intake_fills_what_is_left(cast, seated, pupils, principal):
    seated.publish()
    before, newcomers = classes(), [add_student(cast.class_9a, f"Hồ Đợt Hai {at}") for at in range(3)]
    second = Scene(cast, name="Đợt 2")
    assert (
        set(second.seats()) == {each.pk for each in newcomers}
        and sum(map(Roster(second.round).seats_left, second.options.values())) == 1
    )
    second.change_option("TH3", classes=2)
    second.open(dict.fromkeys(newcomers, "TH1 TH2 TH3")).seat()
    page = principal.get(reverse("rounds:classes", args=[second.round.pk])).text
    assert "may be uneven" in page and "are balanced" not in page
    second.publish()
    assert classes().items() >= before.items()
    assert sorted(classes()[each.pk] for each in newcomers) == ["10A2", "10A4", "10A4"]
    assert all("Wish 1, TH1: all its seats had already been taken" in second.reasons(each) for each in newcomers)
    assert find_strays(Roster(seated.round)) == find_strays(Roster(second.round)) == []
    change = request_change(seated.entry(pupils[0]), seated.options["TH2"], "Xin chuyển", seated.principal)
    with pytest.raises(BadInput, match="TH2 is full"):
        approve(change, seated.principal, reason="Đồng ý", make_up=[], has_commitment=False)


def test_the_first_intake_may_ask_for_the_seats_that_a_second_added(cast, seated, pupils, principal):
    seated.publish()
    newcomers = [add_student(cast.class_9a, f"Hồ Đợt Hai {at}") for at in range(3)]
    second = Scene(cast, name="Đợt 2")
    second.change_option("TH1", greatest_size=4)
    second.change_option("TH3", classes=2)
    sizes = {"classes": 1, "least_size": 1, "greatest_size": 2}
    subjects = ["physics", "chemistry", "music", "fine_arts"]
    second.options["TH4"] = second.round.options.create(school=cast.school, name="TH4", subjects=subjects, **sizes)
    second.open(dict(zip(newcomers, ["TH1", "TH3", "TH4"], strict=True))).seat().publish()

    def lists(scene):
        return [(str(each.section), len(each.members), each.is_large) for each in class_lists(Roster(scene.round))]

    assert lists(seated) == lists(second)
    for pupil, name, class_name in ((0, "TH3", "10A4"), (1, "TH4", "10A5"), (3, "TH1", "10A1")):
        option = seated.round.options.get(name=name)
        change = request_change(seated.entry(pupils[pupil]), option, "Xin chuyển", seated.principal)
        approve(change, seated.principal, reason="Đồng ý", make_up=[], has_commitment=False)
        assert classes()[pupils[pupil].pk] == class_name
    assert find_strays(Roster(seated.round)) == find_strays(Roster(second.round)) == []
    for page in ("offer", "wishes", "seats", "lists"):
        assert principal.get(reverse(f"rounds:{page}", args=[seated.round.pk]), follow=True).status_code == 200


def test_an_earlier_run_cannot_undo_a_change_to_the_number_of_classes(scene, pupils, press):
    run = scene.open({pupils[0]: "TH1"}).run()
    scene.options["TH2"].classes = 3
    save_option(scene.options["TH2"], scene.principal)
    with pytest.raises(BadInput, match="Run it again"):
        choose_run(run, scene.principal)
    assert "Run it again" in press(reverse("rounds:what_if", args=[run.outcomes.first().pk, 2])).text
    assert [option.classes for option in scene.seat().round.options.all()] == [1, 3, 1]


@pytest.mark.parametrize("page", ["decisions", "classes"])
def test_an_entry_rule_added_later_names_those_who_do_not_meet_it(seated, pupils, principal, page):
    seated.change_option("TH1", entry_subject="math", entry_minimum=9)
    (obstacle,) = principal.get(reverse(f"rounds:{page}", args=[seated.round.pk])).context["obstacles"]
    assert [member.student_id for member in obstacle.members] == [pupils[1].pk]


def test_a_seat_given_after_the_split_has_a_class_and_moves_by_hand_are_kept(cast, seated, pupils):
    seated.change_option("TH3", classes=2, greatest_size=3)
    seated.split()
    other = sections_of(seated.round).filter(option__name="TH3").exclude(members__student=pupils[3]).get()
    move_to_class(seated.entry(pupils[3]), other, seated.principal)
    newcomer = add_student(cast.class_9a, "Hồ Mới Đến")
    update_entries(seated.round)
    accept_suggestions(
        seated.round, seated.principal, {pk: each.pk for pk, each in suggestions_for(Roster(seated.round)).items()}
    )
    assert seated.entry(newcomer).section.option == seated.entry(newcomer).seat
    split_into_classes(seated.round, seated.principal)
    assert seated.entry(pupils[3]).section == other
