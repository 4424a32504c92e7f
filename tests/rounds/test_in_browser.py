from openpyxl import load_workbook
from playwright.sync_api import expect

from tests.support.browser import PHONE, page_faults


def press(page, name):
    page.get_by_role("button", name=name, exact=True).or_(page.get_by_role("link", name=name, exact=True)).last.click()


def arrive(page, heading):
    expect(page.get_by_role("heading", level=1)).to_contain_text(heading)
    assert page_faults(page) == []


def test_a_round_goes_from_the_offer_to_published_lists(browser, embedded_site, tmp_path):
    page = browser.open(embedded_site, "principal", language="en")
    page.goto("/rounds/")
    press(page, "Start a round")
    page.get_by_label("Round's name").fill("Trial round")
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
    students = book.active.max_row - 1
    for row in range(4, students + 2):
        book.active.cell(row, 5, "TH1")
        book.active.cell(row, 6, f"TH{2 + row % 2}")
    book.save(tmp_path / "wishes.xlsx")
    press(page, "Import wishes")
    page.get_by_label("Excel or CSV file").set_input_files(tmp_path / "wishes.xlsx")
    press(page, "Check the file")
    press(page, "Save these wishes")
    expect(page.get_by_text(f"were imported: {students - 2}.")).to_be_visible()

    page.goto(f"{wishes_url}?show=missing")
    name = page.locator("#results tbody a").first.inner_text()
    page.locator("#results tbody a").first.click()
    arrive(page, name)
    phone = browser.open(embedded_site, size=PHONE)
    referrers = []
    phone.on("request", lambda request: referrers.append(request.headers.get("referer", "")))
    phone.goto(page.locator("#link").input_value())
    arrive(phone, name)
    press(phone, "English")
    choice = phone.get_by_label("Wish 1").locator("option", has_text="TH2").get_attribute("value")
    phone.get_by_label("Wish 1").select_option(choice)
    press(phone, "Send the wishes")
    expect(phone.get_by_text("The school has received these wishes.")).to_be_visible()
    assert not any("/p/" in referrer for referrer in referrers)

    page.goto(wishes_url)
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
    arrive(page, "Split into classes")
    page.get_by_role("textbox", name="Class").nth(2).fill("10 Xanh")
    press(page, "Publish and lock")
    arrive(page, "Class lists")
    press(page, "Print class lists")
    arrive(page, "Print class lists")
    expect(page.locator(".sheet tbody tr")).to_have_count(students)
    expect(page.locator(".sheet", has_text="10 Xanh")).to_contain_text(name)

    phone.reload()
    expect(phone.get_by_text("10 Xanh · TH2")).to_be_visible()
    assert page_faults(phone) == []
