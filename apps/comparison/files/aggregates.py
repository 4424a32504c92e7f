"""The aggregates-only file, by which a school with its own installation takes part in comparisons."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_
from typing import Any

from django import forms
from django.db import transaction
from django.db.models import Q
from django.http import HttpResponse, QueryDict
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django_scopes import scope, scopes_disabled

from apps.comparison import log_events
from apps.comparison.across_schools.model_summaries import Summary, read_summaries
from apps.comparison.elective_counts import BASES, SUBJECT_MEASURES, read_counts, read_intakes, round_counts
from apps.comparison.marks.completeness import judge_uploads
from apps.comparison.marks.figures import COMPLETE, EDGES
from apps.comparison.marks.queries import read_own_figures, read_school_periods
from apps.comparison.marks.slices import Slice
from apps.comparison.marks.small_groups import FEWEST
from apps.comparison.models import SentFigure, SentFile
from apps.core.marks import TOP_MARK
from apps.core.messages import BadInput
from apps.core.periods import LONGEST_EXAM_NAME, Kind, Term, year_label
from apps.core.vietnamese import tidy
from apps.db.locks import lock_school
from apps.imports.flow import File, FileKind, file_kind
from apps.imports.models import Draft
from apps.modeling.dataset.recipes import LabelKind
from apps.modeling.training.verdicts import Source
from apps.schools.access import DEPARTMENT, UserRequest
from apps.schools.audit import Topic, log
from apps.schools.models import Department, School, User
from apps.schools.school_list import lock_school_list
from apps.schools.school_names import Directory
from apps.sheets.limits import MEGABYTE, Limits
from apps.students.models import MarkHistogram
from apps.students.subjects.catalogue import SUBJECTS

FORMAT, VERSION = "nangkhieu-aggregates", 1
MOST_MEGABYTES = 10  # ten years of a large school take under two
FIGURES_COMPARED = 50
MOST_STUDENTS = 100_000
YEARS, GRADES = range(1900, 2200), range(13)


def write_aggregates(school: School) -> str:
    """Exactly what a department would see of the school if it kept its marks there."""
    content = {
        "format": FORMAT,
        "version": VERSION,
        "school": school.name,
        "marks": list(_mark_entries(school)),
        "electives": [
            {"year": year, "grade": grade, "counts": counts}
            for year, grade in read_intakes([school.pk])
            for counts in read_counts([school.pk], year, grade).values()
        ],
        "models": read_summaries([school.pk]).get(school.pk, []),
    }
    return json.dumps(content, ensure_ascii=False, indent=1)


def _mark_entries(school: School) -> Iterator[dict[str, Any]]:
    periods = read_school_periods(school.pk)
    years = {period.year for period, _grade in periods}
    for when, grade in sorted({(period._replace(year=0), grade) for period, grade in periods}):
        part = Slice(school.department_id, when, grade, list(SUBJECTS), [school.pk], years)
        figures = read_own_figures(part, bands=True)
        judge_uploads(part, figures)
        for (_school, year, subject), figure in sorted(figures.items()):
            yield {
                **{"year": year, "term": when.term, "kind": when.kind, "grade": grade, "subject": subject},
                **({"exam": when.exam} if when.exam else {}),
                "mean": round(figure.mean, 9),
                "deviation": round(figure.deviation, 9),
                "upload": figure.upload,
                "bands": [[EDGES[start], EDGES[stop], students] for start, stop, students in figure.bands],
            }


class Aggregates:
    """A file whose every part has been checked, since it comes from outside."""

    def __init__(self, data: bytes) -> None:
        try:
            content = json.loads(data)
            _require(content["format"] == FORMAT)
        except (ValueError, LookupError, TypeError, RecursionError):
            raise BadInput(
                "This is not an aggregates file. The school's principal makes one on the page “Against the province”."
            ) from None
        if content.get("version") != VERSION:
            raise BadInput("This file was made by another version of the program. Use the same version in both places.")
        try:
            self.name = tidy(content["school"])
            _require(self.name.isprintable())
            self.figures = [_read_figure(entry) for entry in content["marks"]]
            self.electives = [_read_electives(entry) for entry in content["electives"]]
            self.summaries = [_read_summary(entry) for entry in content["models"]]
            _require(len({(each.period, each.grade, each.subject) for each in self.figures}) == len(self.figures))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise BadInput(
                "This aggregates file is damaged or has been edited. Ask the school for a new one."
            ) from None

    def store(self, school: School, admin: User) -> None:
        """Take the place of the school's earlier file."""
        with scope(school=school.pk), transaction.atomic():
            lock_school(school.pk)
            if MarkHistogram.objects.filter(numbers__gte=FEWEST).exists():
                raise BadInput("{school} keeps its marks here, so it needs no aggregates file.", school=school.name)
            if twin := self._find_twin(school):
                raise BadInput(
                    "These are the figures of {school}, which is already in the comparisons. Choose that school.",
                    school=twin,
                )
            remove_aggregates(school)
            SentFile.objects.create(school=school, electives=self.electives, summaries=self.summaries)
            for figure in self.figures:
                figure.school = school
            SentFigure.objects.bulk_create(self.figures)
            log(school, admin, Topic.IMPORT, log_events.AGGREGATES_TAKEN_IN())

    @scopes_disabled()
    def _find_twin(self, school: School) -> str | None:
        """The name of another school that has these very figures. One of many may agree by chance, but not two."""
        varied = [each for each in self.figures if each.squares * each.numbers > each.total**2 + 1e-3]
        sample = varied[:: len(varied) // FIGURES_COMPARED + 1]
        if not sample:
            return None
        agreeing: Counter[str] = Counter()
        for source in (SentFigure, MarkHistogram):
            others = source.objects.filter(school__department=school.department_id).exclude(school=school)
            agreeing.update(others.filter(reduce(or_, map(_is_same, sample))).values_list("school__name", flat=True))
        return next((name for name, count in agreeing.most_common(1) if count >= min(2, len(sample))), None)


class SchoolChoice(forms.Form):
    school = forms.ModelChoiceField[School](None, label=_("The school that it is from"))

    def __init__(self, data: QueryDict | None, department: Department, named: str) -> None:
        super().__init__(data, initial={"school": Directory(department.schools.all()).find(named)})
        self.fields["school"].queryset = department.schools.order_by("name")  # type: ignore[attr-defined]


@file_kind
class AggregatesFiles(FileKind[Aggregates]):
    name = "aggregates"
    roles = (DEPARTMENT,)
    template = "comparison/preview_aggregates.html"
    limits = Limits(file_bytes=MOST_MEGABYTES * MEGABYTE)
    extensions = ".json"

    def read(self, draft: Draft, files: Iterable[File]) -> None:
        (file,) = files
        Aggregates(file.data)  # Whatever else it is, it must not be kept.
        draft.cells = file.data

    def load(self, draft: Draft) -> Aggregates:
        return Aggregates(bytes(draft.cells))

    def plan(self, draft: Draft, content: Aggregates, user: User) -> Aggregates:
        return content

    def effects(self, plan: Aggregates) -> object:
        return plan.name

    def show(self, request: UserRequest, draft: Draft, plan: Aggregates, context: dict[str, Any]) -> HttpResponse:
        context["form"] = SchoolChoice(None, request.user.department, plan.name)
        context["years"] = [year_label(year) for year in sorted({figure.year for figure in plan.figures})]
        return super().show(request, draft, plan, context)

    def apply(self, plan: Aggregates, draft: Draft, user: User, choices: QueryDict) -> str:
        form = SchoolChoice(choices, user.department, plan.name)
        if not form.is_valid():
            raise BadInput("Choose the school that the file is from.")
        lock_school_list(user.department_id)  # so that two admins cannot file it under two schools at once
        plan.store(form.cleaned_data["school"], user)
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


def _read_figure(entry: dict[str, Any]) -> SentFigure:
    bands = [
        (EDGES.index(low), EDGES.index(high), _whole(students, range(MOST_STUDENTS)))
        for low, high, students in entry["bands"]
    ]
    starts, stops, counts = zip(*bands, strict=True)
    _require((0, *stops) == (*starts, len(EDGES) - 1) and all(start < stop for start, stop, _count in bands))
    if min(counts) < FEWEST:
        raise BadInput("The file has a figure over fewer than {fewest} students, so it is refused.", fewest=FEWEST)
    students, mean, deviation = sum(counts), entry["mean"], entry["deviation"]
    _require(0 <= mean <= TOP_MARK and 0 <= deviation <= TOP_MARK and entry["subject"] in SUBJECTS)
    exam = tidy(entry.get("exam", ""))
    _require(len(exam) <= LONGEST_EXAM_NAME and exam.isprintable() and (not exam or entry["kind"] == Kind.EXTERNAL))
    return SentFigure(
        year=_whole(entry["year"], YEARS),
        term=Term(entry["term"]).value,
        kind=Kind(entry["kind"]).value,
        exam=exam,
        grade=_whole(entry["grade"], GRADES),
        subject=entry["subject"],
        numbers=students,
        total=students * mean,
        squares=(students - 1) * deviation**2 + students * mean**2,
        upload=_whole(entry["upload"], range(0, COMPLETE + 1, 10)),
        bands=bands,
    )


def _read_electives(entry: dict[str, Any]) -> dict[str, Any]:
    counts = round_counts({key: _whole(count, range(MOST_STUDENTS)) for key, count in entry["counts"].items()})
    for key in counts:
        measure, _, subject = key.partition(":")
        _require(BASES.get(measure, measure) in counts and measure in (*BASES, *BASES.values()))
        _require(bool(subject) == (measure in SUBJECT_MEASURES) and len(subject) <= 100 and subject.isprintable())
    return {"year": _whole(entry["year"], YEARS), "grade": _whole(entry["grade"], GRADES), "counts": counts}


def _read_summary(entry: dict[str, Any]) -> Summary:
    percents = range(101)
    accuracy, most_common = entry["accuracy"], entry["most_common"]
    _require(accuracy is None or len(accuracy) == 3)
    return Summary(
        grade=_whole(entry["grade"], GRADES),
        for_admitted=bool(entry["for_admitted"]),
        labels=LabelKind(entry["labels"]).value,
        source=Source(entry["source"]).value,
        is_adopted=bool(entry["is_adopted"]),
        students=_whole(entry["students"], range(FEWEST, 100 * MOST_STUDENTS, FEWEST)),
        kept=[subject for subject in entry["kept"] if subject in SUBJECTS],
        accuracy=None if accuracy is None else [_whole(percent, percents) for percent in accuracy],
        most_common=None if most_common is None else _whole(most_common, percents),
    )


def _whole(value: Any, allowed: range) -> int:
    _require(type(value) is int and value in allowed)
    return int(value)


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError
