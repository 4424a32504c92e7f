from apps.students.models import AdmissionList
from tests.students.access import student
from tests.support.access import ALL_STAFF, PRINCIPAL, PRINCIPALS, Rule

RULES = {
    "site:audit_log": Rule(PRINCIPALS),
    "site:consent": Rule(PRINCIPALS),
    "site:notice": Rule(ALL_STAFF),
    "site:retention": Rule(PRINCIPALS),
    "site:student_privacy": Rule(PRINCIPAL, student),
    "site:export_student": Rule(PRINCIPAL, student),
    "site:erase_student": Rule(PRINCIPAL, student),
    "site:duplicates": Rule(PRINCIPALS),
    "site:find_twin": Rule(PRINCIPAL, student),
    "site:merge": Rule(PRINCIPAL, lambda cast: [cast.student.pk, cast.student_9b.pk]),
    "site:two_people": Rule(PRINCIPAL, lambda cast: [cast.student.pk, cast.student_9b.pk]),
    "site:link_codes": Rule(PRINCIPAL, lambda cast: [AdmissionList.objects.create(school=cast.school, year=2027).pk]),
}
