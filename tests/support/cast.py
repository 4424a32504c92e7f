"""The fixed cast of the tests: two schools of one department, and a department elsewhere."""

import pickle
from datetime import date

from django.apps import apps
from django.contrib.auth.hashers import make_password
from django.db import connection, transaction

from apps.core.periods import Period
from apps.db.planner import refresh_statistics
from apps.schools.models import Department, Role, User
from apps.students.marks.cards import CardUpdate, write_marks
from apps.students.models import Assignment, Enrolment, Revision, SchoolClass, Student
from apps.students.subjects.names import add_subjects
from tests.support.sites import PASSWORD

YEAR = 2026
TERM_1 = Period(YEAR, "1")


class Cast:
    def __init__(self):
        self.department = Department.objects.create(name="Sở Một")
        self.school = self.department.schools.create(name="Trường Hoa Sen", level="both", year=YEAR)
        self.other_school = self.department.schools.create(name="Trường Hoa Mai", level="both", year=YEAR)

        self.admin = add_user("admin", Role.DEPARTMENT, department=self.department)
        self.other_admin = add_user("other_admin", Role.DEPARTMENT, department=Department.objects.create(name="Sở Hai"))
        self.principal = add_user("principal", Role.PRINCIPAL, self.school)
        self.teacher = add_user("teacher", Role.TEACHER, self.school)  # the homeroom of 9A
        self.math_teacher = add_user("math_teacher", Role.TEACHER, self.school)  # math in 9A
        self.idle_teacher = add_user("idle_teacher", Role.TEACHER, self.school)  # nothing assigned
        self.other_principal = add_user("other_principal", Role.PRINCIPAL, self.other_school)
        self.other_teacher = add_user("other_teacher", Role.TEACHER, self.other_school)  # the homeroom of its 9A

        self.class_9a = add_class(self.school, "9A", 9)
        self.class_9b = add_class(self.school, "9B", 9)
        self.other_class = add_class(self.other_school, "9A", 9)
        assign(self.teacher, self.class_9a)
        assign(self.math_teacher, self.class_9a, "math")
        assign(self.other_teacher, self.other_class)

        # These names occur nowhere else, so that a leak can be searched for.
        self.student = add_student(self.class_9a, "Tôn Nữ Quỳnh Dao", code="HS001", birth_date=date(2012, 3, 4))
        self.student_9b = add_student(self.class_9b, "Âu Dương Trọng Khiết", code="HS002")
        self.other_student = add_student(self.other_class, "Khổng Thị Bạch Liễu", code="HS001")
        for student in (self.student, self.student_9b, self.other_student):
            give_marks({student: {"math": 8.5, "literature": 6.1}})


def record_cast():
    """Gives a function that stores the cast and returns it, in one query where making it anew takes over a hundred."""
    inserts = []
    with transaction.atomic(), connection.cursor() as cursor:
        pickled = pickle.dumps(Cast())
        for table in [model._meta.db_table for model in apps.get_models() if model.__module__.startswith("apps.")]:
            cursor.execute(f"SELECT quote_literal(json_agg({table})) FROM {table}")
            if rows := cursor.fetchone()[0]:
                inserts.append(f"INSERT INTO {table} SELECT * FROM json_populate_recordset(NULL::{table}, {rows})")
        transaction.set_rollback(True)

    def store():
        with connection.cursor() as cursor:
            cursor.execute(";".join(inserts))
        return pickle.loads(pickled)

    return store


def add_user(username, role, school=None, department=None):
    return User.objects.create(
        username=username,
        full_name=username.replace("_", " ").title(),
        role=role,
        school=school,
        department=department or school.department,
        password=make_password(PASSWORD),
    )


def add_class(school, name, grade, year=YEAR):
    return SchoolClass.objects.create(school=school, year=year, grade=grade, name=name)


def assign(teacher, school_class, subject=""):
    return Assignment.objects.create(school=teacher.school, teacher=teacher, school_class=school_class, subject=subject)


def enrol(student, school_class):
    Enrolment.objects.create(school=student.school, student=student, school_class=school_class, year=school_class.year)


def add_student(school_class, full_name, **fields):
    student = Student.objects.create(school=school_class.school, full_name=full_name, **fields)
    enrol(student, school_class)
    return student


def give_marks(marks_by_student, period=TERM_1):
    """Write {student: {subject: mark}} for one school, adding the subjects it lacks. Returns the revision."""
    school = next(iter(marks_by_student)).school
    add_subjects(school, {subject for marks in marks_by_student.values() for subject in marks})
    revision = Revision.objects.create(school=school)
    write_marks(revision, [CardUpdate(student.pk, period, marks) for student, marks in marks_by_student.items()])
    if len(marks_by_student) >= 30:
        refresh_statistics()  # As an import's job does. Without it, a query on a few cohorts can take a minute.
    return revision
