"""Each fast step beside the slow, obvious way to compute it."""

from itertools import combinations
from statistics import fmean, pstdev

import numpy as np
import pytest

from apps.mining.outlook import cross_validate, regression
from apps.mining.outlook.profiles import LEVEL, TRENDS, Columns, make_profiles
from tests.mining.outlook.schools import ELECTIVES, SUBJECTS, invent


def naive_scores(column, classes):
    """One subject and term: distances from the class's mean, over their root mean square."""
    known = [row for row, mark in enumerate(column) if not np.isnan(mark)]
    distances = {row: column[row] - fmean(column[i] for i in known if classes[i] == classes[row]) for row in known}
    scale = pstdev(distances.values(), 0)
    return {row: max(-4, min(4, distance / scale)) for row, distance in distances.items()}


@pytest.mark.parametrize("seed", range(3))
def test_profiles(seed):
    earlier = invent(60, seed=seed, missing=0.2, class_size=20).earlier
    profiles = make_profiles(earlier, SUBJECTS, 3, np.zeros(6), np.ones(6))
    for found, classes in ((profiles.in_cohort, [0] * 60), (profiles.in_class, earlier.classes)):
        scores = {(t, s): naive_scores(earlier.marks[:, t, s], classes) for t in range(3) for s in range(6)}
        for row in range(60):
            own = {key: column[row] for key, column in scores.items() if row in column}
            weight = {key: 0.7 ** (2 - key[0]) for key in own}
            mean = fmean(own.values(), list(weight.values()))
            of = {s: keys for s in range(6) if (keys := [key for key in own if key[1] == s])}
            means = {s: fmean([own[key] for key in keys], [weight[key] for key in keys]) for s, keys in of.items()}
            totals = {s: sum(weight[key] for key in keys) for s, keys in of.items()}
            leads = [(means[s] - mean) * (totals[s] / max(totals.values())) ** 0.5 if s in of else 0 for s in range(6)]
            trend = fmean([own[t, s] - means[s] for t, s in own if t == 2] or [0])

            assert found[row, LEVEL] == pytest.approx(mean * len(own) / (len(own) + 0.5))
            assert found[row, Columns(6, 3).leads] == pytest.approx(leads)
            assert found[row, TRENDS[0]] == pytest.approx(trend)


def test_the_shared_step_is_generalised_least_squares():
    random = np.random.default_rng(1)
    profiles, directions = random.normal(size=(30, 5)), random.normal(size=(3, 5, 4))
    taken, folds = random.random((30, 3)) < 0.7, np.arange(30) // 10
    errors = random.normal(size=(30, 3)) + random.normal(size=(30, 1))
    fit = regression.Remainder(profiles, np.where(taken, errors, np.nan), np.bincount(folds))
    fit.fit_shared(slice(5), directions)
    correlation = fit.correlation

    def naive(rows):
        cells = [(row, elective) for row in rows for elective in range(3) if taken[row, elective]]
        design = np.array([profiles[row] @ directions[elective] for row, elective in cells])
        together = np.array([[a[0] == b[0] for b in cells] for a in cells])
        weighted = design.T @ np.linalg.inv(np.eye(len(cells)) + together * correlation / (1 - correlation))
        prior = regression.TYPICAL_SPREAD**2 * np.eye(4)
        return directions @ np.linalg.solve(weighted @ design + prior, weighted @ [errors[cell] for cell in cells])

    assert correlation > 0.2
    assert fit.weights[-1] == pytest.approx(naive(range(30)))
    assert fit.forecast_held_out()[10:20] == pytest.approx(profiles[10:20] @ naive(np.flatnonzero(folds != 1)).T)


def test_a_correction_is_a_ridge_regression_and_vanishes_on_noise():
    random = np.random.default_rng(2)
    profiles, noise = np.column_stack([np.ones(500), random.normal(1, 1, (500, 6))]), random.normal(size=500)
    centred = profiles[:, 1:] - profiles[:, 1:].mean(axis=0)

    def corrected(target, *penalties):
        """Two electives with opposite errors have nothing in common, so only their own corrections act."""
        fit = regression.Remainder(profiles, np.column_stack([target, -target]), np.full(5, 100))
        fit.correct(slice(1, 7), *penalties)
        return profiles @ fit.weights[-1, 0]

    ridge = centred @ np.linalg.solve(centred.T @ centred + 30 * np.eye(6), centred.T @ noise)
    assert corrected(noise, np.array([30])) == pytest.approx(ridge)
    assert corrected(noise).std() < ridge.std() / 2
    assert (corrected(noise + centred[:, 0]) - centred[:, 0]).std() < 0.2


def test_the_figures_of_the_test():
    history = invent(120, taken=3)
    held_out, test, _ = cross_validate(history)
    later, marks = history.later, history.earlier.marks
    cells = list(zip(*np.nonzero(~np.isnan(later)), strict=True))
    last_year = {(row, e): (marks[row, 1, e + 2] + 2 * marks[row, 2, e + 2]) / 3 for row, e in cells}
    real = [naive_scores(later[:, e], history.later_classes) for e in range(len(ELECTIVES))]
    pairs = [
        (held_out.standing[row, a] > held_out.standing[row, b]) == (real[a][row] > real[b][row])
        for a, b in combinations(range(len(ELECTIVES)), 2)
        for row in real[a].keys() & real[b].keys()
    ]

    assert (test.students, test.whole_classes) == (120, True)
    assert test.error == pytest.approx(fmean(abs(held_out.expected[cell] - later[cell]) for cell in cells))
    assert test.last_year_error == pytest.approx(fmean(abs(last_year[cell] - later[cell]) for cell in cells))
    assert test.inside == pytest.approx(
        fmean(held_out.low[cell] <= later[cell] <= held_out.high[cell] for cell in cells)
    )
    assert test.pairs == pytest.approx(fmean(pairs))
