"""The times at which a form's answers were sent."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone, tzinfo

from apps.core.vietnamese import fold

_DAY = re.compile(r"(\d{1,4})[-/.](\d{1,2})[-/.](\d{1,4})")
_CLOCK = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d))?(?:\.\d+)? ?(am|pm|sa|ch)?")
_ZONE = re.compile(r"(?:gmt|utc)([-+]\d{1,2})")
_SERIAL = re.compile(r"[4-6]\d{4}(\.\d+)?")
_EXCEL_EPOCH = datetime(1899, 12, 30)

Times = list[datetime | None]


def read_times(texts: Sequence[str], zone: tzinfo, now: datetime) -> list[Times]:
    """The readings of a column that make sense of the most cells: one, or two if 03/07 could be either date.

    The likelier comes first: a form's answers arrive within weeks of each other.
    """
    readings = [[_read_time(fold(text), zone, month_first) for text in texts] for month_first in (False, True)]

    def doubts(times: Times) -> tuple[int, int]:
        return times.count(None), sum(time > now + timedelta(days=1) for time in times if time)

    def span(times: Times) -> timedelta:
        known = [time for time in times if time] or [now]
        return max(known) - min(known)

    fewest = min(map(doubts, readings))
    return sorted((times for times in readings if doubts(times) == fewest), key=span)


def _read_time(text: str, zone: tzinfo, month_first: bool) -> datetime | None:
    if _SERIAL.fullmatch(text):
        return (_EXCEL_EPOCH + timedelta(days=float(text))).replace(tzinfo=zone)
    if not (date := _DAY.search(text)):
        return None
    day, month, year = map(int, date.groups())
    if len(date[1]) == 4:
        day, year = year, day
    elif month_first:
        day, month = month, day
    hour = minute = second = 0
    if clock := _CLOCK.search(text):
        hour, minute, second = (int(part or 0) for part in clock.groups()[:3])
        if clock[4]:
            hour = hour % 12 + 12 * (clock[4] in ("pm", "ch"))
    try:
        if offset := _ZONE.search(text):
            zone = timezone(timedelta(hours=int(offset[1])))
        time = datetime(year + 2000 * (year < 100), month, day, hour, minute, second, tzinfo=zone)
    except ValueError:
        return None
    return time if 2000 <= time.year < 2200 else None
