from django.db import transaction

from apps.db.locks import lock_school
from apps.jobs.kinds import hourly
from apps.privacy.erasure import erase_students
from apps.privacy.retention import expired, years_kept
from apps.schools.access import school_scope
from apps.schools.models import School


@hourly
def erase_expired_leavers() -> None:
    for school in School.objects.all():
        with school_scope(school.pk):
            if expired(school, years_kept(school)).exists():
                with transaction.atomic():
                    # The principal may be lengthening the time at this very moment.
                    lock_school(school.pk)
                    erase_students(school, expired(school, years_kept(school)), None)
