"""One student's ranked options, as `rounds/_ranking.html` shows them to staff and to the family."""

from functools import lru_cache
from typing import Any

from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from apps.core.marks import show_mark
from apps.electives.display.chart import show_tenths
from apps.electives.display.wording import listed
from apps.modeling.outlooks.forecasts import ElectiveOutlook
from apps.rounds.guidance.guide import Guide
from apps.rounds.offer.admission_groups import Admissions
from apps.rounds.offer.options import NamedOption
from apps.rounds.roster import Member
from apps.ui.pages import say


def show_ranking(guide: Guide, member: Member) -> dict[str, Any]:
    names, field, ranked = guide.roster.names, guide.study_field(member), guide.rank(member)
    outlooks, favourites = guide.outlooks(member), guide.favourites(member)
    report = guide.reports.get(member.student_id)
    # Options share their subjects, so each subject is drawn once.
    offered = {subject for each in ranked for subject in each.named.option.subjects}
    rows = {key: _draw_subject(names[key], outlooks.get(key), is_favourite=key in favourites) for key in offered}

    def draw_subjects(named: NamedOption) -> SafeString:
        return SafeString(
            "".join(rows[key] for key in named.option.subjects if key in outlooks or named.more_than_name)
        )

    return {
        "options": [
            {
                **each._asdict(),
                "subjects": draw_subjects(each.named),
                "admissions": _draw_admissions(each.named.admissions, get_language()),
                "ways": each.named.admissions.ways_into(field) if field else None,
            }
            for each in ranked
        ],
        "has_outlooks": not offered.isdisjoint(outlooks),
        "explanation": guide.explain_ranking(member),
        "field": field,
        "favourites": listed(names, favourites),
        "marks": "; ".join(f"{names[key]} {show_mark(mark)}" for key, mark in report.marks.items()) if report else "",
        "disagreements": [say(message) for message in guide.disagreements(member)],
    }


@lru_cache(maxsize=1000)
def _draw_admissions(admissions: Admissions, language: str) -> SafeString:
    """It is the same for every family."""
    headings = (_("Opens"), _("Closes"), _("Fields that stay open"), _("Fields that it closes"))
    rows = ((heading, "; ".join(map(str, each))) for heading, each in zip(headings, admissions, strict=True) if each)
    return format_html_join("", "<dt>{}</dt> <dd>{}</dd>", rows)


def _draw_subject(name: str, outlook: ElectiveOutlook | None, *, is_favourite: bool) -> SafeString:
    name = escape(name)
    if is_favourite:
        name += format_html(' <span role="img" aria-label="{}">♥</span>', _("Favourite subjects"))
    if outlook is None:
        return SafeString(f"<li><span>{name}</span></li>")
    low, expected, high = (round(10 * mark) for mark in (outlook.low, outlook.expected, outlook.high))
    shown = show_tenths(get_language())
    return SafeString(
        f'<li class="{"is-at-risk" * outlook.is_at_risk}"><span>{name}</span><svg aria-hidden="true">'
        f'<rect x="{low}%" width="{high - low}%" height="100%" rx="4"/><circle cx="{expected}%" cy="50%" r="4"/></svg>'
        f"<b>{shown[expected]}</b> <small>{shown[low]}–{shown[high]}</small></li>"
    )
