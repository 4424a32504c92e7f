"""The product on servers of its own, as the tests start it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.support.services import Postgres, Redis
from tests.support.sites import Site


@contextmanager
def empty_site(*, full: bool) -> Iterator[Site]:
    """Not yet started: embedded, or on PostgreSQL and Celery."""
    with ExitStack() as stack:
        folder, environment = Path(stack.enter_context(TemporaryDirectory())), {}
        if full:
            stack.callback((postgres := Postgres(durable=True)).close)
            stack.callback((redis := Redis()).stop)
            environment = {"DATABASE_URL": postgres.url(postgres.create_database()), "REDIS_URL": redis.url}
        site = Site(folder / "site", NANGKHIEU_WARM_UP="1", **environment)
        stack.callback(site.stop)
        yield site


def web_processes(site: Site) -> list[psutil.Process]:
    children = psutil.Process(site.processes["web"].pid).children()
    return [child for child in children if any(each.laddr.port == site.port for each in child.net_connections("tcp"))]


def cpu_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)
