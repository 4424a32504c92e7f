"""University admission groups and fields of study, and which of them an option opens and closes."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from django.db import transaction
from django.utils.translation import gettext_lazy as _

from apps.db.locks import lock_school
from apps.electives.display.wording import listed
from apps.rounds.models import AdmissionGroup, Option, StudyField
from apps.schools.models import School
from apps.students.subjects.catalogue import SUBJECTS, UPPER_SECONDARY_ELECTIVES
from apps.students.subjects.names import SubjectNames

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
# Only a start: each university names its own groups every year.
USUAL_FIELDS = [
    (_("Engineering"), ["A00", "A01", "C01", "D07"]),
    (_("Information technology"), ["A00", "A01", "D01"]),
    (_("Medicine and pharmacy"), ["A00", "B00"]),
    (_("Natural sciences and agriculture"), ["A00", "B00", "D07"]),
    (_("Economics and business"), ["A00", "A01", "D01", "D07"]),
    (_("Law"), ["A00", "C00", "D01"]),
    (_("Social sciences and journalism"), ["C00", "D01"]),
    (_("Foreign languages"), ["A01", "D01"]),
]


class NamedGroup(NamedTuple):
    code: str
    subjects: str

    def __str__(self) -> str:
        return f"{self.code} ({self.subjects})"


class Admissions(NamedTuple):
    """What taking one set of electives leaves open at university, in words."""

    open_groups: tuple[NamedGroup, ...] = ()
    closed_groups: tuple[NamedGroup, ...] = ()
    open_fields: tuple[str, ...] = ()
    closed_fields: tuple[str, ...] = ()

    @property
    def groups(self) -> list[NamedGroup]:
        return sorted(self.open_groups + self.closed_groups)

    def ways_into(self, field: StudyField) -> list[NamedGroup]:
        return [group for group in self.open_groups if group.code in field.group_codes]


def find_admissions(
    options: Iterable[Option], groups: Sequence[AdmissionGroup], fields: Collection[StudyField], names: SubjectNames
) -> Iterator[Admissions]:
    """For each option. A group is open when all its subjects are taught, and a field when any of its groups is."""
    named = [NamedGroup(group.code, listed(names, group.subjects)) for group in groups]
    for option in options:
        taught = COMPULSORY.union(option.subjects)
        codes = {group.code for group in groups if taught.issuperset(group.subjects)}
        yield Admissions(
            tuple(group for group in named if group.code in codes),
            tuple(group for group in named if group.code not in codes),
            tuple(field.name for field in fields if not codes.isdisjoint(field.group_codes)),
            tuple(field.name for field in fields if codes.isdisjoint(field.group_codes)),
        )


def add_usual_groups(school: School) -> None:
    if not AdmissionGroup.objects.filter(school=school).exists():
        fields = [StudyField(name=str(name), group_codes=codes) for name, codes in USUAL_FIELDS]
        replace_groups(school, USUAL_GROUPS, fields)


@transaction.atomic
def replace_groups(school: School, subjects_by_code: Mapping[str, Sequence[str]], fields: Sequence[StudyField]) -> None:
    """A field that comes with its id stays the one that families have chosen."""
    lock_school(school.pk)
    AdmissionGroup.objects.filter(school=school).delete()
    AdmissionGroup.objects.bulk_create(
        AdmissionGroup(school=school, code=code, subjects=subjects) for code, subjects in subjects_by_code.items()
    )
    stored = StudyField.objects.filter(school=school)
    stored.exclude(pk__in=[field.pk for field in fields if field.pk]).delete()
    for field in fields:
        if not stored.filter(pk=field.pk).update(name=field.name, group_codes=field.group_codes):
            StudyField.objects.create(school=school, name=field.name, group_codes=field.group_codes)
