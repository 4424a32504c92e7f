"""From examples to a tested tree. Nothing here reads or writes the database."""

from collections.abc import Callable, Mapping

import numpy as np

from apps.core.messages import Message
from apps.mining.evaluation import cross_validate
from apps.mining.fitting import Model, fit
from apps.mining.options import TreeOptions
from apps.mining.preparation.folds import deal_folds
from apps.modeling.dataset.examples import Examples
from apps.modeling.training.baselines import guess_by_best_mark
from apps.modeling.training.reports import TreeReport, make_report

Report = Callable[[float, Message | None], None]


def learn(
    examples: Examples,
    options: TreeOptions,
    *,
    top_marks: Mapping[str, float],
    rivals: Mapping[str, TreeOptions],
    report: Report,
) -> tuple[Model, TreeReport]:
    """Grow a tree, and test it and the rival methods on the same folds."""

    def between(start: float, length: float) -> Callable[[float], None]:
        return lambda share: report(start + length * share, None)

    table, students = examples.table(), examples.units
    folds = deal_folds(table, groups=students)
    report(0.15, Message("Finding the subjects that matter and growing the tree…"))
    model = fit(table, options, between(0.15, 0.1), students)
    report(0.25, Message("Testing it on students it has not seen…"))
    evaluation = cross_validate(table, options, folds, students, between(0.25, 0.35))
    methods = {}
    for done, (name, rival) in enumerate(rivals.items()):
        start, length = 0.6 + 0.35 * done / len(rivals), 0.35 / len(rivals)
        report(start, Message("Comparing it with the other methods…"))
        is_same = rival == options
        methods[name] = evaluation if is_same else cross_validate(table, rival, folds, students, between(start, length))
    best_mark, genders = guess_by_best_mark(table, top_marks, folds), np.array([each.gender for each in examples.items])
    return model, make_report(evaluation, units=students, best_mark=best_mark, methods=methods, genders=genders)
