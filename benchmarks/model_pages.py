"""Training and the model's pages on 12,411 real students (saber-best), through the views, on SQLite."""

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from config.environment import start_django

TABLE = Path(__file__).parents[2] / "shared/data/tables/saber-best.csv"


def add_school(frame: pd.DataFrame) -> Any:
    """Returns the principal of a school with one class, whose students have the table's marks and labels."""
    from apps.schools.models import Department, Role, User
    from apps.students.marks import CardUpdate, write_marks
    from apps.students.models import Enrolment, Revision, SchoolClass, Student
    from apps.students.periods import Period
    from apps.students.subjects import add_subjects

    department = Department.objects.create(name="Department")
    school = department.schools.create(name="School", top_mark=100)
    marks, labels = frame.iloc[:, :-1].astype(float), frame.iloc[:, -1]
    add_subjects(school, marks.columns)
    school_class = SchoolClass.objects.create(school=school, year=school.year, grade=11, name="11A")
    students = Student.objects.bulk_create(
        Student(school=school, full_name=f"Student {number}", aptitude=label) for number, label in enumerate(labels)
    )
    Enrolment.objects.bulk_create(
        Enrolment(school=school, student=student, school_class=school_class, year=school.year) for student in students
    )
    cards = zip(students, marks.to_dict("records"), strict=True)
    updates = [CardUpdate(student.pk, Period(school.year, "1"), row) for student, row in cards]
    write_marks(Revision.objects.create(school=school), updates)
    return User.objects.create(username="principal", role=Role.PRINCIPAL, department=department, school=school)


def show(step: str, work: Callable[[], Any], repeats: int = 3) -> None:
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    print(f"| {step} | {min(seconds):.2f} |", flush=True)


def time_steps() -> None:
    from django.test import Client
    from django_scopes import scopes_disabled

    from apps.jobs.workers import run_next
    from apps.modeling.jobs import warm_up
    from apps.modeling.models import StoredModel

    with scopes_disabled():
        principal = add_school(pd.read_csv(TABLE))
    warm_up()
    client = Client(SERVER_NAME="127.0.0.1")
    client.force_login(principal, "apps.schools.backend.StaffBackend")

    def get(url: str) -> Callable[[], None]:
        def fetch() -> None:
            if (status := client.get(url).status_code) != 200:
                raise RuntimeError(f"{url} answered {status}")

        return fetch

    print("| Step | CPU seconds |\n|---|---|")
    show("Training page, with its count", get("/models/train/"))
    for method in ("auto", "founding"):
        client.post("/models/train/", {"method": method})
        show(f"`{method}`: train, test, and compare all six methods", run_next, repeats=1)
        with scopes_disabled():
            model = StoredModel.objects.filter(method=method).get()
        assert model.tree
        url = model.get_absolute_url()
        show(f"`{method}`: model's page, {len(model.tree.leaves):,} leaves", get(url))
        show(f"`{method}`: a rule's students", get(f"{url}nodes/{model.tree.leaves[-1]}/"))
        show(f"`{method}`: rules as Excel", get(f"{url}rules.xlsx"), repeats=1)


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ["NANGKHIEU_DATA"] = folder
        for name in ("DATABASE_URL", "REDIS_URL", "NANGKHIEU_URL"):
            os.environ.pop(name, None)
        start_django()
        from apps.site.server import migrate

        migrate()
        time_steps()


if __name__ == "__main__":
    main()
