"""Importing a gradebook, beside pandas' bare load of the same file: python -m benchmarks.imports

It starts the product as the tests do, with PostgreSQL, Redis and Celery, and goes through its pages over HTTP.
"""

import io
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import pandas as pd
from openpyxl import Workbook

from apps.imports.gradebook.workbook import read_gradebook
from apps.sheets import read_sheets
from benchmarks.sites import empty_site
from benchmarks.timing import best_seconds, duration, print_table
from tests.support.sites import PASSWORD, Site
from tests.support.visitor import Visitor

SUBJECTS = "Toán,Văn,Anh,Lí,Hóa,Sinh,Sử,Địa,GDCD,Tin,C.nghệ,GDQP,Nhạc,Mĩ thuật"
NAME_PARTS = ("Nguyễn Trần Lê Phạm Hoàng Vũ Đỗ", "Văn Thị Minh Ngọc Gia Đức Bảo", "An Bình Châu Dũng Hà Khoa Yến Đạt")
STUDENTS = 20_000
CLASS_SIZE = 45
wall_seconds = partial(best_seconds, repeats=3, clock=time.perf_counter)

# Each import goes into an empty school of its own.
SCHOOLS = [f"school{number}" for number in range(20)]
ADD_SCHOOLS = f"""
from django.contrib.auth.hashers import make_password
from apps.schools.models import Department, User
department, password = Department.objects.create(name="Sở"), make_password({PASSWORD!r})
for name in {SCHOOLS}:
    school = department.schools.create(name=name, year=2026)
    User.objects.create(username=name, role="principal", school=school, department=department, password=password)
"""
PEAK_MEMORY = """
import pathlib, resource, sys
from apps.imports.gradebook.workbook import read_gradebook
from apps.sheets import read_sheets
read_gradebook(read_sheets(pathlib.Path(sys.argv[1]).read_bytes()))
# The parent's own peak is read from /proc, since getrusage would count what it inherited.
own = int(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
print(max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) // 1024)
"""


@cache
def make_gradebook(students: int) -> bytes:
    chance = random.Random(students)
    subjects = SUBJECTS.split(",")
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(["BẢNG TỔNG HỢP KẾT QUẢ HỌC KỲ 1, NĂM HỌC 2026-2027"])
    sheet.append(["Mã học sinh", "Họ và tên", "Lớp", *subjects])
    for number in range(students):
        name = " ".join(chance.choice(part.split()) for part in NAME_PARTS)
        marks = [chance.randint(30, 100) / 10 for _ in subjects]
        sheet.append([f"HS{number:06}", name, f"10A{number // CLASS_SIZE + 1}", *marks])
    book.save(file := io.BytesIO())
    return file.getvalue()


def load_with_pandas(students: int) -> float:
    data = make_gradebook(students)
    return wall_seconds(lambda: pd.read_excel(io.BytesIO(data), engine="openpyxl", header=1))


def understand(students: int) -> float:
    data = make_gradebook(students)
    return wall_seconds(lambda: read_gradebook(read_sheets(data)))


def peak_megabytes(students: int, folder: Path) -> int:
    (file := folder / "marks.xlsx").write_bytes(make_gradebook(students))
    return int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, file]))


@contextmanager
def running_site(*, full: bool) -> Iterator[Site]:
    with empty_site(full=full) as site:
        site.start().python(ADD_SCHOOLS)
        import_through_pages(site, CLASS_SIZE)  # Waits for the workers, and fills the server's caches.
        yield site


def import_through_pages(site: Site, students: int) -> tuple[float, float]:
    """Into a new school: the seconds from sending the file to its preview, and to the stored marks."""
    data = make_gradebook(students)
    principal = Visitor(site, SCHOOLS.pop())
    start = time.perf_counter()
    principal.upload(data, "marks.xlsx")
    previewed = time.perf_counter()
    principal.press("//button[@id='confirm']").wait()
    stored = time.perf_counter()
    assert not principal.has_failed and str(students * len(SUBJECTS.split(","))) in re.sub(r"[.,]", "", principal.text)
    return previewed - start, stored - start


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with running_site(full=False) as site:
            embedded_class = min(import_through_pages(site, CLASS_SIZE)[0] for _ in range(3))
        with running_site(full=True) as site:
            full_class = min(import_through_pages(site, CLASS_SIZE)[0] for _ in range(3))
            sizes = (STUDENTS // 2, STUDENTS, STUDENTS * 5)
            whole_way = {size: import_through_pages(site, size)[1] for size in sizes}
            bare = {size: load_with_pandas(size) for size in sizes}

        def measure(size: int) -> list[str]:
            reading = understand(size)
            return [
                f"{size:,}",
                duration(bare[size]),
                f"{duration(reading)} ({bare[size] / reading:.1f}× as fast)",
                f"{peak_megabytes(size, folder)} MB",
                f"{duration(whole_way[size])} ({whole_way[size] / bare[size]:.2f}× the bare load)",
            ]

        header = ["Students", "pandas.read_excel", "Read and understood", "Peak memory", "Upload to PostgreSQL"]
        print_table("Importing 14 subjects from .xlsx (wall time)", header, map(measure, sizes))
        rows = [("Embedded", duration(embedded_class)), ("PostgreSQL and Celery", duration(full_class))]
        print_table(f"From the upload of {CLASS_SIZE} students to their preview", ["Mode", "Time"], rows)


if __name__ == "__main__":
    main()
