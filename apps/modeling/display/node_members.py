"""The students whom a node of a tree covers."""

from collections.abc import Iterable, Mapping
from typing import Any

from apps.db.planner import in_bulk
from apps.mining.trees.stored import Tree
from apps.modeling.dataset.inputs import Inputs, SubjectMarks
from apps.students.classes.groups import Group, with_class_name
from apps.students.models import Student

# Under soft thresholds and missing marks a student is partly in several nodes. A sliver is not worth listing.
LEAST_SHARE = 0.1


@in_bulk()
def find_members(
    tree: Tree, node: int, inputs: Inputs, rows: Mapping[int, SubjectMarks], group: Group
) -> list[tuple[int, float]]:
    """Each student's id and how much of them comes to the node: the closest fits first, and then by name."""
    from apps.mining.prediction import reach

    if not rows:
        return []
    share_of = dict(zip(rows, reach(tree, inputs.frame(rows.values()), node).round(2).tolist(), strict=True))
    by_name = group.students().values_list("pk", flat=True)
    members = [(student, share_of[student]) for student in by_name if share_of.get(student, 0) >= LEAST_SHARE]
    return sorted(members, key=lambda member: -member[1])


def list_members(members: Iterable[tuple[int, float]], year: int) -> list[tuple[Any, float]]:
    """The students themselves, each with a `class_name`."""
    share_of = dict(members)
    students = with_class_name(Student.objects.all(), year).in_bulk(share_of)
    return [(students[student], share) for student, share in share_of.items() if student in students]
