from datetime import date
from io import BytesIO

import pytest
from django.conf import settings
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from openpyxl import load_workbook

from apps.core.messages import BadInput
from apps.core.periods import Period
from apps.rounds.models import Change
from apps.rounds.offer.demand import demand_by_school
from apps.rounds.publishing.classes import class_lists, publish, rename_classes, sections_of
from apps.rounds.publishing.late_changes import approve, refuse, request_change, request_late_seat
from apps.rounds.roster import Roster
from apps.rounds.seating.decisions import decide
from apps.rounds.stages import update_entries
from apps.schools.models import AuditEntry
from apps.students.classes.editing import change_class
from apps.students.classes.new_year import Choices, start_new_year
from apps.students.editing import move_student
from apps.students.models import Admission, AdmissionList, Enrolment, SchoolClass, Student
from tests.rounds.support import Scene
from tests.support.cast import add_class, add_student, enrol, give_marks

APPROVAL = {"reason": "Đồng ý", "make_up": [], "has_commitment": False}


@pytest.fixture
def seated(scene, pupils):
    return scene.open(dict(zip(pupils, ["TH1", "TH1", "TH1 TH2", "TH3", "TH3"], strict=True))).seat()


def classes_in(year):
    return dict(Enrolment.objects.filter(year=year).values_list("student", "school_class__name"))


def test_publishing_enrols_students_for_next_year_and_locks_the_round(seated, pupils):
    give_marks({pupils[0]: {"math": 7}}, Period(2027, "1"))
    before = classes_in(2026)
    publish(seated.publish().round, seated.principal)
    assert [classes_in(2027)[student.pk] for student in pupils] == ["10A1", "10A1", "10A2", "10A3", "10A3"]
    assert classes_in(2026) == before and pupils[0].cards.get(year=2027).grade == 10
    with pytest.raises(BadInput, match="published and locked"):
        decide(seated.entry(pupils[0]), seated.principal, seated.options["TH2"])
    with pytest.raises(BadInput, match="published and locked"):
        seated.open()


def test_elective_groups_leave_homerooms_alone(cast):
    before = classes_in(2026)
    scene = Scene(cast, kind="groups", year=2026, grade=9, years_ahead=0).open({cast.student: "TH2"}).seat().publish()
    assert scene.entry(cast.student).section.name == "TH2 1"
    assert classes_in(2026) == before


def test_those_who_leave_when_the_new_year_is_started_early_stay_in_the_old_years_lists(cast, monkeypatch):
    scene = Scene(cast, kind="groups", year=2026, grade=9, years_ahead=0).open({cast.student: "TH2"}).seat().publish()
    monkeypatch.setattr("django.utils.timezone.localdate", lambda: date(2027, 4, 20))
    start_new_year(cast.school, 2027, Choices(next_names={cast.class_9a.pk: ""}), cast.principal)
    assert Student.objects.get(pk=cast.student.pk).left_on == date(2027, 5, 31)
    assert cast.student.pk in [
        member.student_id for each in class_lists(Roster(scene.round)) for member in each.members
    ]
    assert demand_by_school([cast.school.pk], 2026, 9)[cast.school.pk].got_first_wish == 1


@pytest.mark.parametrize("kind", ["groups", "classes"])
def test_a_published_elective_group_can_be_changed_for_another_of_the_same_elective(cast, pupils, sign_in, kind):
    scene = Scene(cast, kind=kind, size=3)
    scene.change_option("TH1", classes=2)
    scene.open(dict.fromkeys(pupils, "TH1")).seat().publish()

    def groups():
        return {member.student_id: each.section for each in class_lists(Roster(scene.round)) for member in each.members}

    before, homerooms, entry = groups(), classes_in(2026), scene.entry(pupils[0])
    (other,) = set(before.values()) - {before[entry.student_id]}
    url, principal = reverse("rounds:move_to_class", args=[entry.pk, other.pk]), sign_in(cast.principal)
    assert (url in principal.get(entry.get_absolute_url()).text) == (kind == "groups")
    principal.post(url)
    assert groups() == before | ({entry.student_id: other} if kind == "groups" else {})
    assert classes_in(2026) == homerooms


def test_students_who_were_already_promoted_are_moved_to_their_new_classes(cast, seated, pupils):
    promoted = add_class(cast.school, "10A1", 10, 2027)
    for student in pupils:
        enrol(student, promoted)
    seated.publish()
    assert promoted.enrolments.count() == 2


def test_another_class_of_the_school_is_never_joined_by_name(cast, seated):
    add_student(add_class(cast.school, "10A1", 10, 2027), "Người Ngoài")
    sections = list(sections_of(seated.split().round))
    assert [section.name for section in sections] == ["10A2", "10A3", "10A4"]
    rename_classes(seated.round, {sections[0].pk: "10 a1"})
    with pytest.raises(BadInput, match="another class called 10 a1"):
        publish(seated.round, seated.principal)


def test_a_newcomer_is_not_dropped_and_a_leaver_frees_their_seat(cast, seated, pupils):
    seated.split()
    newcomer = add_student(cast.class_9a, "Hồ Mới Đến")
    Student.objects.filter(pk=pupils[0].pk).update(left_on=date(2027, 1, 1))
    with pytest.raises(BadInput, match="joined or left"):
        publish(seated.round, seated.principal)
    with pytest.raises(BadInput, match="waiting for your decision: 1"):
        seated.split()
    seated.publish()
    assert newcomer.pk in classes_in(2027) and pupils[0].pk not in classes_in(2027)


def test_a_student_marked_as_gone_by_mistake_is_not_dropped(seated, pupils):
    decide(seated.entry(pupils[1]), seated.principal, None, is_withdrawn=True)
    Student.objects.filter(pk=pupils[0].pk).update(left_on=date(2027, 1, 1))
    seated.split()
    Student.objects.filter(pk=pupils[0].pk).update(left_on=None)
    with pytest.raises(BadInput, match="joined or left"):
        publish(seated.round, seated.principal)
    update_entries(seated.round)
    seated.publish()
    assert pupils[0].pk in classes_in(2027) and pupils[1].pk not in classes_in(2027)


def test_a_size_lowered_after_the_run_stops_publishing(seated):
    seated.split().change_option("TH1", greatest_size=1)
    with pytest.raises(BadInput, match="TH1 has more students than seats"):
        publish(seated.round, seated.principal)


def test_the_export_has_the_schools_columns_and_is_logged(seated, pupils, principal):
    url = reverse("rounds:export", args=[seated.publish().round.pk])
    form = {
        "place_code": 2,
        "heading_code": "MaHS",
        "place_given_name": 1,
        "heading_given_name": "=Ten",
        "place_wish": 7,
    }
    book = load_workbook(BytesIO(principal.post(url, form).content))
    assert book.sheetnames == ["10A1", "10A2", "10A3"]
    assert list(book["10A1"].values) == [("=Ten", "MaHS", "Wish number"), ("An", "0071", 1), ("Dao", "HS001", 1)]
    assert book["10A1"]["A1"].data_type == "s" and AuditEntry.objects.first().topic == "export"
    assert 'value="MaHS"' in principal.get(url).text


@pytest.mark.parametrize(("kind", "heading"), [("classes", "Tổ hợp"), ("groups", "Môn học")])
def test_the_export_calls_an_option_what_its_round_does(cast, principal, kind, heading):
    scene = Scene(cast, kind=kind).open({cast.student: "TH2"}).seat().publish()
    principal.cookies[settings.LANGUAGE_COOKIE_NAME] = "vi"
    form = principal.get(reverse("rounds:export", args=[scene.round.pk])).context["form"]
    assert form["place_subjects"].initial and bool(form["place_option"].initial) == (kind == "classes")
    sent = principal.post(reverse("rounds:export", args=[scene.round.pk]), {"place_option": 1, "in_one_sheet": "on"})
    assert next(load_workbook(BytesIO(sent.content)).active.values) == (heading,)


@pytest.mark.parametrize("kind", ["classes", "groups"])
def test_a_groups_list_names_each_students_homeroom(cast, principal, kind):
    scene = Scene(cast, kind=kind).open({cast.student: "TH2"}).seat().publish()
    printed = principal.get(reverse("rounds:print_lists", args=[scene.round.pk])).text
    form = principal.get(reverse("rounds:export", args=[scene.round.pk])).context["form"]
    assert ("<td>9A</td>" in printed) == bool(form["place_former_class"].initial) == (kind == "groups")


def test_the_list_of_wishes_tells_namesakes_apart(cast, pupils, principal):
    add_student(cast.class_9a, "Lê Văn An", birth_date=date(2012, 3, 4))
    page = principal.get(reverse("rounds:wishes", args=[Scene(cast).open().round.pk])).text
    assert all(f">{name}<" in page for name in ("Lê Văn An (0071)", "Lê Văn An (04/03/2012)", "Trần Thị Hà"))


def test_a_change_moves_no_one_else_and_records_what_must_be_made_up(seated, pupils):
    seated.publish()
    before = classes_in(2027)
    change = request_change(seated.entry(pupils[0]), seated.options["TH2"], "Gia đình xin chuyển", seated.principal)
    assert change.make_up == ["geography", "economics_law", "technology"] and classes_in(2027) == before
    with pytest.raises(BadInput, match="commit"):
        approve(change, seated.principal, **APPROVAL | {"make_up": change.make_up})
    approve(change, seated.principal, **APPROVAL | {"make_up": change.make_up, "has_commitment": True})
    with pytest.raises(BadInput, match="already decided"):
        refuse(change, seated.principal, reason="Bấm nhầm")
    assert classes_in(2027) == before | {pupils[0].pk: "10A2"}
    assert Change.objects.values_list("decision", "reason", "decided_by").get() == (
        "approved",
        "Đồng ý",
        seated.principal.pk,
    )


def test_a_late_request_is_not_offered_an_option_that_has_no_class(seated, principal):
    seated.publish()
    seated.round.options.filter(name="TH2").update(classes=0)
    page = principal.get(reverse("rounds:late_admission", args=[seated.round.pk])).text
    assert "TH1 (" in page and "TH2 (" not in page


def test_a_late_admission_overfills_only_when_the_principal_says_so(seated, principal):
    seated.publish()
    before = classes_in(2027)
    form = {
        "full_name": "Mai Đến Muộn",
        "birth_date": "2012-05-06",
        "option": seated.options["TH1"].pk,
        "request": "Chuyển trường",
    }
    for _ in range(2):
        url = principal.post(reverse("rounds:late_admission", args=[seated.round.pk]), form).url
    late = Student.objects.get(full_name="Mai Đến Muộn")
    assert "TH1 is full" in principal.post(url, {"approve": "", "reason": "Nhận"}).text
    assert classes_in(2027) == before
    principal.post(url, {"approve": "", "reason": "Nhận", "may_overfill": "on"})
    assert classes_in(2027) == before | {late.pk: "10A1"}


def test_the_lists_follow_moves_and_renaming_on_the_students_pages(seated, pupils, principal):
    url = reverse("rounds:lists", args=[seated.publish().round.pk])
    second = SchoolClass.objects.get(year=2027, name="10A2")
    move_student(pupils[0], second, seated.principal)
    change_class(second, "10 Lí", 10, seated.principal)
    joined = add_student(second, "Vũ Vào Sau")
    page = principal.get(url)
    sizes = [(str(each.section), len(each.members)) for each in page.context["classes"].rows]
    assert sizes == [("10A1", 1), ("10 Lí", 3), ("10A3", 2)]
    strays = [(each.student_id, each.seat) for each in page.context["strays"].rows]
    assert strays == [(pupils[0].pk, "TH1"), (joined.pk, None)]
    assert "10 Lí" in principal.get(reverse("rounds:family", args=[seated.entry(pupils[0]).token])).text

    change = request_change(seated.entry(pupils[0]), seated.options["TH2"], "Đã chuyển", seated.principal)
    approve(change, seated.principal, **APPROVAL, may_overfill=True)
    form = {"known": joined.pk, "option": seated.options["TH2"].pk, "request": "Chuyển trường"}
    change_url = principal.post(reverse("rounds:late_admission", args=[seated.round.pk]), form).url
    principal.post(change_url, {"approve": "", "reason": "Nhận", "may_overfill": "on"})
    assert not principal.get(url).context["strays"].rows
    assert second.enrolments.count() == 3 and SchoolClass.objects.filter(year=2027).count() == 3


def test_more_moved_students_cost_the_published_pages_no_more_queries(seated, pupils, principal):
    def count_queries(moved):
        for student in moved:
            move_student(student, SchoolClass.objects.get(year=2027, name="10A2"), seated.principal)
            request_change(seated.entry(student), seated.options["TH2"], "Đã chuyển", seated.principal)
        with CaptureQueriesContext(connection) as queries:
            for page in ("lists", "print_lists", "wishes", "late_admission"):
                assert principal.get(reverse(f"rounds:{page}", args=[seated.round.pk])).status_code == 200
        return len(queries)

    seated.publish()
    assert count_queries(pupils[:1]) == count_queries([pupils[1], *pupils[3:]])


def test_a_change_joins_the_class_that_is_now_the_smallest(seated, pupils):
    seated.change_option("TH3", classes=2, greatest_size=3)
    seated.publish()
    emptied, crowded = classes_in(2027)[pupils[4].pk], classes_in(2027)[pupils[3].pk]
    move_student(pupils[4], SchoolClass.objects.get(year=2027, name=crowded), seated.principal)
    change = request_change(seated.entry(pupils[0]), seated.options["TH3"], "Xin chuyển", seated.principal)
    approve(change, seated.principal, **APPROVAL)
    assert classes_in(2027)[pupils[0].pk] == emptied == "10A4"


def test_a_student_who_leaves_after_publishing_frees_their_seat(seated, pupils):
    change = request_change(seated.publish().entry(pupils[2]), seated.options["TH1"], "Xin chuyển", seated.principal)
    Student.objects.filter(pk=pupils[0].pk).update(left_on=date(2027, 9, 1))
    approve(change, seated.principal, **APPROVAL)
    listed = class_lists(Roster(seated.round))[0].members
    assert {member.student_id for member in listed} == {pupils[1].pk, pupils[2].pk}


@pytest.mark.parametrize("kind", ["groups", "classes"])
def test_a_student_who_repeats_the_grade_after_publishing_frees_their_seat(cast, pupils, principal, kind):
    scene = Scene(cast, kind=kind).open(dict.fromkeys(pupils[:2], "TH1") | {pupils[2]: "TH2"}).seat().publish()
    Enrolment.objects.filter(student=pupils[0], year=2027).delete()
    enrol(pupils[0], add_class(cast.school, "9A", 9, 2027))
    assert [member.student_id for member in class_lists(Roster(scene.round))[0].members] == [pupils[1].pk]
    assert scene.reasons(pupils[0]) == "The student repeats the grade, and holds no seat."
    assert "Repeats the grade" in principal.get(reverse("rounds:wishes", args=[scene.round.pk])).text
    assert demand_by_school([cast.school.pk], 2027, 10)[cast.school.pk].seated == 4
    with pytest.raises(BadInput, match="repeats the grade"):
        request_change(scene.entry(pupils[0]), scene.options["TH2"], "Xin chuyển", scene.principal)
    change = request_change(scene.entry(pupils[2]), scene.options["TH1"], "Xin chuyển", scene.principal)
    approve(change, scene.principal, **APPROVAL)
    assert scene.seats()[pupils[2].pk] == "TH1"


@pytest.mark.parametrize("kind", ["classes", "groups"])
def test_one_who_joins_the_grade_in_the_year_it_chose_for_can_be_admitted_late(cast, pupils, principal, kind):
    scene = Scene(cast, kind=kind).open(dict.fromkeys(pupils, "TH1 TH2 TH3")).seat().publish()
    homeroom = add_class(cast.school, "10B", 10, 2027)
    if kind == "groups":
        for student in pupils:
            enrol(student, homeroom)
    joined, left = add_student(homeroom, "Lò Văn Muộn"), add_student(homeroom, "Lò Thị Đi")
    Student.objects.filter(pk=left.pk).update(left_on=date(2027, 10, 1))
    add_student(add_class(cast.school, "11B", 11, 2027), "Vũ Khối Khác")
    url = reverse("rounds:late_admission", args=[scene.round.pk])
    assert list(principal.get(url).context["form"].fields["known"].queryset) == [joined]

    form = {"known": joined.pk, "option": scene.options["TH2"].pk, "request": "Chuyển trường"}
    principal.post(principal.post(url, form).url, {"approve": "", "reason": "Nhận", "may_overfill": "on"})
    assert scene.seats()[joined.pk] == "TH2"
    assert (classes_in(2027)[joined.pk] == "10B") == (kind == "groups")
    assert not principal.get(url).context["form"].fields["known"].queryset


def test_a_repeater_in_a_published_class_is_not_said_to_have_been_moved_there(cast, seated, principal):
    seated.publish()
    repeater = add_student(add_class(cast.school, "10A1", 10, 2026), "Tạ Văn Lưu")
    enrol(repeater, SchoolClass.objects.get(name="10A1", year=2027))
    page = principal.get(reverse("rounds:lists", args=[seated.round.pk])).text
    assert repeater.full_name in page and "when repeating the grade" in page and "move them back" not in page


@pytest.mark.parametrize(("former_grade", "is_admitted"), [(9, True), (10, False)])
def test_a_late_seat_does_not_put_a_repeater_on_the_admission_list(cast, former_grade, is_admitted):
    admitted = AdmissionList.objects.create(school=cast.school, year=2027)
    first = Student.objects.create(school=cast.school, full_name="Đỗ An")
    Admission.objects.create(school=cast.school, admission_list=admitted, student=first, total=24.75)
    scene = Scene(cast, years_ahead=0, is_for_admitted=True).open({first: "TH1"}).seat().publish()
    late = add_student(add_class(cast.school, f"{former_grade}C", former_grade, 2026), "Lò Văn Muộn")

    change = request_late_seat(scene.round, late, scene.options["TH1"], "Xin học", cast.principal)
    approve(change, cast.principal, **APPROVAL)
    assert Admission.objects.filter(student=late).exists() == is_admitted
    assert [member.seat_id for member in Roster(scene.round).members] == [scene.options["TH1"].pk] * 2
    assert classes_in(2027)[late.pk] == classes_in(2027)[first.pk]


def test_one_who_is_back_after_the_new_year_is_named_until_they_have_a_class(cast, seated, pupils, principal):
    lists, back = reverse("rounds:lists", args=[seated.publish().round.pk]), Student.objects.filter(pk=pupils[0].pk)
    back.update(left_on=date(2027, 1, 5))
    start_new_year(cast.school, 2027, Choices(), cast.principal)
    assert "a seat but no class" not in principal.get(lists).text
    back.update(left_on=None)
    page = principal.get(lists).text
    assert "a seat but no class" in page and reverse("students:edit", args=[pupils[0].pk]) in page
    enrol(pupils[0], SchoolClass.objects.get(name="10A1"))
    assert "a seat but no class" not in principal.get(lists).text


def test_publishing_does_not_move_up_a_student_who_repeats_the_grade(cast, seated, pupils):
    enrol(pupils[0], add_class(cast.school, "9A", 9, 2027))
    seated.publish()
    assert classes_in(2027)[pupils[0].pk] == "9A" and seated.seats()[pupils[0].pk] is None


def test_demand_counts_seats_only_once_they_are_published(cast, seated):
    def demand():
        return demand_by_school([cast.school.pk, cast.other_school.pk], 2027, 10)[cast.school.pk]

    assert (demand().first_wishes["chemistry"], demand().granted, demand().is_published) == (3, {}, False)
    seated.publish()
    assert (demand().students, demand().got_first_wish, demand().granted["physics"]) == (5, 4, 3)
    assert demand().unmet == {"chemistry": 1, "biology": 1, "informatics": 1}


def test_erasing_a_student_leaves_nothing_of_theirs_in_the_round(seated, pupils):
    request_change(seated.publish().entry(pupils[4]), seated.options["TH2"], "Lí do riêng", seated.principal)
    pupils[4].delete()
    assert seated.round.entries.count() == seated.round.allocations.get().placements.count() == 4
    assert not Change.objects.exists()
