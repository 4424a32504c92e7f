"""Invented schools, with their staff, students and three years of marks."""

from collections.abc import Iterator
from datetime import date, timedelta
from random import Random
from typing import NamedTuple

from django.contrib.auth.hashers import make_password

from apps.core.marks import Mark
from apps.core.periods import Kind, Period, Term
from apps.demo.names import invent_name
from apps.demo.pupils import COMBINATIONS, COMPULSORY, LEANS, LOWER_SUBJECTS, Pupil
from apps.schools.models import Department, Role, School, User
from apps.schools.years import year_of_today
from apps.students.marks.cards import CardUpdate, write_marks
from apps.students.models import Assignment, Enrolment, Revision, SchoolClass, Student
from apps.students.subjects.names import add_subjects


class Plan(NamedTuple):
    name: str
    level: str
    kind: str
    area: str
    class_size: int
    ability: float
    leniency: float  # how far report marks stand above test marks


PLANS = [
    Plan("Trường THCS-THPT Hoa Phượng", "both", "public", "Phường Bến Sen", 40, 0.1, 0.6),
    Plan("Trường THPT Sông Lam Xanh", "upper", "public", "Phường Bến Sen", 38, 0.3, 0.5),
    Plan("Trường THPT Đồi Thông", "upper", "public", "Xã Mây Ngàn", 30, -0.6, 1.1),
    Plan("Trường THPT Chuyên Sao Khuê", "upper", "specialised", "Phường Bến Sen", 26, 1.1, 0.3),
    Plan("Trường THPT Cánh Buồm", "upper", "private", "Phường Cát Vàng", 20, -0.2, 1.3),
    Plan("Trường THPT Lúa Vàng", "upper", "public", "Xã Mây Ngàn", 32, -0.4, 0.7),
    Plan("Trường THCS Tre Ngà", "lower", "public", "Phường Cát Vàng", 28, 0.0, 0.8),
    Plan("Trường THCS Suối Mơ", "lower", "public", "Xã Mây Ngàn", 16, -0.4, 0.9),
]
YEARS = 3
CLASSES_PER_GRADE = len(COMBINATIONS)


def add_schools() -> list[User]:
    """Returns each school's principal, those of the accounts `principal` and `principal2` first."""
    random = Random(1)
    department = Department.objects.create(name="Sở Giáo dục và Đào tạo Tỉnh Mẫu")
    _add_person(random, "department", Role.DEPARTMENT, department, None)
    principals = []
    for number, plan in enumerate(PLANS, start=1):
        school = department.schools.create(
            name=plan.name, code=f"MAU{number:02}", level=plan.level, kind=plan.kind, area=plan.area
        )
        username = "principal" if number == 1 else f"principal{number}"
        principals.append(_add_person(random, username, Role.PRINCIPAL, department, school))
        InventedSchool(school, plan, random).fill(principals[-1])
    _add_teachers(random, principals[0])
    return principals


class InventedSchool:
    def __init__(self, school: School, plan: Plan, random: Random) -> None:
        self.school, self.plan, self.random = school, plan, random
        self.test_shifts = {subject: random.gauss(0, 0.25) for subject in LEANS}
        self.report_shifts = {subject: shift + plan.leniency for subject, shift in self.test_shifts.items()}

    def fill(self, author: User) -> None:
        grades, now = self.school.grades, year_of_today()
        updates: list[CardUpdate] = []
        # A cohort is known by the year in which it was, or would have been, in grade 0.
        for cohort in range(now - YEARS + 1 - grades[-1], now - grades[0] + 1):
            pupils = self._admit(cohort)
            for year in range(now - YEARS + 1, now + 1):
                if year - cohort in grades:
                    updates += self._teach(pupils, year, year - cohort)
        add_subjects(self.school, {subject for update in updates for subject in update.marks})
        write_marks(Revision.objects.create(school=self.school, author=author, origin="bang-diem-mau.xlsx"), updates)

    def _admit(self, cohort: int) -> list[tuple[Student, Pupil]]:
        last_year = cohort + self.school.grades[-1]
        # Teachers have judged the aptitudes of those who have finished grade 8.
        is_judged = self.school.level != School.Level.UPPER and self.school.year - cohort > 8
        pupils = []
        for number in range(1, CLASSES_PER_GRADE * self.plan.class_size + self.random.randrange(-3, 4)):
            pupil = Pupil(self.random, self.random.gauss(self.plan.ability, 0.8))
            student = Student(
                school=self.school,
                code=f"{cohort % 100:02}{self.school.code[-2:]}{number:04}",
                gender=self.random.choice(Student.Gender.values),
                birth_date=date(cohort - 5, 1, 1) + timedelta(self.random.randrange(365)),
                aptitude=pupil.aptitude() if is_judged else "",
                left_on=date(last_year + 1, 5, 31) if last_year < self.school.year else None,
            )
            student.set_name(invent_name(self.random, student.gender))
            pupils.append((student, pupil))
        Student.objects.bulk_create(student for student, _ in pupils)
        return pupils

    def _teach(self, pupils: list[tuple[Student, Pupil]], year: int, grade: int) -> Iterator[CardUpdate]:
        if grade == 10 or (grade > 10 and year == self.school.year - YEARS + 1):
            pupils.sort(key=lambda pair: self.random.gauss(-pair[1].lean))
        for index, electives in enumerate(COMBINATIONS):
            members = pupils[index * len(pupils) // CLASSES_PER_GRADE : (index + 1) * len(pupils) // CLASSES_PER_GRADE]
            school_class = SchoolClass.objects.create(
                school=self.school, year=year, grade=grade, name=f"{grade}A{index + 1}"
            )
            Enrolment.objects.bulk_create(
                Enrolment(school=self.school, student=student, school_class=school_class, year=year)
                for student, _ in members
            )
            for student, pupil in members:
                for period, marks in self._cards(
                    pupil, year, COMPULSORY + electives if grade >= 10 else LOWER_SUBJECTS
                ):
                    yield CardUpdate(student.pk, period, marks)
                pupil.grow_a_year()

    def _cards(self, pupil: Pupil, year: int, subjects: list[str]) -> Iterator[tuple[Period, dict[str, Mark]]]:
        terms = [Term.FIRST.value] if year == self.school.year else [Term.FIRST.value, Term.SECOND.value]
        reports = [pupil.marks(subjects, self.report_shifts, noise=0.35, step=0.1) for _ in terms]
        for term, report in zip(terms, reports, strict=True):
            yield Period(year, term), {**report, "physical_education": "pass"}
            yield Period(year, term, Kind.FINAL.value), pupil.marks(subjects, self.test_shifts, noise=0.7, step=0.25)
        if len(reports) == 2:
            whole = {key: round((float(reports[0][key]) + 2 * float(reports[1][key])) / 3, 1) for key in subjects}
            yield Period(year, Term.YEAR.value), {**whole, "physical_education": "pass"}


def _add_teachers(random: Random, principal: User) -> None:
    """`teacher` has the homeroom 9A1 and teaches math in five more classes; a few colleagues are still invited."""
    school = principal.school
    assert school is not None
    classes = {each.name: each for each in SchoolClass.objects.filter(school=school, year=school.year)}
    for username, homeroom, subject, taught in [
        ("teacher", "9A1", "math", ["9A1", "9A2", "9A3", "10A1", "10A2", "10A3"]),
        ("teacher2", "9A2", "literature", ["9A1", "9A2", "9A3"]),
        ("teacher3", "10A1", "physics", ["10A1", "10A2", "11A1", "11A2"]),
    ]:
        teacher = _add_person(random, username, Role.TEACHER, school.department, school)
        Assignment.objects.bulk_create(
            Assignment(school=school, teacher=teacher, school_class=classes[name], subject=key)
            for name, key in [(homeroom, ""), *((name, subject) for name in taught)]
        )


def _add_person(random: Random, username: str, role: Role, department: Department, school: School | None) -> User:
    name = invent_name(random, random.choice(Student.Gender.values))
    return User.objects.create(
        username=username, full_name=name, role=role, department=department, school=school, password=make_password(None)
    )
