"""Advice for marks that are typed in or changed for a moment. Nothing here is stored."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.core.marks import show_mark
from apps.core.messages import BadInput
from apps.electives.computing.batch_plan import bases_for, cohort_of, grades_ahead, likeliest_group, plan_batch
from apps.electives.computing.batches import read_cohort
from apps.electives.computing.recommendations import recommend
from apps.electives.computing.smallest_changes import smallest_changes
from apps.electives.display.group_list import advised_groups
from apps.electives.display.student_case import Case
from apps.electives.display.wording import Advice, names_in
from apps.electives.forms import MarksForm
from apps.electives.models import Basis, Batch
from apps.electives.views.finding import find_case_or_404
from apps.modeling.dataset.inputs import Row
from apps.modeling.display.drawing import draw_tree
from apps.modeling.display.shares import series_of
from apps.modeling.training.versions import model_for
from apps.schools.access import STAFF, StaffRequest, allow
from apps.schools.models import School
from apps.students.classes.groups import group_choices
from apps.students.subjects.names import SubjectNames, subject_names, subjects_of
from apps.students.visibility import reach_of
from apps.ui.pages import render_page

CHANGES_SHOWN = 3
NOTICED_GAP = 0.05  # between a rule's accuracy and the chance of its answer


@allow(*STAFF)
def try_marks(request: StaffRequest) -> HttpResponse:
    cohorts = {cohort.key: cohort for cohort in map(cohort_of, advised_groups(reach_of(request.user)).values())}
    cohort = cohorts.get(request.GET.get("group", "")) or likeliest_group(cohorts.values())
    if cohort is None:
        return redirect("electives:overview")
    context: dict[str, Any] = {"choices": group_choices(cohorts.values()), "group": cohort}
    # As the group was last advised, if that still holds, so that the same marks give the same answer.
    last = Batch.objects.filter(
        cohort_year=cohort.year, cohort_grade=cohort.grade, for_admitted=cohort.is_admission_list
    ).last()
    model = model_for(cohort)
    is_current = last and (model is None or model.created_at < last.at) and last.basis in bases_for(model)
    basis = last.basis if last and is_current else None
    try:
        batch = plan_batch(request.school, cohort, last.grade if last else grades_ahead(cohort)[0], basis)
    except BadInput as error:
        return render(request, "electives/try.html", {**context, "problem": error})
    names = names_in(batch, subject_names(request.school))
    form = marks_form(request, batch, names, request.POST or None)
    context |= {"batch": batch, "form": form}
    if form.is_valid():
        read_cohort(batch)
        context |= show_reasoning(request, Case(Advice(recommend(batch, form.row), names)), with_tree=False)
    return render_page(request, "electives/try.html", context, parts=("trial",))


@allow(*STAFF)
@require_POST
def what_if(request: StaffRequest, student_id: int) -> HttpResponse:
    actual = find_case_or_404(request, student_id)
    form = marks_form(request, actual.batch, actual.advice.names, request.POST)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        tried = recommend(actual.batch, form.row)
        is_same = set(tried.advised) == set(actual.recommendation.advised)
        context |= {"case": Case(Advice(tried, actual.advice.names)), "is_same": is_same}
    return render(request, "electives/_what_if.html", context)


@allow(*STAFF)
def changes(request: StaffRequest, student_id: int) -> HttpResponse:
    case = find_case_or_404(request, student_id)
    names = case.advice.names
    found = smallest_changes(case.recommendation, _top_marks(request.school))[:CHANGES_SHOWN]
    lines = [
        (names[each.subject], show_mark(each.before), show_mark(each.after), Advice(each.result, names).summary)
        for each in found
    ]
    return render(request, "electives/_changes.html", {"changes": lines})


def marks_form(
    request: StaffRequest, batch: Batch, names: SubjectNames, data: Any = None, marks: Row | None = None
) -> MarksForm:
    return MarksForm(data, batch.inputs, _top_marks(request.school), names, marks)


def show_reasoning(request: StaffRequest, case: Case, *, with_tree: bool = True) -> dict[str, Any]:
    """The case with the rule that fired, and its way through the tree."""
    tree, rule = case.batch.tree, case.rule
    if tree is None or rule is None or case.batch.basis == Basis.COMMON:
        return {"case": case}
    from apps.mining.explanation import explain

    weights = explain(tree, case.recommendation.marks).node_weights
    return {
        "case": case,
        "fired": {
            "answer": case.advice.names[rule.label],
            "series": series_of(tree.classes.index(rule.label)),
            "students": case.wording.count(rule.rows),
            "accuracy": rule.accuracy,
            "differs": abs(case.recommendation.evidence.get(rule.label, rule.accuracy) - rule.accuracy) >= NOTICED_GAP,
            "weight": weights.get(rule.leaf, 0),
        },
        "drawing": draw_tree(request, tree, case.wording, lit=weights) if with_tree else None,
    }


def _top_marks(school: School) -> Mapping[str, float]:
    """An adopted model may read a subject that the school lacks."""
    return defaultdict(lambda: school.top_mark, {subject.key: subject.top_mark for subject in subjects_of(school)})
