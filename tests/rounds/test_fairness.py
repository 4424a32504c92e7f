import pytest
from django.urls import reverse

from apps.jobs.models import Job
from apps.rounds.roster import Roster
from apps.students.models import Admission, AdmissionList, SchoolClass, Student
from tests.rounds.support import Scene
from tests.support.cast import YEAR, add_student, give_marks


def order(scene):
    roster = Roster(scene.round)
    return [member.student_id for member in roster.by_priority(roster.members)]


def test_a_student_with_only_their_best_subject_does_not_jump_the_queue(scene, pupils, principal):
    give_marks({pupils[4]: {"math": 10}, pupils[3]: {"physics": 10}})
    scene.open()
    assert scene.round.score_subjects == ["math", "literature"] and order(scene) == [each.pk for each in pupils]

    page = principal.post(reverse("rounds:seats", args=[scene.round.pk]), {"method": "priority"})
    assert [(member.full_name, marks) for member, marks in page.context["lacking"].rows] == [
        ("Phạm Minh Tú", ["Literature"])
    ]
    assert "Phạm Minh Tú" in page.text and "tick this box" in page.text and not Job.objects.exists()

    for student in (pupils[4], pupils[3]):
        principal.post(reverse("rounds:give_score", args=[scene.entry(student).pk]), {"score": "9,5"})
    assert order(scene) == [pupils[at].pk for at in (4, 0, 1, 2, 3)]
    assert principal.post(reverse("rounds:seats", args=[scene.round.pk]), {"method": "priority"}).status_code == 302


def test_electives_that_only_some_take_leave_no_one_without_a_score(cast):
    school_class = SchoolClass.objects.create(school=cast.school, year=YEAR, grade=10, name="10A9")
    an, binh, chi = (add_student(school_class, f"Đỗ {name}") for name in ("An", "Bình", "Chi"))
    give_marks(
        {
            an: {"math": 6, "informatics": 7, "physics": 9, "geography": 9},
            binh: {"math": 9, "informatics": 8, "physics": 5, "second_language": 5},
            chi: {"math": 7, "informatics": 8, "geography": 5, "second_language": 5},
        }
    )
    scene = Scene(cast, grade=11).open()
    roster = Roster(scene.round)
    assert scene.round.score_subjects == ["math", "informatics"]
    assert {each.student_id: roster.score(each) for each in roster.members} == {an.pk: 6.5, binh.pk: 8.5, chi.pk: 7.5}


def test_marks_that_arrive_after_wishes_open_do_not_change_the_printed_rule(scene, pupils):
    scene.open()
    give_marks({student: {"physics": at * 2.5} for at, student in enumerate(pupils)})
    assert order(scene.seat()) == [each.pk for each in pupils]


@pytest.mark.parametrize(("unknown", "words"), [(slice(0), "not known: 2"), (slice(5), "No student's gender is known")])
def test_the_classes_page_says_when_gender_is_unknown(scene, pupils, principal, unknown, words):
    Student.objects.filter(pk__in=[each.pk for each in pupils[unknown]]).update(gender="")
    scene.open().seat().split()
    assert words in principal.get(reverse("rounds:classes", args=[scene.round.pk])).text


def test_a_named_teacher_types_an_admission_lists_forms_and_sees_no_more(cast, principal, sign_in):
    admitted = AdmissionList.objects.create(school=cast.school, year=2027)
    for name in ("Đỗ An", "Đỗ Bình"):
        student = Student.objects.create(school=cast.school, full_name=name)
        Admission.objects.create(school=cast.school, admission_list=admitted, student=student, total=24.75)
    scene, teacher = Scene(cast, years_ahead=0, is_for_admitted=True).open(), sign_in(cast.idle_teacher)
    entry, round_id = scene.entry(student), scene.round.pk
    typing = reverse("rounds:type_wishes", args=[entry.pk])
    assert teacher.get(typing).status_code == 404

    principal.post(reverse("rounds:typists", args=[round_id]), {"teachers": [cast.idle_teacher.pk]})
    assert all(scene.round.get_absolute_url() in teacher.get(url).text for url in ("/", reverse("rounds:list")))
    Admission.objects.filter(student=student).update(candidate_number="000034")
    found = teacher.get(reverse("rounds:wishes", args=[round_id]), {"q": "34"}).text
    assert "Đỗ Bình" in found and "Đỗ An" not in found
    listed = teacher.get(scene.round.get_absolute_url(), follow=True).text
    following = teacher.post(typing, {"wish_1": scene.options["TH2"].pk, "next": ""}, follow=True).text
    assert typing in listed and "Đỗ An" in following and scene.wishes(student) == ["TH2"]
    assert not any(secret in listed + following for secret in ("24.75", "/p/w/", "Best fit"))
    closed = [
        entry.get_absolute_url(),
        *(reverse(f"rounds:{name}", args=[round_id]) for name in ("wish_forms", "download_wishes")),
    ]
    assert {teacher.get(url).status_code for url in closed} == {404}
    assert sign_in(cast.teacher).get(typing).status_code == 404
    scene.seat().publish()
    assert teacher.get(typing).status_code == 404
