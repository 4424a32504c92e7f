"""Lists of schools, aggregates files and exam lists."""

import json
import unicodedata

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from apps.comparison.files.school_lists import Directory
from apps.comparison.models import ExamList, SentFigure
from apps.core.periods import Period
from apps.imports.drafts import read_draft
from apps.imports.flow import load_sheets
from apps.imports.models import Draft, Import
from apps.schools.models import School
from apps.students.models import ReportCard
from apps.ui.downloads import Table, write_workbook
from tests.comparison.support import (
    MARK_PAGES,
    add_school,
    add_students,
    bell,
    main_of,
    mark_each,
    plant,
    rows_of,
    sheets_of,
    text_of,
)
from tests.comparison.test_electives import add_round
from tests.imports.support import GRADEBOOKS, expected
from tests.sheets.files import xlsx
from tests.support.cast import YEAR

SCHOOLS = [
    ["STT", "Tên trường", "Mã trường", "Cấp học", "Loại hình", "Khu vực"],
    [1, "Trường THPT Một", "001", "THPT", "Ngoài công lập", "Xã A"],
    [2, "Trường THCS và THPT Hai", "", "", "", ""],
    [3, "THPT Chuyên Ba", "003", "cấp 3", "", "Xã B"],
    [4, "trường hoa sen", "", "THCS", "Công lập", ""],
]


def send(client, page, content, **fields):
    return client.post(
        reverse(f"comparison:{page}"), {"file": SimpleUploadedFile("tep", content), **fields}, follow=True
    )


def as_text(rows, separator):
    return "\r\n".join(separator.join(map(str, row)) for row in rows)


@pytest.mark.parametrize(
    "content",
    [
        xlsx([["Danh sách các trường"], [], *SCHOOLS, [], SCHOOLS[1]]),
        unicodedata.normalize("NFD", as_text(SCHOOLS, ";")).encode("utf-8-sig"),
        as_text([[cell.upper() for cell in SCHOOLS[0]], *SCHOOLS[1:]], "\t").encode("utf-16"),
    ],
    ids=["xlsx", "semicolons", "tabs"],
)
def test_schools_are_added_from_a_spreadsheet_once(cast, admin, content):
    (form,) = main_of(send(admin, "import_schools", content)).forms
    assert cast.department.schools.count() == 2
    for _ in range(2):
        admin.post(form.action, dict(form.form_values()))
    assert list(cast.department.schools.order_by("pk").values_list("name", "code", "level", "kind", "area"))[2:] == [
        ("Trường THPT Một", "001", "upper", "private", "Xã A"),
        ("Trường THCS và THPT Hai", "", "both", "public", ""),
        ("THPT Chuyên Ba", "003", "upper", "specialised", "Xã B"),
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["Họ tên", "Toán"], ["An", 7]], "No schools were found"),
        ([*SCHOOLS, [5, "Năm", "", "Tiểu học", "", ""]], "Cell D6 should say"),
        ([*SCHOOLS, [5, "Năm", "001", "", "", ""]], "Năm has the same name or code"),
        ([*SCHOOLS, [5, "N" * 201, "", "", "", ""]], "cell B6 is too long"),
    ],
)
def test_a_bad_list_of_schools_names_the_cause(admin, rows, message):
    assert message in text_of(send(admin, "import_schools", xlsx(rows)))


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


def test_an_aggregates_file_gives_the_same_comparisons_as_the_marks(cast, admin, sign_in, aggregates):
    other = sign_in(cast.other_admin)
    assert "Học sinh" not in aggregates.decode()
    for _ in range(2):
        assert "is now in the comparisons" in text_of(send(other, "import_aggregates", aggregates))
    for page in [*MARK_PAGES[:-1], "electives"]:
        assert sheets_of(other, page)[:-1] == sheets_of(admin, page)[:-1]
        assert rows_of(other, page)
    assert "needs no aggregates file" in text_of(send(admin, "import_aggregates", aggregates))
    other.post(reverse("comparison:drop_aggregates", args=[cast.other_admin.department.schools.get().pk]))
    assert "No marks to compare yet" in text_of(other.get(reverse("comparison:marks")))


def test_a_bad_aggregates_file_is_refused_and_the_last_one_kept(cast, sign_in, aggregates):
    other, good = sign_in(cast.other_admin), json.loads(aggregates)
    send(other, "import_aggregates", aggregates)
    kept = list(SentFigure.objects.values())

    def with_mark(**fields):
        return good | {"marks": [good["marks"][0] | fields]}

    for content, message in [
        ([], "not an aggregates file"),
        (good | {"version": 2}, "another version"),
        (good | {"school": "Trường Lạ"}, "not in your list"),
        (good | {"marks": good["marks"] * 2}, "damaged"),
        (good | {"electives": [{"year": 2027, "grade": 10, "counts": {"overridden": 20}}]}, "damaged"),
        (good | {"models": [{}]}, "damaged"),
        (with_mark(bands=[[0, 5, 9], [5, 10, 40]]), "fewer than 10"),
        (with_mark(bands=[[0, 5, 40]]), "damaged"),
        (with_mark(mean=float("nan")), "damaged"),
        (with_mark(subject="<b>"), "damaged"),
        (with_mark(year="2026"), "damaged"),
    ]:
        assert message in text_of(send(other, "import_aggregates", json.dumps(content).encode())), content
    assert "not an aggregates file" in text_of(send(other, "import_aggregates", xlsx(SCHOOLS)))
    assert list(SentFigure.objects.values()) == kept


def preview_exam_list(admin, run_jobs, content):
    send(admin, "upload_exam_list", content)
    run_jobs()
    return admin.get(ExamList.objects.first().get_absolute_url())


def send_exam_list(admin, run_jobs, preview, **changes):
    fields = dict(main_of(preview).forms[1].form_values()) | {"year": "2026-2027", "term": "1", **changes}
    for _ in range(2):
        response = admin.post(preview.request["PATH_INFO"], fields)
        run_jobs()
    return response


def test_each_school_confirms_its_own_rows_of_an_exam_list(cast, admin, sign_in, run_jobs):
    listed = {"Hoa Sen": 12, "TRƯỜNG HOA MAI": 11, "Hoa Mai (cơ sở 2)": 3, "Trường Lạ": 2}
    rows = [
        [f"{number}{at:02}", f"Thí Sinh {'ABCD'[number]}{at}", f"0012080{number}00{at:02}", school, "12A", 4 + number]
        for number, (school, size) in enumerate(listed.items())
        for at in range(size)
    ]
    rows[0][-1] = "vắng?"
    content = xlsx(
        [
            ["Kết quả thi thử"],
            ["SBD", "Họ và tên", "CCCD", "Trường", "Lớp", "Vật lí"],
            *sorted(rows, key=lambda row: row[0][1:]),
        ]
    )
    preview = preview_exam_list(admin, run_jobs, content)
    assert "Thí Sinh" not in preview.content.decode() and "vắng" not in preview.content.decode()
    assert "F Physics" in text_of(preview) and "Hoa Sen 12" in text_of(preview) and "Trường Lạ < 10" in text_of(preview)
    assert "is not one of your schools" in text_of(send_exam_list(admin, run_jobs, preview, **{"school-0": "Nơi khác"}))

    send_exam_list(admin, run_jobs, preview, **{"school-0": cast.other_school.name})
    assert ExamList.objects.get().cells is None and not ReportCard.objects.filter(kind="external").exists()
    cells = {draft.school: str(load_sheets(draft)) for draft in Draft.objects.all()}
    assert [
        [cells[school].count(f"Thí Sinh {letter}") for letter in "ABCD"] for school in (cast.school, cast.other_school)
    ] == [
        [12, 0, 0, 0],
        [0, 11, 3, 0],
    ]
    assert "0012080" not in str(cells) and Import.objects.count() == 2

    url, principal = Import.objects.get(school=cast.other_school).get_absolute_url(), sign_in(cast.other_principal)
    assert admin.get(url).status_code == 403
    (form,) = main_of(principal.get(url, follow=True)).xpath("//form[.//button[@id='confirm']]")
    principal.post(form.action, dict(form.form_values()))
    run_jobs()
    row = rows_of(admin, period=f"{YEAR}:1:external")[cast.other_school.name]
    assert (row["Students"], row["Mean"]) == (14, round((11 * 5 + 3 * 6) / 14, 2))
    assert "1 of 2" in text_of(admin.get(preview.request["PATH_INFO"]))


def test_a_real_layout_is_cut_without_losing_a_mark(cast, admin, run_jobs):
    records = expected("many-schools.xlsx")["records"]
    for name in {record["school"] for record in records}:
        add_school(cast.department, name)
    send_exam_list(admin, run_jobs, preview_exam_list(admin, run_jobs, (GRADEBOOKS / "many-schools.xlsx").read_bytes()))
    found = [
        (draft.school.name, record.marks)
        for draft in Draft.objects.all()
        for record in read_draft(draft, load_sheets(draft)).records
    ]
    assert sorted(found, key=str) == sorted([(record["school"], record["marks"]) for record in records], key=str)


def test_a_list_without_schools_is_refused(admin, run_jobs):
    response = send(admin, "upload_exam_list", xlsx([["Họ và tên", "Toán"], ["Lê An", 7], ["Lê Bình", 8]]))
    run_jobs()
    assert "needs a column headed" in text_of(admin.get(response.request["PATH_INFO"]))
    assert not ExamList.objects.exists()


def test_two_exams_in_one_file_are_not_sent_as_one(admin, run_jobs):
    table = [["Họ và tên", "Trường", "Toán"], ["Lê An", "Hoa Sen", 7], ["Lê Bình", "Hoa Mai", 8]]
    content = write_workbook(Table(f"Học kì {term}", table[0], table[1:]) for term in (1, 2))
    response = send(admin, "upload_exam_list", content)
    run_jobs()
    assert "different exams" in text_of(admin.get(response.request["PATH_INFO"]))
