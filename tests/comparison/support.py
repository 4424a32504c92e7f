"""Planting schools with known marks, and reading what a department is shown."""

from io import BytesIO
from itertools import count
from random import Random

from django.urls import reverse
from lxml import html
from openpyxl import load_workbook

from apps.comparison.across_schools.pooling import pool_outlook
from apps.core.periods import Period
from tests.imports.support import Visit
from tests.modeling.cohorts import add_cohort, add_years
from tests.support.cast import YEAR, give_marks

TERM = Period(YEAR, "1")
MARK_PAGES = ["marks", "heat_map", "distribution", "trends", "strictness", "report", "side_by_side"]
_numbers = count()


def add_school(department, name, **fields):
    return department.schools.create(name=name, **{"level": "both", "year": YEAR, **fields})


def add_students(school, size, year=YEAR, grade=10):
    return add_cohort(school, size, year=year, grade=grade, name=f"{grade}X{next(_numbers)}")


def plant(school, marks, subject="math", period=TERM, grade=10):
    """New students, one for each mark."""
    students = add_students(school, len(marks), period.year, grade)
    mark_each(students, marks, subject, period)
    return students


def mark_each(students, marks, subject="math", period=TERM):
    return give_marks({student: {subject: mark} for student, mark in zip(students, marks, strict=False)}, period)


def bell(size, mean, deviation=1.2, seed=0):
    random = Random(f"{size} {mean} {seed}")
    return [round(min(max(random.gauss(mean, deviation), 0), 10), 1) for _ in range(size)]


def add_pooled_model(admin, size=40):
    for number in range(2):
        add_years(add_school(admin.department, f"Trường Mẫu {number}"), size, YEAR, [8, 9], seed=number)
    pooled = pool_outlook(admin, 8, False, lambda share, step: None)
    pooled.is_offered = True
    pooled.save()
    return pooled


class Upload(Visit):
    """One of the department's files, from its upload page on."""

    def __init__(self, client, run_jobs, page, *contents, name="Thi thử.xlsx"):
        super().__init__(client, run_jobs, *contents, name=name, page=f"comparison:{page}")

    def confirm(self, fields=(), **more_fields):
        """Press the confirming button, and follow its job. The page is then the result, or says what went wrong."""
        self.press(self.page.get_element_by_id("confirm").text_content().strip(), fields, **more_fields)
        self.run_jobs()
        return self.open(self.path) if self.path.startswith("/jobs/") else self


def main_of(response):
    assert response.status_code == 200
    return html.fromstring(response.content.decode()).get_element_by_id("main")


def text_of(response):
    return " ".join(main_of(response).text_content().split())


def sheets_of(client, page, *arguments, **query):
    """A page's export: for each sheet, its rows as dictionaries by their first text."""
    response = client.get(reverse(f"comparison:{page}", args=arguments), {**query, "format": "xlsx"})
    sheets = []
    for sheet in load_workbook(BytesIO(response.content)):
        header, *rows = sheet.values
        name = header.index("School") if "School" in header else 0
        sheets.append({row[name]: dict(zip(header, row, strict=False)) for row in rows})
    return sheets


def rows_of(client, page="marks", **query):
    return sheets_of(client, page, **query)[0]
