"""The IT teacher of a school with no department around it sets up an empty site, in Vietnamese, on a phone."""

from playwright.sync_api import expect

from tests.support.browser import PHONE, page_faults

SCHOOL = "Trường THPT Hoa Ban"
PASSWORD = "hoa-phuong-do-77"


def arrive(page, heading):
    expect(page.get_by_role("heading", level=1)).to_contain_text(heading)
    assert page_faults(page) == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def type_person(page, full_name, username):
    page.get_by_label("Họ và tên").fill(full_name)
    page.get_by_label("Tên đăng nhập").fill(username)


def type_new_password(page):
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)


def invite(page, full_name, username):
    """Returns the link to hand over."""
    type_person(page, full_name, username)
    press(page, "Tạo liên kết")
    arrive(page, f"Liên kết cho {full_name}")
    return shown_link(page)


def shown_link(page):
    return page.get_by_label("Gửi liên kết này").input_value()


def accept(browser, site, link, full_name):
    page = browser.open(site, size=PHONE)
    page.goto(link)
    arrive(page, "Đặt mật khẩu")
    type_new_password(page)
    press(page, "Lưu và đăng nhập")
    arrive(page, f"Xin chào {full_name}")
    return page


def test_from_an_empty_site_to_teachers_who_see_their_classes(browser, make_site):
    site = make_site().start()
    admin = browser.open(site, size=PHONE)
    arrive(admin, "Thiết lập hệ thống")
    admin.get_by_label("Một trường THPT").check()
    admin.get_by_label("Tên trường").fill(SCHOOL)
    type_person(admin, "Lò Văn Tin", "tin.lv")
    type_new_password(admin)
    press(admin, "Tạo tài khoản")
    arrive(admin, "Mời hiệu trưởng")
    link = invite(admin, "Hà Thị Mai", "mai.ht")
    follow(admin, "Trang chủ")
    expect(admin.get_by_text("Phần việc của thầy cô đã xong")).to_be_visible()

    principal = accept(browser, site, link, "Hà Thị Mai")
    expect(principal.get_by_text("Thay đổi gần đây")).to_have_count(0)
    follow(principal, "Cán bộ, giáo viên")
    arrive(principal, "Cán bộ, giáo viên")
    follow(principal, "Mời thành viên")
    link = invite(principal, "Vi Văn Toán", "toan.vv")
    follow(principal, "Phân công lớp")
    arrive(principal, "Vi Văn Toán")
    principal.go_back()
    assert shown_link(principal) == link
    follow(principal, "Phân công lớp")
    principal.get_by_label("Tên các lớp").fill("10A1, 10A2, 11A1")
    press(principal, "Thêm lớp")
    principal.get_by_role("group", name="Chủ nhiệm").get_by_label("10A1").check()
    arrive(principal, "Vi Văn Toán")
    principal.get_by_role("combobox", name="Môn học").select_option(label="Toán")
    for name in ("10A1", "10A2"):
        principal.get_by_role("group", name="Môn học").get_by_label(name).check()
    press(principal, "Lưu")
    arrive(principal, "Phân công giảng dạy")
    expect(principal.get_by_role("row", name="Vi Văn Toán")).to_contain_text("Chủ nhiệm: 10A1 Toán: 10A1, 10A2")

    follow(principal, "Mời thành viên")
    principal.get_by_label("Ban giám hiệu", exact=True).check()
    deputy = accept(browser, site, invite(principal, "Cầm Thị Phó", "pho.ct"), "Cầm Thị Phó")
    expect(deputy.locator(".page-head")).to_contain_text(f"Ban giám hiệu · {SCHOOL}")
    teacher = accept(browser, site, link, "Vi Văn Toán")
    expect(teacher.get_by_role("rowheader")).to_have_text(["10A1 Chủ nhiệm", "10A2"])

    # The principal forgets her password. The IT teacher helps, her deputy approves, and her home page says so.
    admin.get_by_role("link", name="Các trường").first.click()
    follow(admin, SCHOOL)
    arrive(admin, SCHOOL)
    follow(admin, "Hà Thị Mai")
    arrive(admin, "Hà Thị Mai")
    press(admin, "Tạo liên kết mới")
    link = shown_link(admin)
    deputy.reload()
    press(deputy, "Đồng ý")
    expect(deputy.get_by_text("Liên kết đã dùng được.")).to_be_visible()
    principal = accept(browser, site, link, "Hà Thị Mai")
    expect(principal.get_by_text("Lò Văn Tin (tin.lv, Quản trị viên): Đã tạo liên kết")).to_be_visible()
