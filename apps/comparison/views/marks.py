"""Comparing marks."""

from collections.abc import Callable

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from apps.comparison import log_events
from apps.comparison.files.aggregates import write_aggregates
from apps.comparison.marks import reports
from apps.comparison.marks.own_school import compare_own
from apps.comparison.marks.queries import read_periods, read_school_periods
from apps.comparison.marks.selection import SchoolFilter, Selection
from apps.comparison.models import PooledModel
from apps.comparison.views.answers import answer
from apps.schools.access import DEPARTMENT, PRINCIPAL, StaffRequest, UserRequest, allow
from apps.schools.audit import Topic, log
from apps.ui.downloads import download

# By the name of the URL and of the template.
TABS: dict[str, tuple[StrOrPromise, Callable[[Selection, SchoolFilter], reports.Report]]] = {
    "marks": (_("Ranking"), reports.rank_schools),
    "heat_map": (_("Heat map"), reports.map_subjects),
    "distribution": (_("Distribution"), reports.spread_marks),
    "trends": (_("Over the years"), reports.follow_years),
    "strictness": (_("Report against exam"), reports.check_strictness),
    "side_by_side": (_("Side by side"), reports.set_side_by_side),
}


@allow(DEPARTMENT)
def compare(request: UserRequest, tab: str) -> HttpResponse:
    department_id = request.user.department_id
    available = read_periods(department_id)
    if not available:
        return render(request, "comparison/no_marks.html")
    chosen, schools = Selection(department_id, available, request.GET), SchoolFilter(department_id, request.GET)
    report = TABS[tab][1](chosen, schools)
    tabs = [(f"comparison:{name}", label, name == tab) for name, (label, _build) in TABS.items()]
    caption = [report.subject, *(report.periods or chosen.caption), *schools.caption]
    context = {**report.context, "chosen": chosen, "schools": schools, "tabs": tabs}
    return answer(request, f"comparison/{tab}.html", report.listings, chosen.pinned(), caption, context)


@allow(PRINCIPAL)
def own_school(request: StaffRequest) -> HttpResponse:
    school = request.school
    offered = PooledModel.objects.filter(department=school.department_id, is_offered=True)
    context: dict[str, object] = {"pooled_models": offered}
    available = read_school_periods(school.pk)
    if not available:
        return answer(request, "comparison/own_school.html", [], request.GET, [school.name], context)
    chosen = Selection(school.department_id, available, request.GET)
    report = compare_own(chosen, school)
    context |= {**report.context, "chosen": chosen}
    return answer(request, "comparison/own_school.html", report.listings, chosen.pinned(), chosen.caption, context)


@allow(PRINCIPAL)
def aggregates(request: StaffRequest) -> HttpResponse:
    content = write_aggregates(request.school)
    log(request.school, request.user, Topic.EXPORT, log_events.AGGREGATES_DOWNLOADED())
    return download(content, f"{request.school.name}.json", "application/json")
