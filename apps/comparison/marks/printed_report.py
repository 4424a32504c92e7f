"""The whole province in all subjects, on paper: each subject's bands, and then the schools of each type in order."""

from dataclasses import replace

from django.utils.translation import gettext as _

from apps.comparison.marks import columns
from apps.comparison.marks.figures import Figure
from apps.comparison.marks.lines import Line, Report, add_up, add_up_province, school_lines
from apps.comparison.marks.ranking import pick_out, place, rank_column, read_standings
from apps.comparison.marks.selection import Selection, read_schools
from apps.core.marks import DECIMALS
from apps.schools.models import School
from apps.ui.listings import Column, Listing


def report_on_province(chosen: Selection) -> Report:
    schools, names = read_schools(chosen.department_id).values(), chosen.subject_names
    standings = read_standings(chosen, list(names), bands=True)
    subjects = [
        replace(add_up_province(schools, chosen.grade, {None: standings.by_subject[key]}), name=name)
        for key, name in names.items()
    ]
    overview = [
        columns.name_column(_("Subject")),
        columns.coverage_column(),
        columns.students_column(),
        columns.mean_column(),
        columns.passed_column(),
        *columns.band_columns(),
    ]
    listings = [Listing(_("Whole province"), columns.unsortable(overview), subjects, page_size=None)]
    figures = {None: standings.figures} | standings.by_subject
    sections = []
    for kind in School.Kind:
        alike = [school for school in schools if school.kind == kind]
        total = add_up(_("All schools of this type"), alike, chosen.grade, figures, is_whole_province=False)
        if lines := school_lines(alike, figures, total):
            by_progress = 2 * sum(school.id in standings.progress for school in alike) >= len(lines)
            ranked = place(lines, standings.progress, by_progress=by_progress)
            shown = [
                rank_column(),
                *columns.school_columns(),
                *[columns.progress_column()] * by_progress,
                replace(columns.mean_column(), heading=_("All subjects") if len(names) > 1 else _("Mean")),
                *(column for key, name in names.items() for column in _subject_columns(key, name)),
            ]
            rows = [*ranked, *(line for line in lines if not line.place)]
            listings.append(Listing(kind.label, columns.unsortable(shown), rows, totals=[total], page_size=None))
            lowest, highest = (pick_out(ranked[::side], side, by_progress=by_progress) for side in (-1, 1))
            sections.append({"listing": listings[-1], "by_progress": by_progress, "lowest": lowest, "highest": highest})
    context = {"sections": sections, "source": standings.source, "by_progress": bool(standings.progress)}
    return Report(listings, chosen.caption, context)


def _subject_columns(key: str, name: str) -> list[Column[Line]]:
    def both(figure: Figure) -> str:
        passed = (columns.write_share_passed(figure) or "").replace(" ", "\N{NO-BREAK SPACE}")
        return f"{columns.write_mark(figure.mean)}{'' if figure.is_complete else '*'}\n{passed}"

    return [
        Column(name, columns.of(key, both), css="number two-lines", only="page"),
        Column(name, columns.of(key, lambda figure: figure.mean), decimals=DECIMALS, only="file"),
        Column(f"{name}: {_('5 or above (%)')}", columns.of(key, columns.share_passed), decimals=1, only="file"),
        Column(f"{name}: {_('Students')}", columns.of(key, lambda figure: figure.students), only="file"),
    ]
