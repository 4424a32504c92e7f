"""Layouts that vary around the usual ones. Each is a sheet as text, with | between cells."""

# ruff: noqa: E501 (a layout reads best on one line)

import unicodedata

import msgspec
import pytest

from apps.imports.gradebook.headings import read_heading
from apps.imports.gradebook.national_ids import mask_national_ids
from apps.imports.gradebook.parts import Corrections, SchoolSubject
from apps.imports.gradebook.titles import read_sheet_name, read_titles
from apps.imports.gradebook.workbook import read_gradebook
from apps.sheets import Sheet
from apps.students.subjects.aliases import index_subjects

SUBJECTS = index_subjects({})


def sheet(text, name="Sheet1", **options):
    rows = [[cell.strip() for cell in line.split("|")] for line in text.strip("\n").splitlines()]
    return Sheet(name, [row + [""] * (max(map(len, rows)) - len(row)) for row in rows], **options)


def read(*sheets, **corrections):
    told = msgspec.convert(corrections, Corrections, str_keys=True)
    return read_gradebook([sheet(each) if isinstance(each, str) else each for each in sheets], told)


def told(book, *fields):
    return [tuple(getattr(record, field) for field in fields) for record in book.records]


def problems(book, severity="error"):
    return [problem.cell or str(problem.message) for problem in book.problems if problem.severity == severity]


TWO_STUDENTS = [("Lê Văn An", {"math": 7.5, "literature": 8}), ("Tống Công Đạt", {"math": 6, "literature": 9})]
LAYOUTS = {
    "english": "No.|Student ID|Full Name|Mathematics|Literature|GPA\n1|a1|Lê Văn An|7.5|8|7.8\n2|a2|Tống Công Đạt|6|9|7",
    "first name first": "First name|Last name|Math score|Literature score\nAn|Lê Văn|7.5|8\nĐạt|Tống Công|6|9",
    "ho is a name": "Ho|Ten|Toan|Van\nLê Văn|An|7.5|8\nTống Công|Đạt|6|9",
    "three name columns": "Họ|Đệm|Tên|Toán|Văn\nLê|Văn|An|7.5|8\nTống|Công|Đạt|6|9",
    "name in two columns": "Họ và tên|Tên|Toán|Văn\nLê Văn|An|7.5|8\nTống Công|Đạt|6|9",
    "a column for sorting": "Họ và tên|Tên|Toán|Văn\nLê Văn An|An|7.5|8\nTống Công Đạt|Đạt|6|9",
    "only ten": "Tên|Tổ|Toán|Văn\nLÊ VĂN AN|1|7.5|8\ntống công đạt|2|6|9",
    "unknown name header": "Em|Điểm Toán|ĐTB môn Văn\nLê Văn An|7,5|8\nTống Công Đạt|6|9",
    "joined words": "HoVaTen|DiemToan|diem_van|NgaySinh\nLê Văn An|7.5|8|1/2/2012\nTống Công Đạt|6|9|",
    "subjects under a group": "TT|Họ tên|Điểm trung bình các môn học||TB\n||Toán|Văn\n1|Lê Văn An|7.5|8|7\n2|Tống Công Đạt|6|9|7",
    "under results": "TT|Họ tên|Kết quả học tập||\n||Toán|Văn|Xếp loại\n1|Lê Văn An|7.5|8|K\n2|Tống Công Đạt|6|9|K",
    "under an unknown group": "TT|Họ tên|Các môn văn hóa|\n||Toán|Văn\n1|Lê Văn An|7.5|8\n2|Tống Công Đạt|6|9",
    "name under a group": "TT|Học sinh||Toán|Văn\n|Họ đệm|Tên\n1|Lê Văn|An|7.5|8\n2|Tống Công|Đạt|6|9",
    "numbered columns": "TT|Họ tên|Toán|Văn\n(1)|(2)|(3)|(4)\n1|Lê Văn An|7.5|8\n2|Tống Công Đạt|6|9",
    "lettered columns": "TT|Họ tên|Toán|Văn\nA|B|1|2\n1|Lê Văn An|7.5|8\n2|Tống Công Đạt|6|9",
    "a field above": "Họ và tên GV:|Trần Thị Hoa\nLớp:|6A|Môn:|Toán\nHọ tên|Toán|Văn\nLê Văn An|7.5|8\nTống Công Đạt|6|9",
    "gaps": "\n\n|Họ tên||Toán|Văn\n\n|Lê Văn An||7.5|8\n\n\n|Tống Công Đạt||6|9\n\n|Trần Thị Hoa",
    "summary rows": "TT|Họ tên|Toán|Văn\n1|Lê Văn An|7.5|8\n2|Tống Công Đạt|6|9\n|Trung bình|6.8|8.5\n|Giỏi|0|2\n|8 - 10|0|2",
    "nameless averages": "TT|Họ tên|Toán|Văn\n1|Lê Văn An|7.5|8\n2|Tống Công Đạt|6|9\n||6.8|8.5",
    "a total in the code column": "Mã HS|Họ tên|Toán|Văn\n1|Lê Văn An|7.5|8\n2|Tống Công Đạt|6|9\nTổng số: 2||13.5|17",
    "numbered statistics": "TT|Họ tên|Toán|Văn\n1|Lê Văn An|7.5|8\n2|Tống Công Đạt|6|9\n\nTT|Xếp loại|SL|%\n1|Giỏi|1|50\n2|Khá|1|50",
    "signatures": "Họ tên|Toán|Văn\nLê Văn An|7.5|8\nTống Công Đạt|6|9\n|Hà Nội, ngày 5 tháng 1\nGVCN||Hiệu trưởng\nTrần Thị Hoa||Vũ Nam",
    "a header on each page": "TT|Họ tên|Toán|Văn\n1|Lê Văn An|7.5|8\nTrang 1\nTT|Họ tên|Toán|Văn\n2|Tống Công Đạt|6|9",
    "spare numbered rows": "TT|Họ tên|Toán|Văn\n1|Lê Văn An|7.5|8\n2|Tống Công Đạt|6|9\n3\n4",
    "a row per subject": "Họ tên|Môn|Điểm\nLê Văn An|Toán|7.5\nLê Văn An|Văn|8\nTống Công Đạt|Toán|6\n|Ngữ văn|9",
    "metadata rows": "PupilID|FullName|M1\n|Trường Hoa Sen\nMã|Họ tên|Toán|Văn\n||4401|4402\n1|Lê Văn An|7.5|8\n2|Tống Công Đạt|6|9",
    "a note straight below": "Họ tên|Toán|Văn\nLê Văn An|7.5|8\nTống Công Đạt|6|9\nBảng này gồm 2 em",
    "averages by term": "Họ tên|Toán|Văn|TB các môn\n|||HK1|HK2|CN\nLê Văn An|7.5|8|1|2|3\nTống Công Đạt|6|9|1|2|3",
    "teachers under subjects": "Họ tên|Toán|Văn\n|Cô Hoa|Thầy Nam\nLê Văn An|7.5|8\nTống Công Đạt|6|9",
    "side by side": "TT|Họ tên|Toán|Văn||TT|Họ tên|Toán|Văn\n1|Lê Văn An|7.5|8||2|Tống Công Đạt|6|9",
    "weights and statistics": "Họ tên|Toán|Văn\nHệ số|2|2\nLê Văn An|7.5|8\nTống Công Đạt|6|9\nĐộ lệch chuẩn|1|1",
    "teams": "Họ tên|Toán|Văn\nTổ 1\nLê Văn An|7.5|8\nTổ 2\nTống Công Đạt|6|9",
    "parts of a test": "Họ tên|Toán|||Văn\n|TN|TL|Tổng\nLê Văn An|3|4.5|7.5|8\nTống Công Đạt|2|4|6|9",
    "resits": "Họ tên|Toán|Văn|Điểm thi lại\n|||Toán|Văn\nLê Văn An|7.5|8\nTống Công Đạt|6|9|7",
    "a wish beside literature": "Họ tên|Toán|Văn|NV\nLê Văn An|7.5|8|1\nTống Công Đạt|6|9|2",
    "marked names": "Họ tên|Toán|Văn\n1. Lê Văn An|7.5|8\n2. Tống Công Đạt (*)|6|9",
    "a run for each subject": "Họ tên|TBM\nMôn Toán\nLê Văn An|7.5\nTống Công Đạt|6\nMôn Văn\nLê Văn An|8\nTống Công Đạt|9",
}  # fmt: skip


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_of_the_same_two_students(layout, form):
    book = read(unicodedata.normalize(form, LAYOUTS[layout]))
    assert told(book, "name", "marks") == TWO_STUDENTS
    assert problems(book) == []


@pytest.mark.parametrize(
    ("header", "meaning"),
    [
        ("Mã học sinh", "code"),
        ("Mã định danh Bộ GD&ĐT", "code"),
        ("Số CCCD/CMND", "national_id"),
        ("Ngày, tháng, năm sinh", "birth_date"),
        ("Nơi sinh", "ignored"),
        ("Họ tên cha", "ignored"),
        ("Họ và tên học sinh", "name"),
        ("TB các môn", "ignored"),
        ("Lý do", "unknown"),
        ("MAT_S11", "unknown"),
        ("Lịch sử và Địa lí", "mark history_geography"),
        ("Hoạt động trải nghiệm, hướng nghiệp", "mark experiential"),
        ("Giáo dục QP-AN", "mark defence"),
        ("Ngoại ngữ 1 (Tiếng Anh)", "mark foreign_language"),
        ("Ngoại ngữ 2", "mark second_language"),
        ("Toán (hệ số 2)", "mark math"),
        ("Môn Hoá", "mark chemistry"),
        ("CN", "mark technology"),
        ("CN HK1", "mark technology 1"),
        ("Toán CN", "mark math year"),
        ("Văn - Học kì II", "mark literature 2"),
        ("ToanHK1", "mark math 1"),
        ("Toán 2024-2025", "mark math 2024-2025"),
        ("Toán giữa kỳ 1", "mark math midterm 1"),
        ("Sinh CK2", "mark biology final 2"),
        ("ĐĐGtx 3", "mark regular"),
        ("Điểm đánh giá thường xuyên", "mark regular"),
        ("ĐTBmhk", "mark average"),
        ("ĐTB mhk", "mark average"),
        ("Sĩ số", "ignored"),
        ("ĐTBmhkII", "mark average 2"),
        ("ĐTBmcn", "mark average year"),
    ],
)
def test_headings(header, meaning):
    assert " ".join(filter(None, read_heading(header, SUBJECTS))) == meaning


@pytest.mark.parametrize(
    ("title", "context"),
    [
        ("Lớp: 10a1 - Học kì II - NH 25-26", {"class_name": "10A1", "term": "2", "year": "2025-2026"}),
        ("Lớp 6/1 năm học 2025/2026", {"class_name": "6/1", "year": "2025-2026"}),
        ("Lớp 10 A2 HK1", {"class_name": "10A2", "term": "1"}),
        ("Lớp 11 Toán 2", {"class_name": "11 Toán 2"}),
        ("Lớp 9A Sĩ số: 40", {"class_name": "9A"}),
        ("Bảng điểm 9A1 HKI", {"class_name": "9A1", "term": "1"}),
        ("Điểm lớp 9 năm học 2025 – 2026", {"year": "2025-2026"}),
        ("Điểm lớp 9 cả năm", {"term": "year", "kind": "average"}),
        ("Danh sách lớp 9 trường ta", {}),
        ("Class 7B, second semester 2025-26", {"class_name": "7B", "term": "2", "year": "2025-2026"}),
        ("Môn học: Lịch sử và Địa lí", {"subject": "history_geography"}),
        ("Giáo viên bộ môn: Lý Thị Hoa", {}),
        ("Điểm kiểm tra giữa học kỳ 1", {"term": "1", "kind": "midterm"}),
        ("Kết quả kiểm tra cuối kì II", {"term": "2", "kind": "final"}),
        ("Kết quả thi thử tốt nghiệp", {"kind": "external"}),
        ("Danh sách trúng tuyển vào lớp 10 THPT", {"kind": "admission"}),
        ("In ngày 20-12-2025", {}),
        ("Theo thông tư số 22 năm 2021, ĐT 0912 34 35 67", {}),
        ("Lớp 9A1, 9A2", {}),
        ("Lớp 10-A1", {"class_name": "10A1"}),
        ("Môn thi: Toán", {"subject": "math"}),
        ("Tổng hợp điểm kiểm tra 15 phút", {}),
        ("Tổng hợp điểm KTGK1", {"term": "1", "kind": "midterm"}),
        ("Tổng hợp điểm kiểm tra định kỳ cuối học kỳ I", {"term": "1", "kind": "final"}),
    ],
)
def test_titles(title, context):
    assert read_titles([[title]], SUBJECTS) == context


@pytest.mark.parametrize(
    ("name", "context"),
    [
        ("toan_8a1", {"class_name": "8A1", "subject": "math"}),
        ("Lop6A", {"class_name": "6A"}),
        ("6.1", {"class_name": "6.1"}),
        ("Lớp 10 Toán", {"class_name": "10 Toán"}),
        ("9B HK2", {"class_name": "9B", "term": "2"}),
        ("HK1 2025-2026", {"term": "1", "year": "2025-2026"}),
        ("Khối 9", {}),
        ("Sheet1", {}),
        ("Trang_tính1", {}),
    ],
)
def test_sheet_names(name, context):
    assert read_sheet_name(name, SUBJECTS) == context


SMAS = """
SMAS3|4471|12|2025|1
SỞ GD&ĐT TỈNH MẪU||||||CỘNG HÒA XÃ HỘI CHỦ NGHĨA VIỆT NAM
TRƯỜNG THCS HOA SEN

BẢNG ĐIỂM MÔN NGỮ VĂN HỌC KỲ II LỚP 7A2
Năm học 2025-2026

STT|Mã học sinh|Họ và tên||ĐĐG TX||||ĐĐG GK|ĐĐG CK|TBM|Nhận xét
||||1|2|3|4
1|HS-01|Lê Văn|An|7|8|7|8|7|7|
2|HS-02|Vũ Thị|Bình|7 8|8,5|||6|9||Tốt
3|HS-03|Đỗ Gia|Châu|7|8|||6
4|HS-04|Hồ Đức|Dũng|5||||5|5
5|HS-05|Lý Bảo|Hà|5|5|||5|5|9
6|HS-06|Ngô Văn|Khoa|5|55|5||5|5
"""


def test_an_average_is_worked_out_only_from_a_complete_row_and_a_saved_one_is_kept():
    book = read(SMAS)
    # 65 / 9, then 62.5 / 8; no final; one regular mark; saved; a bad cell.
    assert [record.marks.get("literature") for record in book.records] == [7.2, 7.8, None, None, 9, None]
    assert set(told(book, "class_name", "year", "term", "kind")) == {("7A2", "2025-2026", "2", "average")}
    assert problems(book) == ["F15"]
    assert problems(book, "warning") == ["K12", "K13", "K14"]


def test_the_kind_picks_its_column_from_a_gradebook():
    book = read(SMAS, tables={"0-0": {"kind": "midterm"}})
    assert [record.marks["literature"] for record in book.records] == [7, 6, 6, 5, 5, 5]


def test_a_column_of_another_kind_is_left_out_aloud_and_no_average_takes_its_place():
    book = read("Họ tên|Toán HK1|Toán HK2|Toán thi cuối kỳ cả năm\nLê An|6|9|1", tables={"0-0": {"kind": "average"}})
    assert told(book, "term") == [("1",), ("2",)]
    assert "Column D" in problems(book, "warning")[0]


def test_the_test_at_the_end_of_the_year_is_term_twos():
    book = read("Điểm kiểm tra cuối năm\nHọ tên|Toán\nLê An|7", "Kết quả học tập cuối năm\nHọ tên|Toán\nLê An|8")
    assert told(book, "term", "kind") == [("2", "final"), ("year", "average")]


@pytest.mark.parametrize("saved", ["", "5.6"])
@pytest.mark.parametrize(
    "header",
    [
        "TX1 (Lý)|TX2 (Hóa)|TX3 (Sinh)|GK|CK|TBM",
        "TX1|TX2|TX3 (Sinh)|GK|CK|TBM",
        "ĐĐGtx|||ĐĐGgk|ĐĐGck|ĐTBmhk\n|Lý|Hóa|Sinh",
    ],
)
def test_regular_marks_may_name_the_strands_of_their_subject(header, saved):
    book = read(f"Môn KHTN\nHọ tên|{header}\nLê An|5|5|10|5|5|{saved}")
    assert told(book, "marks") == [({"natural_science": 5.6},)]


def test_a_final_test_in_strands_keeps_the_average_beside_it():
    book = read("Môn KHTN\nHọ tên|TX1|TX2|GK|CK Lý|CK Hóa|CK Sinh|ĐTBmhk\nLê An|5|5|5|2|3|3|6.3")
    assert told(book, "kind", "marks") == [("average", {"natural_science": 6.3})]


def test_arts_has_one_result_for_music_and_fine_arts():
    book = read("Môn Nghệ thuật\nHọ tên|Âm nhạc||Mĩ thuật||Kết quả\n|TX|CK|TX|CK\nLê An|Đ|Đ|Đ|CĐ|CĐ")
    assert told(book, "marks") == [({"arts": "fail"},)]


def test_averages_round_half_up():
    book = read("Môn Toán\nHọ tên|TX1|TX2|TX3|GK|CK\nLê Văn An|7|7|9|7|7")  # 58 / 8 = 7.25
    assert told(book, "marks") == [({"math": 7.3},)]


def test_an_older_gradebook_counts_each_hour_long_test_twice():
    book = read("Môn Toán\nHọ tên|Miệng|15 phút|1 tiết||Học kỳ|TBM\nLê Văn An|10|10|5|4|8")
    assert told(book, "marks") == [({"math": 6.9},)]  # 62 / 9


@pytest.mark.parametrize(
    "layout",
    [
        "Họ tên|Toán|||Văn\n|HK1|HK2|CN|HK1|HK2|CN\nLê Văn An|6|9|8|7|4|",
        "Họ tên|Học kỳ I||Học kỳ II||Cả năm\n|Toán|Văn|Toán|Văn|Toán|Văn\nLê Văn An|6|7|9|4|8|5",
        "|Học kỳ I||Học kỳ II||Cả năm\nHọ tên|Toán|Văn|Toán|Văn|Toán|Văn\nLê Văn An|6|7|9|4|8|5",
        "Họ tên|Toán HK1|Toán HK2|Toán CN|Văn HK1|Văn HK2|Văn cả năm\nLê Văn An|6|9|8|7|4|5",
        "Họ tên|Toán|||Văn\n|I|II|Năm|1|2|CN\nLê Văn An|6|9|8|7|4|5",
        "Họ tên||Toán|Văn\nLê Văn An|HK1|6|7\n|HK2|9|4\n|Cả năm|8|5",
        "Họ tên|Toán|Văn\nHọc kỳ 1\nLê Văn An|6|7\nHọc kỳ 2\nLê Văn An|9|4\nCả năm\nLê Văn An|8|5",
        "TT|Họ tên|Lớp|Kỳ|Toán|Văn\n1|Lê Văn An|6A|I|6|7\n|||II|9|4\n|||CN|8|5",
    ],
)
def test_terms_side_by_side_or_one_under_another(layout):
    assert told(read(layout), "name", "term", "marks") == [
        ("Lê Văn An", term, {"math": math, "literature": literature})
        for term, math, literature in (("1", 6, 7), ("2", 9, 4), ("year", 8, 5))
    ]


def test_one_subjects_terms():
    book = read(sheet("Họ tên|HK1|HK2|CN\nLê Văn An|6|9|8", "Hóa 8A"))
    assert told(book, "term", "marks") == [(t, {"chemistry": m}) for t, m in (("1", 6), ("2", 9), ("year", 8))]


def test_sheets_that_are_terms_or_subjects_and_sheets_that_are_neither():
    rows = "Mã HS|Họ tên|ĐTB\n01|Lê Văn An|"
    book = read(
        sheet("Hướng dẫn\n1. Nhập họ tên|xem trang sau\n2. Nhập điểm|từ 0 đến 10", "Đọc trước"),
        *(sheet(f"{rows}{mark}", name) for name, mark in (("Toán HK1", 6), ("Văn HK1", 7), ("Toán HK2", 8))),
        sheet(f"{rows}1", "Toán HK1 cũ", hidden=True),
    )
    assert told(book, "term", "marks") == [("1", {"math": 6, "literature": 7}), ("2", {"math": 8})]
    assert book.ignored_sheets.keys() == {0, 4}


@pytest.mark.parametrize(
    "layout",
    [
        "Lớp 6A\nHọ tên|Toán\nLê An|1\nVũ Hà|2\n\nLớp 6B\nTT|Họ tên|Toán\n1|Lê An|3\n2|Đỗ Nam|4",
        "Họ tên|Toán\nLớp 6A\nLê An|1\nVũ Hà|2\nLớp 6B\nLê An|3\nĐỗ Nam|4",
        "Họ tên|Toán\n6A\nLê An|1\nVũ Hà|2\n6B\nLê An|3\nĐỗ Nam|4",
        "Họ tên|Khối|Lớp|Toán\nLê An|6|A|1\nVũ Hà|6|A|2\nLê An|6|B|3\nĐỗ Nam|6|6B|4",
        "Lớp|Họ tên|Toán\n6A|Lê An|1\n|Vũ Hà|2\nLớp 6b|Lê An|3\n|Đỗ Nam|4",
    ],
)
def test_several_classes_on_one_sheet(layout):
    assert told(read(layout), "class_name") == [("6A",), ("6A",), ("6B",), ("6B",)]


def test_correcting_a_lower_table_does_not_lose_the_one_above():
    text = "Họ tên|Toán\nLê An|1\n\nHọ tên|M2\nVũ Hà|2"
    layouts = {read(text).tables[1].layout: {"1": {"role": "mark", "subject": "music"}}}
    assert told(read(text, layouts=layouts), "marks") == [({"math": 1},), ({"music": 2},)]


def test_french_is_the_second_language_only_beside_english():
    assert told(read("Họ tên|Tiếng Pháp\nLê An|7"), "marks") == [({"foreign_language": 7},)]
    assert told(read("Họ tên|Tiếng Pháp|Anh\nLê An|7|8"), "marks") == [({"second_language": 7, "foreign_language": 8},)]


def test_blank_exempt_and_zero_differ():
    cells = ["", "-", "0", "Miễn", "m", "Đ", "cđ", "Chưa đạt", "Giỏi", "TB", "7,25"]
    book = read("Họ tên|Toán\n" + "\n".join(f"Lê An {at}|{cell}" for at, cell in enumerate(cells)))
    marks = [None, None, 0, "exempt", "exempt", "pass", "fail", "fail", "G", "TB", 7.25]
    assert [record.marks.get("math") for record in book.records] == marks


@pytest.mark.parametrize("cell", ["84", "-1", "abc", "7..5", "7/5", "1e1", "#DIV/0!", "2026-05-07", "7 5", "Đ?"])
def test_a_bad_cell_is_named_and_can_be_fixed_or_skipped(cell):
    text = f"Họ tên|Toán|Văn\nLê An|{cell}|8"
    assert (problems(read(text)), told(read(text), "marks")) == (["B2"], [({"literature": 8},)])
    assert told(read(text, cells={"0:1:1": "8,4"}), "marks") == [({"math": 8.4, "literature": 8},)]
    assert problems(read(text, cells={"0:1:1": ""})) == []


def test_an_admission_list_keeps_its_total_apart_and_has_no_class():
    book = read("""
DANH SÁCH TRÚNG TUYỂN LỚP 10 NĂM HỌC 2027-2028
TT|SBD|Họ và tên|Ngày sinh|Lớp|Trường THCS|Điểm thi|||Ưu tiên|Tổng điểm
||||||Văn|Toán|Anh
1|010001|Lê Văn An|5/3/2012|9A|THCS Hoa Mai|8|8,25|8|0,5|24,75
2||Vũ Thị Hà|2012-11-30|9B|THCS Hoa Ban|||||Tuyển thẳng
""")
    assert told(book, "kind", "code", "candidate", "class_name", "birth_date", "former_school", "total", "marks") == [
        (
            *("admission", None, "010001", None, "2012-03-05", "THCS Hoa Mai", 24.75),
            {"literature": 8, "math": 8.25, "foreign_language": 8},
        ),
        ("admission", None, None, None, "2012-11-30", "THCS Hoa Ban", None, {}),
    ]
    assert book.problems == []


def test_birth_dates_are_day_first_unless_the_column_shows_otherwise():
    def dates(*cells):
        book = read("Họ tên|Ngày sinh\n" + "\n".join(f"Lê An {at}|{cell}" for at, cell in enumerate(cells)))
        return [record.birth_date for record in book.records]

    assert dates("5/3/2012", "05.03.12", "40973", "5-Mar-12", "March 5, 2012", "31/2/2012") == ["2012-03-05"] * 5 + [
        None
    ]
    assert dates("5/3/2012", "5/30/2012") == ["2012-05-03", "2012-05-30"]


def test_excels_number_formats_change_nothing():
    assert told(read("Mã HS|Toán\n2,572,637,570|7.5E+00"), "code", "marks") == [("2572637570", {"math": 7.5})]


def test_namesakes_stay_two_and_a_copied_sheet_is_read_once():
    text = "Lớp 6A\nHọ tên|Toán\nLê An|7\nLê An|7\nLê An|8"
    assert told(read(text, text), "marks") == [({"math": 7},), ({"math": 7},), ({"math": 8},)]


def test_contradictions_are_errors_at_their_cells():
    book = read("TT|Mã HS|Họ tên|Toán\n1|01|Lê An|7\n2|01|Lê An|8\n3|01|Vũ Hà|9\n4|||5\n5|05|Đỗ Nam|6")
    assert problems(book) == ["D3", "C5"]
    assert [problem.cell for problem in book.problems if problem.severity == "warning"] == ["B4"]


def test_the_schools_subjects_are_known_with_their_scales():
    book = read_gradebook(
        [sheet("Họ tên|ROBOTICS|Toán\nLê An|84|84")], None, {"Robotics": SchoolSubject("Robotics", 100)}
    )
    assert (told(book, "marks"), problems(book)) == ([({"Robotics": 84},)], ["C2"])


def test_no_student_is_lost_for_having_few_marks():
    named = read("Họ tên|Toán|Văn|Anh\nLê An\nVũ Hà|7\n\nĐỗ Nam\nHồ Sơn|||5\n\nTrần Thị Hoa")
    assert told(named, "name") == [("Lê An",), ("Vũ Hà",), ("Đỗ Nam",), ("Hồ Sơn",)]
    unnamed = read("Lớp|Toán|Văn|Anh|NangKhieu\nLớp 6A|7|8|9|Văn\nLớp 6A||||Toán\nLớp 6A|5\nTrung bình|6|8|9")
    assert told(unnamed, "number", "label") == [(1, "Văn"), (2, "Toán"), (3, None)]


def test_a_table_with_no_header_loses_no_student():
    book = read("1|Lê Văn An|7|8\n2|Vũ Thị Hà|6|9", layouts={"4 columns": {"2": {"role": "mark", "subject": "math"}}})
    assert told(book, "name", "marks") == [("Lê Văn An", {"math": 7}), ("Vũ Thị Hà", {"math": 6})]


@pytest.mark.parametrize(
    "layout",
    [
        "Họ tên|Ngày sinh|||Toán\n|Ngày|Tháng|Năm\nLê An|3|4|2012|7\nVũ Hà|13|12|2012|6",
        "Họ tên|Ngày|Tháng|Năm sinh|Toán\nLê An|03|04|2012|7\nVũ Hà|13|12|12|6",
        "Họ tên|Ngày sinh||Toán\n|Nam|Nữ\nLê An|3/4/2012||7\nVũ Hà||13/12/2012|6",
        "Họ tên|Ngày sinh|Năm sinh\nLê An|3/4/2012|2012\nVũ Hà|13/12|2012",
        "Họ tên|Ngày sinh\nLê An|30412\nVũ Hà|131212",
        "Họ tên|Ngày sinh\nLê An|3042012\nVũ Hà|20121213",
    ],
)
def test_birth_dates_in_several_columns_or_without_strokes(layout):
    assert told(read(layout), "birth_date") == [("2012-04-03",), ("2012-12-13",)]


@pytest.mark.parametrize(
    "layout",
    [
        "Tổng hợp điểm HK1\nHọ tên|Loại điểm|Toán\nLê An|Giữa kỳ|7\nLê An|Cuối kỳ|8",
        "Tổng hợp điểm\nHọ tên|Kỳ|Toán\nLê An|Giữa kỳ 1|7\nLê An|Cuối kỳ 1|8",
        "Điểm giữa kỳ 1\nHọ tên|Toán|Toán cuối kỳ\nLê An|7|8",
    ],
)
def test_tests_of_two_kinds_in_one_table_stay_apart(layout):
    book = read(layout, with_tests=True)
    assert told(book, "term", "kind", "marks") == [("1", "midterm", {"math": 7}), ("1", "final", {"math": 8})]
    assert book.problems == []


def test_a_table_with_a_title_of_its_own_does_not_take_the_kind_of_the_one_above():
    book = read("Điểm giữa kỳ 1\nHọ tên|Toán\nLê An|7\n\nĐiểm cuối kỳ 1\nHọ tên|Toán\nVũ Hà|8")
    assert told(book, "kind") == [("midterm",), (None,)]


@pytest.mark.parametrize(
    ("layout", "marks"),
    [
        ("Họ tên|M|15'|1T|HK|TBM\nLê An|10|10|5|8", [7.7]),
        ("Họ tên|Hệ số 1||Hệ số 2|Hệ số 3|TBM\nLê An|10|10|5|8", [7.7]),
        ("Họ tên|TX1|TX2|Dự án|GK|CK\nLê An|10|10|1|5|8", [None]),
        ("Họ tên|ĐĐGtx|ĐĐGgk|ĐĐGck|ĐTBmhk\nLê An|8 9 10|5|5", [6.5]),
        ("Họ tên|Miệng|15 phút|1 tiết|Học kỳ|TBM\nLê An|5|9; 10; 10|5 6,5|5", [6.5]),
        ("Họ tên|Hệ số 1||Hệ số 2|Hệ số 3|TBM\nLê An|5|10 10|5|5", [6.3]),
        ("Họ tên|TX1|TX2|Dự án|GK|CK\nLê An|10|10|1 2|5|8", [None]),
        ("Họ tên|ĐĐGtx|||GK|CK\n|1|2|CĐ\nLê An|5|5|10|5|5", [5.6]),
        ("Họ tên|TX1|TX2|CĐ|GK|CK\nLê An|5|5|10|5|5", [None]),
        ("Họ tên|TX1|TX2|TX3 (CĐ)|GK|CK\nLê An|5|5|10|5|5", [5.6]),
        ("Họ tên|Miệng|15 phút|GK|CK\nLê An|5|8,9,10|5|5", [None]),
        ("Họ tên|Miệng|15 phút|GK|CK\nLê An|8-9-10|5|5|5", [None]),
        ("Họ tên|KT1|KT2|TX1|TX2|GK|CK|TBM\nLê An|10|10|5|5|5|5", [None]),
        ("Họ tên|TX1|TX2|GK|CK|TBM|Dự án\nLê An|5|5|5|5||10", [None]),
        ("Họ tên|TX1|TX2|Vở|GK|CK\nLê An|5|5|10|5|5\nVũ Hà|5|5|v|5|5\nHồ Vy|5|5|-|5|5", [None] * 3),
        ("Họ tên|Chuyên cần|TX1|TX2|GK|CK\nLê An|10|5|5|5|5", [None]),
        ("Họ tên|TX1|TX2|Kiểm tra|GK|CK\nLê An|5|5|10|5|5", [None]),
        ("Họ tên|Học kỳ 2||||\n|TX1|TX2|Dự án|GK|CK\nLê An|5|5|10|5|5", [None]),
        ("Họ tên|Tổ|TX1|TX2|GK|CK|Số ĐT\nLê An|2|5|5|5|8|0912345678", [6.3]),
        ("Họ tên|TX1|TX2|GK|CK|TBM Toán\nLê An|5|5|5|8", [6.3]),
        ("Họ tên|TX1|TX2|GK|CK Toán|TBM\nLê An|5|5|5|8", [6.3]),
        ("Họ tên|TX1|TX2|TB TX|GK|CK\nLê An|10|10|10|5|8", [7.7]),
        ("Họ tên|ĐĐGtx|||GK|CK|TBM\n|1|2|TB\nLê An|10|10|10|5|8", [7.7]),
        ("Họ tên|TX1 (Toán)|TX2 (Hình)|GK|CK|TBM\nLê An|10|10|5|8|7.7", [7.7]),
        ("Họ tên|TX1 (15/9)|TX2 (1/10)|GK (1/11)|CK\nLê An|10|10|5|8", [7.7]),
        ("Họ tên|Thường xuyên||Đánh giá định kì|\n|Lần 1|Lần 2|Giữa kì|Cuối kì\nLê An|10|10|5|8", [7.7]),
        ("Họ tên|TBM|HK1|CN\nLê An|8|5|7", [8, 5, 7]),
        ("Họ tên|Mã đề|Trắc nghiệm|Tự luận|Tổng điểm\nLê An|101|3|4|7", [7]),
        ("Họ tên|Điểm|\n|Bằng số|Bằng chữ\nLê An|7|Bảy", [7]),
    ],
)
def test_one_subjects_columns(layout, marks):
    book = read(f"Môn Toán học kỳ 2\n{layout}")
    assert [record.marks for record in book.records] == [{"math": mark} if mark else {} for mark in marks]
    assert problems(book) == []


@pytest.mark.parametrize(
    ("layout", "said"),
    [
        ("Môn|Lê An|Vũ Hà\nToán|7|8\nVăn|6|5", "rows are subjects or classes"),
        ("Lớp|Sĩ số|GVCN|Toán\n9A|40|Lê Văn Ba|7.1", "rows are subjects or classes"),
        ("Họ tên|Toán|Địa\nLê An|7|0\nVũ Hà|6|0\nĐỗ Nam|5|0", "Every mark in column C"),
        ("Họ tên|Toán|Môn 1|Điểm\nLê An|7|Lý|6", "Column D"),
        ("Họ tên|Lớp 8||Lớp 9\n|Toán|Văn|Toán|Văn\nLê An|7|8|5|6", "earlier school years"),
    ],
)
def test_what_could_be_misread_is_said(layout, said):
    assert said in str(read(layout).problems[0].message)


@pytest.mark.parametrize(
    ("numbers", "is_masked"),
    [
        ((79212001234, 79312005678), True),
        ((1212001234, 1312005678), True),
        ((20230101001, 20230101002), False),
        ((2203456789, 2303456789), False),
    ],
)
def test_national_ids_that_lost_their_zeros_are_told_from_codes(numbers, is_masked):
    cells = Sheet("", [["Số"], *([float(number)] for number in numbers)])
    mask_national_ids(cells, lambda number: number[:1])
    assert [row[0] for row in cells.rows[1:]] == (["•0", "•0"] if is_masked else list(numbers))
