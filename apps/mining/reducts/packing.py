"""A discrete table with each row packed into 64-bit words, so that comparing or moving a row is one instruction."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from apps.mining.reducts import kernels

WORD_BITS = 64


@dataclass(frozen=True, eq=False)
class Packed:
    """Attributes are known by position. Each has a field in one word, and every word starts with the row's class."""

    words: np.ndarray  # (words, rows)
    word_of: np.ndarray  # (attributes,)
    shifts: np.ndarray  # (attributes,)
    masks: np.ndarray  # (attributes,) before shifting
    sizes: np.ndarray  # (attributes,) every code is below this
    class_count: int
    class_mask: np.uint64

    @classmethod
    def from_codes(cls, columns: Sequence[np.ndarray], classes: np.ndarray) -> Self:
        class_count = int(classes.max()) + 1
        class_bits = (class_count - 1).bit_length()
        sizes = [int(codes.max()) + 1 for codes in columns]
        word, shift, fields = 0, class_bits, []
        for size in sizes:
            bits = max(1, (size - 1).bit_length())
            if shift + bits > WORD_BITS:
                word, shift = word + 1, class_bits
            fields.append((word, shift, (1 << bits) - 1, size))
            shift += bits
        words = np.empty((word + 1, len(classes)), np.uint64)
        words[:] = classes
        for codes, (word, shift, _, _) in zip(columns, fields, strict=True):
            kernels.pack_column(words[word], codes, shift)
        word_of, shifts, masks, value_counts = np.array(fields, np.uint64).reshape(-1, 4).T.copy()
        return cls(words, word_of, shifts, masks, value_counts, class_count, np.uint64((1 << class_bits) - 1))

    @property
    def rows(self) -> int:
        return self.words.shape[1]

    @property
    def attributes(self) -> range:
        return range(len(self.shifts))

    @property
    def classes(self) -> np.ndarray:
        return (self.words[0] & self.class_mask).view(np.int64)

    def distinct(self) -> Self:
        """Each different row once, in an order that depends only on the rows' content."""
        words = self.words[:, np.lexsort(self.words)]
        new = np.append(True, (words[:, 1:] != words[:, :-1]).any(axis=0))
        return replace(self, words=np.ascontiguousarray(words[:, new]))

    def label_blocks(self, attributes: Iterable[int], *, by_class: bool = False) -> np.ndarray:
        """For each row, the first row that equals it on these attributes."""
        bits = self._bits(attributes)
        bits[0] |= self.class_mask * by_class
        return kernels.label_blocks(self.words, bits, bits, self.class_mask, 0)[0]

    def count_conflicts(self, attributes: Sequence[int]) -> int:
        blocks = np.bincount(self.label_blocks(attributes))
        cells = np.bincount(self.label_blocks(attributes, by_class=True))
        return int(blocks @ blocks - cells @ cells) // 2

    def in_positive_region(self, attributes: Iterable[int]) -> np.ndarray:
        """For each row, whether its block holds one class."""
        first, classes = self.label_blocks(attributes), self.classes
        mixed = np.zeros(self.rows, bool)
        mixed[first[classes != classes[first]]] = True
        return ~mixed[first]

    def find_conflicts(self, attributes: Iterable[int], resolved_by: Iterable[int], limit: int) -> np.ndarray:
        """Up to `limit` pairs of rows that conflict on `attributes` and differ on one of `resolved_by`."""
        on, apart = self._bits(attributes), self._bits(resolved_by)
        return kernels.label_blocks(self.words, on, apart, self.class_mask, limit)[1]

    def differences(self, pairs: np.ndarray) -> np.ndarray:
        """(pairs, attributes): where each pair of rows differs."""
        difference = self.words[:, pairs[:, 0]] ^ self.words[:, pairs[:, 1]]
        return difference.T[:, self.word_of] & (self.masks << self.shifts) != 0

    def _bits(self, attributes: Iterable[int]) -> np.ndarray:
        chosen = np.fromiter(attributes, np.intp)
        bits = np.zeros(len(self.words), np.uint64)
        np.bitwise_or.at(bits, self.word_of[chosen], self.masks[chosen] << self.shifts[chosen])
        return bits


class Partition:
    """The blocks of more than one class, under the attributes chosen so far. Pure blocks need no more work."""

    def __init__(self, packed: Packed) -> None:
        self.packed = packed
        whole = np.array([[0, packed.rows]], np.uint64)
        self.words, self.spare = np.empty_like(packed.words), np.empty_like(packed.words)
        mask = packed.class_mask
        kernels.split_blocks(packed.words, whole, self.words, packed.words[0], np.uint64(0), mask, mask)
        self.blocks = whole

    def score(self, candidates: np.ndarray, certain_classes: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """For each candidate, in ascending order: the conflicts that it would leave, and the rows it would settle."""
        packed = self.packed
        conflicts, settled = np.empty((2, len(candidates)), np.int64)
        bounds = np.searchsorted(packed.word_of[candidates], np.arange(len(self.words) + 1))
        for word, start, end in zip(self.words, bounds, bounds[1:], strict=False):
            here = candidates[start:end]
            fields = packed.shifts[here], packed.masks[here], packed.sizes[here]
            conflicts[start:end], settled[start:end] = kernels.score_fields(
                word, self.blocks, *fields, packed.class_mask, packed.class_count, certain_classes
            )
        return conflicts, settled

    def split(self, attribute: int) -> None:
        packed = self.packed
        field = self.words[packed.word_of[attribute]], packed.shifts[attribute], packed.masks[attribute]
        self.blocks = kernels.split_blocks(self.words, self.blocks, self.spare, *field, packed.class_mask)
        self.words, self.spare = self.spare, self.words
