"""The training rows at a node, and how they are handed to its children.

A node's rows are a range of `entries`. An entry packs a row's number, class and weight into one integer. Weights are
whole multiples of 1 / UNIT, so their sums are exact and no result depends on the order of the rows.
"""

from typing import NamedTuple

import numpy as np

from apps.mining.kernels import helper, inlined
from apps.mining.kernels.bits import unsigned

WEIGHT_BITS = 28
UNIT = 1 << WEIGHT_BITS
CLASS_SHIFT = WEIGHT_BITS + 1
ROW_SHIFT = CLASS_SHIFT + 8
WEIGHT_MASK = (1 << CLASS_SHIFT) - 1
MAX_CLASSES = 256
MAX_ROWS = 1 << (63 - ROW_SHIFT)
BYTE_VALUES = 255  # a column with more is "wide": its codes do not fit a byte

# The fields of a node while it grows. A threshold lies between the codes LOW and HIGH.
COLUMN, LOW, HIGH, FIRST_CHILD, CHILD_COUNT, BRANCH, PARENT, NODE_FIELDS = range(8)
# The fields of a task. The node has the entries from START to END, and SHARE / 2^52 of those from GAP_START to GAP_END,
# whose value was missing. Entries from TOP on are free.
NODE, START, END, GAP_START, GAP_END, SHARE, TOP, DEPTH = range(8)
# An entry that is too light to share draws a lot, by the siblings' SEED, and comes here if that is within these bounds.
SEED, FIRST_LOT, END_LOT, TASK_FIELDS = range(8, 12)
SHARE_UNIT = float(1 << 52)
LOTS = 1 << 20
MIXER = 0x2545F4914F6CDD1D  # a product with it depends on every bit of the other factor


class Codes(NamedTuple):
    """The table's attributes, laid out for the kernels."""

    by_row: np.ndarray  # (rows, narrow columns) uint8, so that one fetch brings a whole row
    wide: np.ndarray  # (wide columns, rows) uint32
    slot: np.ndarray  # (columns,) position among the narrow or the wide
    size: np.ndarray  # (columns,) the number of values, which is also the code for missing
    nominal: np.ndarray  # (columns,)
    gappy: np.ndarray  # (columns,) whether any value is missing
    least_shared: int  # a lighter entry with no value goes whole down one branch, drawn by the branches' shares


@inlined
def row_of(entry: int) -> int:
    return unsigned(entry >> ROW_SHIFT)


@inlined
def class_of(entry: int) -> int:
    return (entry >> CLASS_SHIFT) & (MAX_CLASSES - 1)


@inlined
def weight_of(entry: int) -> int:
    return entry & WEIGHT_MASK


@inlined
def scaled(entry: int, share: float) -> int:
    return (entry & ~WEIGHT_MASK) | int(weight_of(entry) * share + 0.5)


@inlined
def code_of(codes: Codes, column: int, entry: int) -> int:
    if codes.size[column] > BYTE_VALUES:
        return int(codes.wide[codes.slot[column], row_of(entry)])
    return int(codes.by_row[row_of(entry), codes.slot[column]])


@inlined
def count_classes(entries: np.ndarray, start: int, end: int, sign: int, totals: np.ndarray) -> bool:
    """Add the entries' weights to `totals`, or take them away. Returns whether all are whole rows."""
    fractions = 0
    for at in range(start, end):
        entry = entries[unsigned(at)]
        totals[class_of(entry)] += sign * weight_of(entry)
        fractions |= entry
    return fractions & (UNIT - 1) == 0


@inlined
def fill(array: np.ndarray, value: int) -> None:
    for at in range(len(array)):
        array[at] = value


@inlined
def total_weight(entries: np.ndarray, start: int, end: int) -> int:
    total = 0
    for at in range(start, end):
        total += weight_of(entries[unsigned(at)])
    return total


@inlined
def move_low_first(
    codes: Codes, column: int, last_low: int, entries: np.ndarray, start: int, end: int, top: int
) -> int:
    """Put first the entries whose code is at most `last_low`, keeping their order. Returns where the rest begin."""
    if codes.size[column] > BYTE_VALUES:
        return _partition(codes.wide[codes.slot[column]], last_low, entries, start, end, top)
    return _partition(codes.by_row[:, codes.slot[column]], last_low, entries, start, end, top)


@inlined
def _partition(column: np.ndarray, last_low: int, entries: np.ndarray, start: int, end: int, top: int) -> int:
    low, high = start, top
    for at in range(start, end):
        # Writing to both sides costs less than a branch that cannot be predicted.
        entry = entries[unsigned(at)]
        entries[unsigned(low)] = entries[unsigned(high)] = entry
        goes_low = int(column[row_of(entry)] <= last_low)
        low += goes_low
        high += 1 - goes_low
    for at in range(high - top):
        entries[unsigned(low + at)] = entries[unsigned(top + at)]
    return low


@inlined
def set_missing_aside(codes: Codes, column: int, entries: np.ndarray, start: int, end: int, top: int) -> int:
    """Put last the entries with no value in this column. Returns where they begin."""
    return (
        move_low_first(codes, column, codes.size[column] - 1, entries, start, end, top) if codes.gappy[column] else end
    )


@helper
def _group_by_value(
    codes: Codes, column: int, entries: np.ndarray, start: int, end: int, top: int, bounds: np.ndarray
) -> None:
    size = codes.size[column]
    fill(bounds[: size + 2], 0)
    for at in range(start, end):
        entries[top + at - start] = entries[at]
        bounds[code_of(codes, column, entries[at]) + 2] += 1
    bounds[0] = bounds[1] = start
    for code in range(size):
        bounds[code + 2] += bounds[code + 1]
    for at in range(top, top + end - start):
        after = code_of(codes, column, entries[at]) + 1
        entries[bounds[after]] = entries[at]
        bounds[after] += 1


@inlined
def divide(
    codes: Codes, column: int, last_low: int, entries: np.ndarray, start: int, end: int, top: int, bounds: np.ndarray
) -> int:
    """Order the entries by branch, with the missing last. Returns the number of branches, whose edges are `bounds`."""
    known_end = set_missing_aside(codes, column, entries, start, end, top)
    if codes.nominal[column]:
        _group_by_value(codes, column, entries, start, known_end, top, bounds)
        return codes.size[column]
    bounds[0], bounds[2] = start, known_end
    bounds[1] = move_low_first(codes, column, last_low, entries, start, known_end, top)
    return 2


@inlined
def set_task(task: np.ndarray, node: int, start: int, end: int, top: int, depth: int) -> None:
    task[NODE], task[START], task[END], task[TOP], task[DEPTH] = node, start, end, top, depth
    task[GAP_START] = task[GAP_END] = 0


@inlined
def share_gaps(entries: np.ndarray, tasks: np.ndarray, first: int, last: int, gap_start: int, gap_end: int) -> None:
    """Give these sibling tasks the entries with a missing value, each in proportion to its other entries' weight."""
    if gap_start < gap_end:
        for at in range(first, last):
            tasks[at, SHARE] = total_weight(entries, tasks[at, START], tasks[at, END])
        share_by_weight(tasks, first, last, gap_start, gap_end)


@helper
def share_by_weight(tasks: np.ndarray, first: int, last: int, gap_start: int, gap_end: int) -> None:
    """The same, where each task's SHARE holds its weight so far."""
    known, given = 0, 0.0
    for at in range(first, last):
        known += tasks[at, SHARE]
    for at in range(first, last):
        share = tasks[at, SHARE] / known if known else 1 / (last - first)
        tasks[at, GAP_START], tasks[at, GAP_END] = gap_start, gap_end if share else gap_start
        tasks[at, SHARE], tasks[at, SEED] = int(share * SHARE_UNIT), known
        tasks[at, FIRST_LOT] = int(given * LOTS + 0.5)
        given += share
        tasks[at, END_LOT] = int(given * LOTS + 0.5)


@inlined
def room_needed(task: np.ndarray) -> int:
    """How long `entries` must be to gather this task's entries and then divide or sort them."""
    return task[TOP] + 3 * (task[END] - task[START] + task[GAP_END] - task[GAP_START]) + 1


@inlined
def gather(codes: Codes, entries: np.ndarray, task: np.ndarray) -> tuple[int, int, int]:
    """The task's entries as one range, copied only if it has a share of gaps, and where free space then begins."""
    start, end, top = task[START], task[END], task[TOP]
    if task[GAP_START] == task[GAP_END]:
        return start, end, top
    for at in range(end - start):
        entries[unsigned(top + at)] = entries[unsigned(start + at)]
    end = append_gaps(codes, entries, task, top + end - start)
    return top, end, end


@inlined
def append_gaps(codes: Codes, entries: np.ndarray, task: np.ndarray, end: int) -> int:
    """Write the task's share of the entries with no value from `end` on. Returns the new end."""
    share, seed, first_lot, end_lot = task[SHARE] / SHARE_UNIT, task[SEED], task[FIRST_LOT], task[END_LOT]
    for at in range(task[GAP_START], task[GAP_END]):
        entry = entries[unsigned(at)]
        if weight_of(entry) >= codes.least_shared:
            entry = scaled(entry, share)
            comes = weight_of(entry) > 0
        else:
            lot = _draw_lot(entry, seed)
            comes = (first_lot <= lot) & (lot < end_lot)
        entries[unsigned(end)] = entry
        end += comes
    return end


@inlined
def _draw_lot(entry: int, seed: int) -> int:
    mixed = ((entry >> ROW_SHIFT) + seed) * MIXER
    return ((mixed ^ (mixed >> 32)) * MIXER >> 40) & (LOTS - 1)
