from django.utils import timezone

from apps.comparison.models import CrossTest, ExamList
from tests.comparison.support import add_pooled_model
from tests.support.access import ADMIN, ADMINS, PRINCIPALS, Rule


def a_cross_test(cast):
    return [CrossTest.objects.create(department=cast.department, author=cast.admin, grade=9, sources=[], scores=[]).pk]


def an_exam_list(cast):
    return [ExamList.objects.create(department=cast.department, author=cast.admin, sent_at=timezone.now()).pk]


def a_pooled_model(cast):
    return [add_pooled_model(cast.admin).pk]


FOR_EVERY_ADMIN = (
    "marks heat_map distribution trends strictness side_by_side report electives models pool "
    "data import_schools import_aggregates upload_exam_list"
)
RULES = {
    **{f"comparison:{name}": Rule(ADMINS) for name in FOR_EVERY_ADMIN.split()},
    "comparison:own_school": Rule(PRINCIPALS),
    "comparison:aggregates": Rule(PRINCIPALS),
    "comparison:start_cross_test": Rule(ADMINS, lambda cast: [9]),
    "comparison:cross_test": Rule(ADMIN, a_cross_test),
    "comparison:pooled_model": Rule(ADMIN | PRINCIPALS, a_pooled_model),
    "comparison:offer_model": Rule(ADMIN, a_pooled_model),
    "comparison:adopt_model": Rule(PRINCIPALS, a_pooled_model),
    "comparison:drop_aggregates": Rule(ADMIN, lambda cast: [cast.school.pk]),
    "comparison:remove_school": Rule(ADMIN, lambda cast: [cast.school.pk]),
    "comparison:exam_list": Rule(ADMIN, an_exam_list),
    "comparison:remove_exam_list": Rule(ADMIN, an_exam_list),
}
