"""Ways in which a mark could reach the wrong subject, term or value. Each sheet is text, with | between cells."""

# ruff: noqa: E501 (a layout reads best on one line)

from datetime import date

import pytest

from apps.imports.gradebook.national_ids import mask_national_ids
from apps.imports.gradebook.workbook import read_gradebook
from apps.sheets import Sheet, read_sheets
from tests.imports.support import AWKWARD
from tests.imports.test_reader import problems, read, sheet, told
from tests.sheets.files import ods, xlsx

NAMES = ("Lê Văn An", "Vũ Thị Hà", "Đỗ Gia Nam")
OLD_PARTS = "M|15p|1 tiết|HK|TBm"


def table(header, cells):
    """Three students with the same cells."""
    return f"STT|Họ và tên|{header}\n" + "".join(f"{at}|{name}|{cells}\n" for at, name in enumerate(NAMES, start=1))


def first_marks(book):
    return [record.marks for record in book.records if record.name == NAMES[0]]


def test_a_class_register_gives_each_page_its_own_subjects_and_leaves_the_other_sheets_out():
    def page(left, right, mark):
        header = f"{left}|||||{right}\n||{OLD_PARTS}|{OLD_PARTS}"
        footer = "Trong trang này có 2 điểm được sửa, môn: Toán 1, Vật lí 1\nMôn Hóa học: 0\nKý xác nhận của GVCN\n"
        return "HỌC KỲ I\n" + table(header, f"9 9|4|4|4|{mark}|2|9|9|9|{mark + 1}") + footer

    days, weekdays = "|".join(map(str, range(1, 29))), "|".join(["2|3|4|5|6|7|CN"] * 4)
    texts = {
        "Bìa": "SỔ GỌI TÊN VÀ GHI ĐIỂM\nLỚP:|8A2\nNĂM HỌC:|2017 - 2018",
        "Hướng dẫn": "Áp dụng từ năm học 2011-2012\nMôn Thể dục đánh giá bằng nhận xét",
        "Lý lịch": table("Ngày sinh|Nam, nữ|Họ tên cha|Nghề nghiệp|TS", "13/03/2004|Nam|Lê Văn Ba|CN|2"),
        "T9": table(f"{days}|Ngày nghỉ\n||{weekdays}|TS|P|K", "|P|K" + "|" * 25 + "|2|1|1"),
        "Điểm": page("Toán", "Vật lí", 5) + page("Ngữ văn", "Công nghệ", 7),
        "Cả năm": table("HL|HK|Tổng số ngày nghỉ|Được lên lớp|TĐ", "K|T|2|x|HSTT"),
    }
    book = read(*(sheet(text, name, follows=name != "Bìa") for name, text in texts.items()))
    marks = {"math": 5, "physics": 6, "literature": 7, "technology": 8}
    assert told(book, "class_name", "year", "term", "marks") == [("8A2", "2017-2018", "1", marks)] * 3
    assert (list(book.ignored_sheets), problems(book), book.questions) == ([0, 1, 2, 3, 5], [], [])


@pytest.mark.parametrize(
    "footer", ["Môn Toán|Môn Lý", "Môn Toán: 0\nMôn Lý: 2", "Kết quả cả năm xem trang sau", "Giáo viên môn Lý ký tên"]
)
def test_a_footer_says_nothing_of_the_next_page(footer):
    book = read(f"Học kỳ 1\n{table('Toán', '5')}{footer}\n\n{table('TBm', '6')}")
    assert (book.tables[1].context["term"], book.tables[1].lacks_subject) == ("1", True)


def test_one_files_cover_says_nothing_of_the_next_file():
    book = read("Lớp 8A2\nNăm học 2017-2018", table("Toán", "7"))
    assert set(told(book, "class_name", "year")) == {(None, None)}


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("Hạnh kiểm", table("HK1|HK2|CN", "T|K|K")),
        ("Nghỉ", table("HK1|HK2|CN", "1|2|3")),
        ("Học phí", table("Tin|Anh|Tổng", "200000|300000|500000")),
        ("Học thêm", table("Toán|Văn", "x|")),
        ("Sức khỏe", table("Chiều cao|CN", "150|42")),
    ],
)
def test_a_sheet_without_marks_is_left_out_until_it_is_asked_for(name, other):
    sheets = [sheet(table("Toán", "7")), sheet(other, name)]
    book = read(*sheets)
    assert (first_marks(book), list(book.ignored_sheets), book.problems) == ([{"math": 7}], [1], [])
    assert not read(*sheets, use_sheets={"1": True}).ignored_sheets


@pytest.mark.parametrize(
    ("title", "header", "cells", "marks"),
    [
        ("", "Toán|CN|TD|TBCM|HL|HK|TĐ|TS", "7|6|Đ|7|K|K|TT|3", {"math": 7, "technology": 6, "physical_education": "pass"}),
        ("", "Toán|HL|HK|TD", "7|K|T|G", {"math": 7}),
        ("", "Toán|Xếp loại\n|||HL|HK|TD", "7|K|T|G", {"math": 7}),
        ("", "Toán|Văn|GK", "7|8|6", {"math": 7, "literature": 8}),
        ("", "SBD|Lí|Hóa|Sinh|KHTN", "01|8|9|7|8", {"physics": 8, "chemistry": 9, "biology": 7}),
        ("Môn Thể dục", "TX1|TX2|GK|CK|Xếp loại", "Đ|Đ|Đ|CĐ|Đ", {"physical_education": "pass"}),
        ("Môn Toán", "TX1|TX2|GK|CK|TBM|Xếp loại", "7|7|7|7|7|Đạt", {"math": 7}),
        ("Môn Âm nhạc", "M|15p|1 tiết|HK|XL", "Đ|Đ|CĐ|CĐ|Đ", {"music": "pass"}),
        ("Môn Âm nhạc HK1", "TX|GK|CK|Xếp loại\n|||||HK1|HK2|CN", "Đ|Đ|Đ|CĐ", {"music": "fail"}),
        ("", "Toán|||Thể dục\n||KTđk|KThk|ĐTBmhk|KTđk|KThk|XL", "6|5|5.5|Đ|Đ|CĐ", {"math": 5.5, "physical_education": "fail"}),
        ("", "Toán\n||TX1|TX2|Dự án|GK|CK", "5|5|10|5|5", {}),
        ("", "KHTN\n||Lí|Hóa|Sinh|TB", "7|8|9|8", {"physics": 7, "chemistry": 8, "biology": 9, "natural_science": 8}),
        ("", "Toán||Văn\n||Phòng|Điểm|Điểm|XH", "1|7|8|2", {"math": 7, "literature": 8}),
        ("ĐIỂM DANH", "T6|T7|CN|TS", "0|0|1|1", {}),
        ("Môn Toán", "TX1|TX2|GK|CK|TBM", "7|7|7|7|0", {"math": 7}),
        ("Điểm giữa kỳ 1 môn Toán", "ĐĐGtx|ĐĐGgk|ĐĐGck|ĐTBmhk", "8|6||6.7", {"math": 6}),
        ("BẢNG ĐIỂM MÔN ROBOTICS - HỌC KỲ 1", "TBM", "7", {"Robotics": 7}),
        ("Bảng điểm môn Robotics HK2", "TBM", "7", {"Robotics": 7}),
        ("BẢNG ĐIỂM MÔN TIẾNG ANH TĂNG CƯỜNG HỌC KỲ 1", "TBM", "7", {"Tiếng anh tăng cường": 7}),
    ],
)  # fmt: skip
def test_a_header_is_read_with_its_neighbours_and_its_cells(title, header, cells, marks):
    book = read(f"{title}\n{table(header, cells)}")
    assert (first_marks(book), problems(book), book.questions) == ([marks], [], [])


@pytest.mark.parametrize("term", ["HK2 2026-2027", "HKI", "kì 1", "GK1"])
def test_a_term_in_the_title_is_not_taken_for_the_subject(term):
    book = read(f"Điểm trung bình môn {term}\n{table('TBM', '7')}")
    assert book.tables[0].lacks_subject


def test_two_grades_marks_stay_apart_before_the_year_is_known():
    book = read(table("toán8|toán9", "6|7"))
    assert (first_marks(book), problems(book)) == ([{"math": 6}, {"math": 7}], [])


def test_a_programs_own_id_is_no_code_even_where_it_is_shown():
    assert told(read("StudentID|Mã học sinh|Toán\n77123|HS1|7"), "code") == [("HS1",)]


def test_an_xls_file_is_read_as_it_is_shown():
    """It has a hidden title that says mid-term, a hidden column of codes, and 4.96, 4.95 and 4.957 shown as 5.0."""
    book = read_gradebook(read_sheets((AWKWARD / "hidden-and-rounded.xls").read_bytes()))
    assert told(book, "code", "kind", "marks")[0] == (None, "average", {"math": 5, "literature": 5, "physics": 5})


@pytest.mark.parametrize(
    ("others", "born"),
    [
        (["25/03/2012"], "2012-04-03"),
        (["25/03/2012", date(2012, 11, 21)], "2012-03-04"),
        (["25/03/2012", "04/05/2012", *(date(2012, 1, day) for day in range(1, 9))], "2012-04-03"),
        ([date(2012, 1, 2)], "2012-03-04"),
    ],
)
def test_day_first_dates_that_excel_took_month_first(others, born):
    rows = ([f"Lê An {at}", day] for at, day in enumerate([date(2012, 3, 4), *others]))
    assert read_gradebook(read_sheets(xlsx([["Họ tên", "Ngày sinh"], *rows]))).records[0].birth_date == born


def test_what_is_hidden_is_no_title_and_no_code_but_a_filtered_student_is_read():
    text = "Điểm giữa kỳ môn Văn\nMôn Toán\nID|Họ tên|Mã HS|TBM\n901|Lê Văn An|01|7\n902|Vũ Thị Hà|02|8\n|PupilName|PupilCode|0"
    book = read(sheet(text, hidden_rows=(0, 4, 5), hidden_columns=(0,), merged=((1, 0, 1, 3),)))
    assert told(book, "code", "kind", "marks") == [("01", "average", {"math": 7}), ("02", "average", {"math": 8})]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Giới tính", ("Nữ", "nam")),
        ("Nữ", ("x", "")),
        ("Giới tính\n|Nam|Nữ", ("|x", "x|")),
        ("Nam|Nữ", ("|X", "X|")),
        ("Sex", ("F", "M")),
    ],
)
def test_gender(header, cells):
    book = read(f"Họ tên|{header}\nVũ Thị Hà|{cells[0]}\nLê Văn An|{cells[1]}")
    assert told(book, "gender") == [("female",), ("male",)]


@pytest.mark.parametrize(
    ("title", "shown", "number", "mark"),
    [
        ("Tổng kết học kỳ 1", "0.0", 4.957, 5),
        ("Tổng kết học kỳ 1", "0.0", 4.96, 5),
        ("Tổng kết học kỳ 1", "General", 4.957, 5),
        ("Tổng kết học kỳ 1", "0.00", 4.957, 4.96),
        ("Điểm giữa kỳ 1", "0.0", 7.25, 7.25),
    ],
)
def test_an_average_is_what_the_teacher_sees(title, shown, number, mark):
    file = xlsx([[title], ["Họ tên", "Toán"], ["Lê Văn An", number]], formats={"B3": shown})
    assert first_marks(read_gradebook(read_sheets(file))) == [{"math": mark}]


def test_a_formula_with_no_saved_result_is_worked_out_or_refused():
    def read_rows(header, *cells):
        rows = [[f"Lê An {at}", *cells] for at in range(10)]
        return read_gradebook(read_sheets(xlsx([["Môn Toán"], ["Họ tên", *header.split("|")], *rows])))

    assert read_rows("TX1|TX2|GK|CK|TBM", 7, 7, 7, 7, "=AVERAGE(B3:E3)").records[0].marks == {"math": 7}
    (refusal,) = problems(read_rows("Toán|Văn", "=1+6", "=2+6"))
    assert "no saved results" in refusal


def test_unquoted_decimal_commas_in_every_row_refuse_the_file_once():
    book = read_gradebook(read_sheets(("Họ tên,Toán\n" + "".join(f"Lê An {at},7,5\n" for at in range(20))).encode()))
    (refusal,) = problems(book)
    assert "more cells than the header" in refusal
    assert not any(record.marks for record in book.records)


@pytest.mark.parametrize("count", [1, 3])
def test_letters_lost_in_an_ansi_save_are_refused(count):
    text = "Họ và tên,Toán\n" + "".join(f"{name},7\n" for name in NAMES[:count])
    book = read_gradebook(read_sheets(text.encode("cp1252", "replace")))
    assert "CSV UTF-8" in str(next(each.message for each in book.problems if each.severity == "error"))


def test_a_question_in_a_comment_is_no_lost_letter():
    assert problems(read(table("Toán|Nhận xét", "7|Sao vậy? Cần cố gắng"))) == []


@pytest.mark.parametrize(
    ("numbers", "births", "masked"),
    [
        *(((f"{province}21200123{at}" for at in range(3)), "", 3) for province in (1, 2, 4, 6, 8, 79)),
        (("2312001230", "2312001231", "2312001232"), "1/2/2012", 3),
        (("2312001230", "2312001231", "2312001232"), "1/2/2009", 0),
        (("2203456789", "2203456790", "79212001234"), "", 1),
    ],
)
def test_national_ids_without_their_zeros_are_known_in_any_province_and_of_one_gender(numbers, births, masked):
    cells = Sheet("", [["Mã học sinh", "Ngày sinh"], *([float(number), births] for number in numbers)])
    mask_national_ids(cells, lambda number: str(len(number)))
    assert [row[0] for row in cells.rows].count("•12") == masked


TERM_2 = "Môn Văn học kỳ 2\n"


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        (TERM_2 + table("ĐĐGtx||ĐĐGgk|ĐĐGck|ĐTBmhk|TBM HKI\n||TX1|TX2|GK1", "7|7|7|7||5"), {"2": {"literature": 7}, "1": {"literature": 5}}),
        (TERM_2 + table("TX1|TX2|GK1|GK2|CK|TBM", "9|9|0|9|9|"), {"2": {"literature": 7}}),
        ("Môn Văn\n" + table("TX1|TX2|GK1|CK1|HK1", "7|7|7|7|"), {"1": {"literature": 7}}),
        (TERM_2 + table("V1|V2|HK|TBM", "7|7|7|7"), {"2": {"literature": 7}}),
        (TERM_2 + table("Hệ số 1|Hệ số 2|Điểm HK|ĐTB", "7|7|7|7"), {"2": {"literature": 7}}),
        (TERM_2 + table("Điểm bằng số|Số tờ", "7,5 điểm|1"), {"2": {"literature": 7.5}}),
        (TERM_2 + table("Điểm số", "8 / 10"), {"2": {"literature": 8}}),
        (TERM_2 + table("TX1|TX2|GK|CK|TBM", "||||0"), {"2": {}}),
        (TERM_2 + table("TX1|TX2|GK|CK|TBM", "||||0,0") + "4|Hồ Văn Tư|7|7|7|7|7,0", {"2": {}}),
        (TERM_2 + table("TX1|TX2|GK|CK|TBM", "||||#DIV/0!"), {"2": {}}),
        ("Môn GDTC HK1\n" + table("ĐĐGtx|ĐĐGgk|ĐĐGck|KQĐG", "Đ|Đ|CĐ|CĐ"), {"1": {"physical_education": "fail"}}),
        ("Môn Tiếng Pháp (Ngoại ngữ 2) HK1\n" + table("TBM", "7"), {"1": {"second_language": 7}}),
        ("HK1\n" + table("Pháp (NN2)|CNCN|CNNN", "7||8"), {"1": {"second_language": 7, "technology": 8}}),
        ("Thi HK1 môn KHTN\n" + table("Lý|Hóa|Sinh|Tổng", "2|2|3|7"), {"1": {"natural_science": 7}}),
        ("Thi HK1\n" + table("Sử|Địa|LS&ĐL", "4|3|7"), {"1": {"history_geography": 7}}),
        ("Kiểm tra giữa kì 1 Vật lí 10\n" + table("Điểm", "7"), {"1": {"physics": 7}}),
        ("HK1\n" + table("Toán|Văn|C.Nghệ (CN)", "5|NaN|7"), {"1": {"math": 5, "technology": 7}}),
        ("HK1\n" + table("Điểm trung bình môn học\n||Toán|Tiếng nước ngoài", "5|7"), {"1": {"math": 5, "foreign_language": 7}}),
        ("Môn Văn\n||Học kỳ I||Học kỳ II\n" + table("CK|TBM|CK|TBM|CN", "1|5|1|8|7"), {"1": {"literature": 5}, "2": {"literature": 8}, "year": {"literature": 7}}),
        (table("10.Toán HK I|10.Toán CN|Toan_2_10", "5|7|8"), {"1": {"math": 5}, "2": {"math": 8}, "year": {"math": 7}}),
    ],
)  # fmt: skip
def test_each_mark_has_its_own_subject_and_term(text, marks):
    book = read(text)
    assert {record.term: record.marks for record in book.records if record.name == NAMES[0]} == marks
    assert (problems(book), book.questions) == ([], [])


def test_an_unknown_subject_under_a_heading_of_averages_is_left_out_aloud():
    book = read(table("Điểm trung bình môn học\n||Toán|Cờ vua", "5|7"))
    assert "Cờ vua" in problems(book, "warning")[0]


def test_a_final_test_of_zeros_is_not_yet_sat():
    assert "unfinished" in str(read(TERM_2 + table("TX|GK|CK|TBM", "7|7|0|3.5")).questions[0].text)


@pytest.mark.parametrize("footer", ["|Xếp thứ|2", "|Dân tộc|1\n|Nữ|2", "4|0|0\n5|#N/A|#N/A"])
def test_statistics_and_unused_rows_are_no_students(footer):
    book = read(table("Toán", "7") + "|Cao Văn Mới|5\n" + footer)
    assert (told(book, "name"), problems(book)) == ([(name,) for name in (*NAMES, "Cao Văn Mới")], [])


@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize(
    "footer",
    [
        "|Thống kê|Tốt|3|25%\n||Khá|9|75%\n||Chưa đạt|0|0%",
        "||Kết quả học tập|Tốt|3|0.25\n|||Khá|9|0.75",
        "||Mức Tốt|||3|3\n||Mức Khá|||1|1",
        "||Học sinh xuất sắc||2\n||Được lên lớp||3",
        "||Nam|1\n||Nữ|2",
        "|Tốt|5|Khá|20",
        "|Tốt|5|Khá|20\n|Đạt|3|Chưa đạt|1",
    ],
)
def test_a_tally_under_the_names_and_birth_dates_adds_no_students(gap, footer):
    rows = "1|A01|Lê Văn|An|02/03/2011|7|8\n2|A02|Vũ Thị|Hà|03/03/2011|7|8\n||Đỗ Gia|Đạt|04/03/2011\n"
    book = read("STT|Mã học sinh|Họ và tên||Ngày sinh|Toán|Văn\n" + rows + gap + footer)
    assert told(book, "name") == [("Lê Văn An",), ("Vũ Thị Hà",), ("Đỗ Gia Đạt",)]


def test_a_page_with_only_row_numbers_is_not_dropped_in_silence():
    book = read(table("Toán|Văn", "7|7") + "Trang 1\nSTT|Lý|Hóa|Sinh\n" + "".join(f"{at}|5|5|5\n" for at in range(9)))
    assert problems(book, "warning") == ["The marks from row 7 on have no names, so they are left out."]


def test_lists_side_by_side_keep_their_own_marks_though_their_headers_differ():
    book = read("TT|Họ tên|Toán||TT|Họ tên|Toán|Văn\n1|Lê Văn An|5||1|Vũ Thị Hà|8|9")
    assert told(book, "name", "marks") == [("Lê Văn An", {"math": 5}), ("Vũ Thị Hà", {"math": 8, "literature": 9})]


def test_a_wide_page_that_repeats_the_names_is_one_list():
    book = read("TT|Mã HS|Họ tên|Toán|TT|Họ tên|Văn\n1|A1|Lê Văn An|5|1|Lê Văn An|9")
    assert told(book, "code", "marks") == [("A1", {"math": 5, "literature": 9})]


@pytest.mark.parametrize(
    ("text", "gender"),
    [
        ("Họ và tên|||Toán\nLê|Văn|An|5\nVũ|Thị|Hà|6", None),
        ("Họ và tên||Toán\nLê Văn An|Nam|5\nVũ Thị Hà|Nữ|6", "male"),
    ],
)
def test_columns_under_the_heading_of_names(text, gender):
    assert told(read(text), "name", "gender")[0] == ("Lê Văn An", gender)


def test_marks_by_code_take_their_names_from_the_list_of_students():
    book = read("Mã HS|Họ tên|Lớp\nA1|Lê Văn An|6A", "Mã HS|Toán\nA1|5")
    assert told(book, "name", "class_name", "marks") == [("Lê Văn An", "6A", {"math": 5})]


@pytest.mark.parametrize(
    ("title", "field"),
    [
        ("Học kỳ 1 - ngày 05/01/2021", "year"),
        ("Kết quả học tập cả năm, dùng xét tuyển sinh lớp 10", "kind"),
        ("Xét tốt nghiệp THCS - điểm trung bình cả năm", "kind"),
    ],
)
def test_what_a_title_only_seems_to_say_is_left_to_be_asked(title, field):
    assert field not in read(f"{title}\n{table('Toán', '7')}").tables[0].context


@pytest.mark.parametrize("text", ["ngày 13 tháng 4 năm 2011", "13,04,2011", "13 04 2011"])
def test_a_birth_date_with_any_separator(text):
    assert set(told(read(table("Ngày sinh|Toán", f"{text}|7")), "birth_date")) == {("2011-04-13",)}


def test_a_sheet_named_kii_is_of_term_2():
    assert set(told(read(sheet(table("Toán", "7"), "KII")), "term")) == {("2",)}


@pytest.mark.parametrize("text", ["Hä vµ tªn|Lý|Sinh" + "\nNguyÔn V¨n An|5|6" * 9, "Teân|Sinh|Tin" + "\nNguyeãn Vaên An|5|6" * 9])  # fmt: skip
def test_names_in_an_old_font_are_refused(text):
    assert "old font" in problems(read(text))[0]


ELECTIVES = "Tổng kết HK1\nHọ tên|Toán|LY\nLê Văn An|7|{0}\nVũ Thị Hà|6|{0}\nĐỗ Gia Nam|5|8"


@pytest.mark.parametrize(("answer", "marks"), [("-", {"math": 7}), ("0", {"math": 7, "physics": 0})])
def test_zeros_are_asked_about_since_formulas_give_them_for_electives_not_taken(answer, marks):
    [question] = read(ELECTIVES.format("0,0")).questions
    assert question.example.cell == "C3"
    book = read(ELECTIVES.format("0,0"), answers={question.key: answer})
    assert (first_marks(book), book.questions) == ([marks], [])


ADMITTED = """Danh sách trúng tuyển lớp 10 năm học 2026-2027
SBD|Họ tên|Toán|Ngữ văn|Tổng điểm
1|Lê Văn An|0|0|0
2|Vũ Thị Hà|0|6|6
3|Đỗ Gia Nam|5|8|13"""


@pytest.mark.parametrize(("answer", "marks"), [("-", {}), ("0", {"math": 0, "literature": 0})])
def test_a_row_of_zeros_in_an_exam_is_asked_about_and_a_single_zero_is_a_mark(answer, marks):
    [question] = read(ADMITTED).questions
    assert question.example.cell == "C3"
    book = read(ADMITTED, answers={question.key: answer})
    assert [record.marks for record in book.tables[0].records][:2] == [marks, {"math": 0, "literature": 6}]
    assert book.questions == []


@pytest.mark.parametrize(("count", "questions"), [(3, []), (4, ["zeros"])])
def test_a_few_zeros_in_a_test_are_true_marks(count, questions):
    rows = "".join(f"\nA{at}|{0 if at < count else 7}" for at in range(9))
    assert [question.key for question in read(f"Điểm kiểm tra giữa học kỳ 1\nMã HS|Toán{rows}").questions] == questions


@pytest.mark.parametrize(
    "file",
    [
        xlsx([["Mã HS", "SBD", "Toán"], [123, 45, 8]], formats={"A2": "000000", "B2": "0000;@", "C2": "00"}),
        ods([["Mã HS", "SBD", "Toán"], [(123, "000123"), (45, "0045"), (8, "08")]]),
        (AWKWARD / "padded-codes.xls").read_bytes(),
    ],
    ids=["xlsx", "ods", "xls"],
)
def test_a_code_keeps_the_zeros_that_its_number_format_shows(file):
    assert read_sheets(file)[0].rows[1] == ["000123", "0045", 8]


def test_a_column_of_mostly_errors_keeps_its_marks():
    book = read(ELECTIVES.format("#N/A"))
    assert (problems(book), book.records[2].marks) == (["C3", "C4"], {"math": 5, "physics": 8})


@pytest.mark.parametrize(("number", "shown", "mark"), [(4.957, "4,96", 4.96), (4.96, "5.0", 5), (4.957, "4.957", 5)])
def test_an_ods_average_is_what_the_teacher_sees(number, shown, mark):
    file = ods([["Tổng kết học kỳ 1"], ["Họ tên", "Toán"], ["Lê Văn An", (number, shown)]])
    assert first_marks(read_gradebook(read_sheets(file))) == [{"math": mark}]


def test_the_sum_of_no_entrance_marks_is_no_score():
    book = read("Danh sách trúng tuyển lớp 10\nSBD|Họ tên|Toán|Văn|Tổng điểm\n1|Lê An|||0.00\n2|Vũ Hà|7|8|15")
    assert told(book, "total") == [(None,), (15,)]


@pytest.mark.parametrize(
    ("cells", "years"), [("6.7||2.23", [7]), ("|6|4", [7]), ("6.7||6.7", [6.7, 7]), ("||8", [8, 7])]
)
def test_a_years_formula_that_takes_a_blank_term_for_zero_is_left_out(cells, years):
    book = read(f"Tổng kết môn Toán\nHọ tên|HK1|HK2|Cả năm\nLê An|{cells}\nVũ Hà|7|7|7")
    assert [record.marks["math"] for record in book.records if record.term == "year" and record.marks] == years


def test_so_is_one_on_a_sheet_of_its_own():
    book = read(*(f"Tổng kết {term} lớp 9A\nHọ tên|Toán\nLê An|{mark}" for term, mark in (("HK1", 6), ("cả năm", 2))))
    assert (told(book, "marks"), problems(book, "warning")) == ([({"math": 6},), ({},)], ["B3"])


def test_what_formulas_leave_is_no_code_class_or_student():
    book = read("STT|Mã HS|Họ tên|Lớp|Toán\n1|0|Lê An|0|7\n2|A2|Vũ Hà|#N/A|8\n3|0|||0\n4||||0")
    assert (told(book, "name", "code", "class_name"), problems(book)) == (
        [("Lê An", None, None), ("Vũ Hà", "A2", None)],
        ["D3"],
    )
