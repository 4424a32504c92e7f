from dataclasses import replace

import pytest
from django_scopes import scope

from apps.core.messages import BadInput
from apps.core.periods import Period
from apps.electives.computing.batch_plan import plan_batch
from apps.electives.computing.batches import prepare_advice, store_advice
from apps.electives.computing.freshness import find_outdated
from apps.electives.computing.recommendations import recommend, weigh
from apps.electives.computing.scores import NEUTRAL
from apps.electives.computing.smallest_changes import smallest_changes
from apps.electives.display.student_case import Case
from apps.electives.display.tallies import tally_by_school, tally_of
from apps.electives.display.wording import advice_for
from apps.electives.models import Basis, Batch, Doubt, Recommendation
from apps.electives.offer import offer_of, offers_of, save_links, save_offer
from apps.electives.review import accept
from apps.mining.options import TreeOptions
from apps.modeling.dataset.available_marks import suggest_recipe
from apps.modeling.training.school_model import train
from apps.modeling.training.verdicts import Source
from apps.modeling.training.versions import put_in_use
from apps.students.classes.groups import Group
from apps.students.models import Student
from apps.students.subjects.catalogue import UPPER_SECONDARY_ELECTIVES
from tests.electives.conftest import NINTH
from tests.modeling.cohorts import SUBJECTS, add_labelled, add_placed, at_random, by_noisy_best, by_threshold
from tests.support.cast import YEAR, give_marks

EIGHTH = Group(YEAR, 8)


def advice_of(student):
    return advice_for(student.school, Student.objects.filter(pk=student.pk))[student.pk]


def outdated_students():
    everyone = Recommendation.objects.all()
    return {each.student for each in everyone.filter(pk__in=find_outdated(everyone))}


def test_with_no_model_relative_strengths_are_named_as_such(cast, ninth, give):
    assert give().basis == Basis.STRENGTHS
    advice = advice_of(cast.student)
    assert advice.electives == ["physics", "chemistry", "biology"]
    assert advice.score("physics") == advice.score("biology") > NEUTRAL == advice.score("music")
    assert advice.confidence is None
    assert "not a prediction" in advice.basis
    assert advice.inseparable == [
        "The marks cannot separate Physics, Chemistry, Biology: they all rest on Natural science."
    ]
    assert "Natural science (9.5" in Case(advice).because


def test_only_offered_electives_are_named(cast, ninth, give):
    give()
    assert {key for each in Recommendation.objects.all() for key in each.advised} <= set(UPPER_SECONDARY_ELECTIVES)
    save_offer(cast.school, cast.principal, 10, ["biology", "geography", "informatics"], 1)
    give()
    named = {key for each in Recommendation.objects.all() for key in each.advised}
    assert named == {"biology", "geography", "informatics"}
    assert advice_of(cast.student).electives == ["biology"]


def test_a_compulsory_subject_is_not_offered_among_a_schools_own_labels(cast):
    assert offer_of(cast.school, 10, ["math", "Khối A", "Khối D"]).electives == ["Khối A", "Khối D"]


def test_a_pass_mark_forecast_is_no_elective_to_count_offer_or_fill_classes_by(cast, give):
    add_placed(cast.school, talent=1)
    recipe = suggest_recipe(cast.school, NINTH, "outcome")
    labels = replace(recipe.labels, kind="pass_mark", subjects=recipe.labels.subjects[:1], pass_mark=6.5)
    with scope(school=cast.school.pk):
        train(cast.school, cast.principal, replace(recipe, labels=labels), compare=False)
    assert set(give().electives) == {"reached", "missed"}
    assert tally_of(Recommendation.objects.all()).recommended_for
    assert tally_by_school(Recommendation.objects.all()) == {}
    assert advice_for(cast.school, Student.objects.all()) == {}
    assert offers_of(cast.school)[10].electives == list(UPPER_SECONDARY_ELECTIVES)


def test_one_of_three_that_rest_on_one_mark_cannot_be_told(cast, ninth, give):
    save_offer(cast.school, cast.principal, 10, list(UPPER_SECONDARY_ELECTIVES), 1)
    give()
    advice = advice_of(cast.student)
    assert (advice.cannot_tell, advice.electives) == (True, ["physics", "chemistry", "biology"])


def test_the_map_decides_what_speaks(cast, ninth, give):
    save_links(cast.school, cast.principal, {"natural_science": ["technology"]})
    give()
    assert advice_of(cast.student).electives == ["technology"]


def test_a_class_gets_the_advice_that_it_would_get_with_its_grade(cast, ninth, give):
    give(Group(YEAR, 9, cast.class_9a))
    alone = Recommendation.objects.get().scores
    give()
    assert advice_of(cast.student).recommendation.scores == alone
    assert Batch.objects.count() == 1


@pytest.mark.parametrize(
    ("label_of", "source", "basis", "words"),
    [
        (by_threshold, Source.TREE, Basis.MODEL, "prediction by a model"),
        (by_noisy_best, Source.BEST_MARK, Basis.BEST_MARK, "best mark"),
        (lambda _, random: SUBJECTS[random.random() < 0.2], Source.MOST_COMMON, Basis.COMMON, "most common"),
        (at_random, Source.NONE, Basis.STRENGTHS, "not a prediction"),
    ],
)
def test_whatever_won_the_models_test_is_the_default_and_is_named(
    cast, give, train_for, label_of, source, basis, words
):
    student = next(iter(add_labelled(cast.school, label_of)))
    assert train_for(EIGHTH).source == source
    assert give(EIGHTH, 9).basis == basis
    assert words in advice_of(student).basis


def test_a_tree_that_lost_is_used_only_when_asked_for_and_says_so(cast, give, train_for):
    student = next(iter(add_labelled(cast.school, by_noisy_best)))
    model = train_for(EIGHTH)
    assert give(EIGHTH, 9, Basis.WEAK_MODEL).tree.to_json() == model.tree.to_json()
    assert "no better than" in advice_of(student).basis


def test_marks_that_tie_for_best_are_a_close_call(cast, give, train_for):
    add_labelled(cast.school, by_noisy_best)
    train_for(EIGHTH)
    tried = recommend(give(EIGHTH, 9), dict.fromkeys(SUBJECTS, 6.0) | {"math": 9.0, "foreign_language": 9.0})
    assert (tried.doubt, set(tried.advised)) == (Doubt.CLOSE, {"math", "foreign_language"})


def test_a_missing_mark_casts_doubt_only_if_the_tree_asks_for_it(cast, give, train_for):
    add_labelled(cast.school, by_threshold, size=600)
    asked = train_for(EIGHTH).tree.columns
    batch, full = give(EIGHTH, 9), dict.fromkeys(SUBJECTS, 9.0)
    doubts = {lacking: recommend(batch, {k: v for k, v in full.items() if k != lacking}).doubt for lacking in SUBJECTS}
    assert doubts["natural_science"] == Doubt.MISSING
    assert all(doubts[subject] == Doubt.NONE for subject in SUBJECTS if subject not in asked)
    assert (recommend(batch, {}).doubt, recommend(batch, {}).advised) == (Doubt.MISSING, [])


@pytest.mark.parametrize("label_of", [by_noisy_best, at_random])
def test_a_missing_mark_is_no_weakness_and_leaves_its_elective_a_candidate(cast, give, train_for, label_of):
    add_labelled(cast.school, label_of)
    train_for(EIGHTH)
    others = {subject: 9.0 - at for at, subject in enumerate(SUBJECTS) if subject != "math"}
    tried = recommend(give(EIGHTH, 9), others)
    assert (tried.doubt, "math" in tried.advised, "math" in tried.scores) == (Doubt.MISSING, True, False)


def test_a_rule_that_few_students_taught_is_doubted_however_sure(cast, give):
    add_labelled(cast.school, at_random)
    with scope(school=cast.school.pk):
        train(cast.school, cast.principal, suggest_recipe(cast.school, EIGHTH), TreeOptions("id3"), compare=False)
    batch = give(EIGHTH, 9, Basis.WEAK_MODEL)
    sure = [each for each in batch.recommendations.all() if max(each.evidence.values()) == 1]
    assert {each.doubt for each in sure if batch.tree.rows[each.leaf] < 10} == {Doubt.FEW}


def test_a_model_whose_answers_are_not_offered_yields_to_strengths(cast, give, train_for):
    add_labelled(cast.school, by_threshold, grade=9)
    assert train_for(NINTH).source == Source.TREE
    assert give().basis == Basis.STRENGTHS
    with pytest.raises(BadInput, match="speaks for an elective of grade 10"):
        give(basis=Basis.MODEL)


def test_outcomes_advise_on_the_later_subjects(cast, give, train_for):
    add_placed(cast.school, talent=1)
    model = train_for(NINTH)
    assert give().model == model
    gifted = recommend(give(), dict.fromkeys(SUBJECTS, 6.0) | {"literature": 9.5})
    assert gifted.advised[0] == "geography"


def test_new_advice_leaves_decisions_with_their_model_and_marks(cast, give, train_for):
    decided, waiting, *_ = add_labelled(cast.school, by_threshold)
    first = train_for(EIGHTH)
    give(EIGHTH, 9)
    assert accept(cast.school, cast.principal, decided.recommendations.all(), None) == 1
    before = decided.recommendations.values().get()
    give_marks({decided: {"natural_science": 0.5}})
    put_in_use(second := train_for(EIGHTH), cast.principal)
    give(EIGHTH, 9)
    assert decided.recommendations.values().get() == before
    assert [each.recommendations.get().batch.model for each in (decided, waiting)] == [first, second]


def test_what_happens_while_advice_is_computed_is_respected(cast, ninth, give):
    give()
    with scope(school=cast.school.pk):
        prepared = prepare_advice(plan_batch(cast.school, NINTH, 10), NINTH)
        accept(cast.school, cast.principal, cast.student.recommendations.all(), None)
        Student.objects.filter(pk=cast.student_9b.pk).update(consent="withdrawn")
        changed = next(iter(ninth))
        give_marks({changed: {"math": 0.1}})
        batch = store_advice(cast.principal, prepared)
    assert cast.student.recommendations.get().decision == "accepted"
    assert not batch.recommendations.filter(student=cast.student_9b).exists()
    assert changed in outdated_students()


def test_only_affected_advice_goes_out_of_date_and_only_while_it_is_affected(cast, ninth, give):
    give()
    give_marks({cast.student_9b: {"arts": "fail"}})
    give_marks({cast.student_9b: {"math": 1.0}}, Period(YEAR, "1", "midterm"))
    assert outdated_students() == set()
    give_marks({cast.student: {"civics": 9.9}})
    assert outdated_students() == {cast.student}
    give_marks({cast.student: {"civics": 6.0}})
    assert outdated_students() == set()
    give_marks({cast.student: {"civics": None}})
    assert outdated_students() == {cast.student}


def test_editing_the_offer_or_the_map_puts_advice_out_of_date(cast, ninth, give):
    give()
    save_offer(cast.school, cast.principal, 10, list(UPPER_SECONDARY_ELECTIVES), 4)
    save_links(cast.school, cast.principal, {"foreign_language": ["music"]})  # no one has this mark
    assert outdated_students() == set()
    save_links(cast.school, cast.principal, {"math": ["physics"]})
    assert outdated_students() == set(ninth)
    give()
    save_offer(cast.school, cast.principal, 10, list(UPPER_SECONDARY_ELECTIVES[1:]), 4)
    assert outdated_students() == set(ninth)


@pytest.mark.parametrize("label_of", [by_threshold, by_noisy_best, at_random])
def test_the_smallest_change_is_what_trying_every_mark_finds(cast, give, train_for, label_of):
    add_labelled(cast.school, label_of)
    train_for(EIGHTH)
    batch = give(EIGHTH, 9)
    for each in batch.recommendations.all()[:6]:
        trials = [(subject, tenths / 10) for subject in SUBJECTS for tenths in range(101)]
        outcomes = weigh(batch, [each.marks | {subject: mark} for subject, mark in trials])
        sizes = [
            abs(mark - each.marks[subject])
            for (subject, mark), outcome in zip(trials, outcomes, strict=True)
            if set(outcome.ranking.advised) != set(each.advised)
        ]
        best, *_ = smallest_changes(each, dict.fromkeys(SUBJECTS, 10))
        assert abs(best.after - best.before) == pytest.approx(min(sizes))
