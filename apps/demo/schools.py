"""Invented schools and their staff."""

from random import Random

from django.contrib.auth.hashers import make_password

from apps.demo.names import invent_name
from apps.demo.workbooks import SchoolSketch
from apps.schools.models import Department, Role, School, User
from apps.students.models import Assignment, SchoolClass, Student

# The best teaching is in a school with a weak intake, which only a comparison of progress shows.
PLANS = [
    SchoolSketch("Trường THCS-THPT Hoa Phượng", "both", "public", "Phường Bến Sen", 40, 0, 0, 0),
    SchoolSketch("Trường THPT Sông Lam Xanh", "upper", "public", "Phường Bến Sen", 38, 0.3, -0.3, 0),
    SchoolSketch("Trường THPT Đồi Thông", "upper", "public", "Xã Mây Ngàn", 26, -0.5, -0.2, 0.6),
    SchoolSketch("Trường THPT Chuyên Sao Khuê", "upper", "specialised", "Phường Bến Sen", 20, 0.9, 0, -0.2),
    SchoolSketch("Trường THPT Cánh Buồm", "upper", "private", "Phường Cát Vàng", 16, -0.2, 0, 0.7, has_history=False),
    SchoolSketch("Trường THPT Lúa Vàng", "upper", "public", "Xã Mây Ngàn", 26, -0.5, 0.4, 0),
    SchoolSketch("Trường THCS Tre Ngà", "lower", "public", "Phường Cát Vàng", 24, 0, 0, 0.2),
    SchoolSketch("Trường THCS Suối Mơ", "lower", "public", "Xã Mây Ngàn", 16, -0.3, 0, 0.3),
]


def add_department() -> User:
    """Returns its admin."""
    department = Department.objects.create(name="Sở Giáo dục và Đào tạo Tỉnh Mẫu")
    return _add_person("department", Role.DEPARTMENT, department, None)


def add_school(department: Department, plan: SchoolSketch) -> User:
    """Returns its principal."""
    number = PLANS.index(plan) + 1
    school = department.schools.create(
        name=plan.name, code=f"MAU{number:02}", level=plan.level, kind=plan.kind, area=plan.area
    )
    return _add_person("principal" if number == 1 else f"principal{number}", Role.PRINCIPAL, department, school)


def add_teachers(school: School) -> None:
    """`teacher` has the homeroom 9A1 and teaches math in five more classes; a few colleagues are still invited."""
    classes = {each.name: each for each in SchoolClass.objects.filter(school=school, year=school.year)}
    for username, homeroom, subject, taught in [
        ("teacher", "9A1", "math", ["9A1", "9A2", "9A3", "10A1", "10A2", "10A3"]),
        ("teacher2", "9A2", "literature", ["9A1", "9A2", "9A3"]),
        ("teacher3", "10A1", "physics", ["10A1", "10A2", "11A1", "11A2"]),
    ]:
        teacher = _add_person(username, Role.TEACHER, school.department, school)
        Assignment.objects.bulk_create(
            Assignment(school=school, teacher=teacher, school_class=classes[name], subject=key)
            for name, key in [(homeroom, ""), *((name, subject) for name in taught)]
        )


def _add_person(username: str, role: Role, department: Department, school: School | None) -> User:
    random = Random(username)
    name = invent_name(random, random.choice(Student.Gender.values))
    return User.objects.create(
        username=username, full_name=name, role=role, department=department, school=school, password=make_password(None)
    )
