"""Recording that a family consents, or no longer does."""

from collections.abc import Collection, Mapping

from django.conf import settings
from django.db import transaction
from django.utils import translation

from apps.db.locks import lock_school
from apps.electives.models import Comment, Recommendation
from apps.jobs.downloads import forget_exports
from apps.privacy import log_events
from apps.privacy.models import SetAside
from apps.privacy.student_rows import StudentTable
from apps.rounds.models import FamilyReport
from apps.schools.audit import Topic, log_each
from apps.schools.models import AuditEntry, School, User
from apps.students.models import Student

Consent = Student.Consent
ADVICE_MODELS = (Recommendation, Comment, FamilyReport)
LOGGED = {
    Consent.GIVEN: log_events.CONSENT_GIVEN(),
    Consent.WITHDRAWN: log_events.CONSENT_WITHDRAWN(),
    Consent.UNKNOWN: log_events.CONSENT_CLEARED(),
}


@transaction.atomic
def record_consent(school: School, answers: Mapping[int, str], actor: User | None) -> None:
    """`answers` are by student id."""
    lock_school(school.pk)
    for consent, message in LOGGED.items():
        wanted = [student_id for student_id, answer in answers.items() if answer == consent]
        ids = list(
            Student.objects.filter(school=school, pk__in=wanted).exclude(consent=consent).values_list("pk", flat=True)
        )
        Student.objects.filter(pk__in=ids).update(consent=consent)
        log_each(school, actor, Topic.PRIVACY, [(student_id, message) for student_id in ids])
        if consent == Consent.WITHDRAWN and ids:
            remove_advice(ids)
            forget_exports(school.pk)


def remove_advice(student_ids: Collection[int]) -> None:
    for advice in ADVICE_MODELS:
        advice.objects.filter(student__in=student_ids).delete()
    for language, _name in settings.LANGUAGES:  # A merge sets advice aside under its title, in the merger's language.
        with translation.override(language):
            titles = [StudentTable(advice, "student").title for advice in ADVICE_MODELS]
        SetAside.objects.filter(student__in=student_ids, what__in=titles).delete()
    entries = AuditEntry.objects.filter(student_id__in=student_ids, message__code__startswith="electives.")
    entries.update(message=log_events.ADVICE_REMOVED())
