"""Answering with tables, as a page or as an Excel file."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.comparison.listing import Listing
from apps.schools.access import UserRequest
from apps.ui.downloads import Table, download_workbook
from apps.ui.pages import full_url


def answer(
    request: UserRequest,
    template: str,
    listings: Sequence[Listing[Any]],
    query: QueryDict,
    caption: Sequence[str],
    context: Mapping[str, Any],
) -> HttpResponse:
    """`query` is the URL's with its defaults written out, and `caption` says the same in words."""
    query = query.copy()
    query.pop("format", None)
    link = full_url(request, f"{request.path}?{query.urlencode()}")
    title = " · ".join(filter(None, caption))
    if request.GET.get("format") == "xlsx":
        hiding = _("Figures over fewer than 10 students are hidden, and left out of every total.")
        notes = [title, link, timezone.localdate().strftime("%d/%m/%Y"), hiding]
        about = Table(_("About these figures"), [str(request.user.department)], [[note] for note in notes])
        return download_workbook(title, *(listing.as_table(query) for listing in listings), about)
    tables = [listing.as_context(request, query) for listing in listings]
    context = {**context, "tables": tables, "query": query, "link": link, "caption": title}
    return render(request, template, context)
