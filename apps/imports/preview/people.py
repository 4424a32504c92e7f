"""The students that a file names, and those that the school already has."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from apps.core.periods import Kind, Period, Term
from apps.core.vietnamese import fold, name_order
from apps.imports.gradebook import ADMISSION, Record
from apps.imports.gradebook.national_ids import MASK
from apps.students.models import Admission, Enrolment, FormerIdentity, Student

NUMBERED = "HS {}"  # học sinh
ENTRANCE_FIELDS = ("candidate_number", "former_school", "total")
Entrance = tuple[str, str, float | None]


@dataclass(slots=True, eq=False)
class Person:
    """Someone in the file."""

    key: str
    records: list[Record]
    name: str = ""
    search_name: str = ""
    name_key: str = ""  # equal for names that differ only in case, or in which vowel carries the tone
    is_named: bool = True
    code: str = ""
    may_keep_code: bool = True  # unless another student has it
    id_hash: str = ""
    birth_date: str | None = None
    label: str | None = None
    classes: dict[int, str] = field(default_factory=dict)  # by year
    entrances: dict[int, Entrance] = field(default_factory=dict)  # by year


@dataclass(slots=True, eq=False)
class Known:
    """A student of the school or, with no id, one whom this import adds."""

    id: int | None
    ref: str
    name: str
    search_name: str
    name_key: str
    code: str = ""
    id_hash: str = ""
    birth_date: str | None = None
    aptitude: str = ""
    classes: dict[int, str] = field(default_factory=dict)
    entrances: dict[int, Entrance] = field(default_factory=dict)
    # Of the records that were merged into this one.
    former_names: tuple[str, ...] = ()
    former_codes: tuple[str, ...] = ()  # and hashes of national IDs

    @property
    def search_names(self) -> set[str]:
        return {self.search_name, *map(fold, self.former_names)}

    @classmethod
    def from_person(cls, person: Person) -> "Known":
        return cls(
            None,
            f"row-{person.key}",
            person.name,
            person.search_name,
            person.name_key,
            person.code,
            person.id_hash,
            person.birth_date,
            classes=dict(person.classes),
            entrances=dict(person.entrances),
        )


def gather_people(records: Iterable[Record]) -> dict[Hashable, Person]:
    """By `Record.person`."""
    people: dict[Hashable, Person] = {}
    for record in records:
        person = people.get(record.person)
        if person is None:
            person = people[record.person] = Person(f"{record.table}-{record.row}", [])
        person.records.append(record)
        person.name = person.name or record.name or ""
        person.birth_date = person.birth_date or record.birth_date
        person.label = record.label or person.label
        for code in (record.code, record.national_id, record.candidate):
            if code and code.startswith(MASK):
                person.id_hash = code[1:65]
        person.code = _unless_masked(record.code) or person.code
        if record.class_year and record.kind == ADMISSION:
            entrance = (_unless_masked(record.candidate), record.former_school or "", record.total)
            person.entrances[int(record.class_year[:4])] = entrance
        elif record.class_year and record.class_name:
            person.classes[int(record.class_year[:4])] = record.class_name
    for person in people.values():
        if not person.name:
            person.name, person.is_named = NUMBERED.format(person.code or person.records[0].number), False
        person.search_name, person.name_key = fold(person.name), name_order(person.name)
    return people


def load_roster() -> list[Known]:
    columns = ("id", "full_name", "search_name", "name_order", "code", "id_hash", "birth_date", "aptitude")
    roster = {
        pk: Known(pk, str(pk), name, folded, key, code, id_hash, born and str(born), aptitude)
        for pk, name, folded, key, code, id_hash, born, aptitude in Student.objects.order_by("pk").values_list(*columns)
    }
    for pk, year, name in Enrolment.objects.values_list("student", "year", "school_class__name"):
        if pk in roster:  # Unless the student was added since the query above.
            roster[pk].classes[year] = name
    admissions = Admission.objects.values_list("student", "admission_list__year", *ENTRANCE_FIELDS)
    for pk, year, candidate, former_school, total in admissions:
        if pk in roster:
            roster[pk].entrances[year] = (candidate, former_school, total)
    for pk, name, *codes in FormerIdentity.objects.values_list("student", "full_name", "code", "id_hash"):
        if pk in roster:
            roster[pk].former_names += (name,)
            roster[pk].former_codes += tuple(filter(None, codes))
    return list(roster.values())


def period_of(record: Record) -> Period:
    assert record.year
    if record.kind == ADMISSION:
        return Period(int(record.year[:4]), Term.FIRST.value, Kind.EXTERNAL.value)
    return Period(int(record.year[:4]), str(record.term), str(record.kind))


def grade_of(class_name: str) -> int | None:
    digits = re.match(r"(1[0-2]|[1-9])(?!\d)", class_name)
    return int(digits[1]) if digits else None


def _unless_masked(code: str | None) -> str:
    return "" if not code or MASK in code else code
