"""Stored runs, summed up for comparing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import Count
from django.utils.translation import gettext as _

from apps.rounds.models import Allocation, Outcome, Placement
from apps.rounds.roster import Roster
from apps.rounds.seating.solvers.cut_offs import Refusal

RANKS_SHOWN = 3


class StudentShare(NamedTuple):
    label: str
    students: int
    share: float
    start: float  # the sum of the shares before it, for drawing them end to end


@dataclass
class RunSummary:
    run: Allocation
    outcomes: dict[int, Outcome] = field(default_factory=dict)  # by option id
    counts: Counter[int | str] = field(default_factory=Counter)
    passed_over: int = 0

    @property
    def shares(self) -> list[StudentShare]:
        labels = [_("First wish"), _("Second wish"), _("Third wish"), _("Later wish or pinned"), _("No seat yet")]
        counts = [self.counts[key] for key in (*range(1, RANKS_SHOWN + 1), "other", "unplaced")]
        total = sum(counts) or 1
        return [
            StudentShare(labels[at], count, count / total, sum(counts[:at]) / total) for at, count in enumerate(counts)
        ]

    @property
    def classes(self) -> int:
        return sum(outcome.classes for outcome in self.outcomes.values())


def summarise(runs: Sequence[Allocation]) -> list[RunSummary]:
    summaries = {run.pk: RunSummary(run) for run in runs}
    for outcome in Outcome.objects.filter(allocation__in=runs).select_related("option"):
        summaries[outcome.allocation_id].outcomes[outcome.option_id] = outcome
    tallies = Placement.objects.filter(allocation__in=runs).values_list(
        "allocation", "rank", "is_pinned", "is_passed_over"
    )
    for run_id, rank, is_pinned, is_passed_over, count in tallies.annotate(Count("pk")):
        summary = summaries[run_id]
        summary.counts[rank if rank and rank <= RANKS_SHOWN else "other" if rank or is_pinned else "unplaced"] += count
        summary.passed_over += count * is_passed_over
    return list(summaries.values())


def too_small(summary: RunSummary) -> Iterator[tuple[Outcome, int, int]]:
    """The options with a class too many, each with the students that it needs and the classes that it can fill."""
    roster = Roster(summary.run.round)
    sizes = Counter(member.section_id for member in roster.classmates)
    for outcome in summary.outcomes.values():
        least = outcome.option.least_size
        # An earlier intake's students stay in their classes, so however many they are, they fill no new one.
        formed = [
            max(sizes[section.pk], least)
            for section in roster.sections.values()
            if section.option_id == outcome.option_id and section.school_class_id
        ]
        fillable = len(formed) + max(outcome.filled - sum(formed), 0) // least
        if fillable < outcome.classes:
            yield outcome, sum(formed) + (outcome.classes - len(formed)) * least, fillable


def lost_to_lower_scores(placement: Placement) -> list[tuple[str, float | None]]:
    """The wishes in which a student was passed over, each with the lowest score that got in."""
    return [
        (name, cut_off)
        for name, refusal, cut_off, _option_id in placement.refusals
        if refusal in (Refusal.OTHERS, Refusal.LEAST_SIZE) and (cut_off is None or cut_off < (placement.score or 0))
    ]
