"""A report's pictures. Positions are percentages, so that they fit any width."""

from collections.abc import Sequence
from itertools import accumulate

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from apps.core.marks import TOP_MARK
from apps.students.reports.report import Bar

# In pixels: the axis, and the tallest bar.
BASE, TALLEST = 150, 128


def draw_bands(counts: Sequence[int]) -> SafeString:
    """One bar of all the students, from the lowest band to the highest."""
    widths = [100 * count / (sum(counts) or 1) for count in counts]
    parts = [
        (band, f"{stop - width:.1f}", f"{width:.1f}")
        for band, (width, stop) in enumerate(zip(widths, accumulate(widths), strict=True))
    ]
    rectangles = format_html_join("", '<rect class="band-{}" x="{}%" width="{}%" height="100%"/>', parts)
    return format_html('<svg class="band-strip" aria-hidden="true">{}</svg>', rectangles)


def draw_distribution(bars: Sequence[Bar], with_grade: bool) -> SafeString:
    """The inside of an <svg>: a bar for each step of the scale, and a line where the grade's bar would end."""
    pixels = TALLEST / max(max(bar.share, bar.grade_share) for bar in bars)
    parts = []
    for bar in bars:
        left, right = (100 * mark / TOP_MARK for mark in (bar.start, bar.stop))
        top, grade_top = BASE - round(pixels * bar.share), BASE - round(pixels * bar.grade_share)
        if bar.students:
            parts.append(
                f'<rect class="band-{bar.band}" x="{left}%" width="{right - left}%" y="{top}" height="{BASE - top}"/>'
            )
        if with_grade and bar.grade_share:
            parts.append(f'<line class="grade" x1="{left}%" x2="{right}%" y1="{grade_top}" y2="{grade_top}"/>')
        if bar.students:
            parts.append(f'<text class="count" x="{(left + right) / 2}%" y="{top - 5}">{bar.students}</text>')
    parts.append(f'<line x2="100%" y1="{BASE}" y2="{BASE}"/>')
    parts += [f'<text x="{100 * mark / TOP_MARK}%" y="{BASE + 16}">{mark}</text>' for mark in range(TOP_MARK + 1)]
    return SafeString("".join(parts))  # Numbers only.


def draw_place(mark: float, mean: float, top_mark: float) -> SafeString:
    """A student's mark as a bar, with a line at the class's mean."""
    return format_html(
        '<svg class="place" aria-hidden="true"><rect width="{0}%" y="25%" height="50%"/>'
        '<line x1="{1}%" x2="{1}%" y2="100%"/></svg>',
        f"{100 * mark / top_mark:.1f}",
        f"{100 * mean / top_mark:.1f}",
    )
