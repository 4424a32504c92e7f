"""What an early warning asks, and the ranking that answers it. It names no student."""

from bisect import bisect_left

import msgspec

from apps.core.documents import Document
from apps.mining.outlook import Outlook
from apps.modeling.dataset.inputs import TreeInputs
from apps.modeling.dataset.recipes import LabelKind, Labels
from apps.modeling.dataset.relative_periods import Slot
from apps.students.classes.groups import Group


class Catches(msgspec.Struct, frozen=True):
    """Of the earlier students, a list of `listed` would have held so many of those who failed."""

    listed: int
    failures: int
    by_chance: int
    by_latest_mark: int

    @property
    def share(self) -> float:
        return self.by_chance / self.failures

    @property
    def latest_mark_share(self) -> float:
        return self.by_latest_mark / self.failures

    @property
    def passed(self) -> int:
        return self.listed - self.by_chance


class Ranking(msgspec.Struct, frozen=True):
    """The outlook that gives each student's chance of failing, and its test on students whom it had not seen."""

    outlook: Outlook
    terms: tuple[Slot, ...]  # those that it reads, the oldest first
    tested: int
    # Where each student who failed stood, from 0: in order of chance, and in order of latest mark.
    places: tuple[int, ...]
    latest_mark_places: tuple[int, ...]

    def catches(self, share: float | None = None) -> Catches:
        """For a list of this share of the students, or else of as many as failed."""
        listed = len(self.places) if share is None else round(min(share, 1) * self.tested)
        found = (bisect_left(places, listed) for places in (self.places, self.latest_mark_places))
        return Catches(listed, len(self.places), *found)


class WarningQuestion(Document, tag="warning", kw_only=True):
    year: int  # in which the grade was first watched
    grade: int
    learned_years: tuple[int, ...]
    subject: str
    pass_mark: float
    later: Slot
    inputs: TreeInputs  # of the tree, whose rules explain the list
    ranking: Ranking | None = None  # None in a warning of the first release, which is ranked by its tree
    list_size: int | None = None  # None for as many as usually fail

    @property
    def labels(self) -> Labels:
        return Labels(LabelKind.PASS_MARK.value, self.later, (self.subject,), self.pass_mark)

    @property
    def learned_from(self) -> list[Group]:
        return [Group(year, self.grade) for year in self.learned_years]
