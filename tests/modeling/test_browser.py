import re

from playwright.sync_api import expect

from tests.support.browser import PHONE, page_faults


def test_a_teacher_marks_aptitudes_and_the_principal_trains_and_reads_the_tree(browser, embedded_site):
    teacher = browser.open(embedded_site, "teacher")
    teacher.goto("/models/aptitudes/")
    teacher.get_by_role("radio", name="Chưa rõ").first.check()
    expect(teacher.locator("#unsaved")).to_be_visible()
    teacher.fill("#add", "Cờ vua")
    teacher.get_by_role("button", name="Thêm cột").click()
    expect(teacher.get_by_role("columnheader", name="Cờ vua")).to_be_visible()
    expect(teacher.get_by_text("Đã lưu năng khiếu.")).to_be_visible()
    expect(teacher.get_by_role("radio", name="Chưa rõ").first).to_be_checked()
    assert page_faults(teacher) == []

    page = browser.open(embedded_site, "principal")
    page.goto("/models/aptitudes/")
    first_class = page.input_value("[name=class]")
    page.select_option("[name=class]", page.locator("[name=class] option:not(:checked)").first.get_attribute("value"))
    page.wait_for_url("**?class=*")
    page.go_back()
    page.wait_for_timeout(200)  # The browser restores old choices after the page has loaded.
    expect(page.locator("[name=class]")).to_have_value(first_class)

    page.goto("/models/train/")
    expect(page.locator("[name=learn_from]:checked").first).to_be_visible()
    page.get_by_text("Phương pháp và tùy chọn").click()
    expect(page.get_by_label("Dung sai")).to_be_hidden()
    page.get_by_label("Phương pháp gốc").check()
    expect(page.get_by_label("Dung sai")).to_be_hidden()  # its reduct is always exact
    assert page_faults(page) == []
    page.get_by_role("button", name="Dựng cây").click()

    expect(page.locator("#verdict")).to_contain_text("nếu chọn theo môn điểm cao nhất")
    page.wait_for_load_state()
    assert page_faults(page) == []
    nodes, root = page.locator("#tree .wide .node"), page.locator("#wide-node-0")
    root.focus()
    page.keyboard.press("ArrowLeft")
    expect(nodes).to_have_count(1)
    expect(root).to_be_focused()
    page.keyboard.press("ArrowRight")
    expect(root.locator("..").locator(".toggle")).to_have_attribute("aria-expanded", "true")
    answers = page.locator("#tree .wide [data-parent='0']")
    assert (shown := nodes.count()) == 1 + answers.count() > 2
    expect(root).to_be_focused()
    page.keyboard.press("ArrowDown")
    expect(answers.first.locator(".face")).to_be_focused()
    picture = page.locator("#tree .wide")
    width = picture.get_attribute("width")
    page.keyboard.press("+")
    assert int(picture.get_attribute("width")) > int(width)
    answers.locator(".toggle").first.click()
    expect(page).to_have_url(re.compile(r"open=0\.\d+$"))
    assert nodes.count() >= shown + 2
    with page.expect_download() as download:
        page.get_by_role("link", name="SVG").click()
    assert download.value.path().read_text(encoding="utf-8").count("data-node=") > nodes.count()  # folded branches too

    widest = page.locator(".rules li").first.inner_text()
    page.locator("#rules").get_by_role("link", name="2", exact=True).click()
    expect(page.locator(".rules li").first).not_to_have_text(widest, use_inner_text=True)
    page.get_by_label("Kết luận", exact=True).select_option("math")
    expect(page.locator(".rules .answer", has_not_text="Toán")).to_have_count(0)
    page.locator(".rules li a").first.click()
    expect(page.locator(".answer")).to_have_text("Toán")
    assert page_faults(page) == []
    page.set_viewport_size(PHONE)
    page.get_by_role("link", name="Xem trên cây").click()
    expect(page.locator("#tree .indented .leaf.lit")).to_be_visible()
    expect(page.locator("#tree .wide")).to_be_hidden()
