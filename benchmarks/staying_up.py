"""A site under deadline night's crowds, on loopback: python -m benchmarks.staying_up [embedded|full] [WORK...]

The school has 2,800 students, 700 to a grade, and a small neighbour whose pages are timed meanwhile.
Any error stops the benchmark.
"""

import gzip
import json
import resource
import statistics
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from random import Random
from urllib.parse import urlencode, urlsplit

import requests
from lxml import html

from benchmarks.sites import cpu_seconds, empty_site, web_processes
from benchmarks.timing import duration, print_table
from tests.support.gradebooks import grade_sheet
from tests.support.services import wait_until
from tests.support.sites import PASSWORD, Site
from tests.support.visitor import Visitor

FAMILIES, CONNECTIONS_EACH, MINUTE = 700, 5, 60
SIGN_INS = 300
LISTS, ROWS_EACH = 8, 100_000
STUDIES = 30
LARGE_SCHOOL = 20_000
PRIMARY = "//main//form//button[contains(@class, 'primary')]"
FILL = f"""
from apps.ops.server import migrate
migrate()
from django.contrib.auth.hashers import make_password
from apps.schools.models import User
from benchmarks.everything.school import add_school
add_school(160), add_school({4 * FAMILIES})
principal = User.objects.get(username="principal{4 * FAMILIES}")
User.objects.filter(pk=principal.pk).update(username="principal")
User.objects.filter(username="principal160").update(username="neighbour")
teacher = User.objects.filter(school=principal.school, role="teacher").first()
for number in range({SIGN_INS}):
    teacher.pk, teacher.username = None, f"user{{number}}"
    teacher.save()
User.objects.update(password=make_password({PASSWORD!r}))
"""
ADD_LARGE_SCHOOL = f"""
from apps.schools.models import User
from benchmarks.everything.school import add_school
password = User.objects.get(username="principal").password
User.objects.filter(school=add_school({LARGE_SCHOOL}), role="principal").update(username="large", password=password)
"""
GIVE_WISHES = """
import random
from apps.rounds.models import Entry, Round
from apps.rounds.wishes.answers import Answer, save_wishes
from apps.schools.models import User
round = Round.objects.latest("pk")
options = list(round.options.values_list("pk", flat=True))
answers = [Answer(pk, random.Random(pk).sample(options, 3)) for pk in round.entries.values_list("pk", flat=True)]
save_wishes(round, answers, Entry.Source.STAFF, User.objects.get(username="large"))
"""
LINKS = """
import json
from django.urls import reverse
from apps.rounds.models import Entry
print(json.dumps([reverse("rounds:family", args=[token]) for token in Entry.objects.values_list("token", flat=True)]))
"""
COUNT_WISHES = "from apps.rounds.models import Wish; print(Wish.objects.count())"
LAST_WAIT = """
from apps.jobs.models import Job
job = Job.objects.filter(owner__username="neighbour").latest("queued_at")
print((job.started_at - job.queued_at).total_seconds())
"""


def p95(times: list[float]) -> str:
    return duration(statistics.quantiles(times, n=20, method="inclusive")[-1])


@contextmanager
def meanwhile(action: Callable[[], object], pause: float) -> Iterator[list[float]]:
    """Repeat the action for as long as the block lasts. Gives the times that it took."""
    times, stop = [], threading.Event()

    def repeat() -> None:
        while not stop.is_set():
            start = time.perf_counter()
            action()
            times.append(time.perf_counter() - start)
            stop.wait(pause)

    with ThreadPoolExecutor(1) as thread:
        repeated = thread.submit(repeat)
        try:
            yield times
        finally:
            stop.set()
        repeated.result()


def neighbour_browsing(site: Site) -> Callable[[], object]:
    session = site.session("neighbour")
    return lambda: session.get(f"{site.url}/students/").raise_for_status()


class Family:
    """A browser that opens the link, fetches the page's files, sends wishes, and leaves its connections open."""

    def __init__(self, site: Site, link: str, held: ExitStack) -> None:
        self.link, self.times = link, []
        self.connections = [
            held.enter_context(closing(HTTPConnection("127.0.0.1", site.port, timeout=120)))
            for _ in range(CONNECTIONS_EACH)
        ]

    def fetch(self, path: str, form: dict[str, str] | None = None, connection: int = 0) -> bytes:
        headers = {"Accept-Encoding": "gzip", "Content-Type": "application/x-www-form-urlencoded"}
        self.connections[connection].request("POST" if form else "GET", path, urlencode(form or {}), headers)
        answer = self.connections[connection].getresponse()
        content = answer.read()
        assert answer.status == (302 if form else 200), f"{path} gave {answer.status}"
        if form:
            return self.fetch(answer.headers["Location"])
        return gzip.decompress(content) if answer.headers["Content-Encoding"] else content

    def visit(self, at: float) -> None:
        """Timed from the moment at which the family was due, so that a late start counts."""
        time.sleep(max(0, at - time.perf_counter()))
        page = html.fromstring(self.fetch(self.link))
        files = page.xpath("//link/@href | //script/@src")
        for number in range(max(len(files), CONNECTIONS_EACH)):
            self.fetch(files[number % len(files)], connection=number % CONNECTIONS_EACH)
        self.times.append((opened := time.perf_counter()) - at)
        [form] = page.xpath("//form[.//select[@name='wish_1']]")
        options = [value for value in form.inputs["wish_1"].value_options if value]
        wishes = {f"wish_{rank + 1}": option for rank, option in enumerate(Random(self.link).sample(options, 3))}
        self.fetch(self.link, dict(form.form_values()) | wishes)
        self.times.append(time.perf_counter() - opened)


def finish(visitor: Visitor) -> Visitor:
    assert not visitor.wait(pause=0.2).has_failed, visitor.text
    return visitor


def button_to(ending: str) -> str:
    return f"//form[contains(@action, '{ending}')]//button[not(@name)]"


def advise_and_open_round(principal: Visitor) -> str:
    """Gives the round's address."""
    finish(principal.open("/advice/new/").press(PRIMARY))
    finish(principal.open("/rounds/new/").press(PRIMARY))
    home = principal.path.removesuffix("offer/")
    finish(principal.press(button_to("/add-usual/")).press(button_to("/open/")))
    return home


def families(site: Site) -> list[str]:
    advise_and_open_round(Visitor(site, "principal"))
    links, web = json.loads(site.python(LINKS)), web_processes(site)
    assert len(links) == FAMILIES
    importer, trainer, sheets = Visitor(site, "neighbour"), Visitor(site, "principal"), iter(range(99))

    def import_and_train() -> None:
        trainer.open("/models/train/").press(PRIMARY)
        importer.upload(grade_sheet(2000, f"8F{next(sheets)}")).press("//button[@id='confirm']")
        finish(importer)
        assert finish(trainer).page.xpath("//*[@id='tree']"), trainer.text

    with ExitStack() as held, ThreadPoolExecutor(100) as browsers:
        crowd = [Family(site, link, held) for link in links]
        with meanwhile(import_and_train, pause=15) as rounds:
            start = time.perf_counter()
            list(browsers.map(Family.visit, crowd, [start + number * MINUTE / FAMILIES for number in range(FAMILIES)]))
        connections = sum(len(process.net_connections("tcp")) for process in web)
        before = cpu_seconds(web)
        for family in crowd[:300]:
            family.fetch(family.link)
        page = (cpu_seconds(web) - before) / 300
    assert int(site.python(COUNT_WISHES)) == 3 * FAMILIES, "Wishes were lost."
    opening, sending = zip(*(family.times for family in crowd), strict=True)
    return [
        f"{FAMILIES} families in a minute, beside {len(rounds)} imports of 2,000 students and as many trainings",
        f"p95 {p95(list(opening))} to open and {p95(list(sending))} to send; {connections:,} connections held; "
        f"a page takes {duration(page)} of CPU",
    ]


def sign_ins(site: Site) -> list[str]:
    with meanwhile(neighbour_browsing(site), pause=0.05) as times, ThreadPoolExecutor(SIGN_INS) as people:
        start = time.perf_counter()
        list(people.map(site.session, [f"user{number}" for number in range(SIGN_INS)]))
        took = time.perf_counter() - start
    return [f"{SIGN_INS} sign-ins at once", f"other pages' p95 {p95(times)}; all are in after {duration(took)}"]


def large_lists(site: Site) -> list[str]:
    web, sheet, sizes = web_processes(site), grade_sheet(ROWS_EACH), []
    teachers = [Visitor(site, "principal") for _ in range(LISTS)]

    def upload(teacher: Visitor) -> None:
        sent = teacher.session.post(f"{site.url}/imports/", files={"files": ("diem.csv", sheet)})
        assert teacher.open(sent.url.removeprefix(site.url)).wait(pause=1).page.xpath("//button[@id='confirm']")

    with (
        meanwhile(neighbour_browsing(site), pause=0.2) as times,
        meanwhile(lambda: sizes.append(max(process.memory_info().rss for process in web)), pause=0.05),
        ThreadPoolExecutor(LISTS) as tabs,
    ):
        start = time.perf_counter()
        list(tabs.map(upload, teachers))
        took = time.perf_counter() - start
    return [
        f"{LISTS} lists of {ROWS_EACH:,} rows at once",
        f"largest web process {max(sizes) / 2**20:.0f} MB; other pages' p95 {p95(times)}; "
        f"all shown after {duration(took)}",
    ]


def studies(site: Site) -> list[str]:
    chance = Random(0)
    rows = [[*(chance.randint(0, 100) for _ in range(12)), chance.choice("xy")] for _ in range(20_000)]
    table = "\n".join(",".join(map(str, row)) for row in [[*"abcdefghijkl", "answer"], *rows]).encode()

    def set_up(account: str) -> tuple[Visitor, str, list[tuple[str, str]]]:
        visitor = Visitor(site, account)
        [field] = visitor.open("/studies/").page.xpath("//input[@type='file']/@name")
        sent = visitor.session.post(f"{site.url}/studies/", files={field: ("table.csv", table)})
        finish(visitor.open(sent.url.removeprefix(site.url)))
        return visitor, *visitor.form_of("//button[@id='run']", method="c45")

    (eager, path, values), (other, *form) = set_up("principal"), set_up("neighbour")
    values = [(name, value) for name, value in values if name != "min_leaf"]
    pages = [eager.post(path, [*values, ("min_leaf", str(2 + number))]).path for number in range(STUDIES)]
    finish(other.post(*form))
    wait = float(site.python(LAST_WAIT))
    refused = sum(eager.open(page).wait(pause=0.3).has_failed for page in pages)
    return [
        f"One account queues {STUDIES} studies",
        f"{refused} refused; another school's starts after {duration(wait)}",
    ]


def large_school(site: Site) -> list[str]:
    site.python(ADD_LARGE_SCHOOL)
    principal, results = Visitor(site, "large"), []

    def timed(name: str, path: str, values: list[tuple[str, str]] | None = None) -> None:
        start = time.perf_counter()
        answer = principal.session.request(
            "GET" if values is None else "POST", site.url + path, data=values, allow_redirects=False
        )
        took = time.perf_counter() - start
        answer.raise_for_status()
        is_job = answer.headers.get("Location", "").startswith("/jobs/")
        results.append(f"{name} {duration(took)}{' and a job' if is_job else ''}")
        if answer.is_redirect:
            finish(principal.open(answer.headers["Location"]))

    timed("training form", "/models/train/")
    home = advise_and_open_round(principal)
    site.python(GIVE_WISHES)
    finish(principal.open(f"{home}wishes/").press(button_to("/close/")))
    finish(principal.open(f"{home}seats/").press("//form[.//input[@name='method']]//button", method="best"))
    finish(principal.press(button_to("/choose/")))
    if principal.open(f"{home}decisions/").page.xpath(button_to("/accept/")):
        finish(principal.press(button_to("/accept/")))
    timed("split", *principal.open(f"{home}decisions/").form_of(button_to("/split/")))
    timed("publish", *principal.open(f"{home}classes/").form_of("//button[@name='publish']"))
    timed("class lists", *principal.open(f"{home}lists/export/").form_of(PRIMARY))
    timed("wishes", f"{home}wishes/download/")
    [group, *_] = principal.open("/advice/").page.xpath("//a[starts-with(@href, '/advice/groups/')]/@href")
    timed("advice", f"{urlsplit(group).path}export/")
    timed("students", "/students/export/")
    return [f"Forms and exports at {LARGE_SCHOOL:,} students", ", ".join(results)]


WORKS = {work.__name__: work for work in (families, sign_ins, studies, large_school, large_lists)}
SET_UPS = {"embedded": "Embedded", "full": "PostgreSQL and Celery"}


def main() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    works = [WORKS[name] for name in sys.argv[1:] if name not in SET_UPS] or WORKS.values()
    for set_up in [name for name in sys.argv[1:] if name in SET_UPS] or SET_UPS:
        with empty_site(full=set_up == "full") as site:
            site.python(FILL)
            site.start()
            wait_until(lambda site=site: requests.get(f"{site.url}/health/").ok, "the workers")
            print_table(f"{SET_UPS[set_up]}, with no error", ["Work", "Result"], (work(site) for work in works))


if __name__ == "__main__":
    main()
