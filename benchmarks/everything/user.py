"""Someone who uses the site within this process, and is timed at every step."""

import io
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import parse_qsl, urljoin, urlsplit

from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import Resolver404, resolve
from lxml import html
from openpyxl import Workbook
from python_calamine import CalamineWorkbook

from apps.imports.models import DrawnPage
from apps.jobs.models import Job
from apps.jobs.workers import run_next
from apps.schools.models import User
from apps.ui.downloads import XLSX
from benchmarks.everything.stopwatch import Operation, Reading, Stopwatch

# Query parameters whose value chooses what a page does, not merely whom it shows.
TELLING = ("format", "show")
REFUSALS = "//main//*[contains(@class, 'errorlist') or @class='notice error'][not(ancestor::*[@hidden])]"


class Failure(Exception):
    """A step did not do what it was meant to, so its time would mean nothing."""


class TimedUser:
    def __init__(self, account: User | None, stopwatch: Stopwatch) -> None:
        self.stopwatch, self.role = stopwatch, account.role if account else "public"
        self.client = Client(SERVER_NAME="127.0.0.1")
        self.failures: list[str] = []
        if account:
            self.client.force_login(account, settings.AUTHENTICATION_BACKENDS[-1])

    def open(self, path: str) -> "TimedUser":
        is_kept = not DrawnPage.objects.filter(url=path).exclude(html="").exists()  # A worker's page is shown once.
        response, reading = self.stopwatch.time(lambda: self.client.get(path), repeat=is_kept)
        return self._land("page", path, response, reading)

    def post(self, path: str, values: Iterable[tuple[str, Any]]) -> "TimedUser":
        form: dict[str, list[Any]] = {}
        for name, value in values:
            form.setdefault(name, []).append(value)
        path = urljoin(self.path, path)
        kind = "upload" if any(isinstance(each[0], SimpleUploadedFile) for each in form.values()) else "form"
        response, reading = self.stopwatch.time(lambda: self.client.post(path, form))
        self._land(kind, path, response, reading, method="".join(form.get("method", [])))
        if refusals := self.page.xpath(REFUSALS):
            raise Failure(f"{path}: {refusals[0].text_content().strip()}")
        return self

    def submit(self, action: str = "", /, **changes: Any) -> "TimedUser":
        """Send the page's first form whose address contains `action`, as it is filled in but for the changes."""
        if not (forms := self.forms(action)):
            raise Failure(f"{self.path} has no form for “{action}”.")
        # One that has the fields, and of those one that posts to this very page.
        form = min(forms, key=lambda each: (not changes.keys() <= set(each.inputs.keys()), bool(each.get("action"))))
        kept = [(name, value) for name, value in form.form_values() if name not in changes]
        return self.post(form.get("action") or self.path, [*kept, *changes.items()])

    def forms(self, action: str) -> list[html.FormElement]:
        return self.page.xpath("//main//form[@method='post'][contains(@action, $action)]", action=action)

    def explore(self, start: str = "/", within: str = "/") -> None:
        """Follow links until one page of every kind has been opened."""
        waiting, seen = deque([start]), set()
        while waiting:
            path = waiting.popleft()
            if not path.startswith(within) or not (kind := self._operation("page", path)) or kind in seen:
                continue
            seen.add(kind)
            try:
                self.open(path)
            except Exception as error:
                self.failures.append(f"{path} as {self.role}: {error!r}")
            else:
                waiting += [urljoin(self.path, link) for link in self.page.xpath("//a/@href | //@hx-get")]

    def _land(self, kind: str, path: str, response: Any, reading: Reading, method: str = "") -> "TimedUser":
        if response.status_code not in (200, 302):
            raise Failure(f"{path} answered {response.status_code}.")
        self.content = response.content
        if "Content-Disposition" in response:
            kind = "export"
        operation = self._operation(kind, path)
        assert operation
        self.stopwatch.keep(operation, reading)
        if response["Content-Type"] == XLSX:
            book = CalamineWorkbook.from_filelike(io.BytesIO(self.content))
            sheets = [book.get_sheet_by_name(name).to_python() for name in book.sheet_names]
            sheets = [[[None if cell == "" else cell for cell in row] for row in rows] for rows in sheets]
            reading.bare_seconds = self.stopwatch.time(lambda: bare_workbook(*sheets), repeat=True)[1].seconds
        if response.status_code == 302:
            target = urljoin(path, response.url)
            if job_id := resolve(urlsplit(target).path).kwargs.get("job_id"):
                self.open(target)
                target = self._run(Job.objects.get(pk=job_id), method)
            return self.open(target)
        if kind != "export":
            self.path, self.page = path, html.fromstring(response.text)
        return self

    def _run(self, job: Job, method: str) -> str:
        self.stopwatch.keep(Operation("job", job.kind, method), self.stopwatch.time(run_next)[1])
        job.refresh_from_db()
        if job.state != Job.State.DONE:
            raise Failure(f"The job {job.kind} is {job.state}: {job.message}")
        return job.result_url

    def _operation(self, kind: str, path: str) -> Operation | None:
        address = urlsplit(path)
        try:
            view = resolve(address.path).view_name
        except Resolver404:
            return None
        asked = dict(parse_qsl(address.query))
        telling = [f"{name}={asked[name]}" for name in TELLING if name in asked]
        telling += ["search"] * ("q" in asked)
        return Operation(kind, view, ", ".join([self.role, *telling]))


def bare_workbook(*sheets: Iterable[Sequence[Any]]) -> bytes:
    """The fastest that openpyxl writes."""
    book = Workbook(write_only=True)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()
