"""One regression for all electives: weights that they share, then small corrections for each.

Targets are (students, electives), in standard deviations, and NaN where the elective was not taken.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from apps.mining.outlook.marks import divide
from apps.mining.outlook.profiles import CONSTANT, CURVE, LEVEL, OVERALL, TRENDS, Columns

# As measured in one real lower-secondary school. They are the forecast with no history, and the prior with one.
TYPICAL_LEVEL, TYPICAL_LEAD, TYPICAL_SPREAD = 0.85, 0.15, 0.63
PENALTIES = np.append(8 * 2.0 ** np.arange(12), np.inf)  # tried for each set of corrections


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
    order = np.argsort(folds, kind="stable")
    remainder = Remainder(profiles[order], targets[order], np.bincount(folds))
    # A subject whose marks follow the level loosely, or crowd at the top, will partly go on doing so.
    habits = own @ np.linalg.lstsq(profiles[:, OVERALL], profiles[:, columns.leads])[0].T
    prior = typical_weights(own, columns)
    prior[:, OVERALL] += habits / 2
    main = slice(columns.details.start)
    remainder.explain(main, prior[None, :, main])
    remainder.fit_shared(main, shared_directions(own, habits, profiles[:, columns.leads], columns)[:, main])
    for part in (*(slice(column, column + 1) for column in (CONSTANT, LEVEL, CURVE)), columns.leads, columns.details):
        remainder.correct(part)
    if own_means:
        remainder.fit_means()
    return Fit(remainder.weights[-1], remainder.forecast_held_out()[np.argsort(order)])


class Remainder:
    """What a fit has yet to explain, and its weights so far. Students are in order of fold, along the last axis.

    Weights come as (folds + 1, electives, columns): those fitted without each fold, and last those fitted on all.
    """

    def __init__(self, profiles: np.ndarray, targets: np.ndarray, fold_sizes: np.ndarray) -> None:
        self.profiles = np.ascontiguousarray(profiles.T)  # (columns, students)
        self.taken = np.ascontiguousarray(~np.isnan(targets.T), float)  # (electives, students)
        self.errors = np.ascontiguousarray(np.nan_to_num(targets.T))
        self.counts = self.taken.sum(axis=0)
        self.folds = [slice(*ends) for ends in pairwise([0, *np.cumsum(fold_sizes)])]
        self.weights = np.zeros((len(self.folds) + 1, len(self.taken), len(self.profiles)))
        # With k marks that correlate at r, a student's errors have the inverse covariance I - discount × 11'.
        self.correlation = self._shared_surprise()
        self.discount = self.correlation / (1 - self.correlation + self.correlation * self.counts)

    def explain(self, part: slice, weights: np.ndarray, means: np.ndarray | None = None) -> None:
        """Add weights on these columns, which are taken less their `means`."""
        offsets = np.zeros(weights.shape[:2]) if means is None else weights @ means
        self.weights[..., part] += weights
        self.weights[..., CONSTANT] -= offsets
        self.errors -= (np.dot(weights[-1], self.profiles[part]) - offsets[-1, :, None]) * self.taken

    def fit_shared(self, part: slice, directions: np.ndarray) -> None:
        """Generalised least squares, with a standard normal prior on the step taken in each direction."""
        electives, _, effects = directions.shape
        design = directions.transpose(2, 0, 1).reshape(effects * electives, -1) @ self.profiles[part]
        design = design.reshape(effects, electives, -1) * self.taken
        summed, weighted = design.sum(axis=1) * np.sqrt(self.discount), self._weighted_errors()
        products, with_errors = [], []
        for rows in self.folds:
            flat = design[..., rows].reshape(effects, -1)
            products.append(flat @ flat.T - summed[:, rows] @ summed[:, rows].T)
            with_errors.append(flat @ weighted[:, rows].reshape(-1, 1))
        prior = TYPICAL_SPREAD**2 * np.eye(effects)
        steps = np.linalg.solve(_without_each(np.array(products)) + prior, _without_each(np.array(with_errors)))
        self.explain(part, (directions @ steps[:, None])[..., 0])

    def correct(self, part: slice, penalties: np.ndarray = PENALTIES) -> None:
        """Ridge regressions on these columns: one for what a student's errors have in common, then one an elective.

        Any part of the students is taken to vary as they all do, so one set of principal axes serves every fold,
        elective and penalty, and along it a ridge regression is a division.
        """
        values = self.profiles[part]
        means = values.mean(axis=1) * (part.start != CONSTANT)
        centred = values - means[:, None]
        variances, axes = np.linalg.eigh(centred @ centred.T / centred.shape[1])

        def ridge(errors: np.ndarray, taken: np.ndarray) -> np.ndarray:
            """Averaged over the penalties, by how likely each makes the folds that it had not seen."""
            with_errors = np.array([errors[:, rows] @ centred[:, rows].T for rows in self.folds]) @ axes
            takers = self._by_fold(taken)
            squares = takers[..., None] * np.maximum(variances, 0)
            weights = _without_each(with_errors) / (_without_each(squares) + penalties[:, None, None, None])
            gains = (weights[:, :-1] * (2 * with_errors - weights[:, :-1] * squares)).sum(axis=(1, 2, 3))
            noise = max(np.vdot(errors, errors) / max(takers.sum(), 1), 1e-9)
            likelihoods = np.exp((gains - gains.max()) / (2 * noise))
            return np.einsum("p,pfea->fea", likelihoods / likelihoods.sum(), weights) @ axes.T

        in_common = divide(self.errors.sum(axis=0), self.counts)
        self.explain(part, ridge(in_common[None], np.sign(self.counts)[None]), means)
        self.explain(part, ridge(self._weighted_errors(), self.taken), means)

    def fit_means(self) -> None:
        means = divide(_without_each(self._by_fold(self.errors)), _without_each(self._by_fold(self.taken)))
        self.explain(slice(CONSTANT, CONSTANT + 1), means[..., None])

    def forecast_held_out(self) -> np.ndarray:
        return np.hstack([self.weights[fold] @ self.profiles[:, rows] for fold, rows in enumerate(self.folds)]).T

    def _weighted_errors(self) -> np.ndarray:
        return (self.errors - self.discount * self.errors.sum(axis=0)) * self.taken

    def _by_fold(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, [rows.start for rows in self.folds], axis=1).T

    def _shared_surprise(self) -> float:
        """How a student's errors in two electives correlate, once the level is allowed for."""
        level = self.profiles[LEVEL]
        level = (level - divide(self.taken @ level, self.taken.sum(axis=1))[:, None]) * self.taken
        errors = self.errors - level * divide((level * self.errors).sum(axis=1), (level**2).sum(axis=1))[:, None]
        squares, pairs = np.vdot(errors, errors), self.counts @ (self.counts - 1)
        if not pairs or not squares:
            return 0.0
        together = ((errors.sum(axis=0) ** 2).sum() - squares) / pairs
        return float(np.clip(together / (squares / self.counts.sum()), 0, 0.8))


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


def _without_each(by_fold: np.ndarray) -> np.ndarray:
    """Sums over all folds but the first, all but the second, and so on; and last, over all."""
    whole = by_fold.sum(axis=0, keepdims=True)
    return np.concatenate([whole - by_fold, whole])
