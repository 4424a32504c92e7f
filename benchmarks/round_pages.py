"""The CPU time of a family's page and of a round's steps, for an admission list: python -m benchmarks.round_pages

Everyone has advice and wishes, and half of the families have reported marks and interests. Requests run in this
process, on SQLite, so the database's work is counted too. The sign-in page shows what any page costs.
"""

import argparse
import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.timing import best_seconds, duration, print_table
from config.environment import start_django
from tests.support.sites import Site

OPTIONS = 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[2_000, 20_000], help="students on the list")
    sizes = parser.parse_args().sizes
    with TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ.update(Site(Path(folder) / "site").environment)
        start_django()
        from django_scopes import scopes_disabled

        from apps.ops.server import migrate

        migrate()
        for size in sizes:
            with scopes_disabled():
                print_table(f"{size:,} students, {OPTIONS} options", ["Request", "CPU time"], measure(size))


def measure(size: int) -> Iterator[list[str]]:
    from django.conf import settings
    from django.core.handlers.wsgi import WSGIHandler
    from django.test import Client, RequestFactory
    from django_scopes import scope

    from apps.jobs.workers import run_next
    from apps.rounds.models import Round

    principal, staff, application = admit(size), Client(SERVER_NAME="127.0.0.1"), WSGIHandler()
    staff.force_login(principal, settings.AUTHENTICATION_BACKENDS[-1])

    def visit(url: str) -> None:
        """As a server does, without the test client's own work."""
        response = application(RequestFactory().get(url, SERVER_NAME="127.0.0.1").environ, lambda *_: None)
        assert response.status_code == 200, url
        response.close()

    def public_page(name: str, url: str) -> list[str]:
        return [name, duration(best_seconds(partial(visit, url), repeats=100))]

    def page(name: str, url: str) -> list[str]:
        assert staff.get(url).status_code == 200, url
        return [name, duration(best_seconds(partial(staff.get, url), budget=2))]

    def button(name: str, url: str, form: dict[str, Any] | None = None) -> list[str]:
        seconds, response = once(partial(staff.post, url, form))
        assert response.status_code == 302, url
        with scope():
            job_seconds, was_job = once(run_next)
        return [name, duration(seconds) + f", then a job of {duration(job_seconds)}" * bool(was_job)]

    group = admitted_group(principal).key
    yield button("Starting the round", "/rounds/new/", {"group": group, "kind": "classes", "years_ahead": 0})
    round = Round.objects.get(school=principal.school)
    answer(round, principal)
    home, reported = round.get_absolute_url(), round.entries.filter(student__family_reports__year=round.year)
    yield public_page("The sign-in page", "/sign-in/")
    for name, entries in (("advice", round.entries.exclude(pk__in=reported)), ("its report", reported)):
        yield public_page(f"A family's page, with {name}", f"/p/w/{entries.earliest('pk').token}/")
    for step in ("offer", "wishes", "seats"):
        yield page(f"The page `{step}`", f"{home}{step}/")
    yield page("300 slips", f"/advice/groups/{group}/slips/")
    yield page("Those who are worth a talk", f"{home}wishes/?show=against")
    yield page("200 wish forms", f"{home}wishes/print/")
    yield button("A run by score", f"{home}seats/", {"method": "priority"})
    yield page("The page `seats`, with a run", f"{home}seats/")
    yield page("A run's page", round.allocations.get().get_absolute_url())
    yield button("Using the run", f"/rounds/runs/{round.allocations.get().pk}/choose/")
    yield page("The page `decisions`", f"{home}decisions/")
    accept_all(round, principal)
    yield button("Splitting", f"{home}classes/split/")
    yield page("The page `classes`", f"{home}classes/")
    names = {f"name_{pk}": name for pk, name in round.options.values_list("sections", "sections__name")}
    yield button("Publishing", f"{home}classes/", names | {"publish": ""})
    yield page("The page `lists`", f"{home}lists/")
    yield page("Every class list, to print", f"{home}lists/print/")
    yield button("Exporting the lists", f"{home}lists/export/", {"place_full_name": 1, "place_class": 2})


def once(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def admitted_group(principal: Any) -> Any:
    from apps.students.classes.groups import Group

    return Group(principal.school.year + 1, 10, is_admission_list=True)


def admit(size: int) -> Any:
    """A new school with an advised admission list. Returns its principal."""
    from apps.electives.computing.batches import advise
    from apps.modeling.dataset.relative_periods import ENTRANCE_EXAM
    from apps.schools.models import Department
    from apps.students.models import Admission, AdmissionList, Student
    from tests.support.cast import add_user, give_marks

    random = Random(size)
    school = Department.objects.get_or_create(name="Sở")[0].schools.create(name=f"Trường {size}", level="upper")
    principal = add_user(f"principal{size}", "principal", school)
    students = [Student(school=school, gender=random.choice(Student.Gender.values)) for _ in range(size)]
    for number, student in enumerate(students):
        student.set_name(f"Học Sinh {number}")
    Student.objects.bulk_create(students)
    subjects = ("math", "literature", "foreign_language")
    marks = {student: {key: random.randrange(16, 40) / 4 for key in subjects} for student in students}
    admitted = AdmissionList.objects.create(school=school, year=school.year + 1)
    Admission.objects.bulk_create(
        Admission(school=school, admission_list=admitted, student=student, total=sum(marks[student].values()))
        for student in students
    )
    give_marks(marks, ENTRANCE_EXAM.period(admitted.year))
    advise(school, principal, admitted_group(principal))
    return principal


def answer(round: Any, principal: Any) -> None:
    from apps.rounds.guidance.family_reports import GRADE_9_SUBJECTS, save_report
    from apps.rounds.models import Entry, FamilyReport, StudyField
    from apps.rounds.stages import open_wishes
    from apps.rounds.wishes.answers import Answer, save_wishes
    from apps.students.subjects.catalogue import UPPER_SECONDARY_ELECTIVES

    random, entries = Random(0), list(round.entries.all())
    sizes = {"classes": len(entries) // (OPTIONS * 45) + 1, "least_size": 20, "greatest_size": 45}
    options = [
        round.options.create(
            school=round.school, name=f"TH{number + 1}", subjects=random.sample(UPPER_SECONDARY_ELECTIVES, 4), **sizes
        ).pk
        for number in range(OPTIONS)
    ]
    open_wishes(round, principal, None)
    save_wishes(round, [Answer(entry.pk, random.sample(options, 3)) for entry in entries], Entry.Source.FILE, principal)
    marks = {key: random.randrange(50, 100) / 10 for key in GRADE_9_SUBJECTS}
    save_report(
        entries[0], marks, ["math", "biology"], StudyField.objects.filter(school=round.school).earliest("pk").pk
    )
    report = FamilyReport.objects.filter(student=entries[0].student_id).values().get() | {"id": None}
    FamilyReport.objects.bulk_create(FamilyReport(**report | {"student_id": each.student_id}) for each in entries[2::2])


def accept_all(round: Any, principal: Any) -> None:
    from apps.rounds.roster import Roster
    from apps.rounds.seating.decisions import accept_suggestions, suggestions_for

    accept_suggestions(round, principal, {pk: each.pk for pk, each in suggestions_for(Roster(round)).items() if each})


if __name__ == "__main__":
    main()
