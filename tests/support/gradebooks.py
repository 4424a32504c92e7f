"""Invented grade sheets that say all that the import needs to know."""

import random

from apps.core.periods import year_label
from apps.schools.years import year_of_today

SUBJECTS = ["Toán", "Văn", "Anh", "Tin", "KHTN"]


def grade_sheet(students, class_name="8N", seed=0):
    """One class of new students as CSV, with aptitudes that mostly follow their marks."""
    chance = random.Random(seed)
    lines = [
        f"Bảng điểm tổng kết học kỳ 1 năm học {year_label(year_of_today())}",
        ",".join(["Mã học sinh", "Họ và tên", "Lớp", *SUBJECTS, "NangKhieu"]),
    ]
    for number in range(students):
        marks = [chance.randint(30, 100) / 10 for _ in SUBJECTS]
        aptitude = max(SUBJECTS, key=lambda subject: chance.gauss(marks[SUBJECTS.index(subject)], 1.5))
        name = f"{chance.choice(['Lê', 'Vũ', 'Đỗ'])} Thử Nghiệm {chance.choice(['An', 'Bình', 'Châu', 'Đạt'])}"
        lines.append(",".join([f"{class_name}-{number}", name, class_name, *map(str, marks), aptitude]))
    return "\n".join(lines).encode()
