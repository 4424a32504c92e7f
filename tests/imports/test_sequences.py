"""Files that follow one another: each row's marks must reach the student with its name and birth date."""

from datetime import date

import pytest
from django_scopes import scope

from apps.electives.computing.batches import advise
from apps.electives.models import Recommendation
from apps.imports.drafts import offer_import
from apps.imports.flow import load_sheets
from apps.imports.gradebook.parts import Corrections
from apps.imports.models import Draft, Layout
from apps.privacy.duplicates import find_duplicates
from apps.privacy.erasure import erase_on_request
from apps.privacy.merging import merge_students
from apps.sheets import read_sheets
from apps.students.classes.groups import Group
from apps.students.models import Admission, AdmissionList, ReportCard, SchoolClass, Student
from tests.imports.support import GRADEBOOKS, gradebook, marks_of
from tests.sheets.files import xlsx
from tests.support.cast import add_class, add_student, assign

SEQUENCES = GRADEBOOKS.parent / "sequences"


@pytest.fixture
def send(upload):
    def send(name, **options):
        visit = upload((SEQUENCES / f"{name}.xlsx").read_bytes(), **options)
        return visit.press("Skip all") if "Skip all" in visit.text else visit

    return send


def literature_by_birth_date(name):
    rows = read_sheets((SEQUENCES / f"{name}.xlsx").read_bytes())[0].rows
    days = {row[0]: str(row[3]) for row in rows}
    return {
        (row[2], date.fromisoformat("-".join(reversed(days[row[0]].split("/"))))): row[6]
        for row in rows
        if isinstance(row[0], float) and row[3]
    }


@pytest.mark.parametrize("second", ["namesakes-2-codes-exchanged", "namesakes-2-one-code"])
def test_birth_dates_tell_namesakes_apart_whatever_their_codes_say(second, send):
    send("namesakes-1").confirm()
    codes = list(Student.objects.values_list("pk", "code"))
    visit = send(second)
    assert not visit.is_ready and "Another code" in visit.text
    visit.press("Where only one student fits").confirm()
    cards = ReportCard.objects.filter(term="2").select_related("student")
    stored = {(card.student.full_name, card.student.birth_date): card.marks["literature"] for card in cards}
    assert stored == literature_by_birth_date(second)
    assert list(Student.objects.values_list("pk", "code")) == codes


def test_namesakes_with_one_code_in_a_first_file_are_two_students(send):
    visit = send("namesakes-2-one-code")
    assert not visit.is_ready
    visit.press("Save the answers", dict.fromkeys(visit.page.xpath("//input[@value='new']/@name"), "new")).confirm()
    assert ReportCard.objects.filter(term="2").count() == len(literature_by_birth_date("namesakes-2-one-code"))


def test_corrected_marks_of_namesakes_are_asked_about_and_their_teacher_can_tell_them_apart(send, cast):
    send("names-only-1").confirm()
    assert "changes nothing" in send("names-only-1").text
    first, second = Student.objects.filter(full_name="Nguyễn Thị Linh")
    assign(cast.math_teacher, SchoolClass.objects.get(name="10A3"), "math")
    visit = send("names-only-2-corrected", by=cast.math_teacher)
    assert not visit.is_ready
    assert "2026-2027: Math 8 · no. 1 of this name" in visit.text and "Math 5 · no. 2 of this name" in visit.text
    visit.press("Save the answers", {"0-0-6": str(first.pk), "0-0-7": str(second.pk)}).confirm()
    assert (marks_of(first), marks_of(second)) == ([{"math": 5}], [{"math": 5.5}])


def test_one_student_chosen_for_two_rows_is_asked_again_with_the_reason(upload):
    upload(gradebook("Họ tên,Lớp,Toán", ["Lê An", "9A", 8], ["Lê An", "9A", 5])).confirm()
    first, second = (str(each.pk) for each in Student.objects.filter(full_name="Lê An"))
    visit = upload(gradebook("Họ tên,Lớp,Văn", ["Lê An", "9A", 1], ["Lê An", "9A", 2]))
    visit.press("Save the answers", {"0-0-2": first, "0-0-3": first})
    assert visit.text.count("Lê An is already taken for row 3") == 1 and not visit.is_ready
    visit.press("Save the answers", {"0-0-3": second})
    assert "already taken" not in visit.text and visit.is_ready


def test_namesakes_marks_that_change_places_are_not_taken_for_a_repeat(upload):
    upload(gradebook("Họ tên,Lớp,Toán", ["Lê An", "9A", 8], ["Lê An", "9A", 5])).confirm()
    assert not upload(gradebook("Họ tên,Lớp,Toán", ["Lê An", "9A", 5], ["Lê An", "9A", 8])).is_ready


@pytest.mark.parametrize(("button", "duplicates"), [("Where only one student fits", False), ("The rest are new", True)])
def test_a_day_and_month_exchanged_is_asked_about_and_found_as_a_duplicate(button, duplicates, send):
    send("day-and-month-1").confirm()
    visit = send("day-and-month-2-exchanged")
    assert "Day and month exchanged" in visit.text
    visit.press(button).confirm()
    assert Student.objects.filter(full_name="Lã Văn Một").count() == 1 + duplicates
    assert ("Lã Văn Một" in [pair.kept.full_name for pair in find_duplicates(Student.objects.all())]) == duplicates


def test_a_subject_chosen_for_one_file_does_not_overrule_the_next_ones_title(send):
    visit = send("same-header-1-math").follow("Correct class")
    first = visit.press("Save", {"column2-role": "mark", "column2-subject": "Toán"}).confirm()
    send("same-header-2-literature").confirm()
    assert marks_of(Student.objects.get(full_name="Đỗ Thị Bích")) == [{"math": 6.1, "literature": 9.1}]
    assert Layout.objects.exists() and not first.undo().failure and not Layout.objects.exists()


def test_a_row_with_a_classmates_code_is_offered_both_and_goes_to_its_name_in_bulk(upload, cast):
    an = add_student(cast.class_9a, "Lê An", code="A1")
    visit = upload(gradebook("Mã HS,Họ tên,Lớp,Sử", ["HS001", "Lê An", "9A", 1]))
    assert visit.page.xpath("//input[@type='radio']/@value") == [str(an.pk), str(cast.student.pk), "new", "leave_out"]
    visit.press("Where only one student fits").confirm()
    assert (marks_of(an), "history" in marks_of(cast.student)[0]) == ([{"history": 1}], False)


@pytest.mark.parametrize("is_named", [True, False])
def test_sheets_that_number_their_students_do_not_overwrite_each_other(is_named, upload):
    def sheet(name, mark):
        return gradebook("Mã số,Họ tên,Lớp,Toán", *([n, f"Lê {name} {n}" * is_named, name, mark] for n in (1, 2, 3)))

    upload(sheet("6A", 1)).confirm()
    upload(sheet("6B", 2), sheet("6C", 3)).confirm()
    upload(sheet("6A", 4)).confirm()
    cards = ReportCard.objects.filter(grade=6).values_list("student__enrolments__school_class__name", "marks__math")
    assert sorted(cards) == sorted([("6A", 4), ("6B", 2), ("6C", 3)] * 3)


def test_any_row_can_be_pointed_at_any_student_in_reach_or_left_out(upload, cast):
    rows = [["Tên Khác", "9A", 1], ["Lê An", "9A", 84], ["Vũ Hà", "9A", 3]]
    visit = upload(gradebook("Họ tên,Lớp,Sử", *rows), by=cast.teacher)
    row = f"{visit.path}tables/0-0/rows"
    assert cast.student_9b.full_name not in visit.open(f"{row}/3/?q=HS002").text
    visit.press("Save", {"0-0-2": str(cast.student_9b.pk)})
    assert not Draft.objects.get().answers
    visit.open(f"{row}/3/?q=quynh").press("Save", {"0-0-2": str(cast.student.pk)})
    visit.open(f"{row}/4/").press("Save", {"0-0-3": "leave_out"}).confirm()
    assert marks_of(cast.student)[0]["history"] == 1
    assert set(Student.objects.filter(code="").values_list("full_name", flat=True)) == {"Vũ Hà"}


def test_one_stranger_in_a_list_without_classes_is_one_question(upload, cast):
    visit = upload(gradebook("Mã HS,Họ tên,Sử", ["HS001", cast.student.full_name, 4], ["X9", "Ai Đó", 5]))
    assert not visit.questions and not visit.is_ready
    assert visit.press("Save the answers", {"0-0-3": "new"}).questions == {"class-0-0"}
    visit.press("Save the answers", {"0-0-3": "leave_out"}).confirm()
    assert marks_of(cast.student)[0]["history"] == 4 and not Student.objects.filter(code="X9").exists()


def test_a_row_called_new_is_not_added_again_once_a_colleague_has_added_the_student(upload, cast):
    content = gradebook("Mã HS,Họ tên,Lớp,Sử", ["HS001", "Lê An", "9A", 1])
    first, second = (upload(content).press("Save the answers", {"0-0-2": "new"}) for _ in range(2))
    first.confirm()
    assert second.confirm().failure and not second.is_ready
    assert Student.objects.filter(full_name="Lê An").count() == 1


def test_undoing_keeps_a_withdrawn_consent(upload):
    content = gradebook("Họ tên,Lớp,Toán", ["Lê An", "6A", 5], ["Vũ Hà", "6A", 6])
    visit = upload(content).confirm()
    Student.objects.filter(full_name="Lê An").update(consent="withdrawn")
    visit.undo()
    upload(content).confirm()
    consents = ReportCard.objects.filter(grade=6).values_list("student__full_name", "student__consent")
    assert sorted(consents) == [("Lê An", "withdrawn"), ("Vũ Hà", "unknown")]


def test_undoing_a_list_keeps_only_those_whose_advice_is_decided(upload, cast):
    rows = [["1", "Lê An", 8, 24], ["2", "Vũ Hà", 6, 18]]
    content = gradebook("SBD,Họ tên,Toán,Tổng điểm", *rows, title=["Danh sách trúng tuyển năm học 2027-2028"])
    visit = upload(content).press("Continue").confirm()
    advise(cast.school, cast.principal, Group(2027, 10, is_admission_list=True))
    Recommendation.objects.filter(student__full_name="Lê An").update(decision="accepted")
    assert not visit.undo().failure
    assert [each.student.full_name for each in Admission.objects.all()] == ["Lê An"]
    assert Recommendation.objects.get().decision == "accepted"


def test_undoing_a_linked_admission_list_takes_its_admissions_back(upload, cast):
    title = ["Danh sách trúng tuyển năm học 2027-2028"]
    visit = (
        upload(gradebook("SBD,Họ tên,Toán,Tổng điểm", ["1", "Lê An", 8, 24], title=title)).press("Continue").confirm()
    )
    kept = add_student(add_class(cast.school, "10A", 10, year=2027), "Lê An", code="A1")
    merge_students(cast.school, [(kept.pk, Admission.objects.get().student_id)], cast.principal)
    assert not visit.undo().failure
    assert (Admission.objects.count(), AdmissionList.objects.count(), marks_of(kept)) == (0, 0, [])
    assert kept.enrolments.exists()


def test_an_admission_lists_title_gives_its_grade(upload):
    title = ["Danh sách học sinh trúng tuyển lớp 10 năm học 2027-2028"]
    upload(gradebook("SBD,Họ tên,Tổng điểm", ["01", "Lê An", 20], title=title)).confirm()
    assert Student.objects.get(full_name="Lê An").admissions.get().admission_list.grade == 10


def test_an_erased_student_comes_back_by_no_upload_and_leaves_the_departments_list(upload, cast):
    rows = [[each.code, each.full_name, name, 3] for each, name in ((cast.student, "9A"), (cast.student_9b, "9B"))]
    content = gradebook("Mã HS,Họ tên,Lớp,Sử", *rows)
    with scope(school=cast.school.pk):
        offer_import(cast.school, cast.admin, "thi.xlsx", read_sheets(content), Corrections())
        erase_on_request(cast.student, cast.principal)
    assert [row[0] for row in load_sheets(Draft.objects.get())[0].rows[2:]] == ["", "HS002"]
    visit = upload(content)
    assert "the school has erased their data: 1" in visit.text
    visit.confirm()
    assert not Student.objects.filter(school=cast.school, code="HS001").exists()


@pytest.mark.parametrize(
    ("header", "row", "is_erased"),
    [
        ("Mã HS,Lớp", ["hs001", "9A"], True),
        ("Họ tên,Lớp", ["Ton Nu Quynh Dao", "9A"], True),
        ("Họ tên,Ngày sinh,Lớp", ["Tôn Nữ Quỳnh Dao", "03/04/2012", "9C"], True),
        ("Họ tên,Lớp,Năm học", ["Tôn Nữ Quỳnh Dao", "9A", "2027-2028"], False),
        ("Mã HS,Họ tên,Lớp", ["HS001", "Lê An", "9A"], False),
    ],
)
def test_an_erased_student_is_known_however_written_and_bars_no_one_else(header, row, is_erased, upload, cast):
    with scope(school=cast.school.pk):
        erase_on_request(cast.student, cast.principal)
    visit = upload(gradebook(f"{header},Sử", [*row, 3]))
    assert ("the school has erased their data" in visit.text, visit.is_ready) == (is_erased, not is_erased)


def test_erasing_leaves_a_classmate_of_the_same_name_on_the_departments_list(cast):
    add_student(cast.class_9a, cast.student.full_name, code="A1")
    content = gradebook("Mã HS,Họ tên,Lớp,Sử", *([code, cast.student.full_name, "9A", 3] for code in ("HS001", "A1")))
    with scope(school=cast.school.pk):
        offer_import(cast.school, cast.admin, "thi.xlsx", read_sheets(content), Corrections())
        erase_on_request(cast.student, cast.principal)
    assert [row[0] for row in load_sheets(Draft.objects.get())[0].rows[2:]] == ["", "A1"]


def history(*students, terms):
    rows = [[code, name, "Nữ", f"Kì {term}", term + at] for at, (code, name) in enumerate(students) for term in terms]
    return xlsx([["Mã học sinh", "Họ và tên", "Giới tính", "Kỳ", "Toán"], *rows, rows[0]])


def test_a_history_needs_no_class_and_its_former_students_are_not_present(upload, cast):
    visit = upload(history(("", "Lê An"), ("", "Lê An"), ("", "Vũ Hà"), terms=range(1, 9)))
    assert "3 have marks only from past years" in visit.press("Continue", first_grade="6", first_year="2022").text
    visit.confirm()
    upload(history(("P1", "Đỗ Nam"), terms=range(1, 8))).press("Continue", first_grade="6", first_year="2023").confirm()
    former, present = Student.objects.filter(full_name="Lê An"), Student.objects.get(code="P1")
    assert [[marks["math"] for marks in marks_of(each)] for each in former] == [[*range(1, 9)], [*range(2, 10)]]
    assert {(each.left_on, each.gender) for each in former} == {(date(2026, 5, 31), "female")}
    assert [card.grade for card in present.cards.order_by("year", "term")] == [6, 6, 7, 7, 8, 8, 9]
    listed = visit.open("/students/").text
    assert "Đỗ Nam" in listed and "Lê An" not in listed

    def latest_class():
        return present.enrolments.get(year=2026).school_class.name

    placing = upload(gradebook("Mã HS,Họ tên,Lớp,Văn", ["P1", "Đỗ Nam", "9C", 5])).confirm()
    assert (latest_class(), SchoolClass.objects.filter(year=2026, name="9").exists()) == ("9C", False)
    assert not placing.undo().failure and latest_class() == "9"


def test_a_student_known_only_by_grade_is_found_as_a_duplicate_of_one_in_a_class(cast):
    kept = add_student(add_class(cast.school, "9", 9), "Lê An", code="P1")
    other = add_student(cast.class_9a, "Lê An")
    assert [(pair.kept.pk, pair.duplicate.pk) for pair in find_duplicates(Student.objects.all())] == [
        (kept.pk, other.pk)
    ]


def test_a_former_student_is_present_again_once_a_file_gives_them_this_years_class(upload):
    upload(
        gradebook("Mã HS,Họ tên,Lớp,Toán", ["N1", "Lê An", "6A", 5], title=["Tổng kết HK1 năm học 2023-2024"])
    ).confirm()
    student = Student.objects.filter(code="N1").values_list("left_on", flat=True)
    visit = upload(gradebook("Mã HS,Họ tên,Lớp,Toán", ["N1", "Lê An", "9A", 5])).confirm()
    assert student.get() is None
    visit.undo()
    assert student.get() == date(2024, 5, 31)
