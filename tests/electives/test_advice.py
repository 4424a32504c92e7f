from apps.electives.computing.scores import NEUTRAL
from apps.electives.display.tallies import tally_by_school
from apps.electives.display.wording import advice_for
from apps.electives.models import Recommendation
from apps.students.models import Student
from tests.electives.support import give_advice

SCIENTIST = {"physics": 0.9, "chemistry": 0.8, "geography": 0.2}


def test_an_elective_with_no_evidence_is_neutral_and_never_advised(cast):
    give_advice(cast.student, SCIENTIST)
    advice = advice_for(cast.school, Student.objects.all())[cast.student.pk]
    assert advice.electives == ["physics", "chemistry"]
    assert [advice.score(elective) for elective in ("physics", "music", "geography")] == [0.9, NEUTRAL, 0.2]


def test_an_override_counts_in_the_scores(cast):
    give_advice(cast.student, SCIENTIST, decision="overridden", chosen=["music"], reason="Private")
    advice = advice_for(cast.school, Student.objects.all())[cast.student.pk]
    assert [advice.score(elective) for elective in ("music", "physics", "geography")] == [1, NEUTRAL, 0.2]
    assert "Private" not in advice.summary + advice.reason("music")


def test_the_latest_advice_of_those_who_consent_is_read_in_a_few_queries(cast, django_assert_num_queries):
    give_advice(cast.student, SCIENTIST)
    give_advice(cast.student, {"music": 0.9}, year=2026)
    give_advice(cast.student_9b, SCIENTIST)
    Student.objects.filter(pk=cast.student_9b.pk).update(consent="withdrawn")
    with django_assert_num_queries(5):
        found = {pk: advice.electives[0] for pk, advice in advice_for(cast.school, Student.objects.all()).items()}
    assert found == {cast.student.pk: "physics"}
    assert advice_for(cast.school, Student.objects.all(), 2026)[cast.student.pk].electives == ["music"]


def test_tallies_count_each_elective_by_school(cast):
    give_advice(cast.student, SCIENTIST, decision="accepted", chosen=["physics", "chemistry"])
    give_advice(cast.student_9b, SCIENTIST, decision="overridden", chosen=["physics", "music"])
    give_advice(cast.other_student, {"physics": 0.51}, doubt="missing")
    tallies = tally_by_school(Recommendation.objects.all())
    ours, theirs = tallies[cast.school.pk], tallies[cast.other_school.pk]
    assert ours.recommended_for == {"physics": 2, "chemistry": 2}
    assert ours.accepted_for == {"physics": 2, "chemistry": 1}
    assert (ours.overridden_from, ours.overridden_to) == ({"chemistry": 1}, {"music": 1})
    assert (theirs.students, theirs.doubtful, theirs.waiting, theirs.recommended_for) == (1, 1, 1, {})
