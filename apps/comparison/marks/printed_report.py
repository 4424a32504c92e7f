"""The whole province in all subjects, on paper: each subject's bands, and then the schools of each type in order."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from apps.comparison.marks import columns
from apps.comparison.marks.bands import Floats
from apps.comparison.marks.figures import FigureTable, as_shown
from apps.comparison.marks.lines import Line, Report, SchoolGroup
from apps.comparison.marks.ranking import SchoolRanking, rank_column, read_standings
from apps.comparison.marks.selection import Selection
from apps.core.marks import DECIMALS
from apps.schools.models import School
from apps.ui.components import separators
from apps.ui.listings import Column, Listing


def report_on_province(chosen: Selection) -> Report:
    names = list(chosen.subject_names.values())
    standings = read_standings(chosen, chosen.subject_names, bands=True)
    province = SchoolGroup(chosen, standings.by_subject)
    overview = [
        columns.name_column(_("Subject")),
        columns.coverage_column(),
        columns.students_column(),
        columns.mean_column(),
        columns.passed_column(),
        *columns.band_columns(),
    ]
    subjects = [province.total_line(at, name) for at, name in enumerate(names)]
    listings = [Listing(province.name, columns.unsortable(overview), subjects, page_size=None)]
    kinds, cells, sections = np.array([each.kind for each in chosen.schools]), _draw_cells(standings.by_subject), []
    for kind in School.Kind:
        if not (alike := (kinds == kind.value)[:, None] & standings.figures.exist).any():
            continue
        group = SchoolGroup(chosen, standings.figures, _("All schools of this type"), kinds == kind.value)
        ranking = SchoolRanking(group, standings.progress, by_progress=standings.is_mostly_followed(group))
        total = standings.by_subject.pool(alike, is_whole_province=False)
        shown = [
            replace(rank_column(), draw=lambda line: f'<td class="number">{line.place or "–"}</td>'),
            *columns.school_columns(),
            *[columns.progress_column()] * ranking.by_progress,
            replace(
                columns.mean_column(),
                heading=_("All subjects") if len(names) > 1 else _("Mean"),
                draw=_draw_means(group),
            ),
        ]
        for at, drawn in enumerate(np.vstack([cells, _draw_cells(total)]).T.tolist()):
            shown += _subject_columns(at, names[at], standings.by_subject, total, drawn)
        totals = [group.total_line()]
        listings.append(Listing(kind.label, columns.unsortable(shown), ranking.lines, totals=totals, page_size=None))
        sections.append((listings[-1], ranking))
    context = {"sections": sections, "source": standings.source, "by_progress": standings.is_followed.any()}
    return Report(listings, chosen.caption, context)


def _subject_columns(
    at: int, name: str, schools: FigureTable, total: FigureTable, cells: list[str]
) -> list[Column[Line]]:
    """`cells` has the schools' rows, and then the total's."""

    def in_file(column: Column[Line], heading: str) -> Column[Line]:
        def read(line: Line) -> Any:
            return column.read(Line(name, schools if line.school else total, line.row, at))

        return Column(heading, read, decimals=column.decimals, only="file")

    return [
        Column(name, draw=lambda line: cells[line.row], css="number two-lines"),
        in_file(columns.mean_column(), name),
        *(in_file(each, f"{name}: {each.heading}") for each in (columns.passed_column(), columns.students_column())),
    ]


def _draw_means(group: SchoolGroup) -> Callable[[Line], str]:
    means = as_shown(np.append(group.figures.mean, group.total.mean))
    cells = _write_each(means, f'<td class="number">{{:.{DECIMALS}f}}</td>').tolist()
    return lambda line: cells[line.row]


def _draw_cells(figures: FigureTable) -> NDArray[Any]:
    """Each mean above its share at the pass mark. There are thousands, so they are written a table at a time."""
    signs, percents = figures.share_passed
    exact = _write_each(as_shown(percents, 1), "{:.1f}%")
    bounds = signs.astype(object) + _write_each(np.floor(percents), "\N{NO-BREAK SPACE}{:.0f}%")
    means = _write_each(as_shown(figures.mean), f'<td class="number two-lines">{{:.{DECIMALS}f}}')
    means[~figures.is_complete] += "*"
    cells = means + "\n" + np.where(signs == "", exact, bounds) + "</td>"
    cells[~figures.exist] = '<td class="number two-lines">–</td>'
    return np.asarray(cells)


def _write_each(values: Floats, pattern: str) -> NDArray[Any]:
    distinct, at = np.unique(values, return_inverse=True)
    point = ".".translate(separators())
    texts = [pattern.format(value).replace(".", point) if value >= 0 else "" for value in distinct.tolist()]
    return np.array(texts, object)[at]
