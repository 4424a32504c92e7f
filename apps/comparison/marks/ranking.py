"""Schools in order: by progress where entrance marks exist, and otherwise by their means."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from apps.comparison.marks import columns
from apps.comparison.marks.charts import Axis
from apps.comparison.marks.completeness import optional_subjects
from apps.comparison.marks.entrance_marks import SchoolsProgress, read_progress
from apps.comparison.marks.figures import Figure, join_subjects, rank
from apps.comparison.marks.lines import Line, Report, list_schools
from apps.comparison.marks.progress import Progress, join_progress
from apps.comparison.marks.queries import read_figures
from apps.comparison.marks.selection import ALL_SUBJECTS, SchoolFilter, Selection
from apps.schools.models import School
from apps.ui.listings import Column, Listing

PICKED_OUT = 3


class Standings(NamedTuple):
    """Every school's figures in some subjects, each subject by itself and all together."""

    by_subject: dict[str, dict[int, Figure]]
    figures: dict[int, Figure]
    progress: dict[int, Progress]
    source: SchoolsProgress


def read_standings(chosen: Selection, subjects: Sequence[str], *, bands: bool) -> Standings:
    part = chosen.slice(subjects)
    found = read_figures(part, bands=bands, judged=True)
    by_subject = {subject: found[chosen.period.year, subject] for subject in subjects}
    source = read_progress(part, by_subject)
    if len(subjects) == 1:
        return Standings(by_subject, by_subject[subjects[0]], source.by_subject[subjects[0]], source)
    figures = {id: join_subjects(own.values()) for id, own in _by_school(by_subject).items()}
    for subject in by_subject.keys() - optional_subjects(chosen.grade):
        # A school that has not uploaded a subject which most have would be ranked on other subjects than the rest.
        if len(by_subject[subject]) > len(figures) / 2:
            for id in figures.keys() - by_subject[subject].keys():
                if not figures[id].is_from_list:
                    figures[id].upload = 0
    progress = {
        id: join_progress(own.values()) for id, own in _by_school(source.by_subject).items() if figures[id].is_complete
    }
    return Standings(by_subject, figures, progress, source)


def place(lines: Sequence[Line], progress: Mapping[int, Progress], *, by_progress: bool) -> list[Line]:
    """Give schools' lines their progress and places, and return those that have a place, from the first."""
    by_id = {line.school.id: line for line in lines if line.school}
    for id, line in by_id.items():
        line.progress = progress.get(id)
    if by_progress:
        values = {id: line.progress.gain for id, line in by_id.items() if line.progress}
    else:
        values = {id: line.figures[None].mean for id, line in by_id.items() if line.figures[None].is_complete}
    places = rank(values)
    for id, number in places.items():
        by_id[id].place = number
    return [by_id[id] for id in sorted(places, key=places.__getitem__)]


def rank_column() -> Column[Line]:
    return Column(_("Rank"), "place", key="rank", decimals=0)


def rank_schools(chosen: Selection) -> Report:
    subject, subject_name = chosen.choose_subject(or_all=True)
    is_all = subject == ALL_SUBJECTS
    standings = read_standings(chosen, list(chosen.subject_names) if is_all else [subject], bands=not is_all)
    schools = SchoolFilter(chosen.department_id, chosen.filters, lambda: standings.figures)
    totals, lines = list_schools(schools, chosen.grade, {None: standings.figures})
    by_progress = False
    if followed := len(standings.progress.keys() & schools.matching.keys()):
        measures = {"progress": _("Progress since entrance"), "mean": _("Mean")}
        usual = "progress" if 2 * followed >= len(lines) else "mean"
        by_progress = chosen.filters.choose("by", _("Rank by"), measures, usual) == "progress"
    ranked = place(lines, standings.progress, by_progress=by_progress)
    partial = sum(not line.figures[None].is_complete for line in lines)

    shown = [
        rank_column(),
        *columns.school_columns(can_tick=True),
        columns.coverage_column(),
        columns.students_column(heading=_("Marks given") if is_all else ""),
        *columns.upload_columns(is_shown=partial > 0),
        columns.mean_column(),
        *[columns.passed_column()] * (not is_all),
    ]
    if by_progress:
        shown += columns.progress_columns(Axis.around_zero(line.progress.interval for line in lines if line.progress))
    else:
        shown += columns.mean_interval_columns(Axis.around(line.figures[None] for line in lines))
    kinds = Counter(schools.all[id].kind for id in standings.figures)
    lowest = pick_out(ranked[::-1], -1, by_progress=by_progress)
    context = {
        "schools": schools,
        "by_progress": by_progress,
        "source": standings.source,
        "province": _sum_up(totals[0]),
        "is_all": is_all,
        "has_progress": followed > 0,
        "kinds": [(kind.value, kind.label, kinds[kind]) for kind in School.Kind if kinds[kind]],
        "hint": _count_unranked(len(ranked), partial, len(lines), totals[-1].out_of),
        "paragraph": _write_paragraph(totals[-1], lowest, by_progress=by_progress) if lowest else "",
        "lowest": lowest,
        "highest": pick_out(ranked, 1, by_progress=by_progress),
    }
    listing = Listing(_("Ranking"), shown, lines, totals=totals, default_sort="rank")
    return Report([listing], [subject_name, *chosen.caption, *schools.caption], context)


def pick_out(ranked: Sequence[Line], wanted: int, *, by_progress: bool) -> list[dict[str, Any]]:
    """The first few schools that are clearly on this side, so that none is named for what may be chance."""
    side = columns.progress_side if by_progress else Line.side
    return [
        {
            "name": line.name,
            "mean": columns.write_mark(line.figures[None].mean),
            "progress": columns.write_change(line.progress.gain) if by_progress and line.progress else "",
        }
        for line in [line for line in ranked if side(line) == wanted][:PICKED_OUT]
    ]


def _count_unranked(ranked: int, partial: int, shown: int, expected: int) -> str:
    counts = {
        _("Schools ranked: %(count)s."): ranked,
        _("Not ranked, because their upload is partial: %(count)s."): partial,
        _("Not ranked, for want of entrance marks: %(count)s."): shown - ranked - partial,
        _("With this grade but no figure: %(count)s."): expected - shown,
    }
    return " ".join(text % {"count": count} for text, count in counts.items() if count)


def _write_paragraph(total: Line, lowest: Sequence[Mapping[str, str]], *, by_progress: bool) -> str:
    if by_progress:
        text = _(
            "Over %(coverage)s, the mean is %(mean)s. Clearly below students who entered other schools with the same "
            "marks: %(schools)s."
        )
    else:
        text = _("Over %(coverage)s, the mean is %(mean)s. Lowest, and clearly below it: %(schools)s.")
    schools = "; ".join(f"{each['name']} ({each['progress'] or each['mean']})" for each in lowest)
    return text % {"coverage": total.coverage, "mean": columns.write_mark(total.figures[None].mean), "schools": schools}


def _sum_up(total: Line) -> dict[str, Any]:
    if not (figure := total.figures.get(None)):
        return {}
    mean, passed = columns.write_mark(figure.mean), columns.write_share_passed(figure)
    return {
        "covered": total.covered,
        "out_of": total.out_of,
        "students": figure.students,
        "mean": mean,
        "passed": passed,
    }


def _by_school(by_subject: Mapping[str, Mapping[int, Any]]) -> dict[int, dict[str, Any]]:
    found: dict[int, dict[str, Any]] = {}
    for subject, by_school in by_subject.items():
        for id, value in by_school.items():
            found.setdefault(id, {})[subject] = value
    return found
