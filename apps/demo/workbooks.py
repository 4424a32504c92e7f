"""Invented workbooks: a school's marks, admission lists and recorded aptitudes, and the department's exam list."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from random import Random
from typing import Any, NamedTuple

from apps.core.marks import average_year
from apps.core.periods import year_label
from apps.demo.names import invent_name
from apps.demo.pupils import COMBINATIONS, COMPULSORY, LOWER_SUBJECTS, Pupil
from apps.schools.models import School
from apps.students.subjects.catalogue import FIRST_UPPER_GRADE, SUBJECTS
from apps.ui.downloads import Table
from apps.ui.pages import say

YEARS = 3
JUDGED_IN_GRADE = 8
EXAM_SUBJECTS = ["math", "literature", "foreign_language"]
EXAM_SHIFT, TEST_SHIFT = -0.6, -0.5  # exams and tests are marked more strictly than reports are
EXEMPT_ONE_IN = 50  # admitted with no exam
FORMER_SCHOOLS = ["Trường THCS Tre Ngà", "Trường THCS Suối Mơ"]


class SchoolSketch(NamedTuple):
    name: str
    level: str
    kind: str
    area: str
    class_size: int
    intake: float  # in standard deviations
    teaching: float  # what the school adds to every mark
    leniency: float  # what it adds to report marks alone
    has_history: bool = True  # of its earlier entrance exams


@dataclass(eq=False)
class Child:
    code: str
    name: str
    born: date
    gender: str
    pupil: Pupil
    entrance_marks: dict[str, float] = field(default_factory=dict)


class SchoolWorkbooks:
    """Make it with Vietnamese active, since the headings are the subjects' names."""

    def __init__(self, school: School, plan: SchoolSketch) -> None:
        self.school, self.plan, self.random = school, plan, Random(school.code)
        self.names: set[str] = set()
        self.sheets: defaultdict[tuple[int, bool], list[list[Any]]] = defaultdict(list)  # by year, and if of tests
        self.judged: list[list[Any]] = []
        self.intakes: dict[int, list[Child]] = {}  # by the year of their grade 10
        grades, now = school.grades, school.year
        taught = {*LOWER_SUBJECTS} if grades[0] < FIRST_UPPER_GRADE else set()
        taught |= {*COMPULSORY}.union(*COMBINATIONS) if grades[-1] >= FIRST_UPPER_GRADE else set()
        self.subjects = [key for key in SUBJECTS if key in taught]
        # A cohort is known by the year in which it was, or would have been, in grade 0.
        for cohort in range(now - YEARS + 1 - grades[-1], now - grades[0] + 1):
            children = self._invent_children(cohort, len(COMBINATIONS) * plan.class_size)
            for year in range(now - YEARS + 1, now + 1):
                if year - cohort in grades:
                    self._teach(children, year, year - cohort)

    def marks(self) -> Iterator[Table]:
        about = ["Mã học sinh", "Họ và tên", "Ngày sinh", "Giới tính", "Lớp", "Học kì"]
        for (year, is_test), rows in sorted(self.sheets.items()):
            title = "Điểm kiểm tra cuối kì" if is_test else "Bảng điểm tổng kết"
            yield _titled(f"{title} năm học {year_label(year)}", about + _headings(self.subjects), rows)

    def aptitudes(self) -> Iterator[Table]:
        yield Table("Năng khiếu", ["Mã học sinh", "Họ và tên", "Lớp", "Năm học", "Năng khiếu"], self.judged)

    def admission_lists(self) -> Iterator[Table]:
        """Next year's, whose students have no codes yet, after those of earlier years."""
        coming = self.school.year + 1
        admitted = self._invent_children(coming - FIRST_UPPER_GRADE, 4 * self.plan.class_size)
        for number, child in enumerate(admitted, start=1):
            child.code = ""
            if number % EXEMPT_ONE_IN:
                child.entrance_marks = child.pupil.marks(EXAM_SUBJECTS, EXAM_SHIFT, step=0.25)
        header = ["SBD", "Mã học sinh", "Họ và tên", "Ngày sinh", "Giới tính", "Trường THCS"]
        header += [*_headings(EXAM_SUBJECTS), "Tổng điểm"]
        for year, children in sorted({**(self.intakes if self.plan.has_history else {}), coming: admitted}.items()):
            rows = [
                [
                    f"{year % 100}{self.school.code[-2:]}{number:03}",
                    *_identity(child),
                    self.random.choice(FORMER_SCHOOLS),
                    *map(child.entrance_marks.get, EXAM_SUBJECTS),
                    sum(child.entrance_marks.values()) or None,
                ]
                for number, child in enumerate(children, start=1)
            ]
            yield _titled(f"Danh sách trúng tuyển lớp 10 năm học {year_label(year)}", header, rows)

    def _invent_children(self, cohort: int, about: int) -> list[Child]:
        children: list[Child] = []
        size = about + self.random.randrange(-3, 4)
        while len(children) < size:
            gender = self.random.choice(["female", "male"])
            if (name := invent_name(self.random, gender)) not in self.names:
                self.names.add(name)
                code = f"HS{cohort % 100:02}{self.school.code[-2:]}{len(children) + 1:03}"
                born = date(cohort - 5, 1, 1) + timedelta(self.random.randrange(365))
                children.append(Child(code, name, born, gender, Pupil(self.random, self.plan.intake)))
        return children

    def _teach(self, children: list[Child], year: int, grade: int) -> None:
        if grade == FIRST_UPPER_GRADE:
            self.intakes[year] = children
            for child in children:
                child.entrance_marks = child.pupil.marks(EXAM_SUBJECTS, EXAM_SHIFT, step=0.25)
        if grade == FIRST_UPPER_GRADE or (grade > FIRST_UPPER_GRADE and year == self.school.year - YEARS + 1):
            children.sort(key=lambda child: self.random.gauss(-child.pupil.lean, 0.2))
        for place, child in enumerate(children):
            index = place * len(COMBINATIONS) // len(children)
            subjects = COMPULSORY + COMBINATIONS[index] if grade >= FIRST_UPPER_GRADE else LOWER_SUBJECTS
            child.pupil.grow_a_year()
            first = self._write_year(child, year, f"{grade}A{index + 1}", subjects)
            if grade == JUDGED_IN_GRADE and year < self.school.year:
                aptitude = say(SUBJECTS[child.pupil.aptitude(first)])
                self.judged.append([child.code, child.name, f"{grade}A{index + 1}", year_label(year), aptitude])

    def _write_year(self, child: Child, year: int, class_name: str, subjects: list[str]) -> dict[str, float]:
        """Returns the first term's report. This year has no other yet, and only this year has its tests."""

        def write(term: str, marks: Mapping[str, float | None], *, is_test: bool = False) -> None:
            self.sheets[year, is_test].append([*_identity(child), class_name, term, *map(marks.get, self.subjects)])

        pupil, plan = child.pupil, self.plan
        first = pupil.marks(subjects, plan.teaching + plan.leniency)
        write("HK1", first)
        if year == self.school.year:
            write("HK1", pupil.marks(subjects, plan.teaching + TEST_SHIFT, step=0.25), is_test=True)
        else:
            second = pupil.marks(subjects, plan.teaching + plan.leniency)
            write("HK2", second)
            write("Cả năm", {key: average_year(first[key], second[key]) for key in subjects})
        return first


def exam_list(plans: Sequence[SchoolSketch]) -> Table:
    """The department's, of one year's grade 12."""
    random, subjects, rows = Random(0), [*EXAM_SUBJECTS, "physics", "history"], list[list[Any]]()
    for plan in plans:
        for _ in range(len(COMBINATIONS) * plan.class_size):
            pupil = Pupil(random, plan.intake)
            entrance = sum(pupil.marks(EXAM_SUBJECTS, EXAM_SHIFT, step=0.25).values())
            marks = pupil.marks(subjects, EXAM_SHIFT + plan.teaching, step=0.25)
            rows.append([f"TN{len(rows) + 1:05}", plan.name, *marks.values(), entrance])
    return Table("Điểm thi", ["SBD", "Trường", *_headings(subjects), "Điểm tuyển sinh"], rows)


def _identity(child: Child) -> list[str]:
    return [child.code, child.name, f"{child.born:%d/%m/%Y}", "Nữ" if child.gender == "female" else "Nam"]


def _headings(subjects: Sequence[str]) -> list[str]:
    return [say(SUBJECTS[key]) for key in subjects]


def _titled(title: str, header: list[str], rows: list[list[Any]]) -> Table:
    """Its sheet is named by the title's first words and its year."""
    return Table(f"{' '.join(title.split()[:4])} {title.split()[-1]}", [title], [header, *rows])
