"""Compiled loops over blocks: sets of rows that are equal on some attributes. No discernibility matrix is stored.

Rows come packed in 64-bit words (see `packing`), each with the row's class in its lowest bits. Indices are unsigned,
which spares Numba its test for a negative index.
"""

import numpy as np
from numpy import uint64

from apps.mining.kernels import helper, kernel

ONE = np.uint64(1)
SMALL_BLOCK = 20  # up to this size, comparing a block's rows two by two is quicker than counting their values
PAIR_BUFFER = 2048
SCATTER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio


@kernel(allocates=True)
def pack_column(word: np.ndarray, codes: np.ndarray, shift: int) -> None:
    for row in range(uint64(len(word))):
        word[row] |= uint64(codes[row]) << uint64(shift)


@kernel(allocates=True)
def score_fields(
    word: np.ndarray,  # (rows,) block after block
    blocks: np.ndarray,  # (blocks, 2) where each starts and ends
    shifts: np.ndarray,  # (fields,)
    masks: np.ndarray,  # (fields,) before shifting
    sizes: np.ndarray,  # (fields,) how many values each has
    class_mask: np.uint64,
    class_count: int,
    certain_classes: int,
) -> tuple[np.ndarray, np.ndarray]:
    """For each field of a word, were the blocks split by it: the conflicts left, and the rows in pure blocks.

    Only blocks of the first `certain_classes` classes count as pure; pass 0 when conflicts are all that is wanted.
    """
    fields, k = uint64(len(shifts)), uint64(class_count)
    offsets = np.zeros(len(shifts) + 1, np.uint64)
    for j in range(len(shifts)):
        offsets[j + 1] = offsets[j] + sizes[j]
    values = offsets[fields]
    cells = np.zeros(np.int64(values * k), np.uint32)  # by class, then field, then value
    totals = np.zeros(np.int64(values), np.uint32)
    by_value = np.zeros(np.int64(values), np.uint64)
    conflicts, pure = np.zeros(len(shifts), np.int64), np.zeros(len(shifts), np.int64)
    differences = np.empty(PAIR_BUFFER + SMALL_BLOCK**2, np.uint64)
    waiting = uint64(0)

    for block in range(len(blocks)):
        start, end = blocks[block, 0], blocks[block, 1]
        if end - start <= SMALL_BLOCK and certain_classes == 0:
            for first in range(start, end - ONE):
                for second in range(first + ONE, end):
                    difference = word[first] ^ word[second]
                    differences[waiting] = difference
                    waiting += uint64(difference & class_mask != 0)
        elif (end - start) * fields * uint64(8) >= values * k:
            # Two rows at a time share the cost of reading each field's layout.
            half = (end - start + ONE) >> ONE
            for row in range(start, start + half):
                left, right, twice = word[row], word[min(row + half, end - ONE)], np.uint32(row + half < end)
                left_class, right_class = (left & class_mask) * values, (right & class_mask) * values
                for j in range(fields):
                    offset, shift, mask = offsets[j], shifts[j], masks[j]
                    cells[left_class + offset + (left >> shift & mask)] += np.uint32(1)
                    cells[right_class + offset + (right >> shift & mask)] += twice
            for y in range(k):
                for value in range(values):
                    count = cells[y * values + value]
                    by_value[value] += uint64(totals[value]) * uint64(count)
                    totals[value] += count
            for y in range(uint64(certain_classes)):
                for j in range(fields):
                    for value in range(offsets[j], offsets[j + ONE]):
                        pure[j] += totals[value] * (cells[y * values + value] == totals[value])
            cells[:] = 0
            totals[:] = 0
        else:
            # Far more cells than rows: visit only the cells that the rows touch.
            for j in range(fields):
                for row in range(start, end):
                    value = offsets[j] + (word[row] >> shifts[j] & masks[j])
                    cell = (word[row] & class_mask) * values + value
                    conflicts[j] += np.int64(totals[value]) - np.int64(cells[cell])
                    totals[value] += np.uint32(1)
                    cells[cell] += np.uint32(1)
                for row in range(start, end):
                    value, y = offsets[j] + (word[row] >> shifts[j] & masks[j]), word[row] & class_mask
                    cell = y * values + value
                    pure[j] += totals[value] * ((cells[cell] == totals[value]) & (y < uint64(certain_classes)))
                    totals[value], cells[cell] = 0, 0
        if waiting >= PAIR_BUFFER or block == len(blocks) - 1:
            for j in range(fields):
                field, equal = masks[j] << shifts[j], 0
                for pair in range(waiting):
                    equal += differences[pair] & field == 0
                conflicts[j] += equal
            waiting = uint64(0)

    for j in range(fields):
        for value in range(offsets[j], offsets[j + ONE]):
            conflicts[j] += np.int64(by_value[value])
    return conflicts, pure


@kernel(allocates=True)
def split_blocks(
    words: np.ndarray,  # (words, rows)
    blocks: np.ndarray,
    into: np.ndarray,  # (words, rows)
    word: np.ndarray,  # the one of `words` that holds the field
    shift: np.uint64,
    mask: np.uint64,
    class_mask: np.uint64,
) -> np.ndarray:
    """Write each block to `into`, sorted by a field, and give the parts that hold more than one class.

    A block's rows must be grouped by class. They stay so, and a part is pure if its first and last rows agree.
    """
    size = np.int64(mask) + 1
    parts = np.empty((len(word) // 2 + 1, 2), np.uint64)
    count, cursor, seen = np.zeros(size, np.uint64), np.empty(size, np.uint64), np.empty(size + 1, np.uint64)
    kept = uint64(0)
    for block in range(len(blocks)):
        start, end = blocks[block, 0], blocks[block, 1]
        distinct = uint64(0)
        for row in range(start, end):
            value = word[row] >> shift & mask
            seen[distinct] = value
            distinct += uint64(count[value] == 0)
            count[value] += ONE
        for w in range(uint64(len(words))):
            place = start
            for i in range(distinct):
                cursor[seen[i]] = place
                place += count[seen[i]]
            for row in range(start, end):
                value = word[row] >> shift & mask
                place = cursor[value]
                cursor[value] = place + ONE
                into[w, place] = words[w, row]
        for i in range(distinct):
            end = start + count[seen[i]]
            count[seen[i]] = 0
            parts[kept, 0], parts[kept, 1] = start, end
            kept += uint64((into[0, start] ^ into[0, end - ONE]) & class_mask != 0)
            start = end
    return parts[:kept]


@kernel(allocates=True)
def label_blocks(
    words: np.ndarray,  # (words, rows)
    on: np.ndarray,  # (words,) the bits on which a block's rows are equal
    apart: np.ndarray,  # (words,)
    class_mask: np.uint64,
    limit: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's block, named by its first row, and up to `limit` conflicts whose rows differ on the bits `apart`.

    If there is such a conflict, one is found. At `limit` of them the pass ends early, with its labels unfinished.
    """
    width, rows = uint64(words.shape[0]), words.shape[1]
    bits = 2
    while 1 << bits < 2 * rows:
        bits += 1
    slots = np.zeros(1 << bits, np.uint32)  # a block's first row, plus one
    labels = np.empty(rows, np.uint32)
    unlike = np.empty(rows, np.uint32)  # by first row: a row that differs from it in class or on `apart`, not both
    pairs = np.empty((limit, 2), np.uint32)
    found = 0
    for row in range(uint64(rows)):
        key = uint64(0)
        for w in range(width):
            key = (key ^ words[w, row] & on[w]) * SCATTER
            key ^= key >> uint64(29)
        slot = key * SCATTER >> uint64(64 - bits)
        first: int | uint64 = row
        while slots[slot]:
            other: int | uint64 = uint64(slots[slot]) - ONE
            if not _differ(words, row, other, on):
                first = other
                break
            slot = slot + ONE & uint64(len(slots) - 1)
        labels[row] = first
        if first == row:
            slots[slot], unlike[row] = row + ONE, row
        elif limit:
            by_class, by_bits = (words[0, row] ^ words[0, first]) & class_mask != 0, _differ(words, row, first, apart)
            if by_class or by_bits:
                other = first if by_class and by_bits else uint64(unlike[first])
                if (words[0, row] ^ words[0, other]) & class_mask and _differ(words, row, other, apart):
                    pairs[found, 0], pairs[found, 1] = other, row
                    found += 1
                    if found == limit:
                        break
                else:
                    unlike[first] = row
    return labels, pairs[:found]


@helper
def _differ(words: np.ndarray, first: int | uint64, second: int | uint64, bits: np.ndarray) -> bool:
    difference = uint64(0)
    for w in range(uint64(len(bits))):
        difference |= (words[w, first] ^ words[w, second]) & bits[w]
    return difference != 0
