import random
from pathlib import Path

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from lxml import html

from apps.core.periods import Period
from apps.students.models import Student
from apps.studies.models import Study
from tests.imports.support import past_reading
from tests.support.cast import YEAR, add_class, add_student, give_marks

WORKED = Path(__file__).parents[1] / "data/worked"
WARNING = {"group": f"grade-{YEAR}-9", "later": "0:2:average", "subject": "chemistry", "earlier": "0:1:average"}


def upload(client, content, url=None):
    sent = client.post(url or reverse("studies:list"), {"files": SimpleUploadedFile("bang.csv", content)}, follow=True)
    return past_reading(client, sent)


def run_table(client, run_jobs, content, **choices):
    """Upload, and send the set-up form as it is offered but for these choices."""
    page = upload(client, content)
    [form] = html.fromstring(page.text).xpath("//form[.//button[@id='run']]")
    job_page = client.post(page.request["PATH_INFO"], dict(form.form_values()) | choices)
    run_jobs()
    study = Study.objects.first()
    study.page = client.get(job_page.url, follow=True)
    return study


def run_warning(client, run_jobs, **choices):
    job_page = client.post(reverse("studies:new_warning"), {**WARNING, "pass_mark": "5", **choices})
    run_jobs()
    return client.get(job_page.url, follow=True)


def add_last_year(cast):
    """Last year's grade 9, in which most of those under 5 in math went on to fail chemistry."""
    chance, old_class = random.Random(0), add_class(cast.school, "9A", 9, YEAR - 1)
    first = {
        add_student(old_class, f"Cựu Học Sinh {number}"): {"math": chance.randint(20, 99) / 10, "literature": 7.0}
        for number in range(120)
    }
    give_marks(first, Period(YEAR - 1, "1"))
    fails = {student: (marks["math"] < 5) != (chance.random() < 0.06) for student, marks in first.items()}
    give_marks({student: {"chemistry": 3.0 if fails[student] else 7.0} for student in first}, Period(YEAR - 1, "2"))
    Student.objects.filter(pk__in=[student.pk for student in first]).update(left_on=f"{YEAR}-05-31")
    return sum(fails.values())


def text_of(page, element_id):
    return " ".join(" ".join(html.fromstring(page.text).get_element_by_id(element_id).itertext()).split())


def rows_of(page, element_id):
    """A table's cells by the first word of each row."""
    rows = html.fromstring(page.text).get_element_by_id(element_id).xpath(".//tbody/tr")
    return {
        row[0].text_content().split()[0]: [" ".join(cell.text_content().split()) for cell in row[1:]] for row in rows
    }
