"""Operations that have a much faster form in machine code, which `intrinsics` gives."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

LANES = 8  # numbers in a vector


def lowest_bit(word: int) -> int:
    """The position of the lowest set bit."""
    return (int(word) & -int(word)).bit_length() - 1


def unsigned(index: Any) -> int:
    """An index that is known not to be negative, which spares compiled code the test for counting from the end."""
    return index


def x_log_x(x: float) -> float:
    return x * math.log2(x) if x > 0 else 0.0


def add_lanes(into: np.ndarray, at: Any, source: np.ndarray, start: Any, times: Any) -> None:
    """Add one vector of `source` to one of `into`. Both arrays are contiguous, and read as flat."""
    for lane in range(LANES):
        if addend := source.flat[np.int64(start) + lane]:
            into.reshape(-1)[np.int64(at) + lane] += times * addend


def each_row(count: int) -> Iterable[Any]:
    """Compiled, each row in turn. In Python, all of them as one slice, so that the loop's body runs in NumPy."""
    return [slice(count)]


def pick(condition: Any, chosen: Any, otherwise: Any) -> Any:
    """A choice within a loop over `each_row`."""
    return np.where(condition, chosen, otherwise)


def append_if_weighty(rows: np.ndarray, weights: np.ndarray, count: int, row: Any, weight: Any) -> int:
    """Within a loop over `each_row`, list the row after the first `count` unless it weighs nothing. Gives the count."""
    kept = np.flatnonzero(weight > 0)
    rows[: len(kept)], weights[: len(kept)] = row[kept], weight[kept]
    return len(kept)
