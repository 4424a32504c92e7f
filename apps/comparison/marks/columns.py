"""The columns that comparison tables share.

Cells are put together here and not in templates, since a heat map has many hundreds. Users' text goes through `escape`.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.utils.formats import get_format
from django.utils.html import escape
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from apps.comparison.listing import Column
from apps.comparison.marks.charts import Axis, draw_axis, draw_bands, draw_interval
from apps.comparison.marks.figures import EDGES, Figure
from apps.comparison.marks.selection import SchoolInfo
from apps.core.vietnamese import fold

NO_FIGURE = '<td class="number muted">–</td>'
# How far from the province's mean each deeper shade of the heat map begins.
SHADES = (0.15, 0.5, 1.0)


@dataclass(slots=True)
class Line:
    """A row: a school, a subject or a total, with its figures under whatever names the table gives them."""

    name: str
    figures: Mapping[Any, Figure] = field(default_factory=dict)
    school: SchoolInfo | None = None
    province: Mapping[Any, Figure] = field(default_factory=dict)  # what each figure is set against


class Columns:
    """Makes columns in the reader's language. `which` names one of a line's figures."""

    def __init__(self) -> None:
        self.separators = str.maketrans({".": get_format("DECIMAL_SEPARATOR"), ",": get_format("THOUSAND_SEPARATOR")})
        self.complete, self.partial, self.about = _("Complete"), _("Partial"), _("About %(percent)s%%")
        self.verdicts = {1: _("Clearly above"), 0: _("No clear difference"), -1: _("Clearly below")}

    def write(self, value: float, form: str = ".2f") -> str:
        return format(value, form).translate(self.separators)

    def number(self, heading: str, value: Callable[[Any], Any], key: str = "", form: str = ".2f") -> Column[Any]:
        def cell(row: Any) -> str:
            found = value(row)
            return NO_FIGURE if found is None else f'<td class="number">{self.write(found, form)}</td>'

        return Column(heading, value, cell, key)

    def names(self, heading: str) -> Column[Any]:
        return Column(heading, lambda line: line.name, lambda line: f'<th scope="row">{escape(line.name)}</th>', css="")

    def schools(self, picked: Collection[SchoolInfo] | None = None) -> list[Column[Any]]:
        """With `picked`, each school has a box to tick for a closer look."""

        def cell(line: Any) -> str:
            name: str = escape(line.name)
            if line.school and picked is not None:
                id, state = line.school.id, " checked" * (line.school in picked)
                box = f'<input id="school-{id}" type="checkbox" form="filters" name="school" value="{id}"{state}>'
                name = f'<label class="choice">{box}{name}</label>'
            return f'<th scope="row" class="school">{name}</th>'

        return [
            Column(_("School"), lambda line: line.name, cell, "school", lambda line: fold(line.name), css=""),
            Column(_("Area"), lambda line: line.school and line.school.area),
        ]

    def students(self, which: Any = None, heading: str = "") -> Column[Line]:
        key = "" if heading else "students"
        return self.number(heading or _("Students"), _of(which, lambda figure: figure.students), key, ",")

    def upload(self, which: Any = None, heading: str = "") -> Column[Line]:
        def value(line: Line) -> str | None:
            figure = line.figures.get(which)
            return self.upload_text(figure) if figure and line.school else None

        def cell(line: Line) -> str:
            text = value(line) or ""
            css = "muted" if text in ("", self.complete) else "badge warning"
            return f'<td><span class="{css}">{text}</span></td>'

        return Column(heading or _("Completeness"), value, cell, css="")

    def upload_text(self, figure: Figure) -> str:
        if figure.is_complete:
            return self.complete
        return self.about % {"percent": figure.upload} if figure.upload else self.partial

    def mean(self, which: Any = None, heading: str = "") -> Column[Line]:
        return self.number(heading or _("Mean"), _of(which, lambda figure: figure.mean), "" if heading else "mean")

    def interval(self, axis: Axis) -> list[Column[Line]]:
        def text(line: Line) -> str:
            figure = line.figures.get(None)
            return (
                f'<td class="number muted">{"–".join(map(self.write, figure.interval))}</td>' if figure else NO_FIGURE
            )

        def picture(line: Line) -> str:
            figure = line.figures.get(None)
            return f'<td class="picture">{draw_interval(axis, figure, line.province.get(None)) if figure else ""}</td>'

        return [
            Column(_("95% interval"), cell=text),
            Column(_("95% interval: from"), _of(None, lambda figure: figure.interval[0])),
            Column(_("95% interval: to"), _of(None, lambda figure: figure.interval[1])),
            Column(axis_heading(axis), cell=picture, css="picture"),
        ]

    def verdict(self) -> Column[Line]:
        def value(line: Line) -> str | None:
            side = side_of(line, None)
            return None if side is None else self.verdicts[side]

        def cell(line: Line) -> str:
            css = {1: "badge info", -1: "badge error"}.get(side_of(line, None) or 0, "muted small")
            return f'<td><span class="{css}">{value(line) or ""}</span></td>'

        return Column(_("Against the overall mean"), value, cell, css="")

    def bands(self) -> list[Column[Line]]:
        """A picture, and a column for each band. Joined bands share a cell."""

        def picture(line: Line) -> str:
            figure = line.figures.get(None)
            return f'<td class="picture">{draw_bands(figure) if figure else ""}</td>'

        return [Column(_("Share of students"), cell=picture, css="picture"), *map(self._band, range(len(EDGES) - 1))]

    def band_name(self, start: int, stop: int) -> str:
        low, high = self.write(EDGES[start], "g"), self.write(EDGES[stop], "g")
        return f"{low}–{high}" if stop == len(EDGES) - 1 else f"{low}–<{high}"

    def shaded(self, which: Any, heading: str) -> list[Column[Line]]:
        """A heat map's column: the mean, shaded by its distance from the province's, above the number of students."""

        def cell(line: Line) -> str:
            figure = line.figures.get(which)
            if not figure:
                return '<td class="heat muted">–</td>'
            shade, note = "", self.write(figure.students, ",")
            if not figure.is_complete:
                shade, note = "partial", f"{note} · {self.upload_text(figure)}"
            elif province := line.province.get(which):
                difference = figure.mean - province.mean
                shade = f"{'above' if difference > 0 else 'below'}-{sum(abs(difference) >= step for step in SHADES)}"
            arrow = {1: " ▲", -1: " ▼"}.get(side_of(line, which) or 0, "")
            return f'<td class="heat {shade}"><b>{self.write(figure.mean)}{arrow}</b> <small>{note}</small></td>'

        order = _of(which, lambda figure: figure.mean if figure.is_complete else None)
        return [
            Column(heading, _of(which, lambda figure: figure.mean), cell, str(which), order, css="heat"),
            Column(f"{heading}: ±", _of(which, lambda figure: figure.margin)),
            Column(f"{heading}: {_('Students')}", self.students(which).value),
            Column(f"{heading}: {_('Completeness')}", self.upload(which).value),
        ]

    def _band(self, at: int) -> Column[Line]:
        def value(line: Line) -> int | str | None:
            for start, stop, students in line.figures[None].bands if line.figures else ():
                if start == at:
                    return students if stop == at + 1 else f"{students} ({self.band_name(start, stop)})"
            return None

        def cell(line: Line) -> str:
            if not line.figures:
                return NO_FIGURE
            for start, stop, students in line.figures[None].bands:
                if start == at:
                    text = ("" if line.school else "≈ ") + self.write(students, ",")
                    css = "band" if stop == at + 1 else "band joined"
                    return f'<td class="{css}" colspan="{stop - start}"><span>{text}</span></td>'
            return ""

        return Column(self.band_name(at, at + 1), value, cell, css=f"band band-{at}")


def axis_heading(axis: Axis) -> SafeString:
    return SafeString(f'<span class="visually-hidden">{_("Chart")}</span>{draw_axis(axis)}')


def side_of(line: Line, which: Any) -> int | None:
    """1 if clearly above the province, -1 if clearly below, 0 if neither; None if it cannot be judged."""
    figure, province = line.figures.get(which), line.province.get(which)
    if not (figure and province and figure.is_complete):
        return None
    lead = figure.sure_lead(province.mean)
    return (lead > 0) - (lead < 0)


def _of(which: Any, read: Callable[[Figure], Any]) -> Callable[[Line], Any]:
    return lambda line: read(line.figures[which]) if which in line.figures else None
