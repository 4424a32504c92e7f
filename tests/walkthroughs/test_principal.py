"""A principal with no labels and no statistics goes from marks to published classes, in Vietnamese, by clicks alone."""

from random import Random

from openpyxl import load_workbook
from playwright.sync_api import expect

from tests.modeling.cohorts import mark
from tests.support.browser import page_faults
from tests.support.cast import YEAR
from tests.support.clicking import confirm, follow, press, sheet, upload

EMPTY_SCHOOL = """
from apps.schools.models import Department
from tests.support.cast import YEAR, add_user
school = Department.objects.create(name="Sở Một").schools.create(name="Trường Mới", level="both", year=YEAR)
add_user("hieutruong", "principal", school)
"""
EARLIER, PRESENT = 200, 48
GIFTED, ABSENT = "Đặng Thị Hoa", "Ma Văn Vắng"


def arrive(page, heading):
    expect(page.get_by_role("heading", level=1)).to_contain_text(heading)
    assert page_faults(page) == []


def open_menu(page, name):
    for folded in page.locator("#sidebar details:not([open]) > summary").element_handles():
        folded.click()
    page.locator("#sidebar").get_by_role("link", name=name, exact=True).click()


def take_next_step(page):
    open_menu(page, "Trang chủ")
    page.click("#next-step")


def grade_sheets():
    """Last year's grade 9, the same students in grade 10, and this year's grade 9. None names an aptitude."""
    random = Random(0)
    gifts = [[random.gauss(0, 1.2) for _ in range(4)] for _ in range(EARLIER + PRESENT)]

    def rows(numbers, class_name):
        return [
            [f"HS{at}", f"Lê Văn An{at}", class_name, *(mark(random.gauss(6.3 + gift, 0.4)) for gift in gifts[at])]
            for at in numbers
        ]

    lower, upper = ["KHTN", "LS&ĐL", "GDCD", "Tin"], ["Vật lí", "Địa", "GDKT&PL", "Tin"]
    present = rows(range(EARLIER, EARLIER + PRESENT), "9A")
    present[0][1:] = [GIFTED, "9A", 6, 9.8, 6, 6]
    present[1][1:] = [ABSENT, "9A", "", 7, 7, 7]
    earlier = range(EARLIER)
    return (
        sheet(YEAR - 1, lower, rows(earlier, "9A")),
        sheet(YEAR, upper, rows(earlier, "10A")),
        sheet(YEAR, lower, present),
    )


def bring_in_marks(page):
    take_next_step(page)
    for content in grade_sheets():
        upload(page, content)
        confirm(page)
        follow(page, "Tải thêm tệp")


def advise(page):
    open_menu(page, "Tư vấn chọn môn")
    follow(page, "Môn làm căn cứ")
    arrive(page, "Môn làm căn cứ")
    follow(page, "Môn trường mở")
    page.locator("a[href$='/offer/10/']").click()
    arrive(page, "Môn lựa chọn khối 10")
    page.get_by_label("Mĩ thuật", exact=True).uncheck()
    press(page, "Lưu")
    open_menu(page, "Trang chủ")
    press(page, "Tư vấn cho học sinh")
    expect(page.locator("#results")).to_contain_text(GIFTED)
    expect(page.locator("#tally")).not_to_contain_text("Mĩ thuật")
    arrive(page, "Khối 9")


def review_and_sign(page):
    take_next_step(page)
    follow(page, "Duyệt các gợi ý")
    expect(page.locator("#results tbody tr").first).to_contain_text("Có môn không có điểm số")
    follow(page, ABSENT)
    arrive(page, ABSENT)
    expect(page.locator(".advice-answer")).to_contain_text("không có điểm số môn Khoa học tự nhiên")
    page.get_by_text("Chọn môn khác").click()
    for box in page.locator("#decision [name=chosen]").all():
        box.set_checked(box.get_attribute("value") == "music")
    page.get_by_label("Lí do").fill("Em học piano từ nhỏ.")
    press(page, "Điều chỉnh với lí do này")
    expect(page.locator("main")).to_contain_text(f"Đã quyết định cho em {ABSENT}")

    follow(page, "Cần duyệt")
    page.get_by_label("Đánh dấu tất cả trong trang này").check()
    press(page, "Duyệt các em đã đánh dấu")
    expect(page.locator("#results")).to_contain_text("Đã duyệt xong")
    arrive(page, "Khối 9")
    follow(page, "In phiếu tư vấn")
    arrive(page, "Phiếu tư vấn")
    expect(page.locator(".slip .signer")).to_have_text(["Hieutruong"] * PRESENT)
    expect(page.locator(".slip", has_text=ABSENT).locator(".chips")).to_have_text("Âm nhạc")
    expect(page.locator("main")).not_to_contain_text("piano")
    assert page.pdf(format="A4").count(b"/Type /Page\n") == PRESENT


def take_wishes(page, file):
    open_menu(page, "Nguyện vọng, xếp lớp")
    follow(page, "Tạo đợt đăng kí")
    arrive(page, "Tạo đợt đăng kí")
    press(page, "Tiếp tục lập phương án")
    press(page, "Bắt đầu từ bốn tổ hợp mẫu")
    expect(page.locator("main")).to_contain_text("TH2")
    arrive(page, "Phương án")
    press(page, "Mở đăng kí")
    arrive(page, "Nguyện vọng")

    with page.expect_download() as download:
        follow(page, "Excel")
    download.value.save_as(file)
    book = load_workbook(file)
    first_wish = [cell.value for cell in book.active[1]].index("Nguyện vọng 1")
    for at, row in enumerate(book.active.iter_rows(min_row=2)):
        row[first_wish].value = "TH2" if at % 2 or GIFTED in [cell.value for cell in row] else "TH1"
    book.save(file)
    follow(page, "Nhập từ tệp")
    page.locator("#upload [type=file]").set_input_files(file)
    press(page, "Lưu các nguyện vọng này")
    expect(page.locator(".stats")).to_contain_text(f"{PRESENT} / {PRESENT}")


def publish_classes(page):
    take_next_step(page)
    press(page, "Đóng đăng kí và tiếp tục")
    arrive(page, "Xếp tổ hợp")
    expect(page.locator("tbody tr", has_text=ABSENT)).to_contain_text("Khoa học tự nhiên")
    page.get_by_label("Vẫn xếp dù thiếu các điểm này").check()
    press(page, "Bắt đầu xếp")
    arrive(page, "Lần xếp 1")
    press(page, "Dùng lần xếp này")
    expect(page.locator("main")).to_contain_text("Mọi học sinh đã có chỗ")
    press(page, "Chia lớp")
    page.wait_for_url("**/classes/")  # The job's page has the same heading.
    arrive(page, "Chia lớp")
    press(page, "Công bố và khóa")
    arrive(page, "Danh sách lớp")
    follow(page, "In danh sách lớp")
    expect(page.locator(".sheet tbody tr")).to_have_count(PRESENT)
    open_menu(page, "Trang chủ")
    arrive(page, "Xin chào")
    expect(page.locator("#next-step")).to_have_count(0)


def answer_a_parent(page):
    open_menu(page, "Học sinh")
    page.get_by_role("searchbox").fill("dang thi hoa")
    expect(page.locator("#results tbody tr")).to_have_count(1)
    follow(page, GIFTED)
    follow(page, "Tư vấn chọn môn")
    expect(page.locator(".advice-answer .chips span").first).to_have_text("Địa lí")
    expect(page.locator("#marks")).to_contain_text("9,8")
    expect(page.locator(".counted-rule").first).to_contain_text("học sinh khóa trước")
    arrive(page, GIFTED)
    follow(page, "Nguyện vọng")
    expect(page.locator("main h2").first).to_contain_text("TH2")
    expect(page.locator(".reasons")).to_contain_text("nguyện vọng", ignore_case=True)
    arrive(page, GIFTED)


def test_from_unlabelled_marks_of_two_years_to_signed_slips_and_published_classes(browser, make_site, tmp_path):
    site = make_site().start()
    site.python(EMPTY_SCHOOL)
    page = browser.open(site, "hieutruong")
    bring_in_marks(page)
    advise(page)
    review_and_sign(page)
    take_wishes(page, tmp_path / "nguyen-vong.xlsx")
    publish_classes(page)
    answer_a_parent(page)
