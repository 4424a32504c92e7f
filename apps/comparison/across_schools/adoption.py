"""A school taking the department's outlook, for students whom it has no history to advise from."""

from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from apps.comparison import log_events
from apps.comparison.models import PooledModel
from apps.db.locks import lock_school
from apps.modeling.models import Origin, StoredOutlook
from apps.modeling.outlooks.learning import keep_outlook
from apps.schools.audit import Topic, log
from apps.schools.models import School, User


def pooled_for(school: School) -> QuerySet[Any]:
    """For the grades that the school teaches. Each says whether it `is_adopted`, and if the school `has_history`."""
    own = StoredOutlook.objects.filter(school=school, grade=OuterRef("grade"), for_admitted=OuterRef("for_admitted"))
    pooled = PooledModel.objects.filter(department=school.department_id, grade__in=school.grades)
    return pooled.defer("outlook").annotate(
        is_adopted=Exists(own.filter(origin=Origin.DEPARTMENT, created_at__gte=OuterRef("created_at"))),
        has_history=Exists(own.filter(origin=Origin.HISTORY)),
    )


def offered_to(school: School) -> QuerySet[Any]:
    return pooled_for(school).filter(is_offered=True)


def worth_adopting(school: School) -> QuerySet[PooledModel]:
    return offered_to(school).filter(is_adopted=False, has_history=False)


@transaction.atomic
def adopt(pooled: PooledModel, school: School, principal: User) -> None:
    """Store a copy, with the school in scope. Advice takes it from then on, unless the school has its own history."""
    assert pooled.outlook is not None
    lock_school(school.pk)
    purpose = {"school": school, "grade": pooled.grade, "for_admitted": pooled.for_admitted}
    keep_outlook(StoredOutlook(**purpose, origin=Origin.DEPARTMENT, outlook=pooled.outlook))
    log(school, principal, Topic.MODEL, log_events.OUTLOOK_ADOPTED(grade=pooled.grade))
