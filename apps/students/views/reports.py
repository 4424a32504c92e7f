"""A report's page, its workbook, and its pages for parents."""

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse

from apps.jobs.downloads import Workbook, send_workbook
from apps.schools.access import STAFF, StaffRequest, allow
from apps.schools.audit import Topic, log
from apps.schools.models import User
from apps.students import log_events
from apps.students.reports.charts import draw_distribution
from apps.students.reports.parents_pages import parents_pages
from apps.students.reports.report import MarksReport, NoMarks, ReportChoice, option_key
from apps.students.reports.tables import STUDENTS_ON_A_PAGE, marks_table, movers_table, summary_table, workbook_tables
from apps.students.subjects.names import subjects_of
from apps.students.visibility import reach_of
from apps.ui.downloads import Table
from apps.ui.pages import paginate, render_page


@allow(*STAFF)
def report_page(request: StaffRequest) -> HttpResponse:
    if not (report := _asked_for(request)):
        return render(request, "students/reports/no_marks.html")
    context = {"report": report, "filters": report.filters, "query": report.filters.data}
    if report.subjects:
        context |= {"summary": summary_table(report), "marks": marks_table(report)}
        context["movers"] = [movers_table(*side) for side in report.movers.items()]
    if report.subjects and report.distribution:
        context["distribution"] = draw_distribution(report.distribution, report.is_of_part)
    return render_page(request, "students/reports/report.html", context, parts=("report", "summary"))


@allow(*STAFF)
def export(request: StaffRequest) -> HttpResponse:
    try:
        return send_workbook(request, plan_workbook, reverse("students:report", query=request.GET))
    except NoMarks:
        return redirect("students:report")


def plan_workbook(user: User, query: QueryDict) -> Workbook:
    school = user.school
    assert school is not None
    reach = reach_of(user)
    choice = ReportChoice(reach, query)
    visible = [subject for subject in subjects_of(school) if choice.may_see(choice.group, subject)]
    subject = choice.filters.choose("subject", "", dict.fromkeys([None, *visible]), key=option_key)

    def write() -> list[Table]:
        report = MarksReport(school, reach, query)
        if not report.subjects:
            raise NoMarks("No marks yet")
        log(school, user, Topic.EXPORT, log_events.REPORT_EXPORTED(count=len(report.rows)))
        return workbook_tables(report, query)

    return Workbook(choice.title(subject), choice.group.students().count(), write)


@allow(*STAFF)
def for_parents(request: StaffRequest) -> HttpResponse:
    if not (report := _asked_for(request)):
        return redirect("students:report")
    if not report.has_parents_pages:
        raise PermissionDenied
    marks, is_past = report.marks, report.period.year < request.school.year
    rows = [row for row in report.rows.tolist() if marks.cards[row] and (is_past or not marks.members[row].left_on)]
    page = paginate(request, rows, STUDENTS_ON_A_PAGE)
    context = {"report": report, "page": page, "sheets": parents_pages(report, page)}
    return render(request, "students/reports/for_parents.html", context)


def _asked_for(request: StaffRequest) -> MarksReport | None:
    try:
        return MarksReport(request.school, reach_of(request.user), request.GET)
    except NoMarks:
        return None
