"""Real processes, broken in the middle of real work. Each job must end up done exactly once."""

import os
import shlex
import shutil
import sqlite3
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil
import psycopg
import pytest
import requests

from tests.support.gradebooks import SUBJECTS, grade_sheet
from tests.support.services import Postgres, wait_until
from tests.support.sites import Site
from tests.support.visitor import Visitor

pytestmark = pytest.mark.slow

SHORT_LEASE = {"NANGKHIEU_JOB_LEASE_SECONDS": "6"}
CONFIRM = "//button[@id='confirm']"
STUDENTS = 60


def form_to_import(visitor):
    return visitor.upload(grade_sheet(STUDENTS)).form_of(CONFIRM)


def form_to_train(visitor):
    return visitor.open("/models/train/").form_of("//main//button[contains(@class, 'primary')]")


def form_to_allocate(visitor):
    round_url = visitor.open("/").page.xpath("//main//a[starts-with(@href, '/rounds/')]/@href")[0]
    return visitor.open(f"{round_url}seats/").form_of("//form[.//input[@name='method']]//button")


class Work(NamedTuple):
    form: Callable
    lane: str
    result_table: str
    rows: int  # that one run adds to it
    later_table: str  # written after that one, in the same transaction


WORKS = [
    Work(form_to_import, "quick", "students_reportcard", STUDENTS, "students_markhistogram"),
    Work(form_to_train, "long", "modeling_storedmodel", 1, "schools_auditentry"),
    Work(form_to_allocate, "quick", "rounds_allocation", 1, "rounds_placement"),
]


@pytest.fixture(scope="module")
def own_postgres(demo_folder, tmp_path_factory):
    """A server that may be restarted, with the demo in a template database."""
    server = Postgres()
    archive = tmp_path_factory.mktemp("faults") / "demo.zip"
    server.demo = server.create_database()
    Site(demo_folder).run("backup", archive).check_returncode()
    Site(archive.with_name("data"), DATABASE_URL=server.url(server.demo)).run("restore", archive).check_returncode()
    yield server
    server.close()


@pytest.fixture
def site(make_site, own_postgres, redis_server):
    database = own_postgres.url(own_postgres.create_database(own_postgres.demo))
    return make_site(DATABASE_URL=database, REDIS_URL=redis_server.url, **SHORT_LEASE).start()


def ask(site, query):
    if "DATABASE_URL" not in site.environment:
        with closing(sqlite3.connect(site.folder / "nangkhieu.sqlite3", timeout=60)) as connection:
            return connection.execute(query).fetchone()[0]
    with psycopg.connect(site.environment["DATABASE_URL"]) as connection:
        return connection.execute(query).fetchone()[0]


@contextmanager
def done_exactly_once(site, work):
    """Gives the principal and the form that starts the work; afterwards, watches the job to its end."""
    visitor = Visitor(site, "principal")
    count = f"SELECT count(*) FROM {work.result_table}"
    before = ask(site, count)
    yield visitor, work.form(visitor)
    assert not visitor.wait().has_failed, visitor.text
    assert ask(site, count) == before + work.rows


@contextmanager
def held_half_written(site, work, visitor, form):
    """Starts the job and holds it inside its transaction, with part of its results written."""
    with closing(psycopg.connect(site.environment["DATABASE_URL"])) as holder:
        holder.execute(f"LOCK TABLE {work.later_table} IN EXCLUSIVE MODE")
        visitor.post(*form)
        half_way = f"""
            SELECT count(*) FROM pg_locks waiting JOIN pg_locks written USING (pid)
            WHERE NOT waiting.granted AND waiting.relation = '{work.later_table}'::regclass
            AND written.mode = 'RowExclusiveLock' AND written.relation = '{work.result_table}'::regclass"""
        wait_until(lambda: ask(site, half_way), "the job to be half written", seconds=600)
        yield


def test_a_worker_is_killed(site):
    for work in WORKS:
        with done_exactly_once(site, work) as started, held_half_written(site, work, *started):
            site.kill(work.lane)
            site.start_worker(work.lane)


def test_a_workers_child_is_killed(site):
    for work in WORKS:
        with done_exactly_once(site, work) as started, held_half_written(site, work, *started):
            for child in psutil.Process(site.processes[work.lane].pid).children():
                child.kill()


def test_postgresql_is_restarted(site, own_postgres):
    for work in WORKS:
        with done_exactly_once(site, work) as started, held_half_written(site, work, *started):
            own_postgres.stop()
            assert requests.get(f"{site.url}/health/").status_code == 503
            own_postgres.start()


def test_redis_is_stopped_before_a_job_is_queued(site, redis_server):
    for work in WORKS:
        with done_exactly_once(site, work) as (visitor, form):
            redis_server.stop()
            visitor.post(*form)
            redis_server.start()


@pytest.mark.parametrize("fault", ["stopped", "flushed"])
def test_redis_loses_a_queued_job(site, redis_server, fault):
    for work in WORKS:
        with done_exactly_once(site, work) as (visitor, form):
            site.kill(work.lane)
            visitor.post(*form)
            wait_until(lambda lane=work.lane: redis_server.client.llen(lane), "the job to be queued")
            if fault == "stopped":
                redis_server.stop()
                redis_server.start()
            else:
                redis_server.client.flushall()
            site.start_worker(work.lane)


def test_a_task_is_delivered_twice(site, redis_server):
    for work in WORKS:
        with done_exactly_once(site, work) as (visitor, form):
            site.kill(work.lane)
            visitor.post(*form)
            message = wait_until(lambda lane=work.lane: redis_server.client.lindex(lane, 0), "the job to be queued")
            redis_server.client.lpush(work.lane, message, message)
            site.start_worker(work.lane)
    assert ask(site, "SELECT max(claims) FROM jobs_job") == 1


def test_a_button_is_pressed_twice(site):
    for work in WORKS:
        with done_exactly_once(site, work) as (visitor, (path, values)), ThreadPoolExecutor() as hands:
            site.kill(work.lane)
            pages = list(hands.map(visitor.session.post, [site.url + path] * 2, [values] * 2))
            assert pages[0].url == pages[1].url
            visitor.open(pages[0].url.removeprefix(site.url))
            site.start_worker(work.lane)


def test_with_no_worker_a_job_fails_with_a_retry_button_that_works(site):
    with done_exactly_once(site, WORKS[0]) as (visitor, form):
        site.kill("quick")
        visitor.post(*form)
        an_hour_ago = "now() - interval '1 hour'"
        ask(
            site,
            f"WITH gone AS (DELETE FROM jobs_workersighting) UPDATE jobs_job SET queued_at = {an_hour_ago} RETURNING 1",
        )
        assert "không phản hồi" in visitor.wait().text
        site.start_worker("quick")
        visitor.press("//button[contains(., 'Thử lại')]")


def test_the_embedded_server_is_killed(make_site, demo_folder):
    site = make_site(**SHORT_LEASE)
    shutil.copytree(demo_folder, site.folder)
    site.start()
    students = 20_000
    large = WORKS[0]._replace(
        form=lambda visitor: visitor.upload(grade_sheet(students)).form_of(CONFIRM), rows=students
    )
    with done_exactly_once(site, large) as (visitor, form):
        visitor.post(*form)
        wait_until(
            lambda: ask(site, "SELECT count(*) FROM jobs_job WHERE progress >= 0.3"), "the import to be under way"
        )
        site.kill("web")
        site.start()
    assert ask(site, "SELECT claims FROM jobs_job") >= 2

    server = psutil.Process(site.processes["web"].pid)
    workers = server.children()
    workers.pop().kill()
    wait_until(
        lambda: len({*server.children(), *workers}) == 2 and set(server.children()) - set(workers), "a new worker"
    )
    workers = server.children()
    server.kill()
    site.processes["web"].wait()
    wait_until(lambda: all(map(has_ended, workers)), "the workers to exit with the server")


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_disk_fills_during_an_upload(make_site, demo_folder):
    if subprocess.run(["unshare", "-rm", "true"]).returncode and not os.environ.get("CI"):
        pytest.skip("needs a mount namespace for a small disk")
    site = make_site(**SHORT_LEASE)
    site.folder.mkdir()
    site.environment["TMPDIR"] = str(site.folder)
    folder, demo = shlex.quote(str(site.folder)), shlex.quote(str(demo_folder))
    small_disk = f'mount -t tmpfs -o size=256m tmpfs {folder} && cp -r {demo}/. {folder} && exec "$@"'
    site.command = ["unshare", "-rm", "sh", "-c", small_disk, "sh", *site.command]
    visitor = Visitor(site.start(), "principal")
    filler = Path(f"/proc/{site.processes['web'].pid}/root{site.folder}/filler")
    with pytest.raises(OSError, match="No space"):
        filler.write_bytes(bytes(256 * 2**20))

    # The first is refused while it is spooled to disk, the second while it is stored.
    for students in (60_000, 20_000):
        with pytest.raises(requests.HTTPError, match="507") as refusal:
            visitor.upload(grade_sheet(students))
        assert "hết dung lượng" in refusal.value.response.text

    filler.unlink()
    assert "diem.csv" not in visitor.open("/").text
    assert not visitor.upload(grade_sheet(STUDENTS)).press(CONFIRM).wait().has_failed
    assert str(STUDENTS * len(SUBJECTS)) in visitor.text
