from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import binomtest

from apps.modeling.display.results import Results
from apps.modeling.training.verdicts import Source, judge, leads, score


def test_the_interval_is_wilsons():
    right = np.arange(80) < 52
    expected = binomtest(52, 80).proportion_ci(method="wilson")
    found = score(right, np.arange(80))
    assert (found.low, found.high) == pytest.approx((expected.low, expected.high), abs=1e-4)


def test_repeating_a_students_rows_adds_no_certainty():
    right, rival, units = np.arange(40) < 26, np.arange(40) < 22, np.arange(40)
    assert vars(score(right.repeat(4), units.repeat(4))) == pytest.approx(vars(score(right, units)))
    assert not leads(right.repeat(4), rival.repeat(4), units.repeat(4))
    assert leads(right.repeat(4), rival.repeat(4), np.arange(160))


def test_a_lead_is_judged_on_the_rows_where_the_two_disagree():
    rows = np.arange(1000)
    rival = rows < 500
    assert leads(rows < 515, rival, rows)
    assert not leads(rows >= 485, rival, rows)


@pytest.mark.parametrize("losses", range(0, 60, 7))
def test_no_lead_is_claimed_that_the_exact_sign_test_would_deny(losses):
    def is_claimed(wins):
        right = np.arange(wins + losses) < wins
        return leads(right, ~right, np.arange(wins + losses))

    least = next(wins for wins in range(1, 200) if is_claimed(wins))
    assert 0.002 < binomtest(least, least + losses, alternative="greater").pvalue < 0.011


def test_guesses_that_know_nothing_seldom_win():
    random = np.random.default_rng(0)
    told = 0
    for _ in range(300):
        actual, tree, best = random.integers(3, size=(3, 150))
        told += judge(actual, tree, best).marks_tell
    assert told <= 3


def test_a_tree_that_is_ahead_of_the_best_mark_only_by_a_little_does_not_advise():
    actual = np.arange(300) % 3
    tree, best = (np.where(np.arange(300) < right, actual, (actual + 1) % 3) for right in (203, 200))
    assert judge(actual, tree, best).source == Source.BEST_MARK


@pytest.mark.parametrize(
    ("tree_right", "marked"), [(260, [Source.TREE]), (203, []), (200, [Source.BEST_MARK]), (190, [Source.BEST_MARK])]
)
def test_no_way_is_marked_as_the_best_beside_a_higher_figure(tree_right, marked):
    actual = np.arange(300) % 3
    tree, best = (np.where(np.arange(300) < right, actual, (actual + 1) % 3) for right in (tree_right, 200))
    results = Results(SimpleNamespace(verdict=judge(actual, tree, best)), wording=None)
    assert [each.name for each in results.contenders if each.is_chosen] == [way.label for way in marked]
