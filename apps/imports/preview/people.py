"""The people whom a gradebook names."""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass

from apps.core.periods import Kind, Period, Term
from apps.imports.gradebook.national_ids import MASK
from apps.imports.gradebook.parts import ADMISSION, Gradebook, Record
from apps.imports.gradebook.persons import counts_in_each_class, find_numbered_tables
from apps.schools.erasures import ErasedStudents
from apps.students.classes.names import grade_in, is_whole_grade
from apps.students.identity.evidence import Fact, exchange_day_and_month, weigh_evidence
from apps.students.identity.people import NUMBERED, Entrance, KnownStudent, Mention, code_key


@dataclass(slots=True, eq=False, kw_only=True)
class Person(Mention):
    records: list[Record]
    label: str | None = None
    is_numbered: bool = False  # for want of a name

    @property
    def is_placed(self) -> bool:
        return bool(self.classes or self.entrances)

    def is_among(self, erased: ErasedStudents) -> bool:
        dates = (self.birth_date, exchange_day_and_month(self.birth_date)) if self.birth_date else ()
        numbers = (entrance.candidate_number for entrance in self.entrances.values())
        places = (f"{year} {name}" for year, name in self.classes.items())
        # A row with nothing to tell namesakes apart means whoever had that name in that year.
        is_bare = not (self.codes or dates) and all(map(is_whole_grade, self.classes.values()))
        years = (f"year {record.year}" for record in self.records if is_bare and record.kind != ADMISSION)
        # A school may give an erased student's code to someone else, so with a name it proves nothing alone.
        is_known_by_code = erased.include("", self.id_hash, self.is_numbered and code_key(self.code))
        return is_known_by_code or erased.include(self.name, *self.codes, *dates, *numbers, *places, *years)


def gather_people(book: Gradebook, records: Iterable[Record]) -> dict[Hashable, Person]:
    """By `Record.person`."""
    numbered_tables = find_numbered_tables(book.tables)
    people: dict[Hashable, Person] = {}
    for record in records:
        person = people.get(record.person)
        if person is None:
            person = people[record.person] = Person(key=f"{record.table}-{record.row}", records=[])
        _add_record(person, record)
    shared: dict[frozenset[Hashable], frozenset[Hashable]] = {}  # Most people are on the same lists.
    for person in people.values():
        person.is_numbered = not person.name
        person.set_name(person.name or NUMBERED.format(person.code or person.records[0].number))
        lists = frozenset[Hashable]((record.table, record.year, record.term) for record in person.records)
        person.lists = shared.setdefault(lists, lists)
        if person.records[0].table in numbered_tables:
            person.code = ""
    return people


def drop_class_numbers(book: Gradebook, people: Collection[Person], roster: Iterable[KnownStudent]) -> None:
    """001, 002 only count within a class if other students have those codes, or the class's students have others."""
    holders = {code_key(student.code): student for student in roster if student.code}
    for table in filter(counts_in_each_class, book.tables):
        listed = [person for person in people if person.records[0].table == table.key]
        found = [weigh_evidence(each, holders[key]) for each in listed if (key := code_key(each.code)) in holders]
        places = {place for person in listed for place in person.classes.items() if not is_whole_grade(place[1])}
        classmates = sum(not places.isdisjoint(student.classes.items()) for student in holders.values())
        borne_out = sum(Fact.NAME in each.agrees or not each.differs for each in found)
        if borne_out < max(len(found), min(classmates, len(listed))) / 2:
            for person in listed:
                person.code = ""


def find_classes_to_join(person: Person, student: KnownStudent) -> dict[int, str]:
    """By year. An import never moves a student, unless only their grade was known."""
    return {
        year: name
        for year, name in person.classes.items()
        if student.id is None
        or (own := student.classes.get(year)) is None
        or (is_whole_grade(own) and not is_whole_grade(name) and grade_in(name) == int(own))
    }


def period_of(record: Record) -> Period:
    assert record.year
    term, kind = (Term.FIRST.value, Kind.EXTERNAL.value) if record.kind == ADMISSION else (record.term, record.kind)
    return Period(int(record.year[:4]), str(term), str(kind), (record.exam or "") if kind == Kind.EXTERNAL else "")


def _add_record(person: Person, record: Record) -> None:
    person.records.append(record)
    person.name = person.name or record.name or ""
    person.birth_date = person.birth_date or record.birth_date
    person.gender = person.gender or record.gender or ""
    person.label = record.label or person.label
    for code in (record.code, record.national_id, record.candidate):
        if code and code.startswith(MASK):
            person.id_hash = code[1:65]
    person.code = _unless_masked(record.code) or person.code
    if record.class_year and record.kind == ADMISSION:
        entrance = Entrance(_unless_masked(record.candidate), record.former_school or "", record.total)
        person.entrances[int(record.class_year[:4])] = entrance
        return
    if record.class_year and record.class_name:
        person.classes[int(record.class_year[:4])] = record.class_name
    if record.year and record.grade:
        person.classes.setdefault(int(record.year[:4]), str(record.grade))


def _unless_masked(code: str | None) -> str:
    return "" if not code or MASK in code else code
