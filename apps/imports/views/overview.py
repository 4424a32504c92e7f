from contextlib import suppress

from django.http import HttpResponse

from apps.core.periods import Kind, Period, Term, year_label
from apps.imports.coverage import measure_coverage
from apps.imports.flow.pages import imports_of
from apps.imports.models import GRADEBOOK, Import
from apps.schools.access import STAFF, StaffRequest, allow
from apps.students.models import MarkHistogram
from apps.students.visibility import reach_of
from apps.ui.forms import choices_of
from apps.ui.pages import paginate, render_page


@allow(*STAFF)
def history(request: StaffRequest) -> HttpResponse:
    page = paginate(request, imports_of(request.user).filter(kind=GRADEBOOK).exclude(state=Import.State.ABANDONED))
    rows = [(upload, upload.summary.list_periods()) for upload in page]
    return render_page(request, "imports/history.html", {"page": page, "rows": rows}, parts=("results",))


@allow(*STAFF)
def coverage(request: StaffRequest) -> HttpResponse:
    reach = reach_of(request.user)
    years = sorted({request.school.year, *reach.classes().values_list("year", flat=True)}, reverse=True)
    # Until a term is chosen, the latest of this year that has marks.
    histograms = MarkHistogram.objects.filter(year=request.school.year, kind=Kind.AVERAGE)
    period = Period(request.school.year, histograms.order_by("term").values_list("term", flat=True).last() or "1")
    with suppress(ValueError):
        chosen = Period.from_key(":".join(request.GET.get(name, "") for name in Period._fields))
        period = chosen if chosen.year in years else period
    context = {
        "coverage": measure_coverage(request.school, reach, period),
        "period": period,
        "years": [(year, year_label(year)) for year in years],
        "terms": choices_of(Term),
        "kinds": choices_of(Kind),
    }
    return render_page(request, "imports/coverage.html", context, parts=("results",))
