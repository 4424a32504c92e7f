"""A round's wishes and class lists as tables for Excel."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from django.http import QueryDict
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from apps.electives.display.wording import listed
from apps.rounds.models import Section
from apps.rounds.publishing.classes import class_lists, with_classmates
from apps.rounds.roster import Member, Roster
from apps.rounds.wishes.answers import CheckCode
from apps.students.models import Student
from apps.ui.downloads import Table
from apps.ui.listings import Column, Listing


class ClassListRow(NamedTuple):
    roster: Roster
    section: Section
    member: Member
    number: int


def _birth_date(member: Member) -> str:
    """As text, which Excel cannot turn month first."""
    return f"{member.birth_date:%d/%m/%Y}" if member.birth_date else ""


COLUMNS: dict[str, Column[ClassListRow]] = {
    "number": Column(_("No."), "number"),
    "class": Column(_("Class"), "section"),
    "code": Column(_("Student code"), "member.code"),
    "full_name": Column(_("Full name"), "member.full_name"),
    "birth_date": Column(_("Date of birth"), lambda row: _birth_date(row.member)),
    "gender": Column(_("Gender"), lambda row: row.member.gender and Student.Gender(row.member.gender).label),
    "option": Column(_("Option"), "section.option"),
    "subjects": Column(_("Electives"), lambda row: listed(row.roster.names, row.section.option.subjects)),
    "clusters": Column(_("Topic clusters"), lambda row: listed(row.roster.names, row.section.option.clusters)),
    "family_name": Column(_("Family and middle names"), lambda row: row.member.full_name.rpartition(" ")[0]),
    "given_name": Column(_("Given name"), lambda row: row.member.full_name.rpartition(" ")[2]),
    "candidate_number": Column(_("Candidate number"), lambda row: row.roster.admitted(row.member).candidate_number),
    "former_school": Column(_("Former school"), lambda row: row.roster.admitted(row.member).former_school),
    "former_class": Column(_("Class when choosing"), lambda row: row.roster.class_names.get(row.member.student_id)),
    "score": Column(_("Priority score"), lambda row: row.roster.score(row.member)),
    "wish": Column(_("Wish number"), lambda row: row.member.rank_of(row.section.option_id)),
}
USUAL_COLUMNS = list(COLUMNS)[:8]


def class_tables(roster: Roster, in_one_sheet: bool) -> Iterator[Table]:
    """With the columns and headings that were last asked for."""
    columns = [replace(COLUMNS[key], heading=heading) for key, heading in roster.round.export_columns]
    lists, (roster, _everyone) = class_lists(roster), with_classmates(roster)
    each_alone = [] if in_one_sheet else [(str(each.section), [each]) for each in lists]
    for title, classes in each_alone or [(roster.round.name, lists)]:
        seated = [(each.section, member) for each in classes for member in each.members]
        rows = [ClassListRow(roster, *pair, number) for number, pair in enumerate(seated, start=1)]
        yield Listing(title, columns, rows).as_table(QueryDict())


def wish_table(roster: Roster) -> Table:
    """Until the round is published, it can be filled in and imported again."""
    round, count = roster.round, roster.round.most_wishes
    wished_at = dict(roster.entries.values_list("pk", "wished_at"))

    def closing_cells(member: Member) -> list[str]:
        if not round.is_published:
            return [str(CheckCode.of(member.pk, wished_at.get(member.pk), member.wishes))]
        return [str(roster.seat(member) or ""), str(roster.section(member) or "")]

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
