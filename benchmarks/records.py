"""The pages about students, the school's year and privacy, through HTTP on the embedded site."""

import re
import tempfile
import time
from pathlib import Path

from benchmarks.timing import best_seconds, duration, print_table
from tests.support.sites import PASSWORD, Site

SIZES = (2_000, 20_000)
FILL = """
import datetime, random
from django.contrib.auth.hashers import make_password
from apps.messages import Message
from apps.schools.audit import log_each
from apps.schools.models import Department, User
from apps.site.demo.names import invent_name
from apps.students.catalogue import SUBJECTS
from apps.students.marks import CardUpdate, write_marks
from apps.students.models import *
from apps.students.subjects import add_subjects

size, dice, subjects = {size}, random.Random(0), list(SUBJECTS)[:14]
department = Department.objects.create(name="Sở")
school = department.schools.create(name="Trường", year=2026)
user = User.objects.create(username="principal", role="principal", school=school, department=department,
                           password=make_password({password!r}))
classes = SchoolClass.objects.bulk_create(
    SchoolClass(school=school, year=2026, grade=10 + n % 3, name=f"{{10 + n % 3}}A{{n}}") for n in range(size // 40))
days = [datetime.date(2009, 1, 1) + datetime.timedelta(n % 999) for n in range(size)]
students = [Student(school=school, code=f"HS{{n:06}}", birth_date=day) for n, day in enumerate(days)]
for student in students:
    student.set_name(invent_name(dice, dice.choice(["female", "male"])))
Student.objects.bulk_create(students)
Enrolment.objects.bulk_create(
    Enrolment(school=school, student=student, year=2026, school_class=classes[n % len(classes)])
    for n, student in enumerate(students))
admitted = Student.objects.bulk_create(
    Student(school=school, full_name=s.full_name, search_name=s.search_name, birth_date=s.birth_date)
    for n, s in enumerate(students) if n % len(classes) % 3 == 0)
admission_list = AdmissionList.objects.create(school=school, year=2026)
Admission.objects.bulk_create(Admission(school=school, student=s, admission_list=admission_list) for s in admitted)
add_subjects(school, subjects)
write_marks(Revision.objects.create(school=school), [
    CardUpdate(s.pk, Period(2026, term), {{key: dice.randrange(101) / 10 for key in subjects}})
    for s in students for term in "12"])
log_each(school, user, "edit", [(s.pk, Message("Gave the student their code.")) for s in students])
print(students[1].full_name.encode().hex())
"""
PAGES = {
    "List": "/students/",
    "Search": "/students/?q=nguyen an",
    "Excel list": "/students/export/",
    "A student": "/students/1/",
    "Duplicates": "/students/duplicates/",
    "Admitted students' matches": "/students/admitted/1/codes/",
    "New year's choices": "/school/new-year/",
    "Audit log": "/privacy/",
}


def measure(size: int, folder: Path) -> dict[str, float]:
    site = Site(folder / str(size))
    try:
        site.start()
        name = bytes.fromhex(site.python(FILL.format(size=size, password=PASSWORD))).decode()
        session = site.session("principal")
        seconds = {
            title: best_seconds(
                lambda url=site.url + path: session.get(url).raise_for_status(), clock=time.perf_counter
            )
            for title, path in PAGES.items()
        }
        codes = PAGES["Admitted students' matches"]
        matches = dict(re.findall(r'name="(same-\d+)" value="(\d+)" checked', session.get(site.url + codes).text))
        for title, path, form in [
            ("Link a page of them (up to 1,000)", codes, matches),
            ("Start the new year", "/school/new-year/", {"step": "start", "year": 2027}),
            ("Erase a student", "/students/2/erase/", {"name": name}),
        ]:
            start = time.perf_counter()
            assert form and session.post(site.url + path, form, allow_redirects=False).status_code == 302
            seconds[title] = time.perf_counter() - start
        return seconds
    finally:
        site.stop()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        runs = [measure(size, Path(folder)) for size in SIZES]
    rows = ([title, *(duration(run[title]) for run in runs)] for title in runs[0])
    print_table("Students and privacy, wall time", ["Request", *(f"{size:,} students" for size in SIZES)], rows)


if __name__ == "__main__":
    main()
