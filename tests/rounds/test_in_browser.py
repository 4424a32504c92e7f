"""From an uploaded admission list on an empty site to published classes, with a family on its phone."""

from random import Random

from openpyxl import load_workbook
from playwright.sync_api import expect

from apps.core.periods import year_label
from tests.sheets.files import xlsx
from tests.support.browser import PHONE, page_faults
from tests.support.cast import YEAR
from tests.support.clicking import confirm, upload

EMPTY_SCHOOL = """
from apps.schools.models import Department
from tests.support.cast import YEAR, add_user
school = Department.objects.create(name="Sở Một").schools.create(name="THPT Hoa Mai", level="upper", year=YEAR)
add_user("principal", "principal", school)
"""
ADMITTED = 100


def admission_list():
    random, rows = Random(0), []
    for at in range(ADMITTED):
        name = f"{['Lê', 'Trần', 'Vũ', 'Đỗ', 'Hồ'][at % 5]} {['Văn', 'Thị', 'Minh', 'Bảo'][at % 4]} "
        name += ["An", "Bình", "Chi", "Dũng", "Hà"][at // 20]
        marks = [random.randrange(16, 39) / 4 for _ in range(3)]
        rows.append([f"01{at:04}", name, f"{at % 28 + 1}/5/{YEAR - 14}", ["Nam", "Nữ"][at % 2], *marks, sum(marks)])
    header = ["SBD", "Họ và tên", "Ngày sinh", "Giới tính", "Văn", "Toán", "Anh", "Tổng điểm"]
    return xlsx([[f"DANH SÁCH TRÚNG TUYỂN LỚP 10 NĂM HỌC {year_label(YEAR + 1)}"], header, *rows])


def press(page, name):
    page.get_by_role("button", name=name, exact=True).or_(page.get_by_role("link", name=name, exact=True)).last.click()


def arrive(page, heading):
    expect(page.get_by_role("heading", level=1)).to_contain_text(heading)
    assert page_faults(page) == []


def test_from_an_uploaded_admission_list_to_published_classes(browser, make_site, tmp_path):
    site = make_site().start()
    site.python(EMPTY_SCHOOL)
    page = browser.open(site, "principal", language="en")
    page.click("#next-step")
    upload(page, admission_list())
    confirm(page)
    page.goto("/")
    page.click("#next-step")
    arrive(page, "Start a round")
    press(page, "Go on to the offer")
    press(page, "Start from four sample combinations")
    page.get_by_role("link", name="Edit TH1").click()
    page.get_by_label("Number of classes").fill("2")
    page.get_by_label("Least class size").fill("10")
    page.get_by_label("Greatest class size").fill("20")
    press(page, "Save")
    arrive(page, "The offer")
    press(page, "Open wishes")
    arrive(page, "Wishes")
    wishes_url = page.url

    with page.expect_download() as download:
        press(page, "Excel list to fill in")
    download.value.save_as(tmp_path / "wishes.xlsx")
    book = load_workbook(tmp_path / "wishes.xlsx")
    for row in range(4, ADMITTED + 2):
        book.active.cell(row, 5, "TH1")
        book.active.cell(row, 6, f"TH{2 + row % 2}")
    book.save(tmp_path / "wishes.xlsx")
    press(page, "Import wishes")
    page.set_input_files("[name=files]", tmp_path / "wishes.xlsx")
    press(page, "Save these wishes")
    expect(page.locator(".stat").first).to_contain_text(f"{ADMITTED - 2} / {ADMITTED}")

    page.goto(f"{wishes_url}?show=missing")
    name = page.locator("#results tbody a").first.inner_text()
    page.locator("#results tbody a").first.click()
    arrive(page, name)
    phone = browser.open(site, size=PHONE)
    referrers = []
    phone.on("request", lambda request: referrers.append(request.headers.get("referer", "")))
    phone.goto(page.locator("#link").input_value())
    arrive(phone, name)
    press(phone, "English")
    for subject, mark in {"Natural science": "9,5", "History and geography": "6", "Civics": "6,5"}.items():
        phone.get_by_role("textbox", name=subject, exact=True).fill(mark)
    phone.get_by_role("checkbox", name="Biology").check()
    phone.get_by_label("Intended field of study").select_option(label="Medicine and pharmacy")
    press(phone, "Save, and see what fits")
    expect(phone.locator(".ranking > li").first).to_contain_text("Best fit")
    expect(phone.locator(".ranking > li").first).to_contain_text("B00 (Math, Chemistry, Biology)")
    expect(phone.locator(".ranking > li").last).to_contain_text("Opens none of the admission groups for Medicine")
    arrive(phone, name)
    choice = phone.get_by_label("Wish 1").locator("option", has_text="TH2").get_attribute("value")
    phone.get_by_label("Wish 1").select_option(choice)
    press(phone, "Send the wishes")
    expect(phone.get_by_text("The school has received these wishes.")).to_be_visible()
    assert not any("/p/" in referrer for referrer in referrers)

    page.goto(wishes_url)
    page.get_by_role("link", name="Worth a talk").click()
    expect(page.locator("#results tbody tr")).to_contain_text(["none of the favourite electives: Biology"])
    press(page, "Close wishes and go on")
    arrive(page, "Seats")
    press(page, "Run the method")
    arrive(page, "Run 1: By score")
    press(page, "Close it and run again")
    expect(page.get_by_text("Run 1 with TH4 closed")).to_be_visible()
    press(page, "Run 2")
    press(page, "Use this run")
    arrive(page, "Your decisions")
    expect(page.get_by_text("Students still waiting for your decision: 1.")).to_be_visible()
    # The second half of a double click seats no one.
    page.get_by_role("button", name="Give TH").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    seat = page.locator("#board select").first
    seat.select_option(label="TH1 (0 free)")
    expect(page.get_by_text("TH1 is full: all 40 seats are taken.")).to_be_visible()
    expect(page.get_by_text("Students still waiting for your decision: 1.")).to_be_visible()
    page.get_by_role("button", name="Give TH").click()
    expect(page.get_by_text("Every student has a seat")).to_be_visible()
    page.get_by_role("button", name="Split into classes").click()
    expect(page.get_by_role("columnheader", name="Female")).to_be_visible()
    arrive(page, "Split into classes")
    page.get_by_role("textbox", name="Class").nth(2).fill("10 Xanh")
    press(page, "Publish and lock")
    arrive(page, "Class lists")
    press(page, "Print class lists")
    arrive(page, "Print class lists")
    expect(page.locator(".sheet tbody tr")).to_have_count(ADMITTED)
    expect(page.locator(".sheet", has_text="10 Xanh")).to_contain_text(name)

    phone.reload()
    expect(phone.get_by_text("10 Xanh · TH2")).to_be_visible()
    assert page_faults(phone) == []
