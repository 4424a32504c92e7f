"""Who is who."""

from datetime import date

import pytest

from apps.students.models import Admission, FormerIdentity, Student
from tests.imports.support import gradebook, marks_of
from tests.support.cast import add_class, add_student, give_marks

NEXT_YEAR = ["Tổng kết học kỳ 1 năm học 2027-2028"]
NAMES = ["Lê Một", "Vũ Hai", "Đỗ Ba", "Hà Bốn"]


def count(name):
    return Student.objects.filter(full_name=name).count()


def test_a_code_follows_a_student_into_the_next_year_even_without_its_zeros(upload, cast):
    student = add_student(cast.class_9a, "Lê Văn An", code="007")
    upload(gradebook("Mã HS,Họ tên,Lớp,Toán", [7, "LÊ VĂN AN", "10c", 5], title=NEXT_YEAR)).confirm()
    assert [each.school_class.name for each in student.enrolments.order_by("year")] == ["9A", "10C"]
    assert student.cards.get().grade == 10


def test_a_name_is_enough_with_a_class_or_a_birth_date(upload, cast):
    by_class = add_student(cast.class_9a, "Lê Thị Hòa")
    by_birth = add_student(cast.class_9a, "Vũ An", birth_date=date(2012, 1, 2))
    upload(gradebook("Mã HS,Họ tên,Lớp,Toán", ["X1", "Lê Thị Hoà", "9a", 5], ["", "Vũ An", "9B", 6])).confirm()
    upload(gradebook("Họ tên,Ngày sinh,Lớp,Toán", ["Vũ An", "2/1/2012", "10A", 7], title=NEXT_YEAR)).confirm()
    by_class.refresh_from_db()
    assert (by_class.code, marks_of(by_class), marks_of(by_birth)) == ("X1", [{"math": 5}], [{"math": 7}])
    assert count("Vũ An") == 2


def test_namesakes_in_a_class_are_asked_about_and_cannot_both_be_one_student(upload, cast):
    first, second = (add_student(cast.class_9a, "Lê Văn An") for _ in range(2))
    give_marks({first: {"math": 3}, second: {"math": 9}})
    visit = upload(gradebook("Họ tên,Lớp,Văn", ["Lê Văn An", "9A", 6], ["Lê Văn An", "9A", 7]))
    assert "Math 9" in visit.text
    assert not visit.is_ready
    assert "Where only one student fits" not in visit.text
    assert not visit.press("Save the answers", {"0-0-2": str(second.pk), "0-0-3": str(second.pk)}).is_ready
    visit.press("Save the answers", {"0-0-3": str(first.pk)}).confirm()
    assert (marks_of(first), marks_of(second)) == ([{"math": 3, "literature": 7}], [{"math": 9, "literature": 6}])


def test_two_rows_never_both_take_the_one_student_of_their_name(upload, cast):
    add_student(cast.class_9a, "Lê Văn An")
    visit = upload(gradebook("Họ tên,Lớp,Văn", ["Lê Văn An", "9A", 6], ["Lê Văn An", "9A", 7]))
    assert "Where only one student fits" not in visit.text
    visit.press("The rest are new").confirm()
    assert count("Lê Văn An") == 3


def test_a_name_alone_in_another_year_is_asked_about_only_if_the_grades_fit(upload, cast):
    fits = add_student(cast.class_9a, "Lê Văn An")
    add_student(add_class(cast.school, "6A", 6), "Vũ Hà")
    also = add_student(cast.class_9a, "Đỗ Nam")
    rows = [[name, "10A", 6] for name in ("Lê Văn An", "Vũ Hà", "Đỗ Nam")]
    visit = upload(gradebook("Họ tên,Lớp,Văn", *rows, title=NEXT_YEAR))
    assert not visit.is_ready
    visit.press("Where only one student fits").confirm()
    assert (fits.cards.count(), also.cards.count(), count("Vũ Hà")) == (1, 1, 2)


def test_a_code_under_another_name_is_asked_about(upload, cast):
    visit = upload(gradebook("Mã HS,Họ tên,Lớp,Toán", ["HS001", "Lê Văn An", "9A", 1]))
    assert not visit.is_ready
    visit.press("Save the answers", {"0-0-2": "new"}).confirm()
    assert marks_of(cast.student)[0]["math"] == 8.5
    assert Student.objects.get(full_name="Lê Văn An").code == ""


def test_different_birth_dates_and_codes_are_different_students(upload, cast):
    rows = [["HS900", cast.student.full_name, "5/6/2012", "9A", 1]]
    upload(gradebook("Mã HS,Họ tên,Ngày sinh,Lớp,Toán", *rows)).confirm()
    assert count(cast.student.full_name) == 2


def test_one_file_links_its_own_years_by_birth_date(upload, cast):
    rows = [["Lê An", "1/2/2012", year, name, 5] for year, name in (("2025-2026", "8A"), ("2026-2027", "9A"))]
    upload(gradebook("Họ tên,Ngày sinh,Năm học,Lớp,Toán", *rows)).confirm()
    assert Student.objects.get(full_name="Lê An").enrolments.count() == 2


@pytest.mark.parametrize(("year", "is_named"), [("2025-2026", False), ("2026-2027", True)])
def test_the_preview_names_a_leaver_whom_this_years_file_still_lists(upload, cast, year, is_named):
    Student.objects.filter(pk=cast.student.pk).update(left_on="2026-11-02")
    visit = upload(gradebook("Mã HS,Lớp,Sử", ["HS001", "9A", 5], title=[f"Bảng điểm tổng kết học kỳ 1 năm học {year}"]))
    assert (f"still in this file (1): {cast.student.full_name}." in visit.text) == is_named


def test_a_file_of_aptitudes_alone_is_not_told_that_it_lacks_subjects(upload):
    visit = upload(gradebook("Mã HS,Năng khiếu", ["HS001", "Vật lí"]))
    assert visit.is_ready and "No column was recognised" not in visit.text


def test_known_codes_need_no_class_and_a_student_is_never_moved(upload, cast):
    upload(gradebook("Mã HS,Anh", ["HS001", 4])).confirm()
    visit = upload(gradebook("Mã HS,Lớp,Sử", ["HS001", "9Z", 5]))
    assert "Another class" in visit.text
    visit.press("Save the answers", {"0-0-2": str(cast.student.pk)})
    assert "keep their class" in visit.text and f"(1): {cast.student.full_name} (9A)." in visit.text
    visit.confirm()
    assert cast.student.enrolments.get().school_class == cast.class_9a
    assert marks_of(cast.student)[0].keys() == {"math", "literature", "foreign_language", "history"}


def test_an_admission_list_has_no_class_and_its_students_get_their_codes_later(upload, cast):
    title = ["Danh sách trúng tuyển năm học 2027-2028"]
    header = "SBD,Họ tên,Ngày sinh,Trường THCS,Toán,Tổng điểm"
    content = gradebook(
        header, ["01", "Lê An", "1/2/2012", "Hoa Mai", 8.25, 24.75], ["", "Vũ Hà", "3/4/2012"], title=title
    )
    upload(content).press("Continue", grade="10").confirm()
    assert "changes nothing" in upload(content).press("Continue").text

    admission, without_score = Admission.objects.order_by("pk")
    card = admission.student.cards.get()
    assert (admission.total, admission.candidate_number, admission.former_school) == (24.75, "01", "Hoa Mai")
    assert (card.marks, card.kind, card.grade, without_score.total) == ({"math": 8.25}, "external", 10, None)
    assert not admission.student.enrolments.exists()

    upload(
        gradebook("Mã HS,Họ tên,Ngày sinh,Lớp,Toán", ["A1", "Lê An", "1/2/2012", "10A", 6], title=NEXT_YEAR)
    ).confirm()
    assert Student.objects.get(code="A1") == admission.student
    assert marks_of(admission.student) == [{"math": 6}, {"math": 8.25}]


def test_the_code_or_name_of_a_merged_record_finds_the_student_who_was_kept(upload, cast):
    kept = add_student(cast.class_9a, "Lê Thúy An", code="A1")
    FormerIdentity.objects.create(school=cast.school, student=kept, full_name="Lê Thuỳ Anh", code="A2")
    upload(gradebook("Mã HS,Họ tên,Lớp,Toán", ["A2", "Lê Thùy Anh", "9A", 5])).confirm()
    upload(gradebook("Họ tên,Lớp,Văn", ["Lê Thùy Anh", "9A", 6])).confirm()
    kept.refresh_from_db()
    assert (kept.full_name, kept.code, marks_of(kept)) == ("Lê Thúy An", "A1", [{"math": 5, "literature": 6}])

    heir = add_student(cast.class_9a, "Vũ Nam", code="A2")
    upload(gradebook("Mã HS,Họ tên,Lớp,Toán", ["A2", "Vũ Nam", "9A", 9])).confirm()
    assert marks_of(heir) == [{"math": 9}]


def test_an_answer_that_names_an_erased_student_is_asked_again(upload, cast):
    first, *_others = (add_student(cast.class_9a, "Lê Văn An") for _ in range(3))
    visit = upload(gradebook("Họ tên,Lớp,Văn", ["Lê Văn An", "9A", 6]))
    assert visit.press("Save the answers", {"0-0-2": str(first.pk)}).is_ready
    first.delete()
    assert "Something changed" in visit.confirm().failure
    assert not visit.is_ready


def test_a_file_of_other_students_than_the_class_has_is_pointed_out(upload, cast):
    for letter in "ABCDE":
        add_student(cast.class_9a, f"Lê {letter}")
    for family, is_unlike in (("Lê", False), ("Vũ", True)):
        visit = upload(gradebook("Họ tên,Lớp,Văn", *([f"{family} {letter}", "9A", 6] for letter in "ABCDE")))
        assert ("not those who are now in 9A" in visit.text) == is_unlike


def test_each_school_of_a_list_is_offered_with_its_number_of_students(upload):
    visit = upload(gradebook("Trường,Họ tên,Lớp,Toán HK1,Toán HK2", ["Hoa Ban", "Lê An", "9A", 5, 6]))
    assert "Hoa Ban (1)" in visit.text


@pytest.mark.parametrize(("second_class", "codes"), [("9X", ["001", "002", "003", "004"]), ("9Y", [""] * 4)])
def test_padded_codes_are_kept_unless_they_start_again_in_each_class(upload, second_class, codes):
    later = ["003", "004"] if second_class == "9X" else ["001", "002"]
    rows = zip(["001", "002", *later], NAMES, ["9X", "9X", second_class, second_class], [7] * 4, strict=True)
    upload(gradebook("Mã HS,Họ tên,Lớp,Toán", *rows, title=NEXT_YEAR)).confirm()
    assert [Student.objects.get(full_name=name).code for name in NAMES] == codes


def test_padded_numbers_of_a_second_class_in_a_later_file_are_other_students(upload):
    for names, school_class in [(NAMES[:2], "9X"), (NAMES[2:], "9Y")] * 2:
        rows = ([f"00{at}", name, school_class, len(name)] for at, name in enumerate(names, 1))
        visit = upload(gradebook("Mã HS,Họ tên,Lớp,Toán", *rows, title=NEXT_YEAR))
        assert "Which student" not in visit.text
        if not count(names[0]):
            visit.confirm()
    assert [Student.objects.get(full_name=name).code for name in NAMES] == ["001", "002", "", ""]


def test_padded_numbers_raise_no_question_in_a_class_that_has_codes(upload):
    for codes in (["HS7", "HS8"], ["001", "002"]):
        rows = zip(codes, NAMES[:2], ["9X"] * 2, [len(codes[0]) + int(codes[0][-1]) / 10] * 2, strict=True)
        upload(gradebook("Mã HS,Họ tên,Lớp,Toán", *rows, title=NEXT_YEAR)).confirm()
    assert [Student.objects.get(full_name=name).code for name in NAMES[:2]] == ["HS7", "HS8"]


def test_the_schools_code_replaces_a_padded_number_until_it_is_undone(upload):
    def send(*codes):
        rows = ([code, name, "9X", 7] for code, name in zip(codes, NAMES[:2], strict=True))
        return upload(gradebook("Mã HS,Họ tên,Lớp,Toán", *rows, title=NEXT_YEAR))

    send("001", "002").confirm()
    students, visit = Student.objects.filter(full_name__in=NAMES).order_by("pk"), send("HS7", "HS8")
    visit.press("Save the answers", {f"0-0-{row}": str(each.pk) for row, each in enumerate(students, 2)})
    visit.confirm()
    assert [each.code for each in students.all()] == ["HS7", "HS8"]
    add_student(students[0].enrolments.get().school_class, "Lê Khác", code="002")
    visit.undo()
    assert [each.code for each in students.all()] == ["001", ""]
