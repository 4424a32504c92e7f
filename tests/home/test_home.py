from datetime import date

from django.urls import reverse

from apps.core.periods import Period
from apps.electives.models import Batch
from apps.imports.models import Import
from apps.jobs.models import Job
from apps.rounds.models import Round
from apps.schools.models import Role
from apps.students.models import Admission, AdmissionList, MarkHistogram, Student
from tests.comparison.support import plant
from tests.electives.support import give_advice
from tests.rounds.support import Scene
from tests.support.cast import YEAR, add_class, add_student, add_user, assign, enrol, give_marks
from tests.support.clients import client_of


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


def test_a_grade_that_has_left_is_not_the_next_to_advise(cast, sign_in):
    give_marks({cast.student: {"natural_science": 7.0}})
    Student.objects.update(left_on=f"{YEAR + 1}-01-02")
    assert next_url(sign_in(cast.principal)) == reverse("imports:upload")


def test_a_student_who_has_left_is_not_among_this_years(cast, sign_in):
    principal = sign_in(cast.principal)
    [before] = principal.get("/").context["grades"]
    Student.objects.filter(pk=cast.student.pk).update(left_on=f"{YEAR + 1}-01-02")
    assert principal.get("/").context["grades"] == [before | {"students": before["students"] - 1}]


def test_an_admission_list_leads_to_the_round(cast, sign_in):
    AdmissionList.objects.create(school=cast.school, year=cast.school.year + 1)
    assert next_url(sign_in(cast.principal)) == reverse("rounds:new")


def test_an_admission_list_with_exam_marks_is_the_one_to_advise(cast, sign_in):
    listed = AdmissionList.objects.create(school=cast.school, year=YEAR + 1)
    admitted = Student.objects.create(school=cast.school, full_name="Lê Mới")
    Admission.objects.create(school=cast.school, admission_list=listed, student=admitted)
    give_marks({admitted: {"math": 7.0, "literature": 6.0}}, Period(YEAR + 1, "1", "external"))
    assert sign_in(cast.principal).get("/").context["steps"][-1].advises.is_admission_list


def test_last_years_work_does_not_stand_for_this_years(cast, sign_in):
    principal = sign_in(cast.principal)
    last_year = {"school": cast.school, "year": YEAR, "grade": 10, "kind": "classes", "state": "published"}
    Round.objects.create(name="Lớp 9 năm ngoái", years_ahead=1, **last_year)
    give_advice(cast.student, {"physics": 1.0}, year=YEAR, decision="accepted")
    Batch.objects.update(cohort_year=YEAR - 1)
    give_marks({cast.student: {"natural_science": 7.0}})
    steps = principal.get("/").context["steps"]
    assert steps[2].advises.key == "grade-2026-9" and not steps[3].is_done

    AdmissionList.objects.create(school=cast.school, year=YEAR)
    Round.objects.create(name="Trúng tuyển", is_for_admitted=True, **last_year)
    assert next_url(principal) is None
    MarkHistogram.objects.update(year=YEAR - 1)
    assert next_url(principal) == reverse("imports:upload")
    AdmissionList.objects.create(school=cast.school, year=YEAR + 1)
    assert next_url(principal) == reverse("rounds:new")


def test_a_teacher_is_told_which_marks_are_missing(cast, sign_in):
    teacher = sign_in(cast.math_teacher)
    assert next_url(teacher) == reverse("students:report")
    assign(cast.math_teacher, cast.class_9b, "math")
    give_marks({add_student(cast.class_9b, "Lê Mới"): {"literature": 7.0}})
    assert next_url(teacher) == reverse("imports:upload")
    assert "Missing: Math" in teacher.get("/").text
    assert "No class is assigned to you yet" in sign_in(cast.idle_teacher).get("/").text


def test_a_teacher_is_not_held_at_marks_that_are_not_theirs_to_give(cast, sign_in):
    give_marks({add_student(cast.class_9a, "Lê Vắng"): {"literature": 7.0}, cast.student: {"natural_science": 7.0}})
    assign(cast.teacher, cast.class_9a, "civics")
    give_marks({student: {"civics": 7.0} for student in (cast.student, add_student(cast.class_9a, "Lê Đủ"))})
    give_marks({cast.student: {"math": 7.0}}, Period(YEAR, "2", "external", "Thi thử"))
    earlier = add_student(add_class(cast.school, "9C", 9, YEAR - 1), "Vũ Cũ")
    give_marks({earlier: {"physics": 7.0, "informatics": 7.0}}, Period(YEAR - 1, "1"))
    home = sign_in(cast.teacher).get("/")
    missing = {subject.key for subject in home.context["classes"][0]["gaps"]}
    assert "informatics" in missing and "physics" not in missing  # natural science now holds physics
    assert (home.context["period"], home.context["next"].url) == ("Term 1 2026-2027", reverse("students:report"))
    assert "Latest marks: Term 2 2026-2027 · Thi thử." in sign_in(cast.principal).get("/").text


def test_the_entrance_exam_goes_by_its_name(cast, sign_in):
    AdmissionList.objects.create(school=cast.school, year=YEAR + 1)
    admitted = add_student(add_class(cast.school, "10A", 10, YEAR + 1), "Lê Mới")
    give_marks({admitted: {"math": 7.0}}, Period(YEAR + 1, "1", "external"))
    assert "Điểm mới nhất: Kì thi tuyển sinh 2027-2028." in client_of(cast.principal, "vi").get("/").text


def test_a_department_is_led_from_one_exam_list_to_comparing_schools(cast, sign_in):
    admin = sign_in(cast.other_admin)
    assert next_url(admin) == reverse("comparison:upload_exam_list")
    school = cast.other_admin.department.schools.create(name="Trường Mới")
    assert next_url(admin) == reverse("schools:invite_principal", args=[school.pk])
    cast.other_admin.department.schools.create(name="Trường Nữa")
    assert next_url(admin) == reverse("comparison:upload_exam_list")
    plant(school, [6] * 10)
    assert next_url(admin) == reverse("comparison:marks")
    assert not admin.get("/").context["steps"][0].is_done  # These figures are the school's own.


def test_files_that_wait_are_shown_to_whoever_must_confirm_them(cast, sign_in):
    for name, state in (("mine.xlsx", "draft"), ("passed-on.xlsx", "handed_over")):
        Import.objects.create(school=cast.school, uploader=cast.teacher, file_names=name, state=state)
    shown = [
        [str(each) for each in sign_in(user).get("/").context["imports"]] for user in (cast.teacher, cast.principal)
    ]
    assert shown == [["mine.xlsx"], ["passed-on.xlsx"]]


def test_a_homeroom_teacher_is_led_to_their_students_open_round(cast, sign_in):
    teacher, scene = sign_in(cast.teacher), Scene(cast)
    url = scene.round.get_absolute_url()
    assert next_url(teacher) != url
    scene.open()
    assert next_url(teacher) == url != next_url(sign_in(cast.math_teacher))


def test_students_admitted_after_publishing_lead_to_another_round(cast, sign_in):
    principal, listed = sign_in(cast.principal), AdmissionList.objects.create(school=cast.school, year=YEAR + 1)
    give_marks({cast.student: {"math": 7.0}, cast.student_9b: {"math": 6.0}})
    Admission.objects.create(school=cast.school, admission_list=listed, student=cast.student)
    Scene(cast).open().seat().publish()
    assert next_url(principal) is None
    newcomer = add_student(add_class(cast.school, "9X", 9, YEAR - 1), "Lê Mới")
    Admission.objects.create(school=cast.school, admission_list=listed, student=newcomer)
    assert next_url(principal) == reverse("rounds:new")


def test_an_intake_placed_without_a_round_is_not_asked_for_wishes(cast, sign_in):
    principal, listed = sign_in(cast.principal), AdmissionList.objects.create(school=cast.school, year=YEAR + 1)
    give_marks({cast.student: {"math": 7.0}})
    admitted = [Student.objects.create(school=cast.school, full_name=f"Lê {name}") for name in ("An", "Bình", "Chi")]
    for student in admitted:
        Admission.objects.create(school=cast.school, admission_list=listed, student=student)
    new_class = add_class(cast.school, "10A1", 10, YEAR + 1)
    enrol(admitted[0], new_class)
    assert next_url(principal) == reverse("rounds:new")
    enrol(admitted[1], new_class)
    assert next_url(principal) is None
    assert "Admitted students who have a class: 2 of 3." in principal.get("/").text


def test_an_elective_of_part_of_a_class_is_not_missing_and_a_leaver_is_not_counted(cast, sign_in):
    school_class = add_class(cast.school, "11A", 11)
    students = [add_student(school_class, f"Lê {name}") for name in ("An", "Ba", "Ca", "Đi")]
    students[3].left_on = date(YEAR, 10, 1)
    students[3].save()
    assign(cast.idle_teacher, school_class, "")
    give_marks({students[0]: {"biology": 7.0}, students[1]: {"biology": 7.0}})
    teacher = sign_in(cast.idle_teacher)
    assert "Missing" not in teacher.get("/").text and "0 of 3 in your homeroom" in teacher.get("/").text
    give_marks({students[0]: {"biology": 7.0}}, Period(YEAR, "2"))
    assert "Missing: Biology" in teacher.get("/").text
