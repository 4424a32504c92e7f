"""Using pages as a person would, without a browser."""

from io import BytesIO

import openpyxl
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import translation
from lxml import html

from apps.schools.models import AuditEntry


class Screen:
    def __init__(self, client, view, *arguments, **query):
        self.client = client
        self.show(client.get(reverse(view, args=arguments), query))

    def show(self, response):
        assert response.status_code == 200
        self.url = response.wsgi_request.get_full_path()
        self.page = html.fromstring(response.content.decode())
        self.text = " ".join(" ".join(self.page.find(".//main").itertext()).split())
        return self

    def press(self, text, fields=(), **more_fields):
        """Submit the form of the first button with this text. The screen stays as it was, like an open tab."""
        (button, *_) = self.page.xpath("//main//button[contains(., $text)]", text=text)
        form = next(button.iterancestors("form"))
        changes = dict(fields, **more_fields)
        assert changes.keys() <= set(form.inputs.keys())
        data = {}
        for name, value in form.form_values():
            data.setdefault(name, []).append(value)
        if button.get("name"):
            data[button.get("name")] = button.get("value", "")
        after = object.__new__(Screen)
        after.client = self.client
        url = button.get("formaction") or form.get("action") or self.url
        return after.show(self.client.post(url, data | changes, follow=True))

    def field(self, label):
        """The name of the field with this label."""
        (found,) = self.page.xpath("//*[@id = //label[. = $label]/@for]", label=label)
        return found.name

    @property
    def row_headings(self):
        return [cell.text_content() for cell in self.page.xpath("//main//tbody/tr/th/a")]


def sheets_of(response):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(BytesIO(response.content))}


def logged(**filters):
    with translation.override("en"):
        return [entry.sentence for entry in AuditEntry.objects.filter(**filters)]


def count_queries(action):
    with CaptureQueriesContext(connection) as queries:
        action()
    return len(queries)


def class_in(student, year):
    return student.enrolments.filter(year=year).values_list("school_class__name", flat=True).first()
