from random import Random

import pytest
from django.utils import translation
from django_scopes import scope

from apps.electives.computing.batches import advise
from apps.mining.options import TreeOptions
from apps.modeling.dataset.available_marks import suggest_recipe
from apps.modeling.training.school_model import train
from apps.modeling.training.versions import put_in_use
from apps.students.classes.groups import Group
from tests.modeling.cohorts import add_cohort, mark
from tests.support.cast import YEAR, give_marks

LOWER = ["math", "literature", "natural_science", "history_geography", "civics", "informatics"]
NINTH = Group(YEAR, 9)


@pytest.fixture(autouse=True)
def _in_english():
    with translation.override("en"):
        yield


@pytest.fixture
def ninth(cast):
    """Grade 9 with unrelated marks, but for `cast.student`, who shines in natural science."""
    random = Random(0)
    students = [*add_cohort(cast.school, 40, grade=9), cast.student_9b]
    marks = {each: {subject: mark(random.gauss(6.5, 1)) for subject in LOWER} | {"arts": "pass"} for each in students}
    marks[cast.student] = dict.fromkeys(LOWER, 6.0) | {
        "natural_science": 9.5,
        "civics": 7.5,
        "informatics": 5.0,
        "arts": "pass",
    }
    give_marks(marks)
    return marks


@pytest.fixture
def give(cast):
    """give(group, grade) advises as the principal."""

    def run(group=NINTH, grade=10):
        with scope(school=cast.school.pk):
            return advise(cast.school, cast.principal, group, grade)

    return run


@pytest.fixture
def train_for(cast):
    def run(group, method="auto"):
        with scope(school=cast.school.pk):
            recipe = suggest_recipe(cast.school, group)
            model = train(cast.school, cast.principal, recipe, TreeOptions(method), compare=False)
            put_in_use(model, cast.principal)
            return model

    return run
