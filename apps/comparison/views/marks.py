"""Comparing marks."""

from collections.abc import Callable
from functools import partial

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from apps.comparison import log_events
from apps.comparison.across_schools.adoption import offered_to
from apps.comparison.files.aggregates import write_aggregates
from apps.comparison.marks import reports
from apps.comparison.marks.lines import Report
from apps.comparison.marks.own_school import compare_own, has_province
from apps.comparison.marks.printed_report import report_on_province
from apps.comparison.marks.queries import read_periods, read_school_periods
from apps.comparison.marks.ranking import rank_schools
from apps.comparison.marks.selection import Selection
from apps.comparison.views.answers import answer, waits_for_counts
from apps.schools.access import DEPARTMENT, PRINCIPAL, StaffRequest, UserRequest, allow
from apps.schools.audit import Topic, log
from apps.ui.downloads import download
from apps.ui.filters import FilterForm

# By the name of the URL and of the template.
TABS: dict[str, tuple[StrOrPromise, Callable[[Selection], Report]]] = {
    "marks": (_("Ranking"), rank_schools),
    "heat_map": (_("Heat map"), reports.map_subjects),
    "distribution": (_("Distribution"), reports.spread_marks),
    "trends": (_("Over the years"), reports.follow_years),
    "strictness": (_("Report against exam"), reports.check_strictness),
    "side_by_side": (_("Side by side"), reports.set_side_by_side),
    "report": (_("Report to print"), report_on_province),
}


@allow(DEPARTMENT)
@waits_for_counts
def compare(request: UserRequest, tab: str) -> HttpResponse:
    department_id = request.user.department_id
    available = read_periods(department_id)
    if not available:
        return render(request, "comparison/no_marks.html")
    chosen = Selection(department_id, available, FilterForm(request.GET))
    report = TABS[tab][1](chosen)
    chosen.filters.order_fields(["subject", "period", "grade", "exam", "by", "type", "area", "school"])
    tabs = [(f"comparison:{name}", label, name == tab) for name, (label, _build) in TABS.items()]
    context = {"chosen": chosen, "tabs": tabs, "has_shares": tab not in ("heat_map", "trends", "strictness")}
    return answer(request, f"comparison/{tab}.html", chosen.filters, report, **context)


@allow(PRINCIPAL)
@waits_for_counts
def own_school(request: StaffRequest) -> HttpResponse:
    school = request.school
    filters, available = FilterForm(request.GET), read_school_periods(school.pk)
    chosen = Selection(school.department_id, available, filters, partial(has_province, school)) if available else None
    report = compare_own(chosen, school) if chosen else Report([], [])
    return answer(
        request, "comparison/own_school.html", filters, report, chosen=chosen, pooled_models=offered_to(school)
    )


@allow(PRINCIPAL)
def aggregates(request: StaffRequest) -> HttpResponse:
    content = write_aggregates(request.school)
    log(request.school, request.user, Topic.EXPORT, log_events.AGGREGATES_DOWNLOADED())
    return download(content, f"{request.school.name}.json", "application/json")
