"""Which school year it is today."""

from datetime import date

FIRST_MONTH = 7  # New students are admitted and placed in July.


def year_of_today() -> int:
    today = date.today()
    return today.year if today.month >= FIRST_MONTH else today.year - 1
