"""How long those who have left are kept. A clock can be wrong, so only a principal's word erases them."""

from datetime import date

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.db.locks import lock_school
from apps.privacy import log_events
from apps.privacy.models import Retention
from apps.schools.audit import Topic, log
from apps.schools.models import School, User
from apps.schools.refusals import stamp_of
from apps.schools.years import FIRST_MONTH
from apps.students.models import Student

DEFAULT_YEARS = 5
CHOICES = (1, 2, 3, 5, 10, 20)


def years_kept(school: School) -> int:
    return Retention.objects.filter(school=school).values_list("years", flat=True).first() or DEFAULT_YEARS


def expired(school: School, years: int, on: date | None = None) -> QuerySet[Student]:
    """Those who left longer ago than this.

    A later class, admission or mark shows that the day of leaving was mistyped or that the student came back.
    """
    today = on or timezone.localdate()
    cutoff = date(today.year - years, today.month, min(today.day, 28) if today.month == 2 else today.day)
    its_school_year = cutoff.year - (cutoff.month < FIRST_MONTH)
    return (
        Student.objects.filter(school=school, left_on__lt=cutoff)
        .exclude(enrolments__year__gt=its_school_year)
        .exclude(admissions__admission_list__year__gt=its_school_year)
        .exclude(cards__year__gt=its_school_year)
    )


def due_now(school: School) -> QuerySet[Student]:
    return expired(school, years_kept(school))


def stamp(students: QuerySet[Student]) -> str:
    """Stands for exactly these students, so that a confirmation names whom it saw."""
    return stamp_of(list(students.order_by("pk").values_list("pk", flat=True)))


@transaction.atomic
def keep_for(school: School, years: int, actor: User) -> None:
    lock_school(school.pk)
    if years != years_kept(school):
        Retention.objects.update_or_create(school=school, defaults={"years": years})
        log(school, actor, Topic.PRIVACY, log_events.RETENTION_SET(years=years))
