"""Studies of any table: uploading, examples, setting up, reducts and new cases."""

import sys
from functools import partial
from typing import Any

import msgspec
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.imports.flow import receive_files
from apps.jobs.downloads import Workbook, send_workbook
from apps.jobs.queueing import start_job
from apps.modeling.display.cards import series_of
from apps.modeling.display.drawing import draw_tree
from apps.modeling.display.rule_list import show_rule
from apps.modeling.forms.method import MethodForm
from apps.schools.access import UserRequest, allow
from apps.schools.models import User
from apps.sheets import read_frame
from apps.studies.examples import EXAMPLES
from apps.studies.jobs import run_study
from apps.studies.models import Study, StudyTable, start_study, studies_of
from apps.studies.tables.files import EVERYONE, CasesFile, TableFile
from apps.studies.tables.forms import CATEGORY, NUMBER, CaseForm, QuestionForm
from apps.studies.views.studies import find_study
from apps.studies.working.steps import explain_reduct, load_small_table, number_rows
from apps.studies.working.workbook import list_working
from apps.ui.components import number
from apps.ui.pages import paginate, say

# A small table says too little for the automatic method, which keeps only what holds on unseen rows.
ROWS_FOR_AUTOMATIC = 200


@allow(*EVERYONE)
def study_list(request: UserRequest) -> HttpResponse:
    if request.method == "POST":
        return receive_files(request, TableFile)
    studies = studies_of(request.user).filter(kind=Study.Kind.TABLE).defer("model_json", "report", "rough_sets")
    context = {"page": paginate(request, studies), "kind": TableFile, "examples": EXAMPLES.values()}
    return render(request, "studies/list.html", context)


@allow(*EVERYONE)
@require_POST
def run_example(request: UserRequest, name: str) -> HttpResponse:
    from apps.studies.tables.uploads import prepare_table

    if (example := EXAMPLES.get(name)) is None:
        raise Http404
    table = prepare_table(read_frame(example.content, text=True))
    study = start_study(request.user, say(example.title), table)
    uses = {f"use_{at}": NUMBER if column.is_numeric else CATEGORY for at, column in enumerate(table.columns)}
    answers = {"title": study.title, "decision": table.columns[-1].name, **uses, **example.answers}
    return _set_up(request, study, answers)


@allow(*EVERYONE)
def set_up(request: UserRequest, study_id: int) -> HttpResponse:
    return _set_up(request, find_study(request, study_id, kind=Study.Kind.TABLE, owner=request.user), request.POST)


def _set_up(request: UserRequest, study: Study, answers: QueryDict | dict[str, Any]) -> HttpResponse:
    """Run the study if the answers will do, and otherwise show the form."""
    table = StudyTable.objects.defer("content").get(study=study)
    first = {"title": study.title, "method": "auto" if table.rows >= ROWS_FOR_AUTOMATIC else "id3"}
    form = QuestionForm(answers or None, table.columns, initial=table.answers or first)
    numeric = {column.name: column.name for column in table.columns if column.is_numeric}
    method_form = MethodForm(answers or None, columns=numeric, initial=table.answers or first)
    if form.is_valid() and method_form.is_valid():
        Study.objects.filter(pk=study.pk).update(title=form.cleaned_data["title"])
        StudyTable.objects.filter(study=study).update(answers=form.cleaned_data | method_form.cleaned_data)
        choices = {"question": msgspec.to_builtins(form.question), "options": method_form.options.to_json()}
        back_url = reverse("studies:set_up", args=[study.pk])
        return redirect(start_job(run_study, request.user, back_url=back_url, study_id=study.pk, **choices))
    context = {"study": study, "stored": table, "form": form, "method_form": method_form, "has_numbers": bool(numeric)}
    return render(request, "studies/set_up.html", context)


@allow(*EVERYONE)
def reducts(request: UserRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id, kind=Study.Kind.TABLE, runs__gt=0)
    reduct = study.reducts.reduct
    scores = [
        (name, [(step.scores.get(name), step.chosen == name) for step in reduct.steps])
        for name in study.table_question.attributes
    ]
    bands: dict[str, list[str]] = {}
    for name, cuts in reduct.cuts.items():
        bands.setdefault("; ".join(number(cut, 6) for cut in cuts) or "–", []).append(name)
    context = {"study": study, "found": study.reducts, "reduct": reduct, "scores": scores, "bands": bands}
    context["classes"] = [each._replace(answer=study.wording.label(each.answer)) for each in study.reducts.classes]
    if table := load_small_table(study):
        banded, context["steps"] = explain_reduct(study, table)
        context["numbered"] = number_rows(banded)
    return render(request, "studies/reducts.html", context)


@allow(*EVERYONE)
@require_POST
def working_file(request: UserRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id, kind=Study.Kind.TABLE, runs__gt=0)
    return send_workbook(request, plan_workbook, study.node_url(0), study_id=study.pk)


def plan_workbook(user: User, _query: QueryDict, study_id: int) -> Workbook:
    study = get_object_or_404(studies_of(user), pk=study_id)
    write = partial(list_working, study, with_rows=study.owner == user)
    # Its length is not known until it is written, so a worker always writes it.
    return Workbook(f"{_('The working')} - {study}", sys.maxsize, write)


@allow(*EVERYONE)
def new_cases(request: UserRequest, study_id: int) -> HttpResponse:
    from apps.studies.tables.new_cases import asked_columns, explain_case

    study = find_study(request, study_id, kind=Study.Kind.TABLE, runs__gt=0)
    if request.method == "POST":
        return receive_files(request, CasesFile, study_id=study.pk)
    form = CaseForm(request.GET or None, asked_columns(study))
    context: dict[str, Any] = {"study": study, "form": form, "kind": CasesFile}
    if form.is_valid():
        tree, (found, tests) = study.tree, explain_case(study, form.case)
        series, say_class = series_of(tree.classes.index(found.label), tree.classes), study.wording.label
        context |= {
            "shown": show_rule(tree, found.rule, study.wording)._replace(
                conditions=tests, answer=say_class(found.label), series=series
            ),
            "answer": say_class(found.label),
            "chances": [
                (say_class(name), p, series_of(tree.classes.index(name), tree.classes))
                for name, p in found.probabilities.items()
            ],
            "is_spread": len(found.paths) > 1,
            "drawing": draw_tree(request, tree, study.wording, lit=found.node_weights, node_url=study.node_url),
        }
    return render(request, "studies/new_cases.html", context)
