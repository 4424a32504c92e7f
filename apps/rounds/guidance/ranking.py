"""One student's ranked options, as `rounds/_ranking.html` shows them to staff and to the family."""

from typing import Any

from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from apps.core.marks import show_mark
from apps.modeling.outlooks.forecasts import ElectiveOutlook
from apps.rounds.guidance.guide import Guide
from apps.rounds.roster import Member
from apps.ui.pages import say


def show_ranking(guide: Guide, member: Member) -> dict[str, Any]:
    names, field, ranked = guide.roster.names, guide.study_field(member), guide.rank(member)
    outlooks, favourites, report = (
        guide.outlooks(member),
        guide.favourites(member),
        guide.reports.get(member.student_id),
    )
    # Options share their subjects, so each subject is drawn once.
    offered = {subject for each in ranked for subject in each.named.option.subjects}
    rows = {key: _draw_subject(names[key], outlooks.get(key), is_favourite=key in favourites) for key in offered}
    return {
        "options": [
            {
                **each._asdict(),
                "subjects": SafeString("".join(rows[key] for key in each.named.option.subjects)),
                "ways": each.named.admissions.ways_into(field) if field else None,
            }
            for each in ranked
        ],
        "has_outlooks": not offered.isdisjoint(outlooks),
        "explanation": " ".join(guide.explain_ranking(member)),
        "field": field,
        "favourites": ", ".join(names[subject] for subject in favourites),
        "marks": "; ".join(f"{names[key]} {show_mark(mark)}" for key, mark in report.marks.items()) if report else "",
        "disagreements": [say(message) for message in guide.disagreements(member)],
    }


def _draw_subject(name: str, outlook: ElectiveOutlook | None, *, is_favourite: bool) -> SafeString:
    if is_favourite:
        name = format_html('{} <span role="img" aria-label="{}">♥</span>', name, _("Favourite subjects"))
    if outlook is None:
        return format_html("<li><span>{}</span></li>", name)
    low, expected, high = (round(10 * mark) for mark in (outlook.low, outlook.expected, outlook.high))
    return format_html(
        '<li class="{}"><span>{}</span><svg aria-hidden="true"><rect x="{}%" width="{}%" height="100%" rx="4"/>'
        '<circle cx="{}%" cy="50%" r="4"/></svg><b>{}</b><small>{}</small></li>',
        "is-at-risk" * outlook.is_at_risk,
        name,
        *(low, high - low, expected),
        show_mark(outlook.expected),
        outlook.span,
    )
