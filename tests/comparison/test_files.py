"""Adding and removing schools, and taking in aggregates files."""

import json
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import pytest
from django.db import connection
from django.urls import reverse

from apps.comparison.models import SentFigure
from apps.core.periods import Period
from apps.schools import forms
from apps.schools.models import School
from apps.schools.school_names import Directory
from tests.comparison.support import (
    MARK_PAGES,
    Upload,
    add_school,
    add_students,
    bell,
    mark_each,
    plant,
    rows_of,
    sheets_of,
    text_of,
)
from tests.comparison.test_electives import add_round
from tests.ops.stored import STORED
from tests.sheets.files import xlsx
from tests.support.cast import YEAR, add_user

SCHOOLS = [
    ["STT", "Tên trường", "Mã trường", "Cấp học", "Loại hình", "Khu vực"],
    [1, "Trường THPT Một", "001", "THPT", "Ngoài công lập", "Xã A"],
    [2, "Trường THCS và THPT Hai", "", "", "", ""],
    [3, "THPT Chuyên Ba", "003", "cấp 3", "Công lập", "Xã B"],
    [4, "trường hoa sen", "", "THCS", "Công lập", ""],
]


def as_text(rows, separator):
    return "\r\n".join(separator.join(map(str, row)) for row in rows)


@pytest.mark.parametrize(
    "content",
    [
        xlsx([["Danh sách các trường"], [], *SCHOOLS, [], SCHOOLS[1]]),
        xlsx(
            [
                SCHOOLS[0],
                ["I", "Khối THPT"],
                ["A", "CÔNG LẬP"],
                *SCHOOLS[1:3],
                ["", "Ngoài công lập"],
                ["", "II. Vùng cao"],
                ["", "Huyện Bình Sơn"],
                *SCHOOLS[3:],
                ["", "Tổng cộng: 4 trường"],
                [],
                ["", "Võ Thị Lan", "A Tuấn"],
            ]
        ),
        unicodedata.normalize("NFD", as_text(SCHOOLS, ";")).encode("utf-8-sig"),
        as_text([[cell.upper() for cell in SCHOOLS[0]], *SCHOOLS[1:]], "\t").encode("utf-16"),
    ],
    ids=["xlsx", "with a total and a signature", "semicolons", "tabs"],
)
def test_schools_are_added_from_a_spreadsheet_once(cast, admin, run_jobs, content):
    tabs = [Upload(admin, run_jobs, "import_schools", content) for _ in range(2)]
    assert cast.department.schools.count() == 2
    for tab in tabs:
        tab.confirm()
    assert list(cast.department.schools.order_by("pk").values_list("name", "code", "level", "kind", "area"))[2:] == [
        ("Trường THPT Một", "001", "upper", "private", "Xã A"),
        ("Trường THCS và THPT Hai", "", "both", "public", ""),
        ("THPT Chuyên Ba", "003", "upper", "specialised", "Xã B"),
    ]


def test_a_list_of_schools_fills_in_what_known_schools_lack_and_overwrites_nothing(cast, admin, run_jobs):
    cast.department.schools.create(name="THPT Một")
    cast.department.schools.create(name="THPT Chuyên Ba", code="3", kind="private", area="Xã C")
    page = Upload(admin, run_jobs, "import_schools", xlsx(SCHOOLS))
    assert "that they lacked: 1." in page.text
    page.confirm()
    assert list(cast.department.schools.order_by("pk").values_list("name", "code", "kind", "area"))[2:4] == [
        ("THPT Một", "001", "private", "Xã A"),
        ("THPT Chuyên Ba", "3", "private", "Xã C"),
    ]


def test_a_namesake_with_another_code_is_not_passed_over_as_known(cast, admin, run_jobs):
    cast.department.schools.create(name="THPT Một", code="009")
    assert "Your list has THPT Một with the code 009" in Upload(admin, run_jobs, "import_schools", xlsx(SCHOOLS)).text


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("THPT Hòa Thủy", "THPT Hoà Thuỷ"),
        ("THPT Lê Quý Đôn", "THPT Lê Quí \N{LATIN CAPITAL LETTER ETH}ôn"),
        ("Trung tâm GDTX Số 1", "TT GDTX số 01"),
        ("THPT Mỹ Lý", "thpt my ly"),
        ("THPT Ba Gia", "7"),
        ("THPT Ba Gia", "THPT Ba Gia (07)"),
        ("THPT Trường Chinh", "Trường Chinh"),
    ],
)
def test_a_school_is_known_in_any_usual_spelling(name, spelling):
    assert Directory([School(name=name, code="007")]).find(spelling)


def test_a_name_without_its_tag_is_neither_namesake_nor_a_third():
    directory = Directory(School(name=name) for name in ("THCS Xa (01)", "THCS Xa (02)", "THCS Gần (cơ sở 2)"))
    assert [len(directory.find_all(name)) for name in ("THCS Xa", "THCS Xa (03)", "THCS Gần")] == [2, 0, 0]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["Họ tên", "Toán"], ["An", 7]], "No schools were found"),
        ([*SCHOOLS, [5, "Năm", "", "Tiểu học", "", ""]], "Cell D6 should say"),
        ([*SCHOOLS, [5, "Năm", "001", "", "", ""]], "Năm has the same name or code"),
        ([*SCHOOLS, [5, "N" * 201, "", "", "", ""]], "cell B6 is too long"),
    ],
)
def test_a_bad_list_of_schools_names_the_cause(admin, run_jobs, rows, message):
    assert message in Upload(admin, run_jobs, "import_schools", xlsx(rows)).text


def test_no_name_or_code_is_added_twice(cast, admin):
    def add(name, code):
        fields = {"name": name, "code": code, "level": "upper", "kind": "public"}
        return text_of(admin.post(reverse("schools:add_school"), fields, follow=True))

    assert "Invite a principal" in add("THPT Lê Lợi", "ll1")
    assert "already a school of this name" in add("Trường Trung học phổ thông Lê Lợi", "")
    assert "Another school has this code" in add("THPT Lê Lai", "LL1")
    assert cast.department.schools.count() == 3


@pytest.mark.django_db(transaction=True)
def test_a_school_submitted_twice_at_once_is_added_once(cast, sign_in, monkeypatch):
    both_have_begun, lock = Barrier(2), forms.lock_school_list
    monkeypatch.setattr(forms, "lock_school_list", lambda id: (both_have_begun.wait(60), lock(id)))

    def add(client):
        with closing(connection):
            return client.post(reverse("schools:add_school"), {"name": "Mới", "level": "upper", "kind": "public"})

    with ThreadPoolExecutor(2) as tabs:
        assert {page.status_code for page in tabs.map(add, [sign_in(cast.admin), sign_in(cast.admin)])} == {200, 302}
    assert cast.department.schools.filter(name="Mới").count() == 1


def test_only_a_school_that_no_one_has_used_can_be_removed(cast, admin, sign_in):
    mistaken, used = add_school(cast.department, "Nhầm"), add_school(cast.department, "Đang dùng")
    admin.post(reverse("schools:invite_principal", args=[mistaken.pk]), {"full_name": "Lê An", "username": "an"})
    assert mistaken.staff.exists()
    sign_in(add_user("binh", "principal", used))
    for school in (mistaken, used, cast.school):
        admin.post(reverse("comparison:remove_school", args=[school.pk]))
    assert set(cast.department.schools.all()) == {used, cast.school, cast.other_school}


def test_a_school_is_never_taken_for_another():
    names = ["Trường THPT Tân Bình", "Trường THPT Tấn Bình", "Trường THCS Lê Lợi", "Trường THPT Lê Lợi", "THPT An Hòa"]
    directory = Directory([School(pk=at, name=name, code=f"M{at}") for at, name in enumerate(names)])
    for text, at in {
        "thpt tân bình": 0,
        "Trường Trung học phổ thông Lê Lợi": 3,
        "TRUONG THCS LE LOI": 2,
        "An Hòa": 4,
        "m1": 1,
        "THPT Tan Binh": None,
        "Lê Lợi": None,
        "THCS An Hòa": None,
        "THPT An Hỏa": None,
    }.items():
        assert getattr(directory.find(text), "pk", None) == at, text


@pytest.fixture
def aggregates(cast, sign_in):
    """The file of the cast's school, which the other department knows only by name."""
    students = plant(cast.school, bell(80, 6))
    mark_each(students, bell(40, 5), period=Period(YEAR, "1", "final"))
    mark_each(add_students(cast.school, 30, YEAR - 1), bell(29, 7), period=Period(YEAR - 1, "1"))
    add_round(cast.school, {("science", "science"): 31, ("science", "humanities"): 3})
    add_school(cast.other_admin.department, cast.school.name)
    return sign_in(cast.principal).get(reverse("comparison:aggregates")).content


@pytest.fixture
def take_in(run_jobs):
    def take_in(client, content, school=None):
        """The text of the page that it ends on."""
        upload = Upload(client, run_jobs, "import_aggregates", content)
        return upload.confirm({"school": school.pk} if school else {}).text if upload.is_ready else upload.text

    return take_in


def test_an_aggregates_file_gives_the_same_comparisons_as_the_marks(cast, admin, sign_in, take_in, aggregates):
    other = sign_in(cast.other_admin)
    assert "Học sinh" not in aggregates.decode()
    add_school(cast.other_admin.department, cast.other_school.name)
    for _ in range(2):
        assert "Schools that sent an aggregates file" in take_in(other, aggregates)
    for page in [*MARK_PAGES[:-1], "electives"]:
        assert sheets_of(other, page)[:-1] == sheets_of(admin, page)[:-1]
        assert rows_of(other, page)
    assert "needs no aggregates file" in take_in(admin, aggregates)
    other.post(
        reverse("comparison:drop_aggregates", args=[cast.other_admin.department.schools.get(name=cast.school.name).pk])
    )
    assert "No marks to compare yet" in text_of(other.get(reverse("comparison:marks")))


def test_the_province_is_not_cut_inside_a_band_that_a_file_joined(cast, admin, take_in):
    plant(cast.school, [2, 4, 6, 7, 9] * 10)
    figure = {"year": YEAR, "term": "1", "kind": "average", "grade": 10, "subject": "math", "upload": 100}
    figure |= {"mean": 6, "deviation": 1.5, "bands": [[0, 6.5, 25], [6.5, 8, 12], [8, 10, 10]]}
    sent = {"format": "nangkhieu-aggregates", "version": 1, "school": add_school(cast.department, "Xa").name}
    take_in(admin, json.dumps(sent | {"marks": [figure], "electives": [], "models": []}).encode())
    province = rows_of(admin, "distribution")["Whole province"]
    assert [province[band] for band in ("0–<3.5", "6.5–<8", "8–10")] == ["55 (0–<6.5)", 22, 20]
    assert "came joined in an aggregates file" in text_of(admin.get(reverse("comparison:distribution")))


def test_one_file_cannot_be_filed_under_two_schools(cast, admin, sign_in, run_jobs, take_in, aggregates):
    other = sign_in(cast.other_admin)
    take_in(other, aggregates)
    for client, department, refusal in (
        (other, cast.other_admin.department, f"These are the figures of {cast.school.name}"),
        (admin, cast.department, f"{cast.school.name} keeps its marks here"),
    ):
        second = add_school(department, "Trường Thứ Hai")
        assert refusal in take_in(client, aggregates, second)
        assert not SentFigure.objects.filter(school=second).exists()
        renamed = json.dumps(json.loads(aggregates) | {"school": second.name}).encode()
        preview = Upload(client, run_jobs, "import_aggregates", renamed)
        assert refusal in preview.text
        assert preview.page.xpath("//main//option[@value!='']/text()") == [cast.school.name] * preview.is_ready
        assert preview.is_ready == (client is other)


def test_a_school_that_keeps_its_marks_here_is_not_offered(cast, admin, run_jobs):
    plant(cast.school, bell(20, 6))
    sent = {"format": "nangkhieu-aggregates", "version": 1, "school": cast.school.name}
    content = json.dumps(sent | {"marks": [], "electives": [], "models": []}).encode()
    preview = Upload(admin, run_jobs, "import_aggregates", content)
    assert "needs no aggregates file" in preview.text
    assert preview.page.xpath("//main//option[@value!='']/text()") == [cast.other_school.name]


@pytest.mark.parametrize("exam", [Period(YEAR, "1", "external", "Khảo sát"), Period(YEAR, "1", "final")])
def test_a_school_that_confirmed_an_exam_list_here_can_still_correct_its_file(cast, admin, take_in, exam):
    def file(mean):
        figure = {"year": YEAR, "term": "1", "grade": 10, "subject": "math", "upload": 100}
        figure |= {"mean": mean, "deviation": 1.5, "bands": [[0, 10, 30]]}
        marks = [figure | {"kind": "average"}, figure | {"kind": exam.kind, "exam": exam.exam}]
        sent = {"format": "nangkhieu-aggregates", "version": 1, "school": cast.school.name}
        return json.dumps(sent | {"marks": marks, "electives": [], "models": []}).encode()

    take_in(admin, file(6))
    plant(cast.school, [4, 6] * 10, period=exam)
    take_in(admin, file(7))
    for period, expected in ((Period(YEAR, "1"), (30, 7)), (exam, (20, 5))):
        row = rows_of(admin, period=period.key, grade=10, subject="math")[cast.school.name]
        assert (row["Students"], row["Mean"]) == expected


def test_a_file_of_the_first_release_is_taken_in(cast, admin, take_in):
    content = (STORED / "aggregates-1.json").read_bytes()
    school = add_school(cast.department, json.loads(content)["school"])
    take_in(admin, content)
    entries = json.loads(content)["marks"]
    assert SentFigure.objects.count() == len(entries)
    for entry in entries[:: len(entries) // 3]:
        period = f"{entry['year']}:{entry['term']}:{entry['kind']}"
        row = rows_of(admin, period=period, grade=entry["grade"], subject=entry["subject"])[school.name]
        assert row["Mean"] == pytest.approx(entry["mean"], abs=0.00501)
        assert row["Students"] == sum(students for _low, _high, students in entry["bands"])
    assert rows_of(admin, "electives") and rows_of(admin, "models")


def test_a_bad_aggregates_file_is_refused_and_the_last_one_kept(cast, sign_in, take_in, aggregates):
    other, good = sign_in(cast.other_admin), json.loads(aggregates)
    take_in(other, aggregates)
    kept = list(SentFigure.objects.values())

    def with_mark(**fields):
        return good | {"marks": [good["marks"][0] | fields]}

    for content, message in [
        ([], "not an aggregates file"),
        (good | {"version": 2}, "another version"),
        (good | {"school": "Trường Lạ", "marks": []}, "Choose the school"),
        (good | {"marks": good["marks"] * 2}, "damaged"),
        (good | {"electives": [{"year": 2027, "grade": 10, "counts": {"overridden": 20}}]}, "damaged"),
        (good | {"models": [{}]}, "damaged"),
        (with_mark(bands=[[0, 5, 9], [5, 10, 40]]), "fewer than 10"),
        (with_mark(bands=[[0, 5, 40]]), "damaged"),
        (with_mark(mean=float("nan")), "damaged"),
        (with_mark(subject="<b>"), "damaged"),
        (with_mark(year="2026"), "damaged"),
    ]:
        assert message in take_in(other, json.dumps(content).encode()), content
    assert "not an aggregates file" in take_in(other, xlsx(SCHOOLS))
    assert list(SentFigure.objects.values()) == kept
