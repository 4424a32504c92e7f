from datetime import UTC, date, datetime, timedelta
from io import BytesIO

import pytest
from django.urls import reverse
from django.utils import timezone
from openpyxl import load_workbook

from apps.rounds.wishes.file_times import read_times
from tests.rounds.support import confirm_wishes, preview_wishes
from tests.support.cast import add_student


@pytest.fixture
def upload(scene, principal, run_jobs):
    """upload(content) previews a file, saves what can be saved, and returns the preview's page."""
    scene.open()

    def send(content, **choices):
        page = preview_wishes(principal, scene.round, content)
        confirm_wishes(principal, run_jobs, page, **choices)
        return page

    return send


@pytest.mark.parametrize(
    "content",
    [
        "Mã học sinh,Họ và tên,Nguyện vọng 1,Nguyện vọng 2\n0071,Lê Văn An,TH2,TH1\n",
        "ĐĂNG KÍ TỔ HỢP;;;\n\nSTT;MÃ HS;NV2;NV1\n1;71;th 1;Tổ hợp 2\n;;;\n",
        "Họ đệm,Tên,Lớp,NV1,NV2,NV3\nLE VAN,AN,9a,2,1,Không\n",
        "STT,Họ và tên,,Nguyện vọng,\n,,,1,2\n1,Lê Văn,An,TH2,TH1\n",
        'Họ tên phụ huynh,Họ tên học sinh,Wish 1,Wish 2\nLê Ba,Lê Văn An,"TH2: Vật lí, Địa lí",TH1 (KHTN)\n',
        "Họ và tên,Xếp hạng [TH1],Xếp hạng [TH2],Xếp hạng [TH3]\nLê Văn An,Nguyện vọng 2,Nguyện vọng 1,\n",
        "Họ và tên,Chọn tổ hợp [Nguyện vọng 1],Chọn tổ hợp [Nguyện vọng 2]\nLê Văn An,TH2,TH1\n",
        "Họ và tên,1. Nguyện vọng 1,2. Nguyện vọng 2\nLê Văn An,TH2,TH1\n",
        "Họ và tên,Nguyện vọng thứ hai,Nguyện vọng thứ nhất\nLê Văn An,2. TH1,1. TH2\n",
        "Name,First choice,2nd choice,Lí do chọn nguyện vọng 1\nLê Văn An,TH2,TH1,Em thích\n",
        "Họ và tên,TH1,TH2,TH3\nLê Văn An,2,1,\n",
        'Họ và tên,NV1,NV2\nLê Văn An,TH2,"Vật lý, Hóa học, Sinh học, Tin học"\n',
    ],
)
def test_the_layouts_that_schools_use_give_the_same_wishes(upload, scene, pupils, content):
    assert upload(content).context["plan"].problems == []
    assert scene.wishes(pupils[0]) == ["TH2", "TH1"]


def test_the_latest_answer_of_a_form_counts_wherever_it_stands(upload, scene, pupils):
    rows = ["2026/07/12 1:05:00 CH GMT+7,0071,TH3", "2026/07/12 11:40:00 SA GMT+7,0071,TH1"]
    assert upload("\n".join(["Dấu thời gian,Mã học sinh,Nguyện vọng 1", *rows])).context["plan"].outdated == 1
    assert scene.wishes(pupils[0]) == ["TH3"]


def test_an_old_export_does_not_undo_a_newer_answer(upload, scene, pupils):
    scene.open({pupils[0]: "TH2"})
    yesterday = timezone.localtime() - timedelta(days=1)
    upload(f"Timestamp,Student code,Wish 1\n{yesterday:%Y-%m-%d %H:%M},0071,TH3")
    assert scene.wishes(pupils[0]) == ["TH2"]


def test_wishes_given_again_are_later_than_an_answer_in_between(upload, scene, pupils):
    upload("Timestamp,Student code,Wish 1\n2026-07-13 10:00,0071,TH2")
    scene.open({pupils[0]: "TH2"})
    upload("Timestamp,Student code,Wish 1\n2026-07-14 10:00,0071,TH3")
    assert scene.wishes(pupils[0]) == ["TH2"]


def test_an_earlier_answer_imported_after_the_run_is_pointed_out(upload, scene, principal):
    scene.seat()
    upload("Timestamp,Student code,Wish 1\n2026-07-13 10:00,0071,TH2")
    assert principal.get(reverse("rounds:decisions", args=[scene.round.pk])).context["late"] == 1


def test_saving_a_preview_keeps_an_answer_that_came_in_meanwhile(scene, pupils, principal, run_jobs):
    page = preview_wishes(principal, scene.open().round, "Student code,Wish 1\n0071,TH3\n0072,TH3")
    scene.open({pupils[0]: "TH1"})
    assert "changed since the preview" in confirm_wishes(principal, run_jobs, page).text
    confirm_wishes(principal, run_jobs, principal.get(page.context["upload"].get_absolute_url()))
    assert (scene.wishes(pupils[0]), scene.wishes(pupils[3])) == (["TH1"], ["TH3"])


def test_a_row_with_no_time_replaces_stored_wishes_only_when_asked(upload, scene, pupils):
    scene.open({pupils[0]: "TH1"})
    upload("Mã HS,NV1\n0071,TH3")
    assert scene.wishes(pupils[0]) == ["TH1"]
    upload("Mã HS,NV1\n0071,TH3", replace="on")
    assert scene.wishes(pupils[0]) == ["TH3"]


def test_every_column_that_is_left_out_is_listed(upload):
    page = upload("STT,Họ tên,NV1,Phương án dự phòng,Trống\n1,Lê Văn An,TH1,TH2,")
    assert page.context["plan"].file.left_out == [("A1", "STT", False), ("D1", "Phương án dự phòng", True)]
    assert "“Phương án dự phòng” (D1) names options" in page.text


@pytest.mark.parametrize("cell", ["[" * 32_767, "(" * 32_767, "1" * 32_767, "nv " * 10_000], ids=lambda cell: cell[:2])
def test_the_longest_cells_are_read_like_any_other(upload, scene, pupils, cell):
    page = upload(f"Dấu thời gian,Họ tên,NV1,{cell}\n{cell},Lê Văn An,TH1,{cell}\n,{cell},{cell},")
    assert len(page.context["plan"].problems) == 1 and scene.wishes(pupils[0]) == ["TH1"]


def test_one_childs_wishes_never_go_to_another_with_other_accents(cast, scene, upload):
    hung = add_student(cast.class_9a, "Nguyễn Văn Hùng")
    scene.open()
    upload("Họ tên,NV1\nNguyễn Văn Hưng,TH1")
    upload("Họ tên,Lớp,NV1\nNguyễn Văn Hưng,9A,TH1")
    assert scene.wishes(hung) == []


def test_dates_that_leave_the_latest_in_doubt_are_refused(upload, scene, pupils):
    page = upload("Timestamp,Student code,Wish 1\n06/07/2026 10:00,0071,TH1\n07/06/2026 10:00,0071,TH2")
    assert "day or the month first" in page.text and scene.wishes(pupils[0]) == []


@pytest.mark.parametrize(
    "text", ["13/07/2026 15:30:00", "7/13/2026 3:30:00 PM", "2026-07-13T15:30:00", "2026/07/13 22:30 GMT+7"]
)
def test_times_as_forms_write_them(text):
    assert read_times([text], UTC, datetime(2026, 8, 1, tzinfo=UTC))[0] == [datetime(2026, 7, 13, 15, 30, tzinfo=UTC)]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("0072,Lê Văn An,TH1", "not clear which student"),
        ("9999,Lê Văn An,TH1", "student"),
        ("0071,,TH1 - TH2", "is not one of the options"),
        ("0071,,TH12", "“TH12” is not one of the options"),
        ("0071,,TH1\n0071,,TH2", "Rows 3, 4 give this student different wishes"),
        (",Khổng Thị Bạch Liễu,TH1", "No student"),
    ],
)
def test_a_doubtful_row_is_named_and_the_rest_are_saved(upload, scene, pupils, rows, words):
    ((_, problem),) = upload(f"Mã HS,Họ tên,NV1\n0073,,TH3\n{rows}").context["plan"].problems
    assert words in str(problem)
    assert [scene.wishes(student) for student in pupils] == [[], [], [], [], ["TH3"]]


def test_namesakes_are_told_apart_by_birth_date_or_by_the_principal(cast, scene, upload, principal, run_jobs):
    twin = add_student(cast.class_9a, cast.student.full_name, birth_date=date(2012, 8, 9))
    page = preview_wishes(principal, scene.open().round, f"Họ và tên,NV1\n{twin},TH2")
    assert "not clear which student" in page.text and not page.context["seen"]
    confirm_wishes(
        principal, run_jobs, principal.post(page.request["PATH_INFO"], {"row-2": cast.student.pk}, follow=True)
    )
    upload(f"Họ và tên,Ngày sinh,NV1\n{twin},09/08/2012,TH1")
    assert (scene.wishes(twin), scene.wishes(cast.student)) == (["TH1"], ["TH2"])


def test_namesakes_who_both_answer_by_name_are_asked_about_row_by_row(cast, scene, principal, run_jobs):
    twin = add_student(cast.class_9a, cast.student.full_name, birth_date=date(2012, 8, 9))
    rows = "".join(f"\n2026-07-13T15:3{at}:00,{twin},9A,TH{at}" for at in (1, 2, 3))
    page = preview_wishes(principal, scene.open().round, f"Dấu thời gian,Họ và tên,Lớp,NV1{rows}")
    chosen = {"row-2": cast.student.pk, "row-3": twin.pk, "row-4": cast.student.pk}
    confirm_wishes(principal, run_jobs, principal.post(page.request["PATH_INFO"], chosen, follow=True))
    assert (scene.wishes(twin), scene.wishes(cast.student)) == (["TH2"], ["TH3"])


@pytest.mark.parametrize("language", ["vi", "en"])
def test_the_list_to_fill_in_changes_only_what_was_filled_in(cast, scene, upload, pupils, sign_in, language):
    untouched, edited, both, _, blank = pupils
    scene.open(dict.fromkeys(pupils[:3], "TH3 TH1"))
    download = sign_in(cast.principal, language).get(reverse("rounds:download_wishes", args=[scene.round.pk]))
    book, file = load_workbook(BytesIO(download.content)), BytesIO()
    for row in book.active.iter_rows(min_row=2):
        if row[1].value in (edited.full_name, both.full_name, blank.full_name):
            row[4].value = "TH1"
    book.save(file)
    scene.open({untouched: "TH2", both: "TH2"})
    plan = upload(file.getvalue()).context["plan"]
    assert [scene.wishes(each) for each in pupils] == [["TH2"], ["TH1"], ["TH2"], [], ["TH1"]]
    assert [each.member.student_id for each in plan.undated] == [both.pk] and plan.file.left_out == []


@pytest.mark.parametrize(
    ("content", "words"), [("Họ tên,Toán\nAn,8", "No wishes were found"), (b"%PDF-1.7", "not a spreadsheet")]
)
def test_another_kind_of_file_is_refused(upload, content, words):
    assert words in upload(content).text


def test_a_single_elective_is_known_by_its_short_name_unless_two_options_teach_it(upload, scene, pupils):
    for name, subject in {"TH1": "literature", "TH2": "informatics", "TH3": "music"}.items():
        scene.change_option(name, subjects=[subject])
    assert upload("Họ đệm,Tên,NV1,NV2\nLê Văn,An,Tin,văn").context["plan"].problems == []
    assert scene.wishes(pupils[0]) == ["TH2", "TH1"]
    scene.change_option("TH3", subjects=["informatics"])
    assert "“Tin” is not one of the options" in upload("Họ và tên,NV1\nLê Văn An,Tin").text
