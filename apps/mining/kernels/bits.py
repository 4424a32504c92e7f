"""Operations that are one instruction when compiled; `intrinsics` gives their machine forms."""


def lowest_bit(word: int) -> int:
    """The position of the lowest set bit."""
    return (int(word) & -int(word)).bit_length() - 1


def unsigned(index: int) -> int:
    """An index that is known not to be negative, which spares compiled code the test for counting from the end."""
    return index
