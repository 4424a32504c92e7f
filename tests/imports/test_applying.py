"""Previewing, correcting, applying and undoing."""

import threading
import zlib
from datetime import date, timedelta
from itertools import permutations

import pytest
from django.core import serializers
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from django_scopes import scope

from apps.core.messages import BadInput
from apps.imports.drafts import offer_import
from apps.imports.flow import confirming
from apps.imports.flow.drafts import abandon_forgotten_imports, abandon_pending
from apps.imports.gradebook.parts import Corrections
from apps.imports.models import Draft, Import, StudentChange
from apps.imports.storing import apply
from apps.jobs.models import Job
from apps.jobs.running import run_job
from apps.schools.models import AuditEntry
from apps.sheets import read_sheets
from apps.students.marks.cards import remove_marks
from apps.students.models import (
    Admission,
    AdmissionList,
    Enrolment,
    LockedTerm,
    MarkHistogram,
    ReportCard,
    SchoolClass,
    Student,
    Subject,
)
from tests.imports.support import TITLE, Visit, gradebook, marks_of
from tests.rounds.support import Scene
from tests.sheets.files import delimited, xlsx
from tests.support.cast import assign, give_marks

HEADER = "Mã HS,Họ tên,Lớp,Toán,Văn,Anh"


def snapshot():
    models = (Enrolment, SchoolClass, Subject, Admission, AdmissionList)
    students = [row | {"cards_version": 0} for row in Student.objects.order_by("pk").values()]
    cards = ReportCard.objects.order_by("student", "year", "term", "kind").values_list("student", "grade", "marks")
    histograms = MarkHistogram.objects.order_by("school", "year", "subject").values_list("subject", "counts")
    others = [model.objects.order_by("pk").values() for model in models]
    return [list(rows) for rows in (students, *others, cards, histograms)]


@pytest.fixture
def own_row(cast):
    return ["HS001", cast.student.full_name, "9A"]


def test_the_preview_shows_what_will_change_and_a_blank_erases_nothing(upload, cast, own_row):
    before = snapshot()
    visit = upload(gradebook(HEADER, [*own_row, 9, "", 7], ["N1", "Lê An", "9A", 5]))
    assert "2 students, 1 of them new 2 new marks 1 changed marks" in visit.text
    assert "8.5 → 9" in visit.text
    assert snapshot() == before
    visit.confirm()
    assert marks_of(cast.student) == [{"math": 9, "literature": 6.1, "foreign_language": 7}]
    assert "diem.xlsx" in visit.open("/imports/history/").text
    assert AuditEntry.objects.filter(topic="import").count() == 1


def test_an_undo_takes_no_marks_from_a_later_import_that_repeated_them(upload, cast, own_row):
    first = upload(gradebook(HEADER, [*own_row, 9, 6.1])).confirm()
    whole = upload(gradebook(HEADER, [*own_row, 9, 6.1, 7]), name="ca-truong.xlsx").confirm()
    upload(gradebook(HEADER, [*own_row, "", 6.1])).confirm()
    assert "ca-truong.xlsx" in first.undo().failure
    assert marks_of(cast.student) == [{"math": 9, "literature": 6.1, "foreign_language": 7}]
    assert not whole.undo().failure and not first.undo().failure
    assert marks_of(cast.student) == [{"math": 8.5, "literature": 6.1}]


def test_kinds_do_not_overwrite_each_other(upload, cast, own_row):
    visit = upload(gradebook(HEADER, [*own_row, 2], title=["Học kỳ 1 năm học 2026-2027"]))
    assert visit.questions == {"kind"}
    visit.press("Continue", kind="midterm").confirm()
    assert marks_of(cast.student) == [{"math": 8.5, "literature": 6.1}, {"math": 2}]


def test_what_the_file_does_not_say_is_asked_until_it_is_answered(upload):
    visit = upload(delimited([["Họ tên", "ĐTB"], ["Lê An", 7]]))
    assert visit.questions == {"year", "term", "subject", "class-0-0"}
    visit.press("Continue", term="2", subject="hoá")
    assert visit.questions == {"class-0-0"}
    visit.press("Continue", {"class-0-0": "Hoa Sen"}).press("Continue", grade="7").confirm()
    card = Student.objects.get(full_name="Lê An").cards.get()
    assert (card.year, card.term, card.grade, card.marks) == (2026, "2", 7, {"chemistry": 7})


def test_a_worked_out_average_has_the_readers_decimal_sign(upload, cast, own_row, sign_in):
    rows = [[TITLE], ["Môn: Toán"], ["Mã HS", "Họ tên", "Lớp", "TX1", "TX2", "ĐĐGgk", "ĐĐGck", "ĐTBmhk"]]
    assert "the marks give 6.9." in upload(delimited([*rows, [*own_row, 7, 8, 6, 7, 5]])).text
    assert "thì ra 6,9." in sign_in(cast.principal, "vi").get(Import.objects.get().get_absolute_url()).text


def test_answers_can_be_forgotten(upload):
    visit = upload(gradebook("Họ tên,Lớp,Trường,Toán", ["Lê An", "9A", "Hoa Ban", 5], ["Vũ Hà", "9A", "Hoa Cúc", 84]))
    assert visit.press("Continue", school="Hoa Ban").is_ready
    assert visit.press("Forget my answers").questions == {"school"}


def test_every_spelling_of_the_school_is_kept_and_its_namesake_of_another_level_is_not(upload, cast):
    cast.school.name, cast.school.level = "Trường THCS Lê Quý Đôn", "lower"
    cast.school.save()
    ours = ["THCS Lê Quý Đôn", "Lê Quý Đôn", "THCS LÊ QUÍ ĐÔN", "Trường Trung học cơ sở Lê Quý Đôn"]
    schools = [*ours, "THPT Lê Quý Đôn", "THCS Trần Phú"]
    rows = [[f"N{at}", f"Lê {'ABCDEG'[at]}an", "9A", name, 5] for at, name in enumerate(schools)]
    header = "Mã HS,Họ tên,Lớp,Trường,Toán"
    assert upload(gradebook(header, *rows[4:])).press("Continue").questions == {"school"}
    upload(gradebook(header, *rows)).confirm()
    assert {each.code for each in Student.objects.filter(code__startswith="N")} == {"N0", "N1", "N2", "N3"}


def test_a_list_of_names_imports_and_prose_does_not(upload):
    upload(gradebook("Họ tên,Lớp,Cân nặng", ["Lê An", "9A", 40])).confirm()
    assert Student.objects.get(full_name="Lê An").enrolments.exists()
    visit = upload("Kính gửi thầy cô,\nTuần tới, trường nghỉ học.\nXin cảm ơn, hẹn gặp lại.".encode())
    assert "No column of names or of marks" in visit.text
    assert not visit.is_ready


def test_names_stay_text(upload):
    visit = upload(gradebook("Họ tên,Lớp,Toán,<b>", ["Lê\nAn <script>", "9A", "<i>", 1]))
    assert not visit.page.xpath("//main//script | //main//b | //main//i")
    assert "Lê An <script>" in visit.text


def test_bad_cells_hold_the_import_until_fixed_or_skipped(upload, cast, own_row):
    visit = upload(gradebook(HEADER, [*own_row, 84, "abc", 5]))
    assert "D3 Sheet1 Tôn Nữ Quỳnh Dao 84 is outside the scale" in visit.text
    assert not visit.press("Save the fixes", {"0:2:3": "8,4"}).is_ready
    assert visit.press("Skip all").is_ready
    assert not visit.press("Put them back").is_ready
    visit.press("Skip all", {"0:2:3": "8,4"}).confirm()
    assert marks_of(cast.student) == [{"math": 8.4, "literature": 6.1, "foreign_language": 5}]


def test_marks_on_another_scale_cannot_be_skipped_into_a_subject(upload):
    visit = upload(gradebook(HEADER, *([f"N{mark}", "Lê An", "9A", mark] for mark in range(5, 20))))
    assert "Many marks under “Toán” are above 10" in visit.text
    assert "Skip all" not in visit.text
    assert not visit.is_ready


def test_corrections_are_remembered_by_the_school_alone(upload, cast):
    def content(mark):
        return delimited([TITLE, ["Họ tên", "Lớp", "x", ""], ["Bạn", "Phòng", "M1", "M2"], ["Z'Ren", "9A", mark, 1]])

    visit = upload(content(5)).follow("Header row").press("Read the sheet", header="2").follow("Correct class")
    roles = {"column0-role": "name", "column1-role": "class"}
    visit.press("Save", roles | {"column2-subject": "Toán", "column3-subject": "Văn"}).confirm()
    visit = upload(content(6))
    assert "Read as corrected in an earlier file with this header: columns A, B, C, D." in visit.text
    visit.confirm()
    assert marks_of(Student.objects.get(full_name="Z'Ren")) == [{"math": 6, "literature": 1}]
    assert "No column was recognised" in upload(content(6), by=cast.other_principal).text


def test_a_sheet_can_be_left_out_and_a_hidden_one_taken_in(upload):
    rows = {name: [TITLE, ["Họ tên", "Toán"], [f"Lê {name}", 5]] for name in ("6A", "6B")}
    visit = upload(xlsx(rows, hidden=["6B"]))
    assert "It is hidden" in visit.text
    visit.follow("Look at it").press("Read the sheet").follow("Header row").press("Leave this sheet out").confirm()
    assert list(SchoolClass.objects.filter(grade=6).values_list("name", flat=True)) == ["6B"]


def test_namesakes_are_told_apart_among_the_replaced_marks(upload):
    def marks(*given):
        names = zip(("A1", "A2", "A3"), ("Lê An", "Lê An", "Vũ Hà"), given, strict=True)
        return gradebook(HEADER, *([code, name, "6A", mark] for code, name, mark in names))

    upload(marks(5, 5, 5)).confirm()
    assert upload(marks(5, 6, 7)).page.xpath("//details[@open]//th[@scope='row']/text()") == ["Lê An (A2)", "Vũ Hà"]


def test_a_wrong_year_is_corrected_for_every_file_at_once(upload):
    visit = upload(*(gradebook(HEADER, [name, "Lê An", name, 5]) for name in ("6A", "6B")))
    visit.follow("Correct class").press("Save", year="2024-2025", for_all="on").confirm()
    assert ReportCard.objects.filter(year=2024).count() == 2


def test_one_unreadable_file_refuses_the_upload_by_name(upload, own_row):
    assert "diem.xlsx: This is not a spreadsheet" in upload(gradebook(HEADER, own_row), b"%PDF-1.7").text
    assert not Import.objects.exists()


@pytest.mark.parametrize("language", ["vi", "en"])
def test_the_template_reads_back(language, upload, cast, sign_in):
    (sheet,) = read_sheets(sign_in(cast.principal, language).get("/imports/template/").content)
    row = ["N1", "Lê An", "1/2/2012", "9A", "2026-2027", 1, 7, 8, "Vẽ"]
    upload(xlsx([*sheet.rows, row])).press("Continue", term="1").confirm()
    student = Student.objects.get(code="N1")
    assert (marks_of(student), student.aptitude) == ([{"math": 7, "literature": 8}], "Vẽ")


def test_a_teachers_template_lists_their_students_and_says_so_when_it_comes_back_blank(upload, cast, sign_in):
    content = sign_in(cast.teacher).get("/imports/template/").content
    assert [row[1] for row in read_sheets(content)[0].rows[1:]] == [cast.student.full_name]
    assert "No mark was read" in upload(content, by=cast.teacher).press("Continue", term="1").text
    assert upload(xlsx([["Họ tên", "Toán"]])).press("Choose another file").path == "/imports/"


def test_one_upload_stores_a_gradebooks_average_and_both_tests_and_one_undo_takes_them_back(upload):
    header, title = "Họ tên,TX1,TX2,GK,CK,ĐTB mhk", ["Môn Toán lớp 9A học kì 1 năm học 2026-2027"]
    visit = upload(gradebook(header, ["Lê An", 7, 7, 6, 9, ""], ["Lê An", 5, 5, 4, "", ""], title=title))
    assert "2 students, 2 of them new 1 new marks" in visit.text
    visit.press("Import those too").confirm()
    assert [
        dict(student.cards.values_list("kind", "marks")) for student in Student.objects.filter(full_name="Lê An")
    ] == [{"average": {"math": 7.6}, "midterm": {"math": 6}, "final": {"math": 9}}, {"midterm": {"math": 4}}]
    assert not visit.undo().failure
    assert not Student.objects.filter(full_name="Lê An").exists()


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("Số định danh", "001212034567"),
        ("CCCD", 1212034567),
        ("Mã học sinh", "001212034567"),
        ("?", "001212034567"),
    ],
)
def test_a_national_id_is_stored_nowhere_yet_finds_the_student_again(header, cell, upload):
    visit = upload(gradebook(f"{header},Họ tên,Lớp,Toán", [cell, "Lê An", "9A", 5]))
    seen = [visit.text, zlib.decompress(Draft.objects.get().cells).decode(), visit.follow("Correct class").text]
    visit.open().confirm()
    seen += [serializers.serialize("json", model.objects.all()) for model in (Student, StudentChange, Import)]
    assert not any("1212034567" in text for text in seen)

    title = ["Tổng kết học kỳ 1 năm học 2027-2028"]
    upload(gradebook("Số CCCD,Họ tên,Lớp,Toán", ["001212034567", "Lê An", "10A", 5], title=title)).confirm()
    assert Student.objects.get(full_name="Lê An").cards.count() == 2


def test_an_id_is_hashed_once_its_column_is_named_and_not_kept_beside_a_code(upload):
    visit = upload(gradebook("Mã HS,Giấy tờ,Họ tên,Lớp,Toán", ["N1", "123456789", "Lê An", "9A", 5]))
    visit.follow("Correct class").press("Save", {"column1-role": "national_id"})
    assert b"123456789" not in zlib.decompress(Draft.objects.get().cells)
    visit.confirm()
    assert Student.objects.get(code="N1").id_hash == ""


@pytest.fixture
def drafts_on(monkeypatch):
    """drafts_on(*days) sweeps with the clock that many days from now, and counts the drafts that are left."""
    start = timezone.now() + timedelta(minutes=10)

    def sweep(*days):
        for day in days:
            monkeypatch.setattr(timezone, "now", lambda day=day: start + timedelta(days=day))
            abandon_forgotten_imports()
        return Draft.objects.count()

    return sweep


def test_cells_are_deleted_when_discarded_forgotten_or_a_student_is_erased(upload, cast, own_row, drafts_on):
    upload(gradebook(HEADER, own_row)).press("Discard")
    upload(gradebook(HEADER, own_row))
    assert drafts_on(1, 2, 3) == 1
    upload(gradebook(HEADER, own_row))
    assert (drafts_on(4, 5, 6), drafts_on(7, 8)) == (2, 1)
    assert (abandon_pending(cast.other_school.pk), abandon_pending(cast.school.pk), Draft.objects.count()) == (0, 1, 0)


@pytest.mark.parametrize("wrong_day", [8, 179, 6 * 365, -6 * 365])
def test_a_wrong_clock_ages_an_upload_by_a_day_however_often_the_site_starts(upload, own_row, drafts_on, wrong_day):
    upload(gradebook(HEADER, own_row))
    assert drafts_on(*[wrong_day] * 10) == 1
    assert (drafts_on(0, 1, 2, 3, 4, 5), drafts_on(6, 7)) == (1, 0)


def test_a_departments_list_waits_for_the_principal(upload, cast, own_row):
    visit = upload(gradebook(HEADER, own_row))
    with scope(school=cast.school.pk):
        sheets = read_sheets(gradebook(HEADER, [*own_row, 3]))
        visit.upload = offer_import(
            cast.school,
            cast.admin,
            "thi-thu.xlsx",
            sheets,
            Corrections(tables={"0-0": {"kind": "external", "exam": "Thi thử"}}),
        )
    visit.open("/imports/").follow("thi-thu.xlsx").confirm()
    assert marks_of(cast.student, kind="external") == [{"math": 3}]


def test_a_locked_term_is_refused_in_the_preview_and_again_in_the_worker(upload, cast, own_row):
    visit = upload(gradebook(HEADER, [*own_row, 1])).press("Confirm and import")
    LockedTerm.objects.create(school=cast.school, year=2026, term="1")
    assert "changed since the preview" in visit.finish().failure
    assert "locked term 1 of 2026-2027" in visit.text
    assert marks_of(cast.student)[0]["math"] == 8.5


def test_a_failure_at_the_last_step_stores_nothing(upload, monkeypatch):
    def refuse(*_):
        raise BadInput("The file is empty.")

    before = snapshot()
    monkeypatch.setattr(apply, "log", refuse)
    visit = upload(gradebook(HEADER, ["N1", "Lê An", "6A", 5, 6, 7])).confirm()
    assert (visit.failure, snapshot(), visit.is_ready) == ("The file is empty.", before, True)


def test_confirming_twice_or_from_a_stale_page_does_no_harm(upload, cast, own_row):
    visit = upload(gradebook(HEADER, [*own_row, 1]))
    stale = visit.page
    fresh = visit.follow("Correct class").press("Save", term="2").page
    visit.page = stale
    assert "changed since the preview" in visit.confirm().failure
    visit.confirm().page = fresh
    assert "The marks are imported" in visit.press("Confirm and import").text
    assert Job.objects.filter(kind="imports.apply", state="done").count() == 1


def test_queries_do_not_grow_with_rows(upload):
    def count_queries(prefix, size):
        rows = [[f"{prefix}{at}", f"Lê {prefix} {at}", "9A", 5, 6, "Toán"] for at in range(size)]
        with CaptureQueriesContext(connection) as queries:
            upload(gradebook("Mã HS,Họ tên,Lớp,Toán,Văn,NangKhieu", *rows)).confirm()
        # Whether statistics are refreshed depends on what earlier tests have written.
        return sum("ANALYZE" not in each["sql"] and "statistics_target" not in each["sql"] for each in queries)

    assert count_queries("A", 2) == count_queries("B", 40)


@pytest.mark.django_db(transaction=True)
def test_two_teachers_at_once_add_each_student_once_and_keep_both_subjects(upload, cast, monkeypatch):
    assign(cast.idle_teacher, cast.class_9a, "literature")
    for teacher, subject, mark in ((cast.math_teacher, "Toán", 5), (cast.idle_teacher, "Văn", 6)):
        upload(gradebook(f"Họ tên,Lớp,{subject}", ["Lê An", "9A", mark]), by=teacher).press("Confirm and import")
    both_have_planned, lock = threading.Barrier(2), confirming.lock_school
    monkeypatch.setattr(confirming, "lock_school", lambda school_id: (both_have_planned.wait(60), lock(school_id)))

    def work(job):
        run_job(job.pk)
        connection.close()

    workers = [threading.Thread(target=work, args=[job]) for job in Job.objects.filter(state="queued")]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert marks_of(Student.objects.get(full_name="Lê An")) == [{"math": 5, "literature": 6}]


def test_undo_restores_everything(upload, cast, own_row):
    Student.objects.filter(pk=cast.student.pk).update(aptitude="music")
    before = snapshot()
    rows = [[*own_row, 1, 2, "Toán", "2026-2027", ""], ["N1", "Lê An", "6A", 5, 6, "", "2026-2027", ""]]
    rows.append(["HS002", cast.student_9b.full_name, "10A", 5, 6, "", "2027-2028", "1/2/2012"])
    visit = upload(gradebook("Mã HS,Họ tên,Lớp,Toán,Anh,NangKhieu,Năm học,Ngày sinh", *rows))
    assert "Aptitude Music Math" in visit.text
    assert visit.confirm().failure is None
    assert "This import was undone" in visit.undo().text
    assert snapshot() == before


def test_admission_lists_are_undone_in_turn(upload):
    def admit(total):
        title = ["Trúng tuyển năm học 2027-2028"]
        return upload(gradebook("SBD,Họ tên,Tổng điểm", ["1", "Lê An", total], title=title)).press("Continue").confirm()

    before = snapshot()
    first, second = admit(20), admit(21)
    assert "Undo that one first" in first.undo().failure
    second.undo()
    assert Admission.objects.get().total == 20
    first.undo()
    assert snapshot() == before


@pytest.mark.parametrize("title", ["Tuyển sinh vào lớp 10 năm học 2027-2028", "Tuyển sinh năm học 2027-2028"])
def test_a_lower_secondary_school_admits_nobody_to_grade_10(upload, cast, title):
    cast.department.schools.update(level="lower")
    visit = upload(gradebook("SBD,Họ tên,Toán,Tổng điểm", ["1", "Lê An", 7, 20], title=[title]))
    if "10" not in title:
        visit.press("Continue", grade="10")
    assert "admits to grade 10, which the school does not teach" in visit.text
    assert visit.page.xpath("//button[@id='confirm'][@disabled]")


def test_an_imported_entrance_exam_goes_by_its_name(upload):
    title = ["Danh sách trúng tuyển vào lớp 10 năm học 2027-2028"]
    done = upload(gradebook("SBD,Họ tên,Toán,Tổng điểm", ["1", "Lê An", 7, 20], title=title)).confirm()
    assert "Entrance exam 2027-2028" in done.text
    assert "Entrance exam 2027-2028" in done.open("/imports/history/").text
    student = Admission.objects.get().student
    assert "2027-2028 Entrance exam" in done.open(student.get_absolute_url()).text
    editing = f"{student.get_absolute_url()}marks/?year=2027&term=1&kind=external"
    assert "Entrance exam 2027-2028" in done.open(editing).text
    again = upload(gradebook("SBD,Họ tên,Toán,Tổng điểm", ["1", "Lê An", 8, 21], title=title))
    assert "Math Entrance exam 2027-2028 7" in again.text


def test_the_preview_writes_dates_day_first_and_no_scale_for_a_subject_that_is_only_passed(upload):
    visit = upload(gradebook("Họ tên,Lớp,Ngày sinh,HĐTN", ["Lê Văn An", "9A", "2012-03-14", "Đ"]))
    assert "14/03/2012" in visit.text and "New subjects Experiential" in visit.text and "0–10" not in visit.text


def test_undo_names_what_stands_in_its_way(upload, cast, own_row):
    first = upload(gradebook(HEADER, [*own_row, 1])).confirm()
    second = upload(gradebook(HEADER, [*own_row, 2]), name="sau.xlsx").confirm()
    assert "sau.xlsx, by Principal" in first.undo().failure
    second.undo()
    give_marks({cast.student: {"math": 3}})
    assert f"edited the marks of {cast.student.full_name}," in first.undo().failure


def test_undo_keeps_students_with_other_marks_and_brings_back_no_erased_one(upload, cast):
    rows = [[code, name, "6A", 5] for code, name in (("N1", "Lê An"), ("N2", "Vũ Hà"), ("N3", "Đỗ Nam"))]
    visit = upload(gradebook(HEADER, *rows)).confirm()
    kept, erased, _ = Student.objects.filter(code__startswith="N").order_by("code")
    give_marks({kept: {"literature": 7}})
    remove_marks(cast.school.pk, [erased.pk])
    erased.delete()
    visit.undo()
    assert list(Student.objects.filter(enrolments__school_class__name="6A")) == [kept]
    assert (marks_of(kept), Student.objects.filter(code__startswith="N").count()) == ([{"literature": 7}], 1)


def test_a_files_name_suggests_the_answers(upload, cast):
    visit = upload(xlsx([["Họ tên", "Điểm"], ["Lê An", 7]]), name="toan_9A_GK2.xlsx").press("Continue").confirm()
    assert visit.upload.summary.classes == ["9A"]
    assert marks_of(Student.objects.get(full_name="Lê An"), term="2", kind="midterm") == [{"math": 7}]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_imports_that_are_undone_in_any_order_leave_nothing(upload, cast, order):
    title = ["Tổng kết học kỳ 1 năm học 2027-2028"]
    rows = [["N1", "Lê An", "10Z", 5], ["HS002", cast.student_9b.full_name, "10Z", 6]]
    before = snapshot()
    visits = [
        upload(gradebook(f"Mã HS,Họ tên,Lớp,{subject}", *own, title=title)).confirm()
        for subject, own in (("Sinh", rows), ("Hóa", rows), ("Sinh", [["N2", "Vũ Hà", "10Z", 7]]))
    ]
    for count, at in enumerate(order, 1):
        assert not visits[at].undo().failure
        placed = Student.objects.filter(enrolments__school_class__name="10Z")
        assert placed.count() == 2 * bool({0, 1} & set(order[count:])) + (2 in order[count:])
    assert snapshot() == before


def test_an_admission_list_that_is_undone_before_its_students_marks_leaves_nothing(upload):
    before = snapshot()
    header, title = "Mã HS,Họ tên,Ngày sinh,", ["Danh sách trúng tuyển vào lớp 10 năm học 2027-2028"]
    first = upload(gradebook(f"{header}Tổng điểm", ["N1", "Lê An", "1/2/2012", 20], title=title)).confirm()
    title = ["Tổng kết học kỳ 1 năm học 2027-2028"]
    second = upload(gradebook(f"{header}Lớp,Toán", ["N1", "Lê An", "1/2/2012", "10Z", 5], title=title)).confirm()
    assert not first.undo().failure and not second.undo().failure
    assert snapshot() == before


def admit_with_entrance_marks(upload):
    title = ["Danh sách trúng tuyển vào lớp 10 năm học 2026-2027"]
    upload(gradebook("Mã HS,Họ tên,Toán,Tổng điểm", ["N1", "Lê An", 7, 20], title=title)).confirm()
    return Student.objects.get(code="N1")


def place_in_class(upload):
    title = ["Tổng kết học kỳ 1 năm học 2026-2027"]
    return upload(gradebook("Mã HS,Họ tên,Lớp,Toán", ["N1", "Lê An", "10Z", 5], title=title)).confirm()


def test_entrance_marks_do_not_keep_a_student_in_the_class_of_an_undone_import(upload):
    admit_with_entrance_marks(upload)
    before = snapshot()
    assert not place_in_class(upload).undo().failure
    assert not SchoolClass.objects.filter(name="10Z").exists()
    assert snapshot() == before


@pytest.mark.parametrize(
    ("published", "approved", "stays"), [(1, None, True), (-1, None, False), (-2, 1, True), (-2, -1, False)]
)
def test_undo_leaves_a_student_in_a_class_only_if_a_round_has_placed_them_since(
    upload, cast, published, approved, stays
):
    """`published` and `approved` are in days after the import."""
    student = admit_with_entrance_marks(upload)
    placed, scene, now = place_in_class(upload), Scene(cast), timezone.now()
    round, option = scene.round, scene.options["TH1"]
    round.year, round.published_at = 2026, now + timedelta(days=published)
    round.save()
    option.sections.create(school=cast.school, name="10Z", school_class=SchoolClass.objects.get(name="10Z"))
    entry = round.entries.create(school=cast.school, student=student, seat=option, lot=1)
    if approved:
        decided_at = now + timedelta(days=approved)
        entry.changes.create(
            school=cast.school, new_option=option, make_up=[], decision="approved", decided_at=decided_at
        )
    assert not placed.undo().failure
    assert student.enrolments.filter(school_class__name="10Z").exists() == stays


@pytest.mark.parametrize(("left_on", "then"), [(date(2026, 6, 20), None), (date(2026, 11, 1), date(2026, 11, 1))])
def test_an_admitted_student_who_left_before_the_year_is_back_with_a_class_in_it(upload, left_on, then):
    student = admit_with_entrance_marks(upload)
    Student.objects.filter(pk=student.pk).update(left_on=left_on)
    placed = place_in_class(upload)
    assert Student.objects.get(pk=student.pk).left_on == then
    assert not placed.undo().failure
    assert Student.objects.get(pk=student.pk).left_on == left_on


@pytest.mark.parametrize("write", [xlsx, delimited])
def test_a_vietnamese_preview_has_decimal_commas(write, cast, sign_in, run_jobs):
    rows = [
        ["Trúng tuyển vào lớp 10 năm học 2027-2028"],
        ["SBD", "Họ tên", "Toán", "Tổng điểm"],
        [1, "Lê An", 7.5, 18.75],
    ]
    assert "7,5 18,75" in Visit(sign_in(cast.principal, "vi"), run_jobs, write(rows)).text


def test_a_bad_number_is_shown_with_a_decimal_comma(cast, sign_in, run_jobs, own_row):
    visit = Visit(sign_in(cast.principal, "vi"), run_jobs, gradebook(HEADER, [*own_row, 10.5]))
    for text in (visit.text, visit.open(f"{visit.path}tables/0-0/").text):
        assert "10,5" in text and "10.5" not in text


def test_a_whole_grade_that_was_emptied_and_brought_back_goes_with_its_import(upload):
    before, title = snapshot(), ["Tổng kết học kỳ 1 năm học 2026-2027"]
    first = upload(gradebook("Mã HS,Họ tên,Khối,Toán", ["N1", "Lê An", 8, 5], title=title)).confirm()
    second = upload(gradebook("Mã HS,Họ tên,Lớp,Văn", ["N1", "Lê An", "8Z", 6], title=title)).confirm()
    assert not second.undo().failure and not first.undo().failure
    assert snapshot() == before


def test_a_file_with_a_cell_to_fix_is_not_said_to_change_nothing(upload):
    def send(mark):
        rows = [["N1", "Lê An", "9A", 5], ["N2", "Vũ Hà", "9A", mark]]
        return upload(gradebook("Mã HS,Họ tên,Lớp,Toán", *rows))

    send(6).confirm()
    assert "already stored" in send(6).text
    assert "already stored" not in send(77).text
