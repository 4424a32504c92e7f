"""When a mark was given, and what kind of mark it is."""

from typing import NamedTuple, Self

from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.schools.years import year_label


class Term(models.TextChoices):
    # These values sort in the order of time.
    FIRST = "1", _("Term 1")
    SECOND = "2", _("Term 2")
    YEAR = "year", _("Whole year")


class Kind(models.TextChoices):
    AVERAGE = "average", _("Report average")
    MIDTERM = "midterm", _("Mid-term test")
    FINAL = "final", _("Final test")
    EXTERNAL = "external", _("Outside exam")


class Period(NamedTuple):
    """What a report card is for. Kinds never overwrite or pool with each other."""

    year: int
    term: str
    kind: str = Kind.AVERAGE.value

    @property
    def key(self) -> str:
        return f"{self.year}:{self.term}:{self.kind}"

    @classmethod
    def from_key(cls, key: str) -> Self:
        year, term, kind = key.split(":")
        return cls(int(year), Term(term).value, Kind(kind).value)

    def __str__(self) -> str:
        when = f"{Term(self.term).label} {year_label(self.year)}"
        return when if self.kind == Kind.AVERAGE else f"{when} · {Kind(self.kind).label}"
