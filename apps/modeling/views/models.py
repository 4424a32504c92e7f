"""A school's versions, and the pages of one."""

from typing import Any

from django.contrib import messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.mining.options import TreeOptions
from apps.mining.rules import rule_at
from apps.mining.trees.stored import Tree
from apps.modeling.dataset.recipes import Recipe
from apps.modeling.display.drawing import NodeUrl, download_tree, draw_tree
from apps.modeling.display.fuzzy_sets import draw_fuzzy_sets
from apps.modeling.display.node_members import find_members, list_members
from apps.modeling.display.results import Results, describe_columns
from apps.modeling.display.rule_list import download_rules, list_rules, show_rule
from apps.modeling.display.shares import shares_at
from apps.modeling.display.wording import Wording
from apps.modeling.forms.method import describe_options
from apps.modeling.forms.recipe import ask_again
from apps.modeling.models import ModelInUse, StoredModel
from apps.modeling.training.verdicts import Source
from apps.modeling.training.versions import put_in_use
from apps.schools.access import PRINCIPAL, StaffRequest, allow
from apps.students.classes.groups import group_choices, groups_of
from apps.students.models import ReportCard
from apps.students.visibility import reach_of
from apps.ui.pages import paginate, render_page

VERSIONS_SHOWN = 6


@allow(PRINCIPAL)
def model_list(request: StaffRequest) -> HttpResponse:
    context = {
        "in_use": _versions().filter(use__isnull=False).order_by("grade", "-for_admitted"),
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
        "recipe": model.recipe_json and Recipe.from_json(model.recipe_json),
        "advised": advised,
        "retrain_query": ask_again(model, advised),
        "subjects": [wording.column(subject) for subject in model.inputs.subjects],
        "versions": _versions().filter(grade=model.grade, for_admitted=model.for_admitted)[:VERSIONS_SHOWN],
    }
    if tree := model.tree:
        assert model.model_json and model.report
        node_url = _node_urls(model)
        context |= {
            "results": Results(model.report, wording, model.method),
            "consequence": _describe_advice(model, wording),
            "importance": describe_columns(tree, wording, model.model_json["kept"], model.model_json["dropped"]),
            "drawing": draw_tree(request, tree, wording, lit=_lit_path(request, tree), node_url=node_url),
            "rules": list_rules(request, tree, wording, node_url=node_url),
            "options": describe_options(TreeOptions.from_json(model.model_json["options"])),
            "fuzzy_sets": draw_fuzzy_sets(tree, wording),
        }
    return render_page(request, "modeling/model.html", context, parts=("tree", "rule-list"))


@allow(PRINCIPAL)
@require_POST
def use(request: StaffRequest, model_id: int) -> HttpResponse:
    model = get_object_or_404(_versions(), pk=model_id)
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
        own = [groups.get(model.latest_group(request.school.year).key)]
        own += [group for group in groups.values() if group == model.group_in(group.year)]
        group = next(filter(None, [groups.get(request.GET.get("group", "")), *own, *groups.values()]))
        rows = model.inputs.read(group.students(), group.year)
        page = paginate(request, find_members(tree, node, model.inputs, rows, group))
        features = [condition.feature for condition in rule.conditions]
        context |= {
            "group": group,
            "group_choices": group_choices(groups.values()),
            "with_marks": len(rows),
            "page": page,
            "headings": [wording.feature(feature) for feature in features],
            "members": [
                (student, share, [wording.own_value(feature, rows[student.pk]) for feature in features])
                for student, share in list_members(page.object_list, group.year)
            ],
        }
    return render_page(request, "modeling/node.html", context, parts=("members",))


def _versions() -> QuerySet[StoredModel]:
    in_use = Exists(ModelInUse.objects.filter(model=OuterRef("pk")))
    return StoredModel.objects.defer("model_json", "baseline_json").select_related("author").annotate(is_in_use=in_use)


def _model_and_tree(model_id: int) -> tuple[StoredModel, Tree]:
    model = get_object_or_404(StoredModel, pk=model_id)
    if model.tree is None:
        raise Http404
    return model, model.tree


def _node_urls(model: StoredModel) -> NodeUrl:
    return lambda node: reverse("modeling:node", args=[model.pk, node])


def _lit_path(request: StaffRequest, tree: Tree) -> dict[int, float] | None:
    asked = request.GET.get("node", "")
    is_node = asked.isdecimal() and len(asked) < 10 and int(asked) < len(tree)
    return dict.fromkeys(tree.path(int(asked)), 1.0) if is_node else None


def _describe_advice(model: StoredModel, wording: Wording) -> str:
    if model.source == Source.TREE:
        return _("So this model's advice follows the tree.")
    if model.source == Source.BEST_MARK:
        return _("So this model's advice goes by each student's best mark, and says so. The tree is only for reading.")
    if tree := model.advising_tree:
        text = _("So this model can only name the most common answer, %(answer)s, for everyone, and says so.")
        return text % {"answer": wording.label(tree.classes[tree.predicted[0]])}
    return _("So this model favours no answer for anyone. Go by students' wishes and what their teachers know.")
