"""A department's specialist goes from an empty site and one exam list to a ranking, a paragraph and a report."""

from statistics import mean

from openpyxl import load_workbook
from playwright.sync_api import expect

from tests.comparison.province import HEADER, invent_province
from tests.sheets.files import xlsx
from tests.support.browser import PHONE, page_faults
from tests.support.services import wait_until
from tests.walkthroughs.test_it_teacher import PASSWORD, arrive, follow, press, type_new_password, type_person

OTHER_TYPES = {"THPT Số 2": "Trung tâm GDNN-GDTX Sơn Hà", "THPT Số 11": "THPT Chuyên Lê Khiết"}
START_POLLING = """() => {
    document.body.insertAdjacentHTML("beforeend", '<p hx-get="/poll" hx-trigger="every 25ms" hx-sync="this:drop"></p>');
    htmx.process(document.body.lastChild);
}"""


def test_from_an_empty_site_and_one_exam_list_to_a_report(browser, make_site):
    rows = [[*row[:2], OTHER_TYPES.get(row[2], row[2]), *row[3:]] for row in invent_province(schools=12, size=60).rows]
    site = make_site().start()
    page = browser.open(site)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.locator("[type=radio][value=department]").check()
    page.locator("[name=name]").fill("Sở GD&ĐT Mẫu")
    type_person(page, "Võ Thị Lan", "lan.vt")
    type_new_password(page)
    press(page, "Tạo tài khoản")
    page.locator("#next-step").click()
    arrive(page, "Tải lên bảng điểm kì thi")
    content = xlsx([["KẾT QUẢ THI THỬ TỐT NGHIỆP"], HEADER, *rows])
    page.set_input_files("[type=file]", {"name": "Thi thử.xlsx", "mimeType": "application/zip", "buffer": content})

    box = page.get_by_role("combobox", name="THPT Số 3", exact=True)
    box.fill("THPT Ba Gia")
    box.press("Enter")
    assert page_faults(page) == []
    expect(box).to_have_value("THPT Ba Gia")
    press(page, "Xác nhận và so sánh")
    arrive(page, "So sánh các trường")

    # The strongest intake has a high mean, and the least progress. Schools of other types are not ranked with these.
    page.get_by_label("Môn học").select_option(label="Ngữ văn")
    caption = page.get_by_role("heading", level=2, name="Ngữ văn · Khối 12").inner_text()
    least = page.get_by_role("region", name="Tiến bộ ít nhất")
    expect(least.locator("li strong").first).to_have_text("THPT Số 12")
    expect(page.get_by_role("region", name="Tiến bộ nhiều nhất").locator("li strong").first).to_have_text("THPT Số 1")
    names = page.locator(".listing tbody label")
    expect(names).to_have_count(10)

    least.get_by_text("Đoạn văn cho báo cáo").click()
    least.get_by_role("button", name="Sao chép đoạn văn").click()
    expect(least.get_by_role("button", name="Đã sao chép")).to_be_visible()
    paragraph = page.evaluate("navigator.clipboard.readText()")
    assert paragraph.startswith(caption) and "10 trên 10 trường" in paragraph and "THPT Số 12 (−" in paragraph

    with page.expect_download() as download:
        follow(page, "Excel")
    with download.value.path().open("rb") as file:
        header, *lines = load_workbook(file).worksheets[0].values
    means = {line[header.index("Trường")]: line[header.index("Điểm TB")] for line in lines}
    assert abs(means["THPT Ba Gia"] - mean(row[5] for row in rows if row[2] == "THPT Số 3")) < 0.00501

    # The report links to the figures, and its reader opens them on a phone.
    press(page, "Sao chép liên kết")
    reader = browser.open(site, "lan.vt", password=PASSWORD, size=PHONE)
    reader.goto(page.evaluate("navigator.clipboard.readText()"))
    expect(reader.locator(".listing tbody label")).to_have_text(names.all_inner_texts())

    follow(page, "Báo cáo để in")
    expect(page.get_by_role("rowheader", name="Trung tâm GDNN-GDTX Sơn Hà")).to_be_visible()
    assert page_faults(page) == []
    page.emulate_media(media="print")
    expect(page.locator("#filters")).to_be_hidden()
    expect(page.get_by_text("Sở GD&ĐT Mẫu ·")).to_be_visible()

    # A finished job's page reloads only once, however slow the line, since a page that a worker drew is served once.
    polls = []
    page.route("**/poll", lambda route: polls.append(route.fulfill(headers={"HX-Refresh": "true"})))
    page.route("**/report/**", lambda route: route.fulfill(status=204))  # The old page stays, as while the new loads.
    page.evaluate(START_POLLING)
    wait_until(lambda: page.wait_for_timeout(50) or polls, "a poll")
    page.wait_for_timeout(300)
    assert len(polls) == 1
