from django.urls import reverse

from apps.schools.models import AuditEntry
from apps.students.models import Student
from tests.modeling.cohorts import add_cohort
from tests.support.cast import YEAR, add_class, add_student

GRID = reverse("modeling:aptitudes")


def mark(client, student, wanted, seen="", query=""):
    response = client.post(GRID + query, {f"aptitude-{student.pk}": wanted, f"seen-{student.pk}": seen}, follow=True)
    student.refresh_from_db()
    return response


def test_a_homeroom_teacher_marks_and_clears_aptitudes_and_it_is_logged(cast, sign_in):
    teacher = sign_in(cast.teacher)
    assert "1 of 1 marked" in mark(teacher, cast.student, "literature").text
    mark(teacher, cast.student, "literature")
    assert cast.student.aptitude == "literature"
    mark(teacher, cast.student, "", seen="literature")
    assert cast.student.aptitude == ""
    assert AuditEntry.objects.filter(student_id=cast.student.pk, actor=cast.teacher).count() == 2


def test_this_years_grid_leaves_out_a_student_who_has_left(cast, sign_in):
    add_student(cast.class_9a, "Lê Đi", left_on="2026-10-01")
    assert "Lê Đi" not in sign_in(cast.teacher).get(GRID).text


def test_the_grid_opens_on_a_class_with_students(cast, sign_in):
    add_class(cast.school, "10A", 10, YEAR + 1)
    assert cast.student.full_name in sign_in(cast.principal).get(GRID).text


def test_namesakes_are_told_apart(cast, sign_in):
    teacher = sign_in(cast.teacher)
    assert "04/03/2012" not in teacher.get(GRID).text
    add_student(cast.class_9a, cast.student.full_name, code="HS777")
    page = teacher.get(GRID).text
    assert "04/03/2012" in page and "HS777" in page


def test_a_typed_aptitude_becomes_the_subject_of_that_name_or_stays_as_written(cast, sign_in):
    teacher = sign_in(cast.teacher, "vi")
    columns = teacher.get(GRID, {"add": ["am nhac", " Bóng  đá ", "TOÁN"]}).context["columns"]
    assert [key for key, _ in columns] == ["math", "literature", "music", "Bóng đá"]
    mark(teacher, cast.student, "Bóng đá", query="?add=Bóng đá")
    assert cast.student.aptitude == "Bóng đá"


def test_adding_a_column_keeps_the_ticks_and_makes_no_twin_of_an_aptitude(cast, sign_in):
    teacher, ticks = sign_in(cast.teacher), {f"aptitude-{cast.student.pk}": "math", f"seen-{cast.student.pk}": ""}
    added = teacher.post(GRID, ticks | {"add": "Bóng đá"}).url
    columns = teacher.post(added, {"add": "bong da"}, follow=True).context["columns"]
    cast.student.refresh_from_db()
    assert (cast.student.aptitude, [key for key, _ in columns]) == ("math", ["math", "literature", "Bóng đá"])


def test_a_column_that_a_colleague_saved_meanwhile_takes_their_spelling(cast, sign_in):
    Student.objects.filter(pk=cast.student_9b.pk).update(aptitude="Bóng đá")
    mark(sign_in(cast.teacher), cast.student, "bong da", query="?add=bong da")
    assert cast.student.aptitude == "Bóng đá"


def test_a_subject_teacher_marks_only_their_subject_and_takes_no_other_away(cast, sign_in):
    teacher = sign_in(cast.math_teacher)
    mark(teacher, cast.student, "literature")
    assert cast.student.aptitude == ""
    mark(teacher, cast.student, "math")
    assert cast.student.aptitude == "math"
    Student.objects.filter(pk=cast.student.pk).update(aptitude="literature")
    response = mark(teacher, cast.student, "math", seen="literature")
    assert cast.student.aptitude == "literature"
    assert "literature" not in response.text.lower()


def test_no_one_marks_outside_their_classes(cast, sign_in):
    teacher = sign_in(cast.teacher)
    for student in (cast.student_9b, cast.other_student):
        mark(teacher, student, "math")
        assert student.aptitude == ""
    assert teacher.get(GRID, {"class": f"class-{cast.class_9b.pk}"}).status_code == 404


def test_a_colleagues_newer_choice_is_kept_and_named(cast, sign_in):
    mark(sign_in(cast.math_teacher), cast.student, "math")
    response = mark(sign_in(cast.teacher), cast.student, "literature")
    assert cast.student.aptitude == "math"
    assert f"Someone else has just marked {cast.student}" in response.text


def test_a_grade_that_has_no_classes_has_a_grid(cast, sign_in):
    [student] = add_cohort(cast.school, 1, grade=7, name="7")
    whole_grade = student.enrolments.get().school_class
    assert whole_grade.is_whole_grade
    assert student.full_name in sign_in(cast.principal).get(GRID, {"class": f"class-{whole_grade.pk}"}).text
