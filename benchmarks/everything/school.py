"""An invented school of any size, with two years of marks."""

from datetime import date, timedelta
from random import Random

from django.contrib.auth.hashers import make_password
from django.db import transaction

from apps.core.periods import Period, Term
from apps.db.planner import refresh_statistics
from apps.demo.names import invent_name
from apps.demo.pupils import COMBINATIONS, COMPULSORY, LOWER_SUBJECTS, SUBJECTS, Pupil
from apps.schools.models import Department, Role, School, User
from apps.students.marks.cards import CardUpdate, write_marks
from apps.students.models import Admission, AdmissionList, Assignment, Enrolment, Revision, SchoolClass, Student
from apps.students.subjects.names import add_subjects

GRADES = (9, 10, 11, 12)
CLASS_SIZE = 40
CLASSES_PER_TEACHER = 3


@transaction.atomic
def add_school(students: int) -> School:
    """The first of its teachers has the homeroom 9A1. All such schools share a department."""
    random = Random(students)
    department, _ = Department.objects.get_or_create(name="Sở")
    school = department.schools.create(name=f"Trường {students}", code=f"T{students}", level=School.Level.BOTH)
    _add_person(f"department{students}", Role.DEPARTMENT, department, None)
    principal = _add_person(f"principal{students}", Role.PRINCIPAL, department, school)
    updates = [card for grade in GRADES for card in _add_grade(school, grade, students // len(GRADES), random)]
    add_subjects(school, SUBJECTS)
    write_marks(Revision.objects.create(school=school, author=principal), updates)
    _add_teachers(school)
    _add_admission_list(school)
    refresh_statistics()  # As the job of an import does.
    return school


def _add_grade(school: School, grade: int, size: int, random: Random) -> list[CardUpdate]:
    pupils = [Pupil(random) for _ in range(size)]
    students = []
    for number, pupil in enumerate(pupils):
        born = date(school.year - grade - 5, 1, 1) + timedelta(random.randrange(365))
        student = Student(school=school, code=f"HS{grade:02}{number:05}", birth_date=born)
        student.aptitude = pupil.aptitude(pupil.marks(LOWER_SUBJECTS))
        student.gender = random.choice(Student.Gender.values)
        student.set_name(invent_name(random, student.gender))
        students.append(student)
    Student.objects.bulk_create(students)

    updates = []
    for back, terms in [(1, [Term.FIRST.value, Term.SECOND.value, Term.YEAR.value]), (0, [Term.FIRST.value])]:
        year, then = school.year - back, grade - back
        classes = SchoolClass.objects.bulk_create(
            SchoolClass(school=school, year=year, grade=then, name=f"{then}A{number + 1}")
            for number in range(-(-size // CLASS_SIZE))
        )
        Enrolment.objects.bulk_create(
            Enrolment(school=school, student=student, year=year, school_class=classes[number // CLASS_SIZE])
            for number, student in enumerate(students)
        )
        for number, (student, pupil) in enumerate(zip(students, pupils, strict=True)):
            subjects = COMPULSORY + COMBINATIONS[number % len(COMBINATIONS)] if then >= 10 else LOWER_SUBJECTS
            for term in terms:
                marks = pupil.marks(subjects)
                updates.append(CardUpdate(student.pk, Period(year, term), {**marks}))
            pupil.grow_a_year()
    return updates


def _add_teachers(school: School) -> None:
    classes = list(SchoolClass.objects.filter(school=school, year=school.year).order_by("pk"))
    assignments = []
    for number, homeroom in enumerate(classes):
        teacher = _add_person(f"teacher{school.pk}.{number}", Role.TEACHER, school.department, school)
        taught = [(homeroom, ""), *((each, "math") for each in classes[number : number + CLASSES_PER_TEACHER])]
        assignments += [Assignment(school=school, teacher=teacher, school_class=at, subject=key) for at, key in taught]
    Assignment.objects.bulk_create(assignments)


def _add_admission_list(school: School) -> None:
    """This year's grade 10 once more, as yet without their codes."""
    tenth = Student.objects.filter(school=school, enrolments__year=school.year, enrolments__school_class__grade=10)
    admitted = Student.objects.bulk_create(
        Student(school=school, **fields) for fields in tenth.values("full_name", "search_name", "birth_date")
    )
    listed = AdmissionList.objects.create(school=school, year=school.year)
    Admission.objects.bulk_create(Admission(school=school, student=each, admission_list=listed) for each in admitted)


def _add_person(username: str, role: Role, department: Department, school: School | None) -> User:
    name = invent_name(Random(username), "female")
    return User.objects.create(
        username=username, full_name=name, role=role, department=department, school=school, password=make_password(None)
    )
