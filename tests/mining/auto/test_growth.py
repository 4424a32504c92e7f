"""The kernels against plain arithmetic."""

import numpy as np
import pytest
from scipy.optimize import minimize

from apps.mining.auto import growth
from apps.mining.auto.growth import Stops, grow_soft_tree
from apps.mining.auto.thresholds import build_menu
from apps.mining.trees.features import Feature, FeatureKind

ROWS, HELD_OUT, MIN_LEAF = 150, 30, 5.0


def random_problem(seed):
    rng = np.random.default_rng(seed)
    marks = rng.normal(6.5, 1.5, (5, ROWS + HELD_OUT)).clip(0, 10).round(1)
    values = np.vstack([marks, rng.integers(4, size=ROWS + HELD_OUT)])
    class_count = int(rng.choice([2, 3, 5, 11]))
    signal = values[seed % 6] + rng.normal(0, rng.choice([0.1, 2]), ROWS + HELD_OUT)
    classes = (signal.argsort().argsort() * class_count // len(signal)).astype(np.int32)
    values[rng.random(values.shape) < rng.choice([0, 0.2])] = np.nan
    features = [Feature(FeatureKind.COLUMN, (name,)) for name in "abcde"] + [
        Feature(FeatureKind.COLUMN, ("f",), labels=tuple("wxyz"))
    ]
    return build_menu(features, values), classes, class_count


def grow(menu, classes, class_count, leaves):
    rows, stops = np.arange(len(classes), dtype=np.uint32), Stops(leaves, leaves, 1.0, MIN_LEAF, 0.0)
    return grow_soft_tree(menu, np.arange(len(menu.values)), True, rows, ROWS, classes, class_count, stops)


def passing(menu, feature, test):
    values, threshold, ramp = menu.values[feature], menu.threshold[feature, test], menu.ramp[feature, test]
    if ramp:
        return np.clip((values - threshold + ramp) / (2 * ramp), 0, 1)
    return np.where(np.isnan(values), np.nan, values == threshold if menu.nominal[feature] else values >= threshold)


def memberships(menu, splits):
    leaves = [np.ones(ROWS + HELD_OUT)]
    for leaf, feature, test in splits:
        share = passing(menu, feature, test)
        known = np.flatnonzero(~np.isnan(share[:ROWS]))
        share = np.nan_to_num(share, nan=np.average(share[known], weights=leaves[leaf][known]))
        leaves.append(leaves[leaf] * share)
        leaves[leaf] = leaves[leaf] * (1 - share)
    return np.array(leaves).T


@pytest.mark.parametrize("seed", range(18))
def test_the_first_split_is_the_best_of_all_tests(seed):
    menu, classes, class_count = random_problem(seed)
    errors = np.eye(class_count)[classes[:ROWS]]
    errors -= errors.mean(axis=0)

    def gain(feature, test):
        share = passing(menu, feature, test)[:ROWS]
        if min(np.nansum(share), np.nansum(1 - share)) < MIN_LEAF - 1e-6:
            return 0
        centred = np.nan_to_num(share - np.nanmean(share))
        return menu.favour[feature, test] * ((centred @ errors) ** 2).sum() / (centred @ centred + growth.SPLIT_DAMPING)

    best = max(gain(feature, test) for feature, count in enumerate(menu.test_count) for test in range(count))
    _, feature, test = grow(menu, classes, class_count, 2).splits[0]
    assert gain(feature, test) == pytest.approx(best, rel=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_weights_and_held_out_gains_follow_from_the_splits(seed):
    menu, classes, class_count = random_problem(seed)
    grown, truth = grow(menu, classes, class_count, 8), np.eye(class_count)[classes]
    member = memberships(menu, grown.splits)
    assert grown.weights == pytest.approx(member[:ROWS].T @ truth[:ROWS])
    assert grown.weights.sum(axis=1).min() >= MIN_LEAF - 1e-6
    single, tree = truth[:ROWS].mean(axis=0), member[ROWS:] @ grown.probabilities
    assert grown.gains[-1] == pytest.approx(((truth[ROWS:] - single) ** 2 - (truth[ROWS:] - tree) ** 2).sum(axis=1))


@pytest.mark.parametrize("seed", range(6))
def test_leaves_are_the_distributions_of_least_squared_error_that_their_commonest_class_leads(seed):
    menu, classes, class_count = random_problem(seed)
    grown, truth = grow(menu, classes, class_count, 2), np.eye(class_count)[classes[:ROWS]]
    member = memberships(menu, grown.splits)[:ROWS]

    def loss(flat):
        leaves = flat.reshape(2, -1)
        return ((member @ leaves - truth) ** 2).sum() + growth.PRIOR_ROWS * ((leaves - truth.mean(axis=0)) ** 2).sum()

    start = np.full(2 * class_count, 1 / class_count)
    adds_up = {"type": "eq", "fun": lambda flat: flat.reshape(2, -1).sum(axis=1) - 1}
    answers = np.eye(class_count, dtype=bool)[grown.weights.argmax(axis=1)].ravel()
    leads = {"type": "ineq", "fun": lambda flat: flat[answers].repeat(class_count - 1) - flat[~answers] - growth.LEAD}
    expected = minimize(loss, start, bounds=[(0, 1)] * len(start), constraints=[adds_up, leads], tol=1e-10).x
    assert grown.probabilities.ravel() == pytest.approx(expected, abs=1e-3)


def test_unrounded_values_get_round_thresholds():
    values = np.random.default_rng(0).normal(500, 100, (1, 3000))
    menu = build_menu([Feature(FeatureKind.DIFFERENCE, ("a", "b"))], values)
    thresholds = menu.threshold[0, : menu.test_count[0]]
    assert len(thresholds) > 40
    assert (thresholds % 5 == 0).all()
