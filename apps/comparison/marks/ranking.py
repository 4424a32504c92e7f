"""Schools in order: by progress where entrance marks exist, and otherwise by their means."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from django.utils.translation import gettext as _

from apps.comparison.marks import columns
from apps.comparison.marks.bands import Bools, Floats
from apps.comparison.marks.charts import Axis
from apps.comparison.marks.completeness import find_optional, judge_uploads
from apps.comparison.marks.entrance_marks import SchoolsProgress, read_progress
from apps.comparison.marks.figures import FigureTable, rank, side
from apps.comparison.marks.lines import Line, Report, SchoolGroup, list_schools
from apps.comparison.marks.progress import Progress, join_progress
from apps.comparison.marks.queries import read_figures
from apps.comparison.marks.selection import ALL_SUBJECTS, Selection
from apps.schools.models import School
from apps.ui.components import write_fixed
from apps.ui.listings import Column, Listing

PICKED_OUT = 3


class Standings(NamedTuple):
    """Every school's figures in some subjects, each subject by itself and all together."""

    by_subject: FigureTable
    figures: FigureTable
    progress: Progress[Floats]
    source: SchoolsProgress

    @property
    def is_followed(self) -> Bools:
        return ~np.isnan(self.progress.gain)

    def is_mostly_followed(self, group: SchoolGroup) -> bool:
        return bool(2 * self.is_followed[group.rows].sum() >= len(group.rows))


def read_standings(chosen: Selection, subjects: Collection[str], *, bands: bool) -> Standings:
    part = chosen.slice(subjects)
    by_subject = read_figures(part, bands=bands)
    judge_uploads(part, by_subject)
    source = read_progress(chosen, part, by_subject)
    if len(subjects) == 1:
        return Standings(by_subject, by_subject, Progress(*source.by_subject[0]), source)
    figures = by_subject.join_subjects()
    # A school that has not uploaded a subject which most have would be ranked on other subjects than the rest.
    most_have = ~find_optional(part) & (by_subject.exist.sum(axis=0) > figures.exist.sum() / 2)
    figures.upload[(most_have & ~by_subject.exist & ~figures.is_from_list).any(axis=1)] = 0
    return Standings(by_subject, figures, join_progress(source.by_subject, figures.is_complete[:, 0]), source)


class SchoolRanking:
    """A group's `lines` from the first place, and the few that are so clearly `highest` or `lowest` as to be named."""

    def __init__(self, group: SchoolGroup, progress: Progress[Floats], *, by_progress: bool) -> None:
        self.by_progress, figures, rows, lines = by_progress, group.figures, group.rows, group.lines()
        if by_progress:
            values = progress.gain[rows]
            sides = side(values, progress.margin[rows])
            for line, own in zip(lines, np.transpose(progress)[rows].tolist(), strict=True):
                line.progress = Progress(*own) if own[0] > 0 else None
        else:
            values = np.where(figures.is_complete, figures.mean, np.nan)[rows, 0]
            sides = side(values - group.total.mean[0], figures.margin[rows, 0])
        places = rank(values)
        for line, place in zip(lines, places.tolist(), strict=True):
            line.place = place or None
        order = np.lexsort([places, places == 0])
        self.by_name, self.lines, self.ranked = lines, [lines[at] for at in order.tolist()], np.count_nonzero(places)
        self.highest = [_pick_out(lines[at]) for at in order[sides[order] == 1][:PICKED_OUT]]
        self.lowest = [_pick_out(lines[at]) for at in order[sides[order] == -1][::-1][:PICKED_OUT]]


def rank_column() -> Column[Line]:
    return Column(_("Rank"), "place", key="rank", decimals=0)


def rank_schools(chosen: Selection) -> Report:
    subject, subject_name = chosen.choose_subject(or_all=True)
    is_all = subject == ALL_SUBJECTS
    standings = read_standings(chosen, chosen.subject_names if is_all else [subject], bands=not is_all)
    figures, schools = standings.figures, chosen.filter_schools(standings.figures)
    totals, group = list_schools(chosen, figures, schools)
    by_progress = False
    if has_progress := standings.is_followed[group.rows].any():
        measures = {"progress": _("Progress since entrance"), "mean": _("Mean")}
        usual = "progress" if standings.is_mostly_followed(group) else "mean"
        by_progress = chosen.filters.choose("by", _("Rank by"), measures, usual) == "progress"
    ranking = SchoolRanking(group, standings.progress, by_progress=by_progress)
    partial = int((~figures.is_complete[group.rows]).sum())

    shown = [
        rank_column(),
        *columns.school_columns(schools),
        columns.coverage_column(),
        columns.students_column(heading=_("Marks given") if is_all else ""),
        *columns.upload_columns(is_shown=partial > 0),
        columns.mean_column(),
        *[columns.passed_column()] * (not is_all),
    ]
    if by_progress:
        axis = Axis.around_zero(np.array(standings.progress.interval)[:, group.rows])
        shown += columns.progress_columns(axis, follows_students=standings.source.follows_students)
    else:
        shown += columns.mean_interval_columns(Axis.around(figures.interval[:, group.rows]))
    context = {
        "schools": schools,
        "by_progress": by_progress,
        "source": standings.source,
        "province": _sum_up(totals[0]),
        "is_all": is_all,
        "lacks_entrance_marks": not has_progress and not chosen.period.is_entrance_exam(chosen.admission_years),
        "kinds": [(kind.value, kind.label, schools.kinds[kind]) for kind in School.Kind if schools.kinds[kind]],
        "hint": _count_unranked(int(ranking.ranked), partial, len(group.rows), totals[-1].out_of),
        "paragraph": _write_paragraph(totals[-1], ranking) if ranking.lowest else "",
        "ranking": ranking,
    }
    listing = Listing(_("Ranking"), shown, ranking.by_name, totals=totals, default_sort="rank")
    return Report([listing], [subject_name, *chosen.caption, *schools.caption], context)


def _pick_out(line: Line) -> dict[str, str]:
    progress = columns.write_change(line.progress.gain) if line.progress else ""
    return {"name": line.name, "mean": _write_mean(line), "progress": progress}


def _write_mean(line: Line) -> str:
    return columns.write_mark(line.figures.mean.item(line.row, 0))


def _count_unranked(ranked: int, partial: int, shown: int, expected: int) -> str:
    counts = {
        _("Schools ranked: %(count)s."): ranked,
        _("Not ranked, because their upload is partial: %(count)s."): partial,
        _("Not ranked, for want of entrance marks: %(count)s."): shown - ranked - partial,
        _("With this grade but no figure: %(count)s."): expected - shown,
    }
    return " ".join(text % {"count": count} for text, count in counts.items() if count)


def _write_paragraph(total: Line, ranking: SchoolRanking) -> str:
    if ranking.by_progress:
        text = _(
            "Over %(coverage)s, the mean is %(mean)s. Least progress, and clearly below students who entered other "
            "schools with the same marks: %(schools)s."
        )
    else:
        text = _("Over %(coverage)s, the mean is %(mean)s. Lowest, and clearly below it: %(schools)s.")
    schools = "; ".join(f"{each['name']} ({each['progress'] or each['mean']})" for each in ranking.lowest)
    return text % {"coverage": total.coverage, "mean": _write_mean(total), "schools": schools}


def _sum_up(total: Line) -> dict[str, Any]:
    if not (figure := total.figure()):
        return {}
    share = columns.share_passed(total)
    passed = f"{write_fixed(share, 1)}%" if isinstance(share, float) else share and f"{share}%"
    return {"total": total, "students": figure.students, "mean": _write_mean(total), "passed": passed}
