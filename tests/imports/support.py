"""Going through the import pages as a person would."""

import json
from pathlib import Path

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django_scopes import scope
from lxml import html

from apps.core.messages import Message
from apps.imports.models import Import
from apps.jobs.models import Job
from apps.jobs.running import run_job
from apps.students.models import ReportCard
from tests.sheets.files import xlsx

GRADEBOOKS = Path(__file__).parents[1] / "data/gradebooks"
AWKWARD = GRADEBOOKS / "awkward"
GRADEBOOK_NAMES = sorted(file.name.removesuffix(".expected.json") for file in GRADEBOOKS.glob("*.expected.json"))
TITLE = ["Bảng điểm tổng kết học kỳ 1 năm học 2026-2027"]


def expected(name):
    return json.loads((GRADEBOOKS / f"{name}.expected.json").read_text(encoding="utf-8"))


def gradebook(header, *rows, title=TITLE):
    return xlsx([title, header.split(","), *rows])


def marks_of(student, **period):
    return [
        card.marks for card in ReportCard.objects.filter(student=student, **period).order_by("year", "term", "kind")
    ]


def past_reading(client, response):
    """If the page waits for a file to be read or checked, run that job and give the page that it leads to."""
    url = response.request["PATH_INFO"]
    waiting = Job.objects.filter(state="queued", kind__in=["imports.read", "imports.draw"])
    if url.startswith("/jobs/") and (job := waiting.filter(pk=url.split("/")[2]).first()):
        with scope():
            run_job(job.pk)
        return past_reading(client, client.get(url, follow=True))
    return response


class Visit:
    """One upload, and the page that the person is looking at."""

    def __init__(self, client, run_jobs, *contents, name="diem.xlsx", page="imports:upload"):
        self.client, self.run_jobs = client, run_jobs
        files = [SimpleUploadedFile(name, content) for content in contents]
        self._show(client.post(reverse(page), {"files": files}, follow=True))
        self.upload = Import.everywhere.first()

    def open(self, url=None):
        return self._show(self.client.get(url or self.upload.get_absolute_url(), follow=True))

    def follow(self, text):
        (link, *_) = self.page.xpath("//a[contains(., $text)]", text=text)
        return self.open(link.get("href"))

    def press(self, text, fields=(), **more_fields):
        """Submit the form of the button with this text, with what the form holds and these changes."""
        (button, *_) = self.page.xpath("//main//button[contains(., $text)]", text=text)
        assert button.get("disabled") is None, self.text
        form = next(button.iterancestors("form"))
        changes = dict(fields, **more_fields)
        assert changes.keys() <= set(form.inputs.keys()), self.text
        data = dict(form.form_values()) | changes
        if button.get("name"):
            data[button.get("name")] = button.get("value", "")
        return self._show(self.client.post(form.get("action") or self.path, data, follow=True))

    def confirm(self):
        return self.press("Confirm and import").finish()

    def undo(self):
        return self.open().press("Undo this import").finish()

    def finish(self):
        """Run the job. `failure` is then what it failed with, if anything."""
        job = Job.objects.get(pk=self.path.split("/")[2])
        self.run_jobs()
        job.refresh_from_db()
        assert job.state in ("done", "failed")
        self.failure = job.message and str(Message.from_json(job.message))
        self.upload.refresh_from_db()
        return self.open()

    @property
    def is_ready(self):
        return bool(self.page.xpath("//button[@id='confirm'][not(@disabled)]"))

    @property
    def questions(self):
        return {name for form in self.page.xpath("//form[@id='questions']") for name in form.fields} - {
            "csrfmiddlewaretoken"
        }

    def _show(self, response):
        assert response.status_code == 200
        response = past_reading(self.client, response)
        self.path = response.request["PATH_INFO"]
        self.page = html.fromstring(response.content.decode())
        self.text = " ".join(" ".join(self.page.find(".//main").itertext()).split())
        return self
