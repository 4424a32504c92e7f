"""What a school has for learning one group's aptitudes, and the sensible recipe that follows from it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count, Max, QuerySet

from apps.core.periods import Kind
from apps.modeling.dataset.examples import LEAST_STUDENTS
from apps.modeling.dataset.inputs import consenting
from apps.modeling.dataset.recipes import LabelKind, Labels, Recipe
from apps.modeling.dataset.relative_periods import ENTRANCE_EXAM, Slot
from apps.schools.models import School
from apps.students.classes.groups import Group
from apps.students.models import Enrolment, MarkHistogram, Student
from apps.students.subjects.catalogue import FIRST_UPPER_GRADE

# A period is preselected only if it has this share of the students that the fullest has.
FULL_ENOUGH = 0.8


class MarkStock:
    """How many of each grade have a mark in each period's fullest subject, by the histograms' `counted` field."""

    def __init__(self, histograms: QuerySet[MarkHistogram], counted: str) -> None:
        unnamed = histograms.filter(exam="")  # a `Slot` cannot name an exam
        self.counts = list(unnamed.values_list("grade", "year", "term", "kind").annotate(Max(counted)))

    def slots_of(self, group: Group) -> dict[Slot, int]:
        """The periods of this cohort, in whichever grade it then was."""
        return {
            Slot(year - group.year, term, kind): count
            for grade, year, term, kind, count in self.counts
            if year - group.year == grade - group.grade
        }


@dataclass(frozen=True)
class AvailableMarks:
    """Of the school in scope. It counts from histograms and reads no report card, so a page can afford it."""

    school: School

    @cached_property
    def labelled(self) -> dict[Group, int]:
        """How many students with an aptitude each grade of each year has, the latest year first."""
        # The joined table is given the school, or PostgreSQL scans every school's rows of it.
        enrolments = Enrolment.objects.filter(
            school_class__school=self.school, student__in=with_aptitude().values("pk")
        )
        counts = enrolments.values_list("year", "school_class__grade").annotate(Count("pk"))
        return {Group(year, grade): count for year, grade, count in counts.order_by("-year", "school_class__grade")}

    @cached_property
    def _stock(self) -> MarkStock:
        return MarkStock(MarkHistogram.objects.filter(school=self.school), "entries")

    def slots_of(self, group: Group) -> dict[Slot, int]:
        """The marks that a grade has had so far, the latest first, with about how many students have each."""
        counts = {slot: count for slot, count in self._stock.slots_of(group).items() if slot.offset <= 0}
        if group.is_admission_list:
            # An old list's students have gone on to earn marks that no new list will have.
            counts = {slot: count for slot, count in counts.items() if not slot.follows(ENTRANCE_EXAM)}
        return {slot: counts[slot] for slot in sorted(counts, key=lambda slot: (-slot.end, slot.start, slot.kind))}

    def choose_advised(self, groups: Iterable[Group]) -> Group:
        """Of the latest groups that have marks, one with aptitudes to learn from, or else the nearest to choosing."""

        def nearness(group: Group) -> tuple[bool, int, bool, bool, int]:
            taught = sum(count for each, count in self.labelled.items() if each.grade == group.grade)
            is_choosing = group.is_admission_list or group.grade == FIRST_UPPER_GRADE - 1
            return bool(self.slots_of(group)), group.year, taught >= LEAST_STUDENTS, is_choosing, -group.grade

        return max(groups, key=nearness)

    def suggest(self, advised: Group) -> Recipe:
        """The latest marks that most have, report averages if possible, from which there is something to learn."""
        counts = self.slots_of(advised)
        least = FULL_ENOUGH * max(counts.values(), default=0)
        ranked = sorted(counts, key=lambda slot: (counts[slot] < least, slot.kind != Kind.AVERAGE))
        recipes = [self.recipe(advised, (slot,)) for slot in ranked] or [self.recipe(advised, ())]
        return next((each for each in recipes if self._is_enough(each.learn_from)), recipes[0])

    def recipe(self, advised: Group, slots: tuple[Slot, ...]) -> Recipe:
        """It learns from the same grade in every year or, if those are too few, from every grade."""
        groups = tuple(group for group in self.labelled if self.slots_of(group).keys() & slots)
        alike = tuple(group for group in groups if group.grade == advised.grade)
        return Recipe(advised, slots, Labels(LabelKind.APTITUDE.value), alike if self._is_enough(alike) else groups)

    def _is_enough(self, groups: Iterable[Group]) -> bool:
        return sum(self.labelled[group] for group in groups) >= LEAST_STUDENTS


def with_aptitude() -> QuerySet[Student]:
    return consenting(Student.objects.exclude(aptitude="")).order_by()


def suggest_recipe(school: School, advised: Group) -> Recipe:
    return AvailableMarks(school).suggest(advised)
