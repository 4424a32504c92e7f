from random import Random

import pytest

from apps.electives.computing.scores import CLOSE, NEUTRAL, rank, score_of_chance
from apps.electives.models import Doubt

ELECTIVES = list("abcdef")
OWN = {elective: [elective] for elective in ELECTIVES}


@pytest.mark.parametrize("classes", [2, 3, 9])
def test_a_blind_picks_chance_is_neutral(classes):
    assert [score_of_chance(chance, classes) for chance in (0, 1 / classes, 1)] == pytest.approx([0, NEUTRAL, 1])


def test_a_close_call_names_the_candidates():
    ranking = rank({"a": 0.8, "b": 0.78, "c": 0.3}, OWN, ELECTIVES, 1)
    assert (ranking.doubt, ranking.advised) == (Doubt.CLOSE, ["a", "b"])


def test_the_same_two_are_no_close_call_for_one_who_takes_both():
    ranking = rank({"a": 0.8, "b": 0.78, "c": 0.3}, OWN, ELECTIVES, 2)
    assert (ranking.doubt, ranking.advised) == (Doubt.NONE, ["a", "b"])


def test_an_elective_gets_the_mean_of_what_speaks_for_it():
    assert rank({"x": 0.9, "y": 0.5}, {"a": ["a", "x", "y"], "b": ["b"]}, ["a", "b"], 1).scores == {"a": 0.7}


def test_advice_never_depends_on_the_order_of_the_offer_and_never_splits_equals():
    random = Random(0)
    for _ in range(2000):
        support = {each: random.choice([0.1, 0.45, 0.5, 0.55, 0.7, 0.9]) for each in random.sample(ELECTIVES, 4)}
        offer, takes = random.sample(ELECTIVES, random.randint(3, 6)), random.randint(1, 2)
        ranking = rank(support, OWN, offer, takes)
        assert set(ranking.advised) == set(rank(support, OWN, sorted(offer), takes).advised) <= set(offer)
        if not ranking.scores:
            continue
        score = {each: support.get(each, NEUTRAL) for each in offer}
        left_out = [score[each] for each in offer if each not in ranking.advised]
        assert all(score[each] > other for each in ranking.advised for other in left_out)
        if ranking.doubt:
            assert len(ranking.advised) > takes
        else:
            assert 0 < len(ranking.advised) <= takes
            assert set(ranking.advised) <= support.keys()
            assert score[ranking.advised[0]] - sorted(score.values(), reverse=True)[takes] >= CLOSE
