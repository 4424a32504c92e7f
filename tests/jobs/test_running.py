import json
from datetime import timedelta

import psycopg
import pytest
from django.db import OperationalError, connection
from django.urls import reverse
from django.utils import timezone

from apps.core.messages import BadInput, Message
from apps.jobs import queueing
from apps.jobs.models import Job, Lane, WorkerSighting
from apps.jobs.running import Withdrawn, claim, run_job
from apps.jobs.sweeping import give_up_without_workers, sweep
from apps.jobs.workers import run_next
from apps.students.models import SchoolClass, Student
from tests.jobs.kinds import start
from tests.support.cast import add_class


def add_a_class(run):
    with run.finishing():
        add_class(run.school, "New", 9)
        run.result_url = "/result/"


def classes_added():
    return SchoolClass.objects.filter(name="New").count()


def state_of(job):
    job.refresh_from_db()
    return job.state


def expire_leases():
    Job.objects.update(lease_until=timezone.now() - timedelta(seconds=1))


def test_a_job_delivered_twice_runs_once_and_its_page_leads_to_the_result(cast, sign_in):
    job = start(cast.principal, add_a_class)
    run_job(job.pk)
    run_job(job.pk)
    assert classes_added() == 1
    assert sign_in(cast.principal).get(job.get_absolute_url()).url == "/result/"


def test_pressing_twice_starts_one_job(cast):
    assert start(cast.principal, number=1) == start(cast.principal, number=1) != start(cast.principal, number=2)


def test_a_job_sees_only_its_school(cast, run_jobs):
    seen = []
    start(cast.other_principal, lambda run: seen.extend(Student.objects.all()))
    run_jobs()
    assert seen == [cast.other_student]


@pytest.mark.parametrize(
    ("error", "state", "shown"),
    [(BadInput("Cell {cell} is bad.", cell="D4"), "failed", "Cell D4 is bad."), (KeyError(), "errored", "went wrong")],
)
def test_a_job_that_raises_stores_nothing_and_only_a_fault_is_retried(cast, sign_in, run_jobs, error, state, shown):
    errors = [error]

    def fail_once(run):
        with run.finishing():
            add_class(run.school, "New", 9)
            if errors:
                raise errors.pop()

    job, client = start(cast.principal, fail_once), sign_in(cast.principal)
    run_jobs()
    assert (state_of(job), classes_added()) == (state, 0)
    page = client.get(job.get_absolute_url(), headers={"HX-Request": "true", "HX-Target": "progress"}).text
    assert (shown in page, "Try again" in page) == (True, state == "errored")
    poll = {"HX-Request": "true", "HX-Current-URL": f"http://testserver{job.get_absolute_url()}"}
    assert client.get(job.get_absolute_url(), headers=poll).headers["HX-Refresh"] == "true"
    assert "This was not done" in client.get(job.get_absolute_url()).text, "its heading said that it was running"
    client.post(reverse("jobs:retry", args=[job.pk]))
    run_jobs()
    assert (state_of(job), classes_added()) == (("done", 1) if state == "errored" else ("failed", 0))


def test_a_cancelled_job_stops_at_its_next_report(cast, run_jobs):
    reached = []

    def work(run):
        queueing.cancel(run.job)
        run.report(0.5, Message("Working…"))
        reached.append("the end")

    job = start(cast.principal, work)
    run_jobs()
    assert (state_of(job), reached) == ("cancelled", [])


def test_a_worker_that_lost_its_lease_cannot_store_a_result(cast):
    job = start(cast.principal)
    first = claim(job.pk)
    expire_leases()
    sweep()
    second = claim(job.pk)
    with pytest.raises(Withdrawn):
        add_a_class(first)
    add_a_class(second)
    assert classes_added() == 1


def test_a_job_that_keeps_killing_its_worker_is_given_up(cast, settings):
    job = start(cast.principal)
    for _ in range(settings.JOB_MAX_ATTEMPTS):
        assert claim(job.pk)
        expire_leases()
        sweep()
    assert state_of(job) == "errored"


@pytest.mark.parametrize(("worker_is_alive", "state"), [(True, "queued"), (False, "errored")])
def test_a_job_waits_only_while_there_is_a_worker(cast, worker_is_alive, state):
    job = start(cast.principal)
    Job.objects.update(queued_at=timezone.now() - timedelta(hours=1))
    if worker_is_alive:
        WorkerSighting.objects.create(lane=Lane.QUICK, at=timezone.now())
    give_up_without_workers()
    assert state_of(job) == state


def test_a_job_does_not_run_for_someone_who_lost_the_role(cast, run_jobs):
    job = start(cast.principal, add_a_class)
    cast.principal.role = "teacher"
    cast.principal.save()
    run_jobs()
    assert (state_of(job), classes_added()) == ("failed", 0)


def test_postgresql_knows_of_the_rows_that_a_job_adds(cast):
    def add_students(run):
        with run.finishing():
            Student.objects.bulk_create(Student(school=run.school, full_name="An") for _ in range(1000))

    run_job(start(cast.principal, add_students).pk)
    [explained] = json.loads(Student.objects.filter(full_name="An").explain(format="json"))
    assert explained["Plan"]["Plan Rows"] >= 1000


def test_postgresql_spends_no_time_on_compiling_queries(db):
    with connection.cursor() as cursor:
        cursor.execute("SHOW jit")
        assert cursor.fetchone() == ("off",)


def test_schools_take_turns_and_the_page_shows_the_place(cast, sign_in):
    ran = []

    def queue(owner, name):
        return start(owner, lambda run: ran.append(run.arguments["name"]), name=name)

    jobs = [queue(cast.principal, f"A{number}") for number in range(4)]
    run_next()
    late = [queue(cast.other_principal, f"B{number}") for number in range(2)]
    assert "it is next" in sign_in(cast.other_principal).get(late[0].get_absolute_url()).text
    assert "number 5 in the queue" in sign_in(cast.principal).get(jobs[3].get_absolute_url()).text
    while run_next():
        pass
    assert ran == ["A0", "B0", "A1", "B1", "A2", "A3"]


def test_an_account_has_a_cap_and_may_try_again_once_there_is_room(cast, sign_in):
    cap, client = queueing.MOST_JOBS_PER_ACCOUNT[Lane.QUICK], sign_in(cast.principal)
    *taken, refused = [start(cast.principal, number=number) for number in range(cap + 1)]
    assert {job.state for job in [*taken, start(cast.other_principal)]} == {"queued"}
    assert start(cast.principal, number=0) == taken[0]
    page = client.post(reverse("jobs:retry", args=[refused.pk]), follow=True).text
    assert f"already have {cap} tasks" in page
    assert "Try again</button>" in page
    run_next()
    client.post(reverse("jobs:retry", args=[refused.pk]))
    assert state_of(refused) == "queued"


def test_a_full_disk_is_named_and_not_taken_for_an_interruption(cast, sign_in, run_jobs):
    def fill_disk(run):
        raise OperationalError from psycopg.errors.DiskFull()

    job = start(cast.principal, fill_disk)
    run_jobs()
    assert "run out of disk space" in sign_in(cast.principal).get(job.get_absolute_url()).text
