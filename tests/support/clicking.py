"""What a person does in the browser, and the grade sheet that they bring."""

from playwright.sync_api import expect

from apps.core.periods import year_label
from tests.sheets.files import xlsx


def press(page, name):
    page.locator("main").get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.locator("main").get_by_role("link", name=name).first.click()


def sheet(year, header, rows):
    title = f"Bảng điểm tổng kết học kỳ 1 năm học {year_label(year)}"
    return xlsx([[title], ["Mã học sinh", "Họ và tên", "Lớp", *header], *rows])


def upload(page, content):
    """From the upload page to the preview."""
    file = {"name": "diem.xlsx", "mimeType": "application/octet-stream", "buffer": content}
    page.set_input_files("[name=files]", file)
    expect(page.locator("#grid")).to_be_visible()


def confirm(page):
    page.click("#confirm:enabled")
    expect(page.locator("#outcome")).to_be_visible()
