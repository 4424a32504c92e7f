"""Which marks a comparison reads."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Q

from apps.comparison.marks.small_groups import FEWEST
from apps.core.periods import Period

Key = tuple[int, int, str]  # school, year, subject


@dataclass(frozen=True)
class Slice:
    """One grade's marks of one period, in a department's schools or in some of them."""

    department_id: int
    period: Period
    grade: int
    subjects: Collection[str]
    school_ids: Collection[int] | None = None
    all_years: Collection[int] = ()  # in place of the period's own year

    @property
    def years(self) -> Collection[int]:
        return self.all_years or [self.period.year]

    @property
    def schools(self) -> Q:
        own = Q(school__department=self.department_id)
        return own if self.school_ids is None else own & Q(school__in=self.school_ids)

    def rows(self) -> Q:
        """Its histograms that are large enough to show."""
        return self.schools & Q(
            year__in=self.years,
            term=self.period.term,
            kind=self.period.kind,
            exam=self.period.exam,
            grade=self.grade,
            subject__in=self.subjects,
            numbers__gte=FEWEST,
        )
