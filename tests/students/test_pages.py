from datetime import date

import pytest
from django.urls import reverse

from apps.core.periods import Period
from apps.students.models import LockedTerm, Revision, SchoolClass, Student
from tests.students.support import Screen, class_in, count_queries, logged, sheets_of
from tests.students.test_marks import assert_histograms_equal_cards
from tests.support.cast import TERM_1, YEAR, add_class, add_student, enrol, give_marks


def marks(student, period=TERM_1):
    return student.cards.get(**period._asdict()).marks


def test_the_list_is_in_vietnamese_order_and_is_searched_without_accents(cast, sign_in):
    for name in ("Lê Văn Đức", "Vũ Ân", "Trần Dũng", "Phạm Ánh"):
        add_student(cast.class_9a, name)
    client = sign_in(cast.teacher)
    assert Screen(client, "students:list").row_headings == [
        "Phạm Ánh", "Vũ Ân", "Tôn Nữ Quỳnh Dao", "Trần Dũng", "Lê Văn Đức"
    ]  # fmt: skip
    assert Screen(client, "students:list", q="DUC le").row_headings == ["Lê Văn Đức"]
    assert Screen(client, "students:list", q="hs001").row_headings == ["Tôn Nữ Quỳnh Dao"]


def test_the_list_is_filtered_by_class_grade_and_year_and_keeps_leavers_apart(cast, sign_in):
    leaver = add_student(add_class(cast.school, "12A", 12, YEAR - 1), "Cựu Học Sinh", left_on=date(YEAR, 5, 31))
    unplaced = Student.objects.create(school=cast.school, full_name="Chưa Có Lớp")
    for group, wanted in {
        "": {cast.student, cast.student_9b, unplaced},
        "left": {leaver},
        "unplaced": {unplaced},
        f"class-{cast.class_9b.pk}": {cast.student_9b},
        f"grade-{YEAR}-9": {cast.student, cast.student_9b},
        f"year-{YEAR - 1}": {leaver},
    }.items():
        assert set(Screen(sign_in(cast.principal), "students:list", group=group).row_headings) == set(map(str, wanted))


@pytest.mark.parametrize("group", ["", "all", "class-{}", "grade-2026-9", "year-2026"])
def test_a_teachers_export_holds_only_their_students_and_is_logged(cast, sign_in, group):
    add_student(cast.class_9a, "=1+1", code="007")
    response = sign_in(cast.math_teacher).get(reverse("students:export"), {"group": group.format(cast.class_9b.pk)})
    ((_header, *rows),) = sheets_of(response).values()
    assert {row[:3] for row in rows} == {("=1+1", "9A", "007"), ("Tôn Nữ Quỳnh Dao", "9A", "HS001")}
    assert logged(topic="export") == ["Exported a list of 2 students."]


def test_a_long_list_is_exported_by_a_job_that_sees_no_more_than_its_owner(cast, sign_in, run_jobs, monkeypatch):
    teacher = sign_in(cast.math_teacher)
    at_once = sheets_of(teacher.get(reverse("students:export")))
    monkeypatch.setattr("apps.jobs.downloads.ROWS_IN_A_REQUEST", 0)
    job = teacher.get(reverse("students:export")).url.split("/")[2]
    run_jobs()
    assert sheets_of(teacher.get(reverse("jobs:file", args=[job]), {"download": ""})) == at_once


def test_a_students_page_shows_classes_marks_by_kind_their_sources_and_a_chart(cast, sign_in):
    enrol(cast.student, add_class(cast.school, "8A", 8, YEAR - 1))
    earlier = give_marks({cast.student: {"math": 5.0, "music": "pass"}}, Period(YEAR - 1, "2"))
    Revision.objects.filter(pk=earlier.pk).update(origin="hk2.xlsx", author=cast.teacher)
    give_marks({cast.student: {"math": 9.9}}, Period(YEAR - 1, "year"))
    give_marks({cast.student: {"math": 7.25}}, Period(YEAR, "1", "final"))
    screen = Screen(sign_in(cast.principal), "students:student", cast.student.pk)
    assert "2026-2027 9A 2025-2026 8A" in screen.text
    assert "Math 5 [2] 9.9 [3] 8.5 [1]" in screen.text
    assert "[2] hk2.xlsx · Teacher" in screen.text
    assert screen.page.xpath("//figure/svg/@aria-label") == ["Math: 5 → 8.5"]
    assert "Math 7.25" in Screen(screen.client, "students:student", cast.student.pk, kind="final").text


def test_a_subject_teacher_sees_and_edits_only_their_subject_this_year(cast, sign_in):
    client = sign_in(cast.math_teacher)
    text = Screen(client, "students:student", cast.student.pk).text
    assert "8.5" in text and "6.1" not in text and "Advice" not in text
    name = Screen(sign_in(cast.teacher), "students:edit_marks", cast.student.pk).field("Literature")
    screen = Screen(client, "students:edit_marks", cast.student.pk)
    client.post(screen.url, {name: "1", screen.field("Math"): "9,25"})
    assert marks(cast.student) == {"math": 9.25, "literature": 6.1}
    assert client.get(screen.url, {"year": YEAR - 1}).status_code == 404


@pytest.mark.parametrize(("typed", "stored"), [("7,5", 7.5), ("0", 0), ("đ", "pass"), ("CĐ", "fail"), ("", None)])
def test_an_edited_mark_is_stored_traced_and_logged(cast, sign_in, typed, stored):
    screen = Screen(sign_in(cast.teacher), "students:edit_marks", cast.student.pk)
    for _ in range(2):
        screen.press("Save", {screen.field("Math"): typed})
    assert marks(cast.student).get("math") == stored
    assert Revision.objects.get(pk=cast.student.cards.get().sources["math"]).author == cast.teacher
    (entry,) = logged(student_id=cast.student.pk)
    assert entry.startswith("Changed Math, Term 1 2026-2027, from 8.5 to ")
    assert_histograms_equal_cards()


def test_a_form_left_open_over_the_new_year_writes_in_the_year_that_it_shows(cast, sign_in):
    client = sign_in(cast.principal)
    card, classes = Screen(client, "students:edit_marks", cast.student.pk, term="2"), Screen(client, "students:classes")
    cast.school.year += 1
    cast.school.save()
    card.press("Save", {card.field("Math"): "7"})
    assert marks(cast.student, Period(YEAR, "2")) == {"math": 7}
    classes.press("Add classes", names="9Z")
    assert SchoolClass.objects.get(name="9Z").year == YEAR


@pytest.mark.parametrize("typed", ["84", "-1", "abc", "nan", "inf", "7.125"])
def test_a_bad_mark_is_refused(cast, sign_in, typed):
    screen = Screen(sign_in(cast.teacher), "students:edit_marks", cast.student.pk)
    assert "Enter a mark" in screen.press("Save", {screen.field("Math"): typed}).text
    assert marks(cast.student)["math"] == 8.5


@pytest.mark.parametrize("language", ["vi", "en"])
def test_a_stale_form_leaves_alone_the_marks_that_were_not_typed_in(cast, sign_in, language):
    give_marks({cast.student: {"music": "fail"}})
    screen = Screen(sign_in(cast.teacher, language), "students:edit_marks", cast.student.pk)
    give_marks({cast.student: {"literature": 9.0, "music": "pass"}})
    screen.press("Lưu" if language == "vi" else "Save", {screen.field("Toán" if language == "vi" else "Math"): "7"})
    assert marks(cast.student) == {"math": 7, "literature": 9, "music": "pass"}


def test_a_mark_that_a_colleague_has_just_changed_is_replaced_only_knowingly(cast, sign_in):
    screen = Screen(sign_in(cast.teacher), "students:edit_marks", cast.student.pk)
    give_marks({cast.student: {"math": 9.25}})
    warned = screen.press("Save", {screen.field("Math"): "7"})
    assert "changed this to 9.25" in warned.text and marks(cast.student)["math"] == 9.25
    warned.press("Save")
    assert marks(cast.student)["math"] == 7


def test_each_outside_exam_is_edited_and_counted_by_itself(cast, sign_in):
    entrance, survey = (Period(YEAR, "1", "external", name) for name in ("Vào 10", "Khảo sát: đợt 1"))
    give_marks({cast.student: {"math": 1.0}}, entrance)
    give_marks({cast.student: {"math": 2.0}, add_student(cast.class_9a, "Lê An"): {"math": 3.0}}, survey)
    client = sign_in(cast.principal)
    screen = Screen(client, "students:edit_marks", cast.student.pk, kind=survey.kind_key)
    screen.press("Save", {screen.field("Math"): "4"})
    assert (marks(cast.student, entrance), marks(cast.student, survey)) == ({"math": 1}, {"math": 4})
    assert "9A (2) 1/2" in Screen(client, "imports:coverage", kind=entrance.kind_key).text


def test_a_locked_term_refuses_an_edit_until_it_is_unlocked(cast, sign_in):
    client = sign_in(cast.principal)
    screen = Screen(client, "students:edit_marks", cast.student.pk)
    classes = Screen(client, "students:classes")
    classes.press("Lock")
    locked = classes.press("Lock")
    assert "locked term" in screen.press("Save", {screen.field("Math"): "1"}).text
    assert marks(cast.student)["math"] == 8.5
    locked.press("Unlock")
    screen.press("Save", {screen.field("Math"): "1"})
    assert marks(cast.student)["math"] == 1
    assert not LockedTerm.objects.exists()


def test_adding_a_student_twice_adds_one_and_a_taken_code_or_national_id_is_refused(cast, sign_in):
    screen = Screen(sign_in(cast.teacher), "students:add")
    details = {"full_name": " Ngô  Bảo ", "school_class": cast.class_9a.pk}
    assert "Another student has this code" in screen.press("Save", details, code="hs002").text
    assert "national ID" in screen.press("Save", details, code="001212345678").text
    assert "no longer on offer" in screen.press("Save", details, school_class=cast.class_9b.pk).text
    screen.press("Save", details)
    screen.press("Save", details)
    assert class_in(Student.objects.get(search_name="ngo bao"), YEAR) == "9A"


def test_editing_and_moving_a_student_refiles_their_marks_and_logs_no_name(cast, sign_in):
    grade_8 = add_class(cast.school, "8A", 8)
    screen = Screen(sign_in(cast.principal), "students:edit", cast.student.pk)
    screen.press("Save", full_name="Tôn Nữ Quỳnh Giao", school_class=grade_8.pk)
    assert Student.objects.get(pk=cast.student.pk).search_name == "ton nu quynh giao"
    assert cast.student.cards.get().grade == 8
    assert logged() == ["Changed the student's details: Full name.", "Put the student in class 8A for 2026-2027."]
    assert_histograms_equal_cards()


def test_a_leaver_who_is_given_a_class_in_a_new_year_is_back(cast, sign_in):
    left_on, principal = date(YEAR, 5, 31), sign_in(cast.principal)
    leaver = add_student(add_class(cast.school, "8A", 8, YEAR - 1), "Lê Về", left_on=left_on)
    other_old_class = add_class(cast.school, "8B", 8, YEAR - 1)
    for school_class, expected in ((other_old_class, left_on), (cast.class_9a, None)):
        Screen(principal, "students:edit", leaver.pk).press("Save", school_class=school_class.pk)
        assert Student.objects.get(pk=leaver.pk).left_on == expected

    next_year = add_class(cast.school, "9A", 9, YEAR + 1)
    Screen(principal, "students:edit", leaver.pk).press("Save", school_class=next_year.pk, left_on=f"{YEAR}-10-01")
    Screen(principal, "students:edit", leaver.pk).press("Save", school_class=cast.class_9b.pk)
    assert Student.objects.get(pk=leaver.pk).left_on == date(YEAR, 10, 1)


@pytest.mark.parametrize(
    ("left_on", "classes"),
    [(date(YEAR + 1, 1, 6), ["9A"]), (date(YEAR + 1, 10, 1), ["10A3", "9A"]), (None, ["10A3", "9A"])],
)
def test_a_leavers_page_names_no_class_of_a_year_that_began_after_they_left(cast, sign_in, left_on, classes):
    student = add_student(cast.class_9a, "Lê Đi", left_on=left_on)
    enrol(student, add_class(cast.school, "10A3", 10, YEAR + 1))
    page = sign_in(cast.principal).get(student.get_absolute_url())
    assert [school_class.name for _, school_class in page.context["classes"]] == classes


@pytest.mark.parametrize("view", ["list", "export", "classes", "assignments", "new_year"])
def test_queries_do_not_grow_with_students_or_classes(cast, sign_in, view):
    client = sign_in(cast.principal)
    before = count_queries(lambda: client.get(reverse(f"students:{view}")))
    for number in range(3):
        add_student(add_class(cast.school, f"8A{number}", 8), f"Em {number}")
    assert count_queries(lambda: client.get(reverse(f"students:{view}"))) == before


def test_a_stored_leaving_day_that_is_still_to_come_does_not_stop_an_edit(cast, sign_in):
    leaver = add_student(cast.class_9a, "Lê Đi", left_on=date(2099, 5, 31))
    screen = Screen(sign_in(cast.principal), "students:edit", leaver.pk)
    assert "in the future" in screen.press("Save", left_on="2099-06-01").text
    screen.press("Save", code="HS777")
    assert Student.objects.get(code="HS777").left_on == date(2099, 5, 31)


def test_a_stale_form_does_not_take_back_a_colleagues_move_or_correction(cast, sign_in):
    stale = Screen(sign_in(cast.principal, "vi"), "students:edit", cast.student.pk)
    stale.press("Lưu", school_class=cast.class_9b.pk, birth_date="2012-04-03")
    stale.press("Lưu", code="HS009")
    cast.student.refresh_from_db()
    assert (cast.student.code, cast.student.birth_date) == ("HS009", date(2012, 4, 3))
    assert class_in(cast.student, YEAR) == "9B"
