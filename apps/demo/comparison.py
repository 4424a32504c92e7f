"""The department's outlook, its test of the schools' aptitude trees on each other, and an exam list."""

import msgspec

from apps.comparison.across_schools.cross_tests import cross_test, find_testable
from apps.comparison.across_schools.pooling import pool_outlook
from apps.comparison.files.exam_forms import ExamDetails, NamedSchool
from apps.comparison.files.exam_lists import ExamLists
from apps.comparison.models import PooledModel
from apps.core.periods import Kind, Period, Term
from apps.demo.schools import PLANS
from apps.demo.uploads import upload
from apps.demo.workbooks import JUDGED_IN_GRADE, exam_list
from apps.schools.models import School, User
from apps.schools.years import year_of_today
from apps.students.subjects.catalogue import FIRST_UPPER_GRADE


def offer_outlook(admin: User) -> PooledModel:
    pooled = pool_outlook(admin, FIRST_UPPER_GRADE, True, lambda share, step: None)
    pooled.is_offered = True
    pooled.save()
    return pooled


def add_cross_test(admin: User) -> None:
    models = find_testable([school.pk for school in admin.department.schools.all()], JUDGED_IN_GRADE)
    cross_test(admin, models, lambda share: None).save()


def add_exam_list(admin: User) -> None:
    """Last year's graduation exam, with the marks by which its students had entered their schools."""
    plans = [plan for plan in PLANS if plan.level != School.Level.LOWER]
    details = ExamDetails(
        period=Period(year_of_today() - 1, Term.SECOND.value, Kind.EXTERNAL.value, "Thi tốt nghiệp"),
        is_entrance=False,
        grade=12,
        schools={plan.name: NamedSchool(plan.name, plan.kind) for plan in plans},
        is_sent=False,
    )
    upload(admin, "Điểm thi tốt nghiệp.xlsx", [exam_list(plans)], ExamLists, details=msgspec.to_builtins(details))
