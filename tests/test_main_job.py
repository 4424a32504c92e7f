"""The main job from end to end: a grade sheet is uploaded, a tree is grown, and each student gets advice."""

import json
import re
import time
from contextlib import contextmanager
from io import BytesIO
from random import Random

import openpyxl
import pytest
from django.urls import reverse
from playwright.sync_api import expect

from apps.core.periods import year_label
from apps.electives.models import Basis, Recommendation
from apps.electives.offer import save_links
from apps.jobs.models import JobFile
from apps.modeling.models import StoredModel
from apps.students.classes.groups import Group
from tests.imports.support import Visit
from tests.modeling.cohorts import mark
from tests.shared_data import SHARED, needs_shared_data
from tests.support.browser import page_faults
from tests.support.cast import YEAR
from tests.support.clicking import confirm, follow, press, sheet, upload

NEW_SCHOOL = """
from apps.schools.models import Department
from tests.support.cast import YEAR, add_class, add_user, assign
school = Department.objects.get().schools.create(name="Trường Mới", level="both", year=YEAR)
add_user("hieutruong", "principal", school)
assign(add_user("giaovien", "teacher", school), add_class(school, "8A", 8))
"""


def test_a_teacher_uploads_and_the_principal_trains_and_advises(either_site, browser):
    either_site.python(NEW_SCHOOL)
    random, rows = Random(0), []
    for number in range(200):
        math, literature, science = (mark(random.gauss(6.5, 1.4)) for _ in range(3))
        rows.append(
            [f"HS{number}", f"Lê Văn An{number}", "8A", math, literature, science, "Toán" if science >= 6.5 else "Văn"]
        )
    rows[0] = ["HS0", "Đặng Thị Hoa", "8A", 5.5, 8.1, 9.3, "Toán"]

    teacher = browser.open(either_site, "giaovien", language="en")
    teacher.goto("/imports/")
    upload(teacher, sheet(YEAR, ["Toán", "Văn", "Cột lạ", "NangKhieu"], rows))
    follow(teacher, "Correct class, term or columns")
    teacher.get_by_label("Cột lạ: Subject").fill("KHTN")
    press(teacher, "Save")
    confirm(teacher)

    page = browser.open(either_site, "hieutruong", language="en")
    page.goto("/models/train/")
    page.get_by_text("Method and options").click()
    page.check("[name=method][value=founding]")
    press(page, "Grow the tree")
    expect(page.locator("#verdict")).to_contain_text("The tree is clearly better")
    expect(page.locator("#subjects")).to_contain_text("Natural science")
    expect(page.locator("#tree")).to_be_visible()
    expect(page.locator("#rule-list")).to_contain_text("THEN")

    page.goto("/advice/")
    follow(page, "Advise the students")
    assert page_faults(page) == []
    page.locator(".cohorts .highlight button").click()
    page.fill("#q", "dang thi hoa")
    expect(page.locator("#results tbody tr")).to_have_count(1)
    assert page_faults(page) == []
    with page.expect_download() as download:
        follow(page, "Export to Excel")
    _, row = openpyxl.load_workbook(BytesIO(download.value.path().read_bytes())).active.values
    assert row[:4] == ("HS0", "Đặng Thị Hoa", "8A", "Math")

    follow(page, "Đặng Thị Hoa")
    expect(page.locator("#answer")).to_contain_text(re.compile(r"tree points to Math: Natural science .*9\.3"))
    expect(page.locator("#rule .leaf.lit").first).to_be_attached()
    assert page_faults(page) == []

    teacher.goto("/advice/try/")
    for subject, typed in (("Math", "7"), ("Literature", "7"), ("Natural science", "8,5")):
        teacher.get_by_label(subject).fill(typed)
    press(teacher, "See the advice")
    expect(teacher.locator("#trial .chips")).to_have_text("Math")
    assert page_faults(teacher) == []
    teacher.goto(page.url)
    teacher.get_by_label("Add a comment").fill("Em rất thích giải toán.")
    press(teacher, "Send the comment")
    expect(teacher.locator("#comments blockquote")).to_have_text("Em rất thích giải toán.")


class RealPath:
    """A principal going through the pages with a real file. Each step's seconds are recorded in the test's report."""

    group = Group(YEAR, 11)

    def __init__(self, client, run_jobs):
        self.client, self.run_jobs, self.seconds = client, run_jobs, {}

    @contextmanager
    def step(self, name):
        started, processor = time.perf_counter(), time.process_time()
        yield
        self.seconds[name] = round(time.perf_counter() - started, 2), round(time.process_time() - processor, 2)

    def upload(self, path, columns, **answers):
        """`columns` says, by position, what the person types about a column."""
        with self.step("upload and preview"):
            visit = Visit(self.client, self.run_jobs, (SHARED / "data" / path).read_bytes(), name="real.csv")
        with self.step("correct the columns"):
            visit.follow("Correct class, term or columns")
            said = {f"column{at}-{name}": value for at, about in columns.items() for name, value in about.items()}
            visit.press("Save", said, class_name="11A", year=year_label(YEAR), term="1", kind="average")
            if visit.questions:
                visit.press("Continue", answers)
        with self.step("import"):
            assert not visit.confirm().failure

    def run(self, name, data):
        job = self.client.post(reverse(name), data)
        assert job.status_code == 302
        self.run_jobs()
        return job.url

    def show(self, url, **query):
        response = self.client.get(url, query, follow=True)
        assert response.status_code == 200
        return response

    def train(self, **choices):
        with self.step("train"):
            job = self.run("modeling:train", self.show(reverse("modeling:train")).context["form"].initial | choices)
        with self.step("model page"):
            assert b'id="verdict"' in self.show(job).content
        return StoredModel.objects.first()

    def advise(self, **choices):
        with self.step("advise"):
            job = self.run("electives:give", {"group": self.group.key, **choices})
        with self.step("list"):
            listed = self.show(job).context
        first = Recommendation.objects.exclude(advised=[]).first()
        with self.step("student page"):
            assert self.show(first.get_absolute_url()).context["advice"].electives
        with self.step("export"):
            self.show(reverse("electives:export", args=[self.group.key]))
            self.run_jobs()
        exported = JobFile.objects.get().content
        book = openpyxl.load_workbook(BytesIO(exported), read_only=True)
        assert sum(1 for _ in book.worksheets[0].rows) == listed["tally"].students + 1
        return first.batch, listed["tally"]


@pytest.fixture
def path(cast, sign_in, run_jobs, record_property):
    walked = RealPath(sign_in(cast.principal), run_jobs)
    yield walked
    record_property("wall and processor seconds", json.dumps(walked.seconds))


def own_subjects(*names, first=0, **about):
    return {at: {"role": "mark", "subject": name, **about} for at, name in enumerate(names, first)}


SCHOOL_SUBJECTS = ["MAT_S11", "CR_S11", "CC_S11", "ENG_S11", "BIO_S11"]
SCHOOL_LEAVING = own_subjects("MAT_S11", "CR_S11", "CC_S11", "BIO_S11", "ENG_S11", scale="100")
MODULES = ["QR_PRO", "CR_PRO", "CC_PRO", "ENG_PRO", "WC_PRO"]


@needs_shared_data
def test_a_tree_of_thousands_of_rules_loses_its_test_and_the_outlook_advises(path):
    path.upload("tables/saber-best.csv", SCHOOL_LEAVING | {5: {"role": "label"}})
    model = path.train(method="founding")
    assert len(model.tree.leaves) > 3000 and not model.can_advise
    save_links(
        model.school, model.author, {key: [module] for key, module in zip(SCHOOL_SUBJECTS, MODULES, strict=True)}
    )
    batch, tally = path.advise()
    assert (batch.basis, tally.students, set(tally.recommended_for)) == (Basis.OUTLOOK, 12_411, set(MODULES))
