"""The columns that comparison tables share. Cells that a page has hundreds of are drawn here, and not by a template."""

import math
from bisect import bisect
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache, partial
from html import escape
from operator import attrgetter
from typing import Any

from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from apps.comparison.marks.bands import BANDS
from apps.comparison.marks.charts import Axis, draw_axis, draw_bands, draw_interval
from apps.comparison.marks.figures import Figure, side
from apps.comparison.marks.lines import Line
from apps.comparison.marks.progress import Progress
from apps.comparison.marks.selection import SchoolFilter
from apps.comparison.marks.small_groups import round_count
from apps.core.marks import DECIMALS, round_half_up, show_band
from apps.ui.components import separators, write_fixed
from apps.ui.listings import Column

# How far from the total's mean each deeper shade of the heat map begins.
SHADES = (0.15, 0.5, 1.0)
ARROWS = {1: " ▲", -1: " ▼"}


def write_mark(value: float) -> str:
    return write_fixed(value, DECIMALS)


def write_change(value: float) -> str:
    return ("+" if round_half_up(value) > 0 else "") + write_mark(value).replace("-", "−")


def share_passed(line: Line) -> float | str | None:
    """In percent. Where it is hidden, a bound."""
    if (percent := _percent_passed(line)) is None:
        return None
    sign = line.figures.share_passed[0].item(line.row, line.column)
    return f"{sign} {percent:.0f}" if sign else percent


def write_upload(figure: Figure) -> str:
    if figure.is_complete:
        return _("Complete")
    return f"{figure.upload}–{figure.upload + 10}%" if figure.upload else _("Partial")


def name_column(heading: str) -> Column[Any]:
    return Column(heading, "name", draw=_draw_name)


def school_columns(to_tick: SchoolFilter | None = None) -> list[Column[Any]]:
    """With a filter, each school has a box to tick for a closer look."""

    def draw(row: Any) -> str:
        if not (to_tick and row.school):
            return _draw_name(row)
        box = f'id="school-{row.school.id}" type="checkbox" form="filters" name="school" value="{row.school.id}"'
        box += " checked" * (row.school in to_tick.picked)
        return f'<th scope="row"><label class="choice"><input {box}> {escape(row.name)}</label></th>'

    return [
        Column(_("School"), "name", key="school", draw=draw),
        Column(_("Area"), lambda row: row.school and row.school.area, only="file"),
    ]


def coverage_column() -> Column[Any]:
    return Column(_("Schools covered"), lambda line: line.coverage or None, only="file")


def students_column(heading: str = "") -> Column[Line]:
    return Column(heading or _("Students"), of(lambda figure: figure.students), key="students", decimals=0)


def mean_column() -> Column[Line]:
    return Column(_("Mean"), of(lambda figure: figure.mean), key="mean", decimals=DECIMALS)


def passed_column() -> Column[Line]:
    return Column(_("5 or above (%)"), share_passed, key="passed", order=_percent_passed, decimals=1)


def upload_columns(*, is_shown: bool = True) -> list[Column[Line]]:
    complete = _badge("muted", _("Complete"))

    def badge(line: Line) -> str:
        if not (line.school and (figure := line.figure())):
            return ""
        return complete if figure.is_complete else _badge("badge warning", write_upload(figure))

    on_page = [Column(_("Completeness"), badge, only="page")] * is_shown
    return [*on_page, Column(_("Completeness"), partial(_upload_of, None), only="file")]


def mean_interval_columns(axis: Axis) -> list[Column[Line]]:
    def picture(line: Line) -> SafeString | None:
        figure, reference = line.figure(), against.mean if (against := line.reference) else None
        return draw_interval(axis, figure.mean, figure.interval, reference, figure.is_complete) if figure else None

    return [
        *_interval_columns(of(lambda figure: figure.interval), lambda ends: "–".join(map(write_mark, ends))),
        picture_column(axis, picture),
        *_verdict_columns(_("Against the overall mean"), Line.side),
    ]


def progress_column() -> Column[Line]:
    gain = _of_progress(lambda progress: progress.gain)
    return Column(_("Progress"), gain, key="progress", decimals=DECIMALS, show=write_change)


def progress_columns(axis: Axis, *, follows_students: bool) -> list[Column[Line]]:
    """Those who are followed are counted only roughly, since they may be a few less than those with a mark."""
    ends = _of_progress(lambda progress: progress.interval)
    followed = _of_progress(lambda progress: round_count(int(progress.students)))
    entrance = _("Entrance mark") if follows_students else _("Entrance mark (mean of subjects)")
    return [
        Column(entrance, _of_progress(lambda progress: progress.entrance), key="entrance", decimals=1),
        progress_column(),
        Column(_("Students followed, to the nearest ten"), followed, only="file"),
        *_interval_columns(ends, lambda ends: " … ".join(map(write_change, ends))),
        picture_column(axis, _of_progress(lambda each: draw_interval(axis, each.gain, each.interval, 0))),
        *_verdict_columns(
            _("Against like students elsewhere"), _of_progress(lambda each: side(each.gain, each.margin))
        ),
    ]


def picture_column(axis: Axis, picture: Callable[[Line], SafeString | None]) -> Column[Line]:
    def cell(line: Line) -> str:
        return picture(line) or ""

    return Column(draw_axis(axis), cell, css="picture", only="page")


def band_columns() -> list[Column[Line]]:
    """A picture, and a column for each band. Joined bands share a cell."""
    signs = separators()

    def draw(at: int, line: Line) -> str:
        if not line.bands:
            return '<td class="band" colspan="1"><span>–</span></td>'
        cell = '<td class="band" colspan="{}"><span>{}</span></td>'
        own = (band for band in line.bands if band.start == at)
        return "".join(cell.format(stop - start, f"{students:,}".translate(signs)) for start, stop, students in own)

    def value(at: int, line: Line) -> int | str | None:
        for start, stop, students in line.bands:
            if start == at:
                return students if stop == at + 1 else f"{students} ({show_band(start, stop - 1)})"
        return None

    return [
        Column(
            _("Share of students"),
            lambda line: draw_bands(line.bands) if line.bands else None,
            css="picture",
            only="page",
        ),
        *(
            Column(show_band(at), partial(value, at), draw=partial(draw, at), css=f"band band-{at}")
            for at in range(BANDS)
        ),
    ]


def draw_heat(shade: str, text: str, note: str = "") -> str:
    """A heat map's cell."""
    return f'<td class="heat {shade}">{escape(text)}\n{escape(note)}</td>'


def shaded_columns(at: int, heading: str, key: str = "") -> list[Column[Line]]:
    """A heat map's column: the mean, shaded by its distance from the total's, above the number of students."""
    signs = separators()

    def draw(line: Line) -> str:
        if not (figure := line.figure(at)):
            return draw_heat("muted", "–")
        mean, shade = f"{round_half_up(figure.mean):.{DECIMALS}f}".translate(signs), ""
        note = f"{figure.students:,}".translate(signs)
        if not figure.is_complete:
            shade, note = "partial", f"{note} · {write_upload(figure)}"
        elif line.against and (against := line.against[at]):
            difference = figure.mean - against.mean
            shade = f"{'above' if difference > 0 else 'below'}-{bisect(SHADES, abs(difference))}"
            mean += ARROWS.get(side(difference, figure.margin), "")
        elif line.covered not in (0, figure.schools):
            note += " · " + _("Schools: %(count)s") % {"count": figure.schools}
        return draw_heat(shade, mean, note)

    order = of(lambda figure: figure.mean if figure.is_complete else None, at)
    details = {"±": "margin", _("Students"): "students", _("Schools"): "schools"}
    return [
        Column(heading, of(attrgetter("mean"), at), key=key, order=order, decimals=DECIMALS, draw=draw, css="heat"),
        *(
            Column(f"{heading}: {name}", of(attrgetter(field), at), decimals=2, only="file")
            for name, field in details.items()
        ),
        Column(f"{heading}: {_('Completeness')}", partial(_upload_of, at), only="file"),
    ]


def of(read: Callable[[Figure], Any], at: int | None = None) -> Callable[[Line], Any]:
    """Reads a line's figure in this column or in its own, if it has one."""
    return lambda line: read(figure) if (figure := line.figure(at)) else None


def _draw_name(row: Any) -> str:
    coverage = getattr(row, "coverage", "")
    return f'<th scope="row">{escape(row.name)}{coverage and f" <small>{coverage}</small>"}</th>'


def _percent_passed(line: Line) -> float | None:
    percent = line.figures.share_passed[1].item(line.row, line.column) if line.figures.bands else math.nan
    return None if math.isnan(percent) else percent


def _of_progress(read: Callable[[Progress[float]], Any]) -> Callable[[Line], Any]:
    return lambda line: read(line.progress) if line.progress else None


def _upload_of(at: int | None, line: Line) -> str | None:
    return write_upload(figure) if line.school and (figure := line.figure(at)) else None


@lru_cache(maxsize=128)
def _badge(css: str, text: str) -> SafeString:
    return format_html('<span class="{}">{}</span>', css, text)


def _interval_columns(ends: Callable[[Line], Any], show: Callable[[Any], str]) -> list[Column[Line]]:
    def end(at: int, line: Line) -> float | None:
        return float(found[at]) if (found := ends(line)) else None

    return [
        Column(_("95% interval"), ends, show=show, css="number muted", only="page"),
        Column(_("95% interval: from"), partial(end, 0), decimals=DECIMALS, only="file"),
        Column(_("95% interval: to"), partial(end, 1), decimals=DECIMALS, only="file"),
    ]


def _verdict_columns(heading: str, side_of: Callable[[Line], int | None]) -> list[Column[Line]]:
    words = {None: "", 1: _("Clearly above"), 0: _("No clear difference"), -1: _("Clearly below")}
    looks = {1: "badge info", -1: "badge error"}
    badges = {side: _badge(looks.get(side or 0, "muted small"), text) for side, text in words.items()}
    return [
        Column(heading, lambda line: badges[side_of(line)], only="page"),
        Column(heading, lambda line: words[side_of(line)] or None, only="file"),
    ]


def unsortable(columns: Iterable[Column[Line]]) -> list[Column[Line]]:
    return [replace(column, key="") for column in columns]
