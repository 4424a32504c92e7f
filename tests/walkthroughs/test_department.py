"""A department admin finds the three schools that most need help in physics, and puts that in a report."""

import json
from statistics import mean

from openpyxl import load_workbook
from playwright.sync_api import expect

from tests.support.browser import PHONE, page_faults

PHYSICS_MARKS = """
import json
from apps.students.models import ReportCard
cards = ReportCard.objects.filter(grade=10, year={}, term="{}", kind="{}", marks__has_key="physics")
print(json.dumps(list(cards.values_list("school__name", "marks__physics"))))
"""


def physics_means(site, period):
    """Each school's mean as a page writes it, straight from the report cards."""
    marks = json.loads(site.python(PHYSICS_MARKS.format(*period.split(":"))))
    return {
        name: f"{mean(mark for school, mark in marks if school == name):.2f}".replace(".", ",") for name, _ in marks
    }


def test_from_the_home_page_to_a_paragraph_and_a_table(browser, embedded_site):
    page = browser.open(embedded_site, "department")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("navigation").get_by_role("link", name="So sánh các trường").click()
    page.get_by_label("Môn học").select_option(label="Vật lí")
    caption = page.get_by_role("heading", level=2, name="Vật lí · Khối 10").inner_text()
    assert page_faults(page) == []

    in_need = page.get_by_role("region", name="Cần hỗ trợ nhất")
    lowest = in_need.locator("li strong").all_inner_texts()
    means = physics_means(embedded_site, page.get_by_label("Kì điểm").input_value())
    assert sorted(means[name] for name in lowest) == sorted(means.values())[:3]

    in_need.get_by_text("Đoạn văn cho báo cáo").click()
    in_need.get_by_role("button", name="Sao chép đoạn văn").click()
    expect(in_need.get_by_role("button", name="Đã sao chép")).to_be_visible()
    paragraph = page.evaluate("navigator.clipboard.readText()")
    assert paragraph.startswith(caption)
    assert all(f"{name} (điểm trung bình {means[name]}," in paragraph for name in lowest)

    page.get_by_role("columnheader", name="Hạng").get_by_role("link").click()
    expect(page.get_by_role("rowheader").nth(1)).to_have_text(lowest[0])
    with page.expect_download() as download:
        page.get_by_role("link", name="Excel").click()
    with download.value.path().open("rb") as file:
        header, _province, *rows = load_workbook(file).worksheets[0].values
    assert [row[header.index("Trường")] for row in rows[:3]] == lowest

    page.emulate_media(media="print")
    expect(page.get_by_label("Môn học")).to_be_hidden()
    expect(in_need).to_be_visible()
    page.emulate_media(media="screen")

    # The report links to the figures, and its reader opens them on a phone.
    page.get_by_role("button", name="Sao chép liên kết").click()
    expect(page.get_by_role("button", name="Đã sao chép")).to_be_visible()
    reader = browser.open(embedded_site, "department", size=PHONE)
    reader.goto(page.evaluate("navigator.clipboard.readText()"))
    expect(reader.get_by_role("region", name="Cần hỗ trợ nhất").locator("li strong")).to_have_text(lowest)

    # Schools mark with different strictness, so the reader checks the same subject against an exam.
    reader.get_by_role("link", name="Đối chiếu với điểm thi").click()
    expect(reader.get_by_role("heading", level=2)).to_contain_text("Vật lí")
    for name in lowest:
        expect(reader.get_by_role("row", name=name)).to_contain_text(means[name])
    assert page_faults(reader) == []
