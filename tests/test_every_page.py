import pytest

from tests.support.browser import LOAD_AXE, page_faults
from tests.support.visitor import Visitor


@pytest.mark.parametrize(("account", "least_pages"), [("teacher", 15), ("principal", 50), ("department", 15)])
def test_every_linked_page_opens_is_accessible_and_fits_a_phone(embedded_site, browser, account, least_pages):
    addresses = Visitor(embedded_site, account).crawl()
    assert len(addresses) >= least_pages
    page, faults = browser.open(embedded_site, account), {}
    for address in addresses:
        page.goto(address)
        faults[address] = page_faults(page) + ["a link to nowhere"] * page.locator("a[href='']").count()
    assert {address: found for address, found in faults.items() if found} == {}


def test_the_audit_finds_what_is_wrong_with_a_page(browser):
    page = browser.chromium.new_page()
    page.set_content('<html lang="vi"><title>Trang</title><p style="color: #ddd; width: 500px">Chữ nhạt</p><input>')
    page.evaluate(LOAD_AXE)
    assert [fault.split(":")[0] for fault in page_faults(page)] == ["color-contrast", "label", "wider than a phone"]
