"""What a school has to train on for one group of students, and the sensible recipe that follows from it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count, F, Q

from apps.core.marks import LEVELS
from apps.core.periods import Kind
from apps.db.planner import in_bulk
from apps.modeling.dataset.examples import LEAST_STUDENTS
from apps.modeling.dataset.inputs import cards_in, consenting
from apps.modeling.dataset.recipes import LabelKind, Labels, Recipe
from apps.modeling.dataset.relative_periods import ENTRANCE_EXAM, Slot
from apps.modeling.dataset.year_marks import subjects_marked_afresh
from apps.schools.models import School
from apps.students.classes.groups import Group, groups_of
from apps.students.models import Enrolment, MarkHistogram, ReportCard, Student
from apps.students.subjects.catalogue import UPPER_SECONDARY_ELECTIVES
from apps.students.subjects.names import subjects_of
from apps.students.visibility import Reach

# A period is preselected only if it has this share of the students that the fullest has.
FULL_ENOUGH = 0.8
LAST_LOWER_GRADE = 9


@dataclass(frozen=True)
class Survey:
    school: School
    advised: Group

    @cached_property
    def input_slots(self) -> dict[Slot, int]:
        """The marks that the advised students have had so far, latest first, with how many of them have each."""
        year = self.advised.year
        cards = ReportCard.objects.filter(student__in=consenting(self.advised.students()).values("pk"), year__lte=year)
        counts = {
            Slot(then - year, term, kind): count
            for then, term, kind, count in cards.values_list("year", "term", "kind").annotate(Count("pk"))
        }
        if self.advised.is_admission_list:
            # An old list's students have gone on to earn marks that no new list will have.
            counts = {slot: count for slot, count in counts.items() if not slot.follows(ENTRANCE_EXAM)}
        return {slot: counts[slot] for slot in sorted(counts, key=lambda slot: (-slot.end, slot.start, slot.kind))}

    @cached_property
    def _cards(self) -> dict[Group, dict[Slot, tuple[int, int]]]:
        """For each grade of each year, how many of its students have each slot, and how many with an aptitude."""
        rows = (
            # Each joined table is given the school, or PostgreSQL scans every school's rows of it.
            Enrolment.objects.filter(
                school=self.school,
                school_class__school=self.school,
                student__school=self.school,
                student__cards__school=self.school,
            )
            .exclude(student__consent=Student.Consent.WITHDRAWN)
            .values_list(
                "year", "school_class__grade", "student__cards__year", "student__cards__term", "student__cards__kind"
            )
            .annotate(Count("pk"), labelled=Count("pk", filter=Q(student__aptitude__gt="")))
            .order_by(F("year").desc(), "school_class__grade")
        )
        cards: defaultdict[Group, dict[Slot, tuple[int, int]]] = defaultdict(dict)
        for year, grade, then, term, kind, count, labelled in rows:
            cards[Group(year, grade)][Slot(then - year, term, kind)] = count, labelled
        return cards

    def teaching_groups(self, slots: tuple[Slot, ...], later: Slot | None) -> dict[Group, int]:
        """The grades that could be learned from, with at most how many students. With no `later` slot, by aptitude."""
        found = {}
        for group, cards in self._cards.items():
            count, labelled = max((cards.get(slot, (0, 0)) for slot in slots), default=(0, 0))
            found[group] = min(count, cards.get(later, (0, 0))[0]) if later else labelled
        nearest_first = sorted(found, key=lambda group: abs(group.grade - self.advised.grade))
        return {group: found[group] for group in nearest_first if found[group]}

    def choose_groups(self, slots: tuple[Slot, ...], later: Slot | None) -> tuple[Group, ...]:
        """The same grade in every year or, if that is too few, every grade."""
        groups = self.teaching_groups(slots, later)
        alike = [group for group in groups if group.grade == self.advised.grade]
        return tuple(alike if later or sum(groups[group] for group in alike) >= LEAST_STUDENTS else groups)

    def later_slots(self, slots: tuple[Slot, ...]) -> dict[Slot, int]:
        """The later marks that earlier students of this grade have, the most promising first."""
        known = {slot for cards in self._cards.values() for slot in cards if all(map(slot.may_follow, slots))}
        later = {slot for slot in known if all(map(slot.follows, slots))}
        # Telling takes reading the marks, so it is done only where there is nothing else to learn from.
        if not any(self._count(slots, slot) for slot in later):
            later = {slot for slot in known - later if subjects_marked_afresh(self.choose_groups(slots, slot), slot)}
        counts = {slot: self._count(slots, slot) for slot in later}
        fullest = max(counts.values(), default=0)

        def promise(slot: Slot) -> tuple[bool, bool, bool, int, int, int]:
            # The next year's marks are the ones that a choice of electives is about.
            is_this_year = slot.offset <= (-1 if self.advised.is_admission_list else 0)
            is_thin = counts[slot] < max(LEAST_STUDENTS, fullest / 4)
            return is_thin, is_this_year, slot.kind != Kind.AVERAGE, -counts[slot], slot.start, -slot.end

        return {slot: counts[slot] for slot in sorted(later, key=promise) if counts[slot]}

    def later_subjects(self, slot: Slot, groups: tuple[Group, ...]) -> list[str]:
        """Those in which these grades' students were marked then, in the order of a report card."""
        marked: set[str] = set()
        for group in groups:
            period = slot.period(group.year)
            grades = cards_in(group.students(), [period]).values("grade")
            histograms = MarkHistogram.objects.filter(grade__in=grades, **period._asdict())
            marked.update(
                subject
                for subject, counts in histograms.values_list("subject", "counts")
                if any(mark[0].isdigit() or mark in LEVELS for mark in counts)
            )
        return [subject.key for subject in subjects_of(self.school) if subject.key in marked]

    def choose_kind(self) -> str:
        for kind in (LabelKind.APTITUDE, LabelKind.OUTCOME, LabelKind.PASS_MARK):
            if self.count_for(kind) >= LEAST_STUDENTS:
                return kind.value
        return LabelKind.STRENGTHS.value

    def count_for(self, kind: str) -> int:
        """Roughly how many students this way of labelling could learn from."""
        slots = self.choose_slots(kind)
        later = next(iter(self.later_slots(slots)), None) if kind == LabelKind.OUTCOME else None
        if later and len(self.later_subjects(later, self.choose_groups(slots, later))) < 2:
            return 0
        return self._count_for(kind, slots)

    def choose_slots(self, kind: str) -> tuple[Slot, ...]:
        """The latest marks that most have, report averages if possible, from which there is something to learn."""
        fullest = max(self.input_slots.values(), default=0)
        ranked = sorted(
            self.input_slots,
            key=lambda slot: (self.input_slots[slot] < FULL_ENOUGH * fullest, slot.kind != Kind.AVERAGE),
        )
        useful = (slot for slot in ranked if self._count_for(kind, (slot,)) >= LEAST_STUDENTS)
        return (next(useful, ranked[0]),) if ranked else ()

    def _count_for(self, kind: str, slots: tuple[Slot, ...]) -> int:
        if not slots or kind == LabelKind.STRENGTHS:
            return max((self.input_slots[slot] for slot in slots), default=0)
        if kind == LabelKind.APTITUDE:
            return self._count(slots, None)
        return next(iter(self.later_slots(slots).values()), 0)

    def _count(self, slots: tuple[Slot, ...], later: Slot | None) -> int:
        groups = self.teaching_groups(slots, later)
        return sum(groups[group] for group in self.choose_groups(slots, later))


def advisable_groups() -> dict[str, Group]:
    """The grades and admission lists of the school in scope, by key."""
    return {key: group for key, group in groups_of(Reach(whole_school=True)).items() if not group.school_class}


def choose_advised(groups: Iterable[Group]) -> Group:
    """Of the latest groups that have marks, the one that is nearest to choosing its electives."""
    marked = set(MarkHistogram.objects.values_list("year", "grade").distinct())

    def nearness(group: Group) -> tuple[bool, int, bool, bool, int]:
        has_marks = (group.year, group.grade) in marked
        if group.is_admission_list and not has_marks:
            has_marks = ReportCard.objects.filter(student__in=group.students().values("pk")).exists()
        return has_marks, group.year, group.is_admission_list, group.grade == LAST_LOWER_GRADE, -group.grade

    return max(groups, key=nearness)


def choose_outcome_subjects(subjects: list[str]) -> tuple[str, ...]:
    """The electives among them, if there are any to compare."""
    electives = [subject for subject in subjects if subject in UPPER_SECONDARY_ELECTIVES]
    return tuple(electives if len(electives) > 2 else subjects)


@in_bulk()
def suggest_recipe(school: School, advised: Group, kind: str | None = None) -> Recipe:
    """What the training page preselects for a grade or admission list: for this kind of label, or the best there is."""
    survey = Survey(school, advised)
    kind = kind or survey.choose_kind()
    slots = survey.choose_slots(kind)
    if kind == LabelKind.STRENGTHS:
        return Recipe(advised, slots, Labels(kind))
    if kind == LabelKind.APTITUDE:
        return Recipe(advised, slots, Labels(kind), survey.choose_groups(slots, None))
    later = next(iter(survey.later_slots(slots)), None)
    groups = survey.choose_groups(slots, later) if later else ()
    subjects = survey.later_subjects(later, groups) if later else []
    if kind == LabelKind.OUTCOME:
        return Recipe(advised, slots, Labels(kind, later, choose_outcome_subjects(subjects)), groups)
    top_marks = {subject.key: subject.top_mark for subject in subjects_of(school)}
    pass_mark = top_marks[subjects[0]] / 2 if subjects else None
    return Recipe(advised, slots, Labels(kind, later, tuple(subjects[:1]), pass_mark), groups)
