from tests.electives.support import give_advice
from tests.support.access import ALL_STAFF, CLASS_STAFF, HOMEROOM, PRINCIPAL, PRINCIPALS, Rule


def advised_student(cast):
    for student in (cast.student, cast.student_9b, cast.other_student):
        give_advice(student, {"physics": 0.9})
    return [cast.student.pk]


def advised_class(cast):
    advised_student(cast)
    return [f"class-{cast.class_9a.pk}"]


def no_arguments(cast):
    advised_student(cast)
    return []


RULES = {
    "electives:overview": Rule(ALL_STAFF, no_arguments),
    "electives:try": Rule(ALL_STAFF, no_arguments),
    "electives:give": Rule(PRINCIPALS, no_arguments),
    "electives:offers": Rule(PRINCIPALS),
    "electives:offer": Rule(PRINCIPALS, lambda cast: [10]),
    "electives:links": Rule(PRINCIPALS),
    "electives:group": Rule(HOMEROOM, advised_class),
    "electives:accept": Rule(PRINCIPAL, advised_class),
    "electives:export": Rule(HOMEROOM, advised_class),
    "electives:slips": Rule(HOMEROOM, advised_class),
    "electives:class_comments": Rule(CLASS_STAFF, lambda cast: [cast.class_9a.pk]),
    "electives:student": Rule(CLASS_STAFF, advised_student),
    "electives:slip": Rule(HOMEROOM, advised_student),
}
