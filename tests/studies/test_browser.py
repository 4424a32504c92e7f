from playwright.sync_api import expect

from tests.studies.support import WORKED
from tests.support.browser import page_faults


def test_both_kinds_of_study(embedded_site, browser):
    page = browser.open(embedded_site, "department")
    page.goto("/studies/")
    page.set_input_files("#upload [type=file]", WORKED / "staff-planning-26.csv")
    page.check("[name=method][value=c45]")
    assert page_faults(page) == []
    page.click("#run")
    expect(page.locator("#rules")).to_contain_text("NN là Khong")
    for tab, shown in (("Các bước tính", "0,3032"), ("Tập rút gọn", "133 cặp mâu thuẫn"), ("Trường hợp mới", "NN")):
        assert page_faults(page) == []
        page.get_by_role("link", name=tab, exact=True).click()
        expect(page.locator("main")).to_contain_text(shown)
    page.get_by_label("NN", exact=True).select_option("Khong")
    page.get_by_role("button", name="Xem kết quả").click()
    expect(page.locator("#answer h2")).to_have_text("QD: No")
    assert page_faults(page) == []

    page = browser.open(embedded_site, "principal")
    page.goto("/studies/warnings/new/")
    for label, choice in (("Học sinh cần theo dõi", "Khối 10"), ("Môn học", "Vật lí")):
        field = page.get_by_label(label, exact=True)
        value = field.locator("option", has_text=choice).first.get_attribute("value")
        field.select_option(value)
        expect(page.locator(f"#choices:not(.htmx-settling) option[value='{value}'][selected]")).to_be_attached()
    page.get_by_label("Điểm đạt").fill("6,5")
    assert page_faults(page) == []
    page.click("#run")
    expect(page.locator("h1")).to_have_text("Khối 10: Vật lí dưới 6,5 (Học kì 2)")
    page.get_by_role("button", name="Chia sẻ trong trường").click()
    expect(page.get_by_role("button", name="Ngừng chia sẻ")).to_be_visible()
    expect(page.locator("#flagged tbody tr").first).to_contain_text("10A")
    assert page_faults(page) == []

    teacher = browser.open(embedded_site, "teacher")
    teacher.goto("/studies/warnings/")
    teacher.get_by_role("link", name="Khối 9: Toán dưới 5").click()
    expect(teacher.locator("#flagged tbody tr", has_text="9A1").first).to_contain_text("Toán")
