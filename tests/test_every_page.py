import pytest

from tests.support.browser import page_faults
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
