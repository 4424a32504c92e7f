"""Schools' models side by side, tested on each other, and pooled."""

from collections import Counter

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.comparison import jobs
from apps.comparison.across_schools.adoption import adopt, is_adopted, pooled_for, set_offered
from apps.comparison.across_schools.cross_tests import find_testable, list_trials
from apps.comparison.across_schools.model_summaries import list_models, read_summaries
from apps.comparison.forms import PoolForm
from apps.comparison.marks.lines import Report
from apps.comparison.marks.selection import MOST_SIDE_BY_SIDE, NAMES, SchoolFilter, grade_name, read_schools
from apps.comparison.models import CrossTest, PooledModel
from apps.comparison.views.answers import answer
from apps.jobs.downloads import send_file
from apps.jobs.queueing import start_job
from apps.mining.trees.stored import Tree
from apps.modeling.display.drawing import draw_tree
from apps.modeling.display.files import plan_file
from apps.modeling.display.outlook_test import ShownTest
from apps.modeling.display.results import Results
from apps.modeling.display.rule_list import list_rules
from apps.modeling.display.wording import Wording
from apps.schools.access import DEPARTMENT, PRINCIPAL, StaffRequest, UserRequest, allow
from apps.students.classes.groups import Group
from apps.ui.downloads import wants_workbook
from apps.ui.filters import FilterForm

RECENT = 10


@allow(DEPARTMENT)
def models(request: UserRequest) -> HttpResponse:
    department, filters = request.user.department_id, FilterForm(request.GET)
    schools = SchoolFilter(read_schools(department), filters)
    found = [(school, each) for school, summaries in read_summaries(list(schools.all)).items() for each in summaries]
    purposes = Counter(sorted((each.for_admitted, each.grade) for _school, each in found))
    context: dict[str, object] = {
        "pooled_models": PooledModel.objects.filter(department=department).defer("outlook", "tree")[:RECENT],
        "cross_tests": CrossTest.objects.filter(department=department).defer("scores")[:RECENT],
    }
    if not purposes:
        return answer(request, "comparison/models.html", filters, Report([], [], context))
    names = {each: Group(0, each[1], is_admission_list=each[0]).name for each in purposes}
    usual = max(reversed(purposes), key=purposes.__getitem__)
    admitted, grade = filters.choose(
        "purpose", _("Students to advise"), names, usual, key=lambda each: f"{'admitted-' * each[0]}{each[1]}"
    )
    filters.order_fields(["purpose"])
    summaries = {school: each for school, each in found if (each.for_admitted, each.grade) == (admitted, grade)}
    report = Report(
        list_models(summaries, schools), [_("Forecasts and trees"), names[admitted, grade], *schools.caption], context
    )
    return answer(
        request, "comparison/models.html", filters, report, schools=schools, grade=None if admitted else grade
    )


@allow(DEPARTMENT)
@require_POST
def start_cross_test(request: UserRequest, grade: int) -> HttpResponse:
    schools = SchoolFilter(read_schools(request.user.department_id), FilterForm(request.GET))
    back_url = f"{reverse('comparison:models')}?{request.GET.urlencode()}"
    testable = find_testable([school.id for school in schools.picked] or list(schools.matching), grade)
    largest = sorted(testable, key=lambda model: -model.students)[:MOST_SIDE_BY_SIDE]
    if not largest:
        why = _("None of these schools has a tree that can be tested. A tree from an aggregates file cannot be.")
        messages.warning(request, why)
        return redirect(back_url)
    school_ids = [model.school_id for model in largest]
    return redirect(start_job(jobs.cross, request.user, back_url=back_url, grade=grade, school_ids=school_ids))


@allow(DEPARTMENT)
def cross_test(request: UserRequest, test_id: int) -> HttpResponse:
    test = get_object_or_404(CrossTest, pk=test_id, department=request.user.department_id)
    schools = SchoolFilter(read_schools(request.user.department_id), FilterForm(request.GET))
    listing = list_trials(test, schools)
    report = Report([listing], [str(listing.title), grade_name(test.grade), *schools.caption])
    return answer(request, "comparison/cross_test.html", schools.filters, report, test=test, schools=schools)


@allow(DEPARTMENT)
def pool(request: UserRequest) -> HttpResponse:
    form = PoolForm(request.POST or None)
    if form.is_valid():
        group = form.cleaned_data["group"]
        purpose = {"grade": group.grade, "for_admitted": group.is_admission_list}
        return redirect(start_job(jobs.pool, request.user, back_url=request.path, **purpose))
    return render(request, "comparison/pool.html", {"form": form})


@allow(DEPARTMENT, PRINCIPAL)
def pooled_model(request: UserRequest, pooled_id: int) -> HttpResponse:
    pooled = _visible(request, pooled_id)
    if school := request.user.school:
        if not pooled.is_offered:
            return _say_not_offered(request)
        pooled.is_adopted = is_adopted(pooled, school)
    if pooled.outlook:
        shown = ShownTest(pooled.outlook, NAMES)
        return render(request, "comparison/pooled_outlook.html", {"pooled": pooled, "shown": shown})
    assert pooled.tree is not None
    tree, wording = Tree.from_document(pooled.tree.tree), Wording(NAMES, NAMES, inputs=pooled.tree.subjects)
    if wants_workbook(request):
        rules = plan_file(request.GET, tree, wording, _("Pooled tree"), "xlsx")
        return send_file(rules.file_name, rules.content())
    context = {
        "pooled": pooled,
        "results": Results(pooled.tree.report, wording),
        "drawing": draw_tree(request, tree, wording),
        "rules": list_rules(request, tree, wording),
        "reads": [NAMES[subject] for subject in pooled.tree.subjects],
    }
    return render(request, "comparison/pooled_tree.html", context)


@allow(DEPARTMENT)
@require_POST
def offer_model(request: UserRequest, pooled_id: int) -> HttpResponse:
    pooled = _visible(request, pooled_id)
    set_offered(pooled, is_offered="offer" in request.POST and pooled.may_be_offered)
    return redirect(pooled)


@allow(PRINCIPAL)
@require_POST
def adopt_model(request: StaffRequest, pooled_id: int) -> HttpResponse:
    pooled = _visible(request, pooled_id)
    if not pooled.is_offered:
        return _say_not_offered(request)
    adopt(pooled, request.school, request.user)
    messages.success(request, _("Adopted. Advice that you give from now on can use the department's forecasts."))
    return redirect("electives:overview")


def _visible(request: UserRequest, pooled_id: int) -> PooledModel:
    school = request.user.school
    visible = pooled_for(school) if school else PooledModel.objects.filter(department=request.user.department_id)
    return get_object_or_404(visible, pk=pooled_id)


def _say_not_offered(request: UserRequest) -> HttpResponse:
    """The department may withdraw an offer while a principal has its page open."""
    messages.warning(request, _("The department is not offering these forecasts now. Nothing changed at your school."))
    return redirect("/")
