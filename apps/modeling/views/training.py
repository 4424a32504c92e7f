from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.core.messages import BadInput
from apps.db.planner import in_bulk
from apps.jobs.queueing import start_job
from apps.modeling.dataset.available_marks import advisable_groups
from apps.modeling.dataset.examples import gather_examples, inputs_for_strengths
from apps.modeling.dataset.recipes import LabelKind, Recipe
from apps.modeling.forms.method import MethodForm
from apps.modeling.forms.recipe import RecipeForm
from apps.modeling.jobs import train_model
from apps.schools.access import PRINCIPAL, StaffRequest, allow
from apps.schools.models import School
from apps.students.models import ReportCard
from apps.students.subjects.names import SubjectNames, subject_names
from apps.ui.pages import say

LABELS_SHOWN = 10


@allow(PRINCIPAL)
@in_bulk()
def train(request: StaffRequest) -> HttpResponse:
    groups = advisable_groups()
    if not groups or not ReportCard.objects.exists():
        return render(request, "modeling/train.html")
    is_sent = request.method == "POST"
    names = subject_names(request.school)
    form = RecipeForm(request.school, groups, request.POST if is_sent else request.GET)
    method_form = MethodForm(request.POST if is_sent else None, columns=names)
    context: dict[str, Any] = {"form": form, "method_form": method_form}
    if form.is_valid():
        try:
            context["preview"] = _preview(request.school, form.recipe, names)
        except BadInput as error:
            form.add_error(None, say(error))
    if is_sent and method_form.is_valid() and form.is_valid():
        job = start_job(
            train_model,
            request.user,
            back_url=f"{request.path}?{form.answers.urlencode()}",
            recipe=form.recipe.to_json(),
            options=method_form.options.to_json(),
        )
        return redirect(job)
    return render(request, "modeling/train.html", context)


def _preview(school: School, recipe: Recipe, names: SubjectNames) -> dict[str, Any]:
    """What the job would learn from, found as the job finds it."""
    if recipe.labels.kind == LabelKind.STRENGTHS:
        inputs, students = inputs_for_strengths(school, recipe)
        return {"students": students, "subjects": [names[subject] for subject in inputs.subjects]}
    examples = gather_examples(school, recipe)
    wording, counts = recipe.labels.wording(names), examples.label_counts
    return {
        "students": examples.students,
        "subjects": [names[subject] for subject in examples.inputs.subjects],
        "labels": [
            (wording.label(label), count / len(examples.items), count / counts[0][1])
            for label, count in counts[:LABELS_SHOWN]
        ],
        "more_labels": len(counts[LABELS_SHOWN:]),
    }
