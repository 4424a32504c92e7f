"""One school against its province. Nothing here is narrowed by type or area, which could single out another school."""

from dataclasses import replace
from itertools import chain

import numpy as np
from django.utils.translation import gettext as _

from apps.comparison.marks import columns
from apps.comparison.marks.charts import Axis, plot_trend
from apps.comparison.marks.completeness import judge_uploads
from apps.comparison.marks.entrance_marks import may_have_progress, read_progress
from apps.comparison.marks.figures import FigureTable
from apps.comparison.marks.lines import Report, SchoolGroup
from apps.comparison.marks.progress import Progress
from apps.comparison.marks.queries import count_schools, read_figures
from apps.comparison.marks.selection import Selection
from apps.core.marks import DECIMALS
from apps.core.periods import Period, year_label
from apps.schools.models import School
from apps.ui.listings import Column, Listing

# With fewer, a principal could take their own students from the total and be left with a neighbour's figures.
FEWEST_OTHER_SCHOOLS = 3


def has_province(school: School, period: Period, grade: int) -> bool:
    """Of a period and grade in which the school itself has a figure."""
    return count_schools(school.department_id, period, grade) > FEWEST_OTHER_SCHOOLS


def compare_own(chosen: Selection, school: School) -> Report:
    row = [each.id for each in chosen.schools].index(school.pk)
    subject, subject_name = chosen.choose_subject()

    def as_province(figures: FigureTable) -> SchoolGroup:
        others = np.delete(figures.exist, row, axis=0).sum(axis=0)
        return SchoolGroup(chosen, figures, counted=others >= FEWEST_OTHER_SCHOOLS)

    tables = [chosen.slice(chosen.subject_names).columns, chosen.slice([subject], over_years=True).columns]
    part = replace(chosen.slice([]), columns=list(dict.fromkeys(chain(*tables))))
    figures = read_figures(part)
    judge_uploads(part, figures, [row])
    by_subject, by_year = (as_province(figures.take([*map(part.columns.index, each)])) for each in tables)
    by_band = as_province(read_figures(chosen.slice([subject]), bands=True))
    has_own = by_subject.figures.exist[row]
    subjects = [by_subject.line(row, at, name) for at, name in enumerate(chosen.subject_names.values()) if has_own[at]]
    spread = [line for line in (by_band.line(row), by_band.total_line()) if line.figure()]
    years = [by_year.line(row), by_year.total_line()]

    axis = Axis.around(by_subject.figures.interval[:, row], by_subject.total.interval[..., has_own])
    is_partial = not by_subject.figures.is_complete[row, has_own].all()
    overview = [
        columns.name_column(_("Subject")),
        columns.students_column(),
        *columns.upload_columns(is_shown=is_partial),
        columns.mean_column(),
        Column(_("Whole province"), lambda line: line.reference and line.reference.mean, decimals=DECIMALS),
        Column(
            _("Schools covered"),
            lambda line: line.reference and by_subject.total_line(line.column).coverage,
            css="muted small",
        ),
        *columns.mean_interval_columns(axis),
    ]
    names = columns.name_column(_("School"))
    bands = [names, columns.students_column(), columns.passed_column(), *columns.band_columns()]
    means = [each for at, year in enumerate(chosen.years) for each in columns.shaded_columns(at, year_label(year))]
    listings = [
        Listing(_("Each subject"), overview, subjects),
        Listing(f"{subject_name} · {_('Distribution')}", columns.unsortable(bands), spread),
        Listing(
            f"{subject_name} · {_('Over the years')}",
            [names, *means],
            [line for line in years if line.figures.exist[line.row].any()],
        ),
    ]
    context = {
        "trend": plot_trend(dict(enumerate(chosen.years)), years[::-1]),
        "lacks_province": not all(line.reference for line in subjects),
        "is_partial": is_partial,
        "has_shares": True,
        "fewest_others": FEWEST_OTHER_SCHOOLS,
    }
    progress = _report_progress(chosen, by_subject, row)
    own = dict(zip(("means", "bands", "years"), listings, strict=True))
    return Report(progress.listings + listings, chosen.caption, {**context, **own, **progress.context})


def _report_progress(chosen: Selection, group: SchoolGroup, row: int) -> Report:
    """In the subjects that have it, just as the department sees it."""
    if not may_have_progress(chosen, group.figures):
        return Report([], [])
    part = chosen.slice(chosen.subject_names)
    judge_uploads(part, group.figures)
    source, lines = read_progress(chosen, part, group.figures), []
    for at, (name, schools) in enumerate(zip(chosen.subject_names.values(), source.by_subject, strict=True)):
        is_followed = ~np.isnan(Progress(*schools).gain)
        if is_followed[row] and is_followed.sum() > FEWEST_OTHER_SCHOOLS:
            lines.append(replace(group.line(row, at, name), progress=Progress(*schools[:, row].tolist())))
    if not lines:
        return Report([], [])
    axis = Axis.around_zero(np.transpose([line.progress.interval for line in lines if line.progress]))
    progress = columns.progress_columns(axis, follows_students=source.follows_students)
    shown = columns.unsortable([columns.name_column(_("Subject")), *progress])
    listing = Listing(_("Progress since entrance"), shown, lines)
    return Report([listing], [], {"progress": listing, "source": source})
