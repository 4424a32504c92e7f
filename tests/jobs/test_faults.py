"""Real processes, broken in the middle of real work. Each job must end up done exactly once."""

import itertools
import os
import shlex
import shutil
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil
import psycopg
import pytest
import requests

from tests.ops.stored import ask
from tests.support.gradebooks import SUBJECTS, grade_sheet
from tests.support.services import Postgres, Redis, wait_until
from tests.support.sites import Site
from tests.support.visitor import Visitor

pytestmark = pytest.mark.slow

SHORT_LEASE = {"NANGKHIEU_JOB_LEASE_SECONDS": "6"}
CONFIRM = "//button[@id='confirm']"
STUDENTS = 60
CLASS_NUMBERS = itertools.count()


def form_to_import(visitor):
    return visitor.upload(grade_sheet(STUDENTS, f"8N{next(CLASS_NUMBERS)}")).form_of(CONFIRM)


def form_to_train(visitor):
    return visitor.open("/models/train/").form_of("//main//button[contains(@class, 'primary')]")


def form_to_allocate(visitor):
    # With nothing changed, the last result would be shown again.
    ask(visitor.site, "UPDATE rounds_option SET greatest_size = greatest_size + 1 RETURNING 1")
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


@pytest.fixture(scope="module")
def own_redis():
    server = Redis()
    yield server
    server.stop()


@pytest.fixture(scope="module")
def site(own_postgres, own_redis, demo_folder, tmp_path_factory):
    """One site suffers every fault, and each test leaves it running."""
    database = own_postgres.url(own_postgres.create_database(own_postgres.demo))
    own_postgres.execute("CHECKPOINT")  # or a crash sets the copy's sequences back to the template's
    site = Site(tmp_path_factory.mktemp("broken") / "data", DATABASE_URL=database, REDIS_URL=own_redis.url)
    site.environment |= SHORT_LEASE | key_of(demo_folder)
    yield site.start()
    site.stop()


def key_of(folder):
    return {"NANGKHIEU_SECRET_KEY": (folder / "secret-key").read_text()}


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
    """Starts the job and holds it with part of its results written. Gives the name of its worker's connection."""
    with closing(psycopg.connect(site.environment["DATABASE_URL"])) as holder:
        holder.execute(f"LOCK TABLE {work.later_table} IN EXCLUSIVE MODE")
        visitor.post(*form)
        half_way = f"""
            SELECT array_agg(application_name)
            FROM pg_locks waiting JOIN pg_locks written USING (pid) JOIN pg_stat_activity USING (pid)
            WHERE NOT waiting.granted AND waiting.relation = '{work.later_table}'::regclass
            AND written.mode = 'RowExclusiveLock' AND written.relation = '{work.result_table}'::regclass"""
        yield wait_until(lambda: ask(site, half_way), "the job to be half written")[0]


def break_each_half_way(site, fault):
    for work in WORKS:
        with done_exactly_once(site, work) as started:
            with held_half_written(site, work, *started):
                fault(work.lane)
            # Spares the wait for the lease to end, which the test of several machines sits through.
            assert ask(site, "UPDATE jobs_job SET lease_until = now() WHERE state = 'running' RETURNING 1")


@contextmanager
def all_done_once_the_workers_return(site):
    """Gives a principal and a form for each work, while there are no workers."""
    with ExitStack() as works:
        started = [works.enter_context(done_exactly_once(site, work)) for work in WORKS]
        for lane in ("quick", "long"):
            site.kill(lane)
            works.callback(site.start_worker, lane)
        yield started


def test_a_worker_is_killed(site):
    def kill_and_replace(lane):
        site.kill(lane)
        site.start_worker(lane)

    break_each_half_way(site, kill_and_replace)


def test_a_workers_child_is_killed(site):
    def kill_children(lane):
        for child in psutil.Process(site.processes[lane].pid).children():
            child.kill()

    break_each_half_way(site, kill_children)


def test_postgresql_is_restarted(site, own_postgres):
    def restart(lane):
        own_postgres.stop()
        assert requests.get(f"{site.url}/health/").status_code == 503
        own_postgres.start()

    break_each_half_way(site, restart)


def test_redis_is_stopped_before_jobs_are_queued(site, own_redis):
    with ExitStack() as works:
        started = [works.enter_context(done_exactly_once(site, work)) for work in WORKS]
        own_redis.stop()
        for visitor, form in started:
            visitor.post(*form)
        own_redis.start()


@pytest.mark.parametrize("fault", ["stopped", "flushed", "repeated"])
def test_redis_loses_or_repeats_its_messages(site, own_redis, fault):
    with all_done_once_the_workers_return(site) as started:
        for visitor, form in started:
            visitor.post(*form)
        jobs = tuple(visitor.path.split("/")[2] for visitor, _form in started)
        for lane in ("quick", "long"):
            messages = wait_until(lambda lane=lane: own_redis.client.lrange(lane, 0, -1), "the workers to be called")
            own_redis.client.lpush(lane, *messages, *messages)
        if fault == "stopped":
            own_redis.stop()
            own_redis.start()
        elif fault == "flushed":
            own_redis.client.flushall()
    assert ask(site, f"SELECT max(claims) FROM jobs_job WHERE id IN {jobs}") == 1


def test_a_button_is_pressed_twice(site):
    with all_done_once_the_workers_return(site) as started, ThreadPoolExecutor() as hands:
        for visitor, (path, values) in started:
            pages = list(hands.map(visitor.session.post, [site.url + path] * 2, [values] * 2))
            assert pages[0].url == pages[1].url
            visitor.open(pages[0].url.removeprefix(site.url))


def test_machines_that_share_no_folder_carry_on_when_a_web_server_and_a_worker_die(
    make_site, own_postgres, redis_server, demo_folder
):
    database = own_postgres.url(own_postgres.create_database(own_postgres.demo))
    shared = {"DATABASE_URL": database, "REDIS_URL": redis_server.url, **SHORT_LEASE, **key_of(demo_folder)}
    first, second = make_site(**shared), make_site(**shared)
    workers = {name: make_site(PGAPPNAME=name, **shared) for name in ("one", "two")}
    for machine in [first, second, *workers.values()]:
        machine.folder.mkdir()
        machine.environment["TMPDIR"] = str(machine.folder)
    for worker in workers.values():
        worker.spawn("worker", "worker")
    first.start_web()
    second.start_web()

    with done_exactly_once(first, WORKS[0]) as (visitor, form):
        with held_half_written(first, WORKS[0], visitor, form) as busy_worker:
            workers[busy_worker].kill("worker")
            first.kill("web")
        visitor.site = second  # With the session that began on the first.
    assert ask(second, "SELECT max(claims) FROM jobs_job") == 2
    for work in WORKS:
        with done_exactly_once(second, work) as (visitor, form):
            visitor.post(*form)
    assert list(first.folder.parent.glob("site*/secret-key")) == []


def test_with_no_worker_a_job_fails_with_a_retry_button_that_works(site):
    with done_exactly_once(site, WORKS[0]) as (visitor, form):
        site.kill("quick")
        visitor.post(*form)
        an_hour_ago = "now() - interval '1 hour'"
        ask(site, f"UPDATE jobs_workersighting SET at = {an_hour_ago} WHERE lane = 'quick' RETURNING 1")
        ask(site, f"UPDATE jobs_job SET queued_at = {an_hour_ago} WHERE state = 'queued' RETURNING 1")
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
        under_way = "SELECT count(*) FROM jobs_job WHERE state = 'running' AND progress >= 0.3"
        wait_until(lambda: ask(site, under_way), "the import to be under way")
        site.kill("web")
        site.start()
    assert ask(site, "SELECT max(claims) FROM jobs_job") >= 2


def on_a_small_disk(site, demo_folder, then=""):
    if subprocess.run(["unshare", "-rm", "true"]).returncode and not os.environ.get("CI"):
        pytest.skip("needs a mount namespace for a small disk")
    site.folder.mkdir()
    site.environment["TMPDIR"] = str(site.folder)
    folder, demo = shlex.quote(str(site.folder)), shlex.quote(str(demo_folder))
    small_disk = f'mount -t tmpfs -o size=256m tmpfs {folder} && cp -r {demo}/. {folder} && {then} exec "$@"'
    site.command = ["unshare", "-rm", "sh", "-c", small_disk, "sh", *site.command]
    return site


def test_the_disk_fills_during_an_upload(make_site, demo_folder):
    site = on_a_small_disk(make_site(**SHORT_LEASE), demo_folder)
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


def test_a_command_on_a_full_disk_says_so(make_site, demo_folder):
    site = on_a_small_disk(make_site(), demo_folder, 'cat /dev/zero >"$NANGKHIEU_DATA/filler";')
    assert "The disk is full" in site.run("reset-link", "principal").stderr
