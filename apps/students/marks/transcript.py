"""One student's marks of one kind, laid out by subject and period, with where each came from."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.utils.translation import gettext as _

from apps.core.marks import Mark, show_mark
from apps.core.periods import Period, Term, year_label
from apps.students.models import ReportCard, Revision, Student, Subject


class SourcedMark(NamedTuple):
    mark: Mark
    source: int  # the number of its revision in the transcript's list of sources

    @property
    def text(self) -> str:
        return show_mark(self.mark)


@dataclass(frozen=True)
class Transcript:
    periods: list[Period]
    rows: list[tuple[Subject, list[SourcedMark | None]]]
    sources: list[Revision]
    admission_years: Container[int]

    @property
    def headings(self) -> list[tuple[Period, str, str]]:
        return [(each, year_label(each.year), self._name(each)) for each in self.periods]

    def _name(self, period: Period) -> str:
        if period.is_entrance_exam(self.admission_years):
            return _("Entrance exam")
        return period.exam or Term(period.term).label


def visible_cards(student: Student, subjects: Sequence[Subject]) -> list[ReportCard]:
    """Those with a mark in one of these subjects, oldest first."""
    keys = {subject.key for subject in subjects}
    return sorted((card for card in student.cards.all() if keys & card.marks.keys()), key=lambda card: card.period)


def lay_out(cards: Sequence[ReportCard], subjects: Sequence[Subject], admission_years: Container[int]) -> Transcript:
    marked = [subject for subject in subjects if any(subject.key in card.marks for card in cards)]
    ids = {card.sources[subject.key] for card in cards for subject in marked if subject.key in card.marks}
    sources = list(Revision.objects.filter(pk__in=ids).select_related("author").order_by("pk"))
    numbers = {revision.pk: number for number, revision in enumerate(sources, start=1)}

    def cell(card: ReportCard, key: str) -> SourcedMark | None:
        return SourcedMark(card.marks[key], numbers[card.sources[key]]) if key in card.marks else None

    rows = [(subject, [cell(card, subject.key) for card in cards]) for subject in marked]
    return Transcript([card.period for card in cards], rows, sources, admission_years)
