"""The tables on a round's pages."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.rounds.forms.seats import ClassNamesForm
from apps.rounds.guidance.guide import MOST_MARKED, Guide
from apps.rounds.models import Allocation, Change, Option, Placement, Round
from apps.rounds.publishing.classes import ClassList, Stray, find_strays
from apps.rounds.roster import Member, Roster
from apps.rounds.seating.run_summaries import lost_to_lower_scores
from apps.rounds.wording import words_of
from apps.ui.components import number
from apps.ui.listings import Column, Listing
from apps.ui.pages import say

CELLS = "rounds/_cells.html"


def list_wishes(roster: Roster, members: list[Member], *, only_types: bool) -> Listing[Member]:
    """One who `only_types` in paper forms sees no advice or interests."""
    round, guides = roster.round, {}

    def read_only(page: Sequence[Member]) -> None:
        guides.update(dict.fromkeys((member.pk for member in page), Guide.of_all(roster.about(page))))

    def url_of(member: Member) -> str:
        return reverse("rounds:type_wishes", args=[member.pk]) if only_types else roster.url_of(member)

    def tell_fit(member: Member) -> str | None:
        guide = guides[member.pk]
        best = guide.best_options(member)
        names = ", ".join(option.name for option in best) if len(best) <= MOST_MARKED else ""
        return (names or _("About equal")) if guide.has_fit(member) and len(guide.compared(member)) > 1 else None

    def tell_disagreements(member: Member) -> str:
        return " ".join(map(say, guides[member.pk].disagreements(member))) if member.takes_part else ""

    def tell_seat(member: Member) -> str | None:
        return " · ".join(str(part) for part in (roster.section(member), roster.seat(member)) if part) or None

    columns: list[Column[Member]] = [
        Column(_("Student"), roster.name_of, link=url_of, is_row_heading=True, css="nowrap"),
        Column(_("Candidate number"), lambda member: guides[member.pk].roster.admitted(member).candidate_number)
        if round.is_for_admitted
        else Column(_("Class"), lambda member: roster.class_names.get(member.student_id)),
        Column(_("Wishes, in order"), roster.wished, template=f"{CELLS}#wishes"),
    ]
    if round.is_published:
        columns.append(Column(_("Seat"), tell_seat, css="nowrap"))
    elif not only_types:
        columns.append(Column(_("Best fit"), tell_fit, css="nowrap"))
        if round.forms_classes:
            heading = _("Interests, by the family")
            columns.append(Column(heading, lambda each: guides[each.pk].interests(each) or None, css="small"))
        columns.append(Column(_("Worth a talk"), tell_disagreements, css="small disagreements"))
    return Listing(_("Wishes"), columns, members, prepare=read_only)


def list_missing_marks(roster: Roster) -> Listing[Any]:
    columns: list[Column[Any]] = [
        Column(_("Student"), lambda row: roster.name_of(row[0]), link=lambda row: roster.url_of(row[0])),
        Column(_("What is missing"), lambda row: ", ".join(row[1])),
    ]
    lacking = [(member, marks) for member in roster.members if (marks := roster.missing_marks(member))]
    return Listing(_("Missing marks"), columns, lacking, page_size=20)


def list_passed_over(run: Allocation) -> Listing[Placement]:
    def tell_missed(placement: Placement) -> str:
        return "; ".join(f"{name} ({number(cut_off)})" for name, cut_off in lost_to_lower_scores(placement))

    columns: list[Column[Placement]] = [
        Column(_("Student"), "entry.student", link=lambda each: each.entry.get_absolute_url(), is_row_heading=True),
        Column(_("Priority score"), "score", show=number, css="number"),
        Column(_("Seat"), lambda each: each.option or _("No seat yet")),
        Column(_("Missed wish, and the lowest score admitted to it"), tell_missed),
    ]
    rows = run.placements.filter(is_passed_over=True).select_related("entry__student", "option").order_by("position")
    return Listing(_("Passed over for a lower score"), columns, rows)


def list_seats(roster: Roster, members: list[Member], suggestions: Mapping[int, Option | None]) -> Listing[Member]:
    """Each row lets the principal change the student's seat."""
    label = _("%(option)s (%(free)s free)")
    free = {
        option.pk: label % {"option": option.name, "free": max(option.seats - roster.taken[option.pk], 0)}
        for option in roster.options_in_use
    }
    undecided = ("", _("Not decided"))
    scores: dict[int, float | None] = {}

    def read_scores(page: Sequence[Member]) -> None:
        shown = roster.about(page)
        scores.update((member.pk, shown.score(member)) for member in page)

    def offer_seats(member: Member) -> dict[str, Any]:
        own = {member.seat_id: roster.option_by_id[member.seat_id].name} if member.seat_id else {}
        return {"choices": [undecided, *(free | own).items()], "suggestion": suggestions.get(member.pk)}

    columns: list[Column[Member]] = [
        Column(_("Student"), roster.name_of, link=roster.url_of, is_row_heading=True, css="nowrap"),
        Column(_("Lot number"), lambda member: str(member.lot), css="number")
        if roster.round.is_by_lot
        else Column(_("Priority score"), lambda member: scores[member.pk], show=number, css="number"),
        Column(_("Wishes, in order"), lambda member: " › ".join(map(str, roster.wished(member))) or _("No wishes")),
        Column(_("Seat"), offer_seats, template=f"{CELLS}#seat"),
    ]
    return Listing(_("Students"), columns, members, prepare=read_scores)


def list_classes(round: Round, lists: Sequence[ClassList], names: ClassNamesForm | None = None) -> Listing[ClassList]:
    """With `names`, each class that the school does not have yet can be renamed."""

    def name_field(each: ClassList) -> Any:
        return names[f"name_{each.section.pk}"] if names and not each.section.school_class else None

    columns: list[Column[ClassList]] = [
        Column(_("Class"), name_field, template=f"{CELLS}#class_name")
        if names
        else Column(_("Class"), "section", is_row_heading=True),
        Column(words_of(round).option, "section.option"),
        Column(_("Class size"), css="number", template=f"{CELLS}#class_size"),
    ]
    if any(each.girls or each.boys for each in lists):
        columns += [Column(_("Female"), "girls", decimals=0), Column(_("Male"), "boys", decimals=0)]
    url, see = reverse("rounds:print_lists", args=[round.pk]), _("See the list")
    level = _("Average of marks") if round.is_by_lot else _("Mean priority score")
    columns += [
        Column(level, "level", decimals=2),
        Column("", lambda each: see, link=lambda each: f"{url}?class={each.section.pk}", css="number"),
    ]
    return Listing(_("Class lists"), columns, lists, page_size=None)


def list_strays(roster: Roster) -> Listing[Stray]:
    columns: list[Column[Stray]] = [
        Column(_("Student"), "full_name", link=lambda each: reverse("students:student", args=[each.student_id])),
        Column(_("Class"), lambda each: " · ".join(filter(None, [each.class_name, each.class_option]))),
        Column(_("Seat"), lambda each: each.seat or _("No seat yet")),
        Column("", template=f"{CELLS}#stray_link"),
    ]
    return Listing(_("Class and seat disagree"), columns, find_strays(roster), prefix="strays-")


def list_changes(changes: QuerySet[Change]) -> Listing[Change]:
    columns: list[Column[Change]] = [
        Column(_("Student"), "entry.student", link=Change.get_absolute_url, is_row_heading=True),
        Column(_("Asked at"), "asked_at", show=lambda at: f"{at:%d/%m/%Y}"),
        Column(_("The request"), lambda each: f"{each.old_option or _('Late admission')} → {each.new_option}"),
        Column(_("Decision"), template=f"{CELLS}#decision"),
    ]
    rows = changes.select_related("entry__student", "old_option", "new_option")
    return Listing(_("Requests after publishing"), columns, rows)
