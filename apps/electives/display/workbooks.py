"""Advice as Excel tables."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from apps.electives.display.student_case import Case
from apps.electives.display.tallies import Tally
from apps.electives.display.wording import Advice, listed
from apps.electives.models import Batch, Decision, Doubt
from apps.students.subjects.names import SubjectNames
from apps.ui.downloads import Table


def advice_table(found: Sequence[Advice], outdated: Collection[int], names: SubjectNames) -> Table:
    batches = dict.fromkeys(advice.recommendation.batch for advice in found)
    subjects = list(dict.fromkeys(key for batch in batches for key in batch.inputs.subjects))
    header = [
        *(_("Student code"), _("Full name"), _("Class"), _("Advised electives"), _("Confidence (%)"), _("Doubt")),
        *(_("Out of date"), _("Decision"), _("Chosen electives"), _("Reason"), _("Decided by"), _("Decided on")),
        *(_("Based on"), _("Why"), *(names[subject] for subject in subjects)),
    ]
    return Table(_("Advice"), header, _rows(found, outdated, subjects))


def tally_table(tally: Tally, electives: Sequence[str], names: SubjectNames) -> Table:
    header = [_("Elective"), _("Advised"), _("Accepted"), _("Removed by an override"), _("Added by an override")]
    counters = (tally.recommended_for, tally.accepted_for, tally.overridden_from, tally.overridden_to)
    return Table(_("Electives"), header, [[names[key], *(each[key] for each in counters)] for key in electives])


def _name_basis(batch: Batch) -> str:
    return f"{batch.get_basis_display()} · {batch.model}" if batch.model else batch.get_basis_display()


def _rows(found: Sequence[Advice], outdated: Collection[int], subjects: Sequence[str]) -> Iterator[list[Any]]:
    rules: dict[tuple[int, int], str] = {}
    doubts = {doubt: str(doubt.label) for doubt in Doubt if doubt}
    decisions = {decision: str(decision.label) for decision in Decision}
    name_basis = cache(_name_basis)
    for advice in found:
        each: Any = advice.recommendation
        batch, confidence = each.batch, advice.confidence
        case = Case(advice)
        if (batch.pk, each.leaf) not in rules and case.rule:
            rules[batch.pk, each.leaf] = case.wording.rule(case.rule)
        yield [
            each.student.code,
            each.student.full_name,
            each.class_name,
            listed(advice.names, each.advised),
            None if confidence is None else round(100 * confidence),
            doubts.get(each.doubt),
            _("Out of date") if each.pk in outdated else None,
            decisions[each.decision],
            listed(advice.names, each.chosen) or None,
            each.reason or None,
            each.decided_by and each.decided_by.full_name,
            each.decided_at and timezone.localdate(each.decided_at),
            name_basis(batch),
            rules.get((batch.pk, each.leaf)) or case.because,
            *(each.marks.get(subject) for subject in subjects),
        ]
