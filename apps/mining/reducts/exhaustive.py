"""The core, all reducts and a smallest one.

A reduct is a minimal set that meets the difference of every pair of rows that must be told apart. There are too many
pairs to list, so the search (MMCS, Murakami and Uno 2014) starts with none. It checks each candidate against the table
in one pass, and learns new differences from those that fail (as in HPIValid, Birnick and others 2020). Subsets are
always tried before their supersets, so learning late loses no reduct.

Sets of attributes, and sets of differences, are Python integers used as bit sets.
"""

from collections.abc import Iterator

import numpy as np

from apps.mining.reducts.greedy import keep_pairs
from apps.mining.reducts.packing import Packed

# Effort is counted, not timed, so that a list is cut short at the same place on every machine. This is some seconds.
MAX_EFFORT = 1_000_000_000
EFFORT_PER_NODE, EFFORT_PER_DIFFERENCE = 1000, 40  # where reading one word of the table is 1
CONFLICTS_PER_CHECK = 64
DIFFERENCES_PER_CHECK = 8


def find_core(packed: Packed) -> list[int]:
    # The core lies within any reduct, so on a wide table most attributes need no check.
    return sorted(
        attribute
        for attribute in keep_pairs(packed).kept
        if len(packed.find_conflicts((other for other in packed.attributes if other != attribute), [attribute], 1))
    )


def find_all(packed: Packed, limit: int) -> tuple[list[list[int]], bool]:
    """The reducts, shortest first, and whether these are all."""
    search, found = _Search(packed), []
    for reduct in search.run():
        found.append(reduct)
        if len(found) > limit:
            break
    complete = len(found) <= limit and not search.exhausted
    # The search reaches short reducts no sooner than long ones, so a list that is cut short gets the greedy one too.
    if not complete and (quick := sorted(keep_pairs(packed).kept)) not in found:
        found.append(quick)
    return sorted(found, key=lambda reduct: (len(reduct), reduct))[:limit], complete


def find_smallest(packed: Packed) -> tuple[list[int], bool]:
    """The shortest reduct found, and whether none is shorter."""
    smallest, search = keep_pairs(packed).kept, _Search(packed)
    search.longest = len(smallest) - 1
    for smallest in search.run():
        search.longest = len(smallest) - 1
    return smallest, not search.exhausted


class _Search:
    def __init__(self, packed: Packed) -> None:
        self.packed = packed.distinct()
        self.longest = len(packed.attributes)
        self.effort = 0
        self.differences: list[int] = []
        self.met_by = [0] * len(packed.attributes)  # for each attribute, the differences that hold it

    @property
    def exhausted(self) -> bool:
        return self.effort > MAX_EFFORT

    def run(self) -> Iterator[list[int]]:
        # A stack of generators, since a reduct may be longer than Python's recursion limit.
        stack = [self._branch([], [], 0, (1 << len(self.met_by)) - 1)] if self.longest >= 0 else []
        while stack and not self.exhausted:
            step = next(stack[-1], None)
            if step is None:
                stack.pop()
            elif isinstance(step, list):
                yield step
            else:
                stack.append(self._branch(*step))

    def _branch(
        self, chosen: list[int], own: list[int], met: int, allowed: int
    ) -> Iterator[list[int] | tuple[list[int], list[int], int, int]]:
        """Yield `chosen` if it is a reduct, else the arguments for each way to extend it with an `allowed` attribute.

        `met` is the differences that `chosen` meets, and `own` those that each of its attributes alone meets.
        Differences learned further down miss all of `chosen`, so both stay true.
        """
        self.effort += EFFORT_PER_NODE
        if met.bit_count() == len(self.differences) and not self._learn_differences(chosen):
            yield sorted(chosen)
            return
        if len(chosen) >= self.longest:
            return
        unmet = _members(~met & (1 << len(self.differences)) - 1)
        self.effort += EFFORT_PER_DIFFERENCE * len(unmet)
        options = min((self.differences[index] & allowed for index in unmet), key=int.bit_count)
        allowed &= ~options
        for attribute in _members(options):
            meets = self.met_by[attribute]
            still_own = [differences & ~meets for differences in own]
            self.effort += EFFORT_PER_DIFFERENCE * len(own)
            if all(still_own) and len(chosen) < self.longest:
                yield [*chosen, attribute], [*still_own, meets & ~met], met | meets, allowed
            allowed |= 1 << attribute

    def _learn_differences(self, chosen: list[int]) -> bool:
        """Check `chosen` against the table. If it fails, learn the narrowest differences that it misses."""
        pairs = self.packed.find_conflicts(chosen, self.packed.attributes, CONFLICTS_PER_CHECK)
        rows_read = int(pairs[-1, 1]) if len(pairs) == CONFLICTS_PER_CHECK else self.packed.rows
        self.effort += 10 * EFFORT_PER_NODE + (self.packed.rows // 16 + rows_read) * len(self.packed.words)
        if not len(pairs):
            return False
        rows = np.packbits(self.packed.differences(pairs), axis=1, bitorder="little")
        learned: list[int] = []
        for difference in sorted((int.from_bytes(row, "little") for row in map(bytes, rows)), key=int.bit_count):
            if len(learned) < DIFFERENCES_PER_CHECK and all(narrower & ~difference for narrower in learned):
                learned.append(difference)
                self.effort += EFFORT_PER_DIFFERENCE * difference.bit_count()
                for attribute in _members(difference):
                    self.met_by[attribute] |= 1 << len(self.differences)
                self.differences.append(difference)
        return True


def _members(bits: int) -> list[int]:
    members = []
    while bits:
        lowest = bits & -bits
        members.append(lowest.bit_length() - 1)
        bits ^= lowest
    return members
