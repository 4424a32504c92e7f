from apps.students.models import Subject
from tests.support.access import ALL_STAFF, CLASS_STAFF, HOMEROOM, PRINCIPAL, PRINCIPALS, Rule


def student(cast):
    return [cast.student.pk]


RULES = {
    "students:list": Rule(ALL_STAFF),
    "students:export": Rule(ALL_STAFF),
    "students:add": Rule(PRINCIPALS | {"teacher", "other_teacher"}),
    "students:student": Rule(CLASS_STAFF, student),
    "students:edit": Rule(HOMEROOM, student),
    "students:edit_marks": Rule(CLASS_STAFF, student),
    "students:report": Rule(ALL_STAFF),
    "students:export_report": Rule(ALL_STAFF),
    "students:for_parents": Rule(ALL_STAFF - {"math_teacher"}),
    "students:classes": Rule(PRINCIPALS),
    "students:class": Rule(PRINCIPAL, lambda cast: [cast.class_9a.pk]),
    "students:lock_term": Rule(PRINCIPALS),
    "students:subjects": Rule(PRINCIPALS),
    "students:subject": Rule(PRINCIPAL, lambda cast: [Subject.objects.get(school=cast.school, key="math").pk]),
    "students:assignments": Rule(PRINCIPALS),
    "students:teacher_assignments": Rule(PRINCIPAL, lambda cast: [cast.teacher.pk]),
    "students:export_assignments": Rule(PRINCIPALS),
    "students:new_year": Rule(PRINCIPALS),
    "students:roll": Rule(PRINCIPAL, lambda cast: [cast.class_9a.pk]),
}
