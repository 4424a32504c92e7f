"""The early warnings that a school has the marks for, and one to preselect that is known to run."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from apps.core.messages import BadInput
from apps.core.periods import Kind
from apps.mining.outlook.fitting import FEWEST_STUDENTS
from apps.modeling.dataset.available_marks import FULL_ENOUGH, MarkStock
from apps.modeling.dataset.examples import gather_examples
from apps.modeling.dataset.recipes import LabelKind, Labels, Recipe
from apps.modeling.dataset.relative_periods import Slot
from apps.schools.models import School
from apps.students.classes.groups import Group
from apps.students.models import MarkHistogram, Subject
from apps.students.subjects.names import subjects_of

# As shares of the scale: the lower ends of the official bands "pass", "fair" and "good".
USUAL_PASS_MARKS = (0.5, 0.65, 0.8)
LEAST_ON_EACH_SIDE = 10
TRIES_PER_GROUP = 4


@dataclass(frozen=True)
class WatchableGrade:
    """A grade that could be watched."""

    group: Group
    learn_from: tuple[Group, ...]
    stock: MarkStock

    @cached_property
    def have(self) -> list[Slot]:
        """What these students have already, from this year and the last."""
        return _in_order(slot for slot in self.stock.slots_of(self.group) if slot.offset in (-1, 0))

    @cached_property
    def most_have(self) -> set[Slot]:
        """Without the periods for which only the first classes' marks are in."""
        counts = self.stock.slots_of(self.group)
        return {slot for slot in self.have if counts[slot] >= FULL_ENOUGH * max(map(counts.__getitem__, self.have))}

    @cached_property
    def pairs(self) -> list[tuple[Slot, Slot]]:
        """Each earlier and later period that enough students have had, the most useful first."""
        students = Counter[tuple[Slot, Slot]]()
        for group in self.learn_from:
            slots = self.stock.slots_of(group)
            for earlier in slots.keys() & self.have:
                for later in slots:
                    if later.offset in (0, 1) and later.may_follow(earlier):
                        students[earlier, later] += min(slots[earlier], slots[later])
        return sorted((pair for pair, count in students.items() if count >= FEWEST_STUDENTS), key=self._usefulness)

    @property
    def outcomes(self) -> list[Slot]:
        return _in_order(later for _, later in self.pairs)

    def inputs_for(self, later: Slot) -> list[Slot]:
        return _in_order(earlier for earlier, its_later in self.pairs if its_later == later)

    def recipe(self, earlier: Slot, later: Slot, subject: str, pass_mark: float) -> Recipe:
        labels = Labels(LabelKind.PASS_MARK.value, later, (subject,), pass_mark)
        with_results = tuple(group for group in self.learn_from if later in self.stock.slots_of(group))
        return Recipe(self.group, (earlier,), labels, with_results)

    def pass_marks(self, school: School, later: Slot) -> dict[Subject, float]:
        """The subjects marked then, each with a mark that enough students fell on each side of."""
        histograms = MarkHistogram.objects.filter(
            grade=self.group.grade + later.offset,
            year__in=[group.year + later.offset for group in self.learn_from],
            term=later.term,
            kind=later.kind,
            exam="",
            numbers__gt=0,
        )
        marks = defaultdict[str, Counter[float]](Counter)
        for subject, counts in histograms.values_list("subject", "counts"):
            marks[subject].update({float(mark): count for mark, count in counts.items() if not mark[0].isalpha()})
        return {each: _divide(marks[each.key], each.top_mark) for each in subjects_of(school) if each.key in marks}

    def _usefulness(self, pair: tuple[Slot, Slot]) -> tuple[object, ...]:
        """From the latest report to the next one that these students have yet to get, or else to their last."""
        earlier, later = pair
        is_known = later in self.most_have
        are_tests = later.kind != Kind.AVERAGE, earlier.kind != Kind.AVERAGE
        when = (-later.end, later.start) if is_known else (later.end, -later.start)
        return is_known, earlier not in self.most_have, are_tests, -earlier.end, earlier.start, when, pair


@dataclass(frozen=True)
class Suggestion:
    prospect: WatchableGrade
    recipe: Recipe
    subjects: list[Subject]  # all that could be chosen
    problem: BadInput | None = None  # why it would not run


def find_prospects(school: School, groups: Iterable[Group]) -> list[WatchableGrade]:
    """A past year's grade is among them only if the school has had no such grade since, which a warning would watch."""
    stock = MarkStock(MarkHistogram.objects.filter(numbers__gt=0, grade__gt=0), "numbers")
    grades = [group for group in groups if not group.school_class and not group.is_admission_list]
    latest = {group.grade: group.year for group in sorted(grades, key=lambda group: group.year)}
    prospects = (
        WatchableGrade(
            group, tuple(each for each in grades if each.grade == group.grade and each.year <= group.year), stock
        )
        for group in grades
        if group.year >= min(school.year, latest[group.grade])
    )
    return [prospect for prospect in prospects if prospect.pairs]


def suggest(school: School, prospects: list[WatchableGrade], later: str, subject: str, *, check: bool) -> Suggestion:
    """The first whose examples can be gathered, as the job will gather them; or else the first, with its problem.

    It keeps to the `later` period and the `subject` that were asked for, where those are on offer.
    """
    failed = []
    for prospect in prospects:
        pairs = [pair for pair in prospect.pairs if pair[1].key == later] or prospect.pairs
        for earlier, result in pairs[:TRIES_PER_GROUP]:
            marks = prospect.pass_marks(school, result)
            chosen = min(marks, key=lambda each: (each.key != subject, marks[each] != each.top_mark / 2))
            recipe = prospect.recipe(earlier, result, chosen.key, marks[chosen])
            try:
                if check:
                    gather_examples(school, recipe)
                return Suggestion(prospect, recipe, list(marks))
            except BadInput as problem:
                failed.append(Suggestion(prospect, recipe, list(marks), problem))
    return failed[0]


def _divide(marks: Counter[float], top: float) -> float:
    """Where hardly anyone fails, there is no failing to learn from, so the mark is raised."""
    total = marks.total()
    least = max(min(LEAST_ON_EACH_SIDE, total // 4), 1)
    for limit in [*(round(share * top, 2) for share in USUAL_PASS_MARKS), *sorted(marks)]:
        if least <= sum(count for mark, count in marks.items() if mark < limit) <= total - least:
            return limit
    return top


def _in_order(slots: Iterable[Slot]) -> list[Slot]:
    return sorted(set(slots), key=lambda slot: (slot.end, slot.term, slot.start, slot.kind))
