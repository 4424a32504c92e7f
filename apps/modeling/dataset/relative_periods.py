"""Periods counted from a student's own year, so that what was learned from one cohort fits the next."""

from typing import NamedTuple, Self

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from apps.core.periods import Kind, Period, Term

# A year in six steps: the entrance exam, each term's mid-term and final test, and whatever is sat once it is over.
STEPS_IN_A_YEAR = 6
_SPANS: dict[tuple[str, str], tuple[int, int]] = {
    (Term.FIRST, Kind.EXTERNAL): (0, 1),
    (Term.FIRST, Kind.MIDTERM): (1, 2),
    (Term.FIRST, Kind.FINAL): (2, 3),
    (Term.FIRST, Kind.AVERAGE): (1, 3),
    (Term.SECOND, Kind.MIDTERM): (3, 4),
    (Term.SECOND, Kind.FINAL): (4, 5),
    (Term.SECOND, Kind.EXTERNAL): (4, 5),
    (Term.SECOND, Kind.AVERAGE): (3, 5),
    (Term.YEAR, Kind.MIDTERM): (1, 4),
    (Term.YEAR, Kind.FINAL): (5, 6),
    (Term.YEAR, Kind.EXTERNAL): (5, 6),
    (Term.YEAR, Kind.AVERAGE): (1, 5),
}


class Slot(NamedTuple):
    offset: int  # years after the student's own: -1 is the year before
    term: str
    kind: str = Kind.AVERAGE.value

    def period(self, year: int) -> Period:
        return Period(year + self.offset, self.term, self.kind)

    @property
    def key(self) -> str:
        return self.period(0).key

    @classmethod
    def from_key(cls, key: str) -> Self:
        return cls(*Period.from_key(key)[:3])

    @property
    def start(self) -> int:
        return STEPS_IN_A_YEAR * self.offset + _SPANS[self.term, self.kind][0]

    @property
    def end(self) -> int:
        return STEPS_IN_A_YEAR * self.offset + _SPANS[self.term, self.kind][1]

    def follows(self, other: "Slot") -> bool:
        """Whether all that goes into these marks came after the other's. A year's average does not follow term 1."""
        return self.start >= other.end

    def may_follow(self, other: "Slot") -> bool:
        """A whole-year report mark does follow its terms where the school gives it afresh: see `self_grading`."""
        closes_its_year = (self.offset, self.term, self.kind) == (other.offset, Term.YEAR, Kind.AVERAGE)
        return self.follows(other) or (closes_its_year and other.term != Term.YEAR)

    def __str__(self) -> str:
        years = abs(self.offset)
        if self.offset < 0:
            when = ngettext("%(years)s year earlier", "%(years)s years earlier", years) % {"years": years}
        elif self.offset > 0:
            when = ngettext("%(years)s year later", "%(years)s years later", years) % {"years": years}
        else:
            when = _("the same year")
        return f"{Kind(self.kind).label} · {Term(self.term).label} · {when}"


ENTRANCE_EXAM = Slot(0, Term.FIRST.value, Kind.EXTERNAL.value)
