"""Class weights by value at a node. A narrow column's come from a histogram, and a wide one's from sorting."""

from typing import NamedTuple

import numpy as np

from apps.mining.kernels import helper, inlined
from apps.mining.kernels.bits import lowest_bit, unsigned
from apps.mining.kernels.rows import Codes, class_of, fill, row_of, weight_of

CHUNK = 256  # a wide column's values pass through this many bins at a time; the bin after them is for missing
WORDS = 4  # of 64 bits, to mark which of a narrow column's codes occur
RADIX_BITS = 8
PLACE_BITS = 32
INSERTION_SORT = 40


class Counts(NamedTuple):
    histogram: np.ndarray  # (bins * classes,)
    first_bin: np.ndarray  # (columns,) all wide columns share the last bins
    first_cell: np.ndarray  # (narrow columns,) the same, as a position in `histogram`
    seen: np.ndarray  # (narrow columns * WORDS,)
    totals: np.ndarray  # (classes,) at the node
    present: np.ndarray  # (classes,) first those that have weight there
    cells: np.ndarray  # (CHUNK,) the listed values' positions in `histogram`
    codes: np.ndarray  # (CHUNK,) and their codes
    buckets: np.ndarray  # (2^RADIX_BITS,)


@helper
def count_many(by_row: np.ndarray, counts: Counts, entries: np.ndarray, start: int, end: int, sign: int) -> None:
    """Add entries to the histogram, or take them out."""
    histogram, first_cell, classes = counts.histogram, counts.first_cell, len(counts.totals)
    for at in range(start, end):
        entry = entries[unsigned(at)]
        row, label, weight = by_row[row_of(entry)], class_of(entry), sign * weight_of(entry)
        for slot in range(len(first_cell)):
            histogram[unsigned(first_cell[slot] + int(row[slot]) * classes + label)] += weight


@inlined
def count_few(by_row: np.ndarray, counts: Counts, entries: np.ndarray, start: int, end: int) -> None:
    """Add entries to the histogram and mark their bins, so that the many empty ones need not be looked at."""
    histogram, first_cell, classes = counts.histogram, counts.first_cell, len(counts.totals)
    for at in range(start, end):
        entry = entries[unsigned(at)]
        row, label, weight = by_row[row_of(entry)], class_of(entry), weight_of(entry)
        for slot in range(len(first_cell)):
            code = int(row[slot])
            histogram[unsigned(first_cell[slot] + code * classes + label)] += weight
            counts.seen[unsigned(slot * WORDS + (code >> 6))] |= np.int64(1) << (code & 63)


@inlined
def list_bins(codes: Codes, column: int, counts: Counts, classes: int, counted_many: bool) -> int:
    """List the values of a narrow column that occur, ascending. Returns how many there are."""
    slot, size, stride, bins = codes.slot[column], codes.size[column], len(counts.totals), 0
    first_cell = counts.first_cell[slot]
    if counted_many:
        for code in range(size):
            weight = 0
            for position in range(classes):
                weight |= counts.histogram[unsigned(first_cell + code * stride + counts.present[position])]
            counts.cells[unsigned(bins)], counts.codes[unsigned(bins)] = first_cell + code * stride, code
            bins += weight > 0
        return bins
    for part in range((size >> 6) + 1):
        word, counts.seen[unsigned(slot * WORDS + part)] = counts.seen[unsigned(slot * WORDS + part)], 0
        while word:
            code = part * 64 + lowest_bit(word)
            word &= word - 1
            counts.cells[unsigned(bins)], counts.codes[unsigned(bins)] = first_cell + code * stride, code
            bins += code < size
    return bins


@helper
def sort_by_code(
    codes: Codes, column: int, counts: Counts, entries: np.ndarray, start: int, end: int, top: int
) -> tuple[int, int]:
    """Sort keys of a wide column's code and an entry's place, in the free space, and return their range.

    Entries with no value get no key: they are counted in the bin for missing.
    """
    column_codes, missing, stop = codes.wide[codes.slot[column]], codes.size[column], top
    missing_cell = (counts.first_bin[column] + CHUNK) * len(counts.totals)
    for at in range(start, end):
        entry = entries[unsigned(at)]
        code = np.int64(column_codes[row_of(entry)])
        if code == missing:
            counts.histogram[missing_cell + class_of(entry)] += weight_of(entry)
        else:
            entries[unsigned(stop)] = code << PLACE_BITS | (at - start)
            stop += 1
    keys = stop - top
    if keys <= INSERTION_SORT:
        for at in range(top + 1, stop):
            key, place = entries[unsigned(at)], at
            while place > top and entries[unsigned(place - 1)] > key:
                entries[unsigned(place)] = entries[unsigned(place - 1)]
                place -= 1
            entries[unsigned(place)] = key
        return top, stop
    source, target, shift = top, stop, PLACE_BITS
    while missing >> (shift - PLACE_BITS):
        _sort_by_digit(entries[source : source + keys], entries[target : target + keys], shift, counts.buckets)
        source, target, shift = target, source, shift + RADIX_BITS
    return source, source + keys


@inlined
def _sort_by_digit(source: np.ndarray, target: np.ndarray, shift: int, buckets: np.ndarray) -> None:
    fill(buckets, 0)
    for at in range(len(source)):
        buckets[(source[at] >> shift) & ((1 << RADIX_BITS) - 1)] += 1
    before = 0
    for digit in range(len(buckets)):
        buckets[digit], before = before, before + buckets[digit]
    for at in range(len(source)):
        digit = (source[at] >> shift) & ((1 << RADIX_BITS) - 1)
        target[unsigned(buckets[digit])] = source[at]
        buckets[digit] += 1


@helper
def list_sorted_bins(
    counts: Counts, first_bin: int, entries: np.ndarray, start: int, at: int, stop: int
) -> tuple[int, int]:
    """Count and list the next chunk of values from sorted keys. Returns how many, and the first key left."""
    bins, last = 0, -1
    while at < stop:
        key = entries[unsigned(at)]
        code, entry = key >> PLACE_BITS, entries[unsigned(start + (key & ((1 << PLACE_BITS) - 1)))]
        if bins == CHUNK and code != last:
            break
        bins += code != last
        cell = (first_bin + bins - 1) * len(counts.totals)
        counts.cells[unsigned(bins - 1)], counts.codes[unsigned(bins - 1)] = cell, code
        counts.histogram[unsigned(cell + class_of(entry))] += weight_of(entry)
        last, at = code, at + 1
    return bins, at
