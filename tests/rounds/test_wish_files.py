from datetime import UTC, date, datetime, timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from apps.rounds.wishes.file_times import read_times
from tests.support.cast import add_student


@pytest.fixture
def upload(scene, principal):
    """upload(content) previews a file, saves what can be saved, and returns the preview's page."""
    scene.open()

    def send(content):
        file = SimpleUploadedFile("wishes", content.encode() if isinstance(content, str) else content)
        page = principal.post(reverse("rounds:import_wishes", args=[scene.round.pk]), {"file": file})
        if "answers" in page.context:
            principal.post(reverse("rounds:apply_wishes", args=[scene.round.pk]), {"answers": page.context["answers"]})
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
        "Họ và tên,TH1,TH2,TH3\nLê Văn An,2,1,\n",
        'Họ và tên,NV1,NV2\nLê Văn An,TH2,"Vật lý, Hóa học, Sinh học, Tin học"\n',
    ],
)
def test_the_layouts_that_schools_use_give_the_same_wishes(upload, scene, pupils, content):
    assert upload(content).context["problems"] == []
    assert scene.wishes(pupils[0]) == ["TH2", "TH1"]


def test_the_latest_answer_of_a_form_counts_wherever_it_stands(upload, scene, pupils):
    rows = ["2026/07/12 1:05:00 CH GMT+7,0071,TH3", "2026/07/12 11:40:00 SA GMT+7,0071,TH1"]
    assert upload("\n".join(["Dấu thời gian,Mã học sinh,Nguyện vọng 1", *rows])).context["preview"].outdated == 1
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


def test_saving_a_preview_keeps_an_answer_that_came_in_meanwhile(scene, pupils, principal):
    file = SimpleUploadedFile("wishes", b"Student code,Wish 1\n0071,TH3\n0072,TH3")
    page = principal.post(reverse("rounds:import_wishes", args=[scene.open().round.pk]), {"file": file})
    scene.open({pupils[0]: "TH1"})
    principal.post(reverse("rounds:apply_wishes", args=[scene.round.pk]), {"answers": page.context["answers"]})
    assert (scene.wishes(pupils[0]), scene.wishes(pupils[3])) == (["TH1"], ["TH3"])


def test_a_code_alone_does_not_match_a_student_of_another_class(upload):
    assert "another date of birth, class" in upload("Mã HS,Lớp,NV1\n0071,9B,TH1").text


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
        ("0072,Lê Văn An,TH1", "another name"),
        ("9999,Lê Văn An,TH1", "No student"),
        ("0071,,TH12", "“TH12” is not one of the options"),
        ("0071,,TH1\n0071,,TH2", "Rows 3, 4 give this student different wishes"),
        (",Khổng Thị Bạch Liễu,TH1", "No student"),
    ],
)
def test_a_doubtful_row_is_named_and_the_rest_are_saved(upload, scene, pupils, rows, words):
    ((_, problem),) = upload(f"Mã HS,Họ tên,NV1\n0073,,TH3\n{rows}").context["problems"]
    assert words in str(problem)
    assert [scene.wishes(student) for student in pupils] == [[], [], [], [], ["TH3"]]


def test_namesakes_are_told_apart_by_birth_date_or_not_at_all(cast, scene, upload):
    twin = add_student(cast.class_9a, cast.student.full_name, birth_date=date(2012, 4, 3))
    scene.open()
    assert "Several students" in upload(f"Họ và tên,NV1\n{twin},TH1").text
    upload(f"Họ và tên,Ngày sinh,NV1\n{twin},03/04/2012,TH1")
    assert (scene.wishes(twin), scene.wishes(cast.student)) == (["TH1"], [])


@pytest.mark.parametrize("language", ["vi", "en"])
def test_the_download_can_be_imported_again(cast, scene, upload, pupils, sign_in, language):
    scene.open({pupils[0]: "TH3 TH1"})
    workbook = sign_in(cast.principal, language).get(reverse("rounds:download_wishes", args=[scene.round.pk])).content
    scene.open({pupils[0]: "TH2"})
    assert len(upload(workbook).context["changes"]) == 1
    assert scene.wishes(pupils[0]) == ["TH3", "TH1"]


@pytest.mark.parametrize(
    ("content", "words"), [("Họ tên,Toán\nAn,8", "No wishes were found"), (b"%PDF-1.7", "not a spreadsheet")]
)
def test_another_kind_of_file_is_refused(upload, content, words):
    assert words in upload(content).text
