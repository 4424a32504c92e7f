"""A teacher imports and sees only what they are assigned."""

import pytest
from lxml import html

from apps.core.periods import Period
from apps.students.models import Assignment, SchoolClass, Student
from tests.imports.support import TITLE, gradebook, marks_of
from tests.support.cast import add_class, add_student, give_marks

HEADER = "Mã HS,Họ tên,Lớp,Toán,Văn,NangKhieu"


def test_a_subject_teacher_neither_sees_nor_changes_other_subjects(upload, cast):
    visit = upload(gradebook(HEADER, ["HS001", cast.student.full_name, "9A", 9, 2, "Toán"]), by=cast.math_teacher)
    assert "do not teach them: Literature" in visit.text
    assert "6.1" not in visit.text
    visit.confirm()
    cast.student.refresh_from_db()
    assert (marks_of(cast.student), cast.student.aptitude) == ([{"math": 9, "literature": 6.1}], "")


def test_a_slip_in_the_teachers_own_subject_is_asked_about_and_a_blank_refuses_no_row(upload, cast):
    rows = [["N1", "Lê An", "9A", "7..5", 2], ["N2", "Lê Bình", "9A", "", 2], ["N3", "Lê Chi", "9A", 5, "6..5"]]
    visit = upload(gradebook(HEADER, *rows), by=cast.math_teacher)
    assert "“7..5” is not a mark" in visit.text
    assert "“6..5” is not a mark" not in visit.text, "a colleague's subject is not theirs to correct"
    assert "You do not teach these subjects" not in visit.text
    visit = upload(gradebook(HEADER, rows[1]), by=cast.math_teacher)
    assert "You do not teach these subjects in class 9A" in visit.text


@pytest.mark.parametrize("class_name", ["9A", ""])
def test_a_code_from_another_class_reveals_and_changes_nothing(class_name, upload, cast):
    rows = [["HS002", "", class_name, 1, 1], ["N1", "Lê An", "9A", 5]]
    visit = upload(gradebook(HEADER, *rows), by=cast.teacher)
    assert "outside your classes" in visit.text
    assert cast.student_9b.full_name not in visit.text
    assert "8.5" not in visit.text
    visit.confirm()
    assert marks_of(cast.student_9b) == [{"math": 8.5, "literature": 6.1}]


def test_a_namesakes_other_marks_are_not_shown_to_a_subject_teacher(upload, cast):
    give_marks({add_student(cast.class_9a, "Lê An"): {"literature": mark} for mark in (3.3, 4.4)})
    visit = upload(gradebook("Họ tên,Lớp,Toán", ["Lê An", "9A", 5]), by=cast.math_teacher)
    assert "Which student is this?" in visit.text
    assert "3.3" not in visit.text


@pytest.mark.parametrize(
    ("teacher", "class_name", "title", "reason"),
    [
        ("idle_teacher", "9A", TITLE, "not been assigned a class"),
        ("teacher", "9B", TITLE, "not assigned to class 9B"),
        ("teacher", "9Z", TITLE, "no class 9Z yet"),
        ("teacher", "9A", ["Tổng kết HK1 năm học 2025-2026"], "not of this school year"),
    ],
)
def test_what_is_not_theirs_goes_to_the_principal(teacher, class_name, title, reason, upload, cast, sign_in):
    visit = upload(gradebook(HEADER, ["N1", "Lê An", class_name, 5], title=title), by=getattr(cast, teacher))
    assert reason in visit.text
    visit.client.post(f"{visit.path}confirm/", {"seen": ""})
    visit.run_jobs()
    assert not Student.objects.filter(code="N1").exists()

    visit.press("Pass the whole file")
    visit.client = sign_in(cast.principal)
    assert "Waiting for the principal" in visit.open("/imports/").text
    visit.follow("diem.xlsx").confirm()
    assert SchoolClass.objects.filter(name=class_name, enrolments__student__code="N1").exists()


def test_losing_an_assignment_stops_a_queued_import_and_an_undo(upload, cast):
    applied = upload(gradebook(HEADER, ["HS001", "", "9A", 1]), by=cast.math_teacher).confirm()
    assert "Undo this import" in applied.text
    queued = upload(gradebook(HEADER, ["HS001", "", "9A", 2]), by=cast.math_teacher).press("Confirm and import")
    Assignment.objects.filter(teacher=cast.math_teacher).delete()
    assert queued.finish().failure
    applied.client.post(f"{applied.path}undo/")
    applied.run_jobs()
    assert marks_of(cast.student)[0]["math"] == 1


def test_the_grid_of_missing_marks_shows_each_their_own(cast, sign_in):
    give_marks({add_student(cast.class_9a, "Lê An"): {"math": 5, "physics": 5}})

    def grid(user, query=""):
        page = html.fromstring(sign_in(user).get(f"/imports/coverage/{query}").content.decode())
        return [[cell.text_content().strip() for cell in row] for row in page.xpath("//table//tr")]

    assert grid(cast.principal) == [
        ["Class", "Math", "Literature", "Physics"],
        ["9A (2)", "✓", "1/2", "1/2"],
        ["9B (1)", "✓", "✓", "Missing"],
    ]
    assert grid(cast.math_teacher) == [["Class", "Math"], ["9A (2)", "✓"]]
    assert grid(cast.math_teacher, "?year=2026&term=2&kind=average")[1] == ["9A (2)", "Missing"]
    Student.objects.filter(full_name="Lê An").update(left_on="2027-01-04")
    assert grid(cast.principal)[1] == ["9A (1)", "✓", "✓", "Missing"]
    tenth = [add_student(add_class(cast.school, name, 10), "Vũ Hà") for name in ("10A", "10B")]
    give_marks({tenth[0]: {"math": 5, "physics": 5}})
    assert grid(cast.principal)[-1] == ["10B (1)", "Missing", "·", "·"]
    assert grid(cast.idle_teacher, "?year=x") == []
    # The student has moved from a class with physics to one with four other electives.
    others = dict.fromkeys(("math", "chemistry", "biology", "geography"), 5)
    give_marks({tenth[0]: others}, Period(2026, "2"))
    assert "Missing" in grid(cast.principal, "?term=2")[-2]
    give_marks({tenth[0]: {"informatics": 5}}, Period(2026, "2"))
    assert "Missing" not in grid(cast.principal, "?term=2")[-2]


@pytest.mark.parametrize("final", ["", 7])
def test_other_tests_are_offered_only_where_they_have_marks(final, upload, cast):
    title = ["Kiểm tra giữa kì 1 môn Toán lớp 9A năm học 2026-2027"]
    content = gradebook("Mã HS,Họ tên,ĐĐGgk,ĐĐGck", ["HS001", cast.student.full_name, 6, final], title=title)
    visit = upload(content, by=cast.math_teacher)
    assert ("with_tests" in visit.client.get(visit.path).text) == bool(final)
