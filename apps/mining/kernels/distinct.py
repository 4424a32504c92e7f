"""Finding a column's distinct numbers, when they are as few as marks are."""

import numpy as np

from apps.mining.kernels import kernel
from apps.mining.kernels.bits import unsigned
from apps.mining.kernels.rows import MIXER

SLOT_BITS = 16
MOST_DISTINCT = 1 << (SLOT_BITS - 3)


@kernel()
def find_distinct(words: np.ndarray, slots: np.ndarray, distinct: np.ndarray, found: np.ndarray) -> int:
    """List the distinct words from `distinct[1]` on, with each word's place there in `found`.

    `slots` is a hash table of zeros. Returns how many there are, or -1 if they do not fit.
    """
    count = 0
    for row in range(unsigned(len(words))):
        word = words[row]
        slot = unsigned(((word ^ (word >> 32)) * MIXER >> (64 - SLOT_BITS)) & ((1 << SLOT_BITS) - 1))
        while slots[slot] and distinct[slots[slot]] != word:
            slot = unsigned((np.int64(slot) + 1) & ((1 << SLOT_BITS) - 1))
        if not slots[slot]:
            count += 1
            if count == len(distinct):
                return -1
            slots[slot], distinct[count] = count, word
        found[row] = slots[slot]
    return count


@kernel()
def recode(found: np.ndarray, ranks: np.ndarray) -> None:
    """As `found[:] = ranks[found]`, for which NumPy would first widen every index."""
    for row in range(unsigned(len(found))):
        found[row] = ranks[found[row]]
