"""A group's advice as Excel tables."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from apps.electives import log_events
from apps.electives.display.group_list import GroupAdvice
from apps.electives.display.student_case import Advice, read_advice
from apps.electives.display.tallies import AdviceTally, tally_of
from apps.electives.display.wording import describe_basis, listed, names_in
from apps.electives.models import Decision
from apps.schools.audit import Topic, log
from apps.schools.models import User
from apps.students.subjects.names import SubjectNames, subject_names
from apps.ui.downloads import Table


def export_advice(user: User, advice: GroupAdvice) -> list[Table]:
    """Of the students that the filters leave. The export is logged."""
    assert user.school is not None
    cases = read_advice(user.school, advice.attach_batches(advice.named(advice.matching())))
    names = subject_names(user.school)
    for batch, _count in advice.batches:
        names = names_in(batch, names)
    log(user.school, user, Topic.EXPORT, log_events.ADVICE_EXPORTED(count=len(cases), group=str(advice.group)))
    foreseen = [key for key in advice.electives if any(key in case.recommendation.outlooks for case in cases)]
    header = [
        *(_("Student code"), _("Full name"), _("Class"), _("Advised electives"), _("Notes"), _("Why")),
        *(_("%(subject)s: expected mark") % {"subject": names[key]} for key in foreseen),
        *(_("%(subject)s: likely range") % {"subject": names[key]} for key in foreseen),
        *(_("Decision"), _("Reason"), _("Decided by"), _("Decided on"), _("Out of date"), _("Based on")),
    ]
    return [
        Table(_("Advice"), header, _rows(cases, foreseen)),
        _tally_table(tally_of(advice.all), advice.electives, names),
    ]


def _tally_table(tally: AdviceTally, electives: Sequence[str], names: SubjectNames) -> Table:
    header = [_("Elective"), _("Advised"), _("Accepted"), _("Removed by an override"), _("Added by an override")]
    counters = (tally.recommended_for, tally.accepted_for, tally.overridden_from, tally.overridden_to)
    return Table(_("Electives"), header, [[names[key], *(each[key] for each in counters)] for key in electives])


def _rows(cases: Sequence[Advice], electives: Sequence[str]) -> Iterator[list[Any]]:
    decisions, basis = {decision: str(decision.label) for decision in Decision}, cache(describe_basis)
    for case in cases:
        each: Any = case.recommendation
        outlooks = [each.outlooks.get(key) for key in electives]
        yield [
            each.student.code,
            each.student.full_name,
            each.class_name,
            listed(case.names, case.electives),
            " ".join(case.notes) or None,
            case.first_reasons or None,
            *(outlook and outlook.expected for outlook in outlooks),
            *(outlook and outlook.span for outlook in outlooks),
            decisions[each.decision],
            each.reason or None,
            each.decided_by and each.decided_by.full_name,
            each.decided_at and timezone.localdate(each.decided_at),
            _("Out of date") if each.is_outdated else None,
            basis(each.batch),
        ]
