from collections import Counter

import pytest
from django.urls import reverse
from django_scopes import scope
from msgspec.structs import replace

from apps.core.messages import BadInput
from apps.core.periods import Period, Term
from apps.electives.computing.batches import advise, prepare_advice, store_advice
from apps.electives.computing.freshness import outdated
from apps.electives.computing.recommendations import outlook_from_marks
from apps.electives.computing.scores import APTITUDE_SCORE, NEUTRAL, in_order, scores_of
from apps.electives.display.student_case import read_advice
from apps.electives.models import Basis, Batch, Doubt, Recommendation
from apps.electives.offer import offer_of, save_links, save_offer
from apps.electives.review import accept
from apps.modeling.dataset.relative_periods import ENTRANCE_EXAM
from apps.modeling.models import Origin, StoredModel, StoredOutlook
from apps.modeling.outlooks.forecasts import AHEAD, EQUAL
from apps.students.classes.groups import Group
from apps.students.models import Admission, AdmissionList, Student
from apps.students.subjects.catalogue import UPPER_SECONDARY_ELECTIVES
from tests.electives.conftest import LOWER, NINTH
from tests.electives.support import advice_of, give_advice
from tests.modeling.cohorts import (
    SUBJECTS,
    TAUGHT,
    add_cohort,
    add_labelled,
    add_years,
    at_random,
    by_noisy_best,
    by_threshold,
    place,
)
from tests.support.cast import YEAR, add_class, add_user, give_marks

EIGHTH = Group(YEAR, 8)
SCIENCES = ["physics", "chemistry", "biology"]


def outdated_students(school):
    with scope(school=school.pk):
        return {each.student for each in outdated(Recommendation.objects.all())}


def test_with_no_history_typical_weights_are_named_as_untested(cast, ninth, give):
    batch = give()
    assert (batch.basis, batch.outlook.origin) == (Basis.OUTLOOK, Origin.TYPICAL)
    advice = advice_of(cast.student)
    assert advice.electives == [*SCIENCES, "economics_law"]
    scores = advice.recommendation.scores
    assert scores["physics"] == scores["biology"] > NEUTRAL and "music" not in scores
    assert "not been tested here" in advice.basis
    assert "behind this advice say nothing about Technology, Music, Fine arts: " in advice.notes[-1]


def test_as_many_are_advised_as_a_student_takes_and_only_from_the_offer(cast, ninth, give):
    give()
    assert {len(each.advised) for each in Recommendation.objects.all()} == {4}
    save_offer(cast.school, cast.principal, 10, ["biology", "geography", "informatics"], 1)
    give()
    assert {tuple(each.advised) for each in Recommendation.objects.all()} == {
        ("biology",),
        ("geography",),
        ("informatics",),
    }


def test_electives_that_cannot_be_told_apart_are_left_to_interest(cast, ninth, give):
    save_offer(cast.school, cast.principal, 10, list(UPPER_SECONDARY_ELECTIVES), 1)
    give()
    assert advice_of(cast.student).notes[:2] == [
        "Beside classmates, the student should do about equally well in "
        "Physics, Chemistry, Biology: choose by interest.",
        "The marks speak less for Economics and law, Geography, Informatics.",
    ]


def test_electives_that_rest_on_one_mark_are_advised_about_as_often(cast, give):
    add_labelled(cast.school, lambda marks, random: "", grade=9)
    save_offer(cast.school, cast.principal, 10, SCIENCES, 1)
    first, again = (list(give().recommendations.order_by("student").values_list("advised", flat=True)) for _ in "12")
    assert first == again
    assert all(80 < first.count([science]) < 120 for science in SCIENCES)


def test_a_fail_that_the_forecast_passes_over_is_named(cast, ninth, give):
    give_marks({cast.student: dict.fromkeys(LOWER, 8.0) | {"natural_science": 4.2}})
    give()
    [note] = [note for note in advice_of(cast.student).notes if "not a pass" in note]
    assert note.startswith("The latest mark in Natural science (4.2) is not a pass: weigh that before choosing ")
    assert set(note[:-1].split("choosing ")[1].split(", ")) == {"Physics", "Chemistry", "Biology"}


def test_full_marks_speak_against_no_elective(cast, give):
    add_years(cast.school, 120, YEAR - 1, [8, 9], seed=1)
    add_years(cast.school, 60, YEAR, [8, 9], last_terms="1")
    give_marks({cast.student: dict.fromkeys(TAUGHT, 10.0)})
    save_offer(cast.school, cast.principal, 10, list(UPPER_SECONDARY_ELECTIVES), 2)
    assert give().outlook.outlook.least_difference
    advice = advice_of(cast.student)
    assert {each.tier for each in advice.recommendation.outlooks.values()} == {EQUAL}
    assert len(set(advice.recommendation.scores.values())) == 1 and "about equally well" in advice.notes[0]


def test_advice_from_an_earlier_term_waits_for_a_person(cast, ninth, give, sign_in):
    absent, untested, *others = ninth
    give_marks({each: ninth[each] for each in others} | {untested: {"math": 7.0}}, Period(YEAR, "2"))
    batch, principal = give(), sign_in(cast.principal)
    principal.post(reverse("electives:accept", args=[NINTH.key]), {"up_to": batch.pk})
    waiting = Recommendation.objects.filter(decision="")
    assert {each.student: each.doubt for each in waiting} == {absent: Doubt.OLD, untested: Doubt.OLD}
    page = principal.get(reverse("electives:student", args=[absent.pk])).text
    assert "Term 2 2026-2027 has no number for a subject, so forecasts use earlier ones" in page
    assert "Marks were looked for in: Term 1 2026-2027 → Term 2 2026-2027." in page


def test_a_lenient_subject_wins_nothing_and_half_a_mark_off_changes_no_order(cast):
    def orders(name, **options):
        school = cast.department.schools.create(name=name, level="lower", year=YEAR)
        add_years(school, 120, YEAR - 1, [8, 9], seed=1)
        add_years(school, 100, YEAR, [8, 9], last_terms="1", **options)
        with scope(school=school.pk):
            batch = advise(school, add_user(name, "principal", school), NINTH)
            return [in_order(batch.electives, each.scores) for each in batch.recommendations.order_by("student")]

    as_marked = orders("one")
    assert orders("two", shift={"physics": -0.5}) == as_marked
    assert Counter(order[0] for order in as_marked)["technology"] < 30


def test_a_schools_own_labels_are_its_offer_without_the_compulsory_subjects(cast):
    for student, label in zip(add_labelled(cast.school, at_random, 3), ["math", "Khối A", "Khối D"], strict=True):
        Student.objects.filter(pk=student.pk).update(aptitude=label)
    assert offer_of(cast.school, 10).electives == ["Khối A", "Khối D"]


def test_the_map_decides_what_leads_to_an_elective(cast, ninth, give):
    save_links(cast.school, cast.principal, {"natural_science": ["technology"]})
    give()
    assert advice_of(cast.student).electives[0] == "technology"
    save_offer(cast.school, cast.principal, 10, ["music", "physics"], 1)
    with pytest.raises(BadInput, match="leads to an elective of grade 10"):
        give()


def test_a_grade_whose_classes_are_still_empty_is_not_offered(cast, ninth, sign_in):
    add_class(cast.school, "10A", 10, YEAR + 1)
    assert {each["group"] for each in sign_in(cast.principal).get("/advice/new/").context["choices"]} == {NINTH}


def test_a_class_gets_the_advice_that_it_would_get_with_its_grade(cast, ninth, give):
    give(Group(YEAR, 9, cast.class_9a))
    alone = Recommendation.objects.get().outlooks
    give()
    assert advice_of(cast.student).recommendation.outlooks == alone
    assert (Batch.objects.count(), StoredOutlook.objects.count()) == (1, 1)


@pytest.mark.parametrize(
    ("label_of", "basis"), [(by_threshold, Basis.APTITUDE), (by_noisy_best, Basis.OUTLOOK), (at_random, Basis.OUTLOOK)]
)
def test_recorded_aptitudes_are_learned_once_and_used_only_if_the_tree_passes(cast, give, label_of, basis):
    add_labelled(cast.school, label_of)
    assert [give(EIGHTH, 9).basis for _ in range(2)] == [basis, basis]
    assert StoredModel.objects.count() == 1


def test_a_tree_that_failed_is_grown_again_once_more_aptitudes_are_recorded(cast, give):
    add_labelled(cast.school, at_random, 25)
    assert give(EIGHTH, 9).basis == Basis.OUTLOOK
    add_labelled(cast.school, by_threshold, year=YEAR - 1)
    assert [give(EIGHTH, 9).model.number for _ in range(2)] == [2, 2]


def test_a_safer_elective_that_ranks_about_as_high_is_named(cast):
    scores = {"physics": 0.51, "informatics": 0.5}
    found = give_advice(cast.student, scores, electives=list(scores), takes=1)
    risky = replace(found.outlooks["physics"], tier=EQUAL, chances=(0, 0.4, 0.6, 0, 0))
    found.outlooks = {"physics": risky, "informatics": replace(risky, chances=(0, 0.1, 0.9, 0, 0))}
    found.save()
    assert "The risk is lower in Informatics, where the student would stand about as high." in (
        advice_of(cast.student).notes
    )


def test_an_outstanding_elective_is_not_taken_for_an_aptitude(cast):
    standings = {"geography": 9.0, "informatics": 8.0, "physics": 0.1, "biology": 0.0}
    scores = dict(zip(standings, (0.9, 0.8, 0.5, 0.4), strict=True))
    found = give_advice(cast.student, scores, electives=list(scores), takes=3)
    found.outlooks = {
        key: replace(found.outlooks[key], standing=standing, tier=AHEAD if standing > 1 else EQUAL)
        for key, standing in standings.items()
    }
    found.scores, found.advised = scores_of(found.outlooks), list(standings)[:3]
    found.save()
    assert advice_of(cast.student).notes[0] == "The marks speak most for Geography, Informatics."
    assert max(found.scores.values()) < APTITUDE_SCORE <= scores_of(found.outlooks, ["biology"])["biology"]


def test_the_aptitude_comes_first_and_the_outlook_fills_the_rest(cast, give):
    gifted, unmarked, *_ = add_labelled(cast.school, by_threshold, size=400)
    give_marks({gifted: dict.fromkeys(SUBJECTS, 4.0) | {"natural_science": 9.9, "foreign_language": 9.9}})
    give_marks({unmarked: {"natural_science": None}})
    save_offer(cast.school, cast.principal, 9, ["math", "literature", "foreign_language"], 2)
    give(EIGHTH, 9)
    assert advice_of(gifted).electives == ["math", "foreign_language"]
    assert advice_of(gifted).aptitude.startswith("The decision tree points to Math: ")
    assert (len(advice_of(unmarked).electives), advice_of(unmarked).aptitude) == (2, "")


def test_a_missing_mark_is_no_weakness_but_casts_doubt(cast, ninth, give):
    give_marks({cast.student: {"natural_science": None}})
    give()
    advice = advice_of(cast.student)
    assert (advice.recommendation.doubt, "physics" in advice.recommendation.outlooks) == (Doubt.MISSING, True)
    assert "There is no recent numeric mark in Natural science, so the forecasts are less sure." in advice.notes


def test_new_advice_leaves_decisions_with_their_model_and_marks(cast, give, train_for):
    decided, waiting, *_ = add_labelled(cast.school, by_threshold)
    first = give(EIGHTH, 9).model
    assert accept(cast.school, cast.principal, decided.recommendations.all(), None) == 1
    before = decided.recommendations.values().get()
    give_marks({decided: {"natural_science": 0.5}})
    second = train_for(EIGHTH)
    give(EIGHTH, 9)
    assert decided.recommendations.values().get() == before
    assert [each.recommendations.get().batch.model for each in (decided, waiting)] == [first, second]


def test_updating_one_student_changes_no_one_else_and_keeps_their_tree(cast, give, train_for):
    student, *_ = add_labelled(cast.school, by_threshold)
    first = give(EIGHTH, 9).model
    others = Recommendation.objects.exclude(student=student).order_by("pk").values()
    before = list(others.all())
    train_for(EIGHTH, "c45")
    give_marks({student: {"math": 0.5}})
    with scope(school=cast.school.pk):
        store_advice(cast.principal, prepare_advice(cast.school, EIGHTH, 9, student.pk))
    renewed = student.recommendations.get()
    assert (renewed.batch.model, renewed.latest_marks["math"], list(others.all())) == (first, 0.5, before)


def test_what_happens_while_advice_is_computed_is_respected(cast, ninth, give):
    give()
    with scope(school=cast.school.pk):
        prepared = prepare_advice(cast.school, NINTH, 10)
        accept(cast.school, cast.principal, cast.student.recommendations.all(), None)
        Student.objects.filter(pk=cast.student_9b.pk).update(consent="withdrawn")
        changed = next(iter(ninth))
        give_marks({changed: {"math": 0.1}})
        batch = store_advice(cast.principal, prepared)
    assert cast.student.recommendations.get().decision == "accepted"
    assert not batch.recommendations.filter(student=cast.student_9b).exists()
    assert outdated_students(cast.school) == {changed}


def test_a_changed_mark_or_a_later_term_puts_only_that_student_out_of_date(cast, ninth, give):
    give()
    give_marks({cast.student: {"civics": 9.9}})
    assert outdated_students(cast.school) == {cast.student}
    give_marks({cast.student_9b: {"math": 1.0}}, Period(YEAR, "2"))
    assert outdated_students(cast.school) == {cast.student, cast.student_9b}
    give()
    assert outdated_students(cast.school) == set()


def test_marks_in_the_electives_own_year_do_not_outdate_the_decision(cast, ninth, give):
    give()
    accept(cast.school, cast.principal, cast.student.recommendations.all(), None)
    place([cast.student], YEAR + 1, 10)
    give_marks({cast.student: {"physics": 7.0}}, Period(YEAR + 1, "1"))
    assert outdated_students(cast.school) == set()


def test_the_entrance_exam_leaves_advice_from_grade_nine_as_it_was(cast, ninth, give):
    give()
    give_marks({cast.student_9b: {"civics": 9.9}})
    admitted = AdmissionList.objects.create(school=cast.school, year=YEAR + 1)
    Admission.objects.bulk_create(Admission(school=cast.school, admission_list=admitted, student=s) for s in ninth)
    give_marks({each: {"math": 2.0} for each in ninth}, ENTRANCE_EXAM.period(YEAR + 1))
    assert outdated_students(cast.school) == {cast.student_9b}
    give(Group(YEAR + 1, 10, is_admission_list=True))
    give_marks({cast.student: {"math": 3.0}}, ENTRANCE_EXAM.period(YEAR + 1))
    assert outdated_students(cast.school) == {cast.student}


def test_editing_the_offer_or_the_map_puts_advice_out_of_date(cast, ninth, give):
    give()
    save_offer(cast.school, cast.principal, 10, list(UPPER_SECONDARY_ELECTIVES), 4)
    assert outdated_students(cast.school) == set()
    save_links(cast.school, cast.principal, {"math": ["physics"]})
    assert outdated_students(cast.school) == set(ninth)
    give()
    save_offer(cast.school, cast.principal, 10, list(UPPER_SECONDARY_ELECTIVES[1:]), 4)
    assert outdated_students(cast.school) == set(ninth)


def test_reported_marks_give_an_outlook_that_a_lenient_subject_does_not_lead(cast):
    marks = {"math": 7.5, "natural_science": 8.0, "technology": 8.2}
    found = outlook_from_marks(cast.school, 10, UPPER_SECONDARY_ELECTIVES, marks)
    assert list(found) == [*SCIENCES, "technology"]
    assert found["physics"].standing > found["technology"].standing
    assert outlook_from_marks(cast.school, 10, UPPER_SECONDARY_ELECTIVES, {}) == {}


@pytest.mark.parametrize("own", [3, 20])
def test_the_schools_own_students_on_an_admission_list_keep_advice_from_their_reports(cast, ninth, give, own, sign_in):
    give()
    before = cast.student.recommendations.get()
    admitted = AdmissionList.objects.create(school=cast.school, year=YEAR + 1)
    [unmarked] = add_cohort(cast.school, 1, grade=9, name="9Z")
    others = [Student.objects.create(school=cast.school, full_name=f"Thí sinh {at}") for at in range(9)]
    students = [*list(ninth)[-own:], unmarked, *others]
    Admission.objects.bulk_create(Admission(school=cast.school, admission_list=admitted, student=s) for s in students)
    give_marks({each: {"math": 2.0, "literature": 9.0} for each in students}, ENTRANCE_EXAM.period(YEAR + 1))
    give(Group(YEAR + 1, 10, is_admission_list=True))
    after = cast.student.recommendations.get()
    assert (after.outlooks, after.batch.cohort) == (before.outlooks, NINTH)
    assert all(each.recommendations.get().batch.periods == [ENTRANCE_EXAM.period(YEAR + 1)] for each in others)
    assert unmarked.recommendations.get().batch.for_admitted
    others[0].admissions.update(candidate_number="05004")
    assert "Candidate number 05004" in sign_in(cast.principal).get(f"/advice/students/{others[0].pk}/slip/").text
    found = sign_in(cast.principal).get(f"/advice/groups/admitted-{YEAR + 1}-10/?q=05004").text
    assert others[0].full_name in found and others[1].full_name not in found
    assert outdated_students(cast.school) == set()
    cards = sign_in(cast.principal).get("/advice/").context["cards"]
    assert {card["group"].grade: card["students"] for card in cards} == {9: len(ninth) + 1, 10: len(students)}


@pytest.mark.parametrize("grade", [10, 11])
def test_an_advised_elective_that_the_student_has_not_taken_is_named(cast, give, grade):
    students = add_cohort(cast.school, 20, grade=grade)
    if grade == 10:
        give_marks(
            {each: {"informatics": 9.0, "technology": 9.0} for each in students}, Period(YEAR - 1, Term.SECOND.value)
        )
    taken = [["physics", "chemistry", "biology", "informatics"], ["physics", "geography", "technology"]]
    give_marks({each: dict.fromkeys(taken[at % 2], 5 + at / 5) for at, each in enumerate(students)})
    give(Group(YEAR, grade), grade)
    with scope(school=cast.school.pk):
        [advice] = read_advice(cast.school, students[1].recommendations.all())
        [note] = [each for each in advice.notes if "make up" in each]
    named = {key for key in advice.outlooks if advice.names[key] in note}
    assert "informatics" in named
    assert named >= set(advice.electives) - set(taken[1]) and not named & set(taken[1])


def test_an_exam_does_not_replace_the_report_marks_that_rules_are_counted_on(cast, give):
    students = add_cohort(cast.school, 20, grade=9)
    give_marks({each: {"math": 8.0, "informatics": 7.0} for each in students})
    admitted = AdmissionList.objects.create(school=cast.school, year=YEAR + 1)
    Admission.objects.bulk_create(Admission(school=cast.school, admission_list=admitted, student=s) for s in students)
    give_marks({each: {"math": 2.0, "literature": 3.0} for each in students}, ENTRANCE_EXAM.period(YEAR + 1))
    give(Group(YEAR + 1, 10, is_admission_list=True))
    assert students[0].recommendations.get().latest_marks == {"math": 8.0, "literature": 3.0, "informatics": 7.0}
