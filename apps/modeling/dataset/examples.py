"""The examples that a recipe gives: each student's marks in a year, with a label."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from apps.core.messages import BadInput
from apps.core.periods import Kind, Term
from apps.db.planner import in_bulk
from apps.modeling.dataset.inputs import Inputs, Row, read_marks
from apps.modeling.dataset.labels import check_not_copied, check_order, label_by_outcome, label_by_pass_mark
from apps.modeling.dataset.recipes import LabelKind, Recipe
from apps.modeling.dataset.relative_periods import Slot
from apps.modeling.dataset.strengths import LEAST_COHORT, Cohort
from apps.schools.models import School
from apps.students.classes.groups import Group
from apps.students.models import Enrolment
from apps.students.subjects.names import subjects_of

LEAST_STUDENTS = 20
MOST_LABELS = 50
# A subject is read only if this share of the students to be advised has it, and half of those learned from.
ADVISED_SHARE = 0.8
LEARNED_SHARE = 0.5


class Example(NamedTuple):
    student: int
    row: Row
    label: str
    gender: str
    taken: frozenset[str] | None  # the labels that the student could have had; None for any


@dataclass(frozen=True)
class Examples:
    inputs: Inputs
    items: list[Example]

    @property
    def students(self) -> int:
        return len({example.student for example in self.items})

    @property
    def label_counts(self) -> list[tuple[str, int]]:
        return sorted(Counter(example.label for example in self.items).items(), key=lambda pair: (-pair[1], pair[0]))


def gather_examples(school: School, recipe: Recipe) -> Examples:
    """Raises BadInput, naming the cause, if no honest model could be trained on them."""
    advised = _read_advised(recipe)
    check_order(recipe)
    items = [example for group in recipe.learn_from for example in _examples_of(group, recipe)]
    _check_enough(items)
    inputs = _common_inputs(school, recipe, advised, ADVISED_SHARE * len(advised))
    learned = Counter(subject for example in items for subject in inputs.pick(example.row))
    subjects = tuple(subject for subject in inputs.subjects if learned[subject] >= LEARNED_SHARE * len(items))
    if not subjects:
        raise BadInput("The students to learn from have marks in other subjects than the students to be advised.")
    inputs = Inputs(recipe.slots, subjects, tuple(subject for subject in inputs.by_level if subject in subjects))
    items = [example._replace(row=row) for example in items if (row := inputs.pick(example.row))]
    _check_enough(items)
    if recipe.labels.kind == LabelKind.APTITUDE:
        check_not_copied([example.row for example in items], [example.label for example in items])
    return Examples(inputs, items)


def check_other_periods(recipe: Recipe, examples: Examples) -> None:
    """Aptitudes copied from the best mark of a period that overlaps the inputs are just as circular."""
    if recipe.labels.kind != LabelKind.APTITUDE:
        return
    label_of = {example.student: example.label for example in examples.items}
    averages = {Slot(slot.offset, term, Kind.AVERAGE.value) for slot in recipe.slots for term in map(str, Term)}
    overlapping = [
        other for other in averages if any(not other.follows(slot) and not slot.follows(other) for slot in recipe.slots)
    ]
    for group in recipe.learn_from:
        for slot in overlapping:
            marks = read_marks(group.students(), [slot.period(group.year)])
            students = [student for student in marks if student in label_of]
            check_not_copied([marks[student] for student in students], [label_of[student] for student in students])


def inputs_for_strengths(school: School, recipe: Recipe) -> tuple[Inputs, int]:
    """The subjects in which the advised students can be compared, and how many students have marks."""
    advised = _read_advised(recipe)
    comparable = Cohort.of(advised).means
    rows = [{subject: mark for subject, mark in row.items() if subject in comparable} for row in advised]
    inputs = _common_inputs(school, recipe, rows, LEAST_COHORT)
    if len(inputs.subjects) < 2:
        raise BadInput(
            "Relative strengths need marks in at least two subjects for at least {least} students.", least=LEAST_COHORT
        )
    return inputs, len(advised)


def _read_advised(recipe: Recipe) -> list[Row]:
    if len({slot.kind for slot in recipe.slots}) > 1:
        raise BadInput("Report averages, tests and exams cannot be averaged together. Choose marks of one kind.")
    group = recipe.advised
    rows = read_marks(group.students(), [slot.period(group.year) for slot in recipe.slots])
    if not rows:
        raise BadInput("The students to be advised have no marks in the chosen periods.")
    return list(rows.values())


def _common_inputs(school: School, recipe: Recipe, rows: Collection[Row], least: float) -> Inputs:
    counts = Counter((subject, isinstance(mark, str)) for row in rows for subject, mark in row.items())
    keys = [subject.key for subject in subjects_of(school)]
    subjects = tuple(key for key in keys if max(counts[key, False], counts[key, True]) >= least)
    return Inputs(recipe.slots, subjects, tuple(key for key in subjects if counts[key, True] > counts[key, False]))


@in_bulk()
def _examples_of(group: Group, recipe: Recipe) -> list[Example]:
    labels, students = recipe.labels, group.students()
    rows = read_marks(students, [slot.period(group.year) for slot in recipe.slots])
    facts = list(students.order_by("pk").values_list("pk", "gender", "aptitude"))
    taken = {}
    if labels.slot is None:
        label_of = {student: aptitude for student, _, aptitude in facts if aptitude}
    else:
        period = labels.slot.period(group.year)
        compared = set(labels.subjects)
        later = {
            student: {subject: mark for subject, mark in row.items() if subject in compared}
            for student, row in read_marks(students, [period]).items()
        }
        if labels.kind == LabelKind.PASS_MARK:
            label_of = label_by_pass_mark(later, labels)
        else:
            enrolments = Enrolment.objects.filter(year=period.year, student__in=students.values("pk"))
            label_of = label_by_outcome(later, dict(enrolments.values_list("student", "school_class")))
            taken = {student: frozenset(row) for student, row in later.items()}
    return [
        Example(student, rows[student], label_of[student], gender, taken.get(student))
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
            "There are {count} different aptitudes, and a model can choose among at most {limit}. "
            "Was the right column marked as the aptitude?",
            count=labels,
            limit=MOST_LABELS,
        )
