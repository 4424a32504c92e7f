"""A province on PostgreSQL: python -m benchmarks.province [--schools 500] [--cards 2000000]

It starts its own PostgreSQL and Redis. Times are by the clock, since most of the work is the database's.
"""

import argparse
import os
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil

from config.environment import start_django
from tests.support.services import Postgres, Redis
from tests.support.sites import Site


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--schools", type=int, default=500)
    parser.add_argument("--cards", type=int, default=2_000_000)
    size = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "data"
        postgres = Postgres()
        stack.callback(postgres.close)
        redis = Redis()
        stack.callback(redis.stop)
        database = postgres.create_database()
        services = {"DATABASE_URL": postgres.url(database), "REDIS_URL": redis.url}
        os.environ.update(services, NANGKHIEU_DATA=str(folder))
        start_django()
        site = Site(folder, **services)
        stack.callback(site.stop)
        measure(postgres, database, site, size.schools, size.cards)


def measure(postgres: Postgres, database: str, site: Site, schools: int, cards: int) -> None:
    from django.core.management import call_command
    from django.db import connection
    from django_scopes import scopes_disabled

    from apps.students.models import ReportCard
    from benchmarks import province_jobs, province_pages
    from benchmarks.province_data import Province

    def analyse() -> None:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")

    started = time.perf_counter()
    call_command("migrate", verbosity=0)
    with scopes_disabled():
        province = Province(schools, cards)
        province.add_school()
        analyse()
        connection.close()
        alone = postgres.create_database(template=database)
        for _ in range(schools - 1):
            province.add_school()
        analyse()
        seconds = time.perf_counter() - started
        print(f"{schools} schools and {ReportCard.objects.count():,} report cards, generated in {seconds:.0f} s.")
        province_pages.compare_views(province, psutil.Process(postgres.process.pid))
        province_pages.time_electives(province, psutil.Process(postgres.process.pid))
        province_pages.check_changes(province)
        province_pages.time_own_pages(province, alone, database)
        province_jobs.time_jobs(province, site)


if __name__ == "__main__":
    main()
