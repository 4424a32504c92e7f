"""Growing and testing a school's tree of aptitudes."""

from dataclasses import replace

from apps.core.messages import Message
from apps.mining.methods import DEFAULT_METHOD, METHODS
from apps.mining.options import TreeOptions
from apps.modeling.dataset.examples import check_other_periods, gather_examples
from apps.modeling.dataset.inputs import Inputs
from apps.modeling.dataset.recipes import Recipe
from apps.modeling.models import StoredModel
from apps.modeling.training.importance import weigh_columns
from apps.modeling.training.tested_tree import Report, learn
from apps.modeling.training.versions import store
from apps.schools.models import School, User
from apps.students.subjects.names import subjects_of


def train(
    school: School, author: User | None, recipe: Recipe, options: TreeOptions | None = None, *, compare: bool = True
) -> StoredModel:
    """Train and store a new version, with the school in scope. It is put in use if none is for its purpose."""
    return store(build_model(school, recipe, options, compare=compare), author)


def build_model(
    school: School,
    recipe: Recipe,
    options: TreeOptions | None = None,
    *,
    compare: bool = True,
    report: Report = lambda share, step: None,
) -> StoredModel:
    """The version, not yet stored. With `compare`, every method is also tested on the same students."""
    report(0.02, Message("Reading marks…"))
    examples = gather_examples(school, recipe)
    check_other_periods(recipe, examples)
    options = _narrow(options or TreeOptions(DEFAULT_METHOD), examples.inputs)
    rivals = {**{name: TreeOptions(name) for name in METHODS}, options.name: options} if compare else {}
    top_marks = {subject.key: subject.top_mark for subject in subjects_of(school)}
    model, tested = learn(examples, options, top_marks=top_marks, rivals=rivals, report=report)
    return StoredModel(
        school=school,
        grade=recipe.advised.grade,
        for_admitted=recipe.advised.is_admission_list,
        source=tested.verdict.source,
        method=model.options.name,
        students=examples.students,
        kept=list(dict.fromkeys([*weigh_columns(model.tree), *(model.kept if model.reduct else ())])),
        inputs=examples.inputs,
        labels=recipe.labels,
        recipe=recipe,
        report=tested,
        fitted=model.to_document(),
    )


def _narrow(options: TreeOptions, inputs: Inputs) -> TreeOptions:
    """The form offers fuzzy sets for all the school's subjects, of which the model may read only some."""
    numeric = set(inputs.subjects) - set(inputs.by_level)
    return replace(options, fuzzy_sets={name: sets for name, sets in options.fuzzy_sets.items() if name in numeric})
