"""From one province-wide exam list to a comparison."""

from datetime import date
from statistics import mean

import pytest
from django.urls import reverse
from django_scopes import scope, scopes_disabled

from apps.comparison.models import ExamFigure, ExamList
from apps.imports.drafts import read_draft
from apps.imports.flow import load_sheets
from apps.imports.models import Draft, FilePiece, Import
from apps.privacy.erasure import erase_on_request
from apps.students.models import Admission, ReportCard, Student
from apps.ui.downloads import Table, write_workbook
from tests.comparison.province import HEADER, invent_province
from tests.comparison.support import Upload, main_of, plant, rows_of, sheets_of, text_of
from tests.imports.support import GRADEBOOKS, expected
from tests.sheets.files import xlsx
from tests.students.support import Screen
from tests.support.cast import YEAR, add_student

PROVINCE = "Whole province"
ROWS = invent_province(schools=3, size=30).rows


@pytest.fixture
def upload(admin, run_jobs):
    return lambda *contents, **named: Upload(admin, run_jobs, "upload_exam_list", *contents, **named)


def students_and_means(client, **query):
    return {name: (row["Students"], row["Mean"]) for name, row in rows_of(client, type="", **query).items()}


def box_of(page, listed):
    return page.page.xpath("//input[@aria-label=$listed]/@name", listed=listed)[0]


def settle(page, answer, *ticked):
    """Answer the question about an earlier list."""
    (name,) = set(page.page.xpath("//input[@type='radio'][not(@checked)]/@name"))
    return page.confirm({name: answer} | ({f"{name}-parts": ticked} if ticked else {}))


def waiting_marks():
    return {draft.school.name: read_draft(draft).records[0].marks for draft in Draft.everywhere.exclude(school=None)}


def confirm_as_principal(client, run_jobs, school):
    url = Import.objects.filter(school=school).first().get_absolute_url()
    (form,) = main_of(client.get(url, follow=True)).xpath("//form[.//button[@id='confirm']]")
    client.post(form.action, dict(form.form_values()))
    run_jobs()


def test_a_list_is_compared_at_once_with_exact_figures_and_no_student_is_kept(cast, admin, upload):
    page = upload(xlsx([HEADER, *ROWS]))
    assert "Thí Sinh" not in page.text and "3 New schools" in page.text
    assert "Ranking" in page.confirm().text
    assert not (Draft.everywhere.exists() or FilePiece.objects.exists())
    assert not Student.objects.filter(full_name__startswith="Thí Sinh").exists()
    rows = rows_of(admin, "distribution")
    for name in (PROVINCE, "THPT Số 2"):
        marks = [row[4] for row in ROWS if name in (PROVINCE, row[2])]
        assert (rows[name]["Students"], rows[name]["Mean"]) == (len(marks), pytest.approx(mean(marks), abs=0.00501))
    passed = [row[4] >= 5 for row in ROWS]
    assert rows[PROVINCE]["5 or above (%)"] == round(100 * mean(passed), 1)
    assert rows[PROVINCE]["5–<6.5"] == sum(5 <= row[4] < 6.5 for row in ROWS)
    subjects, schools, _ = sheets_of(admin, "report")
    assert list(subjects) == ["Math", "Literature"]
    everything = [mark for row in ROWS if row[2] == "THPT Số 2" for mark in row[4:6]]
    assert schools["THPT Số 2"]["All subjects"] == pytest.approx(mean(everything), abs=0.00501)


def test_no_mark_is_counted_twice(admin, upload):
    content = xlsx([HEADER, *ROWS])
    upload(content).confirm()
    once = students_and_means(admin)
    upload(content).confirm()
    assert students_and_means(admin) == once and ExamList.objects.count() == 1
    upload(content, xlsx([HEADER, *ROWS[:40]])).confirm(exam="Thi thử")
    assert students_and_means(admin) == once and ExamList.objects.count() == 1

    settle(upload(xlsx([HEADER, *([*row[:4], 9, *row[5:]] for row in ROWS[:30])])).confirm(), "keep")
    corrected = students_and_means(admin)
    assert corrected["THPT Số 1"] == (30, 9) and corrected["THPT Số 2"] == once["THPT Số 2"]
    for each in ExamList.objects.all():
        admin.post(reverse("comparison:remove_exam_list", args=[each.pk]))
    assert not ExamFigure.objects.exists()


@pytest.mark.parametrize("kept", [slice(0, 4), slice(0, 4, 2)], ids=["names", "numbers"])
def test_a_candidate_who_is_listed_again_counts_once(admin, upload, kept):
    rows = [["SBD", "Họ và tên", "Trường", "Lớp"], *([100 + at, f"Em {at}", "Xa", "12A"] for at in range(12))]
    rows = [[*row[kept], mark] for row, mark in zip(rows, ["Toán", *[4] * 6, *[6] * 6], strict=True)]
    page = upload(xlsx(rows + rows[1:4]), xlsx(rows[:6]))
    assert page.page.xpath("//input[@name='exam']")[0].value in ("", None)
    page.confirm({"grade": "12"} if kept.step else {}, exam="Thi thử")
    assert students_and_means(admin)["Xa"] == (12, 5)


def test_a_corrected_list_takes_the_place_of_the_rows_that_still_wait(admin, upload):
    upload(xlsx([HEADER, *ROWS])).confirm(is_sent="on")
    page = upload(xlsx([HEADER, *([*row[:4], 9, *row[5:]] for row in ROWS[:30])]))
    settle(page.confirm(is_sent="on", exam="thi thu"), "keep")
    assert {figure.exam for figure in ExamFigure.objects.all()} == {"Thi thử"}
    waiting = [(draft.school.name, read_draft(draft).records[0].marks["math"]) for draft in Draft.everywhere.all()]
    assert sorted(waiting) == [("THPT Số 1", 9), ("THPT Số 2", ROWS[30][4]), ("THPT Số 3", ROWS[60][4])]


def test_a_principal_is_told_where_a_replaced_lists_successor_waits(cast, sign_in, upload):
    def send(mark):
        rows = [[f"Em {at}", cast.school.name, "12A", mark] for at in range(10)]
        page = upload(xlsx([["Họ và tên", "Trường", "Lớp", "Toán"], *rows]))
        return page.confirm(is_sent="on", exam="Thi thử")

    send(5)
    replaced = Draft.everywhere.get().upload
    settle(send(6), "all")
    principal = sign_in(cast.principal)
    assert "it waits on the upload page" in text_of(principal.get(replaced.get_absolute_url()))
    assert Draft.everywhere.get().upload.get_absolute_url() in principal.get(reverse("imports:upload")).text


def test_a_correction_that_is_not_sent_takes_back_the_wrong_rows(upload):
    upload(xlsx([HEADER, *ROWS])).confirm(is_sent="on")
    settle(upload(xlsx([HEADER, *([*row[:4], 9, *row[5:]] for row in ROWS[:30])])).confirm(), "keep")
    assert sorted(draft.school.name for draft in Draft.everywhere.all()) == ["THPT Số 2", "THPT Số 3"]


def test_a_correction_of_one_subject_takes_only_that_subject_from_the_waiting_rows(upload):
    upload(xlsx([HEADER, *ROWS])).confirm(is_sent="on")
    settle(upload(xlsx([HEADER[:5], *([*row[:4], 9] for row in ROWS[:60])])).confirm(), "keep")
    assert waiting_marks() == {
        "THPT Số 1": {"literature": ROWS[0][5]},
        "THPT Số 2": {"literature": ROWS[30][5]},
        "THPT Số 3": {"math": ROWS[60][4], "literature": ROWS[60][5]},
    }


@pytest.mark.parametrize(("corrected", "answer"), [(ROWS, "all"), (ROWS[:30], "keep")], ids=["whole", "one school"])
def test_a_misnamed_school_is_not_counted_again_under_its_right_name(admin, upload, corrected, answer):
    upload(xlsx([HEADER, *([*row[:2], "THPT Nhầm", *row[3:]] for row in ROWS[:30]), *ROWS[30:]])).confirm(is_sent="on")
    page = upload(xlsx([HEADER, *corrected]), name="Bản sửa.xlsx").confirm(exam="Thi thử")
    assert "Only the earlier list has: THPT Nhầm" in page.confirm().text and ExamList.objects.count() == 1
    settle(page, answer)
    shown = students_and_means(admin)
    assert shown[PROVINCE][0] == 90 and "THPT Nhầm" not in {*shown, *waiting_marks()}


def test_only_a_list_with_an_earlier_ones_marks_is_taken_for_its_correction(upload):
    upload(xlsx([HEADER, *ROWS])).confirm(is_sent="on", exam="Lần 1", term="year")
    other = upload(xlsx([HEADER, *invent_province(schools=3, size=31).rows]), name="Lần 2.xlsx")
    assert other.page.xpath("//input[@name='exam']/@value") == ["Lần 2"]
    assert other.page.xpath("//datalist[@id='exams']/option/@value") == ["Lần 1"]
    page = upload(xlsx([HEADER, [*ROWS[0][:4], 9.99, *ROWS[0][5:]], *ROWS[1:]]), name="Bản sửa.xlsx").confirm()
    assert "is of the same exam" in page.text and "Choose what to do" not in page.text
    assert "Choose what to do" in page.confirm().text
    settle(page, "all")
    (kept,) = ExamList.objects.all()
    assert (kept.file_name, kept.period.term, kept.period.exam) == ("Bản sửa.xlsx", "year", "Lần 1")


def offered_exam(page):
    said = dict(page.page.xpath("//form[.//button[@id='confirm']]")[0].form_values())
    return said.get("exam", ""), int(said["year"]), said["term"]


@pytest.mark.parametrize(
    ("title", "name", "exam"),
    [
        ("KẾT QUẢ KỲ THI TỐT NGHIỆP THPT NĂM 2024", "kq.xlsx", ("Thi tốt nghiệp THPT", 2023, "2")),
        ("Điểm thi TN THPT năm học 2023-2024", "kq.xlsx", ("Thi tốt nghiệp THPT", 2023, "2")),
        ("", "Điểm thi tốt nghiệp 2024.xlsx", ("Thi tốt nghiệp THPT", 2023, "2")),
        ("THI THỬ TỐT NGHIỆP THPT LẦN 1 NĂM 2024", "Thi thử.xlsx", ("Thi thử", 2023, "2")),
        ("KỲ THI TỐT NGHIỆP THPT NĂM 2024|KẾT QUẢ KHẢO SÁT", "Lần 1.xlsx", ("Lần 1", 2023, "2")),
        ("KẾT QUẢ TUYỂN SINH LỚP 10 NĂM 2024", "kq.xlsx", ("", 2024, "2")),
        ("KẾT QUẢ KỲ THI TỐT NGHIỆP THPT", "kq.xlsx", ("Thi tốt nghiệp THPT", 2025, "2")),
        ("KẾT QUẢ TUYỂN SINH LỚP 10", "kq.xlsx", ("", 2026, "2")),
        ("KẾT QUẢ KHẢO SÁT", "Khảo sát.xlsx", ("Khảo sát", 2025, "2")),
    ],
)
def test_a_summer_exam_is_offered_under_its_own_school_year(upload, monkeypatch, title, name, exam):
    monkeypatch.setattr("apps.comparison.files.exam_forms.timezone.localdate", lambda *_: date(2026, 7, 16))
    assert offered_exam(upload(xlsx([*([line] for line in title.split("|")), HEADER, *ROWS]), name=name)) == exam


def test_a_correction_is_known_in_the_year_that_was_chosen_by_hand(upload):
    upload(xlsx([HEADER, *ROWS])).confirm(year=YEAR - 2, term="2")
    assert offered_exam(upload(xlsx([HEADER, *ROWS[1:]]), name="Phúc khảo.xlsx")) == ("Thi thử", YEAR - 2, "2")


def test_a_questions_answers_keep_their_order(upload):
    page = upload(xlsx([HEADER, *([*row[:4], "xyz" if at < 20 else row[4], *row[5:]] for at, row in enumerate(ROWS))]))
    assert page.page.xpath("//select[starts-with(@name, 'cells:')]/option/@value") == ["", "-", "Miễn", "Đ", "CĐ"]

    draft = Draft.objects.get()  # as an earlier version stored it
    (question,) = draft.answers["outline"]["questions"]
    question["options"] = dict(question["options"])
    draft.save()
    offered = page.open(page.path).page.xpath("//select[starts-with(@name, 'cells:')]/option/@value")
    assert sorted(offered) == sorted(["", "-", "Miễn", "Đ", "CĐ"])


def test_a_misnamed_subject_is_not_counted_again(upload):
    upload(xlsx([[*HEADER[:4], "Vật lí"], *(row[:5] for row in ROWS)])).confirm()
    page = upload(xlsx([row[:5] for row in [HEADER, *ROWS]]), name="Bản sửa.xlsx").confirm(exam="Thi thử")
    assert "Only the earlier list has: Physics." in page.text
    settle(page, "all")
    assert [figure.subject for figure in ExamFigure.objects.all()] == ["math"] * 3 and ExamList.objects.count() == 1


def test_files_of_other_areas_and_subjects_are_added_without_a_question(upload):
    for at, (rows, column) in enumerate([(ROWS[:30], 4), (ROWS[30:], 4), (ROWS, 5)]):
        content = xlsx([[*row[:4], row[column]] for row in [HEADER, *rows]])
        assert "Ranking" in upload(content, name=f"{at}.xlsx").confirm(exam="Thi thử").text
    assert [figure.numbers for figure in ExamFigure.objects.all()] == [30] * 6


def test_a_schools_other_students_do_not_silently_replace_its_figure(upload):
    upload(xlsx([HEADER, *ROWS[:48]])).confirm()
    page = upload(xlsx([HEADER, *ROWS[48:]])).confirm()
    assert "different numbers of students for: THPT Số 2." in page.text and ExamList.objects.count() == 1


def test_equal_halves_of_every_school_are_asked_about_and_add_up_when_uploaded_together(admin, upload):
    halves = [xlsx([HEADER, *ROWS[start::2]]) for start in (0, 1)]
    upload(halves[0]).confirm()
    page = upload(halves[1]).confirm()
    assert "different marks for: THPT Số 1, THPT Số 2, THPT Số 3." in page.text and "not added" in page.text
    settle(upload(*halves).confirm(exam="Thi thử"), "all")
    assert students_and_means(admin)[PROVINCE][0] == 90


def test_the_same_marks_again_are_asked_about_only_if_sent_rows_or_entrance_marks_would_go(upload):
    upload(xlsx([HEADER, *ROWS])).confirm()
    assert "Ranking" in upload(xlsx([HEADER, *ROWS])).confirm(is_sent="on").text
    page = upload(xlsx([row[:6] for row in [HEADER, *ROWS]])).confirm()
    assert "taken back from the schools" in page.text and "lacks the earlier one's entrance marks" in page.text
    assert len(waiting_marks()) == 3


def test_a_list_beside_its_correction_is_refused_by_the_cell_that_differs(upload):
    page = upload(xlsx([HEADER, *ROWS]), xlsx([HEADER, [*ROWS[0][:4], 9.99, *ROWS[0][5:]], *ROWS[1:]])).confirm(
        exam="A"
    )
    assert ".xlsx!E2 (1 in all)" in page.text and not ExamList.objects.exists()


def test_the_preview_names_the_schools_that_are_too_small_to_keep(upload):
    assert "fewer than 10 students: THPT Số 2." in upload(xlsx([HEADER, *ROWS[:39]])).text


def test_a_list_that_came_in_since_the_preview_is_asked_about(upload, run_jobs):
    tabs = [upload(xlsx([HEADER, *rows])) for rows in (ROWS, ROWS[:30])]
    for tab in tabs:
        tab.press("Confirm and compare")
    run_jobs()
    assert "Something changed since the preview" in tabs[1].open(tabs[1].path).text
    assert ExamList.objects.count() == 1


@pytest.mark.parametrize(
    ("first", "second", "students"),
    [
        (["0099", "Lê Thị Hòa", "THPT Số 1", 12], [99, "Lê Thị Hoà", "Trường THPT Số 01", 12], 11),
        ([0, "Lê An", "THPT Số 1", 12], [0, "Lê An", "THPT Số 1", 12], 12),
        (["Tự do", "Lê An", "THPT Số 1", 12], ["Tự do", "Lê An", "THPT Số 1", 12], 12),
        ([99, "Lê An", "THPT Số 1", 11], [99, "Lê An", "THPT Số 1", 12], 11),
    ],
)
def test_two_rows_are_one_candidate_only_by_a_real_number(upload, first, second, students):
    rows = [*([at + 1, f"Em {at}", "THPT Số 1", 12] for at in range(10)), first, second]
    upload(xlsx([["SBD", "Họ và tên", "Trường", "Khối", "Toán"], *([*row, 5] for row in rows)])).confirm()
    assert ExamFigure.objects.get(grade=12).numbers == students


@pytest.mark.parametrize("heading", ["Mã trường", "Xã/Phường"])
def test_two_schools_of_one_name_are_told_apart_by_code_or_area(admin, upload, heading):
    schools = [("THCS Lê Lợi", "A", 3), ("THCS Lê Lợi", "B", 7), *((f"THCS Số {at}", f"C{at}", 5) for at in range(3))]
    rows = [[at + 1, name, tag, "9A", mark] for name, tag, mark in schools for at in range(10)]
    page = upload(xlsx([["SBD", "Trường", heading, "Lớp", "Toán"], *rows]))
    (page if heading == "Mã trường" else page.press("Read again", namesakes="schools")).confirm(is_sent="on")
    shown = students_and_means(admin)
    assert [shown[name] for name in ("THCS Lê Lợi (A)", "THCS Lê Lợi (B)", "THCS Số 1")] == [(10, 3), (10, 7), (10, 5)]
    assert [len(read_draft(draft).records) for draft in Draft.everywhere.all()] == [10] * 5
    page = upload(xlsx([["SBD", "Trường", heading, "Lớp", "Toán"], *([*row[:4], 8] for row in rows[10:20])]))
    settle(page.confirm(), "keep")
    shown = students_and_means(admin)
    assert [shown.get(name) for name in ("THCS Lê Lợi (A)", "THCS Lê Lợi (B)", "THCS Lê Lợi")] == [
        (10, 3),
        (10, 8),
        None,
    ]


def test_a_name_that_fits_two_schools_makes_no_third(cast, upload):
    page = upload(xlsx([["Họ và tên", "Trường", "Lớp", "Toán"], *([f"Em {at}", "Xa", "9A", 5] for at in range(10))]))
    for name in ("THCS Xa", "THPT Xa"):
        cast.department.schools.create(name=name)
    assert "“Xa” fits more than one school" in page.confirm().text
    page.confirm({box_of(page, "Xa"): "thcs xa"})
    assert ExamFigure.objects.get().school.name == "THCS Xa"


@pytest.mark.parametrize(
    "areas", [{"Xa": ("A", "B"), "Gần": ("A", "B")}, {"Xa": ("KV1", "KV2-NT"), "Gần": ("KV1",) * 2}]
)
def test_where_students_live_parts_no_school(upload, areas):
    rows = [[at + 1, name, areas[name][at % 2], "9A", 5] for name in areas for at in range(20)]
    assert "2 Schools named" in upload(xlsx([["SBD", "Trường", "Khu vực", "Lớp", "Toán"], *rows])).text


def test_a_ward_that_varies_in_one_school_is_asked_about(admin, upload):
    rows = [[at + 1, "Xa" if at < 20 else "Gần", "AB"[at < 10], "9A", 5] for at in range(30)]
    page = upload(xlsx([["SBD", "Trường", "Xã/Phường", "Lớp", "Toán"], *rows])).confirm()
    assert "several areas or codes: Xa (B, A)" in page.text and not ExamList.objects.exists()
    page.press("Read again", namesakes="students").confirm()
    assert students_and_means(admin) == {PROVINCE: (30, 5), "Xa": (20, 5), "Gần": (10, 5)}


def test_a_spelling_that_was_taken_for_another_school_can_be_set_apart(admin, upload):
    rows = [[f"Em {at}", name, "12A", 5] for at, name in enumerate(["THPT Tân Bình", "THPT Tan Binh"] * 10)]
    page = upload(xlsx([["Họ và tên", "Trường", "Lớp", "Toán"], *rows]))
    assert "two schools of one name would count as one" in page.text
    page.confirm({box_of(page, "THPT Tan Binh"): "THPT Tấn Bình"})
    assert students_and_means(admin) == {PROVINCE: (20, 5), "THPT Tân Bình": (10, 5), "THPT Tấn Bình": (10, 5)}


@pytest.mark.parametrize("name", ["THCS Xa", "Hồ Sen"])
def test_an_entrance_list_by_former_school_leaves_those_schools_lower_secondary(cast, upload, name):
    rows = [[f"Em {at}", name, 6] for at in range(10)]
    page = upload(xlsx([["KẾT QUẢ TUYỂN SINH VÀO LỚP 10"], ["Họ và tên", "Trường THCS", "Toán"], *rows]))
    page.press("Read again", {"column-1": "school"}).confirm()
    assert cast.department.schools.get(name=name).level == "lower"
    with scopes_disabled():
        assert ExamFigure.objects.get().grade == 9


@pytest.mark.parametrize(("title", "exam"), [(f"NĂM {YEAR + 1}", ""), ("", ""), (f"NĂM {YEAR + 1}", "Đợt 1")])
def test_an_entrance_exam_by_former_and_by_admitting_school_counts_each_mark_once(admin, upload, title, exam):
    def listed(schools, last=7):
        rows = [[f"Em {at}", schools[at // 10], 4 + at // 10, 15 + at] for at in range(40)]
        rows[-1][2] = last
        header = ["Họ và tên", "Trường THPT", "Toán", "Điểm tuyển sinh"]
        return upload(xlsx([[f"KẾT QUẢ TUYỂN SINH VÀO LỚP 10 {title}"], header, *rows]))

    former = ["THCS Xa", "THCS Gần", "THCS Cao", "THCS Thấp"]
    listed(["THPT Đông"] * 2 + ["THPT Tây"] * 2).confirm(year=YEAR + 1)
    listed(former).confirm(year=YEAR + 1, exam=exam)
    entered = students_and_means(admin, period=f"{YEAR + 1}:1:external", grade=10)
    assert entered == {PROVINCE: (40, 5.5), "THPT Đông": (20, 4.5), "THPT Tây": (20, 6.5)}

    settle(listed(former, last=9).confirm(), "all")
    left = students_and_means(admin, period=f"{YEAR}:2:external:{exam or 'Tuyển sinh vào lớp 10'}", grade=9)
    assert set(left) == {PROVINCE, *former} and left[PROVINCE] == (40, 5.55)
    assert sorted(ExamList.objects.values_list("is_entrance", flat=True)) == [False, True]
    with scopes_disabled():
        assert not ExamFigure.objects.exclude(entrance_sums=None).exists()


def test_spellings_of_a_school_are_one_school_whose_type_follows_from_its_name(cast, admin, upload):
    names = ["Trường THPT Lê Lợi", "THPT LE LOI", "Lê Lợi", "TT GDNN-GDTX Sơn Hà", "THPT Chuyên Ba", "Bỏ Qua"]
    rows = [[f"Em {at}", name, 5] for at, name in enumerate(names * 10)]
    page = upload(xlsx([["Họ và tên", "Trường", "Toán"], *rows, ["Em Út", "TRƯỜNG THPT CHUYÊN BA", 5]]))
    assert "4 Schools named" in page.text and len(page.page.xpath("//main//tbody/tr")) == 4
    assert "Choose it" in page.confirm().text
    page.confirm({box_of(page, "Bỏ Qua"): ""}, grade="12")
    assert set(cast.department.schools.filter(staff=None).values_list("name", "kind", "level")) == {
        (names[0], "public", "upper"),
        (names[3], "continuing", "upper"),
        (names[4], "specialised", "upper"),
    }
    assert students_and_means(admin)[names[0]] == (30, 5)


def test_a_new_school_takes_its_commonest_spelling_and_the_type_chosen(cast, admin, upload):
    names = ["THPT Ba Gia"] * 10 + ["Trường THPT Ba Gia", "Ba Gia"]
    page = upload(xlsx([["Họ và tên", "Trường", "Toán"], *([f"Em {at}", name, 5] for at, name in enumerate(names))]))
    page.confirm({box_of(page, names[0]).replace("school", "kind"): "private"}, grade="12")
    assert list(cast.department.schools.filter(staff=None).values_list("name", "kind")) == [(names[0], "private")]


@pytest.mark.parametrize("heading", ["Trường THPT", "Trường trúng tuyển"])
def test_an_entrance_list_is_of_the_schools_that_admit(cast, admin, upload, heading):
    rows = [[f"Em {at}", cast.school.name, 6] for at in range(10)]
    upload(xlsx([["KẾT QUẢ TUYỂN SINH VÀO LỚP 10"], ["Họ và tên", heading, "Toán"], *rows])).confirm()
    assert students_and_means(admin)[cast.school.name] == (10, 6)
    plant(cast.school, [8] * 10, period=ExamFigure.objects.get().period._replace(kind="average", exam=""))
    assert "No school has both" in text_of(admin.get(reverse("comparison:strictness")))


@pytest.mark.parametrize(("name", "is_asked"), [("THPT Xa", False), ("THCS Xa", True), ("Xa", True)])
def test_an_entrance_lists_bare_school_column_is_asked_about_unless_its_schools_admit(upload, name, is_asked):
    page = upload(xlsx([["KẾT QUẢ TUYỂN SINH VÀO LỚP 10"], ["Họ và tên", "Trường", "Toán"], ["Lê An", name, 6]]))
    assert ("No column was recognised as the school" in page.text) == is_asked


def test_only_marks_are_taken_for_entrance_marks(upload):
    header = [*HEADER, "NV trúng tuyển", "Năm tuyển sinh", "Diện xét tuyển"]
    page = upload(xlsx([header, *([*row, 1, 2024, "Thi"] for row in ROWS)])).page
    assert page.xpath("//select[option[@selected]/@value='entrance']/@name") == [f"column-{len(HEADER) - 1}"]


def test_columns_that_were_not_recognised_can_be_named(admin, upload):
    rows = [[row[1], row[2], row[3], 2 * row[4], row[6]] for row in ROWS]
    page = upload(xlsx([["Họ và tên", "Trường", "Lớp", "Bài 1", "Năm kia"], *rows]))
    assert "No marks were recognised" in page.text
    page.press("Read again", {"column-3": "physics", "column-4": "entrance"})
    assert "Many marks under Bài 1 are above" in page.confirm().text and not ExamList.objects.exists()
    page.press("Read again", top_mark="20")
    assert "Ranking" in page.confirm().text
    shown = rows_of(admin, subject="physics")
    assert shown[PROVINCE]["Mean"] == round(mean(row[4] for row in ROWS), 2)
    assert shown["THPT Số 1"]["Progress"] > 0


def test_marks_typed_without_their_comma_are_asked_about_and_not_dropped(admin, upload):
    rows = [[f"Em {at}", "Xa", "12A", 84 if at < 10 else 6.4] for at in range(50)]
    page = upload(xlsx([["Họ và tên", "Trường", "Lớp", "Toán"], *rows]))
    assert "10 cells under “Toán” cannot be used" in page.confirm().text and not ExamList.objects.exists()
    (question,) = page.page.xpath("//select[option/@value='tenths']/@name")
    answers = page.confirm().page.xpath("//select[@name=$question]/option/@value", question=question)
    assert answers == ["", "tenths", "skip", "column"]
    page.press("Read again", {question: "tenths"}).confirm()
    assert students_and_means(admin)["Xa"] == (50, 6.8)


@pytest.mark.parametrize("kept", [slice(0, 5), slice(1, 5), slice(0, 5, 2)], ids=["all", "names", "numbers"])
def test_namesakes_and_each_schools_own_numbering_lose_no_one(admin, upload, kept):
    header = ["SBD", "Họ và tên", "Trường", "Lớp", "Toán"]
    sheets = [[[at + 1, f"Lê An {at // 2}", name, "12A", 4 + at % 2 * 2] for at in range(12)] for name in ("Xa", "Gần")]
    for files in (sheets, [sheets[0] + sheets[1]]):
        page = upload(*(xlsx([row[kept] for row in [header, *rows]]) for rows in files))
        page.confirm({"grade": "12"} if kept.step else {}, exam="Thi thử")
        assert students_and_means(admin) == {PROVINCE: (24, 5), "Xa": (12, 5), "Gần": (12, 5)}, page.text


def test_rows_that_are_sent_reach_only_their_school_and_still_count_once(cast, admin, sign_in, run_jobs, upload):
    listed = {"Hoa Sen": 12, "TRƯỜNG HOA MAI": 11, "Hoa Mai (cơ sở 2)": 3, "Trường Lạ": 2}
    rows = [
        [f"{number}{at:02}", f"Thí Sinh {'ABCD'[number]}{at}", f"0012080{number}00{at:02}", school, "12A", 4 + number]
        for number, (school, size) in enumerate(listed.items())
        for at in range(size)
    ]
    rows[0][-1] = "bảy?"
    page = upload(
        xlsx([["SBD", "Họ và tên", "CCCD", "Trường", "Lớp", "Vật lí"], *sorted(rows, key=lambda row: row[0][1:])])
    )
    assert "are left out: 1. The first are F2." in page.text and "bảy" not in page.text
    boxes = {box_of(page, "Hoa Mai (cơ sở 2)"): cast.other_school.name, box_of(page, "Trường Lạ"): ""}
    page.confirm(boxes, is_sent="on", year=YEAR)
    before = students_and_means(admin)
    assert before[cast.other_school.name] == (14, round((11 * 5 + 3 * 6) / 14, 2))

    cells = {draft.school: str(load_sheets(draft)) for draft in Draft.everywhere.all()}
    found = {school: [own.count(f"Thí Sinh {letter}") for letter in "ABCD"] for school, own in cells.items()}
    assert found == {cast.school: [12, 0, 0, 0], cast.other_school: [0, 11, 3, 0]} and "0012080" not in str(cells)
    assert admin.get(Import.objects.get(school=cast.school).get_absolute_url()).status_code == 404

    confirm_as_principal(sign_in(cast.other_principal), run_jobs, cast.other_school)
    cards = ReportCard.objects.filter(kind="external")
    assert [card.period for card in cards] == [ExamList.objects.get().period] * 14
    assert students_and_means(admin) == before
    assert "1 of 2" in text_of(admin.get(ExamList.objects.get().get_absolute_url()))


def test_an_entrance_list_that_is_sent_is_the_schools_own_with_its_scores(cast, principal, run_jobs, upload):
    rows = [[f"Em {letter}", cast.school.name, 6, 21.5] for letter in "AB"]
    header = ["Họ và tên", "Trường THPT", "Toán", "Điểm xét tuyển"]
    upload(xlsx([["KẾT QUẢ TUYỂN SINH"], header, *rows])).confirm(is_sent="on", year=YEAR)
    confirm_as_principal(principal, run_jobs, cast.school)
    assert list(Admission.objects.values_list("total", flat=True)) == [21.5, 21.5]
    assert [card.period.is_entrance_exam([YEAR]) for card in ReportCard.objects.filter(kind="external")] == [True] * 2


@pytest.mark.parametrize("level", ["lower", "both"])
def test_an_entrance_list_by_former_school_arrives_as_the_leavers_last_exam(cast, principal, run_jobs, upload, level):
    cast.department.schools.update(level=level)
    rows = [[cast.student.code, cast.student.full_name, cast.school.name, 6, 21.5], ["X1", "Vũ Hà", "THCS Kim Đồng", 7]]
    header = ["Mã học sinh", "Họ và tên", "Trường THPT", "Toán", "Điểm xét tuyển"]
    upload(xlsx([["KẾT QUẢ TUYỂN SINH"], header, *rows])).confirm(is_sent="on", year=YEAR + 1)
    confirm_as_principal(principal, run_jobs, cast.school)
    card = ReportCard.objects.get(kind="external")
    assert (card.student, card.period) == (cast.student, (YEAR, "2", "external", "Tuyển sinh vào lớp 10"))
    assert not Admission.objects.exists()


def test_entrance_lists_are_one_exam_over_the_years_whatever_their_files_are_called(admin, upload):
    for year in (YEAR - 1, YEAR):
        rows = [[f"KẾT QUẢ TUYỂN SINH NĂM HỌC {year}-{year + 1}"], ["Họ và tên", "Trường THPT", "Toán"]]
        page = upload(xlsx(rows + [[row[1], row[2], row[4]] for row in ROWS]), name=f"TS{year}.xlsx").confirm()
    assert f"Entrance exam {YEAR}-" in page.text
    assert f"Entrance exam {YEAR}-" in text_of(admin.get(reverse("comparison:data")))
    assert rows_of(admin, "trends")[PROVINCE][f"{YEAR - 1}-{YEAR}"]
    assert "Grade 10 · Entrance exam" in text_of(admin.get(reverse("comparison:trends")))
    assert "ranked by progress" not in upload(xlsx(rows + [[row[1], row[2], 5] for row in ROWS])).text
    assert f"Uploaded already: Entrance exam {YEAR}-" in upload(xlsx([HEADER, *ROWS[1::2]])).text


def test_schools_are_sent_the_cells_as_the_department_settled_them(upload):
    rows = [[row[1], row[2], 0 if at % 15 == 0 else 6, 84 if at % 10 == 0 else 7] for at, row in enumerate(ROWS)]
    page = upload(xlsx([["KIỂM TRA CUỐI HỌC KÌ I KHỐI 10"], ["Họ và tên", "Trường", "Toán", "Văn"], *rows]))
    (commas,) = page.page.xpath("//select[starts-with(@name, 'cells:')]/@name")
    page.press("Read again", {"zeros": "-", commas: "tenths"})
    page.confirm(is_sent="on", grade=10)
    assert list(waiting_marks().values()) == [{"literature": 8.4}] * 3


def test_those_admitted_without_the_exam_do_not_lower_a_mean_by_their_zeros(upload, admin):
    rows = [[row[1], row[2], *([0, 0] if at % 15 == 0 else [6, 7])] for at, row in enumerate(ROWS)]
    title = f"KẾT QUẢ TUYỂN SINH NĂM HỌC {YEAR}-{YEAR + 1}"
    page = upload(xlsx([[title], ["Họ và tên", "Trường THPT", "Toán", "Văn"], *rows]))
    page.press("Read again", {"rows-of-zeros": "-"})
    page.confirm()
    assert rows_of(admin, "marks", subject="math")[PROVINCE]["Mean"] == 6


def test_an_erased_student_leaves_a_waiting_list_and_is_not_in_it_when_sent_again(cast, sign_in, run_jobs, upload):
    rows = [
        [each.code, each.full_name, "Hoa Sen", name, 7]
        for each, name in ((cast.student, "9A"), (cast.student_9b, "9B"))
    ]
    content = xlsx([["Mã học sinh", "Họ và tên", "Trường", "Lớp", "Toán"], *rows])
    upload(content).confirm(is_sent="on", year=YEAR)
    with scope(school=cast.school.pk):
        erase_on_request(cast.student, cast.principal)
    upload(content).confirm(is_sent="on", year=YEAR)
    waiting = [str(load_sheets(draft)) for draft in Draft.objects.filter(school=cast.school)]
    assert [(rows[0][1] in cells, rows[1][1] in cells) for cells in waiting] == [(False, True)] * 2
    confirm_as_principal(sign_in(cast.principal), run_jobs, cast.school)
    assert [card.student for card in ReportCard.objects.filter(kind="external")] == [cast.student_9b]


def test_an_erased_student_leaves_a_list_of_bare_names(cast, sign_in, upload):
    names = [cast.student.full_name, cast.student_9b.full_name]
    content = xlsx([["Họ và tên", "Trường", "Toán"], *([name, "Hoa Sen", 7] for name in names)])
    upload(content).confirm(is_sent="on", year=YEAR, grade="9")
    screen = Screen(sign_in(cast.principal), "privacy:erase_student", cast.student.pk)
    assert "unconfirmed uploads" not in screen.text
    screen.press("Erase", name=names[0])
    cells = str(load_sheets(Draft.objects.get(school=cast.school)))
    assert [name in cells for name in names] == [False, True]


def test_an_erasure_leaves_a_namesakes_row_in_a_waiting_list(cast, upload):
    name = cast.student.full_name
    add_student(cast.class_9a, name)
    upload(xlsx([["Họ và tên", "Trường", "Lớp", "Toán"], *([name, "Hoa Sen", "9A", mark] for mark in (7, 8))])).confirm(
        is_sent="on", year=YEAR
    )
    with scope(school=cast.school.pk):
        erase_on_request(cast.student, cast.principal)
        assert [record.marks["math"] for record in read_draft(Draft.objects.get()).records] == [7, 8]


def test_starting_over_keeps_what_the_department_said_of_its_list(cast, sign_in, run_jobs, upload):
    row = [cast.student.code, cast.student.full_name, "Hoa Sen", "9A", 7]
    upload(xlsx([["Mã học sinh", "Họ và tên", "Trường", "Lớp", "Toán"], row])).confirm(is_sent="on", year=YEAR)
    client = sign_in(cast.principal)
    for _ in range(2):
        client.post(Import.objects.get(school=cast.school).get_absolute_url(), {"start_over": ""})
    confirm_as_principal(client, run_jobs, cast.school)
    assert ReportCard.objects.get(kind="external").exam == "Thi thử"


def test_a_school_that_a_list_added_by_mistake_goes_with_its_figures_and_rows(cast, admin, upload):
    rows = [[f"Em {at}", name, "12A", 5] for at, name in enumerate(["THPT Đúng", "THPT Nhầm"] * 10)]
    upload(xlsx([["Họ và tên", "Trường", "Lớp", "Toán"], *rows])).confirm(is_sent="on")
    admin.post(reverse("comparison:remove_school", args=[cast.department.schools.get(name="THPT Nhầm").pk]))
    assert list(students_and_means(admin))[1:] == ["THPT Đúng"]
    assert [draft.school.name for draft in Draft.everywhere.all()] == ["THPT Đúng"]
    assert "0 of 1." in text_of(admin.get(ExamList.objects.get().get_absolute_url()))


def test_a_real_layout_is_cut_without_losing_a_mark(upload):
    page = upload((GRADEBOOKS / "many-schools.xlsx").read_bytes())
    page.confirm({"grade": "12"} if page.page.xpath("//select[@name='grade']") else {}, is_sent="on")
    found = [
        (draft.school.name, record.marks) for draft in Draft.everywhere.all() for record in read_draft(draft).records
    ]
    records = expected("many-schools.xlsx")["records"]
    assert sorted(found, key=str) == sorted([(record["school"], record["marks"]) for record in records], key=str)


def test_a_list_that_cannot_be_compared_says_why(cast, upload):
    table = [["Họ và tên", "Trường", "Lớp", "Toán"], ["Lê An", "Xa", "12A", 7], ["Lê Bình", "Gần", "12A", 8]]
    page = upload(xlsx([[row[0], row[3]] for row in table]))
    assert "No column was recognised as the school" in page.text and not page.is_ready
    assert (
        "different exams"
        in upload(write_workbook(Table(f"Học kì {term}", table[0], table[1:]) for term in (1, 2))).text
    )
    assert "No school in this list has 10 students" in upload(xlsx(table)).confirm().text
    assert cast.department.schools.count() == 2 and not ExamList.objects.exists()
