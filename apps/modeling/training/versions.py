"""A school's versions, and which is in use for whom."""

from django.db import transaction
from django.db.models import Max, QuerySet

from apps.db.locks import lock_school
from apps.modeling import log_events
from apps.modeling.dataset.recipes import LabelKind
from apps.modeling.models import ModelInUse, StoredModel
from apps.schools.audit import Topic, log
from apps.schools.models import User
from apps.students.classes.groups import Group


def model_for(group: Group) -> StoredModel | None:
    """The model in use for a class, grade or admission list, of any year."""
    return models_in_use().filter(grade=group.grade, for_admitted=group.is_admission_list).first()


def models_in_use() -> QuerySet[StoredModel]:
    """A model that learned anything but aptitudes gives no advice any more."""
    return StoredModel.objects.filter(use__isnull=False, labels__kind=LabelKind.APTITUDE.value)


@transaction.atomic
def store(model: StoredModel, actor: User | None) -> StoredModel:
    """Save a new version under the school's next number. The first for its purpose is put in use."""
    lock_school(model.school_id)
    model.number = (StoredModel.objects.filter(school=model.school).aggregate(last=Max("number"))["last"] or 0) + 1
    model.author = actor
    model.save()
    log(model.school, actor, Topic.MODEL, log_events.MODEL_TRAINED(number=model.number, count=model.students))
    if not models_in_use().filter(school=model.school, grade=model.grade, for_admitted=model.for_admitted).exists():
        put_in_use(model, actor)
    return model


@transaction.atomic
def put_in_use(model: StoredModel, actor: User | None) -> None:
    lock_school(model.school_id)
    if ModelInUse.objects.filter(model=model).exists():
        return
    ModelInUse.objects.update_or_create(
        school=model.school, grade=model.grade, for_admitted=model.for_admitted, defaults={"model": model}
    )
    entry = log_events.MODEL_PUT_IN_USE(number=model.number, grade=model.grade)
    log(model.school, actor, Topic.MODEL, entry)
