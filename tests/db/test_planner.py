import json

from django.db import connection
from django_scopes import scope

from apps.db.planner import leave_documents_unanalysed, refresh_statistics
from apps.students.models import Enrolment
from tests.modeling.cohorts import add_cohort


def expected_rows(rows):
    [explained] = json.loads(rows.explain(format="json"))
    return explained["Plan"]["Plan Rows"]


def analyse_enrolments():
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE students_enrolment")


def test_a_school_that_the_statistics_have_not_seen_is_planned_for_as_an_average_one(cast):
    add_cohort(cast.school, 300)
    add_cohort(cast.other_school, 300)
    analyse_enrolments()
    school = cast.department.schools.create(name="Trường Mới")
    with scope(school=school.pk):
        assert 250 < expected_rows(Enrolment.objects.filter(school=school)) < 350


def test_the_planner_learns_of_a_first_grade(cast):
    analyse_enrolments()
    add_cohort(cast.school, 280)
    refresh_statistics()
    assert expected_rows(Enrolment.objects.filter(year__gt=0)) == Enrolment.objects.count()


def test_an_analysis_leaves_out_documents(cast):
    connection.check_constraints()
    leave_documents_unanalysed()
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM pg_statistic WHERE starelid = 'students_reportcard'::regclass")
        cursor.execute("ANALYZE students_reportcard")
        cursor.execute("SELECT attname FROM pg_stats WHERE tablename = 'students_reportcard'")
        analysed = {column for (column,) in cursor.fetchall()}
    assert "year" in analysed and "marks" not in analysed
