"""One school against its province. Nothing here is narrowed by type or area, which could single out another school."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from apps.comparison.marks import columns
from apps.comparison.marks.charts import Axis, plot_trend
from apps.comparison.marks.lines import Line, Report, add_up_province
from apps.comparison.marks.queries import read_figures
from apps.comparison.marks.selection import Selection, read_schools
from apps.core.marks import DECIMALS
from apps.core.periods import year_label
from apps.schools.models import School
from apps.ui.listings import Column, Listing

# With fewer, a principal could take their own students from the total and be left with a neighbour's figures.
FEWEST_OTHER_SCHOOLS = 3


def compare_own(chosen: Selection, school: School) -> Report:
    schools, year = read_schools(school.department_id), chosen.period.year
    subject, subject_name = chosen.choose_subject()
    own = read_figures(chosen.slice(chosen.subject_names, chosen.years, [school.pk]), bands=True, judged=True)
    everyone = read_figures(chosen.slice(chosen.subject_names.keys() - {subject}))
    if earlier := set(chosen.years) - {year}:
        everyone |= read_figures(chosen.slice([subject], earlier))
    everyone |= read_figures(chosen.slice([subject]), bands=True)

    def both(name: str, keys: Mapping[Any, tuple[int, str]]) -> tuple[Line, Line]:
        """The school's line and the province's. `keys` gives each figure's year and subject."""
        enough = {
            which: everyone[key]
            for which, key in keys.items()
            if len(everyone[key].keys() - {school.pk}) >= FEWEST_OTHER_SCHOOLS
        }
        province = add_up_province(schools.values(), chosen.grade, enough)
        figures = {which: own[key][school.pk] for which, key in keys.items() if own[key]}
        return Line(name, figures, schools[school.pk], province.figures), province

    pairs = [both(name, {None: (year, key)}) for key, name in chosen.subject_names.items()]
    subjects = [line for line, _province in pairs if line.figures]
    coverage = {line.name: province.coverage for line, province in pairs if province.figures}
    spread = both(school.name, {None: (year, subject)})
    years = both(school.name, {each: (each, subject) for each in chosen.years})

    axis = Axis.around(figure for line in subjects for figure in (*line.figures.values(), *line.against.values()))
    overview = [
        columns.name_column(_("Subject")),
        columns.students_column(),
        *columns.upload_columns(is_shown=not all(line.figures[None].is_complete for line in subjects)),
        columns.mean_column(),
        Column(_("Whole province"), lambda line: line.against[None].mean if line.against else None, decimals=DECIMALS),
        Column(_("Schools covered"), lambda line: coverage.get(line.name), css="muted small"),
        *columns.mean_interval_columns(axis),
    ]
    names = columns.name_column(_("School"))
    bands = [names, columns.students_column(), columns.passed_column(), *columns.band_columns()]
    means = [names, *(column for each in chosen.years for column in columns.shaded_columns(each, year_label(each)))]
    listings = [
        Listing(_("Each subject"), overview, subjects),
        *(
            Listing(f"{subject_name} · {title}", columns.unsortable(shown), [line for line in lines if line.figures])
            for title, shown, lines in ((_("Distribution"), bands, spread), (_("Over the years"), means, years))
        ),
    ]
    context = {
        "trend": plot_trend(chosen.years, [(line.name, line.figures) for line in reversed(years)]),
        "lacks_province": not all(line.against for line in subjects),
        "has_shares": True,
        "fewest_others": FEWEST_OTHER_SCHOOLS,
    }
    return Report(listings, chosen.caption, context)
