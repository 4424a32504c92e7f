"""Keeping the histograms equal to the report cards."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Mapping

from apps.core.periods import Period
from apps.db.bulk import in_batches, insert_rows
from apps.students.models import MarkHistogram


def sum_up(counts: Mapping[str, int]) -> tuple[int, int, float, float]:
    """A histogram's `entries`, `numbers`, `total` and `squares`."""
    numeric = [(float(mark), count) for mark, count in counts.items() if not mark[0].isalpha()]
    return (
        sum(counts.values()),
        sum(count for _, count in numeric),
        math.fsum(mark * count for mark, count in numeric),
        math.fsum(mark * mark * count for mark, count in numeric),
    )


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
            ["school_id", *Period._fields, "grade", "subject", "counts", "entries", "numbers", "total", "squares"],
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
