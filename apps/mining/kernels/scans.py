"""Measuring the tests that one column offers, from its class weights by value.

Entropy and conflicts have one form: the impurity of some rows is term(their weight) - Σ term(each class's weight),
with term(x) = x log x for entropy times rows, and x² / 2 for conflicts.

The scans share their arguments. `bins` values and `classes` classes occur at the node. Its weight is `total`, of which
`known` has a value, and a branch needs `least`. If `tabled`, weights are whole rows and their terms are looked up.
Each cell that is read is ANDed with `mask`: 0 empties the histogram on the way, and -1 keeps it.
"""

import math
from typing import NamedTuple

import numpy as np

from apps.mining.kernels import helper, inlined
from apps.mining.kernels.bits import unsigned, x_log_x
from apps.mining.kernels.counting import Counts
from apps.mining.kernels.rows import UNIT, WEIGHT_BITS
from apps.mining.trees.stored import TIE

ID3, C45, ROUGH, FUZZY = range(4)
BARRED = np.array([math.inf, 0.0])  # added to a threshold's impurity, by whether it is allowed

# The fields of an attribute's score. GAIN is in bits a row, or for ROUGH the conflicts that the test resolves.
USABLE, GAIN, RATIO, POSITIVE, LOW_CODE, HIGH_CODE = range(6)
# Those that a scan carries from one chunk of values to the next.
IMPURITY, SPREAD, CHOICES, TOO_SMALL, LAST_CODE, SCORE_FIELDS = range(6, 12)


class Scoring(NamedTuple):
    terms: np.ndarray  # term(x) for the first whole numbers
    scores: np.ndarray  # (columns, SCORE_FIELDS)
    averaged: np.ndarray  # (columns,) whether C4.5 counts it in the average gain
    spent: np.ndarray  # (columns,) whether its fuzzy sets were tested above this node
    known: np.ndarray  # (classes,) the weights with a value, in the order of `Counts.present`
    passed: np.ndarray  # (classes,) those below the values scanned so far
    below: np.ndarray  # (CHUNK,) for each threshold, the weight below it
    class_below: np.ndarray  # (classes, CHUNK) each class's part of that
    impurity: np.ndarray  # (CHUNK,) of its two sides
    set_count: np.ndarray  # (columns,)
    corners: np.ndarray  # (columns, sets, 4)
    in_set: np.ndarray  # (sets, classes)
    values: np.ndarray  # the values of the columns that have fuzzy sets, end to end
    first_value: np.ndarray  # (columns,)


@inlined
def membership(value: float, corners: np.ndarray) -> float:
    if value < corners[1]:
        return (value - corners[0]) / (corners[1] - corners[0]) if value > corners[0] else 0.0
    if value > corners[2]:
        return (corners[3] - value) / (corners[3] - corners[2]) if value < corners[3] else 0.0
    return 1.0


@inlined
def term_of(rows: float, method: int) -> float:
    if method == ROUGH:
        return rows * rows / 2
    return x_log_x(rows)


@inlined
def term(weight: int, terms: np.ndarray, method: int, tabled: bool) -> float:
    return terms[unsigned(weight >> WEIGHT_BITS)] if tabled else term_of(weight / UNIT, method)


@inlined
def scan_thresholds(
    counts: Counts,
    scoring: Scoring,
    score: np.ndarray,
    bins: int,
    classes: int,
    mask: int,
    least: int,
    known: int,
    total: int,
    method: int,
    tabled: bool,
) -> None:
    """Try the threshold below each listed value. Short loops with no branch in them run fastest."""
    terms, below, impurity = scoring.terms, scoring.below, scoring.impurity
    _pass_class(counts, scoring, 0, bins, mask, method, tabled, True)
    for position in range(1, classes):
        _pass_class(counts, scoring, position, bins, mask, method, tabled, False)
    lowest, choices = math.inf, 0
    for at in range(bins):
        low, high = below[at], known - below[at]
        allowed = min(low, high) >= least
        impurity[at] += term(low, terms, method, tabled) + term(high, terms, method, tabled) + BARRED[int(allowed)]
        lowest = min(lowest, impurity[at])
        choices += allowed
    tie = TIE if method == ROUGH else TIE * total / UNIT
    if lowest < score[IMPURITY] - tie:
        best = 0
        while impurity[unsigned(best)] > lowest + tie:
            best += 1
        low, high = below[best], known - below[best]
        score[IMPURITY] = impurity[best]
        score[SPREAD] = term(low, terms, method, tabled) + term(high, terms, method, tabled)
        score[LOW_CODE], score[HIGH_CODE] = counts.codes[best - 1] if best else score[LAST_CODE], counts.codes[best]
        if method == ROUGH:
            score[POSITIVE] = 0.0
            for position in range(classes):
                own = scoring.class_below[position, best]
                score[POSITIVE] += (low * (own == low) + high * (scoring.known[position] - own == high)) / UNIT
    score[CHOICES] += choices
    score[LAST_CODE] = counts.codes[bins - 1]


@inlined
def _pass_class(
    counts: Counts, scoring: Scoring, position: int, bins: int, mask: int, method: int, tabled: bool, first: bool
) -> None:
    """Add one class's part to each threshold's weight below and impurity."""
    histogram, own = counts.histogram[counts.present[position] :], scoring.class_below[position]
    passed, known = scoring.passed[position], scoring.known[position]
    for at in range(bins):
        if tabled:
            _add_class(scoring, at, passed, known, method, tabled, first)
        if method == ROUGH or not tabled:
            own[at] = passed
        cell = unsigned(counts.cells[at])
        passed += histogram[cell]
        histogram[cell] &= mask
    scoring.passed[position] = passed
    if not tabled:
        # Terms that must be computed get a loop of their own, in whole vectors; what lies past `bins` is not read.
        for at in range((bins + 7) & ~7):
            _add_class(scoring, at, own[at], known, method, tabled, first)


@inlined
def _add_class(scoring: Scoring, at: int, below: int, known: int, method: int, tabled: bool, first: bool) -> None:
    part = term(below, scoring.terms, method, tabled) + term(known - below, scoring.terms, method, tabled)
    scoring.impurity[at] = -part if first else scoring.impurity[at] - part
    scoring.below[at] = below if first else scoring.below[at] + below


@inlined
def scan_values(
    counts: Counts,
    scoring: Scoring,
    score: np.ndarray,
    bins: int,
    classes: int,
    mask: int,
    least: int,
    method: int,
    tabled: bool,
) -> None:
    for at in range(bins):
        in_branch, terms = 0, 0.0
        for position in range(classes):
            cell = unsigned(counts.cells[at] + counts.present[position])
            weight = counts.histogram[cell]
            counts.histogram[cell] = weight & mask
            in_branch += weight
            terms += term(weight, scoring.terms, method, tabled)
        spread = term(in_branch, scoring.terms, method, tabled)
        score[IMPURITY] += spread - terms
        score[SPREAD] += spread
        score[POSITIVE] += (spread == terms) * in_branch / UNIT
        score[CHOICES if in_branch >= least else TOO_SMALL] += 1


@inlined
def scan_sets(counts: Counts, scoring: Scoring, column: int, bins: int, classes: int, mask: int) -> None:
    for at in range(bins):
        value = scoring.values[scoring.first_value[column] + counts.codes[at]]
        for fuzzy_set in range(scoring.set_count[column]):
            degree = membership(value, scoring.corners[column, fuzzy_set]) / UNIT
            if degree > 0:
                for position in range(classes):
                    weight = counts.histogram[unsigned(counts.cells[at] + counts.present[position])]
                    scoring.in_set[fuzzy_set, position] += degree * weight
        for position in range(classes):
            counts.histogram[unsigned(counts.cells[at] + counts.present[position])] &= mask


@helper
def weigh_sets(scoring: Scoring, column: int, classes: int, least: int, known: int) -> None:
    score, in_sets = scoring.scores[column], 0.0
    for fuzzy_set in range(scoring.set_count[column]):
        in_branch = 0.0
        for position in range(classes):
            in_branch += scoring.in_set[fuzzy_set, position]
            score[IMPURITY] -= term_of(scoring.in_set[fuzzy_set, position], FUZZY)
        score[IMPURITY] += term_of(in_branch, FUZZY)
        in_sets += in_branch
        if in_branch > 0 and not scoring.spent[column]:
            score[CHOICES if in_branch * UNIT >= least else TOO_SMALL] += 1
    if in_sets > 0:
        # A row's memberships need not add up to 1.
        score[IMPURITY] *= known / UNIT / in_sets
