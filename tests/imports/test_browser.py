"""The import pages in a browser, embedded and on PostgreSQL with Celery."""

from playwright.sync_api import expect

from tests.imports.support import GRADEBOOKS, gradebook
from tests.sheets.files import xlsx
from tests.support.browser import page_faults

HEADER = "Họ và tên,Ngày sinh,Lớp,Toán,Văn"


def choose(page, content, name="diem.xlsx"):
    page.goto("/imports/")
    page.set_input_files("[name=files]", {"name": name, "mimeType": "application/octet-stream", "buffer": content})


def confirm(page):
    page.click("#confirm:enabled")
    expect(page.locator("#outcome")).to_be_visible()


def test_students_are_followed_across_two_school_years_and_an_import_is_undone(either_site, browser):
    page = browser.open(either_site, "principal")
    year = int(either_site.python("from apps.schools.models import School; print(School.objects.first().year)"))

    def title(first):
        return [f"Tổng kết học kì 1 năm học {first}-{first + 1}"]

    choose(page, b"%PDF-1.7", "anh.pdf")
    expect(page.get_by_role("alert").first).to_contain_text("anh.pdf: Đây không phải bảng tính")
    assert page_faults(page) == []

    rows = [["Ma Văn Kháng", "1/2/2012", "7Z", 84, 6], ["Sầm Thị Sen", "", "7Z", 5, 6], ["Sầm Thị Sen", "", "7Z", 9, 9]]
    choose(page, gradebook(HEADER, *rows, title=title(year - 1)))
    expect(page.locator("#confirm")).to_be_disabled()
    assert page_faults(page) == []
    page.get_by_label("Giá trị đúng D3").fill("8,4")
    page.keyboard.press("Enter")
    confirm(page)

    rows = [["Ma Văn Kháng", "1/2/2012", "8Z", 7, 7], ["Sầm Thị Sen", "", "8Z", 10, 8]]
    choose(page, gradebook(HEADER, *rows, title=title(year)))
    page.locator("#doubts .option", has_text="Toán 9").click()
    page.get_by_role("button", name="Lưu câu trả lời").click()
    confirm(page)
    expect(page.locator("#outcome")).to_contain_text("trong đó 0 em mới")
    # A finished job's page leads forward again, so Back would never get past it.
    history = page.context.new_cdp_session(page).send("Page.getNavigationHistory")["entries"]
    assert not [entry for entry in history if "/jobs/" in entry["url"]]
    stored = """
from apps.students.models import Student
students = Student.objects.filter(enrolments__school_class__name="7Z")
print([[card.marks["math"] for card in student.cards.order_by("year")] for student in students])"""
    assert either_site.python(stored) == "[[8.4, 7.0], [5.0], [9.0, 10.0]]"

    page.click("#undo")
    expect(page.locator("h1")).to_have_text("Lần nhập này đã được hoàn tác")
    assert either_site.python(stored) == "[[8.4], [5.0], [9.0]]"


def test_a_teacher_checks_several_files_and_passes_them_to_the_principal(embedded_site, browser):
    teacher = browser.open(embedded_site, "teacher")
    teacher.goto("/imports/")
    names = ("summary-electives.xlsx", "semicolons-and-decimal-commas.csv")
    teacher.set_input_files("[name=files]", [GRADEBOOKS / name for name in names])
    teacher.locator("#grid .tabs a", has_text="semicolons").click()
    expect(teacher.locator("#grid")).to_contain_text("Hoàng Gia An")
    teacher.get_by_role("link", name="Sửa lớp").click()
    teacher.get_by_label("Loại điểm", exact=True).select_option("average")
    assert page_faults(teacher) == []
    teacher.get_by_role("button", name="Lưu", exact=True).click()
    teacher.get_by_label("Đúng là điểm 0").check()
    teacher.get_by_role("button", name="Tiếp tục").click()
    teacher.click("#withheld button")
    expect(teacher.locator("main")).to_contain_text("Chờ ban giám hiệu")

    principal = browser.open(embedded_site, "principal")
    principal.goto("/imports/")
    principal.get_by_role("link", name=names[0]).click()
    confirm(principal)
    principal.get_by_role("link", name="Xem còn thiếu điểm nào").click()
    expect(principal.locator("#results")).to_contain_text("7B")
    assert page_faults(principal) == []


def test_the_readers_questions_are_answered_in_the_preview(embedded_site, browser):
    page = browser.open(embedded_site, "principal")
    year = int(embedded_site.python("from apps.schools.models import School; print(School.objects.first().year)"))
    title = [f"Khảo sát chất lượng lần 2 - Lớp 7Z - Học kì 1 năm học {year}-{year + 1}"]
    rows = [[f"Sầm Văn {letter}", 3, 4.5, "KH"] for letter in "ABCDEGHK"]
    choose(page, xlsx({"7Y": [title, ["Họ và tên", "Tin TN", "Tin TH", "Văn"], *rows]}))
    for answer in ("Tên trang tính đúng", "Cộng các phần lại", "Không có điểm"):
        page.get_by_label(answer).check()
    expect(page.get_by_label("Kì thi này tên là gì?")).to_have_value("Khảo sát chất lượng lần 2")
    assert page_faults(page) == []
    page.get_by_role("button", name="Tiếp tục").click()
    confirm(page)
    stored = """
from apps.students.models import ReportCard
cards = ReportCard.objects.filter(student__enrolments__school_class__name="7Y", exam="Khảo sát chất lượng lần 2")
print([card.marks for card in cards])"""
    assert embedded_site.python(stored) == str([{"informatics": 7.5}] * 8)
