"""Marks and dates in single cells."""

import datetime
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeVar

from apps.core.marks import DECIMALS, TOP_MARK, Mark, read_number, read_word_mark, round_half_up
from apps.core.messages import Message
from apps.sheets import Cell, cell_text

T = TypeVar("T")

USUAL_SCALES = (10, 20, 100, 300, 1000)
_NO_MARK = re.compile(r"[-–—_.…]*|n/?a|nan|null|none|v|v[ắa]ng( thi)?|absent|(tuy[ểe]n th[ẳa]ng)", re.IGNORECASE)
_BETWEEN_MARKS = re.compile(r"[,;|]? |[;|]")
_DATE = re.compile(r"'?(\d{1,4}) ?[-/.] ?(\d{1,2}) ?[-/.] ?(\d{1,4})(?:[ T]\d.*)?", re.ASCII)
_LOOSE_DATE = re.compile(r"\D*(\d\d?)\D+(\d\d?)\D+(\d{4})", re.ASCII)  # ngày 13 tháng 4 năm 2011
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_EXCEL_EPOCH = datetime.date(1899, 12, 30)


def convert(cells: Sequence[Cell], read: Callable[[Cell], T]) -> list[T]:
    """Like `map`, but reads each distinct value once. A column of marks has about a hundred."""
    return list(map({cell: read(cell) for cell in set(cells)}.__getitem__, cells))


@lru_cache(maxsize=4096)
def read_mark(cell: Cell, scale: float, places: int = DECIMALS) -> Mark | Message | None:
    """The mark, None for a blank, or what is wrong with the cell."""
    number = read_number(cell)
    if number is None:
        text = cell_text(cell)
        if (bare := re.sub(rf"(?<=\d) ?(đ|điểm|/ ?{scale:g})$", "", text)) != text and read_number(bare) is not None:
            return read_mark(bare, scale, places)
        if _NO_MARK.fullmatch(text):
            return None
        return read_word_mark(text) or Message("“{text}” is not a mark.", text=text[:40])
    if 0 <= number <= scale + 1e-9:
        return round_half_up(number, places)
    shown = cell if isinstance(cell, float) and cell % 1 else cell_text(cell)  # A page gives a float its own separator.
    return Message("{text} is outside the scale of 0 to {scale}.", text=shown, scale=f"{scale:g}")


def read_marks(cell: Cell, scale: float) -> tuple[Mark, ...] | Message | None:
    """A cell of regular marks may hold several: "7 8,5 9"."""
    whole = read_mark(cell, scale)
    if not isinstance(whole, Message):
        return None if whole is None else (whole,)
    pieces = [read_mark(piece, scale) for piece in _BETWEEN_MARKS.split(cell_text(cell))]
    if any(isinstance(piece, Message) for piece in pieces):
        return whole
    return tuple(piece for piece in pieces if isinstance(piece, float | str))


def has_numbers(text: str) -> bool:
    """Whether it is one number or several, on any scale."""
    pieces = list(filter(None, _BETWEEN_MARKS.split(text)))
    return bool(pieces) and None not in map(read_number, pieces)


def resembles_marks(cell: Cell) -> bool:
    """Even if they cannot be read, as 8,9,10 cannot."""
    if (number := read_number(cell)) is not None:
        return 0 <= number <= 100
    return bool(re.fullmatch(r"\d\d?([ ,;.+-]+\d\d?)*\D{0,5}", cell_text(cell)))


def suggest_scale(cells: Sequence[Cell], scale: float) -> int | None:
    """A wider scale, if a quarter of the marks are too high: too many to be slips of the hand."""
    sample = cells[:: len(cells) // 1000 + 1]
    numbers = sorted(number for number in convert(sample, read_number) if number is not None)
    if len(numbers) < 8 or numbers[len(numbers) * 3 // 4 - 1] <= scale:
        return None
    return next((usual for usual in USUAL_SCALES if usual >= numbers[len(numbers) * 99 // 100]), None)


def is_error(cell: Cell) -> bool:
    """Whether it is what a formula shows when it fails."""
    return isinstance(cell, str) and cell.startswith("#") and cell.endswith(("!", "?", "N/A"))


def is_mark(cell: Cell) -> bool:
    """On any scale."""
    return read_number(cell) is not None or isinstance(read_mark(cell, TOP_MARK), float | str)


def is_plausible_mark(cell: Cell) -> bool:
    """As a fee or a telephone number is not."""
    return is_mark(cell) and (read_number(cell) or 0) <= USUAL_SCALES[-1]


def were_dates_exchanged(cells: Sequence[Cell]) -> bool:
    """Whether Excel, set to the other order, took the day for the month wherever it could and left the rest as text."""
    dates = [found for text in map(cell_text, set(cells)) if (found := _DATE.fullmatch(text))]
    true_days = [int(date[3]) for date in dates if len(date[1]) == 4]
    typed = [max(int(date[1]), int(date[2])) for date in dates if len(date[1]) < 3]
    if not typed or 10 * sum(day > 12 for day in true_days) >= len(true_days):
        return False
    # By chance, eight birthdays all fall before the 13th once in 1,700 times.
    return (max if len(true_days) >= 8 else min)(typed) > 12


def read_dates(cells: Sequence[Cell]) -> list[str | Message | None]:
    """ISO dates. The day comes first unless the column shows that the month does."""
    texts = set(map(cell_text, set(cells)))
    # Five digits are Excel's count of days, unless they stand among dates written as 130412.
    lengths = Counter(len(text) for text in texts if text.isdigit())
    width = 6 if lengths[6] >= lengths[5] else 0
    dates = [found for text in texts if (found := _DATE.fullmatch(text)) and len(found[1]) < 3]
    month_first = any(int(date[2]) > 12 for date in dates) and all(int(date[1]) <= 12 for date in dates)
    exchanged = were_dates_exchanged(cells)
    return convert(cells, lambda cell: _read_date(_part_digits(cell_text(cell), width), month_first, exchanged))


def join_date(cells: Sequence[Cell]) -> str:
    """One date from a day, a month and a year, or from columns for boys and for girls."""
    texts = [text for cell in cells if (text := cell_text(cell))]
    return (
        "/".join(texts)
        if texts and len(texts[0]) < 6 and not re.fullmatch("[0-9]{5}", texts[0])
        else "".join(texts[:1])
    )


def _part_digits(text: str, width: int) -> str:
    if not text.isdigit():
        return text
    digits = text.zfill(8 if len(text) == 7 else width if len(text) == 5 else 0)
    found = re.fullmatch(r"(\d\d)(\d\d)((?:19|20)?\d\d)", digits) or re.fullmatch(r"(20\d\d)(\d\d)(\d\d)", digits)
    return "/".join(found.groups()) if found else text


@lru_cache(maxsize=4096)
def _read_date(text: str, month_first: bool, exchanged: bool) -> str | Message | None:
    if re.fullmatch(r"|(19|20)\d\d", text):
        return None
    if re.fullmatch("[2-5][0-9]{4}", text):
        return str(_EXCEL_EPOCH + datetime.timedelta(int(text)))
    unreadable = Message("“{text}” is not a date, so this birth date is left out.", text=text[:40])
    if month := next((number for number, name in enumerate(_MONTHS, start=1) if name in text.lower()), None):
        text, month_first = f"/{month}/".join(re.findall("[0-9]+", text)), False
    if not (found := _DATE.fullmatch(text) or _LOOSE_DATE.fullmatch(text)):
        return unreadable
    day, month, year = map(int, found.groups())
    if len(found[1]) == 4:
        day, year = year, day
        if exchanged and day <= 12:
            day, month = month, day
    elif month_first:
        day, month = month, day
    if year < 100:
        year += 2000 if year < 70 else 1900
    try:
        return str(datetime.date(year, month, day)) if 1900 <= year < 2100 else unreadable
    except ValueError:
        return unreadable
