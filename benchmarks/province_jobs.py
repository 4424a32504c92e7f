"""A province's jobs on Celery: pooled training and many schools' advice at once, while a teacher works."""

import time
from statistics import median

import psutil

from apps.comparison.jobs import pool
from apps.comparison.models import PooledModel
from apps.electives.jobs import advise_group
from apps.jobs.models import Job, WorkerSighting
from apps.jobs.queueing import start_job
from apps.schools.models import Role, User
from apps.students.classes.groups import Group
from apps.students.models import Assignment, SchoolClass
from benchmarks.province_data import NOW, Province
from benchmarks.timing import duration, print_table
from tests.support.services import wait_until
from tests.support.sites import PASSWORD, Site
from tests.support.visitor import Visitor

ADVISED_SCHOOLS = 6
MOST_SECONDS = 600


def time_jobs(province: Province, site: Site) -> None:
    site.start()
    teacher = Teacher(province, site)
    wait_until(lambda: WorkerSighting.objects.count() == 2, "the workers", seconds=600)
    idle = median(teacher.preview() for _ in range(5))
    workers = psutil.Process(site.processes["long"].pid).children()
    memory_before = most_memory = max(worker.memory_info().rss for worker in workers)

    started = time.perf_counter()
    pooling = start_job(pool, province.admin, back_url="/", grade=10)
    for number in range(ADVISED_SCHOOLS):
        principal = User.objects.get(username=f"principal{number}")
        start_job(advise_group, principal, back_url="/", group=Group(NOW, 10).key, grade=11)
    busy, at_once, pooled_after = [], 0, 0.0
    while active := dict(Job.objects.filter(state__in=Job.ACTIVE).values_list("pk", "state")):
        assert time.perf_counter() - started < MOST_SECONDS, site.log.read_text()
        at_once = max(at_once, list(active.values()).count(Job.State.RUNNING))
        most_memory = max(most_memory, *(worker.memory_info().rss for worker in workers))
        busy.append(teacher.preview())
        if pooling.pk in active:
            pooled_after = time.perf_counter() - started
        time.sleep(1)
    assert not Job.objects.exclude(state=Job.State.DONE).exists(), site.log.read_text()

    pooled = PooledModel.objects.get()
    rows = [
        (f"A pooled outlook from {pooled.students:,} students of {pooled.schools} schools", duration(pooled_after)),
        ("Most growth of a worker's memory", f"{(most_memory - memory_before) / 2**20:.0f} MB"),
        (f"Most jobs running at once, of {1 + ADVISED_SCHOOLS} on {len(workers)} worker processes", at_once),
        ("A teacher's upload and preview, with no job running (median)", duration(idle)),
        ("The same while those jobs run (median; slowest)", f"{duration(median(busy))}; {duration(max(busy))}"),
    ]
    print_table("Jobs on Celery", ["Measure", "Figure"], rows)


class Teacher:
    """The homeroom teacher of the first school's 10A1, over HTTP."""

    def __init__(self, province: Province, site: Site) -> None:
        school = province.schools[0]
        user = User(username="teacher", role=Role.TEACHER, school=school, department=province.department)
        user.set_password(PASSWORD)
        user.save()
        homeroom = SchoolClass.objects.get(school=school, year=NOW, name="10A1")
        Assignment.objects.create(school=school, teacher=user, school_class=homeroom)
        students = homeroom.enrolments.values_list("student__code", "student__full_name")
        lines = [f"Bảng điểm tổng kết lớp 10A1 học kỳ 1 năm học {NOW}-{NOW + 1}", "Mã học sinh,Họ và tên,Toán"]
        self.file = "\n".join([*lines, *(f"{code},{name},7.5" for code, name in students)]).encode()
        self.visitor = Visitor(site, "teacher")

    def preview(self) -> float:
        started = time.perf_counter()
        assert self.visitor.upload(self.file).page.xpath("//button[@id='confirm']"), self.visitor.text
        return time.perf_counter() - started
