"""Scoring every attribute at a node, and choosing one."""

import math
from typing import NamedTuple

import numpy as np

from apps.mining.kernels import inlined
from apps.mining.kernels.bits import unsigned
from apps.mining.kernels.counting import CHUNK, Counts, list_bins, list_sorted_bins, sort_by_code
from apps.mining.kernels.rows import BYTE_VALUES, UNIT, WEIGHT_BITS, Codes, fill
from apps.mining.kernels.scans import (
    C45,
    CHOICES,
    GAIN,
    ID3,
    IMPURITY,
    POSITIVE,
    RATIO,
    ROUGH,
    SCORE_FIELDS,
    SPREAD,
    TOO_SMALL,
    USABLE,
    Scoring,
    scan_sets,
    scan_thresholds,
    scan_values,
    term,
    weigh_sets,
)
from apps.mining.trees.stored import TIE

SLACK = int(TIE * UNIT)


class Settings(NamedTuple):
    method: int
    min_leaf: int  # weights are in UNITs
    min_weight: int
    every_branch: bool  # whether each branch needs `min_leaf`, and not only two of them
    purity: float
    max_depth: int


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
                scan_sets(counts, scoring, column, bins, classes, mask)
            elif codes.nominal[column]:
                scan_values(counts, scoring, score, bins, classes, mask, least, settings.method, tabled)
            elif tabled:
                scan_thresholds(counts, scoring, score, bins, classes, mask, least, known, total, settings.method, True)
            else:
                scan_thresholds(
                    counts, scoring, score, bins, classes, mask, least, known, total, settings.method, False
                )
            if at == stop:
                break
        if sets:
            weigh_sets(scoring, column, classes, least, known)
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
    gain = term(known, terms, method, tabled) - score[IMPURITY]
    for position in range(classes):
        gain -= term(scoring.known[position], terms, method, tabled)
    if known < total and method in (ID3, ROUGH):
        # Rows with no value go down every branch, so a test is of no use where the rows that have one agree.
        most = 0
        for position in range(classes):
            most = max(most, scoring.known[position])
        usable = usable and known - most >= UNIT - SLACK
    rows = total / UNIT
    if method == C45 and not many_branches:
        # Release 8's MDL correction: a threshold pays for having been picked from so many.
        choices = int(score[CHOICES])
        gain -= terms[choices] / choices if choices < len(terms) else math.log2(choices)
        usable = gain > TIE * rows
    split_bits = term(total, terms, method, tabled) - score[SPREAD] - term(total - known, terms, method, tabled)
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
