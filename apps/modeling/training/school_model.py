"""Growing and testing a school's tree of aptitudes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from apps.core.messages import Message
from apps.mining.evaluation import cross_validate
from apps.mining.fitting import fit
from apps.mining.methods import DEFAULT_METHOD, METHODS
from apps.mining.options import TreeOptions
from apps.mining.preparation.folds import deal_folds
from apps.modeling.dataset.examples import gather_examples
from apps.modeling.dataset.recipes import Recipe
from apps.modeling.dataset.self_grading import check_other_periods
from apps.modeling.models import StoredModel
from apps.modeling.training.importance import weigh_columns
from apps.modeling.training.reports import make_report
from apps.modeling.training.verdicts import guess_by_best_mark
from apps.modeling.training.versions import store
from apps.schools.models import School, User
from apps.students.subjects.names import subjects_of

Report = Callable[[float, Message | None], None]


def train(
    school: School, author: User | None, recipe: Recipe, options: TreeOptions | None = None, *, compare: bool = True
) -> StoredModel:
    """Grow and store a new version, with the school in scope. It is put in use if none is for its purpose."""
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

    def between(start: float, length: float) -> Callable[[float], None]:
        return lambda share: report(start + length * share, None)

    report(0.02, Message("Reading marks…"))
    examples = gather_examples(school, recipe)
    check_other_periods(recipe, {each.student: each.label for each in examples.items})
    # The form offers fuzzy sets for all the school's subjects, of which the tree may read only some.
    options, numeric = options or TreeOptions(DEFAULT_METHOD), {*examples.inputs.subjects} - {*examples.inputs.by_level}
    options = replace(options, fuzzy_sets={name: sets for name, sets in options.fuzzy_sets.items() if name in numeric})
    table, students = examples.table(), examples.units
    folds = deal_folds(table, groups=students)
    report(0.15, Message("Finding the subjects that matter and growing the tree…"))
    model = fit(table, options, between(0.15, 0.1), students)
    report(0.25, Message("Testing it on students it has not seen…"))
    evaluation = cross_validate(table, options, folds, students, between(0.25, 0.35))
    methods = dict.fromkeys(METHODS if compare else (), evaluation)
    for done, name in enumerate(rivals := [name for name in methods if name != options.name]):
        report(start := 0.6 + 0.35 * done / len(rivals), Message("Comparing it with the other methods…"))
        methods[name] = cross_validate(table, TreeOptions(name), folds, students, between(start, 0.35 / len(rivals)))
    best_mark = guess_by_best_mark(table, {subject.key: subject.top_mark for subject in subjects_of(school)}, folds)
    genders = np.array([each.gender for each in examples.items])
    tested = make_report(evaluation, units=students, best_mark=best_mark, methods=methods, genders=genders)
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
