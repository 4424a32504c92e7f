"""Studies of any table: uploading, setting up, reducts and new cases."""

from typing import Any

import msgspec
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from apps.core.messages import BadInput
from apps.jobs.queueing import start_job
from apps.modeling.display.drawing import draw_tree
from apps.modeling.display.rule_list import show_rule
from apps.modeling.display.shares import series_of
from apps.modeling.forms.method import MethodForm
from apps.schools.access import UserRequest, allow
from apps.studies.jobs import EVERYONE, run_study
from apps.studies.models import Study, StudyTable, studies_of
from apps.studies.tables.forms import CaseForm, QuestionForm
from apps.studies.tables.questions import MOST_CASES, MOST_COLUMNS, MOST_ROWS
from apps.studies.views.studies import find_study, node_urls
from apps.ui.downloads import Table, download_workbook
from apps.ui.pages import paginate, say

# A small table says too little for the automatic method, which keeps only what holds on unseen rows.
ROWS_FOR_AUTOMATIC = 200


@allow(*EVERYONE)
def study_list(request: UserRequest) -> HttpResponse:
    context: dict[str, Any] = {"most_rows": MOST_ROWS, "most_columns": MOST_COLUMNS}
    if "file" in request.FILES:
        from apps.studies.tables.uploads import start_study

        try:
            return redirect("studies:set_up", start_study(request.user, request.FILES.getlist("file")[0]).pk)
        except BadInput as error:
            context["error"] = say(error)
    studies = studies_of(request.user).filter(kind=Study.Kind.TABLE).defer("model_json", "report", "rough_sets")
    return render(request, "studies/list.html", {**context, "page": paginate(request, studies)})


@allow(*EVERYONE)
def set_up(request: UserRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id, kind=Study.Kind.TABLE, owner=request.user)
    table = StudyTable.objects.defer("content").get(study=study)
    first = {"title": study.title, "method": "auto" if table.rows >= ROWS_FOR_AUTOMATIC else "id3"}
    form = QuestionForm(request.POST or None, table.columns, initial=table.answers or first)
    numeric = {column["name"]: column["name"] for column in table.columns if column["is_numeric"]}
    method_form = MethodForm(request.POST or None, columns=numeric, initial=table.answers or first)
    if form.is_valid() and method_form.is_valid():
        Study.objects.filter(pk=study.pk).update(title=form.cleaned_data["title"])
        StudyTable.objects.filter(study=study).update(answers=form.cleaned_data | method_form.cleaned_data)
        choices = {"question": msgspec.to_builtins(form.question), "options": method_form.options.to_json()}
        return redirect(start_job(run_study, request.user, back_url=request.path, study_id=study.pk, **choices))
    context = {"study": study, "stored": table, "form": form, "method_form": method_form, "has_numbers": bool(numeric)}
    return render(request, "studies/set_up.html", context)


@allow(*EVERYONE)
def reducts(request: UserRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id, kind=Study.Kind.TABLE, runs__gt=0)
    assert study.rough_sets is not None
    steps = study.rough_sets["reduct"]["steps"]
    scores = [
        (name, [(step["scores"].get(name), step["chosen"] == name) for step in steps])
        for name in study.table_question.attributes
    ]
    context = {"study": study, **study.rough_sets, "scores": scores, "is_used": bool(study.mined["reduct"])}
    return render(request, "studies/reducts.html", context)


@allow(*EVERYONE)
def new_cases(request: UserRequest, study_id: int) -> HttpResponse:
    from apps.studies.tables.new_cases import asked_columns, classify_file, explain_case

    study = find_study(request, study_id, kind=Study.Kind.TABLE, runs__gt=0)
    form = CaseForm(request.GET or None, asked_columns(study))
    context: dict[str, Any] = {"study": study, "form": form, "most_cases": MOST_CASES}
    if "file" in request.FILES:
        try:
            header, rows = classify_file(study, request.FILES.getlist("file")[0])
            header += [_("Answer"), _("Confidence (%)"), _("Rule")]
            return download_workbook(f"{_('New cases')} - {study}", Table(_("New cases"), header, rows))
        except BadInput as error:
            context["error"] = say(error)
    if form.is_valid():
        tree, found = study.tree, explain_case(study, form.case)
        context |= {
            "shown": show_rule(tree, found.rule, study.wording),
            "answer": found.label,
            "chances": [(name, p, series_of(tree.classes.index(name))) for name, p in found.probabilities.items()],
            "is_spread": len(found.paths) > 1,
            "drawing": draw_tree(request, tree, study.wording, lit=found.node_weights, node_url=node_urls(study)),
        }
    return render(request, "studies/new_cases.html", context)
