"""Keeping the histograms equal to the report cards."""

import json
import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping

from apps.core.marks import LEVELS, OFFICIAL_CUTS, TOP_MARK
from apps.core.periods import Period
from apps.db.bulk import in_batches, insert_rows
from apps.students.models import MarkHistogram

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


class HistogramChanges:
    """Cards taken away and added, to be applied to one school's histograms in one go."""

    def __init__(self) -> None:
        self._removed: defaultdict[tuple[Period, int], Counter[tuple[str, float | str]]] = defaultdict(Counter)
        self._added: defaultdict[tuple[Period, int], Counter[tuple[str, float | str]]] = defaultdict(Counter)

    def remove(self, period: Period, grade: int, marks: Mapping[str, float | str]) -> None:
        self._removed[period, grade].update(marks.items())

    def add(self, period: Period, grade: int, marks: Mapping[str, float | str]) -> None:
        self._added[period, grade].update(marks.items())

    def apply(self, school_id: int) -> None:
        differences = self._differences()
        years = {period.year for period, _, _ in differences}
        replaced = []
        for histogram in MarkHistogram.objects.filter(school=school_id, year__in=years):
            if counts := differences.get((histogram.period, histogram.grade, histogram.subject)):
                counts.update(histogram.counts)
                replaced.append(histogram.pk)
        for ids in in_batches(replaced):
            MarkHistogram.objects.filter(pk__in=ids).delete()
        insert_rows(
            MarkHistogram,
            COLUMNS,
            [
                (school_id, *period, grade, subject, json.dumps(+counts), *sum_up(+counts))
                for (period, grade, subject), counts in differences.items()
                if +counts
            ],
        )

    def _differences(self) -> dict[tuple[Period, int, str], Counter[str]]:
        differences: defaultdict[tuple[Period, int, str], Counter[str]] = defaultdict(Counter)
        for period, grade in self._added.keys() | self._removed.keys():
            change = self._added[period, grade].copy()
            change.subtract(self._removed[period, grade])
            for (subject, mark), count in change.items():
                if count:
                    differences[period, grade, subject][mark if isinstance(mark, str) else repr(float(mark))] += count
        return dict(differences)
