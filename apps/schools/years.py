"""A school year is stored as the year in which it starts, and written 2026-2027."""

from datetime import date

FIRST_MONTH = 7  # New students are admitted and placed in July.


def year_of_today() -> int:
    today = date.today()
    return today.year if today.month >= FIRST_MONTH else today.year - 1


def year_label(year: int) -> str:
    return f"{year}-{year + 1}"
