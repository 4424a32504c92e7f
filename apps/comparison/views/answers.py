"""Answering with tables, as a page or as an Excel file."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.comparison import jobs
from apps.comparison.marks.lines import Report
from apps.comparison.stored_counts import NotCountedYet
from apps.jobs.queueing import start_job
from apps.schools.access import UserRequest
from apps.ui.downloads import Table, download_workbook, wants_workbook
from apps.ui.filters import FilterForm
from apps.ui.pages import full_url, go_to


def answer(request: UserRequest, template: str, filters: FilterForm, report: Report, **context: Any) -> HttpResponse:
    query = filters.data
    query.pop("format", None)
    link = full_url(request, f"{request.path}?{query.urlencode()}")
    caption = " · ".join(map(str, report.caption))
    if wants_workbook(request):
        hiding = _("Figures over fewer than 10 students are hidden, and left out of every total.")
        notes = [caption, link, timezone.localdate().strftime("%d/%m/%Y"), hiding]
        about = Table(_("About these figures"), [str(request.user.department)], [[note] for note in notes])
        return download_workbook(caption, *(listing.as_table(query) for listing in report.listings), about)
    shown = {"tables": report.listings, "filters": filters, "query": query, "link": link, "caption": caption}
    return render(request, template, {**report.context, **context, **shown})


def waits_for_counts(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Where the view needs a count too large to make in a request, show the job that makes it, and then come back."""

    @wraps(view)
    def waiting(request: UserRequest, **arguments: Any) -> HttpResponse:
        try:
            return view(request, **arguments)
        except NotCountedYet as missing:
            name, asked = missing.args
            job = start_job(jobs.count, request.user, back_url=request.get_full_path()[:2000], name=name, asked=asked)
            return go_to(request, job.get_absolute_url())

    return waiting
