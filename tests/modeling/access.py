from django_scopes import scope

from apps.mining.options import TreeOptions
from apps.modeling.dataset.available_marks import suggest_recipe
from apps.modeling.outlooks.cohort_marks import read_cohort
from apps.modeling.outlooks.learning import keep_outlook, learn_outlook
from apps.modeling.training.school_model import train
from apps.students.classes.groups import Group
from tests.modeling.cohorts import add_labelled, add_years, by_threshold
from tests.support.access import ALL_STAFF, PRINCIPAL, PRINCIPALS, Rule
from tests.support.cast import YEAR


def a_model(cast):
    """For grade 9, so that the cast's students are at its root."""
    add_labelled(cast.school, by_threshold, 30, grade=9)
    recipe = suggest_recipe(cast.school, Group(YEAR, 9))
    return [train(cast.school, cast.principal, recipe, TreeOptions("c45"), compare=False).pk]


def an_outlook(cast):
    add_years(cast.school, 40, YEAR, [8, 9])
    with scope(school=cast.school.pk):
        advised = read_cohort(cast.school, Group(YEAR, 9)).so_far()
        return [keep_outlook(learn_outlook(cast.school, advised, {"physics": ["physics"]}, {})).pk]


RULES = {
    "modeling:outlook": Rule(PRINCIPAL, an_outlook),
    "modeling:list": Rule(PRINCIPALS),
    "modeling:train": Rule(PRINCIPALS),
    "modeling:aptitudes": Rule(ALL_STAFF),
    "modeling:model": Rule(PRINCIPAL, a_model),
    "modeling:use": Rule(PRINCIPAL, a_model),
    "modeling:tree_file": Rule(PRINCIPAL, a_model),
    "modeling:rules_file": Rule(PRINCIPAL, a_model),
    "modeling:node": Rule(PRINCIPAL, lambda cast: [*a_model(cast), 0]),
}
