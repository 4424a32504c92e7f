"""One school against its province. Nothing here is narrowed by type or area, which could single out another school."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from apps.comparison.listing import Listing
from apps.comparison.marks.charts import Axis, plot_trend
from apps.comparison.marks.columns import Columns, Line
from apps.comparison.marks.figures import Figure, pool
from apps.comparison.marks.queries import Figures, read_figures, read_judged
from apps.comparison.marks.reports import Report
from apps.comparison.marks.selection import NAMES, SchoolInfo, Selection
from apps.comparison.marks.small_groups import pool_bands
from apps.core.periods import year_label
from apps.schools.models import School

# With fewer, a principal could take their own students from the total and be left with a neighbour's figures.
FEWEST_OTHER_SCHOOLS = 3


def compare_own(chosen: Selection, school: School) -> Report:
    info = SchoolInfo(school.pk, school.name, school.kind, school.area)
    year, subject = chosen.period.year, NAMES[chosen.subject]

    def both(name: str, own: Figures, everyone: Figures, keys: Mapping[Any, tuple[int, str]]) -> tuple[Line, Line]:
        figures = {which: own[key][school.pk] for which, key in keys.items() if own[key]}
        totals = {which: total for which, key in keys.items() if (total := _province(everyone[key], school))}
        return Line(name, figures, info, totals), Line(_("Whole province"), totals)

    own_marks = read_judged(chosen.slice(chosen.subject_names, chosen.years, [school.pk]), bands=True)
    means = read_figures(chosen.slice(chosen.subject_names))
    means |= read_figures(chosen.slice([chosen.subject], chosen.years))
    means |= read_figures(chosen.slice([chosen.subject]), bands=True)
    subjects = [both(name, own_marks, means, {None: (year, key)})[0] for key, name in chosen.subject_names.items()]
    subjects = [line for line in subjects if line.figures]
    spread = both(school.name, own_marks, means, {None: (year, chosen.subject)})
    own, province = both(school.name, own_marks, means, {each: (each, chosen.subject) for each in chosen.years})

    make = Columns()
    axis = Axis.around(figure for line in subjects for figure in (*line.figures.values(), *line.province.values()))
    overview = [
        make.names(_("Subject")),
        make.students(),
        make.upload(),
        make.mean(),
        make.number(_("Whole province"), lambda line: line.province[None].mean if line.province else None, "province"),
        *make.interval(axis),
        make.verdict(),
    ]
    years = [column for each in chosen.years for column in make.shaded(each, year_label(each))]
    listings = [
        Listing(_("Each subject"), overview, subjects),
        Listing(
            f"{subject} · {_('Distribution')}",
            [make.names(_("School")), replace(make.students(), key=""), *make.bands()],
            [line for line in spread if line.figures],
        ),
        Listing(
            f"{subject} · {_('Over the years')}",
            [make.names(_("School")), *(replace(column, key="") for column in years)],
            [line for line in (own, province) if line.figures],
        ),
    ]
    context = {
        "trend": plot_trend(chosen.years, [(line.name, line.figures) for line in (province, own)]),
        "lacks_province": not all(line.province for line in subjects),
        "fewest_others": FEWEST_OTHER_SCHOOLS,
    }
    return Report(listings, context=context)


def _province(figures: Mapping[int, Figure], school: School) -> Figure | None:
    total = pool(list(figures.values()))
    if not total or len(figures.keys() - {school.pk}) < FEWEST_OTHER_SCHOOLS:
        return None
    if all(figure.bands for figure in figures.values()):
        total.bands = pool_bands(list(figures.values()))
    return total
