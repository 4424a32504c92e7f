"""Growing a small tree with soft thresholds, best split first.

A row belongs to each leaf by some weight, and its prediction is the leaves' probabilities added up by those weights.
Each split is the one that best explains what the whole tree still gets wrong (by the Brier score), and after it the
probabilities of all leaves are fitted together. Counting rows into leaves instead would blur the leaves into each
other, and the tree would spend its few rules on undoing that. The counts do decide each leaf's answer: its likeliest
class is always the one with most weight in it, so that a rule and its figures never disagree.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from apps.mining.auto.thresholds import COLUMN_BINS, CandidateTests
from apps.mining.kernels import helper, kernel
from apps.mining.kernels.bits import LANES, add_lanes

PRIOR_ROWS = 1.5  # a leaf leans on its parent's probabilities as much as on this many rows
SPLIT_DAMPING = 0.5
SWEEPS = 10
LEAST_WEIGHT = 0.05  # a row that barely reaches a leaf has no say in its split
BATCH = 4  # features whose histograms are filled together, so that one addition need not wait for the last
LEAD = 0.01  # of a leaf's answer over its other classes, at least
TIE = 1e-6


class Stops(NamedTuple):
    leaves: int
    depth: int
    purity: float
    min_leaf: float
    min_weight: float  # to be split


class SoftGrowth(NamedTuple):
    """The n-th split (from 0) divides a leaf in two: the rows that pass become leaf n + 1, the rest keep its number."""

    splits: np.ndarray  # (leaves - 1, 3) the leaf, the feature and its test in the menu
    weights: np.ndarray  # (leaves, classes)
    probabilities: np.ndarray  # (leaves, classes)
    # Both are (sizes, held-out rows). With d the prediction less the class shares, and e the truth less them:
    agreement: np.ndarray  # d·e, which is zero on average if the columns say nothing about the class
    gains: np.ndarray  # 2 d·e - d·d, by which the Brier score is lower than a single leaf's


@kernel(allocates=True, reorders=True)
def grow_soft_tree(
    menu: CandidateTests,
    features: np.ndarray,
    soft: bool,
    rows: np.ndarray,  # those to learn from, then those held out
    learning: int,
    classes: np.ndarray,  # of `rows`
    class_count: int,
    stops: Stops,
) -> SoftGrowth:
    most = stops.leaves
    member = np.zeros((most, len(rows)))
    member[0] = 1
    weights, overlap = np.zeros((most, class_count)), np.zeros((most, most))
    _weigh(0, 1, member, classes[:learning], weights, overlap)
    probabilities = weights / learning
    shares, priors = probabilities[0].copy(), probabilities.copy()
    agreement, gains = np.zeros((most, len(rows) - learning)), np.zeros((most, len(rows) - learning))
    predicted = np.empty((class_count, len(rows)))
    # Each leaf's best split, found once, when the leaf is new and its gain still infinite.
    gain, best = np.full(most, np.inf), np.zeros((most, 2), np.int64)
    # Where each leaf is wholly inside its tests on a feature. A further test must lie within that, so that a rule with
    # its tests merged into one interval says exactly what the tree does.
    floor, ceiling = np.full((most, len(menu.values)), -np.inf), np.full((most, len(menu.values)), np.inf)
    splits, depth = np.zeros((most - 1, 3), np.int64), np.zeros(most, np.int64)

    size = 1
    while True:
        _predict(member, probabilities[:size], predicted)
        _judge(predicted, classes, learning, shares, agreement[size - 1], gains[size - 1])
        if size == most:
            break
        for fresh in range(size):
            if gain[fresh] < np.inf:
                continue
            gain[fresh], held = 0, weights[fresh].sum()
            pure = weights[fresh].max() >= (stops.purity - TIE) * held
            if not pure and depth[fresh] < stops.depth and held >= max(stops.min_weight, 2 * stops.min_leaf) - TIE:
                reached, terms = _residuals(member[fresh, :learning], rows, classes, predicted)
                gain[fresh], best[fresh, 0], best[fresh, 1] = _find_split(
                    menu, features, soft, reached, terms, class_count, floor[fresh], ceiling[fresh], stops.min_leaf
                )
        leaf = int(gain[:size].argmax())
        if gain[leaf] < TIE:
            break

        feature, test, new = best[leaf, 0], best[leaf, 1], size
        size += 1
        splits[new - 1, 0], splits[new - 1, 1], splits[new - 1, 2] = leaf, feature, test
        _divide(menu, feature, test, rows, learning, member[leaf], member[new])
        for other in range(len(menu.values)):
            floor[new, other], ceiling[new, other] = floor[leaf, other], ceiling[leaf, other]
        if not menu.nominal[feature]:
            floor[new, feature] = menu.threshold[feature, test] + menu.ramp[feature, test]
            ceiling[leaf, feature] = menu.threshold[feature, test] - menu.ramp[feature, test]
        for c in range(class_count):
            probabilities[new, c] = priors[new, c] = priors[leaf, c] = probabilities[leaf, c]
        depth[new] = depth[leaf] = depth[leaf] + 1
        gain[leaf] = np.inf
        _weigh(leaf, size, member, classes[:learning], weights, overlap)
        _weigh(new, size, member, classes[:learning], weights, overlap)
        _fit_leaves(weights, overlap, priors, probabilities[:size])

    for larger in range(size, most):
        _judge(predicted, classes, learning, shares, agreement[larger], gains[larger])
    return SoftGrowth(splits[: size - 1], weights[:size], probabilities[:size], agreement, gains)


@helper
def _residuals(
    member: np.ndarray, rows: np.ndarray, classes: np.ndarray, predicted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows in a leaf, and for each its weight times its error in each class but the last, then its weight squared.

    A row's errors add up to nothing, so the last class needs no histogram. Terms are padded to whole vectors.
    """
    inside, count = np.empty(len(member), np.uint64), uint64(0)
    for row in range(uint64(len(member))):
        inside[count] = row
        count += uint64(member[row] > LEAST_WEIGHT)
    reached = np.empty(int(count), np.uint32)
    terms = _aligned(int(count), -(-len(predicted) // LANES) * LANES)
    terms[:] = 0
    for c in range(len(predicted) - 1):
        for i in range(count):
            terms[i, c] = member[inside[i]] * ((classes[inside[i]] == c) - predicted[c, inside[i]])
    for i in range(count):
        reached[i], terms[i, len(predicted) - 1] = rows[inside[i]], member[inside[i]] ** 2
    return reached, terms


@helper
def _find_split(
    menu: CandidateTests,
    features: np.ndarray,
    soft: bool,
    reached: np.ndarray,
    terms: np.ndarray,  # (reached, lanes)
    class_count: int,
    floor: np.ndarray,
    ceiling: np.ndarray,
    min_leaf: float,
) -> tuple[float, int, int]:
    """The test whose share of each row, as a regressor, most lowers the leaf's squared error. Missing values abstain.

    A ramp is linear in the value, so its sums come from those of 1, x and x² over the bins from each one upwards.
    """
    last, width = uint64(class_count - 1), uint64(terms.shape[1])
    height = uint64(COLUMN_BINS + 1)
    histograms, by_x = _aligned(BATCH * (COLUMN_BINS + 1), terms.shape[1]), _aligned(COLUMN_BINS + 1, terms.shape[1])
    by_square, totals = np.empty(COLUMN_BINS + 1), _aligned(1, terms.shape[1])[0]
    best_gain, best_feature, best_test = 0.0, 0, 0
    for at, feature in enumerate(features):
        if at % BATCH == 0:
            _fill_histograms(menu, features[at : at + BATCH], reached, terms, histograms)
        count, sums = uint64(menu.bin_count[feature]), histograms[uint64(at % BATCH) * height :]
        sums[count] = totals[:] = by_square[count] = 0
        by_x[: count + uint64(1)] = 0
        for down in range(count):
            b = count - uint64(1) - down
            x = menu.bin_mean[feature, b]
            by_square[b] = by_square[b + uint64(1)] + x * x * sums[b, last]
            for lane in range(uint64(0), width, uint64(LANES)):
                here = b * width + lane
                add_lanes(totals, lane, sums, here, 1.0)
                if not menu.nominal[feature]:
                    add_lanes(by_x, here, sums, here, x)
                    add_lanes(by_x, here, by_x, here + width, 1.0)
                    add_lanes(sums, here, sums, here + width, 1.0)

        for test in range(menu.test_count[feature] if soft else menu.sharp_count[feature]):
            low, high = menu.low[feature, test], menu.high[feature, test]
            threshold, ramp = menu.threshold[feature, test], menu.ramp[feature, test]
            if threshold - ramp < floor[feature] or threshold + ramp > ceiling[feature]:
                continue
            slope = 0.5 / ramp if ramp else 0.0
            level = 0.5 - slope * (threshold - menu.origin[feature])
            within, within_by_x = sums[low, last] - sums[high, last], by_x[low, last] - by_x[high, last]
            passing = sums[high, last] + slope * within_by_x + level * within
            if min(passing, totals[last] - passing) < min_leaf - TIE:
                continue
            squares = slope * (slope * (by_square[low] - by_square[high]) + 2 * level * within_by_x)
            share = passing / totals[last]
            variance = sums[high, last] + squares + level * level * within - share * passing
            explained = all_classes = 0.0
            for c in range(last):
                covariance = sums[high, c] - share * totals[c]
                covariance += slope * (by_x[low, c] - by_x[high, c]) + level * (sums[low, c] - sums[high, c])
                explained, all_classes = explained + covariance**2, all_classes + covariance
            gain = menu.favour[feature, test] * (explained + all_classes**2) / (variance + SPLIT_DAMPING)
            if gain > best_gain * (1 + TIE):
                best_gain, best_feature, best_test = gain, feature, test
    return best_gain, best_feature, best_test


@helper
def _fill_histograms(
    menu: CandidateTests, features: np.ndarray, reached: np.ndarray, terms: np.ndarray, histograms: np.ndarray
) -> None:
    width, height, bins = uint64(terms.shape[1]), uint64(COLUMN_BINS + 1), menu.bins
    for j, feature in enumerate(features):
        histograms[j * (COLUMN_BINS + 1) :][: menu.bin_count[feature] + 1] = 0
    for lane in range(uint64(0), width, uint64(LANES)):
        for i in range(uint64(len(reached))):
            row = reached[i]
            for j in range(uint64(len(features))):
                cell = j * height + bins[uint64(features[j]), row]
                add_lanes(histograms, cell * width + lane, terms, i * width + lane, 1.0)


@helper
def _divide(
    menu: CandidateTests,
    feature: int,
    test: int,
    rows: np.ndarray,
    learning: int,
    failing: np.ndarray,
    passing: np.ndarray,
) -> None:
    """Move the part of each row that passes the test. A missing value is shared as the known ones are."""
    values, threshold, ramp = menu.values[feature], menu.threshold[feature, test], menu.ramp[feature, test]
    nominal, known, passed = menu.nominal[feature], 0.0, 0.0
    for i in range(uint64(len(rows))):
        value = values[rows[i]]
        if ramp:
            passing[i] = failing[i] * min(max(0.5 + (value - threshold) / (2 * ramp), 0.0), 1.0)
        else:
            passing[i] = failing[i] * (value == threshold if nominal else value >= threshold)
        if i < learning and not np.isnan(value):
            known, passed = known + failing[i], passed + passing[i]
    for i in range(uint64(len(rows))):
        if np.isnan(values[rows[i]]):
            passing[i] = failing[i] * (passed / known)
        failing[i] -= passing[i]


@helper
def _weigh(
    leaf: int, size: int, member: np.ndarray, classes: np.ndarray, weights: np.ndarray, overlap: np.ndarray
) -> None:
    """Bring a leaf's class weights, and its overlap with every leaf, up to date."""
    for c in range(weights.shape[1]):
        total = 0.0
        for i in range(uint64(len(classes))):
            total += member[leaf, i] * (classes[i] == c)
        weights[leaf, c] = total
    for other in range(size):
        total = 0.0
        for i in range(uint64(len(classes))):
            total += member[leaf, i] * member[other, i]
        overlap[leaf, other] = overlap[other, leaf] = total


@helper
def _fit_leaves(weights: np.ndarray, overlap: np.ndarray, priors: np.ndarray, probabilities: np.ndarray) -> None:
    """Least squares, a leaf at a time, with each leaf's numbers kept a distribution that its commonest class leads."""
    leaves, classes = probabilities.shape
    for _ in range(SWEEPS):
        for leaf in range(leaves):
            for c in range(classes):
                left = weights[leaf, c] + PRIOR_ROWS * priors[leaf, c]
                for other in range(leaves):
                    left -= overlap[leaf, other] * probabilities[other, c] * (other != leaf)
                probabilities[leaf, c] = left / (overlap[leaf, leaf] + PRIOR_ROWS)
            put_first(probabilities[leaf], weights[leaf].argmax())
            # The nearest distribution lowers all classes alike, and stops each at zero (Michelot 1986).
            excess, kept, before = -np.inf, 0, -1
            while kept != before:
                total, before, kept = 0.0, kept, 0
                for c in range(classes):
                    if probabilities[leaf, c] > excess:
                        total, kept = total + probabilities[leaf, c], kept + 1
                excess = max(excess, (total - 1) / kept)
            for c in range(classes):
                probabilities[leaf, c] = max(probabilities[leaf, c] - excess, 0.0)


@helper
def put_first(probabilities: np.ndarray, answer: int) -> None:
    """The least change that gives this class its lead: it is levelled with those above it. The sum stays the same."""
    probabilities[answer] -= LEAD
    level, pooled, before = probabilities[answer], 1, 0
    while pooled != before:
        total, before, pooled = probabilities[answer], pooled, 1
        for c in range(len(probabilities)):
            if c != answer and probabilities[c] > level:
                total, pooled = total + probabilities[c], pooled + 1
        level = max(level, total / pooled)
    for c in range(len(probabilities)):
        probabilities[c] = min(probabilities[c], level)
    probabilities[answer] = level + LEAD


@helper
def _predict(member: np.ndarray, probabilities: np.ndarray, predicted: np.ndarray) -> None:
    for c in range(len(predicted)):
        into = predicted[c]
        into[:] = 0
        for leaf in range(len(probabilities)):
            probability, weight = probabilities[leaf, c], member[leaf]
            for i in range(uint64(len(into))):
                into[i] += probability * weight[i]


@helper
def _judge(
    predicted: np.ndarray,
    classes: np.ndarray,
    learning: int,
    shares: np.ndarray,
    agreement: np.ndarray,
    gains: np.ndarray,
) -> None:
    truth = classes[learning:]
    for c in range(len(predicted)):
        held_out, share = predicted[c, learning:], shares[c]
        for i in range(uint64(len(truth))):
            agreement[i] += (held_out[i] - share) * ((truth[i] == c) - share)
            gains[i] += (held_out[i] - share) * (2 * (truth[i] == c) - share - held_out[i])


@helper
def _aligned(rows: int, width: int) -> np.ndarray:
    """An empty matrix whose vectors do not straddle the processor's cache lines."""
    flat = np.empty(rows * width + LANES)
    start = -np.int64(flat.ctypes.data // flat.itemsize) % LANES
    return flat[start : start + rows * width].reshape(rows, width)
