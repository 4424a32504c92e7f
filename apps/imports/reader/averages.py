"""The official averages of the national regulations."""

from collections.abc import Sequence

from apps.imports.reader.cells import round_half_up
from apps.imports.reader.model import Mark

FEWEST_REGULAR_MARKS = 2


def average_term(regular: Sequence[Mark], midterm: Sequence[Mark], final: Sequence[Mark], fewest: int) -> float | None:
    """Mid-term marks count twice and the final three times. None unless all are there, as numbers."""
    if len(regular) < max(fewest, 1) or not midterm or not final:
        return None
    return _average([*regular, *midterm, *midterm, *final, *final, *final])


def average_year(first_term: Mark | None, second_term: Mark | None) -> float | None:
    return _average([first_term, second_term, second_term])


def _average(marks: Sequence[Mark | None]) -> float | None:
    numbers = [mark for mark in marks if isinstance(mark, float)]
    return round_half_up(sum(numbers) / len(numbers), 1) if len(numbers) == len(marks) else None
