"""When a mark was given, and what kind of mark it is. A school year is stored as the year in which it starts."""

from collections.abc import Container
from enum import StrEnum
from typing import NamedTuple, Self

from apps.core.language import gettext

LONGEST_EXAM_NAME = 60


class Term(StrEnum):
    # These values sort in the order of time.
    FIRST = "1"
    SECOND = "2"
    YEAR = "year"

    @property
    def label(self) -> str:
        return {Term.FIRST: gettext("Term 1"), Term.SECOND: gettext("Term 2"), Term.YEAR: gettext("Whole year")}[self]


class Kind(StrEnum):
    AVERAGE = "average"
    MIDTERM = "midterm"
    FINAL = "final"
    EXTERNAL = "external"

    @property
    def label(self) -> str:
        return {
            Kind.AVERAGE: gettext("Report average"),
            Kind.MIDTERM: gettext("Mid-term test"),
            Kind.FINAL: gettext("Final test"),
            Kind.EXTERNAL: gettext("Outside exam"),
        }[self]


class Period(NamedTuple):
    """What a report card is for. Neither kinds nor named exams ever overwrite or pool with each other."""

    year: int
    term: str
    kind: str = Kind.AVERAGE.value
    exam: str = ""  # an outside exam's name, since a term can have several; blank for the other kinds

    @property
    def key(self) -> str:
        return f"{self.year}:{self.term}:{self.kind_key}"

    @property
    def kind_key(self) -> str:
        return f"{self.kind}:{self.exam}" if self.exam else self.kind

    @classmethod
    def from_key(cls, key: str) -> Self:
        year, term, kind, exam = [*key.split(":", 3), ""][:4]
        exam = exam[:LONGEST_EXAM_NAME] if kind == Kind.EXTERNAL else ""
        return cls(int(year), Term(term).value, Kind(kind).value, exam)

    @property
    def kind_label(self) -> str:
        return self.exam or Kind(self.kind).label

    def is_entrance_exam(self, admission_years: Container[int]) -> bool:
        """For students admitted in one of these years, whose entrance marks are the unnamed outside exam of term 1.

        The period alone cannot tell, since version 0.1 named no exam.
        """
        return self.year in admission_years and self[1:] == (Term.FIRST, Kind.EXTERNAL, "")

    def label(self, admission_years: Container[int]) -> str:
        if self.is_entrance_exam(admission_years):
            return f"{gettext('Entrance exam')} {year_label(self.year)}"
        return str(self)

    def __str__(self) -> str:
        when = f"{Term(self.term).label} {year_label(self.year)}"
        return when if self.kind == Kind.AVERAGE else f"{when} · {self.kind_label}"


def year_label(year: int) -> str:
    return f"{year}-{year + 1}"
