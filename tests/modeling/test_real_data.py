"""Other countries' marks, on their own scales and with their own subjects."""

import pandas as pd
import pytest
from django.db import connection
from django.urls import reverse

from apps.core.periods import Period
from apps.modeling.models import StoredModel
from apps.students.models import Student
from apps.students.subjects.names import add_subjects
from tests.imports.support import GRADEBOOKS, Visit
from tests.modeling.cohorts import add_cohort
from tests.shared_data import SHARED, needs_shared_data
from tests.support.cast import YEAR, give_marks

pytestmark = needs_shared_data


@pytest.fixture(autouse=True)
def _stale_statistics(cast):
    """As after a first import: PostgreSQL believes that the tables are tiny."""
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
        cursor.execute("SET LOCAL statement_timeout = '60s'")


def add_marks(students, frame, period, top_mark):
    add_subjects(students[0].school, frame.columns, top_mark)
    give_marks(dict(zip(students, frame.astype(float).to_dict("records"), strict=True)), period)


def train(client, run_jobs, **choices):
    suggested = client.get(reverse("modeling:train")).context["form"].initial
    assert client.post(reverse("modeling:train"), suggested | choices).status_code == 302
    run_jobs()
    return StoredModel.objects.first()


def test_saber_by_its_best_module(cast, sign_in, run_jobs):
    frame = pd.read_csv(SHARED / "data/longitudinal/saber.csv")
    best = pd.read_csv(SHARED / "data/tables/saber-best.csv")["best_module"]
    students, client = add_cohort(cast.school, len(frame), grade=11), sign_in(cast.principal)
    add_marks(students, frame.filter(like="_S11"), Period(YEAR, "1"), 100)
    for label, of_label in best.groupby(best):
        Student.objects.filter(pk__in=[students[at].pk for at in of_label.index]).update(aptitude=label)
    model = train(client, run_jobs, method="founding")
    assert (model.labels.kind, len(model.tree.leaves) > 3000) == ("aptitude", True)
    assert len(client.get(model.get_absolute_url()).content) < 200_000


def test_the_uploaded_aptitude_gradebook_mixes_numbers_and_levels(cast, sign_in, run_jobs):
    client, file = sign_in(cast.principal), GRADEBOOKS / "two-letter-codes-with-aptitude.xlsx"
    Visit(client, run_jobs, file.read_bytes()).press("Continue", term="1").confirm()
    model = train(client, run_jobs)
    assert (model.students, model.inputs.by_level) == (240, ("music", "fine_arts", "physical_education"))
    assert model.verdict.marks_tell
    assert model.verdict.best_mark.accuracy > 0.75
