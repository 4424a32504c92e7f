"""One regression for all electives: weights that they share, then small corrections for each.

Targets are (students, electives), in standard deviations, and NaN where the elective was not taken.
"""

from typing import NamedTuple, Self

import numpy as np

from apps.mining.outlook.marks import divide
from apps.mining.outlook.profiles import CONSTANT, CURVE, LEVEL, OVERALL, TRENDS, Columns

# As measured in one real lower-secondary school. They are the forecast with no history, and the prior with one.
TYPICAL_LEVEL, TYPICAL_LEAD, TYPICAL_SPREAD = 0.85, 0.15, 0.63
PENALTIES = np.append(2.0 ** np.arange(2, 17), np.inf)  # tried for each set of corrections
NO_PENALTY = np.array([1e-6])


class Fit(NamedTuple):
    weights: np.ndarray  # (electives, columns)
    held_out: np.ndarray  # (students, electives) what weights fitted without a student's fold give that student


def typical_weights(own: np.ndarray, columns: Columns) -> np.ndarray:
    """(electives, columns). `own` is (electives, subjects): each source's share in an elective."""
    weights = np.zeros((len(own), columns.width))
    weights[:, LEVEL] = TYPICAL_LEVEL
    weights[:, columns.leads] = TYPICAL_LEAD * own
    return weights


def fit(
    profiles: np.ndarray, targets: np.ndarray, own: np.ndarray, columns: Columns, folds: np.ndarray, *, own_means: bool
) -> Fit:
    """Each step fits what those before it left unexplained. `folds` are numbered from 0.

    With `own_means` each elective has a constant of its own, however few took it, as subjects are marked differently.
    """
    taken = ~np.isnan(targets)
    counts = taken.sum(axis=1, keepdims=True)
    correlation = shared_surprise(profiles[:, LEVEL], targets)
    # With k marks, a student's errors have the inverse covariance I - c 11', where c = r / (1 - r + k r).
    discount = correlation / (1 - correlation + correlation * counts)

    def left_by(weights: np.ndarray) -> np.ndarray:
        return np.where(taken, targets - profiles @ weights.T, 0)

    # A subject whose marks follow the level loosely, or crowd at the top, will partly go on doing so.
    habits = own @ np.linalg.lstsq(profiles[:, OVERALL], profiles[:, columns.leads])[0].T
    weights = typical_weights(own, columns)
    weights[:, OVERALL] += habits / 2
    held_out = profiles @ weights.T
    main = slice(columns.details.start)
    directions = shared_directions(own, habits, profiles[:, columns.leads], columns)[:, main]
    step = fit_shared(profiles[:, main], directions, left_by(weights), taken, discount, folds)
    weights[:, main] += step.weights
    held_out += step.held_out
    for part in (CONSTANT, LEVEL, CURVE, columns.leads, columns.details):
        axes = Axes.of(profiles, part)
        for in_common in (True, False):
            errors = left_by(weights)
            totals = errors.sum(axis=1, keepdims=True)
            if in_common:
                step = fit_corrections(axes, divide(totals, counts), counts > 0, folds)
            else:
                step = fit_corrections(axes, (errors - discount * totals) * taken, taken, folds)
            weights += step.weights
            held_out += step.held_out
    if own_means:
        step = fit_corrections(Axes.of(profiles, CONSTANT), left_by(weights), taken, folds, NO_PENALTY)
        weights += step.weights
        held_out += step.held_out
    return Fit(weights, held_out)


def shared_surprise(levels: np.ndarray, targets: np.ndarray) -> float:
    """How a student's errors in two electives correlate, once the level is allowed for."""
    taken = ~np.isnan(targets)
    filled = np.where(taken, targets, 0)
    level = (levels[:, None] - divide(levels @ taken, taken.sum(axis=0))) * taken
    errors = filled - level * divide((level * filled).sum(axis=0), (level**2).sum(axis=0))
    counts, squares = taken.sum(axis=1), (errors**2).sum()
    pairs = (counts * (counts - 1)).sum()
    if not pairs or not squares:
        return 0.0
    return float(np.clip(((errors.sum(axis=1) ** 2).sum() - squares) / pairs / (squares / counts.sum()), 0, 0.8))


def shared_directions(own: np.ndarray, habits: np.ndarray, leads: np.ndarray, columns: Columns) -> np.ndarray:
    """(electives, columns, effects) how the weights may move together. Each length is a prior standard deviation."""

    def direction(where: int | slice, length: float | np.ndarray) -> np.ndarray:
        weights = np.zeros((len(own), columns.width))
        weights[:, where] = length
        return weights

    # Leads in subjects that go with the elective's own are further evidence of the same gift.
    together = leads.T @ leads
    kinship = divide(together, np.sqrt(np.outer(together.diagonal(), together.diagonal()))) - np.eye(own.shape[1])
    directions = [
        direction(CONSTANT, 0.3),
        direction(LEVEL, 0.3),
        direction(CURVE, 0.05),
        *(direction(trend, 0.3) for trend in TRENDS),
        direction(OVERALL, 0.3 * habits),
        direction(columns.leads, 0.3 * own),
        direction(columns.leads, 0.05 * own @ kinship),
        *(direction(rises, 0.05 * own) for rises in columns.rises),
    ]
    return np.stack(directions, axis=2)


def fit_shared(
    profiles: np.ndarray,
    directions: np.ndarray,
    errors: np.ndarray,
    taken: np.ndarray,
    discount: np.ndarray,
    folds: np.ndarray,
) -> Fit:
    """Generalised least squares, with a standard normal prior on the step taken in each direction."""
    effects = directions.shape[2]
    weighted = errors - discount * errors.sum(axis=1, keepdims=True)
    members = [folds == fold for fold in range(folds.max() + 1)]
    products, with_errors = np.empty((len(members), effects, effects)), np.empty((len(members), effects, 1))
    for fold, rows in enumerate(members):
        design = profiles[rows] @ directions * taken[rows].T[:, :, None]  # (electives, students, effects)
        flat, summed = design.reshape(-1, effects), design.sum(axis=0) * np.sqrt(discount[rows])
        products[fold] = flat.T @ flat - summed.T @ summed
        with_errors[fold] = flat.T @ weighted[rows].T.reshape(-1, 1)
    prior = TYPICAL_SPREAD**2 * np.eye(effects)
    steps = np.linalg.solve(_without_each(products) + prior, _without_each(with_errors))[..., 0]
    return _fit_from(np.einsum("ecd,fd->fec", directions, steps), profiles, folds)


class Axes(NamedTuple):
    """Some columns of the profiles, turned to their principal axes, where a ridge regression is a division."""

    profiles: np.ndarray  # (students, axes)
    variances: np.ndarray  # (axes,)
    to_columns: np.ndarray  # (axes, columns)

    @classmethod
    def of(cls, profiles: np.ndarray, part: int | slice) -> Self:
        """Columns other than the constant are centred, so that correcting them leaves the mean alone."""
        columns = np.atleast_1d(np.arange(profiles.shape[1])[part])
        means = profiles[:, columns].mean(axis=0) * (part != CONSTANT)
        centred = profiles[:, columns] - means
        variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
        to_columns = np.zeros((len(columns), profiles.shape[1]))
        to_columns[:, columns] = axes.T
        to_columns[:, CONSTANT] -= means @ axes
        return cls(centred @ axes, np.maximum(variances, 0), to_columns)


def fit_corrections(
    axes: Axes, errors: np.ndarray, taken: np.ndarray, folds: np.ndarray, penalties: np.ndarray = PENALTIES
) -> Fit:
    """Ridge regressions, averaged over the penalties by how likely each makes the folds that it had not seen.

    Any part of the students is taken to vary as they all do, so that one set of axes serves every fold and elective.
    """
    members = [folds == fold for fold in range(folds.max() + 1)]
    with_errors = np.array([errors[rows].T @ axes.profiles[rows] for rows in members])  # (folds, electives, axes)
    squares = np.array([taken[rows].sum(axis=0) for rows in members])[:, :, None] * axes.variances
    weights = _without_each(with_errors) / (_without_each(squares) + penalties[:, None, None, None])
    unseen = weights[:, :-1]
    gains = (unseen * (2 * with_errors - unseen * squares)).sum(axis=(1, 2, 3))
    likelihoods = np.exp((gains - gains.max()) / max(2 * (errors**2).sum() / max(taken.sum(), 1), 1e-9))
    turned = _fit_from(np.tensordot(likelihoods / likelihoods.sum(), weights, 1), axes.profiles, folds)
    return Fit(turned.weights @ axes.to_columns, turned.held_out)


def _without_each(by_fold: np.ndarray) -> np.ndarray:
    """Sums over all folds but the first, all but the second, and so on; and last, over all."""
    whole = by_fold.sum(axis=0, keepdims=True)
    return np.concatenate([whole - by_fold, whole])


def _fit_from(weights: np.ndarray, profiles: np.ndarray, folds: np.ndarray) -> Fit:
    """`weights` are in the order of `_without_each`."""
    held_out = np.empty((len(profiles), weights.shape[1]))
    for fold, without_it in enumerate(weights[:-1]):
        held_out[folds == fold] = profiles[folds == fold] @ without_it.T
    return Fit(weights[-1], held_out)
