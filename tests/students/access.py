from tests.support.access import ALL_STAFF, CLASS_STAFF, HOMEROOM, PRINCIPALS, Rule


def student(cast):
    return [cast.student.pk]


RULES = {
    "students:list": Rule(ALL_STAFF),
    "students:export": Rule(ALL_STAFF),
    "students:add": Rule(PRINCIPALS | {"teacher", "other_teacher"}),
    "students:student": Rule(CLASS_STAFF, student),
    "students:edit": Rule(HOMEROOM, student),
    "students:edit_marks": Rule(CLASS_STAFF, student),
}
