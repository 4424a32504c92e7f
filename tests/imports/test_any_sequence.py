"""Random uploads, edits, undos, merges, consents, leavers and new years, against a plain model of who has which mark.

The person at the keyboard knows who each row is, answers truthfully, and corrects nothing that is not asked about.
They are the principal, class A's homeroom teacher or its math teacher.
"""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from random import Random

import pytest
from django_scopes import scope

from apps.core.periods import Period, year_label
from apps.privacy.consent import record_consent
from apps.privacy.erasure import erase_on_request
from apps.privacy.merging import merge_students
from apps.students.classes.new_year import Choices, start_new_year
from apps.students.editing import change_marks, change_student
from apps.students.models import Assignment, MarkHistogram, ReportCard, SchoolClass, Student
from apps.students.subjects.names import add_subjects
from tests.imports.support import Visit, gradebook

SEEDS = range(*map(int, os.environ.get("IMPORT_SEEDS", "35 37").split()))
STEPS = {"upload": 6, "preview": 3, "confirm": 3, "undo": 4, "edit": 3, "duplicate": 2, "merge": 2, "consent": 1}
STEPS |= {"leave": 1, "erase": 0.5, "new_year": 0.7}
SUBJECTS = {"math": "Toán", "literature": "Văn"}
CLASSES = {
    "A": ["Lê Văn An", "Lê Văn An", "Nguyễn Văn Hùng", "Nguyễn Văn Hưng", "Vũ Hà", "Đỗ Thị Bích"],
    "B": ["Lê Văn An", "Trần Linh", "Trần Linh", "Phạm Nam", "Hồ Khuê"],
}


@dataclass(eq=False)
class Child:
    name: str
    letter: str
    code: str
    born: date
    is_alone_in_name: bool
    is_erased: bool = False


@dataclass(eq=False)
class Record:
    child: Child
    added_by: object  # until anything else comes to rest on it
    consent: str = "unknown"
    has_left: bool = False
    # By period and subject: each source with the mark that it wrote, the one that stands last.
    marks: dict = field(default_factory=lambda: defaultdict(list))

    def mark(self, cell):
        return self.marks[cell][-1][1] if self.marks[cell] else None


@dataclass(eq=False)
class Preview:
    visit: Visit
    rows: list  # the child, the id that they were pointed at (0: new, None: whoever they are by then), their marks
    counts: tuple
    changes_then: int
    by: object
    repeated: list = field(default_factory=list)  # the piles on which it found its own mark


class School:
    def __init__(self, random, cast, upload):
        self.random, self.send, self.principal, self.school = random, upload, cast.principal, cast.school
        self.outsiders = list(Student.objects.values_list("pk", flat=True))
        self.grade, self.changes, self.changes_at_new_year = 6, 0, 0
        self.records, self.previews, self.imports = {}, [], []
        people = [(name, letter) for letter, names in CLASSES.items() for name in names]
        everyone = [name.replace("ư", "ù") for name, _ in people]
        self.children = [
            Child(name, letter, f"M{at:03}", date(2015, at % 3 + 1, at + 1), everyone.count(everyone[at]) == 1)
            for at, (name, letter) in enumerate(people)
        ]
        add_subjects(self.school, SUBJECTS)
        self.teachers = {cast.teacher: "", cast.math_teacher: "math"}
        self.assign_teachers()

    def assign_teachers(self):
        place = {"school": self.school, "year": self.school.year, "grade": self.grade, "name": f"{self.grade}A"}
        school_class, _ = SchoolClass.objects.get_or_create(**place)
        for teacher, subject in self.teachers.items():
            Assignment.objects.get_or_create(
                school=self.school, teacher=teacher, school_class=school_class, subject=subject
            )

    def upload(self):
        self.preview()
        self.confirm(at=-1)

    def preview(self, twice=None):
        random, letter = self.random, twice.letter if twice else self.random.choice("AB")
        children = [twice] if twice else [child for child in self.children if child.letter == letter]
        random.shuffle(children)
        by = random.choice([self.principal, *self.teachers]) if letter == "A" and not twice else self.principal
        period, subjects = self.pick_period(), random.sample(list(SUBJECTS), random.randint(1, 2))
        own_subject = self.teachers.get(by)
        subjects = list(dict.fromkeys([*subjects, own_subject or subjects[0]]))
        marks = [{(period, subject): random.choice([5, 5.5, 8]) for subject in subjects} for _ in children]
        codes = [child.code for child in children]
        dates = [f"{child.born:%d/%m/%Y}" for child in children]
        one, other = random.randrange(len(children)), random.randrange(len(children))
        match random.choice(["none", "none", "codes exchanged", "code copied", "day and month"]):
            case "codes exchanged":
                codes[one], codes[other] = codes[other], codes[one]
            case "code copied":
                codes[one] = random.choice(self.children).code
            case "day and month":
                dates[one] = f"{children[one].born:%m/%d/%Y}"
        columns = {"Họ tên": [child.name for child in children], "Lớp": [f"{self.grade}{letter}"] * len(children)}
        columns |= random.choice([{}, {"Ngày sinh": dates}, *[{"Ngày sinh": dates, "Mã HS": codes}] * 2])
        columns |= {SUBJECTS[subject]: [each[period, subject] for each in marks] for subject in subjects}
        title = [f"Bảng điểm tổng kết học kỳ {period.term} năm học {year_label(period.year)}"]
        print(by, title, columns)  # noqa: T201 (shown only if the test fails)
        file = gradebook(",".join(columns), *map(list, zip(*columns.values(), strict=True)), title=title)
        visit = self.send(file, by=by)
        if own_subject:
            marks = [{(period, own_subject): each[period, own_subject]} for each in marks]
        rows = self.answer(visit, children, marks, is_new=bool(twice))
        if by in self.teachers:
            rows = self.without_withheld(visit, rows, children)
        if not rows:
            return
        assert visit.is_ready, visit.text
        counts = re.search(r"(\d+) new marks (\d+) changed marks", visit.text).groups()
        self.previews.append(Preview(visit, rows, tuple(map(int, counts)), self.changes, by))

    def without_withheld(self, visit, rows, children):
        """A teacher is shown nobody of class B, and only a child who has no record yet may be taken for one."""
        offered = {int(pk) for pk in visit.page.xpath("//input[@type='radio']/@value") if pk.isdecimal()}
        assert all(self.records[pk].child.letter == "A" for pk in offered)
        left_out = {children[int(row) - 3] for row in visit.page.xpath("//tr[@class='unused']/th/a/text()")}
        assert not any(pk for child, pk, _ in rows if child in left_out), visit.text
        return [row for row in rows if row[0] not in left_out]

    def answer(self, visit, children, marks, is_new):
        rows = {}
        for at, child in enumerate(children, start=2):
            ids = self.ids_of(child)
            rows[f"0-0-{at}"] = [child, 0 if is_new else self.random.choice(ids or [None]), marks[at - 2]]
            if is_new or len(ids) > 1:
                self.point(visit, at, rows[f"0-0-{at}"][1] or "new")
        answered = set()
        while asked := sorted(set(visit.page.xpath("//input[@type='radio']/@name")) - answered):
            key = asked[0]
            answered.add(key)
            child, pk, _ = rows[key]
            if not is_new and self.random.random() < 0.1 and len(rows) > 3:
                pk = "leave_out"
                del rows[key]
            if visit.page.xpath("//input[@name=$key][@value=$pk]", key=key, pk=str(pk or "new")):
                visit.press("Save the answers", {key: str(pk or "new")})
            else:
                self.point(visit, int(key.split("-")[2]), pk)
        return [row for row in rows.values() if not row[0].is_erased]

    def point(self, visit, row, answer):
        visit.open(f"{visit.upload.get_absolute_url()}tables/0-0/rows/{row + 1}/")
        visit.press("Save", {f"0-0-{row}": str(answer)})

    def confirm(self, at=None):
        if not self.previews:
            return
        preview = self.previews.pop(self.random.randrange(len(self.previews)) if at is None else at)
        before = set(self.students().values_list("pk", flat=True))
        if preview.visit.confirm().failure:
            assert "Something changed" in preview.visit.failure and preview.changes_then != self.changes
            return
        added = list(self.students().exclude(pk__in=before).order_by("pk").values_list("pk", flat=True))
        new = changed = 0
        for child, pk, marks in preview.rows:
            if pk is None and self.ids_of(child):
                (pk,) = self.ids_of(child)  # Another upload has added them since.
            if pk:
                self.records[pk].added_by = None
            else:
                pk = added.pop(0)
                self.records[pk] = Record(child, preview)
            record = self.records[pk]
            for cell, mark in marks.items():
                new += record.mark(cell) is None
                changed += record.mark(cell) not in (None, mark)
                if record.mark(cell) == mark:
                    preview.repeated.append(record.marks[cell])
                self.write(record, cell, preview, mark)
        assert (new, changed) == preview.counts
        self.imports.append(preview)
        self.changes += 1

    def undo(self):
        if not self.imports:
            return
        source = self.random.choice(self.imports[-3:])
        piles = [pile for record in self.records.values() for pile in record.marks.values() if source in dict(pile)]
        if not source.visit.open().page.xpath("//button[@id='undo']"):
            assert source.by in self.teachers and source.changes_then < self.changes_at_new_year
            return
        is_covered = any(pile[-1][0] is not source for pile in piles)
        repeated = {id(pile) for later in self.imports[self.imports.index(source) + 1 :] for pile in later.repeated}
        if source.visit.undo().failure:
            assert is_covered or (piles and repeated), source.visit.failure
            return
        assert not is_covered and repeated.isdisjoint(map(id, piles))
        for pile in piles:
            pile.pop()
        self.imports.remove(source)
        self.changes += 1
        remaining = set(self.students().values_list("pk", flat=True))
        for pk, record in list(self.records.items()):
            assert not (record.added_by is source and pk in remaining)
            if pk not in remaining:
                assert record.consent == "unknown" and not any(record.marks.values())
                del self.records[pk]

    def edit(self):
        for student, record in self.pick():
            period, subject = self.pick_period(), self.random.choice(list(SUBJECTS))
            mark = self.random.choice([None, 5.0, 9.0])
            change_marks(student, period, {subject: mark}, self.principal)
            self.write(record, (period, subject), object(), mark)

    def duplicate(self):
        """The person takes a student for a new one."""
        children = [each for each in self.children if each.is_alone_in_name and len(self.ids_of(each)) == 1]
        if children:
            self.preview(twice=self.random.choice(children))
            self.confirm(at=-1)

    def merge(self):
        for ids in [ids for child in self.children if len(ids := self.ids_of(child)) > 1][:1]:
            self.random.shuffle(ids)
            merge_students(self.school, [tuple(ids)], self.principal)
            kept, other = self.records[ids[0]], self.records.pop(ids[1])
            for cell in list(other.marks):
                if not kept.marks[cell] or (kept.mark(cell) is None and other.mark(cell) is not None):
                    kept.marks[cell] = other.marks[cell]
            kept.consent = min(kept.consent, other.consent, key=["withdrawn", "given", "unknown"].index)
            kept.has_left, kept.added_by = kept.has_left and other.has_left, None
            self.changes += 1

    def consent(self):
        for student, record in self.pick():
            record.consent = self.random.choice(["given", "withdrawn"])
            record_consent(self.school, {student.pk: record.consent}, self.principal)

    def leave(self):
        for student, record in self.pick(enrolments__year=self.school.year):
            change_student(student, {"left_on": date(2026, 10, 1)}, self.principal)
            record.has_left = True

    def erase(self):
        for student, record in self.pick(enrolments__year=self.school.year):
            if record.child.is_alone_in_name and len(self.ids_of(record.child)) == 1:
                erase_on_request(student, self.principal)
                del self.records[student.pk]
                record.child.is_erased = True
                self.previews.clear()

    def new_year(self):
        if self.grade < 8:
            start_new_year(self.school, self.school.year + 1, Choices(), self.principal)
            gone = {record.child for record in self.records.values() if record.has_left}
            self.children = [child for child in self.children if not child.is_erased and child not in gone]
            self.grade += 1
            self.changes = self.changes_at_new_year = self.changes + 1
            self.assign_teachers()
            for record in self.records.values():
                record.added_by = None

    def check(self):
        students = self.students().values_list("pk", "full_name", "consent", "left_on")
        assert {pk: (name, consent, bool(left_on)) for pk, name, consent, left_on in students} == {
            pk: (record.child.name, record.consent, record.has_left) for pk, record in self.records.items()
        }
        cards = ReportCard.objects.all()
        assert {
            (card.student_id, (card.period, subject)): mark
            for card in cards.filter(student__in=self.records)
            for subject, mark in card.marks.items()
        } == {
            (pk, cell): mark
            for pk, record in self.records.items()
            for cell in record.marks
            if (mark := record.mark(cell)) is not None
        }
        counted = sum(sum(counts.values()) for counts in MarkHistogram.objects.values_list("counts", flat=True))
        assert counted == sum(len(card.marks) for card in cards)

    def students(self):
        return Student.objects.exclude(pk__in=self.outsiders)

    def ids_of(self, child):
        return [pk for pk, record in self.records.items() if record.child is child]

    def pick(self, **only):
        """One student and their record, or none."""
        students = list(self.students().filter(**only).order_by("pk"))
        for student in self.random.sample(students, min(1, len(students))):
            self.changes += 1
            self.records[student.pk].added_by = None
            yield student, self.records[student.pk]

    def pick_period(self):
        return Period(self.school.year, self.random.choice("12"))

    @staticmethod
    def write(record, cell, source, mark):
        if record.mark(cell) != mark:
            record.marks[cell].append((source, mark))


@pytest.mark.parametrize("seed", SEEDS)
def test_every_mark_stays_with_its_child(seed, cast, upload):
    random = Random(seed)
    with scope(school=cast.school.pk):
        school = School(random, cast, upload)
        for name in random.choices(list(STEPS), list(STEPS.values()), k=40):
            print(name)  # noqa: T201 (shown only if the test fails)
            getattr(school, name)()
            school.check()
