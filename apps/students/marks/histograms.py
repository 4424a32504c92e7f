"""Keeping the histograms equal to the report cards."""

import json
import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from apps.core.marks import LEVELS, OFFICIAL_CUTS, TOP_MARK, Mark
from apps.core.periods import Period
from apps.db.bulk import in_batches, insert_rows
from apps.students.models import MarkHistogram

FiledMarks = tuple[Period, int, Mapping[str, Mark]]  # a report card's period, grade and marks
COLUMNS = (
    "school_id",
    *Period._fields,
    "grade",
    "subject",
    "counts",
    "entries",
    "numbers",
    "total",
    "squares",
    "bands",
)


def sum_up(counts: Mapping[str, int]) -> tuple[int, int, float, float, str]:
    """A histogram's `entries`, `numbers`, `total`, `squares` and `bands`."""
    numeric = [(float(mark), count) for mark, count in counts.items() if not mark[0].isalpha()]
    return (
        sum(counts.values()),
        sum(count for _, count in numeric),
        math.fsum(mark * count for mark, count in numeric),
        math.fsum(mark * mark * count for mark, count in numeric),
        json.dumps(count_bands(counts)),
    )


def count_bands(counts: Mapping[str, int], top_mark: float = TOP_MARK) -> list[int]:
    """How many students are in each official band, from the lowest."""
    bands = [0] * len(LEVELS)
    for mark, students in counts.items():
        if not mark[0].isalpha():
            bands[bisect_right(OFFICIAL_CUTS, round(float(mark) * TOP_MARK / top_mark, 9))] += students
    return bands


def change_histograms(school_id: int, removed: Iterable[FiledMarks], added: Iterable[FiledMarks]) -> None:
    changes: defaultdict[tuple[Period, int, str], Counter[str]] = defaultdict(Counter)
    for sign, cards in ((-1, removed), (1, added)):
        tallies: defaultdict[tuple[Period, int], Counter[tuple[str, Mark]]] = defaultdict(Counter)
        for period, grade, marks in cards:
            tallies[period, grade].update(marks.items())
        for place, tally in tallies.items():
            for (subject, mark), count in tally.items():
                changes[*place, subject][mark if isinstance(mark, str) else repr(float(mark))] += sign * count
    changed = {key: counts for key, counts in changes.items() if any(counts.values())}
    replaced = []
    for histogram in MarkHistogram.objects.filter(school=school_id, year__in={key[0].year for key in changed}):
        if counts := changed.get((histogram.period, histogram.grade, histogram.subject)):
            counts.update(histogram.counts)
            replaced.append(histogram.pk)
    for ids in in_batches(replaced):
        MarkHistogram.objects.filter(pk__in=ids).delete()
    rows = [
        (school_id, *period, grade, subject, json.dumps(+counts), *sum_up(+counts))
        for (period, grade, subject), counts in changed.items()
        if +counts
    ]
    insert_rows(MarkHistogram, COLUMNS, rows)
