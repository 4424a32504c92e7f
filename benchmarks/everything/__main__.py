"""Every page, form, upload, export, job and command, in schools of several sizes: python -m benchmarks.everything"""

import argparse
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

from config.environment import start_django
from tests.support.services import Postgres
from tests.support.sites import Site

# One class in each grade. This school always comes first: it fills the caches, and is a neighbour to compare with.
SMALLEST = 160


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[2_000, 20_000], help="students in each school")
    parser.add_argument("--postgres", action="store_true", help="on PostgreSQL, whose statistics are left stale")
    parser.add_argument("--wall", action="store_true", help="by the clock, for a quiet machine; otherwise by CPU time")
    parser.add_argument("--no-commands", action="store_true")
    parser.add_argument("--profiles", type=Path, help="a folder for each operation's profile; this slows everything")
    return parser.parse_args()


def main() -> None:
    asked = read_arguments()
    if asked.profiles:
        asked.profiles.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for name in ("DATABASE_URL", "REDIS_URL", "NANGKHIEU_URL", "PYTHONDONTWRITEBYTECODE"):
            os.environ.pop(name, None)
        if asked.postgres:
            stack.callback((postgres := Postgres()).close)
            postgres.execute("ALTER SYSTEM SET autovacuum = off")
            postgres.execute("ALTER SYSTEM SET statement_timeout = '20s'")
            postgres.execute("SELECT pg_reload_conf()")

        def new_site(name: str) -> Site:
            database = {"DATABASE_URL": postgres.url(postgres.create_database())} if asked.postgres else {}
            return Site(folder / name, **database)

        site = new_site("data")
        stack.callback(site.stop)
        os.environ.update(site.environment)
        start_django()
        from apps.ops.server import migrate
        from benchmarks.everything.commands import time_demo
        from benchmarks.everything.measuring import measure_school, warm_up
        from benchmarks.everything.report import print_ranking
        from benchmarks.everything.stopwatch import Stopwatch

        migrate()
        warm_up()
        readings, failures = {}, []
        for size in sorted({SMALLEST, *asked.sizes}):
            stopwatch = Stopwatch(by_wall=asked.wall, profiles=asked.profiles)
            sites = None if asked.no_commands else (site, new_site(f"restored-{size}"))
            failures += [f"{size:,} students, {failure}" for failure in measure_school(size, stopwatch, sites)]
            readings[size] = stopwatch.readings
        if not asked.no_commands:
            time_demo(stopwatch, Site(folder / "demo"))
        database, clock = "PostgreSQL" if asked.postgres else "SQLite", "wall" if asked.wall else "CPU"
        print_ranking(f"Everything on {database}, slowest first ({clock} time)", readings)
    if failures:
        raise SystemExit("\n".join(["These steps failed:", *failures]))


if __name__ == "__main__":
    main()
