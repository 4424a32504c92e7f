"""The department's pooled model, and a test of the schools' models on each other."""

from apps.comparison.across_schools.cross_tests import cross_test, find_testable
from apps.comparison.across_schools.pooled_training import train_pooled
from apps.core.periods import Term
from apps.modeling.dataset.recipes import LabelKind
from apps.schools.models import User

GRADE = 9


def add_comparison(admin: User) -> None:
    pooled = train_pooled(admin, GRADE, LabelKind.APTITUDE.value, Term.FIRST.value, lambda share, step: None)
    pooled.is_offered = True
    pooled.save()
    if models := find_testable([school.pk for school in admin.department.schools.all()], GRADE):
        cross_test(admin, models, lambda share: None).save()
