"""The pages that both kinds of study have: the tree, its rules and the working."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.jobs.downloads import Workbook, send_workbook
from apps.jobs.queueing import start_job
from apps.mining.methods import METHODS
from apps.mining.rules import rule_at
from apps.modeling.display.files import plan_file
from apps.modeling.display.results import Results
from apps.modeling.display.rule_list import show_rule
from apps.modeling.display.tree_pages import describe_node, describe_tree
from apps.schools.access import UserRequest, allow
from apps.schools.models import User
from apps.studies.jobs import work_out_node
from apps.studies.models import Study, studies_of
from apps.studies.tables.files import EVERYONE
from apps.studies.working.steps import explain_node, load_small_table, number_rows
from apps.ui.pages import render_page, say

MOST_BRANCHES = 100


class SharingForm(forms.Form):
    shared = forms.BooleanField(required=False)


def find_study(request: UserRequest, study_id: int, **filters: Any) -> Study:
    return get_object_or_404(studies_of(request.user), pk=study_id, **filters)


@allow(*EVERYONE)
def study_page(request: UserRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    if study.report is None:
        return redirect("studies:set_up", study.pk)
    context = describe_tree(request, study.tree, study.mined, study.wording, study.node_url)
    method = METHODS[study.mined.options.name].title
    context |= {"study": study, "method": say(method), "results": Results(study.report, study.wording)}
    return render_page(request, "studies/study.html", context, parts=("tree", "rule-list"))


@allow(*EVERYONE)
def node_page(request: UserRequest, study_id: int, node: int) -> HttpResponse:
    study = find_study(request, study_id, runs__gt=0)
    tree, wording = study.tree, study.wording
    context = describe_node(tree, node, wording)
    if request.method == "POST" and not study.is_warning:
        job = start_job(
            work_out_node, request.user, back_url=request.path, study_id=study.pk, runs=study.runs, node=node
        )
        return redirect(job)
    children = [child for child in tree.children(node) if tree.rows[child]][:MOST_BRANCHES]
    context |= {
        "study": study,
        "above": study.node_url(int(tree.parent[node])) if node else None,
        "branches": [show_rule(tree, rule_at(tree, child), wording, study.node_url(child)) for child in children],
        "is_asked_again": any(tree.feature[child] == tree.feature[node] and not tree.ramp[child] for child in children)
        and not tree.ramp[node],
        "working": (working := study.workings.filter(node=node).values_list("figures", flat=True).first()),
        "has_limits": working and any(score.threshold is not None for score in working.attributes),
        "scores": [(wording.column(score.name), score) for score in working.attributes] if working else [],
    }
    if working and (table := load_small_table(study)):
        whole, step = explain_node(study, table, node, working)
        context |= {"steps": [step], "numbered": number_rows(whole.table, whole.shares)}
    return render(request, "studies/node.html", context)


@allow(*EVERYONE)
def tree_file(request: UserRequest, study_id: int, suffix: str) -> HttpResponse:
    back_url = reverse("studies:study", args=[study_id])
    return send_workbook(request, plan_tree_file, back_url, study_id=study_id, suffix=suffix)


def plan_tree_file(user: User, query: QueryDict, study_id: int, suffix: str) -> Workbook:
    study = get_object_or_404(studies_of(user), pk=study_id, runs__gt=0)
    return plan_file(query, study.tree, study.wording, study, suffix)


@allow(*EVERYONE)
@require_POST
def share(request: UserRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id, owner=request.user, runs__gt=0)
    form = SharingForm(request.POST)
    study.is_shared = form.is_valid() and form.cleaned_data["shared"]
    study.save(update_fields=["is_shared"])
    return redirect(study)


@allow(*EVERYONE)
@require_POST
def delete(request: UserRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    if study.owner != request.user and not request.user.is_principal:
        raise Http404
    study.delete()
    messages.success(request, _("This study has been deleted."))
    return redirect("studies:warnings" if study.is_warning else "studies:list")
