"""The tests that a node may make on each feature. Only round numbers are offered, so every rule reads well."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy import uint64

from apps.mining.kernels import helper, kernel
from apps.mining.trees.features import Feature, FeatureKind

COLUMN_BINS = 128  # a bin for every mark from 0.0 to 10.0
DERIVED_BINS = 24
RAMPS = (0.5, 1.0, 1.5)  # half-widths, in standard deviations
MOST_CENTRES = 32
MOST_TESTS = COLUMN_BINS + len(RAMPS) * MOST_CENTRES

# A test's gain is multiplied by its favour. Sharp tests fit noise more easily, and there are more of them to try.
SHARP_FAVOUR = 0.8
RAMP_FAVOURS = (0.9, 1.0, 1.0)
FINE_FAVOUR = 0.97  # for a threshold such as 7.3, beside 7.5


class CandidateTests(NamedTuple):
    """Features, binned, and their tests. A test passes no row below bin `low`, and all of each row from bin `high`."""

    values: np.ndarray  # (features, rows) NaN if missing
    nominal: np.ndarray  # (features,)
    bins: np.ndarray  # (features, rows) a missing value is in the bin after the last
    bin_count: np.ndarray  # (features,)
    bin_mean: np.ndarray  # (features, bins) less `origin`, so that squares lose no precision
    origin: np.ndarray  # (features,)
    sharp_count: np.ndarray  # (features,) the sharp tests come first
    test_count: np.ndarray  # (features,)
    low: np.ndarray  # (features, tests)
    high: np.ndarray
    threshold: np.ndarray  # of a nominal feature, the value's position
    ramp: np.ndarray
    favour: np.ndarray


def build_menu(features: Sequence[Feature], values: np.ndarray) -> CandidateTests:
    count, tests = len(features), (len(features), MOST_TESTS)
    menu = CandidateTests(
        values=values,
        nominal=np.array([bool(feature.values) for feature in features]),
        bins=np.empty(values.shape, np.uint8),
        bin_count=np.zeros(count, np.int64),
        bin_mean=np.zeros((count, COLUMN_BINS)),
        origin=np.zeros(count),
        sharp_count=np.zeros(count, np.int64),
        test_count=np.zeros(count, np.int64),
        low=np.zeros(tests, np.uint8),
        high=np.zeros(tests, np.uint8),
        threshold=np.zeros(tests),
        ramp=np.zeros(tests),
        favour=np.full(tests, SHARP_FAVOUR),
    )
    for at, feature in enumerate(features):
        known = values[at][~np.isnan(values[at])]
        if feature.values:
            _offer_values(menu, at, np.bincount(known.astype(np.intp), minlength=len(feature.values)))
        elif len(known):
            _offer_thresholds(
                menu, at, np.sort(known), COLUMN_BINS if feature.kind == FeatureKind.COLUMN else DERIVED_BINS
            )
        else:
            menu.bins[at] = 0
    return menu


def _offer_values(menu: CandidateTests, at: int, counts: np.ndarray) -> None:
    """A test for each of the commonest values; any others share the last bin."""
    tested = np.sort(np.argsort(-counts, kind="stable")[: COLUMN_BINS - 1])
    count = len(tested)
    bin_of = np.append(np.full(len(counts), count), count + 1)
    bin_of[tested] = np.arange(count)
    menu.bins[at] = bin_of[np.nan_to_num(menu.values[at], nan=-1).astype(np.intp)]
    menu.bin_count[at], menu.sharp_count[at], menu.test_count[at] = count + 1, count, count
    menu.low[at, :count] = menu.high[at, :count] = np.arange(count)
    menu.threshold[at, :count] = tested


@kernel(allocates=True)
def _offer_thresholds(menu: CandidateTests, at: int, ordered: np.ndarray, most_bins: int) -> None:
    rows, spread = len(ordered), _spread(ordered)
    edges = np.full(COLUMN_BINS, np.inf)
    distinct, count = 1, 0
    for row in range(1, rows):
        distinct += ordered[row] > ordered[row - 1]
    # An edge goes in each gap between values or, if there are too many gaps, near each quantile.
    slices = rows if distinct <= most_bins else most_bins
    for part in range(1, slices):
        below, above = ordered[(2 * part - 1) * rows // (2 * slices)], ordered[(2 * part + 1) * rows // (2 * slices)]
        if below < above:
            edges[count], step = _roundest(below, above)
            menu.low[at, count] = menu.high[at, count] = count + 1
            menu.threshold[at, count] = edges[count]
            menu.favour[at, count] *= 1 if step >= spread / 4 else FINE_FAVOUR
            count += 1
    bin_count = count + 1
    menu.bin_count[at], menu.sharp_count[at], menu.origin[at] = bin_count, count, ordered[rows // 2]

    values, bins, means, sizes = menu.values[at], menu.bins[at], menu.bin_mean[at], np.zeros(COLUMN_BINS)
    for row in range(uint64(len(values))):
        value, found = values[row], uint64(0)
        for half in (64, 32, 16, 8, 4, 2, 1):
            found += uint64(half) * uint64(edges[found + uint64(half - 1)] <= value)
        if np.isnan(value):
            bins[row] = bin_count
        else:
            bins[row] = found
            means[found] += value - menu.origin[at]
            sizes[found] += 1
    for b in range(bin_count):
        # No ramp reaches this far, and an outlier's square would drown the other bins' in their sums.
        means[b] = min(max(means[b] / sizes[b], -100 * spread), 100 * spread)

    for width in range(len(RAMPS) if distinct > 2 and spread > 0 else 0):
        ramp = _nearest_round(RAMPS[width] * spread, (1.0, 1.5, 2.0, 3.0, 5.0, 10.0))
        step = _nearest_round(ramp / 3, (1.0, 2.0, 5.0, 10.0, 10.0, 10.0))
        first, last = np.ceil(ordered[rows // 50] / step), np.floor(ordered[rows - 1 - rows // 50] / step)
        first = max(first, min(np.floor(menu.origin[at] / step) - MOST_CENTRES // 2, last - MOST_CENTRES + 1))
        for offset in range(int(min(last - first + 1, MOST_CENTRES))):
            centre = _multiply(first + offset, step)
            low = high = 0
            for b in range(bin_count):
                low += means[b] + menu.origin[at] < centre - ramp
                high += means[b] + menu.origin[at] < centre + ramp
            menu.low[at, count], menu.high[at, count] = low, high
            menu.threshold[at, count], menu.ramp[at, count], menu.favour[at, count] = centre, ramp, RAMP_FAVOURS[width]
            count += 1
    menu.test_count[at] = count


@helper
def _spread(ordered: np.ndarray) -> float:
    """The standard deviation, unless the quartiles show that a long tail has inflated it."""
    by_quartiles = (ordered[len(ordered) * 3 // 4] - ordered[len(ordered) // 4]) / 1.35
    deviation = ordered.std()
    spread = min(deviation, by_quartiles) if by_quartiles > 0 else deviation
    return spread if 1e-100 < spread < 1e100 else 0.0


@helper
def _roundest(below: float, above: float) -> tuple[float, float]:
    """The roundest number that is over `below` and at most `above`, and the step that it is a multiple of."""
    if below < 0 <= above:
        return 0.0, np.inf
    power = np.floor(math.log10(max(abs(below), abs(above))))
    for digits in range(12):
        for times in (10.0, 5.0):
            step = times * 10.0 ** max(power - digits - 1, -300)
            nearest = np.floor((below / 2 + above / 2) / step + 0.5)
            for multiple in (nearest, nearest + 1):
                if below < _multiply(multiple, step) <= above:
                    return _multiply(multiple, step), step
    return above, 0.0


@helper
def _nearest_round(number: float, mantissas: tuple[float, ...]) -> float:
    unit, best = 10.0 ** np.floor(math.log10(number)), 1.0
    for mantissa in mantissas:
        if abs(math.log(mantissa * unit / number)) < abs(math.log(best * unit / number)):
            best = mantissa
    return _multiply(best, unit)


@helper
def _multiply(times: float, step: float) -> float:
    """The product as it would be typed: 3 times 0.1 is 0.3, and not 0.30000000000000004."""
    return (times * step if step >= 1 else times / np.rint(1 / step)) + 0.0
