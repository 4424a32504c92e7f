"""A report's page, its workbook, and its pages for parents."""

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import get_language

from apps.jobs.downloads import ROWS_IN_A_REQUEST
from apps.jobs.queueing import start_job
from apps.schools.access import STAFF, StaffRequest, allow
from apps.schools.audit import Topic, log
from apps.students import jobs, log_events
from apps.students.reports.charts import draw_distribution
from apps.students.reports.parents_pages import parents_pages
from apps.students.reports.report import NoMarks, Report
from apps.students.reports.tables import STUDENTS_ON_A_PAGE, marks_table, summary_table, workbook_tables
from apps.students.visibility import reach_of
from apps.ui.downloads import download_workbook
from apps.ui.pages import paginate, render_page


@allow(*STAFF)
def report_page(request: StaffRequest) -> HttpResponse:
    if not (report := _asked_for(request)):
        return render(request, "students/reports/no_marks.html")
    context = {"report": report, "filters": report.filters, "query": report.filters.data}
    if report.subjects:
        context |= {"summary": summary_table(report), "marks": marks_table(report)}
    if report.subjects and report.distribution:
        context["distribution"] = draw_distribution(report.distribution, report.is_of_part)
    return render_page(request, "students/reports/report.html", context, parts=("report", "summary"))


@allow(*STAFF)
def export(request: StaffRequest) -> HttpResponse:
    if not (report := _asked_for(request)) or not report.subjects:
        return redirect("students:report")
    log(request.school, request.user, Topic.EXPORT, log_events.REPORT_EXPORTED(count=len(report.rows)))
    if len(report.rows) > ROWS_IN_A_REQUEST:
        arguments = {"query": report.filters.data.urlencode(), "language": get_language()}
        return redirect(start_job(jobs.export_report, request.user, back_url=report.url, **arguments))
    return download_workbook(str(report), *workbook_tables(report, request.GET))


@allow(*STAFF)
def for_parents(request: StaffRequest) -> HttpResponse:
    if not (report := _asked_for(request)):
        return redirect("students:report")
    if not report.has_parents_pages:
        raise PermissionDenied
    page = paginate(request, [row for row in report.rows.tolist() if report.marks.cards[row]], STUDENTS_ON_A_PAGE)
    context = {"report": report, "page": page, "sheets": parents_pages(report, page)}
    return render(request, "students/reports/for_parents.html", context)


def _asked_for(request: StaffRequest) -> Report | None:
    try:
        return Report(request.school, reach_of(request.user), request.GET)
    except NoMarks:
        return None
