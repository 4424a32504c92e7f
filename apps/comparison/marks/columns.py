"""The columns that comparison tables share, drawn by comparison/_cells.html. `which` names a line's figure."""

from bisect import bisect
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache, partial
from operator import attrgetter
from typing import Any, NamedTuple

from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from apps.comparison.marks.charts import Axis, draw_axis, draw_bands, draw_interval
from apps.comparison.marks.figures import Figure, side
from apps.comparison.marks.lines import Line
from apps.comparison.marks.progress import Progress
from apps.comparison.marks.small_groups import BANDS, bound_share_passed, round_count
from apps.core.marks import DECIMALS, round_half_up, show_band
from apps.ui.components import number, write_fixed
from apps.ui.listings import Column

CELLS = "comparison/_cells.html#"
# How far from the total's mean each deeper shade of the heat map begins.
SHADES = (0.15, 0.5, 1.0)
ARROWS = {1: " ▲", -1: " ▼"}


class Shaded(NamedTuple):
    """A heat map's cell."""

    css: str
    text: str
    note: str = ""

    def __str__(self) -> str:
        return f"{self.text}\n{self.note}"


class BandCell(NamedTuple):
    span: str
    students: str


def write_mark(value: float) -> str:
    return write_fixed(value, DECIMALS)


def write_change(value: float) -> str:
    return ("+" if round_half_up(value) > 0 else "") + write_mark(value).replace("-", "−")


def write_share_passed(figure: Figure) -> str | None:
    share = share_passed(figure)
    return f"{write_fixed(share, 1)}%" if isinstance(share, float) else share and f"{share}%"


def share_passed(figure: Figure) -> float | str | None:
    """In percent. Where it is hidden, a bound."""
    if figure.share_passed is not None:
        return 100 * figure.share_passed
    bound = bound_share_passed(figure)
    return "{} {}".format(*bound) if bound else None


def write_upload(figure: Figure) -> str:
    if figure.is_complete:
        return _("Complete")
    return _("About %(percent)s%%") % {"percent": figure.upload} if figure.upload else _("Partial")


def progress_side(line: Line) -> int | None:
    return side(line.progress.gain, line.progress.margin) if line.progress else None


def name_column(heading: str) -> Column[Any]:
    return Column(heading, "name", template=f"{CELLS}name")


def school_columns(*, can_tick: bool = False) -> list[Column[Any]]:
    """With `can_tick`, each school has a box to tick for a closer look."""
    return [
        Column(_("School"), "name", key="school", template=CELLS + ("school_to_tick" if can_tick else "name")),
        Column(_("Area"), lambda row: row.school and row.school.area, only="file"),
    ]


def coverage_column() -> Column[Line]:
    return Column(_("Schools covered"), lambda line: line.coverage or None, only="file")


def students_column(heading: str = "") -> Column[Line]:
    return Column(heading or _("Students"), of(None, lambda figure: figure.students), key="students", decimals=0)


def mean_column() -> Column[Line]:
    return Column(_("Mean"), of(None, lambda figure: figure.mean), key="mean", decimals=DECIMALS)


def passed_column() -> Column[Line]:
    def order(figure: Figure) -> float | None:
        share = share_passed(figure)
        return float(share[2:]) if isinstance(share, str) else share

    return Column(_("5 or above (%)"), of(None, share_passed), key="passed", order=of(None, order), decimals=1)


def upload_columns(*, is_shown: bool = True) -> list[Column[Line]]:
    def badge(line: Line) -> str:
        is_partial = line.figures and not line.figures[None].is_complete
        return _badge("badge warning" if is_partial else "muted", _upload_of(None, line) or "")

    on_page = [Column(_("Completeness"), badge, only="page")] * is_shown
    return [*on_page, Column(_("Completeness"), partial(_upload_of, None), only="file")]


def mean_interval_columns(axis: Axis) -> list[Column[Line]]:
    def picture(line: Line) -> SafeString | None:
        figure, against = line.figures.get(None), line.against.get(None)
        reference = against.mean if against else None
        return draw_interval(axis, figure.mean, figure.interval, reference, figure.is_complete) if figure else None

    return [
        *_interval_columns(of(None, lambda figure: figure.interval), lambda ends: "–".join(map(write_mark, ends))),
        picture_column(axis, picture),
        *_verdict_columns(_("Against the overall mean"), Line.side),
    ]


def progress_column() -> Column[Line]:
    gain = _of_progress(lambda progress: progress.gain)
    return Column(_("Progress"), gain, key="progress", decimals=DECIMALS, show=write_change)


def progress_columns(axis: Axis) -> list[Column[Line]]:
    """Those who are followed are counted only roughly, since they may be a few less than those with a mark."""
    ends = _of_progress(lambda progress: progress.interval)
    followed = _of_progress(lambda progress: round_count(progress.students))
    return [
        Column(_("Entrance mark"), _of_progress(lambda progress: progress.entrance), key="entrance", decimals=1),
        progress_column(),
        Column(_("Students followed, to the nearest ten"), followed, only="file"),
        *_interval_columns(ends, lambda ends: " … ".join(map(write_change, ends))),
        picture_column(axis, _of_progress(lambda each: draw_interval(axis, each.gain, each.interval, 0))),
        *_verdict_columns(_("Against like students elsewhere"), progress_side),
    ]


def picture_column(axis: Axis, picture: Callable[[Line], SafeString | None]) -> Column[Line]:
    def cell(line: Line) -> str:
        return picture(line) or ""

    return Column(draw_axis(axis), cell, css="picture", only="page")


def band_columns() -> list[Column[Line]]:
    """A picture, and a column for each band. Joined bands share a cell."""

    def cell(at: int, line: Line) -> BandCell | None:
        bands = line.figures[None].bands if line.figures else ()
        if not bands:
            return BandCell("1", "–")
        return next((BandCell(str(stop - start), number(count)) for start, stop, count in bands if start == at), None)

    def value(at: int, figure: Figure) -> int | str | None:
        for start, stop, students in figure.bands:
            if start == at:
                return students if stop == at + 1 else f"{students} ({show_band(start, stop - 1)})"
        return None

    columns: list[Column[Line]] = [Column(_("Share of students"), of(None, draw_bands), css="picture", only="page")]
    for at in range(BANDS):
        name = show_band(at)
        columns.append(Column(name, partial(cell, at), template=f"{CELLS}band", css=f"band band-{at}", only="page"))
        columns.append(Column(name, of(None, partial(value, at)), only="file"))
    return columns


def heat_column(heading: str, cell: Callable[[Any], Shaded], key: str, order: Callable[[Any], Any]) -> Column[Any]:
    return Column(heading, cell, key=key, order=order, css="heat", css_of=attrgetter("css"), only="page")


def shaded_columns(which: Any, heading: str) -> list[Column[Line]]:
    """A heat map's column: the mean, shaded by its distance from the total's, above the number of students."""

    def cell(line: Line) -> Shaded:
        figure = line.figures.get(which)
        if not figure:
            return Shaded("muted", "–")
        mean, shade, note = figure.mean, "", write_fixed(figure.students, 0)
        if not figure.is_complete:
            shade, note = "partial", f"{note} · {write_upload(figure)}"
        elif against := line.against.get(which):
            difference = mean - against.mean
            shade = f"{'above' if difference > 0 else 'below'}-{bisect(SHADES, abs(difference))}"
        elif line.covered not in (0, figure.schools):
            note += " · " + _("Schools: %(count)s") % {"count": figure.schools}
        return Shaded(shade, write_mark(mean) + ARROWS.get(line.side(which) or 0, ""), note)

    order = of(which, lambda figure: figure.mean if figure.is_complete else None)
    details = {
        "±": lambda figure: figure.margin,
        _("Students"): lambda figure: figure.students,
        _("Schools"): lambda figure: figure.schools,
    }
    return [
        heat_column(heading, cell, str(which), order),
        Column(heading, of(which, lambda figure: figure.mean), decimals=DECIMALS, only="file"),
        *(Column(f"{heading}: {name}", of(which, read), decimals=2, only="file") for name, read in details.items()),
        Column(f"{heading}: {_('Completeness')}", partial(_upload_of, which), only="file"),
    ]


def of(which: Any, read: Callable[[Figure], Any]) -> Callable[[Line], Any]:
    """Reads one of a line's figures, if it has that one."""
    return lambda line: read(line.figures[which]) if which in line.figures else None


def _of_progress(read: Callable[[Progress], Any]) -> Callable[[Line], Any]:
    return lambda line: read(line.progress) if line.progress else None


def _upload_of(which: Any, line: Line) -> str | None:
    return write_upload(line.figures[which]) if line.school and which in line.figures else None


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
