"""The `nangkhieu` command, each time in a new process."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random

from apps.jobs.kinds import KINDS
from apps.jobs.models import Job, Lane
from apps.jobs.queueing import start_job
from apps.schools.models import Role, User
from benchmarks.everything.stopwatch import Operation, Stopwatch
from benchmarks.everything.user import Failure
from tests.support.services import wait_until
from tests.support.sites import Site

OPTIONS = "ABCDEF"


def time_commands(stopwatch: Stopwatch, site: Site, empty_site: Site, files: dict[str, bytes], students: int) -> None:
    """`site` holds the school, and `empty_site` takes its backup."""
    folder = empty_site.folder.with_name(f"files-{students}")
    folder.mkdir()
    for name, content in (files | _invent_wishes(students)).items():
        (folder / name).write_bytes(content)

    def run(site: Site, *arguments: str | Path) -> None:
        done, reading = stopwatch.time(partial(site.run, *map(str, arguments)))
        if done.returncode:
            raise Failure(f"nangkhieu {arguments[0]}: {done.stdout[-300:]}{done.stderr[-300:]}")
        stopwatch.keep(Operation("command", str(arguments[0])), reading)

    run(site, "--version")
    run(site, "health", "database")
    run(site, "reset-link", User.objects.latest("pk").username)
    run(site, "inspect", folder / "school.xlsx")
    run(site, "reducts", folder / "table.xlsx")
    run(site, "tree", folder / "table.xlsx", "--method", "auto")
    run(site, "seats", folder / "wishes.csv", folder / "options.csv")
    run(site, "backup", folder / "backup.zip")
    run(empty_site, "restore", folder / "backup.zip")
    _time_start(stopwatch, site, "serve", "until it answers", site.start_web)
    for lane in Lane:
        start = partial(_start_worker, site, lane)
        _time_start(stopwatch, site, "worker", f"{lane}, until it takes a job", start)


def time_demo(stopwatch: Stopwatch, site: Site) -> None:
    for detail in ("first start", "later start"):
        _time_start(stopwatch, site, "demo", detail, partial(site.start_web, "demo", "--no-browser"))


def _time_start(stopwatch: Stopwatch, site: Site, command: str, detail: str, start: Callable[[], None]) -> None:
    def start_and_stop() -> None:
        try:
            start()
        finally:
            site.stop()  # A child's CPU time is counted only once it has ended.

    stopwatch.keep(Operation("command", command, detail), stopwatch.time(start_and_stop)[1])


def _start_worker(site: Site, lane: Lane) -> None:
    """The job ends at once, since a department admin has no right to its kind."""
    kind = next(kind for kind in KINDS.values() if kind.lane == lane and Role.DEPARTMENT not in kind.roles)
    job = start_job(kind, User.objects.filter(role=Role.DEPARTMENT).latest("pk"), back_url="/")
    site.start_worker(lane.value)
    wait_until(Job.objects.filter(pk=job.pk, state=Job.State.FAILED).exists, "the worker", seconds=600)


def _invent_wishes(students: int) -> dict[str, bytes]:
    random = Random(students)
    wishes = [f"s{n},{random.randrange(300)},{','.join(random.sample(OPTIONS, 3))}" for n in range(students)]
    seats = [f"{option},{students // len(OPTIONS)}" for option in OPTIONS]
    return {
        "wishes.csv": "\n".join(["student,score,wish1,wish2,wish3", *wishes]).encode(),
        "options.csv": "\n".join(["option,seats", *seats]).encode(),
    }
