import json

import pytest
from django.db import connection

from apps.db.planner import refresh_statistics
from apps.students.models import Enrolment
from tests.modeling.cohorts import add_cohort


@pytest.mark.parametrize("students", [40, 280])
def test_the_planner_learns_of_a_new_schools_first_class_or_grade(cast, students):
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE students_enrolment")
    school = cast.department.schools.create(name="Trường Mới")
    add_cohort(school, students)
    refresh_statistics()
    [explained] = json.loads(Enrolment.objects.filter(school=school).explain(format="json"))
    assert explained["Plan"]["Plan Rows"] == students
