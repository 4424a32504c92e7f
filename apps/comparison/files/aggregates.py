"""The aggregates-only file, by which a school with its own installation takes part in comparisons."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_
from typing import Any

import msgspec
from django import forms
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse, QueryDict
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django_scopes import scope, scopes_disabled

from apps.comparison import log_events
from apps.comparison.across_schools.model_summaries import read_summaries
from apps.comparison.documents import ElectivesEntry
from apps.comparison.elective_counts import read_counts, read_intakes
from apps.comparison.files.aggregates_format import (
    EDGES,
    FORMAT,
    VERSION,
    Aggregates,
    MarkEntry,
    read_aggregates,
)
from apps.comparison.marks.bands import Band
from apps.comparison.marks.completeness import judge_uploads
from apps.comparison.marks.queries import read_figures, read_school_periods
from apps.comparison.marks.slices import Slice
from apps.comparison.marks.small_groups import FEWEST
from apps.comparison.models import SentFigure, SentFile
from apps.core.messages import BadInput
from apps.core.periods import Kind, Period, Term, year_label
from apps.db.locks import lock_school
from apps.imports.flow import File, FileKind, file_kind
from apps.imports.models import Draft
from apps.schools.access import DEPARTMENT, UserRequest
from apps.schools.audit import Topic, log
from apps.schools.models import School, User
from apps.schools.school_list import lock_school_list
from apps.schools.school_names import Directory
from apps.sheets.limits import MEGABYTE, Limits
from apps.students.models import MarkHistogram
from apps.students.subjects.catalogue import SUBJECTS
from apps.ui.pages import say

MOST_MEGABYTES = 10  # ten years of a large school take under two
FIGURES_COMPARED = 50


def write_aggregates(school: School) -> str:
    """Exactly what a department would see of the school if it kept its marks there."""
    electives = [
        ElectivesEntry(year, grade, counts)
        for year, grade in read_intakes([school.pk])
        for counts in read_counts([school.pk], year, grade).values()
    ]
    models = read_summaries([school.pk]).get(school.pk, [])
    content = Aggregates(FORMAT, VERSION, school.name, list(_mark_entries(school)), electives, models)
    return msgspec.json.format(msgspec.json.encode(content), indent=1).decode()


def _mark_entries(school: School) -> Iterator[MarkEntry]:
    for period, grade in sorted(read_school_periods(school.pk), key=lambda each: (each[0][1:], each[1], each[0].year)):
        part = Slice(grade, [(period, subject) for subject in sorted(SUBJECTS)], [school.pk])
        figures = read_figures(part, bands=True, own_only=True)
        judge_uploads(part, figures)
        when = period.year, Term(period.term), Kind(period.kind), grade
        for at, (_period, subject) in enumerate(part.columns):
            if figures.bands and (figure := figures.at(0, at)):
                mean, deviation = round(figure.mean, 9), round(figure.deviation, 9)
                bands = [(EDGES[start], EDGES[stop], students) for start, stop, students in figures.bands.at(0, at)]
                yield MarkEntry(*when, subject, mean, deviation, figure.upload, bands, period.exam)


def store_aggregates(aggregates: Aggregates, school: School, admin: User) -> None:
    """They take the place of the school's earlier file."""
    figures = [_as_figure(entry, school) for entry in aggregates.marks]
    with scope(school=school.pk), transaction.atomic():
        lock_school(school.pk)
        if refusal := _find_refusal(school, _find_twin(figures, school.department.schools.exclude(pk=school.pk))):
            raise refusal
        remove_aggregates(school)
        SentFile.objects.create(school=school, electives=aggregates.electives, summaries=aggregates.models)
        SentFigure.objects.bulk_create(figures)
        log(school, admin, Topic.IMPORT, log_events.AGGREGATES_TAKEN_IN())


@scopes_disabled()
def _find_refusal(school: School, twin: School | None) -> BadInput | None:
    """Why the file cannot be this school's, given the school that has its figures already."""
    for each in filter(None, (twin, school)):
        if _own_marks().filter(school=each).exists():
            return BadInput("{school} keeps its marks here, so it needs no aggregates file.", school=each.name)
    if twin and twin != school:
        return BadInput(
            "These are the figures of {school}, which is already in the comparisons. Choose that school.",
            school=twin.name,
        )
    return None


def _own_marks() -> QuerySet[MarkHistogram]:
    """Report averages only, since a school with its own installation may confirm the department's exam lists here."""
    return MarkHistogram.objects.filter(kind=Kind.AVERAGE, numbers__gte=FEWEST)


@scopes_disabled()
def _find_twin(figures: list[SentFigure], schools: QuerySet[School]) -> School | None:
    """The one of `schools` that has these very figures. One of many may agree by chance, but not two."""
    varied = [each for each in figures if each.squares * each.numbers > each.total**2 + 1e-3]
    sample = varied[:: len(varied) // FIGURES_COMPARED + 1]
    if not sample:
        return None
    agreeing: Counter[int] = Counter()
    for source in (SentFigure, MarkHistogram):
        same = source.objects.filter(reduce(or_, map(_is_same, sample)), school__in=schools)
        agreeing.update(same.values_list("school", flat=True))
    return next((schools.get(pk=id) for id, count in agreeing.most_common(1) if count >= min(2, len(sample))), None)


class SchoolChoice(forms.Form):
    school = forms.ModelChoiceField[School](None, label=_("The school that it is from"))

    def __init__(self, data: QueryDict | None, schools: QuerySet[School], likeliest: School | None = None) -> None:
        super().__init__(data, initial={"school": likeliest})
        self.fields["school"].queryset = schools.order_by("name")  # type: ignore[attr-defined]


@file_kind
class AggregatesFiles(FileKind[Aggregates]):
    name = "aggregates"
    roles = (DEPARTMENT,)
    template = "comparison/preview_aggregates.html"
    limits = Limits(file_bytes=MOST_MEGABYTES * MEGABYTE)
    extensions = ".json"

    def read(self, draft: Draft, files: Iterable[File]) -> None:
        (file,) = files
        read_aggregates(file.data)  # Whatever else it is, it must not be kept.
        draft.cells = file.data

    def load(self, draft: Draft) -> Aggregates:
        return read_aggregates(bytes(draft.cells))

    def plan(self, draft: Draft, content: Aggregates, user: User) -> Aggregates:
        return content

    def effects(self, plan: Aggregates) -> object:
        return plan.school

    def show(self, request: UserRequest, draft: Draft, plan: Aggregates, context: dict[str, Any]) -> HttpResponse:
        """Offer only the schools that could take the file, and say why the one that it names cannot."""
        schools = request.user.department.schools.all()
        named = Directory(schools).find(plan.school)
        twin = _find_twin([_as_figure(entry, named) for entry in plan.marks], schools)
        if (likeliest := named or twin) and (refusal := _find_refusal(likeliest, twin)):
            context["refusal"] = say(refusal)
        with scopes_disabled():
            able = schools.filter(~Exists(_own_marks().filter(school=OuterRef("pk"))), Q(pk=twin.pk) if twin else Q())
        context["form"] = SchoolChoice(None, able, twin or named)
        if twin and not able.exists():
            context["seen"] = ""  # No school could take it, so there is nothing to confirm.
        context["years"] = [year_label(year) for year in sorted({entry.year for entry in plan.marks})]
        return super().show(request, draft, plan, context)

    def apply(self, plan: Aggregates, draft: Draft, user: User, choices: QueryDict) -> str:
        form = SchoolChoice(choices, user.department.schools.all())
        if not form.is_valid():
            raise BadInput("Choose the school that the file is from.")
        lock_school_list(user.department_id)  # so that two admins cannot file it under two schools at once
        store_aggregates(plan, form.cleaned_data["school"], user)
        return reverse("comparison:data")


def _is_same(figure: SentFigure) -> Q:
    sums = {
        f"{name}__range": (getattr(figure, name) - 1e-3, getattr(figure, name) + 1e-3) for name in ("total", "squares")
    }
    return Q(**figure.period._asdict(), grade=figure.grade, subject=figure.subject, numbers=figure.numbers, **sums)


@transaction.atomic
def remove_aggregates(school: School) -> None:
    with scope(school=school.pk):
        SentFile.objects.all().delete()
        SentFigure.objects.all().delete()


def _as_figure(entry: MarkEntry, school: School | None) -> SentFigure:
    students = sum(count for _low, _high, count in entry.bands)
    return SentFigure(
        school=school,
        **{name: getattr(entry, name) for name in (*Period._fields, "grade", "subject", "upload")},
        numbers=students,
        total=students * entry.mean,
        squares=(students - 1) * entry.deviation**2 + students * entry.mean**2,
        bands=[Band(EDGES.index(low), EDGES.index(high), count) for low, high, count in entry.bands],
    )
