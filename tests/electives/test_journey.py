"""From an empty site and a school's two files of several years to printed slips, on PostgreSQL and Celery."""

import json
import time
from collections import Counter
from pathlib import Path

import openpyxl
from playwright.sync_api import expect

from tests.sheets.files import xlsx
from tests.support.browser import PATIENCE_MS, page_faults

FILES = sorted((Path(__file__).parents[1] / "data/history").glob("*.xlsx"))
STUDENTS, TAKES, MOST_CLICKS = 280, 4, 10
TWO_SCHOOLS = """
from apps.schools.models import Department
from tests.support.cast import YEAR, add_user
department = Department.objects.create(name="Sở Giáo dục và Đào tạo")
for name in ("one", "two"):
    add_user(name, "principal", department.schools.create(name=f"THCS {name}", level="lower", year=YEAR))
"""
# As many combinations as a school has, with long names and a link for each family: the fullest that a slip gets.
A_ROUND = """
from itertools import combinations
from apps.demo.advice import TAUGHT_ELECTIVES
from apps.rounds.models import Option, Round
from apps.rounds.stages import open_wishes, start_round
from apps.schools.access import school_scope
from apps.schools.models import User
principal = User.objects.get(username="one")
with school_scope(principal.school_id):
    school = principal.school
    round = Round(school=school, year=school.year + 1, grade=10, years_ahead=1, kind="classes", name="Chọn tổ hợp")
    start_round(round, principal)
    for at, subjects in enumerate(list(combinations(TAUGHT_ELECTIVES, 4))[::-4][:8]):
        name = f"Tổ hợp khoa học số {at + 1}"
        round.options.create(school=school, name=name, subjects=subjects, classes=1, least_size=20, greatest_size=45)
    open_wishes(round, principal, None)
"""


def read_rows(file):
    return [list(row) for row in openpyxl.load_workbook(file, read_only=True).active.values]


def with_stricter_physics(file):
    header, *rows = read_rows(file)
    at = header.index("Lý")
    for row in rows:
        row[at] = round(row[at] - 0.5, 1) if isinstance(row[at], int | float) else row[at]
    return {"name": file.name, "mimeType": "application/octet-stream", "buffer": xlsx([header, *rows])}


def reach_slips(page, files):
    """Takes every default. Returns each click, with the seconds until the next was possible."""
    clicks, main = {}, page.locator("main")

    def click(name, act, then):
        started = time.perf_counter()
        act()
        expect(main.locator(then).first).to_be_attached(timeout=3 * PATIENCE_MS)
        clicks[name] = round(time.perf_counter() - started, 1)

    click("upload marks", main.locator("#next-step").click, "[name=files]")
    click("choose the files", lambda: page.set_input_files("[name=files]", files), "#questions")
    click("continue", main.get_by_role("button", name="Tiếp tục").click, "#confirm:enabled")
    click("import", main.locator("#confirm").click, "#outcome")
    click("next step", main.get_by_role("link", name="Việc tiếp theo").click, "#next-step")
    click("advise", main.locator("#next-step button").click, "#tally")
    click("accept", main.locator("[name=up_to]").click, ".slip")
    clicks["confirm accepting"] = 0
    page.evaluate("() => { window.print = () => (document.body.dataset.printed = 'yes') }")
    click("print", main.locator("[data-print]").click, "xpath=ancestor::body[@data-printed]")
    return clicks


def read_slips(page):
    """Each slip's student, advised electives, and order of all electives."""
    return page.locator(".slip").evaluate_all("""slips => slips.map(slip => [
        slip.querySelector(".lead").parentNode.textContent,
        [...slip.querySelectorAll(".chips span")].map(each => each.textContent),
        [...slip.querySelectorAll(".outlooks .name")].map(each => each.firstChild.textContent.trim()),
    ])""")


def test_two_files_of_history_lead_to_printed_slips(browser, make_site, postgres, redis_server, record_property):
    site = make_site(DATABASE_URL=postgres.url(postgres.create_database()), REDIS_URL=redis_server.url).start()
    site.python(TWO_SCHOOLS)
    page = browser.open(site, "one")
    clicks, slips = reach_slips(page, FILES), read_slips(page)
    advised = Counter(name for _student, names, _order in slips for name in names)
    record_property("journey", json.dumps({"seconds by click": clicks, "advised": advised}, ensure_ascii=False))
    assert len(clicks) <= MOST_CLICKS
    assert [len(names) for _student, names, _order in slips] == [TAKES] * STUDENTS
    assert STUDENTS / 4 < min(advised.values()) <= max(advised.values()) < 3 * STUDENTS / 4
    expect(page.locator(".slip .signer")).to_have_count(STUDENTS)
    page.emulate_media(media="print")
    expect(page.locator("main .notice:visible")).to_have_count(0)
    page.emulate_media(media="null")
    site.python(A_ROUND)
    page.reload()
    expect(page.locator(".slip-round .qr")).to_have_count(STUDENTS)
    assert page.pdf(format="A4").count(b"/Type /Page\n") == STUDENTS

    page.locator(".back a").click()
    page.locator("#results tbody a").first.click()
    expect(page.locator(".counted-rule").first).to_contain_text("học sinh khóa trước")
    assert page_faults(page) == []

    stricter = browser.open(site, "two")
    reach_slips(stricter, [with_stricter_physics(file) for file in FILES])
    assert read_slips(stricter) == slips
