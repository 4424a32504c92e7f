"""Charts as SVG. Shapes and dashes say what colour does, so that they survive a black-and-white print.

They are drawn from numbers alone, and never hold a user's text.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from numpy.typing import ArrayLike

from apps.comparison.marks.bands import Band
from apps.comparison.marks.lines import Line
from apps.core.marks import TOP_MARK
from apps.core.periods import year_label
from apps.ui.components import number

NARROWEST_LABELLED_BAND = 0.09
WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 640, 280, 44, 28, 16, 36


class Axis(NamedTuple):
    low: float
    high: float
    step: float = 1

    @classmethod
    def around(cls, *intervals: ArrayLike) -> "Axis":
        """From one whole mark to another, taking in every end of these intervals that is not NaN."""
        every = np.concatenate([np.ravel(each) for each in intervals])
        ends = every[~np.isnan(every)].tolist() or [0, TOP_MARK]
        low = min(math.floor(min(ends)), TOP_MARK - 1)
        return cls(low, max(math.ceil(max(ends)), low + 1))

    @classmethod
    def around_zero(cls, intervals: ArrayLike) -> "Axis":
        step = math.ceil(np.nanmax(np.abs(intervals), initial=0.1)) / 2
        return cls(-2 * step, 2 * step, step)

    @property
    def ticks(self) -> list[float]:
        return [self.low + at * self.step for at in range(round((self.high - self.low) / self.step) + 1)]

    def share(self, mark: float) -> float:
        return (mark - self.low) / (self.high - self.low)

    def at(self, mark: float) -> str:
        return f"{4 + 92 * self.share(mark):.1f}%"


def draw_axis(axis: Axis) -> SafeString:
    ticks = "".join(f'<text x="{axis.at(mark)}" y="15">{number(mark)}</text>' for mark in axis.ticks)
    return format_html('<span class="visually-hidden">{}</span>{}', _("Chart"), _strip("axis", ticks))


def draw_interval(
    axis: Axis, value: float, interval: tuple[float, float], reference: float | None, is_full: bool = True
) -> SafeString:
    """A dot for the value, a line for its interval, and a dashed upright for what it is set against."""
    upright = ""
    if reference is not None:
        x = axis.at(reference)
        upright = f'<line class="reference" x1="{x}" x2="{x}" y1="-14" y2="34"/>'
    return _strip("interval", upright + _line(axis, *interval) + _dot(axis, value, is_full))


def draw_gap(axis: Axis, report: float, exam: float) -> SafeString:
    """A full dot for the report mean, and a hollow one for the exam's."""
    line = _line(axis, exam, report)
    return _strip("interval", line + _dot(axis, exam, False) + _dot(axis, report, True))


def draw_bands(bands: Sequence[Band]) -> SafeString:
    """One bar of all the students, from the lowest band to the highest."""
    parts, before, everyone = [], 0.0, sum(band.students for band in bands)
    for start, stop, students in bands:
        share = students / everyone
        shade = f"band-{start}" if stop == start + 1 else "band-joined"
        parts.append(f'<rect class="{shade}" x="{before:.2%}" width="{share:.2%}" height="20"/>')
        if share >= NARROWEST_LABELLED_BAND:
            parts.append(f'<text class="{shade}" x="{before + share / 2:.2%}" y="14">{share:.0%}</text>')
        before += share
    return _strip("bands", "".join(parts))


def plot_trend(years: Mapping[int, int], lines: Sequence[Line]) -> dict[str, Any]:
    """Coordinates for comparison/_trend.html. `years` gives each column's, and the first line is the province's."""
    series = [(line.name, {year: each for at, year in years.items() if (each := line.figure(at))}) for line in lines]
    axis = Axis.around([figure.interval for _name, by_year in series for figure in by_year.values()])
    step = (WIDTH - LEFT - RIGHT) / len(years)
    xs = {year: LEFT + step * (at + 0.5) for at, year in enumerate(years.values())}

    def height(mark: float) -> int:
        return round(HEIGHT - BOTTOM - (HEIGHT - TOP - BOTTOM) * axis.share(mark))

    drawn = []
    for place, (name, by_year) in enumerate(series):
        # Side by side, so that one interval does not cover another.
        shift = 7 * (place - (len(series) - 1) / 2)
        points = [
            {"x": round(xs[year] + shift), "y": height(figure.mean), "ends": [*map(height, figure.interval)]}
            for year, figure in sorted(by_year.items())
        ]
        drawn.append({"name": name, "number": place, "points": points})
    return {
        "years": [(round(x), year_label(year)) for year, x in xs.items()],
        "marks": [(height(mark), mark) for mark in axis.ticks],
        "lines": [line for line in drawn if line["points"]],
    }


def _strip(css: str, shapes: str) -> SafeString:
    return SafeString(f'<svg class="strip {css}" aria-hidden="true">{shapes}</svg>')


def _line(axis: Axis, start: float, stop: float) -> str:
    return f'<line x1="{axis.at(start)}" x2="{axis.at(stop)}" y1="10" y2="10"/>'


def _dot(axis: Axis, mark: float, is_full: bool) -> str:
    return f'<circle class="{"full" if is_full else "hollow"}" cx="{axis.at(mark)}" cy="10" r="4.5"/>'
