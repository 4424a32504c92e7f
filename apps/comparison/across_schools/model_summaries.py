"""What a department may know of each school's models."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import msgspec
from django.db.models import Q
from django.utils.translation import gettext as _
from django_scopes import scopes_disabled

from apps.comparison.documents import TreeSummary
from apps.comparison.marks.columns import draw_heat, school_columns
from apps.comparison.marks.selection import NAMES, SchoolFilter, SchoolInfo
from apps.comparison.marks.small_groups import FEWEST, guard_percent, guard_score, round_count, write_percent
from apps.comparison.models import SentFile
from apps.modeling.dataset.recipes import LabelKind
from apps.modeling.models import StoredModel
from apps.modeling.training.verdicts import Source, TreeVerdict
from apps.students.subjects.catalogue import SUBJECTS
from apps.ui.listings import Column, Listing


class SchoolModel(NamedTuple):
    name: str
    school: SchoolInfo
    summary: TreeSummary


@scopes_disabled()
def read_summaries(school_ids: Collection[int]) -> dict[int, list[TreeSummary]]:
    """Of the models in use."""
    found: dict[int, list[TreeSummary]] = {}
    in_use = StoredModel.objects.filter(school__in=school_ids, use__isnull=False, students__gte=FEWEST)
    columns = ["school", "grade", "for_admitted", "source", "students", "kept", "labels__kind", "report__verdict"]
    for model in in_use.values(*columns, adopted=Q(recipe__isnull=True)):
        verdict = None if model["adopted"] else msgspec.convert(model["report__verdict"], TreeVerdict | None)
        score = verdict and (verdict.best_mark if model["source"] == Source.BEST_MARK else verdict.tree)
        students = round_count(model["students"]) or 0
        found.setdefault(model["school"], []).append(
            TreeSummary(
                grade=model["grade"],
                for_admitted=model["for_admitted"],
                labels=LabelKind(model["labels__kind"]),
                source=Source(model["source"]),
                is_adopted=model["adopted"],
                students=students,
                kept=[subject for subject in model["kept"] if subject in SUBJECTS],
                accuracy=guard_score(score.accuracy, score.low, score.high, students) if score else None,
                most_common=guard_percent(verdict.most_common.accuracy, students) if verdict else None,
            )
        )
    return dict(SentFile.objects.filter(school__in=school_ids).values_list("school", "summaries")) | found


def list_models(summaries: Mapping[int, TreeSummary], schools: SchoolFilter) -> list[Listing[SchoolModel]]:
    """How each school's model does, and which subjects it keeps."""
    rows = [SchoolModel(each.name, each, summaries[id]) for id, each in schools.matching.items() if id in summaries]
    adopted = _("The department's tree")

    def interval(row: SchoolModel) -> str:
        return "{1}–{2}".format(*row.summary.accuracy) if row.summary.accuracy else "–"

    columns: list[Column[SchoolModel]] = [
        *school_columns(schools),
        Column(_("Learns from"), lambda row: adopted if row.summary.is_adopted else row.summary.labels.label),
        Column(_("Verdict of the test"), "summary.source.label", key="source"),
        Column(_("Students"), "summary.students", key="students", decimals=0),
        _percent_column(_("Accuracy (%)"), lambda summary: next(iter(summary.accuracy or ()), None), "accuracy"),
        Column(_("95% interval"), interval),
        _percent_column(_("Guessing the most common (%)"), lambda summary: summary.most_common, "most_common"),
    ]
    with_subjects = [row for row in rows if row.summary.kept]
    subjects = [key for key in SUBJECTS if any(key in row.summary.kept for row in rows)]
    kept = [_kept_column(key) for key in subjects]
    return [
        Listing(_("Each school's tree"), columns, rows, default_sort="school"),
        Listing(_("The subjects that each tree keeps"), school_columns() + kept, with_subjects, default_sort="school"),
    ]


def _percent_column(heading: str, percent: Callable[[TreeSummary], int | None], key: str) -> Column[SchoolModel]:
    def value(row: SchoolModel) -> int | str | None:
        return write_percent(percent(row.summary), row.summary.students)

    return Column(heading, value, key=key, order=lambda row: percent(row.summary), decimals=0)


def _kept_column(subject: str) -> Column[SchoolModel]:
    def place(row: SchoolModel) -> int | None:
        kept = row.summary.kept
        return kept.index(subject) + 1 if subject in kept else None

    def cell(row: SchoolModel) -> str:
        return draw_heat(f"above-{max(4 - found, 1)}", str(found)) if (found := place(row)) else draw_heat("", "")

    return Column(NAMES[subject], place, key=subject, draw=cell, css="heat")
