"""This app's background work."""

from django.http import QueryDict
from django.utils import translation

from apps.core.messages import Message
from apps.jobs.downloads import finish_with_workbook
from apps.jobs.kinds import job_kind
from apps.jobs.models import Lane
from apps.jobs.running import Run
from apps.schools.access import STAFF
from apps.students.reports.report import Report
from apps.students.reports.tables import workbook_tables
from apps.students.student_list import StudentList
from apps.students.visibility import reach_of


@job_kind("students.export_report", title=Message("Export to Excel"), roles=STAFF, lane=Lane.QUICK)
def export_report(run: Run) -> None:
    query = QueryDict(run.arguments["query"])
    with translation.override(run.arguments["language"]):
        report = Report(run.school, reach_of(run.owner), query)
        run.report(0.3, Message("Writing the workbook…"))
        finish_with_workbook(run, str(report), *workbook_tables(report, query))


@job_kind("students.export_list", title=Message("Export to Excel"), roles=STAFF, lane=Lane.QUICK)
def export_list(run: Run) -> None:
    query = QueryDict(run.arguments["query"])
    with translation.override(run.arguments["language"]):
        listing = StudentList(reach_of(run.owner), run.school.year, query).listing
        run.report(0.3, Message("Writing the workbook…"))
        finish_with_workbook(run, str(listing.title), listing.as_table(query))
