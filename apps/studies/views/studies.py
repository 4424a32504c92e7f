"""The pages that both kinds of study have: the tree, its rules and the working."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.jobs.queueing import start_job
from apps.mining.methods import METHODS
from apps.mining.rules import rule_at
from apps.modeling.display.drawing import NodeUrl, download_tree, draw_tree
from apps.modeling.display.fuzzy_sets import draw_fuzzy_sets
from apps.modeling.display.results import Results, describe_columns
from apps.modeling.display.rule_list import download_rules, list_rules, show_rule
from apps.modeling.display.shares import shares_at
from apps.modeling.forms.method import describe_options
from apps.schools.access import UserRequest, allow
from apps.studies.jobs import work_out_node
from apps.studies.models import Study, studies_of
from apps.studies.tables.files import EVERYONE
from apps.studies.working.steps import explain_node, load_small_table, number_rows
from apps.ui.pages import render_page, say


def find_study(request: UserRequest, study_id: int, **filters: Any) -> Study:
    return get_object_or_404(studies_of(request.user), pk=study_id, **filters)


def node_urls(study: Study) -> NodeUrl:
    return lambda node: reverse("studies:node", args=[study.pk, node])


@allow(*EVERYONE)
def study_page(request: UserRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id)
    if study.report is None:
        return redirect("studies:set_up", study.pk)
    tree, wording, mined = study.tree, study.wording, study.mined
    options = mined.options
    context = {
        "study": study,
        "method": say(METHODS[options.name].title),
        "options": describe_options(options),
        "results": Results(study.report, wording),
        "importance": describe_columns(tree, wording, mined.kept, mined.dropped),
        "drawing": draw_tree(request, tree, wording, node_url=node_urls(study)),
        "rules": list_rules(request, tree, wording, node_url=node_urls(study)),
        "fuzzy_sets": draw_fuzzy_sets(tree, wording),
    }
    return render_page(request, "studies/study.html", context, parts=("tree", "rule-list"))


@allow(*EVERYONE)
def node_page(request: UserRequest, study_id: int, node: int) -> HttpResponse:
    study = find_study(request, study_id, runs__gt=0)
    tree, wording = study.tree, study.wording
    if node >= len(tree) or not tree.rows[node]:
        raise Http404
    if request.method == "POST" and not study.is_warning:
        job = start_job(
            work_out_node, request.user, back_url=request.path, study_id=study.pk, runs=study.runs, node=node
        )
        return redirect(job)
    address = node_urls(study)
    children = [child for child in (tree.parent == node).nonzero()[0].tolist() if tree.rows[child]]
    context: dict[str, Any] = {
        "study": study,
        "shown": show_rule(tree, rule_at(tree, node), wording),
        "shares": shares_at(tree, node, wording),
        "above": address(int(tree.parent[node])) if node else None,
        "branches": [show_rule(tree, rule_at(tree, child), wording, address(child)) for child in children[:100]],
        "working": (working := study.workings.filter(node=node).values_list("figures", flat=True).first()),
        "has_limits": working and any(score.threshold is not None for score in working.attributes),
        "scores": [(wording.column(score.name), score) for score in working.attributes] if working else [],
    }
    if working and (table := load_small_table(study)):
        whole, step = explain_node(study, table, node, working)
        context |= {"steps": [step], "numbered": number_rows(table, whole.shares)}
    return render(request, "studies/node.html", context)


@allow(*EVERYONE)
def tree_file(request: UserRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id, runs__gt=0)
    return download_tree(study.tree, study.wording, f"{_('Decision tree')} - {study}")


@allow(*EVERYONE)
def rules_file(request: UserRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id, runs__gt=0)
    return download_rules(request, study.tree, study.wording, f"{_('Rules')} - {study}")


@allow(*EVERYONE)
@require_POST
def share(request: UserRequest, study_id: int) -> HttpResponse:
    study = find_study(request, study_id, owner=request.user, runs__gt=0)
    study.is_shared = request.POST.get("shared") == "on"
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
