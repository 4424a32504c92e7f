"""A group's advice as Excel tables."""

from collections.abc import Sequence
from typing import Any

from django.http import QueryDict
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.electives import log_events
from apps.electives.display.group_list import GroupAdvice
from apps.electives.display.student_case import read_advice
from apps.electives.display.tallies import AdviceTally
from apps.electives.display.wording import listed, names_in
from apps.electives.models import Decision, Doubt
from apps.schools.audit import Topic, log
from apps.schools.models import User
from apps.students.subjects.names import SubjectNames, subject_names
from apps.ui.downloads import Table
from apps.ui.listings import Column, Listing


def export_advice(user: User, advice: GroupAdvice) -> list[Table]:
    """Of the students that the filters leave. The export is logged."""
    assert user.school is not None
    cases = read_advice(user.school, advice.attach_batches(advice.named(advice.matching())))
    names = subject_names(user.school)
    for batch, _count in advice.batches:
        names = names_in(batch, names)
    exported = log_events.ADVICE_EXPORTED(count=len(cases), group=lambda: str(advice.group))
    log(user.school, user, Topic.EXPORT, exported)
    foreseen = [key for key in advice.electives if any(key in case.recommendation.outlooks for case in cases)]
    listing = Listing(_("Advice"), _columns(advice, foreseen, names), cases)
    # It counts the first table's rows, where a doubtful student's electives are named too.
    tally = AdviceTally()
    for each in (case.recommendation for case in cases):
        tally.add(each.advised, Doubt.NONE, each.decision, each.chosen, 1)
    return [listing.as_table(QueryDict()), _tally_table(tally, advice.electives, names)]


def _tally_table(tally: AdviceTally, electives: Sequence[str], names: SubjectNames) -> Table:
    header = [_("Elective"), _("Advised"), _("Accepted"), _("Removed by an override"), _("Added by an override")]
    counters = (tally.recommended_for, tally.accepted_for, tally.overridden_from, tally.overridden_to)
    return Table(_("Electives"), header, [[names[key], *(each[key] for each in counters)] for key in electives])


def _columns(advice: GroupAdvice, foreseen: Sequence[str], names: SubjectNames) -> list[Column[Any]]:
    decisions, stale = {each: str(each.label) for each in Decision}, _("Out of date")

    def figure(heading: str, key: str, name: str) -> Column[Any]:
        heading %= {"subject": names[key]}
        return Column(heading, lambda row: getattr(row.recommendation.outlooks.get(key), name, None))

    return [
        Column(_("Student code"), "recommendation.student.code"),
        Column(_("Full name"), "recommendation.student.full_name"),
        advice.place_column("recommendation."),
        Column(_("Advised electives"), lambda row: listed(row.names, row.electives)),
        Column(_("Notes"), lambda row: " ".join(row.notes) or None),
        Column(_("Why"), lambda row: row.first_reasons or None),
        *(figure(_("%(subject)s: expected mark"), key, "expected") for key in foreseen),
        *(figure(_("%(subject)s: likely range"), key, "span") for key in foreseen),
        Column(_("Decision"), lambda row: decisions[row.recommendation.decision]),
        Column(_("Reason"), lambda row: row.recommendation.reason or None),
        Column(_("Decided by"), lambda row: getattr(row.recommendation.decided_by, "full_name", None)),
        Column(_("Decided on"), lambda row: (at := row.recommendation.decided_at) and timezone.localdate(at)),
        Column(stale, lambda row: stale if row.recommendation.is_outdated else None),
        Column(_("Left on"), "recommendation.student.left_on"),
        Column(_("Based on"), lambda row: row.basis or None),
    ]
