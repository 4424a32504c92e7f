"""Which of the school's students each person in a file is: by code, then by name with birth date or class.

Whatever is less than that is asked, never guessed.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from apps.core.vietnamese import name_order
from apps.imports.preview.people import NUMBERED, Known, Person, grade_of

NEW = "new"
MOST_CANDIDATES = 8


@dataclass
class Matches:
    students: dict[Person, Known] = field(default_factory=dict)
    # Those who had to be asked about, with whom they may be. Once answered they are in `students` too.
    doubts: dict[Person, list[Known]] = field(default_factory=dict)

    @property
    def open_doubts(self) -> dict[Person, list[Known]]:
        return {person: candidates for person, candidates in self.doubts.items() if person not in self.students}

    @cached_property
    def contested(self) -> set[Person]:
        """Those who share a candidate with someone else who is not yet answered for."""
        doubts = self.open_doubts
        claims = Counter((person.records[0].table, student) for person in doubts for student in doubts[person])
        return {
            person for person in doubts if any(claims[person.records[0].table, each] > 1 for each in doubts[person])
        }


def match_people(people: Collection[Person], roster: Collection[Known], answers: Mapping[str, str]) -> Matches:
    matcher = _Matcher(people, roster)
    matches = Matches()
    # Sure matches go first, so that nobody is asked about a student whom another row plainly is.
    unsure = []
    for person in people:
        if matcher.is_plainly_new(person):
            matches.students[person] = Known.from_person(person)
        elif student := matcher.find_sure(person):
            matches.students[person] = matcher.take(person, student)
        else:
            unsure.append(person)
    for person in unsure:
        # An earlier row of the file may have added the student by now.
        student = matcher.find_sure(person)
        candidates = [] if student else matcher.find_possible(person)
        if candidates:
            matches.doubts[person] = candidates
            answer = answers.get(person.key)
            student = next((candidate for candidate in candidates if candidate.ref == answer), None)
            if student is None and answer != NEW:
                continue
        matches.students[person] = matcher.take(person, student or matcher.add(person))
    # In the file's order, which is the order in which new students are stored.
    matches.students = {person: matches.students[person] for person in people if person in matches.students}
    return matches


def code_key(code: str) -> str:
    """Excel drops a code's leading zeros."""
    return code.lstrip("0").casefold() or code


class _Matcher:
    def __init__(self, people: Collection[Person], roster: Collection[Known]) -> None:
        self.by_code = {code: each for each in roster if each.former_codes for code in _former_keys(each)}
        self.by_code |= {code: each for each in roster for code in (code_key(each.code), each.id_hash) if code}
        self.by_evidence: defaultdict[Hashable, list[Known]] = defaultdict(list)
        # By name, then by what is known of them, so that whole groups of a common name are ruled out at once.
        self.by_name: defaultdict[str, defaultdict[tuple[bool, bool, frozenset[int]], list[Known]]]
        self.by_name = defaultdict(lambda: defaultdict(list))
        self.taken: dict[Known, list[Person]] = {}

        # Only a name or code that the roster or another part of the file has too needs any matching.
        self.code_counts = Counter(code for each in people for code in (code_key(each.code), each.id_hash) if code)
        uncoded = [person for person in people if not self._find_by_code(person)]
        places = Counter(name for name, _ in {(person.search_name, _first_slot(person)) for person in people})
        self.shared_names = {name for name, count in places.items() if count > 1}
        wanted = {person.search_name for person in uncoded}
        for student in roster:
            if names := student.search_names & wanted:
                self.shared_names |= names
                self._index(student)
        # A clue that fits two rows of one list for one year tells nothing.
        self.rivals = Counter(
            (_list_of(person), clue)
            for person in people
            if person.search_name in self.shared_names and person.search_name in wanted
            for clue in self._clues(person, person.name_key)
        )

    def is_plainly_new(self, person: Person) -> bool:
        codes = (code_key(person.code), person.id_hash)
        return person.search_name not in self.shared_names and not any(
            code in self.by_code or self.code_counts[code] > 1 for code in codes if code
        )

    def find_sure(self, person: Person) -> Known | None:
        if student := self._find_by_code(person):
            names_agree = not person.is_named or person.search_name in student.search_names or _is_numbered(student)
            return student if names_agree and self._is_free(student, person) else None
        found = {
            student
            for clue in self._clues(person, person.name_key)
            if self.rivals[_list_of(person), clue] == 1
            for student in self.by_evidence.get(clue, ())
            if not _differ(person, student) and not _in_other_class(person, student)
        }
        if len(found) > 1 and person.birth_date:
            found = {student for student in found if student.birth_date}
        return next((student for student in found if len(found) == 1 and self._is_free(student, person)), None)

    def find_possible(self, person: Person) -> list[Known]:
        if student := self._find_by_code(person):
            return [student] if self._is_free(student, person) else []
        name = person.search_name
        # The same name in the same class or with the same birthday, though something else differs.
        near = [student for clue in self._clues(person, name) for student in self.by_evidence.get(clue, ())]
        near = [student for student in near if _differ(person, student) + _in_other_class(person, student) < 2]
        far = [
            student
            for (has_code, has_birth_date, years), students in self.by_name.get(name, {}).items()
            if person.is_named
            and not (has_code and person.code)
            and not (has_birth_date and person.birth_date)
            and years.isdisjoint(person.classes)
            for student in students
            if student.name_key == person.name_key and _could_progress(person, student)
        ]
        return [student for student in dict.fromkeys(near + far) if self._is_free(student, person)][:MOST_CANDIDATES]

    def add(self, person: Person) -> Known:
        student = Known.from_person(person)
        if code_key(student.code) in self.by_code:
            student.code = ""
        if student.id_hash in self.by_code:
            student.id_hash = person.id_hash = ""
        self.by_code |= {code: student for code in (code_key(student.code), student.id_hash) if code}
        self._index(student)
        return student

    def take(self, person: Person, student: Known) -> Known:
        person.may_keep_code = bool(person.code) and self.by_code.setdefault(code_key(person.code), student) is student
        self.taken.setdefault(student, []).append(person)
        return student

    def _find_by_code(self, person: Person) -> Known | None:
        return self.by_code.get(code_key(person.code)) or self.by_code.get(person.id_hash)

    def _is_free(self, student: Known, person: Person) -> bool:
        """Two rows of one table for one period are two students."""
        return student not in self.taken or all(
            _slots(other).isdisjoint(_slots(person)) for other in self.taken[student]
        )

    def _index(self, student: Known) -> None:
        name = student.search_name
        for spelling in {student.name_key, *map(name_order, student.former_names), *student.search_names}:
            for clue in self._clues(student, spelling):
                self.by_evidence[clue].append(student)
        self.by_name[name][bool(student.code), bool(student.birth_date), frozenset(student.classes)].append(student)

    @staticmethod
    def _clues(someone: Person | Known, name: str) -> Iterator[Hashable]:
        if someone.birth_date:
            yield name, someone.birth_date
        for year, class_name in someone.classes.items():
            yield name, year, class_name
        for year, (candidate_number, _, _) in someone.entrances.items():
            yield name, "admitted", year, code_key(candidate_number)


def _list_of(person: Person) -> Hashable:
    return person.records[0].table, person.records[0].class_year


def _first_slot(person: Person) -> Hashable:
    return person.records[0].table, person.records[0].year, person.records[0].term


def _slots(person: Person) -> set[Hashable]:
    return {(record.table, record.year, record.term) for record in person.records}


def _is_numbered(student: Known) -> bool:
    return bool(student.code) and student.name == NUMBERED.format(student.code)


def _differ(person: Person, student: Known) -> int:
    """In how many of the code, national ID and birth date, where both have one."""
    pairs = (
        (code_key(person.code), code_key(student.code)),
        (person.id_hash, student.id_hash),
        (person.birth_date, student.birth_date),
    )
    former = _former_keys(student)
    return sum(bool(ours and theirs and ours != theirs and ours not in former) for ours, theirs in pairs)


def _former_keys(student: Known) -> set[str]:
    return {*student.former_codes, *map(code_key, student.former_codes)}


def _in_other_class(person: Person, student: Known) -> bool:
    return any(student.classes.get(year, name) != name for year, name in person.classes.items())


def _could_progress(person: Person, student: Known) -> bool:
    """Whether their grades in different years fit one student, who may have repeated a year."""
    if person.entrances.keys() & student.entrances.keys():
        return False
    return all(
        min(0, year - other_year) <= grade - other_grade <= max(0, year - other_year)
        and abs((year - grade) - (other_year - other_grade)) <= 1
        for year, name in person.classes.items()
        if (grade := grade_of(name))
        for other_year, other_name in student.classes.items()
        if (other_grade := grade_of(other_name))
    )
