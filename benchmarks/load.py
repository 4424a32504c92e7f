"""Many people at once, on loopback: python -m benchmarks.load

Users browse with no pause between pages while others upload and confirm one class after another, and one trains.
"""

import itertools
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import requests

from benchmarks.sites import cpu_seconds, empty_site, web_processes
from benchmarks.timing import duration, print_table
from tests.support.gradebooks import SUBJECTS, grade_sheet
from tests.support.services import wait_until
from tests.support.sites import Site
from tests.support.visitor import Visitor

SECONDS = 40
CLASS_SIZE = 45
ADD_USERS = """
from apps.schools.models import User
first = User.objects.get(username="principal")
for number in range({count}):
    first.pk, first.username = None, f"user{{number}}"
    first.save()
"""
COUNT_MARKS = """
from apps.students.models import ReportCard
print(sum(map(len, ReportCard.objects.filter(student__code__startswith="8T").values_list("marks", flat=True))))
"""


def browse(visitor: Visitor, paths: list[str], until: float) -> list[float]:
    """Without `requests`, which would take much of the CPU that the site is measured on."""
    times, connection = [], HTTPConnection("127.0.0.1", visitor.site.port)
    cookies = {"Cookie": "; ".join(f"{name}={value}" for name, value in visitor.session.cookies.items())}
    while (start := time.perf_counter()) < until:
        connection.request("GET", path := random.choice(paths), headers=cookies)
        response = connection.getresponse()
        assert response.read().rstrip().endswith(b"</html>") and response.status == 200, path
        times.append(time.perf_counter() - start)
    return times


def upload(visitor: Visitor, number: int, until: float) -> int:
    done = 0
    while time.perf_counter() < until:
        visitor.upload(grade_sheet(CLASS_SIZE, f"8T{number}N{done}")).press("//button[@id='confirm']")
        assert not visitor.wait(pause=0.2).has_failed, visitor.text
        done += 1
    return done


def train(visitor: Visitor, until: float) -> int:
    done = 0
    while time.perf_counter() < until:
        visitor.open("/models/train/").press("//main//button[contains(@class, 'primary')]")
        assert visitor.wait(pause=0.2).page.xpath("//*[@id='tree']"), visitor.text
        done += 1
    return done


def pages_to_browse(visitor: Visitor) -> list[str]:
    """The menu's pages, and the first few that each of them links to."""
    menu = visitor.open("/").page.xpath("//nav[@class='menu']//a/@href")
    return menu + [path for each in menu for path in visitor.open(each).page.xpath("//main//tbody//th/a/@href")[:2]]


def measure(site: Site, browsing: int, uploading: int) -> list[object]:
    """Any error, or any confirmed mark that is not stored, stops the benchmark."""
    site.python(ADD_USERS.format(count=browsing + uploading))
    visitors = [Visitor(site, f"user{number}") for number in range(browsing + uploading)]
    paths, trainer = pages_to_browse(visitors[0]), Visitor(site, "principal")
    web = web_processes(site)
    until, cpu_before = time.perf_counter() + SECONDS, cpu_seconds(web)
    with ThreadPoolExecutor(len(visitors) + 1) as people:
        browsers = [people.submit(browse, visitor, paths, until) for visitor in visitors[:browsing]]
        uploaders = [people.submit(upload, each, number, until) for number, each in enumerate(visitors[browsing:])]
        models = people.submit(train, trainer, until).result()
    cpu = cpu_seconds(web) - cpu_before
    times = [seconds for browser in browsers for seconds in browser.result()]
    imports = sum(uploader.result() for uploader in uploaders)
    assert int(site.python(COUNT_MARKS)) == imports * CLASS_SIZE * len(SUBJECTS), "Marks were lost."
    seconds = [statistics.median(times), statistics.quantiles(times, n=20)[-1], cpu / len(times)]
    return [f"{len(times) / SECONDS:.0f}", *map(duration, seconds), imports, models]


def run(name: str, full: bool, browsing: int, uploading: int) -> list[object]:
    with empty_site(full=full) as site:
        site.fill_with_demo()
        site.start()
        wait_until(lambda: requests.get(f"{site.url}/health/").ok, "the workers")
        return [name, browsing, uploading, *measure(site, browsing, uploading)]


def main() -> None:
    header = ["Set-up", "Browsing", "Uploading", "Pages a second", "Median", "95th percentile"]
    header += ["Web CPU a page", "Imports", "Trainings"]
    runs = [("PostgreSQL and Celery", True, 50, 10), ("Embedded", False, 10, 3)]
    print_table(f"Load for {SECONDS} s, with no error and no lost mark", header, itertools.starmap(run, runs))


if __name__ == "__main__":
    main()
