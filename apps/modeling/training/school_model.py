"""Training a school's model. It loads pandas and the kernels, so the web process imports it only inside a job."""

from collections.abc import Mapping
from dataclasses import replace

from apps.core.messages import Message
from apps.mining.methods import DEFAULT_METHOD, METHODS
from apps.mining.options import TreeOptions
from apps.modeling.dataset.examples import check_other_periods, gather_examples, inputs_for_strengths
from apps.modeling.dataset.inputs import Inputs
from apps.modeling.dataset.recipes import LabelKind, Recipe
from apps.modeling.models import StoredModel
from apps.modeling.training.importance import weigh_columns
from apps.modeling.training.tested_tree import Learned, Report, learn
from apps.modeling.training.verdicts import FEWEST, Source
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
    stored = StoredModel(
        school=school,
        grade=recipe.advised.grade,
        for_admitted=recipe.advised.is_admission_list,
        labels_json=recipe.labels.to_json(),
        recipe_json=recipe.to_json(),
    )
    if recipe.labels.kind == LabelKind.STRENGTHS:
        inputs, stored.students = inputs_for_strengths(school, recipe)
        stored.inputs_json, stored.source = inputs.to_json(), Source.STRENGTHS
        return stored

    examples = gather_examples(school, recipe)
    check_other_periods(recipe, examples)
    options = _narrow(options or TreeOptions(DEFAULT_METHOD), examples.inputs)
    rivals: Mapping[str, TreeOptions] = {}
    if compare:
        rivals = {**{name: TreeOptions(name) for name in METHODS}, options.name: options}
    top_marks = {subject.key: subject.top_mark for subject in subjects_of(school)}
    has_best_mark = recipe.labels.kind != LabelKind.PASS_MARK
    learned = learn(examples, options, top_marks=top_marks if has_best_mark else None, rivals=rivals, report=report)
    stored.inputs_json, stored.students = examples.inputs.to_json(), examples.students
    return fill_from(stored, learned)


def fill_from(stored: StoredModel, learned: Learned) -> StoredModel:
    """Set all of an unsaved version that comes from learning."""
    model, baseline = learned.model, learned.baseline
    trees = [model.tree, *([baseline] if baseline else [])]
    least_rows = FEWEST * learned.rows_per_student - 1e-6
    stored.is_shareable = all(bool(((tree.rows == 0) | (tree.rows >= least_rows)).all()) for tree in trees)
    stored.source = learned.report["verdict"]["source"]
    stored.method = model.options.name
    stored.kept = list(dict.fromkeys([*weigh_columns(model.tree), *(model.kept if model.reduct else ())]))
    stored.report = learned.report
    stored.model_json = model.to_json()
    stored.baseline_json = baseline.to_json() if baseline else None
    return stored


def _narrow(options: TreeOptions, inputs: Inputs) -> TreeOptions:
    """The form offers fuzzy sets for all the school's subjects, of which the model may read only some."""
    numeric = set(inputs.subjects) - set(inputs.by_level)
    return replace(options, fuzzy_sets={name: sets for name, sets in options.fuzzy_sets.items() if name in numeric})
