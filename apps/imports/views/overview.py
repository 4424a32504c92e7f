"""What has been imported, and what is still missing."""

from django.http import HttpResponse
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from apps.core.periods import Kind, Period
from apps.imports.coverage import measure_coverage
from apps.imports.flow.pages import imports_of
from apps.imports.models import GRADEBOOK, Import
from apps.schools.access import STAFF, StaffRequest, allow
from apps.students.filters import choose_period
from apps.students.models import AdmissionList, MarkHistogram
from apps.students.visibility import reach_of
from apps.ui.filters import FilterForm
from apps.ui.listings import Column, Listing
from apps.ui.pages import render_page


@allow(*STAFF)
def history(request: StaffRequest) -> HttpResponse:
    def shorten(items: list[object]) -> str:
        return Truncator("; ".join(map(str, items))).chars(60) or "–"

    admission_years = AdmissionList.objects.values_list("year", flat=True)
    columns: list[Column[Import]] = [
        Column(_("File"), "file_names", key="file_names", template="imports/history.html#file"),
        Column(_("Uploaded by"), "uploader", key="uploader", order=("uploader__full_name",), css="nowrap"),
        Column(_("Time"), "uploaded_at", key="uploaded_at", css="nowrap"),
        Column(_("Class"), "summary.classes", show=shorten),
        Column(_("Term"), lambda upload: upload.summary.name_periods(admission_years), show=shorten, css="wide"),
        Column(_("New marks"), lambda upload: upload.revision and upload.summary.new_marks, decimals=0),
        Column(_("Changed marks"), lambda upload: upload.revision and upload.summary.changed_marks, decimals=0),
    ]
    uploads = imports_of(request.user).filter(kind=GRADEBOOK).exclude(state=Import.State.ABANDONED)
    context = {"imports": Listing(_("Earlier imports"), columns, uploads)}
    return render_page(request, "imports/history.html", context, parts=("results",))


@allow(*STAFF)
def coverage(request: StaffRequest) -> HttpResponse:
    reach, year = reach_of(request.user), request.school.year
    # Until a term is chosen, the latest of this year that has marks.
    terms = MarkHistogram.objects.filter(year=year, kind=Kind.AVERAGE).order_by("term").values_list("term", flat=True)
    filters = FilterForm(request.GET)
    period = choose_period(filters, reach.classes().values_list("year", flat=True), Period(year, terms.last() or "1"))
    context = {"coverage": measure_coverage(request.school, reach, period), "filters": filters, "period": period}
    return render_page(request, "imports/coverage.html", context, parts=("results",))
