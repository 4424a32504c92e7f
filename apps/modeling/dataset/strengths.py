"""Relative strengths: where a student stands higher in the cohort than they usually do. This predicts nothing."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import fsum, sqrt
from typing import Self

from apps.core.marks import LEVELS, Mark

# Among fewer students, a standing is mostly chance.
LEAST_COHORT = 5


def as_number(mark: Mark) -> float:
    """A level counts as its rank."""
    return float(LEVELS.index(mark)) if isinstance(mark, str) else mark


@dataclass(frozen=True)
class Cohort:
    """Each subject's mean and standard deviation among those who take it. One that tells no one apart is left out."""

    means: dict[str, float]
    deviations: dict[str, float]

    @classmethod
    def of(cls, rows: Iterable[Mapping[str, Mark]], least: int = LEAST_COHORT) -> Self:
        marks: defaultdict[str, list[float]] = defaultdict(list)
        for row in rows:
            for subject, mark in row.items():
                marks[subject].append(as_number(mark))
        varied = {subject: given for subject, given in marks.items() if len(given) >= least and min(given) < max(given)}
        means = {subject: fsum(given) / len(given) for subject, given in varied.items()}
        return cls(
            means,
            {
                subject: sqrt(fsum((mark - means[subject]) ** 2 for mark in given) / len(given))
                for subject, given in varied.items()
            },
        )

    def standings(self, row: Mapping[str, Mark]) -> dict[str, float]:
        """How many standard deviations each mark lies above the cohort's mean."""
        return {
            subject: (as_number(mark) - self.means[subject]) / self.deviations[subject]
            for subject, mark in row.items()
            if subject in self.means
        }

    def strengths(self, row: Mapping[str, Mark]) -> dict[str, float]:
        """Each standing less the student's mean standing, strongest first. A subject not taken has no entry."""
        standings = self.standings(row)
        if len(standings) < 2:
            return {}
        usual = fsum(standings.values()) / len(standings)
        return {subject: standings[subject] - usual for subject in sorted(standings, key=lambda key: -standings[key])}
