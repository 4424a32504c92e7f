import pytest
from django_scopes import ScopeError, scope, scopes_disabled

from apps.db.prepared import prepared
from apps.students.models import Enrolment, Student
from tests.support.cast import YEAR


def test_a_prepared_query_reads_what_the_queryset_reads_at_each_call(cast, django_assert_num_queries):
    def build(year, student_id):
        enrolments = Enrolment.objects.filter(student=student_id, school_class__grade=9, year=year)
        return enrolments.select_related("student", "school_class")

    read = prepared(build)
    for student in (cast.student, cast.student_9b, cast.student):
        with django_assert_num_queries(1):
            [found] = read(YEAR, student.pk)
            assert found.student == student and found.school_class.grade == 9
        assert found == build(YEAR, student.pk).get()
    Student.objects.update(aptitude="music")
    assert read(YEAR, cast.student.pk)[0].student.aptitude == "music"
    assert read(YEAR + 1, cast.student.pk) == []


def test_text_given_to_a_prepared_query_stays_text(cast):
    read = prepared(lambda name: Student.objects.filter(full_name=name).values_list("pk", flat=True))
    assert (read(cast.student.full_name), read("D'Arc 100%s")) == ([cast.student.pk], [])


def test_a_prepared_query_sees_only_the_school_in_scope(cast):
    read = prepared(lambda: Student.objects.order_by("pk"))
    for school in (cast.school, cast.other_school, cast.school):
        with scope(school=school.pk):
            assert read() == list(Student.objects.order_by("pk")) != []
            assert {student.school_id for student in read()} == {school.pk}
    with scopes_disabled():
        assert {student.school_id for student in read()} == {cast.school.pk, cast.other_school.pk}
    with scope(), pytest.raises(ScopeError):
        read()
