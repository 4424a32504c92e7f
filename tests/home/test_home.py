from django.urls import reverse

from apps.imports.models import Import
from apps.jobs.models import Job
from apps.schools.models import Role
from apps.students.models import AdmissionList
from tests.comparison.support import plant
from tests.support.cast import add_student, add_user, assign, give_marks


def next_url(client):
    step = client.get("/").context["next"]
    return step and step.url


def test_a_principal_is_led_from_marks_to_advice(cast, sign_in, run_jobs):
    new_school = cast.department.schools.create(name="Trường Mới")
    assert next_url(sign_in(add_user("new", Role.PRINCIPAL, new_school))) == reverse("imports:upload")
    principal = sign_in(cast.principal)
    assert next_url(principal) == reverse("imports:upload")  # math and literature lead to no elective
    give_marks({cast.student: {"natural_science": 7.0}})
    assert principal.get("/").context["next"].advises.key == "grade-2026-9"
    job = principal.post(reverse("electives:give"), {"group": "grade-2026-9"})
    run_jobs()
    assert Job.objects.get(pk=job.url.split("/")[2]).state == Job.State.DONE
    assert next_url(principal) == reverse("electives:overview")


def test_an_admission_list_leads_to_the_round(cast, sign_in):
    AdmissionList.objects.create(school=cast.school, year=cast.school.year + 1)
    assert next_url(sign_in(cast.principal)) == reverse("rounds:new")


def test_a_teacher_is_told_which_marks_are_missing(cast, sign_in):
    teacher = sign_in(cast.math_teacher)
    assert next_url(teacher) == reverse("students:report")
    assign(cast.math_teacher, cast.class_9b, "math")
    give_marks({add_student(cast.class_9b, "Lê Mới"): {"literature": 7.0}})
    assert next_url(teacher) == reverse("imports:upload")
    assert "Missing: Math" in teacher.get("/").text
    assert "No class is assigned to you yet" in sign_in(cast.idle_teacher).get("/").text


def test_a_department_is_led_from_one_exam_list_to_comparing_schools(cast, sign_in):
    admin = sign_in(cast.other_admin)
    assert next_url(admin) == reverse("comparison:upload_exam_list")
    school = cast.other_admin.department.schools.create(name="Trường Mới")
    assert next_url(admin) == reverse("schools:invite_principal", args=[school.pk])
    cast.other_admin.department.schools.create(name="Trường Nữa")
    assert next_url(admin) == reverse("comparison:upload_exam_list")
    plant(school, [6] * 10)
    assert next_url(admin) == reverse("comparison:marks")


def test_files_that_wait_are_shown_to_whoever_must_confirm_them(cast, sign_in):
    for name, state in (("mine.xlsx", "draft"), ("passed-on.xlsx", "handed_over")):
        Import.objects.create(school=cast.school, uploader=cast.teacher, file_names=name, state=state)
    shown = [
        [str(each) for each in sign_in(user).get("/").context["imports"]] for user in (cast.teacher, cast.principal)
    ]
    assert shown == [["mine.xlsx"], ["passed-on.xlsx"]]
