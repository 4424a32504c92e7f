from random import Random

import pytest

from apps.core.periods import Period
from apps.modeling.dataset.inputs import Inputs
from apps.modeling.dataset.labels import label_by_outcome
from apps.modeling.dataset.relative_periods import Slot
from apps.modeling.dataset.strengths import Cohort
from apps.students.models import Student
from tests.support.cast import YEAR, give_marks


def test_rows_are_read_relative_to_the_students_year_in_three_queries(cast, django_assert_num_queries):
    give_marks({cast.student: {"math": 7.0, "literature": "exempt", "history": 9, "arts": "pass"}}, Period(YEAR, "2"))
    give_marks({cast.student: {"math": 1.0}}, Period(YEAR, "2", "final"))
    inputs = Inputs((Slot(-1, "1"), Slot(-1, "2")), ("math", "literature", "arts"))
    students = Student.objects.filter(school=cast.school)
    with django_assert_num_queries(3):
        rows = inputs.read(students, YEAR + 1)
    assert rows[cast.student.pk] == {"math": 7.75, "literature": 6.1}
    assert inputs.read(students, YEAR) == {}


def test_a_strength_is_relative_to_the_cohort_and_to_the_student():
    cohort = Cohort.of([{"math": 3 + n, "civics": 8 + n / 4, "music": 7} for n in range(5)])
    strengths = cohort.strengths({"math": 7, "civics": 8.5, "music": 7})
    assert list(strengths) == ["math", "civics"]
    assert strengths == pytest.approx({"math": 0.5**0.5, "civics": -(0.5**0.5)})
    assert cohort.strengths({"math": 7}) == {}


def test_a_lenient_teacher_gives_no_one_an_aptitude():
    random = Random(0)
    later = {student: {"physics": random.gauss(6, 1), "biology": random.gauss(6, 1)} for student in range(60)}
    class_of = {student: student // 30 for student in later}
    lenient = {student: {**row, "physics": row["physics"] + 2 * class_of[student]} for student, row in later.items()}
    assert label_by_outcome(lenient, class_of) == label_by_outcome(later, class_of)
