"""What speaks for and against two descriptions being of one student."""

from enum import StrEnum, auto
from typing import NamedTuple

from apps.core.vietnamese import is_same_name
from apps.students.classes.names import grade_in, is_whole_grade
from apps.students.identity.people import Identity, KnownStudent, code_key


class Fact(StrEnum):
    NAME = auto()
    CODE = auto()  # the school's code, or the national ID
    BIRTH_DATE = auto()
    CLASS = auto()
    CANDIDATE_NUMBER = auto()
    GENDER = auto()


class Evidence(NamedTuple):
    agrees: set[Fact]
    differs: set[Fact]
    slips: set[Fact]  # nearly the same: a name with other accents, a date with day and month exchanged

    @property
    def is_proof(self) -> bool:
        """Something identifies the student, and nothing contradicts it."""
        # Students change class, so a code with its name outweighs that.
        forgiven = {Fact.CLASS} if self.agrees >= {Fact.CODE, Fact.NAME} else set()
        identifies = self.agrees & {Fact.CODE, Fact.CANDIDATE_NUMBER} or (
            Fact.NAME in self.agrees and len(self.agrees) > 1
        )
        return bool(identifies) and not self.slips and self.differs <= forgiven

    @property
    def is_plausible(self) -> bool:
        """Enough agrees, and little enough differs, that a person should look."""
        return Fact.CODE in self.agrees or (len(self.agrees | self.slips) > 1 and len(self.differs) < 2)


def weigh_evidence(mention: Identity, student: KnownStudent) -> Evidence:
    agrees, differs, slips = evidence = Evidence(set(), set(), set())
    records = (student, *student.merged)

    if mention.is_named:
        if any(is_same_name(record.name, mention.name) for record in records):
            agrees.add(Fact.NAME)
        elif any(record.search_name == mention.search_name for record in records):
            slips.add(Fact.NAME)
        elif student.is_named:
            differs.add(Fact.NAME)

    for given, own in ((code_key(mention.code), student.code), (mention.id_hash, student.id_hash)):
        if given and any(given in record.codes for record in records):
            agrees.add(Fact.CODE)
        elif given and own:
            differs.add(Fact.CODE)

    if mention.birth_date and student.birth_date:
        if mention.birth_date == student.birth_date:
            agrees.add(Fact.BIRTH_DATE)
        else:
            is_exchanged = exchange_day_and_month(mention.birth_date) == student.birth_date
            (slips if is_exchanged else differs).add(Fact.BIRTH_DATE)

    for year in mention.classes.keys() & student.classes.keys():
        given, own = mention.classes[year], student.classes[year]
        if given == own:
            agrees.add(Fact.CLASS)
        elif not (is_whole_grade(given) or is_whole_grade(own)) or grade_in(given) != grade_in(own):
            differs.add(Fact.CLASS)

    for year in mention.entrances.keys() & student.entrances.keys():
        given, own = mention.entrances[year].candidate_number, student.entrances[year].candidate_number
        if given and own:
            (agrees if code_key(given) == code_key(own) else differs).add(Fact.CANDIDATE_NUMBER)
        elif given == own:
            agrees.add(Fact.CLASS)  # The list stands in for a class.

    # A gender is often left at its default, so it counts only where nothing firmer agrees.
    if len({mention.gender, student.gender} - {""}) > 1 and agrees.isdisjoint({Fact.CODE, Fact.BIRTH_DATE}):
        differs.add(Fact.GENDER)
    return evidence


def exchange_day_and_month(date: str) -> str:
    """Of an ISO date, as Excel does when it is set to another country."""
    year, month, day = date.split("-")
    return f"{year}-{day}-{month}"


def either_way(date: str) -> str:
    """Equal for a date and its exchanged form."""
    return min(date, exchange_day_and_month(date))


def could_progress(one: Identity, other: Identity) -> bool:
    """Whether their grades in different years fit one student, who may have repeated a year."""
    return all(
        min(0, year - other_year) <= grade - other_grade <= max(0, year - other_year)
        and abs((year - grade) - (other_year - other_grade)) <= 1
        for year, name in one.classes.items()
        if (grade := grade_in(name))
        for other_year, other_name in other.classes.items()
        if (other_grade := grade_in(other_name))
    )
