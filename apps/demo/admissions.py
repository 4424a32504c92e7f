"""Entrance exams of the invented upper-secondary schools: next year's admission list, and the marks of earlier ones."""

from datetime import date, timedelta
from random import Random
from statistics import fmean

from apps.core.marks import Mark
from apps.core.periods import Kind, Term
from apps.demo.names import invent_name
from apps.demo.pupils import Pupil
from apps.modeling.dataset.relative_periods import ENTRANCE_EXAM
from apps.schools.models import School, User
from apps.students.classes.groups import Group
from apps.students.marks.cards import CardUpdate, write_marks
from apps.students.models import Admission, AdmissionList, ReportCard, Revision, Student

EXAM_SUBJECTS = ["math", "literature", "foreign_language"]
ADMITTED = 130
EXEMPT_ONE_IN = 50  # admitted with no exam


def add_admissions(school: School, author: User, random: Random) -> Group:
    """Returns next year's list."""
    earlier = _recall_earlier_exams(random)
    level = fmean(float(mark or 0) for update in earlier for mark in update.marks.values())
    admitted = AdmissionList.objects.create(school=school, year=school.year + 1)
    admissions, exams = [], []
    for number, student in enumerate(_invent_students(school, admitted.year, random), start=1):
        marks: dict[str, Mark] = {}
        if number % EXEMPT_ONE_IN:
            pupil = Pupil(random, random.gauss(level - 6.4, 0.8))
            marks = pupil.marks(EXAM_SUBJECTS, dict.fromkeys(EXAM_SUBJECTS, 0), noise=0.45, step=0.25)
            exams.append(CardUpdate(student.pk, ENTRANCE_EXAM.period(admitted.year), marks))
        admissions.append(
            Admission(
                school=school,
                admission_list=admitted,
                student=student,
                candidate_number=f"{school.code[-2:]}{number:04}",
                former_school=random.choice(["Trường THCS Tre Ngà", "Trường THCS Suối Mơ"]),
                total=sum(map(float, marks.values())) if marks else None,
            )
        )
    Admission.objects.bulk_create(admissions)
    write_marks(Revision.objects.create(school=school, author=author, origin="tuyen-sinh-mau.xlsx"), earlier + exams)
    return Group(admitted.year, admitted.grade, is_admission_list=True)


def _recall_earlier_exams(random: Random) -> list[CardUpdate]:
    """Those who have been in grade 10 sat the exam a few months before their first term, and did about as well."""
    first_terms = ReportCard.objects.filter(grade=10, term=Term.FIRST, kind=Kind.AVERAGE).order_by("pk")
    return [
        CardUpdate(
            student,
            ENTRANCE_EXAM.period(year),
            {key: min(max(round(4 * random.gauss(marks[key] - 0.5, 0.3)) / 4, 0), 10) for key in EXAM_SUBJECTS},
        )
        for student, year, marks in first_terms.values_list("student", "year", "marks")
    ]


def _invent_students(school: School, year: int, random: Random) -> list[Student]:
    students = []
    for _ in range(ADMITTED + random.randrange(-20, 20)):
        born = date(year - 15, 1, 1) + timedelta(random.randrange(365))
        students.append(Student(school=school, gender=random.choice(Student.Gender.values), birth_date=born))
        students[-1].set_name(invent_name(random, students[-1].gender))
    return Student.objects.bulk_create(students)
