from random import Random
from statistics import fmean

import pytest

from apps.rounds.seating.solvers.even_classes import classes_needed, split_evenly
from apps.rounds.seating.solvers.priority import suggest_seats
from apps.rounds.seating.solvers.problem import Applicant, OptionLimits


def spread(values):
    values = list(values)
    return max(values) - min(values)


@pytest.mark.parametrize("seed", range(20))
def test_classes_are_alike_in_size_gender_and_marks(seed):
    random = Random(seed)
    count = random.randint(2, 6)
    genders = random.choices(["female", "male", ""], [6, 3, 0.3], k=random.randint(30 * count, 45 * count))
    marks = [round(random.gauss(7 + (gender == "female"), 1.3), 1) for gender in genders]
    classes = split_evenly(genders, marks, count)
    assert sorted(student for members in classes for student in members) == list(range(len(genders)))
    assert spread(map(len, classes)) <= 1
    for gender in set(genders):
        assert spread(sum(genders[student] == gender for student in members) for members in classes) <= 1
    assert spread(fmean(marks[student] for student in members) for members in classes) < 0.02


def test_fixed_students_stay_and_the_others_even_the_classes_out():
    classes = split_evenly(["female", "male"] * 5, list(range(10)), 3, {0: 2, 2: 2, 4: 2, 6: 2, 9: 0})
    assert sorted(classes[2]) == [0, 2, 4, 6] and 9 in classes[0] and [len(each) for each in classes] == [3, 3, 4]


def test_students_with_no_marks_are_split_too():
    assert sorted(map(len, split_evenly([""] * 5, [None] * 5, 2))) == [2, 3]


@pytest.mark.parametrize(("students", "classes"), [(135, 3), (90, 3), (89, 2), (50, 2), (10, 1), (136, 3)])
def test_no_more_classes_are_formed_than_can_be_filled(students, classes):
    assert classes_needed(OptionLimits("A", 3, 45, 30), students) == classes


def test_suggestions_follow_fit_within_rules_and_never_share_a_seat():
    keen = Applicant([], fit=[90, 70, 10, 99])
    waiting = [keen._replace(barred=[0]), keen, keen, keen]
    assert suggest_seats(waiting, [1, 1, 1, 0]) == [1, 0, 2, None]
    assert suggest_seats([Applicant([]), keen._replace(wishes=[2])], [1, 5, 1, 0]) == [1, 2]
