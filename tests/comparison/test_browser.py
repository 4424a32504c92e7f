from playwright.sync_api import expect

from tests.support.browser import page_faults


def test_a_department_compares_its_schools(embedded_site, browser):
    page = browser.open(embedded_site, "department", language="en")
    page.get_by_role("navigation", name="Menu").get_by_role("link", name="Compare schools").click()
    page.select_option("#subject", label="Physics")
    expect(page.locator("#results h2")).to_contain_text("Physics · Grade 10")
    names = page.locator(".listing tbody label")
    lowest = names.all_inner_texts()[-3:]
    for name, ticked in zip([*lowest, lowest[2]], (1, 2, 3, 2), strict=True):
        names.filter(has_text=name).click()
        expect(page.locator("#results:not(.htmx-settling) .listing input[checked]")).to_have_count(ticked)
    page.locator(".tabs").get_by_role("link", name="Side by side").click()
    page.get_by_label("Physics").and_(page.locator("input")).click()
    expect(page.locator(".listing")).to_have_count(2)
    shown = page.locator(".listing").first.inner_text()
    assert lowest[0] in shown and lowest[1] in shown and lowest[2] not in shown
    page.goto(page.input_value("#link"))
    assert page.locator(".listing").first.inner_text() == shown

    for tab in ("Heat map", "Distribution", "Over the years", "Report against exam"):
        page.locator(".tabs").get_by_role("link", name=tab).click()
        expect(page.locator(".listing h3")).to_have_text(tab)
        assert page_faults(page) == []
    page.select_option("#type", "specialised")
    expect(names).to_have_count(1)
    page.go_back()
    expect(page.locator("#type")).not_to_have_value("specialised")


def test_a_principal_adopts_the_departments_forecasts(embedded_site, browser):
    page = browser.open(embedded_site, "department", language="en")
    page.goto("/compare/models/")
    page.get_by_role("link", name="Make forecasts for schools").click()
    page.get_by_label("Students to advise").select_option(label="Grade 8")
    page.get_by_role("button", name="Make forecasts for schools").click()
    page.get_by_role("button", name="Offer it to schools").click()
    expect(page.get_by_text("Offered to schools")).to_be_visible()

    page = browser.open(embedded_site, "principal", language="en")
    page.goto("/compare/own-school/")
    expect(page.locator(".listing").first).to_contain_text("Whole province")
    assert "Sao Khuê" not in page.content() and page_faults(page) == []
    page.get_by_role("link", name="Grade 8", exact=True).click()
    page.get_by_role("button", name="Adopt for my school").click()
    expect(page.get_by_text("can use the department's forecasts")).to_be_visible()
