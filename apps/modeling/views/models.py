"""A school's versions, and the pages of one."""

from functools import partial
from typing import Any

from django.contrib import messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.db.planner import in_bulk
from apps.jobs.downloads import Workbook, send_workbook
from apps.mining.prediction import reach
from apps.mining.trees.stored import Tree
from apps.modeling.dataset.recipes import LabelKind
from apps.modeling.display.files import plan_file
from apps.modeling.display.results import Results
from apps.modeling.display.tree_pages import describe_node, describe_tree
from apps.modeling.models import StoredModel, StoredOutlook
from apps.modeling.training.versions import models_in_use, put_in_use
from apps.schools.access import PRINCIPAL, StaffRequest, allow
from apps.schools.models import User
from apps.schools.refusals import refusal_shown, refuse_unseen, stamp_of
from apps.students.classes.groups import groups_of, with_class_name
from apps.students.models import ReportCard, Student
from apps.students.visibility import reach_of
from apps.ui.filters import FilterForm
from apps.ui.pages import address, paginate, render_page

VERSIONS_SHOWN = 6
# Under soft thresholds and missing marks a student is partly in several nodes. A sliver is not worth listing.
LEAST_SHARE = 0.1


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
        "seen": _stamp_of_use(model),
        "subjects": [wording.column(subject) for subject in model.inputs.subjects],
        "versions": _versions().filter(grade=model.grade, for_admitted=model.for_admitted)[:VERSIONS_SHOWN],
    }
    if tree := model.tree:
        assert model.fitted and model.report
        node = FilterForm(request.GET).choose("node", "", dict.fromkeys([None, *range(len(tree))], ""))
        lit = None if node is None else dict.fromkeys(tree.path(node), 1.0)
        context |= describe_tree(request, tree, model.fitted, wording, partial(address, "modeling:node", model.pk), lit)
        context |= {"results": Results(model.report, wording, model.method), "consequence": _describe_advice(model)}
    return render_page(request, "modeling/model.html", context, parts=("tree", "rule-list"))


@allow(PRINCIPAL)
@require_POST
def use(request: StaffRequest, model_id: int) -> HttpResponse:
    model = get_object_or_404(_versions(), pk=model_id, labels__kind=LabelKind.APTITUDE.value)
    with refusal_shown(request):
        if not model.is_in_use:
            refuse_unseen(request, _stamp_of_use(model))
        put_in_use(model, request.user)
        messages.success(request, _("This tree is now in use. Decisions already made stay as they are."))
    return redirect(model)


@allow(PRINCIPAL)
def tree_file(request: StaffRequest, model_id: int, suffix: str) -> HttpResponse:
    back_url = reverse("modeling:model", args=[model_id])
    return send_workbook(request, plan_tree_file, back_url, model_id=model_id, suffix=suffix)


def plan_tree_file(_user: User, query: QueryDict, model_id: int, suffix: str) -> Workbook:
    model, tree = _model_and_tree(model_id)
    return plan_file(query, tree, model.wording(), model, suffix)


@allow(PRINCIPAL)
@in_bulk()
def node_page(request: StaffRequest, model_id: int, node: int) -> HttpResponse:
    """The rule that ends at a node, and the students of a group whom it covers today."""
    model, tree = _model_and_tree(model_id)
    wording = model.wording()
    context = describe_node(tree, node, wording)
    context |= {"model": model, "node": node, "is_soft": bool(tree.ramp[tree.path(node)[:-1]].any())}
    if groups := groups_of(reach_of(request.user)):
        own = [model.latest_group(request.school.year), *(model.group_in(each.year) for each in groups.values())]
        filters, choices = FilterForm(request.GET), {group: str(group) for group in groups.values()}
        default = next((group for group in own if group in choices), None)
        group = filters.choose("group", _("Whom it covers in"), choices, default, key=lambda each: each.key)
        rows = model.inputs.read(group.students(), group.year)
        share_of = dict(zip(rows, reach(tree, model.inputs.frame(rows.values()), node).round(2).tolist(), strict=True))
        by_name = [pk for pk in group.students().values_list("pk", flat=True) if share_of.get(pk, 0) >= LEAST_SHARE]
        page = paginate(request, sorted(by_name, key=lambda pk: -share_of[pk]))
        students = with_class_name(Student.objects.all(), group.year).in_bulk(page.object_list)
        features = [condition.feature for condition in context["shown"].rule.conditions]
        context |= {
            "group": group,
            "filters": filters,
            "with_marks": len(rows),
            "page": page,
            "headings": [wording.feature(feature) for feature in features],
            "members": [
                (students[pk], share_of[pk], [wording.own_value(feature, rows[pk]) for feature in features])
                for pk in page
                if pk in students
            ],
        }
    return render_page(request, "modeling/node.html", context, parts=("members",))


def _versions() -> QuerySet[Any]:
    in_use = Exists(models_in_use().filter(pk=OuterRef("pk")))
    return StoredModel.objects.defer("fitted").select_related("author").annotate(is_in_use=in_use)


def _stamp_of_use(model: StoredModel) -> str:
    """Of the version that this one would replace."""
    rival = models_in_use().filter(grade=model.grade, for_admitted=model.for_admitted)
    return stamp_of(rival.values_list("pk", flat=True).first())


def _model_and_tree(model_id: int) -> tuple[StoredModel, Tree]:
    model = get_object_or_404(StoredModel, pk=model_id)
    if model.tree is None:
        raise Http404
    return model, model.tree


def _describe_advice(model: StoredModel) -> str:
    if model.is_retired:
        return ""
    if model.can_advise:
        return _(
            "So the tree names each student's aptitude. If that leads to an elective on offer, it comes first in their "
            "advice; their outlook decides the rest."
        )
    return _("So the tree is only for reading, and each student's outlook decides their advice.")
