"""One school's training examples, as a department's job reads them. They never leave the job."""

from collections.abc import Mapping

from apps.core.messages import BadInput
from apps.modeling.dataset.examples import Example, gather_examples
from apps.modeling.dataset.recipes import Labels, Recipe
from apps.modeling.dataset.relative_periods import Slot
from apps.schools.access import school_scope
from apps.schools.models import School
from apps.students.classes.groups import Group
from apps.students.models import MarkHistogram, Subject


def read_history(school: School, grade: int, slots: tuple[Slot, ...], labels: Labels) -> list[Example]:
    """A row for each student who has been through this grade, or none if the school has too few to learn from."""
    with school_scope(school.pk):
        slot = slots[0]
        marked = MarkHistogram.objects.filter(term=slot.term, kind=slot.kind, grade=grade + slot.offset)
        groups = tuple(Group(year - slot.offset, grade) for year in sorted(set(marked.values_list("year", flat=True))))
        if not groups:
            return []
        try:
            examples = gather_examples(school, Recipe(groups[-1], slots, labels, groups))
        except BadInput:
            return []
    # Someone who repeated the grade counts once, so that a node's rows are its students.
    return list({example.student: example for example in examples.items}.values())


def read_top_marks(school: School) -> dict[str, float]:
    with school_scope(school.pk):
        return dict(Subject.objects.values_list("key", "top_mark"))


def rescale(example: Example, own: Mapping[str, float], wanted: Mapping[str, float]) -> Example:
    """With only the wanted subjects' numbers, on the wanted scales."""
    row = {
        subject: round(mark * wanted[subject] / own[subject], 4)
        for subject, mark in example.row.items()
        if subject in wanted and not isinstance(mark, str)
    }
    return example._replace(row=dict(row))
