"""Counting advice and decisions."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from django.db.models import Count, QuerySet

from apps.electives.models import Decision, Recommendation, on_electives


@dataclass
class AdviceTally:
    """Numbers of students. One who takes several electives counts under each of them."""

    students: int = 0
    doubtful: int = 0  # they need a closer look, and count under no elective
    accepted: int = 0
    overridden: int = 0
    recommended_for: Counter[str] = field(default_factory=Counter)
    accepted_for: Counter[str] = field(default_factory=Counter)  # recommended, and kept by the decision
    overridden_from: Counter[str] = field(default_factory=Counter)  # recommended, and taken away by an override
    overridden_to: Counter[str] = field(default_factory=Counter)  # not recommended, and given by an override

    @property
    def waiting(self) -> int:
        return self.students - self.accepted - self.overridden

    def add(self, advised: list[str], doubt: str, decision: str, chosen: list[str], count: int) -> None:
        self.students += count
        self.doubtful += count * bool(doubt)
        self.accepted += count * (decision == Decision.ACCEPTED)
        self.overridden += count * (decision == Decision.OVERRIDDEN)
        recommended = [] if doubt else advised
        for elective in recommended:
            self.recommended_for[elective] += count
            if elective in chosen:
                self.accepted_for[elective] += count
            elif decision == Decision.OVERRIDDEN:
                self.overridden_from[elective] += count
        if decision == Decision.OVERRIDDEN:
            self.overridden_to.update({elective: count for elective in chosen if elective not in recommended})


def tally_by_school(recommendations: QuerySet[Recommendation]) -> defaultdict[int, AdviceTally]:
    """By school id, in one grouped query. Pass-mark forecasts and students who withdrew consent are left out."""
    tallies: defaultdict[int, AdviceTally] = defaultdict(AdviceTally)
    rows = on_electives(recommendations).order_by().values_list("school", "advised", "doubt", "decision", "chosen")
    for school_id, *alike in rows.annotate(Count("pk")):
        tallies[school_id].add(*alike)
    return tallies
