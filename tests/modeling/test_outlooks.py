"""Reading a cohort, choosing what to learn from, and the counted rules."""

from random import Random

import numpy as np
import pytest
from django.utils import translation
from django_scopes import scope

from apps.core.marks import average_year, round_half_up
from apps.core.periods import Period
from apps.modeling.models import Origin, StoredOutlook
from apps.modeling.outlooks.band_trees import AVERAGE, count_rule
from apps.modeling.outlooks.cohort_marks import read_cohort
from apps.modeling.outlooks.learning import keep_outlook, learn_outlook
from apps.students.classes.groups import Group
from apps.students.models import Admission, AdmissionList, Student, Subject
from tests.modeling.cohorts import add_cohort, add_years, mark
from tests.support.cast import YEAR, give_marks

NINTH = Group(YEAR, 9)
LINKS = {
    "physics": ["physics"],
    "technology": ["technology"],
    "economics_law": ["economics_law", "civics"],
    "music": ["music"],
}


@pytest.fixture
def school(cast):
    return cast.department.schools.create(name="Trường Mới", level="both", year=YEAR)


@pytest.fixture
def learn(school):
    def run(group=NINTH, looser=None):
        with scope(school=school.pk):
            return learn_outlook(school, read_cohort(school, group).so_far(), LINKS, looser or {})

    return run


def test_terms_are_read_once_each_and_on_the_scale_of_ten(school):
    first, second, withdrawn = add_cohort(school, 3, grade=9)
    Student.objects.filter(pk=withdrawn.pk).update(consent="withdrawn")
    Subject.objects.create(school=school, key="math", top_mark=20)
    periods = [
        Period(YEAR - 2, "year"),
        Period(YEAR - 1, "1"),
        Period(YEAR - 1, "2", "final"),
        Period(YEAR - 1, "2"),
        Period(YEAR - 1, "year"),
        Period(YEAR, "1", "midterm"),
        Period(YEAR + 1, "1"),
    ]
    for at, period in enumerate(periods):
        give_marks(
            {first: {"math": 10.0 + at, "arts": "pass"}, second: {"math": "G"}, withdrawn: {"math": 1.0}}, period
        )
    with scope(school=school.pk):
        whole = read_cohort(school, Group(YEAR, 9))
    read = whole.so_far()
    assert read.students == [first.pk, second.pk]
    assert read.periods == (periods[0], periods[1], periods[3], periods[5])
    assert read.earlier().marks[:, :, 0].tolist() == [[5, 5.5, 6.5, 7.5], [9] * 4]
    assert np.array_equal(read.latest()[:, 0], [7.5, np.nan], equal_nan=True)
    assert whole.year_means(YEAR - 1)[0, 0] == 7


def test_the_best_history_that_there_is_gets_used(school, learn):
    add_years(school, 40, YEAR, [9], last_terms="1")
    typical = learn()
    assert (typical.origin, typical.outlook.test) == (Origin.TYPICAL, None)
    assert typical.outlook.sources == {
        "physics": ("physics",),
        "technology": ("technology",),
        "economics_law": ("civics",),
    }

    add_years(school, 60, YEAR - 3, [8, 9], seed=1)
    nearest = learn()
    assert (nearest.origin, nearest.outlook.test.students) == (Origin.NEAREST_STEP, 60)
    assert [(each.year, each.grade) for each in nearest.cohorts] == [(YEAR - 4, 8)]
    assert nearest.band_trees["economics_law"].subject == "civics"

    adopted = StoredOutlook.objects.create(school=school, grade=9, origin=Origin.DEPARTMENT, outlook=typical.outlook)
    assert learn() == adopted

    add_years(school, 80, YEAR, [9, 10], seed=2)
    own = learn()
    assert (own.origin, own.outlook.test.students, own.outlook.test.whole_classes) == (Origin.HISTORY, 80, True)
    assert own.outlook.terms == 1  # as far into grade 9 as the advised are
    assert keep_outlook(own) == keep_outlook(learn())


def test_a_grade_with_only_its_own_past_learns_from_that_and_says_so(school, learn):
    add_years(school, 60, YEAR, [8, 9], last_terms="1")
    learned = learn()
    assert (learned.origin, learned.is_of_earlier_students) == (Origin.NEAREST_STEP, False)


@translation.override("en")
def test_a_small_school_joins_its_steps_and_counts_no_one_twice(school, learn):
    for seed, grades in enumerate([[6, 7, 8, 9], [6, 7, 8], [6, 7], [6]]):
        add_years(school, 14, YEAR, grades, last_terms="1", seed=seed)
    learned = learn()
    assert (learned.origin, learned.outlook.test.students) == (Origin.NEAREST_STEP, 42)
    assert "from grade 6 to grade 9" in learned.basis and not learned.is_of_earlier_students


@translation.override("en")
def test_the_last_grade_is_told_of_no_grade_after_it(school, learn):
    add_years(school, 60, YEAR, [11, 12], last_terms="1")
    learned = learn(Group(YEAR, 12))
    assert learned.basis == "The forecasts follow how this school's students did from grade 11 to grade 12."


def test_an_admission_list_learns_from_last_years_intake(school, learn):
    random, admitted = Random(0), Group(YEAR + 1, 10, is_admission_list=True)
    new = Student.objects.bulk_create(Student(school=school, full_name=f"Em {at}") for at in range(30))
    listed = AdmissionList.objects.create(school=school, year=YEAR + 1)
    Admission.objects.bulk_create(Admission(school=school, admission_list=listed, student=each) for each in new)
    give_marks({each: {"math": mark(random.gauss(4, 1))} for each in new}, Period(YEAR + 1, "1", "external"))
    typical = learn(admitted, {"physics": ["math"]})
    assert typical.outlook.sources == {"physics": ("math",)}
    assert typical.outlook.formulas["physics"].expected[0] > 6  # a strict exam's 4 is no forecast of failing

    first_term = add_years(school, 60, YEAR, [9, 10], last_terms="1")[Period(YEAR, "1")]
    assert learn(admitted).origin == Origin.TYPICAL  # their report marks of grade 9 are no test of an exam
    exam = {each: {"math": mark(marks["math"] - 2)} for each, marks in first_term.items()}
    # An exam of term 1 is never taken for the entrance exam, though more sat it.
    give_marks({each: {"physics": 5.0} for each in new}, Period(YEAR + 1, "1", "external", "Khảo sát"))
    give_marks({new[0]: {"math": None}}, Period(YEAR + 1, "1", "external"))
    give_marks(first_term, Period(YEAR, "1", "external", "Khảo sát"))
    assert learn(admitted).origin == Origin.TYPICAL
    exam.popitem()
    give_marks(exam, Period(YEAR, "1", "external"))
    learned = learn(admitted, {"physics": ["math"]})
    assert (learned.origin, learned.outlook.subjects) == (Origin.HISTORY, ("math",))
    assert learned.outlook.test.error < learned.outlook.test.usual_error


def test_every_rule_counts_exactly_the_students_who_meet_it(school, learn):
    add_years(school, 30, YEAR, [9], last_terms="1")
    cards, random = add_years(school, 300, YEAR, [9, 10], seed=1), Random(0)
    earlier = cards[Period(YEAR - 1, "1")]
    gaps = {student: random.choice(list(marks)) for student, marks in earlier.items()}
    give_marks({student: {subject: None} for student, subject in gaps.items()}, Period(YEAR - 1, "1"))
    rows = []
    for student, marks in earlier.items():
        del marks[gaps[student]]
        later = {
            key: average_year(*(cards[Period(YEAR, term)][student][key] for term in "12")) for key in gaps.values()
        }
        rows.append((marks | {AVERAGE: round_half_up(sum(marks.values()) / len(marks), 1)}, later))

    def meets(marks, condition):
        own, low, high = marks.get(condition.feature.columns[0]), condition.low, condition.high
        return own is not None and (not low or own >= low.value) and (not high or own < high.value)

    learned = learn()
    for elective, tree in learned.trees.items():
        assert 3 <= len(tree) <= 15
        for node in range(len(tree)):
            rule = count_rule(tree, node)
            subject = learned.band_trees[elective].subject
            met = [later[subject] for marks, later in rows if all(meets(marks, each) for each in rule.conditions)]
            assert (rule.students, rule.reached) == (len(met), sum(each >= rule.mark for each in met))
