"""Operations that have a much faster form in machine code, which `intrinsics` gives."""

import math

import numpy as np


def lowest_bit(word: int) -> int:
    """The position of the lowest set bit."""
    return (int(word) & -int(word)).bit_length() - 1


def unsigned(index: int) -> int:
    """An index that is known not to be negative, which spares compiled code the test for counting from the end."""
    return index


def prefetch(array: np.ndarray, index: int) -> None:
    """Start fetching `array[index]` from memory, because it will be needed soon."""


def x_log_x(x: float) -> float:
    return x * math.log2(x) if x > 0 else 0.0
