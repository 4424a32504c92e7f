"""A round's wishes and class lists as tables for Excel."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from apps.rounds.models import Section
from apps.rounds.publishing.classes import class_lists, with_classmates
from apps.rounds.roster import Member, Roster
from apps.rounds.wishes.check_codes import CheckCode
from apps.students.models import Student
from apps.ui.downloads import Table


class Export(StrEnum):
    WISHES = "wishes"
    CLASSES = "classes"  # a sheet for each
    CLASSES_ON_ONE_SHEET = "one_sheet"


class ClassListRow(NamedTuple):
    roster: Roster
    section: Section
    member: Member
    number: int

    def listed(self, subjects: Sequence[str]) -> str:
        return ", ".join(self.roster.names[subject] for subject in subjects)

    @property
    def wish_number(self) -> int | None:
        wishes = self.member.wishes
        return wishes.index(self.section.option_id) + 1 if self.section.option_id in wishes else None


class ExportColumn(NamedTuple):
    heading: StrOrPromise
    value: Callable[[ClassListRow], Any]


def _birth_date(member: Member) -> str:
    """As text, which Excel cannot turn month first."""
    return f"{member.birth_date:%d/%m/%Y}" if member.birth_date else ""


def _gender(member: Member) -> str:
    return str(Student.Gender(member.gender).label) if member.gender else ""


COLUMNS = {
    "number": ExportColumn(_("No."), lambda line: line.number),
    "class": ExportColumn(_("Class"), lambda line: str(line.section)),
    "code": ExportColumn(_("Student code"), lambda line: line.member.code),
    "full_name": ExportColumn(_("Full name"), lambda line: line.member.full_name),
    "birth_date": ExportColumn(_("Date of birth"), lambda line: _birth_date(line.member)),
    "gender": ExportColumn(_("Gender"), lambda line: _gender(line.member)),
    "option": ExportColumn(_("Option"), lambda line: line.section.option.name),
    "subjects": ExportColumn(_("Electives"), lambda line: line.listed(line.section.option.subjects)),
    "clusters": ExportColumn(_("Topic clusters"), lambda line: line.listed(line.section.option.clusters)),
    "family_name": ExportColumn(_("Family and middle names"), lambda line: line.member.full_name.rpartition(" ")[0]),
    "given_name": ExportColumn(_("Given name"), lambda line: line.member.full_name.rpartition(" ")[2]),
    "candidate_number": ExportColumn(
        _("Candidate number"), lambda line: line.roster.admitted(line.member).candidate_number
    ),
    "former_school": ExportColumn(_("Former school"), lambda line: line.roster.admitted(line.member).former_school),
    "former_class": ExportColumn(
        _("Class when choosing"), lambda line: line.roster.class_names.get(line.member.student_id)
    ),
    "score": ExportColumn(_("Priority score"), lambda line: line.roster.score(line.member)),
    "wish": ExportColumn(_("Wish number"), lambda line: line.wish_number),
}
USUAL_COLUMNS = list(COLUMNS)[:8]


def write_export(roster: Roster, export: str) -> list[Table]:
    if export == Export.WISHES:
        return [_wish_table(roster)]
    return _class_tables(roster, export == Export.CLASSES_ON_ONE_SHEET)


def _class_tables(roster: Roster, in_one_sheet: bool) -> list[Table]:
    columns = roster.round.export_columns
    lists = class_lists(roster)
    roster, _everyone = with_classmates(roster)
    sheets = [(roster.round.name, lists)] if in_one_sheet else [(str(each.section), [each]) for each in lists]
    tables = []
    for title, classes in sheets:
        seated = [(each.section, member) for each in classes for member in each.members]
        lines = [ClassListRow(roster, *pair, number) for number, pair in enumerate(seated, start=1)]
        rows = [[COLUMNS[key].value(line) for key, _heading in columns] for line in lines]
        tables.append(Table(title, [heading for _key, heading in columns], rows))
    return tables or [Table(roster.round.name, [heading for _key, heading in columns], [])]


def _wish_table(roster: Roster) -> Table:
    """Until the round is published, it can be filled in and imported again."""
    round, count = roster.round, roster.round.most_wishes
    wished_at = dict(roster.entries.values_list("pk", "wished_at"))

    def closing_cells(member: Member) -> list[str]:
        if not round.is_published:
            return [str(CheckCode.of(member.pk, wished_at.get(member.pk), member.wishes))]
        places = roster.option_by_id.get(member.seat_id or 0), roster.sections.get(member.section_id or 0)
        return [str(place or "") for place in places]

    where = gettext("Candidate number") if round.is_for_admitted else gettext("Class")
    header = [gettext("Student code"), gettext("Full name"), gettext("Date of birth"), where]
    header += [gettext("Wish %(rank)s") % {"rank": rank} for rank in range(1, count + 1)]
    header += [gettext("Seat"), gettext("New class")] if round.is_published else [gettext("Check code (do not edit)")]
    rows = [
        [
            member.code,
            member.full_name,
            _birth_date(member),
            roster.class_names.get(member.student_id) or roster.admitted(member).candidate_number,
            *(option.name for option in roster.wished(member)),
            *[None] * (count - len(member.wishes)),
            *closing_cells(member),
        ]
        for member in roster.members
    ]
    return Table(gettext("Wishes"), header, rows)
