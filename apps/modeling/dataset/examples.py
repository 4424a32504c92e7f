"""The examples that a recipe gives: each student's marks in a year, with a label."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from apps.core.messages import BadInput
from apps.db.planner import in_bulk
from apps.mining.table import Table
from apps.modeling.dataset.inputs import SubjectMarks, TreeInputs, read_marks
from apps.modeling.dataset.recipes import MISSED, REACHED, LabelKind, Recipe
from apps.modeling.dataset.self_grading import check_not_copied, check_order
from apps.schools.models import School
from apps.students.classes.groups import Group
from apps.students.subjects.names import subjects_of

LEAST_STUDENTS = 20
MOST_LABELS = 50
# A subject is read only if this share of the students to be advised has it, and half of those learned from.
ADVISED_SHARE = 0.8
LEARNED_SHARE = 0.5


class Example(NamedTuple):
    student: int
    row: SubjectMarks
    label: str
    gender: str


@dataclass(frozen=True)
class Examples:
    inputs: TreeInputs
    items: list[Example]

    @property
    def students(self) -> int:
        return len({example.student for example in self.items})

    @property
    def units(self) -> np.ndarray:
        """(rows,) numbers each row's student, whose rows of several years belong in one fold."""
        return np.unique([example.student for example in self.items], return_inverse=True)[1]

    def table(self) -> Table:
        frame = self.inputs.frame(example.row for example in self.items)
        frame[""] = [example.label for example in self.items]
        return Table.from_frame(frame, nominal=self.inputs.by_level)


def gather_examples(school: School, recipe: Recipe) -> Examples:
    """Raises BadInput, naming the cause, if no honest model could be trained on them."""
    advised = _read_advised(recipe)
    check_order(recipe)
    items = [example for group in recipe.learn_from for example in _examples_of(group, recipe)]
    _check_enough(items)
    inputs = _common_inputs(school, recipe, advised)
    learned = Counter(subject for example in items for subject in inputs.pick(example.row))
    subjects = tuple(subject for subject in inputs.subjects if learned[subject] >= LEARNED_SHARE * len(items))
    if not subjects:
        raise BadInput("The students to learn from have marks in other subjects than the students to be advised.")
    inputs = TreeInputs(recipe.slots, subjects, tuple(subject for subject in inputs.by_level if subject in subjects))
    items = [example._replace(row=row) for example in items if (row := inputs.pick(example.row))]
    _check_enough(items)
    if recipe.labels.kind == LabelKind.APTITUDE:
        check_not_copied([example.row for example in items], [example.label for example in items])
    return Examples(inputs, items)


def _read_advised(recipe: Recipe) -> list[SubjectMarks]:
    if len({slot.kind for slot in recipe.slots}) > 1:
        raise BadInput("Report averages, tests and exams cannot be averaged together. Choose marks of one kind.")
    group = recipe.advised
    rows = read_marks(group.students(), [slot.period(group.year) for slot in recipe.slots])
    if not rows:
        raise BadInput("The students to be advised have no marks in the chosen periods.")
    return list(rows.values())


def _common_inputs(school: School, recipe: Recipe, rows: Collection[SubjectMarks]) -> TreeInputs:
    least = ADVISED_SHARE * len(rows)
    counts = Counter((subject, isinstance(mark, str)) for row in rows for subject, mark in row.items())
    keys = [subject.key for subject in subjects_of(school)]
    subjects = tuple(key for key in keys if max(counts[key, False], counts[key, True]) >= least)
    return TreeInputs(recipe.slots, subjects, tuple(key for key in subjects if counts[key, True] > counts[key, False]))


@in_bulk()
def _examples_of(group: Group, recipe: Recipe) -> list[Example]:
    labels, students = recipe.labels, group.students()
    rows = read_marks(students, [slot.period(group.year) for slot in recipe.slots])
    facts = list(students.order_by("pk").values_list("pk", "gender", "aptitude"))
    if labels.slot is None or labels.pass_mark is None:
        label_of = {student: aptitude for student, _, aptitude in facts if aptitude}
    else:
        label_of = {
            student: REACHED if mark >= labels.pass_mark else MISSED
            for student, later in read_marks(students, [labels.slot.period(group.year)]).items()
            if isinstance(mark := later.get(labels.subjects[0]), int | float)
        }
    return [
        Example(student, rows[student], label_of[student], gender)
        for student, gender, _ in facts
        if student in rows and student in label_of
    ]


def _check_enough(items: Collection[Example]) -> None:
    students = len({example.student for example in items})
    if students < LEAST_STUDENTS:
        raise BadInput(
            "Too few students to learn from: {count} have both the marks and an answer to learn, and at least {least} "
            "are needed. Choose more years, upload more marks, or mark more aptitudes.",
            count=students,
            least=LEAST_STUDENTS,
        )
    labels = len({example.label for example in items})
    if labels == 1:
        raise BadInput(
            "All {count} students have the same aptitude or result, so there is nothing to tell apart. "
            "At least two different ones are needed.",
            count=students,
        )
    if labels > MOST_LABELS:
        raise BadInput(
            "There are {count} different aptitudes, and a tree can choose among at most {limit}. "
            "Was the right column marked as the aptitude?",
            count=labels,
            limit=MOST_LABELS,
        )
