"""Operations that have a much faster form in machine code, which `intrinsics` gives."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

LANES = 8  # numbers in a vector


def lowest_bit(word: int) -> int:
    """The position of the lowest set bit."""
    return (int(word) & -int(word)).bit_length() - 1


def unsigned(index: int) -> int:
    """An index that is known not to be negative, which spares compiled code the test for counting from the end."""
    return index


def x_log_x(x: float) -> float:
    return x * math.log2(x) if x > 0 else 0.0


def add_lanes(into: np.ndarray, at: Any, source: np.ndarray, start: Any, times: float) -> None:
    """Add one vector of `source` to one of `into`. Both arrays are contiguous, and read as flat."""
    for lane in range(LANES):
        into.flat[np.int64(at) + lane] += times * source.flat[np.int64(start) + lane]


def each_row(count: int) -> Iterable[Any]:
    """Compiled, each row in turn. In Python, all of them as one slice, so that the loop's body runs in NumPy."""
    return [slice(count)]


def pick(condition: Any, chosen: Any, otherwise: Any) -> Any:
    """A choice within a loop over `each_row`."""
    return np.where(condition, chosen, otherwise)
