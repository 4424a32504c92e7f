"""A school taking the department's pooled model as its own."""

from django.db import transaction

from apps.comparison.models import PooledModel
from apps.core.marks import TOP_MARK
from apps.core.messages import BadInput
from apps.db.locks import lock_school
from apps.modeling.models import StoredModel
from apps.modeling.training.versions import put_in_use, store
from apps.schools.models import School, User
from apps.students.models import Subject


@transaction.atomic
def adopt(pooled: PooledModel, school: School, principal: User) -> StoredModel:
    """Put a copy in use, with the school in scope. The school's earlier models stay."""
    lock_school(school.pk)
    scales = Subject.objects.filter(key__in=pooled.model.inputs.subjects).values_list("top_mark", flat=True)
    if set(scales or [school.top_mark]) != {TOP_MARK}:
        raise BadInput("This model reads marks from 0 to 10, and the school marks on another scale.")
    adopted = StoredModel.objects.filter(grade=pooled.model.grade, recipe__isnull=True)
    copy = next((each for each in adopted if each.fitted == pooled.model.fitted), None)
    if copy is None:
        pooled.model.school = school
        copy = store(pooled.model, principal)
    put_in_use(copy, principal)
    return copy
