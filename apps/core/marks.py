"""A mark: what it can be, and how it is read, rounded, averaged and shown."""

import re
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache

from apps.core.language import gettext, pgettext
from apps.core.vietnamese import fold

# A number, or one of WORD_MARKS. A blank is no mark at all, and differs from both "exempt" and 0.
Mark = float | str

TOP_MARK = 10
PASS_MARK = 5
DECIMALS = 2  # exam marks go in quarters
# Where the five official bands meet. A mark equal to a cut is in the band above it.
OFFICIAL_CUTS = (3.5, 5.0, 6.5, 8.0)
BAND_EDGES = (0, *OFFICIAL_CUTS, TOP_MARK)
# The bands' names, from the lowest. Older files give one in place of a number.
LEVELS = ("Kém", "Y", "TB", "K", "G")
WORD_MARKS = frozenset({"pass", "fail", "exempt", *LEVELS})

_EXACT_PLACES = 9  # what follows is a float's noise: 2.675 is stored as 2.67499…
_LARGEST_WITH_DECIMALS = 1e16
_SPELLINGS = {
    "pass": "d, dat, pass, passed",
    "fail": "cd, chua dat, kd, khong dat, fail, failed",
    "exempt": "m, mien, mg, mien giam, mien hoc, mien thi, exempt, exempted",
    **dict(zip(LEVELS, ("kem", "y, yeu", "tb, trung binh", "k, kha", "g, gioi"), strict=True)),
}
_WORD_MARK_OF = {spelling: mark for mark, spellings in _SPELLINGS.items() for spelling in spellings.split(", ")}
_NUMBER = re.compile(r"'?[-+]?(\d{1,20}([.,]\d*)?|[.,]\d+)(E[-+]\d\d)?", re.ASCII)


@lru_cache(maxsize=4096, typed=True)
def read_number(cell: str | float | None) -> float | None:
    """With either decimal separator."""
    if not isinstance(cell, str):
        return cell
    text = cell.strip()
    return float(text.lstrip("'").replace(",", ".")) if _NUMBER.fullmatch(text) else None


def read_word_mark(text: str) -> str | None:
    return _WORD_MARK_OF.get(fold(text))


@lru_cache(maxsize=4096)
def round_half_up(number: float | Decimal, places: int = DECIMALS) -> float:
    """As schools round, which Python's `round` does not."""
    if places >= _EXACT_PLACES or not abs(float(number)) < _LARGEST_WITH_DECIMALS:
        return round(float(number), places)
    return float(Decimal(f"{number:.{_EXACT_PLACES}f}").quantize(Decimal(10) ** -places, ROUND_HALF_UP))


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


def show_mark(mark: Mark | None) -> str:
    """In the reader's language, with no more decimals than it needs."""
    match mark:
        case None:
            return gettext("no mark")
        case "pass":
            return pgettext("mark", "Pass")
        case "fail":
            return pgettext("mark", "Fail")
        case "exempt":
            return pgettext("mark", "Exempt")
        case str():
            return mark
    return show_number(round_half_up(mark))


def show_number(number: float) -> str:
    """Unrounded, as a spreadsheet in the reader's language shows it."""
    return f"{number:.15g}".replace(".", pgettext("decimal separator", "."))


def show_band(first: int, last: int | None = None) -> str:
    """An official band, or a run of them, by its marks: "5–<6.5"."""
    stop = (first if last is None else last) + 1
    return f"{show_mark(BAND_EDGES[first])}–{'' if stop == len(LEVELS) else '<'}{show_mark(BAND_EDGES[stop])}"
