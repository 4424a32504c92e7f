"""Scoring every attribute at a node, from class weights by value, and choosing one.

Entropy and conflicts have one form: the impurity of some rows is term(their weight) - Σ term(each class's weight),
with term(x) = x log x for entropy times rows, and x² / 2 for conflicts.
"""

import math
from typing import NamedTuple

import numpy as np

from apps.mining.kernels import helper, inlined
from apps.mining.kernels.bits import unsigned, x_log_x
from apps.mining.kernels.counting import CHUNK, Counts, list_bins, list_sorted_bins, sort_by_code
from apps.mining.kernels.rows import BYTE_VALUES, UNIT, WEIGHT_BITS, Codes, fill
from apps.mining.kernels.walk import membership
from apps.mining.tree import TIE

ID3, C45, ROUGH, FUZZY = range(4)
SLACK = int(TIE * UNIT)
BARRED = np.array([math.inf, 0.0])  # added to a threshold's impurity, by whether it is allowed

# The fields of an attribute's score. GAIN is in bits a row, or for ROUGH the conflicts that the test resolves.
USABLE, GAIN, RATIO, POSITIVE, LOW_CODE, HIGH_CODE = range(6)
# Those that a scan carries from one chunk of values to the next.
IMPURITY, SPREAD, CHOICES, TOO_SMALL, LAST_CODE, SCORE_FIELDS = range(6, 12)


class Settings(NamedTuple):
    method: int
    min_leaf: int  # weights are in UNITs
    min_weight: int
    every_branch: bool  # whether each branch needs `min_leaf`, and not only two of them
    purity: float
    max_depth: int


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
def term_of(rows: float, method: int) -> float:
    if method == ROUGH:
        return rows * rows / 2
    return x_log_x(rows)


@inlined
def _term(weight: int, terms: np.ndarray, method: int, tabled: bool) -> float:
    return terms[unsigned(weight >> WEIGHT_BITS)] if tabled else term_of(weight / UNIT, method)


@inlined
def score_attributes(
    codes: Codes,
    counts: Counts,
    scoring: Scoring,
    settings: Settings,
    entries: np.ndarray,
    start: int,
    end: int,
    top: int,
    whole: bool,
    keep: bool,
) -> None:
    """Fill `scores` for the node whose entries were counted. Unless `keep`, that empties the histogram."""
    total = classes = 0
    for label in range(len(counts.totals)):
        counts.present[classes] = label
        classes += counts.totals[label] > 0
        total += counts.totals[label]
    tabled = whole and total >> WEIGHT_BITS < len(scoring.terms)
    for column in range(len(codes.size)):
        score, wide = scoring.scores[column], codes.size[column] > BYTE_VALUES
        at = stop = 0
        if wide:
            at, stop = sort_by_code(codes, column, counts, entries, start, end, top)
        first_bin = counts.first_bin[column]
        known = _set_known(
            counts, scoring, classes, first_bin + (CHUNK if wide else codes.size[column]), keep and not wide
        )
        least = _least_branch(settings, known, len(counts.totals), codes.nominal[column])
        sets = scoring.set_count[column]
        _start_score(score, scoring, sets, sets > 0 or codes.nominal[column])
        mask = -1 if keep and not wide else 0
        while True:
            if wide:
                bins, at = list_sorted_bins(counts, first_bin, entries, start, at, stop)
            else:
                bins = list_bins(codes, column, counts, classes, keep)
            if sets:
                _scan_sets(counts, scoring, column, bins, classes, mask)
            elif codes.nominal[column]:
                _scan_values(counts, scoring, score, bins, classes, mask, least, settings.method, tabled)
            elif tabled:
                _scan_thresholds(
                    counts, scoring, score, bins, classes, mask, least, known, total, settings.method, True
                )
            else:
                _scan_thresholds(
                    counts, scoring, score, bins, classes, mask, least, known, total, settings.method, False
                )
            if at == stop:
                break
        if sets:
            _weigh_sets(scoring, column, classes, least, known)
        _finish_score(score, scoring, settings, sets > 0 or codes.nominal[column], classes, known, total, tabled)


@inlined
def _set_known(counts: Counts, scoring: Scoring, classes: int, missing_bin: int, keep: bool) -> int:
    known = 0
    for at in range(classes):
        label = counts.present[at]
        cell = unsigned(missing_bin * len(counts.totals) + label)
        weight = counts.totals[unsigned(label)] - counts.histogram[cell]
        scoring.known[at], scoring.passed[at] = weight, 0
        known += weight
        counts.histogram[cell] *= keep
    return known


@inlined
def _least_branch(settings: Settings, known: int, classes: int, nominal: bool) -> int:
    least = settings.min_leaf
    if settings.method == C45 and not nominal:
        # C4.5 asks each side of a threshold for a tenth of an average class, up to 25 rows.
        least = max(least, min(int(0.1 * known / classes), 25 * UNIT))
    return max(least - SLACK, 1)


@inlined
def _start_score(score: np.ndarray, scoring: Scoring, sets: int, many_branches: bool) -> None:
    for field in range(SCORE_FIELDS):
        score[field] = 0.0
    if not many_branches:
        score[IMPURITY] = math.inf
    for at in range(sets):
        fill(scoring.in_set[at], 0)


@inlined
def _scan_thresholds(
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
        impurity[at] += _term(low, terms, method, tabled) + _term(high, terms, method, tabled) + BARRED[int(allowed)]
        lowest = min(lowest, impurity[at])
        choices += allowed
    tie = TIE if method == ROUGH else TIE * total / UNIT
    if lowest < score[IMPURITY] - tie:
        best = 0
        while impurity[unsigned(best)] > lowest + tie:
            best += 1
        low, high = below[best], known - below[best]
        score[IMPURITY] = impurity[best]
        score[SPREAD] = _term(low, terms, method, tabled) + _term(high, terms, method, tabled)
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
    part = _term(below, scoring.terms, method, tabled) + _term(known - below, scoring.terms, method, tabled)
    scoring.impurity[at] = -part if first else scoring.impurity[at] - part
    scoring.below[at] = below if first else scoring.below[at] + below


@inlined
def _scan_values(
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
            terms += _term(weight, scoring.terms, method, tabled)
        spread = _term(in_branch, scoring.terms, method, tabled)
        score[IMPURITY] += spread - terms
        score[SPREAD] += spread
        score[POSITIVE] += (spread == terms) * in_branch / UNIT
        score[CHOICES if in_branch >= least else TOO_SMALL] += 1


@inlined
def _scan_sets(counts: Counts, scoring: Scoring, column: int, bins: int, classes: int, mask: int) -> None:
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
def _weigh_sets(scoring: Scoring, column: int, classes: int, least: int, known: int) -> None:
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


@inlined
def _finish_score(
    score: np.ndarray,
    scoring: Scoring,
    settings: Settings,
    many_branches: bool,
    classes: int,
    known: int,
    total: int,
    tabled: bool,
) -> None:
    method, terms = settings.method, scoring.terms
    usable = score[CHOICES] > 0
    if many_branches:
        usable = score[CHOICES] >= 2 and not (settings.every_branch and score[TOO_SMALL] > 0)
    if score[IMPURITY] == math.inf:
        return
    gain = _term(known, terms, method, tabled) - score[IMPURITY]
    for position in range(classes):
        gain -= _term(scoring.known[position], terms, method, tabled)
    rows = total / UNIT
    if method == C45 and not many_branches:
        # Release 8's MDL correction: a threshold pays for having been picked from so many.
        choices = int(score[CHOICES])
        gain -= terms[choices] / choices if choices < len(terms) else math.log2(choices)
        usable = gain > TIE * rows
    split_bits = _term(total, terms, method, tabled) - score[SPREAD] - _term(total - known, terms, method, tabled)
    score[USABLE] = usable
    score[GAIN] = gain if method == ROUGH else gain / rows
    score[RATIO] = gain / split_bits if split_bits > TIE else 0.0


@inlined
def choose_attribute(scoring: Scoring, method: int) -> int:
    """The column to test, or -1 if none will do."""
    scores, best = scoring.scores, -1
    if method == C45:
        gains, counted, best_ratio = 0.0, 0, 0.0
        for column in range(len(scores)):
            counts = scores[column, USABLE] * scoring.averaged[column]
            gains += counts * scores[column, GAIN]
            counted += int(counts)
        for column in range(len(scores) if counted else 0):
            enough = scores[column, GAIN] >= gains / counted - 1e-3
            if (scores[column, USABLE] > 0) & enough & (scores[column, RATIO] > best_ratio + TIE):
                best, best_ratio = column, scores[column, RATIO]
        return best
    for column in range(len(scores)):
        if scores[column, USABLE]:
            lead = scores[column, POSITIVE] - scores[best, POSITIVE] if method == ROUGH else 0.0
            if best < 0 or lead > TIE or (lead >= -TIE and scores[column, GAIN] > scores[best, GAIN] + TIE):
                best = column
    return best
