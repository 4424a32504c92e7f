"""The `nangkhieu` command, each time in a new process."""

from functools import partial
from pathlib import Path
from random import Random

from apps.schools.models import User
from benchmarks.everything.stopwatch import Operation, Stopwatch
from benchmarks.everything.user import Failure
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

    def serve() -> None:
        site.start_web()
        site.stop()

    run(site, "--version")
    run(site, "health", "database")
    run(site, "reset-link", User.objects.latest("pk").username)
    run(site, "inspect", folder / "school.xlsx")
    run(site, "reducts", folder / "table.xlsx")
    run(site, "tree", folder / "table.xlsx", "--method", "auto")
    run(site, "seats", folder / "wishes.csv", folder / "options.csv")
    run(site, "backup", folder / "backup.zip")
    run(empty_site, "restore", folder / "backup.zip")
    stopwatch.keep(Operation("command", "serve", "until it answers"), stopwatch.time(serve)[1])


def _invent_wishes(students: int) -> dict[str, bytes]:
    random = Random(students)
    wishes = [f"s{n},{random.randrange(300)},{','.join(random.sample(OPTIONS, 3))}" for n in range(students)]
    seats = [f"{option},{students // len(OPTIONS)}" for option in OPTIONS]
    return {
        "wishes.csv": "\n".join(["student,score,wish1,wish2,wish3", *wishes]).encode(),
        "options.csv": "\n".join(["option,seats", *seats]).encode(),
    }
