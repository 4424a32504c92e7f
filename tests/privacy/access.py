from apps.students.models import AdmissionList
from tests.students.access import student
from tests.support.access import ALL_STAFF, PRINCIPAL, PRINCIPALS, Rule

RULES = {
    "privacy:audit_log": Rule(PRINCIPALS),
    "privacy:consent": Rule(PRINCIPALS),
    "privacy:notice": Rule(ALL_STAFF),
    "privacy:retention": Rule(PRINCIPALS),
    "privacy:student_privacy": Rule(PRINCIPAL, student),
    "privacy:export_student": Rule(PRINCIPAL, student),
    "privacy:erase_student": Rule(PRINCIPAL, student),
    "privacy:duplicates": Rule(PRINCIPALS),
    "privacy:find_twin": Rule(PRINCIPAL, student),
    "privacy:merge": Rule(PRINCIPAL, lambda cast: [cast.student.pk, cast.student_9b.pk]),
    "privacy:two_people": Rule(PRINCIPAL, lambda cast: [cast.student.pk, cast.student_9b.pk]),
    "privacy:link_codes": Rule(
        PRINCIPAL, lambda cast: [AdmissionList.objects.create(school=cast.school, year=2027).pk]
    ),
}
