"""A school taking the department's outlook, for students whom it has no history to advise from."""

from django.db import transaction
from django.db.models import QuerySet

from apps.comparison import log_events
from apps.comparison.models import PooledModel
from apps.db.locks import lock_school
from apps.modeling.models import Origin, StoredOutlook
from apps.modeling.outlooks.learning import keep_outlook
from apps.schools.audit import Topic, log
from apps.schools.models import School, User


def pooled_for(school: School) -> QuerySet[PooledModel]:
    """For the grades that the school teaches."""
    return PooledModel.objects.filter(department=school.department_id, grade__in=school.grades)


def is_adopted(pooled: PooledModel, school: School) -> bool:
    """By content, not by date: forecasts may be made again from the same marks, or offered much later."""
    adopted = _own_outlooks(pooled, school).filter(origin=Origin.DEPARTMENT).only("outlook").last()
    return adopted is not None and adopted.outlook == pooled.outlook


def offered_to(school: School) -> list[PooledModel]:
    """The newest offer for each group of students, saying whether it `is_adopted`."""
    offers = pooled_for(school).filter(is_offered=True).order_by("pk")
    newest = {(each.grade, each.for_admitted): each for each in offers}
    for each in newest.values():
        each.is_adopted = is_adopted(each, school)
    return list(newest.values())[::-1]


def worth_adopting(school: School) -> list[PooledModel]:
    others = (each for each in offered_to(school) if not each.is_adopted)
    return [each for each in others if not _own_outlooks(each, school).filter(origin=Origin.HISTORY).exists()]


@transaction.atomic
def set_offered(pooled: PooledModel, *, is_offered: bool) -> None:
    """An offer takes the place of any other for the same students."""
    alike = PooledModel.objects.filter(
        department=pooled.department_id, grade=pooled.grade, for_admitted=pooled.for_admitted
    )
    if is_offered:
        alike.update(is_offered=False)
    alike.filter(pk=pooled.pk).update(is_offered=is_offered)


@transaction.atomic
def adopt(pooled: PooledModel, school: School, principal: User) -> None:
    """Store a copy, with the school in scope. Advice takes it from then on, unless the school has its own history."""
    assert pooled.outlook is not None
    lock_school(school.pk)
    purpose = {"school": school, "grade": pooled.grade, "for_admitted": pooled.for_admitted}
    keep_outlook(StoredOutlook(**purpose, origin=Origin.DEPARTMENT, outlook=pooled.outlook))
    log(school, principal, Topic.MODEL, log_events.OUTLOOK_ADOPTED(grade=pooled.grade))


def _own_outlooks(pooled: PooledModel, school: School) -> QuerySet[StoredOutlook]:
    return StoredOutlook.objects.filter(school=school, grade=pooled.grade, for_admitted=pooled.for_admitted)
