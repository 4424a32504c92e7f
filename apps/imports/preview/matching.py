"""Matching a gradebook's people with the school's students, and what a gradebook adds to the matcher's rules."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable
from math import inf

from apps.imports.models import GradebookAnswers
from apps.imports.preview.people import Person, period_of
from apps.imports.preview.permits import Permit
from apps.students.classes.names import is_whole_grade
from apps.students.identity.evidence import Fact, weigh_evidence
from apps.students.identity.matching import NEW, Matches, match_students
from apps.students.identity.people import KnownStudent
from apps.students.marks.cards import load_cards

MANY_STRANGERS = 5


def match_people(
    people: Collection[Person], roster: Collection[KnownStudent], said: GradebookAnswers, permit: Permit
) -> Matches[Person]:
    answers = said.students
    matches = match_students(people, roster, answers)
    if outdated := _find_added_since(matches, said):
        answers = {key: answer for key, answer in answers.items() if key not in outdated}
        matches = match_students(people, roster, answers)
    if repeats := _find_repeated_rows(matches, permit):
        matches = match_students(people, roster, {**repeats, **answers})
    # In a list of the school's students that names no class, a stranger is more likely a slip than a newcomer.
    familiar = {person.records[0].table for person, student in matches.students.items() if student.id}
    familiar.update(person.records[0].table for person in matches.doubts)
    for person, student in list(matches.students.items()):
        is_stranger = is_adrift(person, student) and person.records[0].table in familiar
        if is_stranger and person.key not in answers:
            del matches.students[person]
            matches.doubts[person] = []
    return matches


def is_adrift(person: Person, student: KnownStudent) -> bool:
    """Whether they would be added to the school with no class."""
    return student.id is None and not (person.is_placed or student.classes)


def list_in_other_classes(matches: Matches[Person]) -> list[str]:
    return [
        f"{student.name} ({own})"
        for person, student in matches.students.items()
        for year, name in person.classes.items()
        if (own := student.classes.get(year)) and own != name and not is_whole_grade(own) and not is_whole_grade(name)
    ]


def list_leavers(matches: Matches[Person], year: int) -> list[str]:
    """Those who have left the school, and whom the file puts in a class of this year or a later one."""
    return [
        student.name
        for person, student in matches.students.items()
        if student.left_on and max(person.classes, default=0) >= year
    ]


def find_unlike_classes(matches: Matches[Person], roster: Collection[KnownStudent]) -> list[str]:
    """Those in which the file has many new students and lacks many of the present ones."""
    listed = set(matches.students.values())
    added = Counter(place for each in listed if each.id is None for place in each.classes.items())
    absent = Counter(place for each in roster if added and each not in listed for place in each.classes.items())
    return sorted({name for (_, name), count in (added & absent).items() if count >= MANY_STRANGERS})


def _find_added_since(matches: Matches[Person], said: GradebookAnswers) -> set[str]:
    """The rows that were called new, and may be a student whom a colleague has added since."""
    answers, limits = said.students, said.answered_before
    return {
        person.key
        for person, candidates in matches.doubts.items()
        if answers.get(person.key) == NEW and any((each.id or 0) >= limits.get(person.key, inf) for each in candidates)
    }


def _find_repeated_rows(matches: Matches[Person], permit: Permit) -> dict[str, str]:
    """Namesakes need no telling apart where, in the order in which they were added, each has their row already."""
    groups: defaultdict[tuple[Hashable, tuple[KnownStudent, ...]], list[Person]] = defaultdict(list)
    for person, candidates in matches.open_doubts.items():
        fitting = [each for each in candidates if each.id and _is_proven_but_for_namesakes(person, each)]
        groups[person.records[0].table, tuple(sorted(fitting, key=lambda each: each.id or 0))].append(person)
    pairings = [
        list(zip(rows, students, strict=True)) for (_, students), rows in groups.items() if len(rows) == len(students)
    ]
    pairs = [pair for pairing in pairings for pair in pairing]
    cards = load_cards(
        {(each.id or 0, period_of(row)) for person, each in pairs for row in person.records if row.marks}
    )

    def is_stored(person: Person, student: KnownStudent) -> bool:
        return all(
            (card := cards.get((student.id or 0, period_of(record))))
            and record.marks.items() <= card.marks.items()
            and permit.may_mark_all(student, record.marks)
            for record in person.records
            if record.marks
        ) and (any(record.marks for record in person.records) or not (person.label or person.entrances))

    return {
        person.key: student.ref
        for pairing in pairings
        if all(is_stored(*pair) for pair in pairing)
        for person, student in pairing
    }


def _is_proven_but_for_namesakes(person: Person, student: KnownStudent) -> bool:
    """A code or a birth date that only the row has would be given to one of them by a guess."""
    evidence = weigh_evidence(person, student)
    said = {Fact.CODE: person.codes, Fact.BIRTH_DATE: person.birth_date}
    return evidence.is_proof and all(fact in evidence.agrees for fact, value in said.items() if value)
