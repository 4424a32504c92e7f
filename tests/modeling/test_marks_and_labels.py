from apps.core.periods import Period
from apps.modeling.dataset.inputs import TreeInputs
from apps.modeling.dataset.relative_periods import Slot
from apps.students.models import Student
from tests.support.cast import YEAR, give_marks


def test_rows_are_read_relative_to_the_students_year_in_three_queries(cast, django_assert_num_queries):
    give_marks({cast.student: {"math": 7.0, "literature": "exempt", "history": 9, "arts": "pass"}}, Period(YEAR, "2"))
    give_marks({cast.student: {"math": 1.0}}, Period(YEAR, "2", "final"))
    inputs = TreeInputs((Slot(-1, "1"), Slot(-1, "2")), ("math", "literature", "arts"))
    students = Student.objects.filter(school=cast.school)
    with django_assert_num_queries(3):
        rows = inputs.read(students, YEAR + 1)
    assert rows[cast.student.pk] == {"math": 7.75, "literature": 6.1}
    assert inputs.read(students, YEAR) == {}
