import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.support.browser import page_faults


@pytest.mark.slow
def test_the_demo_prints_a_password_that_opens_its_four_accounts(make_site, demo_folder, browser):
    site = make_site(DATABASE_URL="postgresql://nobody@127.0.0.1:1/a-real-installation")
    shutil.copytree(demo_folder, site.folder / "demo")
    site.start("demo", "--no-browser")
    [password] = re.findall(r"Password: (\S+)", site.log.read_text())
    for account in ("teacher", "principal", "principal2", "department"):
        page = browser.open(site, account, password=password)
        expect(page.get_by_role("button", name="Đăng xuất")).to_be_visible()
        assert page_faults(page) == []


@pytest.mark.slow
def test_a_failed_request_tells_the_user_and_keeps_what_they_typed(either_site, browser):
    page = browser.open(either_site, "department")
    page.goto("/schools/")
    page.fill("#q", "doi thong")
    expect(page.locator("#results tbody tr")).to_have_count(1)

    page.context.clear_cookies(name="sessionid")
    page.fill("#q", "tre nga")
    expect(page.locator("#toast")).to_contain_text("Phiên đăng nhập đã hết", use_inner_text=True)
    either_site.kill("web")
    page.fill("#q", "suoi mo")
    expect(page.locator("#toast")).to_contain_text("Không kết nối được", use_inner_text=True)
    expect(page.locator("#q")).to_have_value("suoi mo")
