"""A teacher with six classes uploads a term's gradebooks, one of them wrong, and corrects it. In Vietnamese."""

from ast import literal_eval

from playwright.sync_api import expect

from apps.sheets import read_sheets
from tests.sheets.files import xlsx
from tests.support.browser import page_faults

CLASSES = ("9A1", "9A2", "9A3", "10A1", "10A2", "10A3")
HEADER = ["STT", "Mã học sinh", "Họ và tên", "TX1", "TX2", "ĐĐGgk", "ĐĐGck", "ĐTBmhk"]
STORED = """
from collections import Counter
from apps.students.models import ReportCard
cards = ReportCard.objects.filter(year={year}, term="2", student__enrolments__year={year})
rows = cards.values_list("student__enrolments__school_class__name", "kind", "marks")
print(dict(Counter((name, kind, marks["math"]) for name, kind, marks in rows)))"""


def arrive(page, heading):
    expect(page.get_by_role("heading", level=1)).to_contain_text(heading)
    assert page_faults(page) == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name).first.click()


def choose(page, files):
    with page.expect_file_chooser() as chooser:
        page.get_by_label("Chọn tệp").click()
    chooser.value.set_files(
        [{"name": name, "mimeType": "application/octet-stream", "buffer": xlsx(rows)} for name, rows in files.items()]
    )
    arrive(page, "Kiểm tra dữ liệu đã đọc")


def gradebook(roll, class_name, final):
    """The school system's export, whose averages are formulas with no saved value."""
    students = [row for row in roll if row[3] == class_name]
    title = [[f"BẢNG ĐIỂM MÔN TOÁN LỚP {class_name}"], [f"Học kỳ II, năm học {students[0][4]}"], []]
    return [*title, HEADER, *([at, row[0], row[1], 7, 7, 7, final] for at, row in enumerate(students, start=1))]


def test_a_terms_files_go_in_and_the_wrong_one_is_corrected(embedded_site, browser):
    page = browser.open(embedded_site, "teacher")
    follow(page, "Tải bảng điểm")
    arrive(page, "Tải bảng điểm")
    with page.expect_download() as download:
        follow(page, "Tải tệp mẫu")
    roll = read_sheets(download.value.path().read_bytes())[0].rows[1:]
    sizes = {name: sum(row[3] == name for row in roll) for name in CLASSES}
    assert sum(sizes.values()) == len(roll)

    def assert_stored(marks_of_9a3):
        expected = {
            (name, kind, mark): size
            for name, size in sizes.items()
            for kind, mark in zip(
                ("average", "midterm", "final"), marks_of_9a3 if name == "9A3" else (7, 7, 7), strict=True
            )
        }
        assert literal_eval(embedded_site.python(STORED.format(year=roll[0][4][:4]))) == expected

    # 9A3's file has a slip of the hand, which the preview finds, and the wrong final marks, which only the teacher can.
    files = {f"toan-{name}.xlsx": gradebook(roll, name, 0.7 if name == "9A3" else 7) for name in CLASSES}
    files["toan-9A3.xlsx"][4][3] = 70
    choose(page, files)
    expect(page.locator("#bad-cells")).to_contain_text("70 nằm ngoài thang điểm từ 0 đến 10")
    expect(page.locator("#bad-cells")).to_contain_text("toan-9A3.xlsx")
    expect(page.get_by_role("button", name="Xác nhận và nhập")).to_be_disabled()
    page.get_by_label("Giá trị đúng D5").fill("7,0")
    press(page, "Lưu các ô đã sửa")
    expect(page.locator("#bad-cells")).to_have_count(0)
    press(page, "Nhập cả các điểm này")
    expect(page.locator("#effects")).to_contain_text("mỗi loại lưu riêng")
    press(page, "Xác nhận và nhập")
    arrive(page, "Đã nhập điểm xong")
    expect(page.locator("#outcome")).to_contain_text(f"{len(roll)} học sinh, trong đó 0 em mới")
    assert_stored((4.3, 7, 0.7))

    follow(page, "Tải thêm tệp")
    choose(page, {"toan-9A3-sua.xlsx": gradebook(roll, "9A3", 7)})
    press(page, "Nhập cả các điểm này")
    expect(page.locator("#effects")).to_contain_text(f"{2 * sizes['9A3']}điểm thay đổi")
    expect(page.locator("#grid")).to_contain_text("4,3 → 7")
    press(page, "Xác nhận và nhập")
    arrive(page, "Đã nhập điểm xong")
    assert_stored((7, 7, 7))

    follow(page, "Xem còn thiếu điểm nào")
    arrive(page, "Điểm theo lớp")
    expect(page.locator("td.complete")).to_have_count(len(CLASSES))
    page.go_back()
    follow(page, "Lịch sử nhập điểm")
    arrive(page, "Lịch sử nhập điểm")
    expect(page.locator("#results tbody tr")).to_have_count(2)
