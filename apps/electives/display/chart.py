"""Every elective's expected mark and range on one scale. Its stylesheet is "electives/chart.css"."""

from collections.abc import Collection, Mapping
from functools import cache
from html import escape

from django.utils.safestring import SafeString
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from apps.core.marks import OFFICIAL_CUTS, PASS_MARK, TOP_MARK, show_mark
from apps.modeling.outlooks.forecasts import ElectiveOutlook
from apps.ui.components import write_fixed

_TICKS = (0, *OFFICIAL_CUTS, TOP_MARK)


def draw_outlooks(
    outlooks: Mapping[str, ElectiveOutlook], names: Mapping[str, str], highlighted: Collection[str]
) -> SafeString:
    """It uses no template, since a whole grade's slips each have one."""
    if not outlooks:
        return SafeString()
    language = get_language()
    shown, (head, foot, advised) = show_tenths(language), _parts(language)
    rows = []
    for key, outlook in outlooks.items():
        is_advised = key in highlighted
        low, expected, high = (round(10 * mark) for mark in (outlook.low, outlook.expected, outlook.high))
        rows.append(
            f'<li class="{"is-advised" * is_advised}{" is-at-risk" * outlook.is_at_risk}">'
            f'<span class="name">{escape(names[key])}{advised * is_advised}</span>'
            f'<svg aria-hidden="true"><rect x="{low}%" width="{high - low}%" y="25%" height="50%" rx="5"/>'
            f'<circle cx="{expected}%" cy="50%" r="4.5"/></svg>'
            f'<b>{shown[expected]}</b><span class="range">{shown[low]}–{shown[high]}</span></li>'
        )
    return SafeString(head + "".join(rows) + foot)


@cache
def show_tenths(language: str) -> list[str]:
    """Each tenth of the scale, in the figures of the active language."""
    return [write_fixed(tenth / 10, 1) for tenth in range(10 * TOP_MARK + 1)]


@cache
def _parts(language: str) -> tuple[str, str, str]:
    """The chart's head and foot, and the sign of an advised row."""
    ticks = "".join(f'<text x="{10 * tick:g}%" y="75%">{show_mark(tick)}</text>' for tick in _TICKS)
    caption = _(
        "The dot is the expected mark. Four in five such students end within the bar, and the pass mark is %(mark)s. "
        "The order follows where the student would stand among classmates, so a subject that gives everyone high "
        "marks does not come first for that."
    ) % {"mark": PASS_MARK}
    head = f'<figure class="outlooks"><ol><li class="axis" aria-hidden="true"><span></span><svg>{ticks}</svg></li>'
    foot = f'</ol><figcaption class="muted small">{escape(caption)}</figcaption></figure>'
    return head, foot, f' <span class="tick" role="img" aria-label="{escape(_("Advised"))}">✓</span>'
