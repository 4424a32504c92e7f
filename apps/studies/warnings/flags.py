"""Whom an early warning lists today. Nothing is stored: the list follows the marks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet

from apps.core.marks import TOP_MARK, Mark, show_mark
from apps.mining.prediction import predict
from apps.mining.rules import Interval, Rule, rules_of
from apps.mining.trees.stored import Tree
from apps.modeling.dataset.inputs import SubjectMarks, cards_in, combine_cards, read_marks
from apps.modeling.dataset.recipes import MISSED
from apps.modeling.outlooks.cohort_marks import read_cohort
from apps.schools.models import School
from apps.students.classes.groups import Group, with_class_name
from apps.students.models import Student, Subject
from apps.students.visibility import Reach
from apps.studies.models import Study
from apps.studies.warnings.questions import Catches

SIGN_ERRORS = 2  # standard errors; a smaller lead over the usual share of failures is often luck
LEAST_CHANCE = 0.01  # no forecast is shown as certain


class WarningSign(NamedTuple):
    """A rule after which failing was clearly commoner than among all the students."""

    rule: Rule
    failed: float  # the share of its students who did


class Flag(NamedTuple):
    student: Any  # with a `class_name`
    chance: float
    latest_mark: Mark | None
    later_mark: Mark | None
    # None for a subject teacher, since a rule would tell them about other subjects. Empty if no one mark stands out.
    reasons: list[str] | None


def on_scale_of_ten(mark: float, subject: str) -> float:
    """Rounded as `read_cohort` rounds, so that a mark equal to the pass mark stays equal to it."""
    return float(np.round(mark * (TOP_MARK / Subject.objects.get(key=subject).top_mark), 4))


def find_signs(tree: Tree) -> list[WarningSign]:
    """The surest first."""
    shares = _failing_shares(tree)
    is_sign = shares > shares[0] + SIGN_ERRORS * np.sqrt(shares[0] * (1 - shares[0]) / np.maximum(tree.rows, 1))
    signs = [WarningSign(rule, float(shares[rule.leaf])) for rule in rules_of(tree) if is_sign[rule.leaf]]
    return sorted(signs, key=lambda sign: -sign.failed)


class WatchList:
    """The students likeliest to fail, of the same grade in each new year."""

    def __init__(self, study: Study, school: School) -> None:
        self.study, self.school, self.question = study, school, study.warning
        first = Group(self.question.year, self.question.grade)
        this_year = Group(max(first.year, school.year), first.grade)
        has_moved_on = this_year.students().exists() or not first.students().filter(left_on=None).exists()
        self.group = this_year if has_moved_on else first
        # A result of the next grade is awaited in the next year, so its students stay listed until others have marks.
        moved_up = Group(school.year - self.question.later.offset, first.grade)
        if first.year <= moved_up.year < self.group.year:
            newer_cards = cards_in(self.group.students(), self.question.inputs.periods(self.group.year))
            self.group = self.group if newer_cards.exists() else moved_up

    @cached_property
    def chances(self) -> dict[int, float]:
        """By student, for all who are present and have marks to go by."""
        present = self.group.students().filter(left_on=None)
        if self.question.ranking is None:
            return self._chances_by_tree(self.question.inputs.read(present, self.group.year))
        ranking, subject = self.question.ranking, self.question.subject
        periods = [slot.period(self.group.year) for slot in ranking.terms]
        subjects = sorted({subject, *ranking.outlook.subjects})
        cohort = read_cohort(self.school, self.group, subjects, periods, with_classes=False)  # they move only standings
        is_marked = ~np.isnan(cohort.marks)
        if not is_marked[:, -1].any():
            return {}
        forecast = ranking.outlook.forecast(replace(cohort.earlier(), classes=None))
        chances = forecast.chance_below(on_scale_of_ten(self.question.pass_mark, subject))[:, 0].tolist()
        # Once the grade has begun a subject, a student with no mark in it does not take it.
        in_subject = is_marked[:, :, cohort.subjects.index(subject)]
        takes = in_subject.any(axis=1) if in_subject[:, -1].any() else forecast.marks_used > 0
        ids = set(present.order_by().values_list("pk", flat=True))
        return {each: chances[row] for row, each in enumerate(cohort.students) if takes[row] and each in ids}

    @property
    def usual_size(self) -> int:
        return max(round(float(_failing_shares(self.study.tree)[0]) * len(self.chances)), 1)

    @cached_property
    def listed(self) -> list[int]:
        """The likeliest first."""
        ranked = sorted(self.chances, key=lambda student: (-self.chances[student], student))
        return ranked[: self.question.list_size or self.usual_size]

    @property
    def catches(self) -> Catches | None:
        chosen = len(self.listed) / len(self.chances) if self.question.list_size and self.chances else None
        return self.question.ranking.catches(chosen) if self.question.ranking else None

    def taught(self, reach: Reach) -> list[int]:
        """The listed students whom this person teaches, in any subject."""
        if reach.whole_school:
            return self.listed
        own = set(reach.students().filter(pk__in=self.listed).values_list("pk", flat=True))
        return [student for student in self.listed if student in own]

    def named_to(self, reach: Reach) -> list[int]:
        """Those of a teacher's homeroom, and of the classes where they teach this subject."""
        teaches = {pk: subjects for pk, subjects in reach.subjects.items() if self.question.subject in subjects}
        return self.taught(Reach(reach.whole_school, reach.homerooms, teaches))

    def flags(self, ids: Sequence[int], reach: Reach) -> list[Flag]:
        """For some of the students `named_to` this person."""
        subject, year, inputs = self.question.subject, self.group.year, self.question.inputs
        students = Student.objects.filter(pk__in=ids)
        rows, latest = read_marks(students, inputs.periods(year)), self._latest_marks(students)
        later = read_marks(students, [self.question.later.period(year)])
        fully_seen = set(self.taught(Reach(reach.whole_school, reach.homerooms)))
        reasons = self._reasons({each: inputs.pick(rows.get(each, {})) for each in ids if each in fully_seen})
        for each, found in reasons.items():
            mark = latest.get(each)
            if not found and isinstance(mark, float | int) and mark < self.question.pass_mark:
                found.append(f"{self.study.wording.label(MISSED)} ({show_mark(mark)})")
        class_year = max(year, min(self.school.year, year + self.question.later.offset))
        named = with_class_name(students.only("code", "full_name", "birth_date"), class_year).order_by().in_bulk()
        return [
            Flag(
                named[each],
                min(max(self.chances[each], LEAST_CHANCE), 1 - LEAST_CHANCE),
                latest.get(each),
                later.get(each, {}).get(subject),
                reasons.get(each),
            )
            for each in ids
            if each in named
        ]

    def _latest_marks(self, students: QuerySet[Student]) -> dict[int, Mark]:
        """In the subject. Where the last term's is missing, the chance rests on an earlier one."""
        question, subject = self.question, self.question.subject
        slots = question.ranking.terms if question.ranking else question.inputs.slots
        periods = [slot.period(self.group.year) for slot in slots]
        cards = cards_in(students, periods).order_by("year", "term").values_list("student", "marks")
        return {student: marks[subject] for student, marks in cards if subject in combine_cards([marks])}

    def _reasons(self, rows: Mapping[int, SubjectMarks]) -> dict[int, list[str]]:
        signs = {sign.rule.leaf: low_marks_of(sign.rule) for sign in find_signs(self.study.tree)}
        wording = self.study.wording
        return {
            student: wording.reasons(signs[leaf], rows[student]) if leaf in signs and rows[student] else []
            for student, leaf in self._leaves(rows).items()
        }

    def _chances_by_tree(self, rows: Mapping[int, SubjectMarks]) -> dict[int, float]:
        shares = _failing_shares(self.study.tree).tolist()
        return {student: shares[leaf] for student, leaf in self._leaves(rows).items()}

    def _leaves(self, rows: Mapping[int, SubjectMarks]) -> dict[int, int]:
        leaves = predict(self.study.tree, self.question.inputs.frame(rows.values())).leaves.tolist() if rows else []
        return dict(zip(rows, leaves, strict=True))


def low_marks_of(rule: Rule) -> Rule:
    """“Chemistry is at least 4” only parts one sign from a worse one. It is no reason to worry about a student."""
    worrying = (each for each in rule.conditions if getattr(each, "high", True))
    return replace(rule, conditions=tuple(replace(c, low=None) if isinstance(c, Interval) else c for c in worrying))


def _failing_shares(tree: Tree) -> np.ndarray:
    """(nodes,)"""
    return tree.weights[:, tree.classes.index(MISSED)] / np.maximum(tree.rows, 1e-9)
