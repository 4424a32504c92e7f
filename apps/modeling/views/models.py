"""A school's versions, and the pages of one."""

from typing import Any

from django.contrib import messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.mining.rules import rule_at
from apps.mining.trees.stored import Tree
from apps.modeling.dataset.recipes import LabelKind
from apps.modeling.display.drawing import NodeUrl, download_tree, draw_tree
from apps.modeling.display.fuzzy_sets import draw_fuzzy_sets
from apps.modeling.display.node_members import find_members, list_members
from apps.modeling.display.results import Results, describe_columns
from apps.modeling.display.rule_list import download_rules, list_rules, show_rule
from apps.modeling.display.shares import shares_at
from apps.modeling.forms.method import describe_options
from apps.modeling.models import StoredModel, StoredOutlook
from apps.modeling.training.versions import models_in_use, put_in_use
from apps.schools.access import PRINCIPAL, StaffRequest, allow
from apps.students.classes.groups import groups_of
from apps.students.models import ReportCard
from apps.students.visibility import reach_of
from apps.ui.filters import FilterForm
from apps.ui.pages import paginate, render_page

VERSIONS_SHOWN = 6


@allow(PRINCIPAL)
def model_list(request: StaffRequest) -> HttpResponse:
    outlooks = StoredOutlook.objects.defer("band_trees").order_by("grade", "-for_admitted", "pk")
    context = {
        "outlooks": {each.purpose_name: each for each in outlooks}.values(),  # the latest for each grade
        "in_use": _versions().filter(is_in_use=True).order_by("grade", "-for_admitted"),
        "page": paginate(request, _versions()),
        "has_marks": ReportCard.objects.exists(),
    }
    return render(request, "modeling/list.html", context)


@allow(PRINCIPAL)
def model_page(request: StaffRequest, model_id: int) -> HttpResponse:
    model = get_object_or_404(_versions().defer(None), pk=model_id)
    wording, advised = model.wording(), model.latest_group(request.school.year)
    context: dict[str, Any] = {
        "model": model,
        "advised": advised,
        "subjects": [wording.column(subject) for subject in model.inputs.subjects],
        "versions": _versions().filter(grade=model.grade, for_admitted=model.for_admitted)[:VERSIONS_SHOWN],
    }
    if tree := model.tree:
        assert model.fitted and model.report
        node_url = _node_urls(model)
        node = FilterForm(request.GET).choose("node", "", dict.fromkeys([None, *range(len(tree))], ""))
        lit = None if node is None else dict.fromkeys(tree.path(node), 1.0)
        context |= {
            "results": Results(model.report, wording, model.method),
            "consequence": _describe_advice(model),
            "importance": describe_columns(tree, wording, model.fitted.kept, model.fitted.dropped),
            "drawing": draw_tree(request, tree, wording, lit=lit, node_url=node_url),
            "rules": list_rules(request, tree, wording, node_url=node_url),
            "options": describe_options(model.fitted.options),
            "fuzzy_sets": draw_fuzzy_sets(tree, wording),
        }
    return render_page(request, "modeling/model.html", context, parts=("tree", "rule-list"))


@allow(PRINCIPAL)
@require_POST
def use(request: StaffRequest, model_id: int) -> HttpResponse:
    model = get_object_or_404(_versions(), pk=model_id, labels__kind=LabelKind.APTITUDE.value)
    put_in_use(model, request.user)
    messages.success(request, _("This model is now in use. Decisions already made stay as they are."))
    return redirect(model)


@allow(PRINCIPAL)
def tree_file(request: StaffRequest, model_id: int) -> HttpResponse:
    model, tree = _model_and_tree(model_id)
    return download_tree(tree, model.wording(), f"{_('Decision tree')} - {model}")


@allow(PRINCIPAL)
def rules_file(request: StaffRequest, model_id: int) -> HttpResponse:
    model, tree = _model_and_tree(model_id)
    return download_rules(request, tree, model.wording(), f"{_('Rules')} - {model}")


@allow(PRINCIPAL)
def node_page(request: StaffRequest, model_id: int, node: int) -> HttpResponse:
    """The rule that ends at a node, and the students of a group whom it covers today."""
    model, tree = _model_and_tree(model_id)
    if node >= len(tree) or not tree.rows[node]:
        raise Http404
    wording, rule = model.wording(), rule_at(tree, node)
    context: dict[str, Any] = {
        "model": model,
        "node": node,
        "shown": show_rule(tree, rule, wording),
        "shares": shares_at(tree, node, wording),
        "is_soft": bool(tree.ramp[tree.path(node)[:-1]].any()),
    }
    if groups := groups_of(reach_of(request.user)):
        own = [model.latest_group(request.school.year), *(model.group_in(each.year) for each in groups.values())]
        filters, choices = FilterForm(request.GET), {group: str(group) for group in groups.values()}
        default = next((group for group in own if group in choices), None)
        group = filters.choose("group", _("Whom it covers in"), choices, default, key=lambda each: each.key)
        rows = model.inputs.read(group.students(), group.year)
        page = paginate(request, find_members(tree, node, model.inputs, rows, group))
        features = [condition.feature for condition in rule.conditions]
        context |= {
            "group": group,
            "filters": filters,
            "with_marks": len(rows),
            "page": page,
            "headings": [wording.feature(feature) for feature in features],
            "members": [
                (student, share, [wording.own_value(feature, rows[student.pk]) for feature in features])
                for student, share in list_members(page.object_list, group.year)
            ],
        }
    return render_page(request, "modeling/node.html", context, parts=("members",))


def _versions() -> QuerySet[Any]:
    in_use = Exists(models_in_use().filter(pk=OuterRef("pk")))
    return StoredModel.objects.defer("fitted").select_related("author").annotate(is_in_use=in_use)


def _model_and_tree(model_id: int) -> tuple[StoredModel, Tree]:
    model = get_object_or_404(StoredModel, pk=model_id)
    if model.tree is None:
        raise Http404
    return model, model.tree


def _node_urls(model: StoredModel) -> NodeUrl:
    return lambda node: reverse("modeling:node", args=[model.pk, node])


def _describe_advice(model: StoredModel) -> str:
    if model.is_retired:
        return ""
    if model.can_advise:
        return _("So the tree names each student's aptitude, and their outlook decides the remaining electives.")
    return _("So the tree is only for reading, and each student's outlook decides their advice.")
