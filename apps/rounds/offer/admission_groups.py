"""Which university admission groups an option keeps open."""

from collections.abc import Iterable, Mapping, Sequence

from django.db import transaction

from apps.db.locks import lock_school
from apps.rounds.models import AdmissionGroup, Option
from apps.schools.models import School
from apps.students.subjects.catalogue import SUBJECTS, UPPER_SECONDARY_ELECTIVES

# Every upper-secondary student takes these, whatever they choose.
COMPULSORY = frozenset({"math", "literature", "foreign_language", "history"})
EXAM_SUBJECTS = [key for key in SUBJECTS if key in {*COMPULSORY, *UPPER_SECONDARY_ELECTIVES, "second_language"}]
USUAL_GROUPS = {
    "A00": ["math", "physics", "chemistry"],
    "A01": ["math", "physics", "foreign_language"],
    "B00": ["math", "chemistry", "biology"],
    "C00": ["literature", "history", "geography"],
    "C01": ["literature", "math", "physics"],
    "D01": ["literature", "math", "foreign_language"],
    "D07": ["math", "chemistry", "foreign_language"],
}


def add_usual_groups(school: School) -> None:
    if not AdmissionGroup.objects.filter(school=school).exists():
        replace_groups(school, USUAL_GROUPS)


@transaction.atomic
def replace_groups(school: School, subjects_by_code: Mapping[str, Sequence[str]]) -> None:
    lock_school(school.pk)
    AdmissionGroup.objects.filter(school=school).delete()
    AdmissionGroup.objects.bulk_create(
        AdmissionGroup(school=school, code=code, subjects=subjects) for code, subjects in subjects_by_code.items()
    )


def kept_open(option: Option, groups: Iterable[AdmissionGroup]) -> list[str]:
    return [group.code for group in groups if COMPULSORY.union(option.subjects).issuperset(group.subjects)]
