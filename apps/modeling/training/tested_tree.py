"""From examples to a tested model. Nothing here reads or writes the database."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from apps.core.messages import Message
from apps.mining.evaluation import Evaluation, cross_validate
from apps.mining.fitting import Model, fit
from apps.mining.options import TreeOptions
from apps.mining.preparation.folds import deal_folds
from apps.mining.table import Column, Table
from apps.mining.trees.stored import Tree
from apps.modeling.dataset.examples import Examples
from apps.modeling.training.baselines import best_mark_feature, best_mark_tree, guess_by_best_mark, most_common_tree
from apps.modeling.training.reports import make_report
from apps.modeling.training.verdicts import Source

Report = Callable[[float, Message | None], None]

# Where a smaller share of the possible labels was not taken, there is no placing for a tree to learn.
PLACED_SHARE = 0.02


@dataclass(frozen=True)
class Learned:
    model: Model
    baseline: Tree | None  # where it is the source of advice
    report: dict[str, Any]
    rows_per_student: int  # the most that one student gave


@dataclass(frozen=True, eq=False)
class Lessons:
    """The examples as a table, and as the table that a tree is taught from. They differ where students were placed."""

    table: Table
    students: np.ndarray  # (rows,)
    possible: np.ndarray  # (rows, classes)
    taught: Table
    copies: int  # each row stands in `taught` this many times running

    @classmethod
    def of(cls, examples: Examples) -> "Lessons":
        items = examples.items
        frame = examples.inputs.frame(example.row for example in items)
        table = Table(
            tuple(
                Column.from_labels(name, frame[name])
                if name in examples.inputs.by_level
                else Column.from_numbers(name, frame[name].to_numpy())
                for name in examples.inputs.subjects
            ),
            Column.from_labels("", pd.Series([example.label for example in items])),
            np.arange(len(items)),
        )
        students = np.unique([example.student for example in items], return_inverse=True)[1]
        classes = table.classes
        possible = np.array([[each.taken is None or label in each.taken for label in classes] for each in items])
        if 1 - possible.mean() < PLACED_SHARE:
            return cls(table, students, possible, table, 1)
        # Had the student taken them all, each subject not taken would have had an even chance of being the strongest.
        # So a student is taught once for each class: as that class if not taken, and otherwise as their own label.
        labels = np.where(possible, table.y[:, None], np.arange(len(classes))).ravel()
        taught = table.take(np.repeat(np.arange(len(table)), len(classes)))
        return cls(
            table, students, possible, replace(taught, target=Column.from_codes("", classes, labels)), len(classes)
        )

    def grow(self, options: TreeOptions, progress: Callable[[float], None]) -> Model:
        model = fit(self.taught, self._scale(options), progress, self.students.repeat(self.copies))
        return replace(model, options=options, tree=self.count_students(model.tree))

    def test(self, options: TreeOptions, folds: np.ndarray, progress: Callable[[float], None]) -> Evaluation:
        """A guess counts only among the subjects that the student took, so knowing the placing earns nothing."""
        copies = self.copies
        trial = cross_validate(
            self.taught, self._scale(options), folds.repeat(copies), self.students.repeat(copies), progress
        )
        chances = (trial.probabilities[::copies] + 1e-9) * self.possible
        return Evaluation(
            trial.classes, self.table.y, chances / chances.sum(axis=1, keepdims=True), folds, trial.leaves
        )

    def count_students(self, tree: Tree) -> Tree:
        return replace(tree, weights=tree.weights / self.copies)

    def _scale(self, options: TreeOptions) -> TreeOptions:
        """The stops count students, not their copies."""
        if self.copies == 1:
            return options
        from apps.mining.auto import MIN_LEAF

        usual_leaf = {"c45": 2, "auto": min(MIN_LEAF, max(len(self.table) // 20, 2))}.get(options.method, 0)
        return replace(
            options,
            min_leaf=(options.min_leaf or usual_leaf) * self.copies or None,
            min_weight=options.min_weight and options.min_weight * self.copies,
        )


def learn(
    examples: Examples,
    options: TreeOptions,
    *,
    top_marks: dict[str, float] | None,
    rivals: Mapping[str, TreeOptions],
    report: Report,
) -> Learned:
    """Grow a tree, and test it and the rival methods on the same folds. Without `top_marks` no best mark is tried."""
    lessons = Lessons.of(examples)
    table = lessons.table
    folds = deal_folds(table, groups=lessons.students)

    report(0.15, Message("Finding the subjects that matter and growing the tree…"))
    model = lessons.grow(options, lambda share: report(0.15 + 0.1 * share, None))
    report(0.25, Message("Testing it on students it has not seen…"))
    evaluation = lessons.test(options, folds, lambda share: report(0.25 + 0.35 * share, None))
    methods = {}
    for done, (name, rival) in enumerate(rivals.items()):
        reached = 0.6 + 0.35 * done / len(rivals)
        report(reached, Message("Comparing it with the other methods…"))
        methods[name] = evaluation if rival == options else lessons.test(rival, folds, _holding(report, reached))

    feature = None if top_marks is None else best_mark_feature(table, top_marks)
    figures = make_report(
        evaluation,
        units=lessons.students,
        possible=lessons.possible,
        best_mark=guess_by_best_mark(table, feature, folds, lessons.possible) if feature else None,
        methods=methods,
        genders=np.array([example.gender for example in examples.items]),
    )
    baseline = None
    if feature and figures["verdict"]["source"] == Source.BEST_MARK:
        baseline = lessons.count_students(best_mark_tree(lessons.taught, feature))
    elif figures["verdict"]["source"] == Source.MOST_COMMON:
        baseline = lessons.count_students(most_common_tree(lessons.taught))
    return Learned(model, baseline, figures, int(np.bincount(lessons.students).max()))


def _holding(report: Report, share: float) -> Callable[[float], None]:
    """Reports no advance, but still lets the job be cancelled."""
    return lambda _: report(share, None)
