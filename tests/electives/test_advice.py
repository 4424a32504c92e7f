from apps.electives.computing.scores import NEUTRAL
from apps.electives.display.tallies import tally_by_school
from apps.electives.models import Recommendation
from apps.rounds.guidance.fits import advised_scores, find_fits
from apps.rounds.models import Option
from tests.electives.support import advice_of, give_advice

SCIENTIST = {"physics": 0.9, "chemistry": 0.8, "geography": 0.2}


def test_an_elective_with_no_evidence_is_neutral_and_never_advised(cast):
    give_advice(cast.student, SCIENTIST)
    advice = advice_of(cast.student)
    assert advice.electives == ["physics", "chemistry"]
    options = [Option(subjects=[elective]) for elective in ("physics", "music", "geography")]
    assert find_fits({1: advised_scores(advice.recommendation)}, options) == {1: (90, 50, 20)}


def test_an_override_counts_in_the_scores(cast):
    give_advice(cast.student, SCIENTIST, decision="overridden", chosen=["music"], reason="Private")
    advice = advice_of(cast.student)
    assert advised_scores(advice.recommendation) == {
        "music": 1,
        "physics": NEUTRAL,
        "chemistry": NEUTRAL,
        "geography": 0.2,
    }
    assert "Private" not in advice.summary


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
