"""What a row of a file says of a student, and what the school has on record, in one shape."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from django.db.models import QuerySet

from apps.core.vietnamese import fold, name_order
from apps.students.models import Admission, Enrolment, FormerIdentity, Student

NUMBERED = "HS {}"  # học sinh: the name of a student whose file gave none
MOST_LOOKED_UP = 500  # For more people, reading the whole school is as quick.


class Entrance(NamedTuple):
    """A place on an admission list."""

    candidate_number: str = ""
    former_school: str = ""
    total: float | None = None


@dataclass(slots=True, eq=False, kw_only=True)
class Identity:
    """A blank means "not said"."""

    name: str = ""
    code: str = ""
    id_hash: str = ""
    birth_date: str | None = None  # ISO
    gender: str = ""
    classes: dict[int, str] = field(default_factory=dict)  # by year; a grade alone, such as "9", if no class is known
    entrances: dict[int, Entrance] = field(default_factory=dict)  # by year
    search_name: str = ""
    name_key: str = ""  # equal for names that differ only in case, or in which vowel carries the tone

    def __post_init__(self) -> None:
        if self.name and not self.name_key:
            self.set_name(self.name)

    def set_name(self, name: str) -> None:
        self.name, self.search_name, self.name_key = name, fold(name), name_order(name)

    @property
    def codes(self) -> list[str]:
        return [code for code in (code_key(self.code), self.id_hash) if code]

    @property
    def is_named(self) -> bool:
        return bool(self.name) and self.name != NUMBERED.format(self.code)


@dataclass(slots=True, eq=False, kw_only=True)
class Mention(Identity):
    """Someone in a file."""

    key: str  # what an answer about them is stored under
    # Two mentions on one list are two students. Leave it empty where a student may well appear twice.
    lists: frozenset[Hashable] = frozenset()


@dataclass(slots=True, eq=False, kw_only=True)
class KnownStudent(Identity):
    """A student of the school or, with no id, one whom the file adds."""

    id: int | None
    ref: str  # stands for them in an answer
    aptitude: str = ""
    left_on: str | None = None
    merged: tuple[Identity, ...] = ()  # the records that were merged into this one

    @classmethod
    def from_mention(cls, mention: Mention) -> Self:
        return cls(
            id=None,
            ref=f"row-{mention.key}",
            name=mention.name,
            search_name=mention.search_name,
            name_key=mention.name_key,
            code=mention.code,
            id_hash=mention.id_hash,
            birth_date=mention.birth_date,
            gender=mention.gender,
            classes=dict(mention.classes),
            entrances=dict(mention.entrances),
        )


def code_key(code: str) -> str:
    """Excel drops a code's leading zeros."""
    return code.lstrip("0").casefold() or code


def load_roster_for(mentions: Collection[Mention], refs: Collection[str]) -> list[KnownStudent]:
    """All who share a name, a code, a class or an admission list with a mention, and those whom answers refer to."""
    if len(mentions) > MOST_LOOKED_UP:
        return load_roster()
    names, codes = {each.search_name for each in mentions}, {code for each in mentions for code in each.codes}
    ids = [
        pk
        for pk, name, code, id_hash in Student.objects.order_by().values_list("pk", "search_name", "code", "id_hash")
        if name in names or code_key(code) in codes or id_hash in codes or str(pk) in refs
    ]
    classmates = Enrolment.objects.filter(
        year__in={year for each in mentions for year in each.classes},
        school_class__name__in={name for each in mentions for name in each.classes.values()},
    )
    admitted = Admission.objects.filter(admission_list__year__in={year for each in mentions for year in each.entrances})
    others = (rows.values_list("student", flat=True) for rows in (classmates, admitted, FormerIdentity.objects.all()))
    wanted = set(ids).union(*others)
    return load_roster(Student.objects.filter(pk__in=wanted) if len(wanted) <= MOST_LOOKED_UP else None)


def load_roster(among: QuerySet[Student] | None = None) -> list[KnownStudent]:
    """The school's students, leavers too, or some of them. In the order in which they were added."""
    students = (Student.objects.all() if among is None else among).order_by("pk")
    columns = ("full_name", "search_name", "name_order", "code", "id_hash", "birth_date", "gender", "aptitude")
    roster = {
        pk: KnownStudent(
            id=pk,
            ref=str(pk),
            name=name,
            search_name=search_name,
            name_key=name_key,
            code=code,
            id_hash=id_hash,
            birth_date=born and str(born),
            gender=gender,
            aptitude=aptitude,
            left_on=left_on and str(left_on),
        )
        for pk, left_on, name, search_name, name_key, code, id_hash, born, gender, aptitude in students.values_list(
            "pk", "left_on", *columns
        )
    }
    only = {} if among is None else {"student__in": among.values("pk")}
    for pk, year, name in Enrolment.objects.filter(**only).values_list("student", "year", "school_class__name"):
        if pk in roster:  # Unless the student was added since the query above.
            roster[pk].classes[year] = name
    admissions = Admission.objects.filter(**only).values_list("student", "admission_list__year", *Entrance._fields)
    for pk, year, *entrance in admissions:
        if pk in roster:
            roster[pk].entrances[year] = Entrance(*entrance)
    merged = FormerIdentity.objects.filter(**only).values_list("student", "full_name", "code", "id_hash")
    for pk, name, code, id_hash in merged:
        if pk in roster:
            roster[pk].merged += (Identity(name=name, code=code, id_hash=id_hash),)
    return list(roster.values())
