"""How a cohort's marks are spread, kept with a batch so that each student can be set against it."""

from collections.abc import Collection
from statistics import quantiles
from typing import NamedTuple

from apps.electives.models import Batch
from apps.modeling.dataset.inputs import Row
from apps.modeling.dataset.strengths import Cohort, as_number


class Spread(NamedTuple):
    mean: float
    deviation: float
    share: float  # of the students with any mark, those who have this one
    low: float  # a tenth are below
    lower_quartile: float
    median: float
    upper_quartile: float
    high: float  # a tenth are above


def measure_spreads(rows: Collection[Row]) -> dict[str, Spread]:
    cohort = Cohort.of(rows)
    spreads = {}
    for subject, mean in cohort.means.items():
        marks = [as_number(row[subject]) for row in rows if subject in row]
        twentieths = quantiles(marks, n=20, method="inclusive")
        points = (twentieths[at - 1] for at in (2, 5, 10, 15, 18))
        spreads[subject] = Spread(mean, cohort.deviations[subject], len(marks) / len(rows), *points)
    return spreads


def spreads_of(batch: Batch) -> dict[str, Spread]:
    return {subject: Spread(*values) for subject, values in batch.spreads.items()}
