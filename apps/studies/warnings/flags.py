"""Whom an early warning's rules flag today. Nothing is stored: the list follows the marks."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from apps.core.marks import Mark
from apps.db.planner import in_bulk
from apps.mining.rules import Rule, rule_at, rules_of
from apps.modeling.dataset.inputs import Row, read_marks
from apps.modeling.dataset.recipes import MISSED
from apps.modeling.display.wording import Wording
from apps.students.classes.groups import Group, class_order, with_class_name
from apps.students.models import Student
from apps.students.visibility import Reach
from apps.studies.models import Study


class Flag(NamedTuple):
    student: Any  # with a `class_name`
    # None for a subject teacher: a rule would tell them about marks in other subjects.
    rule: Rule | None
    marks: Row
    later_mark: Mark | None
    wording: Wording

    @property
    def reasons(self) -> list[str]:
        return self.wording.reasons(self.rule, self.marks) if self.rule else []


@dataclass(frozen=True)
class Alarms:
    """Counted on students whom the tree had not seen."""

    caught: int
    missed: int
    false: int

    @property
    def failures(self) -> int:
        return self.caught + self.missed

    @property
    def raised(self) -> int:
        return self.caught + self.false

    @property
    def caught_share(self) -> float:
        return self.caught / self.failures

    @property
    def false_share(self) -> float | None:
        return self.false / self.raised if self.raised else None


def count_alarms(study: Study) -> Alarms:
    assert study.report is not None
    evaluation = study.report["evaluation"]
    fail = evaluation["classes"].index(MISSED)
    failed, passed = evaluation["confusion"][fail], evaluation["confusion"][1 - fail]
    return Alarms(caught=failed[fail], missed=failed[1 - fail], false=passed[fail])


def warning_rules(study: Study) -> list[Rule]:
    return list(rules_of(study.tree).where(label=MISSED))


def watched_group(study: Study, school_year: int) -> Group:
    """The same grade in each new year."""
    first = study.recipe.advised
    this_year = Group(max(first.year, school_year), first.grade)
    return this_year if this_year.students().exists() else first


@in_bulk()
def flag_students(study: Study, group: Group, reach: Reach) -> list[Flag]:
    """Those of the teacher's homeroom, and of the classes where they teach the subject; by class and name."""
    from apps.mining.prediction import predict

    labels = study.recipe.labels
    assert labels.slot is not None
    [subject] = labels.subjects
    teaches = {class_id: subjects for class_id, subjects in reach.subjects.items() if subject in subjects}
    students = group.students(Reach(reach.whole_school, reach.homerooms, teaches).students()).filter(left_on=None)
    rows = study.inputs.read(students, group.year)
    if not rows:
        return []
    prediction = predict(study.tree, study.inputs.frame(rows.values()))
    leaves = dict(zip(rows, prediction.leaves.tolist(), strict=True))
    flagged = {student for student, label in zip(rows, prediction.labels, strict=True) if label == MISSED}
    rules = {leaf: rule_at(study.tree, leaf) for leaf in set(leaves.values())}
    fully_seen = set(group.students(reach.homeroom_students()).values_list("pk", flat=True))
    later = read_marks(students, [labels.slot.period(group.year)])

    def flag(student: Any) -> Flag:
        rule = rules[leaves[student.pk]] if student.pk in fully_seen else None
        return Flag(student, rule, rows[student.pk], later.get(student.pk, {}).get(subject), study.wording)

    flags = map(flag, with_class_name(Student.objects.filter(pk__in=flagged), group.year))
    return sorted(flags, key=lambda each: class_order(each.student.class_name or ""))
