"""One Bayesian regression for all electives: weights that they share, and small corrections for each.

A student's surprises in different electives go together, which the fit allows for by generalised least squares.
The data choose how large the corrections may be, by the marginal likelihood. Targets are in standard deviations.
"""

from typing import NamedTuple, Self

import numpy as np

from apps.mining.outlook.marks import divide
from apps.mining.outlook.profiles import CONSTANT, CURVE, FIRST_LEAD, LEVEL, TREND, lead_columns, rise_columns

# As measured in one real lower-secondary school. They are the forecast with no history, and the prior with one.
TYPICAL_LEVEL, TYPICAL_LEAD, TYPICAL_SPREAD = 0.85, 0.15, 0.63
CORRECTION_SIZES = 0.01 * 2 ** np.arange(0, 5.5, 0.5)  # the standard deviations tried
ROWS_AT_ONCE = 2048


class Prior(NamedTuple):
    """Weights are `centre + directions @ effects`, where each effect is standard normal times its size."""

    centre: np.ndarray  # (electives, columns)
    directions: np.ndarray  # (electives * columns, effects)
    is_correction: np.ndarray  # (effects,) whether its size is one of CORRECTION_SIZES, and not 1


class Sums(NamedTuple):
    """All that a fit needs of some students. Those of separate students add up."""

    products: np.ndarray  # (effects, effects)
    with_target: np.ndarray  # (effects,)
    squares: float
    marks: int

    def without(self, part: Self) -> Self:
        return type(self)(*(mine - theirs for mine, theirs in zip(self, part, strict=True)))  # type: ignore[operator]


def add_up(parts: list[Sums]) -> Sums:
    return Sums(*map(sum, zip(*parts, strict=True)))  # type: ignore[arg-type]


def typical_weights(own: np.ndarray) -> np.ndarray:
    """(electives, columns). `own` is (electives, subjects): each source's share in an elective."""
    electives, subjects = own.shape
    weights = np.zeros((electives, FIRST_LEAD + 2 * subjects))
    weights[:, LEVEL] = TYPICAL_LEVEL
    weights[:, lead_columns(subjects)] = TYPICAL_LEAD * own
    return weights


def make_prior(own: np.ndarray, profiles: np.ndarray) -> Prior:
    """The sizes say only what is plausible before any marks are seen: a hundred students outweigh them."""
    electives, subjects = own.shape
    leads, rises = lead_columns(subjects), rise_columns(subjects)
    centre = typical_weights(own)

    def direction(columns: int | np.ndarray, sizes: float | np.ndarray, elective: int | None = None) -> np.ndarray:
        weights = np.zeros_like(centre)
        weights[slice(None) if elective is None else elective, columns] = sizes
        return weights.ravel()

    # Leads in subjects that go with the elective's own are further evidence of the same gift.
    together = profiles[:, leads].T @ profiles[:, leads]
    kinship = divide(together, np.sqrt(np.outer(together.diagonal(), together.diagonal()))) - np.eye(subjects)
    shared = [
        direction(LEVEL, 0.3),
        direction(CURVE, 0.05),
        direction(TREND, 0.3),
        direction(leads, 0.3 * own),
        direction(rises, 0.1 * own),
        direction(leads, 0.1 * own @ kinship),
        *(direction(lead, 0.05) for lead in leads),
        *(direction(CONSTANT, 1.0, elective) for elective in range(electives)),
        *(direction(LEVEL, 0.1, elective) for elective in range(electives)),
        *(direction(CURVE, 0.03, elective) for elective in range(electives)),
    ]
    # An elective differs most in its own subject's weight, and one with no source must find its subjects here.
    sizes = np.where(own.any(axis=1, keepdims=True), 1 + (own > 0), 2)
    corrections = [
        direction(leads[subject], sizes[elective, subject], elective) for elective, subject in np.ndindex(own.shape)
    ]
    return Prior(centre, np.array(shared + corrections).T, np.arange(len(shared) + len(corrections)) >= len(shared))


def shared_surprise(profiles: np.ndarray, targets: np.ndarray) -> float:
    """How a student's errors in two electives correlate, once the level is allowed for."""
    taken = ~np.isnan(targets)
    filled = np.where(taken, targets, 0)
    level = profiles[:, [LEVEL]] * taken
    level = (level - divide(level.sum(axis=0), taken.sum(axis=0))) * taken
    errors = filled - level * divide((level * filled).sum(axis=0), (level**2).sum(axis=0))
    counts, squares = taken.sum(axis=1), (errors**2).sum()
    pairs = (counts * (counts - 1)).sum()
    if not pairs or not squares:
        return 0.0
    return float(np.clip(((errors.sum(axis=1) ** 2).sum() - squares) / pairs / (squares / counts.sum()), 0, 0.8))


def sum_up(prior: Prior, profiles: np.ndarray, targets: np.ndarray, correlation: float) -> Sums:
    """With k marks, a student's errors have the inverse covariance I - c 11', where c = r / (1 - r + k r)."""
    electives, columns = prior.centre.shape
    directions = prior.directions.reshape(electives, columns, -1)
    taken = ~np.isnan(targets)
    errors = np.where(taken, targets - profiles @ prior.centre.T, 0)
    common = correlation / (1 - correlation + correlation * taken.sum(axis=1))
    weighted = (errors - (common * errors.sum(axis=1))[:, None]) * taken
    products = np.zeros((directions.shape[2],) * 2)
    for elective, to_effects in enumerate(directions):
        takers = profiles[taken[:, elective]]
        products += to_effects.T @ (takers.T @ takers) @ to_effects
    for start in range(0, len(profiles), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        scaled = taken[rows] * np.sqrt(common[rows, None])
        summed = (scaled[:, :, None] * profiles[rows, None, :]).reshape(len(scaled), -1) @ prior.directions
        products -= summed.T @ summed
    with_target = (weighted.T @ profiles).ravel() @ prior.directions
    return Sums(products, with_target, float((weighted * errors).sum()), int(taken.sum()))


class Fit(NamedTuple):
    weights: np.ndarray  # (electives, columns)
    penalties: np.ndarray  # (effects,) the likeliest, with which `refit` does the same on fewer students


def fit(prior: Prior, sums: Sums) -> Fit:
    """Averages the fits with each size of correction, weighted by how likely each makes the marks."""
    noise = TYPICAL_SPREAD**2
    first = _solve(sums, _penalties(prior, noise, float(np.median(CORRECTION_SIZES))))
    noise = (sums.squares - first @ sums.with_target + noise) / (sums.marks + 1)
    penalties = np.array([_penalties(prior, noise, size) for size in CORRECTION_SIZES])
    effects = np.array([_solve(sums, each) for each in penalties])
    volumes = np.array([np.linalg.slogdet(sums.products + np.diag(each))[1] for each in penalties])
    evidence = (effects @ sums.with_target / noise - volumes + np.log(penalties).sum(axis=1)) / 2
    shares = np.exp(evidence - evidence.max())
    return Fit(_weights(prior, shares @ effects / shares.sum()), penalties[evidence.argmax()])


def refit(prior: Prior, sums: Sums, penalties: np.ndarray) -> np.ndarray:
    return _weights(prior, _solve(sums, penalties))


def _penalties(prior: Prior, noise: float, size: float) -> np.ndarray:
    return np.where(prior.is_correction, noise / size**2, noise)


def _solve(sums: Sums, penalties: np.ndarray) -> np.ndarray:
    return np.linalg.solve(sums.products + np.diag(penalties), sums.with_target)


def _weights(prior: Prior, effects: np.ndarray) -> np.ndarray:
    return prior.centre + (prior.directions @ effects).reshape(prior.centre.shape)
