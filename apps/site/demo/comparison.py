"""The department's pooled model, and a test of the schools' models on each other."""

from apps.comparison.crossing import cross_test, find_testable
from apps.comparison.pooling import train_pooled
from apps.modeling.recipes import LabelKind
from apps.schools.models import User
from apps.students.periods import Term

GRADE = 9


def add_comparison(admin: User) -> None:
    pooled = train_pooled(admin, GRADE, LabelKind.APTITUDE.value, Term.FIRST.value, lambda share, step: None)
    pooled.is_offered = True
    pooled.save()
    if models := find_testable([school.pk for school in admin.department.schools.all()], GRADE):
        cross_test(admin, models, lambda share: None).save()
