import json
from dataclasses import replace

import pytest

from apps.core.messages import BadInput
from apps.core.periods import Period
from apps.mining.options import FOUNDING, TreeOptions
from apps.modeling.dataset.available_marks import suggest_recipe
from apps.modeling.dataset.recipes import LabelKind, Labels
from apps.modeling.dataset.relative_periods import Slot
from apps.modeling.models import StoredModel
from apps.modeling.training.school_model import train
from apps.modeling.training.verdicts import Source
from apps.modeling.training.versions import model_for, put_in_use
from apps.students.classes.groups import Group
from apps.students.models import Student
from tests.modeling.cohorts import SUBJECTS, add_labelled, at_random, by_noisy_best, by_threshold, place
from tests.support.cast import YEAR, give_marks

GRADE_8, GRADE_9 = Group(YEAR, 8), Group(YEAR, 9)
QUICK = TreeOptions("c45", min_leaf=10)


def train_for(cast, group=GRADE_8, options=QUICK, **changes):
    recipe = replace(suggest_recipe(cast.school, group), **changes)
    return train(cast.school, cast.principal, recipe, options, compare=False)


def test_a_tree_that_beats_both_baselines_advises(cast):
    add_labelled(cast.school, by_threshold)
    model = train_for(cast)
    assert model.source == Source.TREE
    assert model.kept[0] == "natural_science"
    assert model.verdict.tree.low < 0.9 < model.verdict.tree.high
    assert model.can_advise


@pytest.mark.parametrize(("label_of", "source"), [(by_noisy_best, Source.BEST_MARK), (at_random, Source.NONE)])
def test_a_tree_that_is_no_better_than_a_simple_guess_does_not_advise(cast, label_of, source):
    add_labelled(cast.school, label_of)
    model = train_for(cast)
    assert (model.source, model.can_advise) == (source, False)


def test_a_best_mark_that_is_no_aptitude_stands_for_what_such_students_turned_out_to_be(cast):
    names = dict(zip(SUBJECTS, "ABCD", strict=True))
    add_labelled(cast.school, lambda marks, random: names[max(SUBJECTS, key=marks.get)])
    assert train_for(cast).verdict.best_mark.accuracy == 1


@pytest.mark.parametrize(
    ("label_of", "size", "cause"),
    [
        (lambda marks, random: "math", 60, "All 60 students have the same aptitude"),
        (by_threshold, 12, "Too few students to learn from: 12"),
        (lambda marks, random: max(marks, key=marks.get), 100, "simply the subject of their best mark"),
        (lambda marks, random: str(random.random()), 100, "100 different aptitudes"),
    ],
)
def test_labels_that_teach_nothing_are_refused_and_nothing_is_stored(cast, label_of, size, cause):
    add_labelled(cast.school, label_of, size)
    with pytest.raises(BadInput, match=cause):
        train_for(cast)
    assert not StoredModel.objects.exists()


def test_aptitudes_copied_from_the_year_average_are_refused_when_term_1_is_read(cast):
    first = list(add_labelled(cast.school, by_noisy_best, 100))
    year_marks = {each: {subject: 8.0 if subject == each.aptitude else 6.0 for subject in SUBJECTS} for each in first}
    give_marks(year_marks, Period(YEAR, "year"))
    with pytest.raises(BadInput, match="simply the subject of their best mark"):
        train_for(cast, slots=(Slot(0, "1"),))


@pytest.mark.parametrize("later", [Slot(0, "year"), Slot(0, "1"), Slot(0, "1", "final"), Slot(-1, "2")])
def test_later_marks_that_overlap_or_precede_the_inputs_are_refused(cast, later):
    add_labelled(cast.school, at_random, 40)
    with pytest.raises(BadInput, match="wholly after"):
        train_for(cast, labels=Labels(LabelKind.PASS_MARK, later, ("math",), 5))


def test_only_subjects_that_the_advised_students_have_are_read(cast):
    add_labelled(cast.school, by_threshold, year=YEAR - 1)
    current = add_labelled(cast.school, lambda marks, random: "", 30)
    give_marks({student: {"natural_science": "exempt", "history": 7.0} for student in current})
    assert train_for(cast).inputs.subjects == ("math", "literature", "foreign_language")


def test_a_student_seen_in_two_years_is_not_recognised_across_folds(cast):
    marks = add_labelled(cast.school, at_random, 150, year=YEAR - 1, grade=7)
    place(list(marks), YEAR, 8)
    give_marks(marks)
    model = train_for(cast, options=TreeOptions("id3"), learn_from=(Group(YEAR - 1, 7), GRADE_8))
    assert (model.students, model.report.evaluation.rows) == (150, 300)
    assert model.verdict.tree.accuracy < 0.4


def test_withdrawn_students_are_left_out_and_no_student_is_named(cast):
    students = list(add_labelled(cast.school, by_threshold, 80))
    Student.objects.filter(pk__in=[student.pk for student in students[:10]]).update(consent="withdrawn")
    model = train_for(cast, options=FOUNDING)
    assert (model.students, model.method) == (70, "founding")
    assert students[0].pk not in model.inputs.read(GRADE_8.students(), YEAR)
    stored = json.dumps(StoredModel.objects.values().get(), default=str, ensure_ascii=False)
    assert not any(student.code in stored for student in students)


def test_versions_are_kept_unchanged_with_one_in_use_for_each_grade(cast):
    add_labelled(cast.school, by_threshold, 60)
    first, second = train_for(cast), train_for(cast)
    assert (first.number, second.number) == (1, 2)
    assert model_for(Group(YEAR + 1, 8)) == first
    put_in_use(second, cast.principal)
    put_in_use(second, cast.principal)
    assert (model_for(GRADE_8), model_for(GRADE_9)) == (second, None)
    with pytest.raises(TypeError):
        first.save()
