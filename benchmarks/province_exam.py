"""From an exam list to a comparison, beside pandas' bare load of the same file: python -m benchmarks.province_exam

It starts the embedded site, or with --full one on PostgreSQL and Celery, and goes through its pages over HTTP.
"""

import argparse
import io
import time
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import psutil

from benchmarks.imports import NAME_PARTS
from benchmarks.sites import cpu_seconds, empty_site, web_processes
from benchmarks.timing import duration, print_table
from tests.sheets.files import xlsx
from tests.support.sites import PASSWORD, Site
from tests.support.visitor import Visitor

SUBJECTS = ["Toán", "Ngữ văn", "Tiếng Anh", "Vật lí", "Hóa học", "Sinh học", "Lịch sử", "Địa lí", "GDKT&PL"]
PAGES = ["", "?subject=all", "heat-map/", "distribution/", "trends/", "report/", "data/"]
OPENINGS = 20
ADD_ADMIN = f"""
from django.contrib.auth.hashers import make_password
from apps.schools.models import Department, User
department = Department.objects.create(name="Sở")
User.objects.create(username="admin", role="department", department=department, password=make_password({PASSWORD!r}))
"""


def make_list(students: int, schools: int) -> bytes:
    """Each candidate sits math, literature and two other papers."""
    random = np.random.default_rng(0)
    school = np.sort(random.integers(schools, size=students))
    ability = random.normal(random.normal(6, 0.8, schools)[school], 1)
    marks = (4 * random.normal(ability[:, None], 1, (students, len(SUBJECTS))).clip(0, 10)).round() / 4
    marks[:, 2:][random.random(marks[:, 2:].shape).argsort() >= 2] = np.nan
    names = map(" ".join, zip(*(random.choice(part.split(), students) for part in NAME_PARTS), strict=True))
    rows = (
        [f"{at:08}", name, f"THPT Số {school[at]}", f"12A{at % 6 + 1}", round(12 * ability[at]) / 4]
        + [None if np.isnan(mark) else mark for mark in marks[at].tolist()]
        for at, name in enumerate(names)
    )
    return xlsx([["SBD", "Họ và tên", "Trường", "Lớp", "Điểm đầu vào", *SUBJECTS], *rows])


def compare(admin: Visitor, content: bytes) -> None:
    url = f"{admin.site.url}/compare/data/exams/"
    waiting = admin.session.post(url, files={"files": ("Thi thử.xlsx", content)}, allow_redirects=False)
    admin.open(waiting.headers["Location"]).wait().press("//button[@id='confirm']").wait()
    assert admin.path == "/compare/", admin.text


def time_list(admin: Visitor, content: bytes, students: int) -> Iterator[list[str]]:
    def site_cpu() -> float:
        """With that of the children that have ended, such as the one that reads the workbook."""
        tops = [psutil.Process(process.pid) for process in admin.site.processes.values()]
        return sum(sum(each.cpu_times()[:4]) for top in tops for each in (top, *top.children(recursive=True)))

    for name, work, cpu in [
        ("Upload, confirm and compare", partial(compare, admin, content), site_cpu),
        (
            "pandas.read_excel, by its default engine",
            partial(pd.read_excel, io.BytesIO(content), engine="openpyxl"),
            time.process_time,
        ),
        (
            "The same with engine='calamine'",
            partial(pd.read_excel, io.BytesIO(content), engine="calamine"),
            time.process_time,
        ),
    ]:
        started, cpu_before = time.perf_counter(), cpu()
        work()
        yield [name, duration(time.perf_counter() - started), duration(cpu() - cpu_before)]
    assert f"{students:,}".replace(",", ".") in admin.text


def time_pages(admin: Visitor, site: Site) -> Iterator[list[str]]:
    processes = web_processes(site)
    for page in PAGES:
        admin.open(f"/compare/{page}")
        before = cpu_seconds(processes)
        for _ in range(OPENINGS):
            admin.session.get(f"{site.url}/compare/{page}").raise_for_status()
        yield [f"/compare/{page}", duration((cpu_seconds(processes) - before) / OPENINGS)]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--students", type=int, default=100_000)
    parser.add_argument("--schools", type=int, default=500)
    parser.add_argument("--full", action="store_true")
    size = parser.parse_args()
    with empty_site(full=size.full) as site:
        site.start().python(ADD_ADMIN)
        content, admin = make_list(size.students, size.schools), Visitor(site, "admin")
        title = f"{size.students:,} students of {size.schools} new schools"
        print_table(title, ["Work", "By the clock", "Processor time"], time_list(admin, content, size.students))
        print_table("Its pages", ["Page", "Processor time of the web server"], time_pages(admin, site))


if __name__ == "__main__":
    main()
