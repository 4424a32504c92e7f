"""What an import would do, and what stands in its way. The preview shows a plan and the worker carries it out."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import chain
from math import inf
from typing import NamedTuple

from apps.core.marks import Mark
from apps.core.messages import Message
from apps.core.periods import Period
from apps.imports.gradebook.parts import ADMISSION, Gradebook, Record, SheetProblem, SheetTable
from apps.imports.gradebook.titles import find_entry_grade
from apps.imports.models import Draft, GradebookAnswers, ImportSummary
from apps.imports.preview.matching import (
    find_unlike_classes,
    is_adrift,
    list_in_other_classes,
    list_leavers,
    match_people,
)
from apps.imports.preview.people import Person, drop_class_numbers, find_classes_to_join, gather_people, period_of
from apps.imports.preview.permits import Permit
from apps.schools.erasures import ErasedStudents
from apps.schools.models import School, User
from apps.schools.school_names import loose_key
from apps.sheets import Role
from apps.students.classes.names import class_key, grade_in
from apps.students.identity.matching import Matches
from apps.students.identity.people import KnownStudent, load_roster_for
from apps.students.marks.cards import Card, CardKey, load_cards, refuse_locked
from apps.students.models import SchoolClass, Subject

NAMES_LISTED = 10


class ChangedMark(NamedTuple):
    student: KnownStudent
    period: Period
    subject: str
    old: Mark
    new: Mark


@dataclass
class GradebookPlan:
    school: School
    book: Gradebook
    answers: GradebookAnswers
    first_new_id: float  # students from this id on were added after the file was uploaded
    problems: list[SheetProblem] = field(default_factory=list)
    # What the file does not say: the fields of a `Context` with the tables that lack them.
    missing: dict[str, list[SheetTable]] = field(default_factory=dict)
    schools: Counter[str] = field(default_factory=Counter)  # students of each, where a column names them
    own_school: str | None = ""
    grade: int = 0  # of an admission list, and of new classes whose names do not give it
    needs_grade: bool = False
    suggested_scale: int | None = None

    people: dict[Hashable, Person] = field(default_factory=dict)  # by `Record.person`
    matches: Matches[Person] = field(default_factory=Matches)
    erased: set[Person] = field(default_factory=set)  # left out, since the school has erased them
    # Rows and subjects that are not the uploader's to import.
    withheld: dict[Person, Message] = field(default_factory=dict)
    withheld_subjects: set[str] = field(default_factory=set)
    without_details: set[Person] = field(default_factory=set)  # whose aptitude is not the uploader's to set

    classes: dict[tuple[int, str], SchoolClass] = field(default_factory=dict)  # the school's, by year and name
    new_classes: set[tuple[int, str]] = field(default_factory=set)
    unlike_classes: list[str] = field(default_factory=list)  # where the file may be of another class or year
    subjects: list[str] = field(default_factory=list)
    new_subjects: dict[str, float] = field(default_factory=dict)  # with their scales
    marks: dict[tuple[KnownStudent, Period], dict[str, Mark]] = field(default_factory=dict)
    cards: dict[CardKey, Card] = field(default_factory=dict)
    new_marks: int = 0
    unchanged_marks: int = 0
    changed_marks: list[ChangedMark] = field(default_factory=list)

    @property
    def errors(self) -> list[SheetProblem]:
        return [problem for problem in self.problems if problem.severity == "error"]

    @property
    def has_questions(self) -> bool:
        return bool(
            self.book.questions or self.missing or self.own_school is None or self.needs_grade or self.suggested_scale
        )

    @property
    def has_wrong_scale(self) -> bool:
        return any(column.suggested_scale for table in self.book.tables for column in table.columns)

    @property
    def is_ready(self) -> bool:
        return bool(self.matches.students) and not (self.has_questions or self.errors or self.matches.open_doubts)

    def count(self) -> ImportSummary:
        students = set(self.matches.students.values())
        return ImportSummary(
            students=len(students),
            new_students=sum(student.id is None for student in students),
            new_marks=self.new_marks,
            changed_marks=len(self.changed_marks),
            unchanged_marks=self.unchanged_marks,
        )

    def find_row(self, table: str, row: int) -> Person | None:
        records = (record for each in self.book.tables if each.key == table for record in each.records)
        return next((self.people.get(record.person) for record in records if record.row == row), None)

    def is_left_out(self, person: Person) -> bool:
        return person in self.withheld or person in self.matches.left_out

    def refuse(self, message: Message, table: SheetTable | None = None) -> None:
        self.problems.append(SheetProblem("error", message, table.sheet if table else None))


def make_plan(draft: Draft, book: Gradebook, user: User) -> GradebookPlan:
    first_new_id = draft.upload.arguments.get("first_new_id", inf)
    plan = GradebookPlan(draft.school, book, draft.read_answers(GradebookAnswers), first_new_id)
    plan.classes = {(each.year, each.name): each for each in SchoolClass.objects.all()}
    records = _keep_own_school(plan)
    _find_missing(plan, records)
    _check_scales(plan)
    permit = Permit(user, plan.classes)
    plan.people = gather_people(book, records)
    if plan.own_school is not None and not book.questions and not plan.missing.keys() - {"class_name"}:
        _spell_classes_as_the_school_does(plan)
        _match(plan, permit)
        _collect_marks(plan, permit)
        _compare_with_stored(plan)
        _find_new_classes(plan)
    plan.problems += _problems_that_matter(plan, permit)
    return plan


def _keep_own_school(plan: GradebookPlan) -> list[Record]:
    listing = {table.key for table in plan.book.tables if table.columns_of(Role.SCHOOL)}
    records = plan.book.records
    students = {(record.school, record.person) for record in records if record.table in listing and record.school}
    plan.schools = Counter(school for school, _ in students)
    if not plan.schools:
        return records
    answer = plan.answers.school
    if answer is None:
        answer = next((name for name in sorted(plan.schools) if loose_key(name) == loose_key(plan.school.name)), None)
    plan.own_school = answer
    if not answer:
        return records
    own = loose_key(answer, plan.school.level)
    spellings = {name for name in plan.schools if loose_key(name, own[0]) == own}
    return [record for record in records if record.table not in listing or record.school in spellings]


def _find_missing(plan: GradebookPlan, records: list[Record]) -> None:
    gaps: defaultdict[str, set[str]] = defaultdict(set)
    for key, kind, year, term, has_class in {
        (r.table, r.kind, r.year, r.term, bool(r.class_name or r.grade)) for r in records
    }:
        given = {"year": year, "kind": kind} | ({} if kind == ADMISSION else {"term": term, "class_name": has_class})
        gaps[key].update(name for name, value in given.items() if not value)
    for table in plan.book.tables:
        lacks = gaps[table.key] - (set() if table.columns_of(Role.MARK) else {"term", "kind"})
        for name in lacks | ({"subject"} if table.lacks_subject else set()):
            plan.missing.setdefault(name, []).append(table)


def _check_scales(plan: GradebookPlan) -> None:
    existing = set(Subject.objects.values_list("key", flat=True))
    for table in plan.book.tables:
        for column in table.columns_of(Role.MARK):
            subject = column.subject or table.context.get("subject")
            if column.suggested_scale and (subject in existing or column.has_own_scale):
                message = Message(
                    "Many marks under “{header}” are above {scale}, the highest mark of that subject. "
                    "Correct the file, or give the column a subject and scale of its own.",
                    header=column.header,
                    scale=f"{column.scale:g}",
                )
                plan.refuse(message, table)
            elif column.suggested_scale:
                plan.suggested_scale = max(plan.suggested_scale or 0, column.suggested_scale)
            subjects = [subject] if subject else {key for record in table.records for key in record.marks}
            for key in set(subjects) - existing:
                plan.new_subjects[key] = max(column.scale, plan.new_subjects.get(key, 0))


def _spell_classes_as_the_school_does(plan: GradebookPlan) -> None:
    spellings = {(year, class_key(name)): name for year, name in plan.classes}
    for person in plan.people.values():
        for year, name in person.classes.items():
            if (year, name) not in plan.classes:
                person.classes[year] = spellings.setdefault((year, class_key(name)), name)


def _match(plan: GradebookPlan, permit: Permit) -> None:
    plan.withheld = permit.refuse_rows(plan.people.values())
    people = [person for person in plan.people.values() if person not in plan.withheld]
    roster = load_roster_for(people, set(plan.answers.students.values()))
    drop_class_numbers(plan.book, people, roster)
    matches = plan.matches = match_people(people, roster, plan.answers, permit)
    permit.withhold_strangers(matches, plan.withheld)
    erased = ErasedStudents(plan.school.pk)
    plan.erased = {person for person, student in matches.students.items() if not student.id and person.is_among(erased)}
    for person in plan.erased:
        del matches.students[person]
        matches.left_out.add(person)
    plan.unlike_classes = find_unlike_classes(matches, roster)

    # A class is asked for only where it would place a new student or settle who someone is.
    unsettled = [person for person, candidates in matches.open_doubts.items() if candidates]
    unsettled += [person for person in people if person in plan.withheld and not person.code]
    unsettled += [person for person, student in matches.students.items() if is_adrift(person, student)]
    classless = {person.records[0].table for person in unsettled if not person.is_placed}
    if tables := [table for table in plan.missing.pop("class_name", []) if table.key in classless]:
        plan.missing["class_name"] = tables
    if gone := list_leavers(matches, plan.school.year):
        message = Message(
            "Students who have left the school, and are still in this file ({count}): {names}. Their rows are read"
            " too, and one who gets a class in a new year counts as back at the school.",
            count=len(gone),
            names=_list_some(gone),
        )
        plan.problems.append(SheetProblem("warning", message))
    if moved := list_in_other_classes(matches):
        message = Message(
            "Students who keep their class, though the file gives another ({count}): {names}. Reports count them"
            " there until the principal moves them.",
            count=len(moved),
            names=_list_some(moved),
        )
        plan.problems.append(SheetProblem("warning", message))


def _list_some(names: list[str]) -> str:
    return ", ".join(names[:NAMES_LISTED]) + (", …" if len(names) > NAMES_LISTED else "")


def _collect_marks(plan: GradebookPlan, permit: Permit) -> None:
    for person, student in plan.matches.students.items():
        allowed = permit.subjects_for(person, student)
        if allowed is not None:
            plan.without_details.add(person)
        for record in person.records:
            marks = record.marks
            if allowed is not None:
                plan.withheld_subjects |= marks.keys() - allowed
                marks = {subject: mark for subject, mark in marks.items() if subject in allowed}
            if not marks:
                continue
            key = (student, period_of(record))
            earlier = plan.marks.setdefault(key, marks)
            if earlier is not marks:
                plan.marks[key] = earlier | marks
                if plan.marks[key] != marks | earlier:
                    plan.refuse(Message("Two rows give {name} different marks in one subject.", name=person.name))
    plan.subjects = list(dict.fromkeys(chain.from_iterable(plan.marks.values())))
    plan.new_subjects = {key: scale for key, scale in plan.new_subjects.items() if key in plan.subjects}


def _compare_with_stored(plan: GradebookPlan) -> None:
    plan.cards = load_cards([(student.id, period) for student, period in plan.marks if student.id])
    touched = set()
    for (student, period), marks in plan.marks.items():
        card = plan.cards.get((student.id or 0, period))
        stored = card.marks if card else {}
        if marks.items() <= stored.items():
            plan.unchanged_marks += len(marks)
            continue
        touched.add((period.year, period.term))
        common = marks.keys() & stored.keys()
        changed = [
            ChangedMark(student, period, subject, stored[subject], mark)
            for subject, mark in (marks.items() if common else ())
            if subject in common and stored[subject] != mark
        ]
        plan.changed_marks += changed
        plan.new_marks += len(marks) - len(common)
        plan.unchanged_marks += len(common) - len(changed)
    for refusal in refuse_locked(plan.school.pk, touched):
        plan.refuse(refusal.message)


def _find_new_classes(plan: GradebookPlan) -> None:
    plan.new_classes = {
        (year, name)
        for person, student in plan.matches.students.items()
        for year, name in find_classes_to_join(person, student).items()
    } - plan.classes.keys()
    admits = any(person.entrances for person in plan.matches.students)
    lacks_grade = any(grade_in(name) is None for _, name in plan.new_classes)
    stated = find_entry_grade([line for table in plan.book.tables for line in table.titles])
    plan.grade = plan.answers.grade or (stated if stated in plan.school.grades and not lacks_grade else 0)
    if admits and (entered := plan.answers.grade or stated) > plan.school.grades[-1]:
        # It lists the school's leavers, whom an admission would make present again.
        message = Message(
            "This list admits to grade {grade}, which the school does not teach. To keep its marks, correct it to an "
            "outside exam in the students' last term at the school.",
            grade=entered,
        )
        plan.refuse(message)
    else:
        plan.needs_grade = (admits or lacks_grade) and not plan.grade


def _problems_that_matter(plan: GradebookPlan, permit: Permit) -> list[SheetProblem]:
    """Not those in rows or subjects that are left out anyway."""
    if not plan.book.problems:
        return []
    left_out: set[tuple[int | None, ...]] = set()
    for table in plan.book.tables:
        for record in table.records:
            if (person := plan.people.get(record.person)) is None or plan.is_left_out(person):
                left_out.add((table.sheet, record.row))
            elif (student := plan.matches.students.get(person)) and (allowed := permit.subjects_for(person, student)):
                others = (column for column in table.columns if column.subject and column.subject not in allowed)
                left_out.update((table.sheet, record.row, column.index) for column in others)
    return [
        each
        for each in plan.book.problems
        if left_out.isdisjoint({(each.sheet, each.row), (each.sheet, each.row, each.column)})
    ]
