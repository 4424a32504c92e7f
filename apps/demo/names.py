"""Invented Vietnamese names."""

from random import Random

FAMILY_NAMES = {
    "Nguyễn": 32, "Trần": 11, "Lê": 9, "Phạm": 7, "Hoàng": 4, "Huỳnh": 2, "Phan": 4, "Vũ": 3, "Võ": 3, "Đặng": 2,
    "Bùi": 2, "Đỗ": 2, "Hồ": 2, "Ngô": 2, "Dương": 1, "Lý": 1, "Đinh": 1, "Trịnh": 1, "Mai": 1, "Lâm": 1,
}  # fmt: skip
MIDDLE_NAMES = {
    "female": "Thị Ngọc Thu Thanh Phương Bảo Khánh Minh Mỹ Hồng Kim Thùy Gia Hoài Diệu Yến",
    "male": "Văn Minh Đức Quốc Hữu Gia Hoàng Thanh Tuấn Quang Xuân Đình Anh Nhật Công Tiến",
}
GIVEN_NAMES = {
    "female": "An Anh Ánh Châu Chi Diệp Dung Duyên Giang Hà Hân Hạnh Hiền Hoa Huyền Hương Lan Linh Ly Mai My Nga Ngân "
    "Nhi Nhung Oanh Phương Quyên Quỳnh Tâm Thảo Thư Trang Trâm Trúc Uyên Vân Vy Xuân Yến",
    "male": "An Ân Bách Bảo Bình Cường Dũng Duy Dương Đạt Đăng Hải Hiếu Huy Hùng Hưng Khang Khoa Khôi Kiên Lâm Long "
    "Lộc Nam Nghĩa Nguyên Phát Phong Phúc Quân Sơn Tài Thành Thắng Thịnh Toàn Trí Trung Tùng Việt",
}


def invent_name(random: Random, gender: str) -> str:
    [family] = random.choices(list(FAMILY_NAMES), list(FAMILY_NAMES.values()))
    given = random.choice(GIVEN_NAMES[gender].split())
    middle = random.choice([name for name in MIDDLE_NAMES[gender].split() if name != given])
    return f"{family} {middle} {given}"
