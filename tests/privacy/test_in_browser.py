"""Two school years in a real browser, and then an erasure that leaves nothing in the data folder."""

import json

from playwright.sync_api import expect

from apps.core.periods import year_label
from apps.schools.years import year_of_today
from tests.imports.support import gradebook
from tests.support.browser import page_faults

NAME, CODE = "Kỳ Lạc Xuyến", "ZQ77341"
REPEATER = "Kỳ Lạc Thuyền"


def upload(page, year, rows, confirm=True):
    title = [f"Bảng điểm tổng kết học kỳ 1 năm học {year_label(year)}"]
    content = gradebook("Mã học sinh,Họ và tên,Lớp,Toán", *rows, title=title)
    page.goto("/imports/")
    page.set_input_files("[name=files]", {"name": f"{NAME} {year}.xlsx", "mimeType": "text/plain", "buffer": content})
    page.wait_for_selector("#confirm")
    if confirm:
        page.click("#confirm")
        page.wait_for_selector("#outcome")


def open_student(page, query, name):
    page.goto("/students/")
    page.fill("#q", query)
    expect(page.locator("#results tbody tr")).to_have_count(1)
    page.get_by_role("link", name=name).click()
    expect(page.locator("h1")).to_have_text(name)


def go_back_to_consents(page):
    """Back keeps ticks that are not saved yet, and never brings back those from before a save."""
    page.goto("/privacy/consent/")
    page.select_option("[name=group]", index=1)
    page.wait_for_url("**?group=*")
    address = page.url
    withdrawn, unknown = page.locator("[value=withdrawn]").first, page.locator("[value=unknown]:checked")
    withdrawn.check()
    page.goto("/students/")
    page.go_back()
    expect(withdrawn).to_be_checked()
    page.locator("[name=rest]").click()
    expect(page.get_by_text("The changes have been saved.")).to_be_visible()
    page.go_back()
    page.wait_for_timeout(200)  # The browser restores old choices after the page has loaded.
    expect(unknown).to_have_count(0)

    shown = page.input_value("[name=group]")
    page.select_option("[name=group]", index=0)
    page.wait_for_url(lambda url: url != address)
    page.goto("/students/")
    with page.expect_navigation():
        page.evaluate("history.go(-2)")
    page.wait_for_timeout(200)
    expect(page.locator("[name=group]")).to_have_value(shown)

    page.select_option("[name=group]", index=0)
    page.wait_for_url(lambda url: url != address)
    address = page.url
    for language in ("Tiếng Việt", "English"):
        with page.expect_navigation():
            page.get_by_role("button", name=language).click()
        assert page.url == address


def files_holding(site, *texts):
    """Text is stored as it is, or with JSON's escapes."""
    needles = [form for text in texts for form in (text.encode(), json.dumps(text)[1:-1].encode())]
    files = [file for file in [site.log, *site.folder.rglob("*")] if file.is_file()]
    return [file.name for file in files if any(needle in file.read_bytes() for needle in needles)]


def test_a_student_is_followed_into_the_next_year_and_then_erased(browser, embedded_site):
    year = year_of_today()
    teacher = browser.open(embedded_site, "teacher", language="en")
    principal = browser.open(embedded_site, "principal", language="en")
    upload(principal, year, [[CODE, NAME, "10A1", 6.5], ["ZQ2", REPEATER, "10A1", 3]])

    principal.goto("/school/new-year/")
    principal.locator("section", has=principal.get_by_role("heading", name="10A1", exact=True)).locator(
        "summary"
    ).click()
    principal.get_by_role("group", name=REPEATER).get_by_label("Repeats the grade").check()
    principal.get_by_role("button", name="Preview").click()
    principal.wait_for_selector("[value=start]")
    principal.go_back()
    principal.get_by_role("button", name="Preview").click()
    expect(principal.get_by_role("cell", name=REPEATER)).to_be_visible()
    assert page_faults(principal) == []
    principal.get_by_role("button", name="Start the school year").click()
    expect(principal.locator(".workplace")).to_contain_text(year_label(year + 1))

    teacher.goto("/students/?q=ky lac")
    expect(teacher.get_by_role("link", name=NAME)).to_have_count(0)
    principal.get_by_role("row").filter(has=principal.get_by_text("teacher", exact=True)).locator("th a").click()
    principal.select_option("[name=subject-1]", "math")
    principal.get_by_role("group", name="Subject 1").get_by_label("11A1").check()
    principal.get_by_role("button", name="Save", exact=True).click()
    expect(principal.get_by_text("Math: 11A1")).to_be_visible()

    upload(teacher, year + 1, [[CODE, NAME, "11A1", 8.25]])
    open_student(teacher, "ky lac xuyen", NAME)
    expect(teacher.get_by_role("img", name="Math: 6.5 → 8.25")).to_be_visible()
    expect(teacher.locator("main")).to_contain_text(f"{year_label(year + 1)} 11A1 {year_label(year)} 10A1")
    assert page_faults(teacher) == []
    open_student(principal, "ky lac thuyen", REPEATER)
    expect(principal.locator("main")).to_contain_text(f"{year_label(year + 1)} 10A1 {year_label(year)} 10A1")

    go_back_to_consents(principal)

    upload(teacher, year + 1, [[CODE, NAME, "11A1", 9]], confirm=False)
    planted = (NAME, CODE, "ky lac xuyen")
    assert files_holding(embedded_site, *planted)
    open_student(principal, CODE, NAME)
    principal.get_by_role("link", name="Record and privacy").click()
    principal.get_by_role("link", name="Erase this student").click()
    principal.fill("#name", NAME)
    principal.get_by_role("button", name="Erase for good").click()
    expect(principal.get_by_text("The student has been erased.")).to_be_visible()
    assert files_holding(embedded_site, *planted) == []
