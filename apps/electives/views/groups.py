"""A class's, grade's or admission list's advice: the list and review queue, Excel, and slips."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from apps.core.periods import year_label
from apps.db.planner import in_bulk
from apps.electives import log_events
from apps.electives.computing.batch_plan import cohort_of
from apps.electives.computing.batches import advisable
from apps.electives.display.group_list import Listing, Show, advised_groups, load_named
from apps.electives.display.student_case import Case
from apps.electives.display.tallies import tally_of
from apps.electives.display.wording import Advice, describe_basis, names_in, read_advice
from apps.electives.display.workbooks import advice_table, tally_table
from apps.electives.models import Comment, Decision, Doubt
from apps.electives.review import accept
from apps.electives.views.finding import find_listing
from apps.modeling.training.versions import model_for
from apps.schools.access import PRINCIPAL, STAFF, StaffRequest, allow
from apps.schools.audit import Topic, log
from apps.students.classes.groups import Group
from apps.students.subjects.names import subject_names
from apps.students.visibility import reach_of
from apps.ui.downloads import download_workbook
from apps.ui.pages import paginate, render_page

SLIPS_AT_ONCE = 60  # more than any class


@allow(*STAFF)
@in_bulk()
def group_list(request: StaffRequest, key: str) -> HttpResponse:
    listing = find_listing(request, key)
    group = listing.group
    batch = listing.latest_batch
    if batch is None:
        return render(request, "electives/group_without_advice.html", {"group": group})
    filters = _filters(request)
    page = paginate(request, listing.find(**filters))
    shown = _read(request, listing, list(page))
    about = Comment.objects.filter(student__in=[advice.recommendation.student_id for advice in shown])
    comments = dict(about.order_by().values_list("student").annotate(Count("pk")))
    tally = tally_of(listing.all)
    names = names_in(batch, subject_names(request.school))
    counts = [tally.students, tally.waiting, tally.accepted, tally.overridden, len(listing.outdated)]
    clear = listing.all.filter(decision=Decision.WAITING, doubt=Doubt.NONE).values_list("pk", flat=True)
    in_use = model_for(group)
    context = {
        **filters,
        "listing": listing,
        "group": group,
        "siblings": [each for each in advised_groups(reach_of(request.user)).values() if _are_alike(each, group)],
        "years": [(year, year_label(year)) for year in listing.years],
        "year_label": year_label(listing.year),
        "batch": batch,
        "basis": describe_basis(batch.basis),
        "newer_model": in_use if in_use and in_use.created_at > batch.at else None,
        "tally": tally,
        "electives": [
            (key, names[key], tally.recommended_for[key], tally.recommended_for[key] / tally.students)
            for key in batch.electives
        ],
        "tabs": [(*choice, count) for choice, count in zip(Show.choices, counts, strict=True)],
        "clear": len(set(clear) - listing.outdated) if listing.outdated else tally.clear_and_waiting,
        "unadvised": advisable(group).exclude(pk__in=listing.all.values("student")).count(),
        "page": page,
        "rows": [(advice, advice.recommendation, comments.get(advice.recommendation.student_id)) for advice in shown],
    }
    return render_page(request, "electives/group.html", context, parts=("results",))


@allow(PRINCIPAL)
@require_POST
@in_bulk()
def accept_many(request: StaffRequest, key: str) -> HttpResponse:
    """Those ticked or else, with `up_to`, every clear case that the page knew of."""
    listing = find_listing(request, key)
    up_to, tokens = request.POST.get("up_to", ""), set(request.POST.getlist("token"))
    if up_to.isdecimal() and len(up_to) < 18:
        count = accept(request.school, request.user, listing.all.filter(doubt=Doubt.NONE, batch__lte=int(up_to)), None)
        left = 0
    else:
        count = accept(request.school, request.user, listing.all, tokens)
        left = len(tokens) - count
    if count:
        done = ngettext(
            "Accepted the advice of %(count)s student.", "Accepted the advice of %(count)s students.", count
        )
        messages.success(request, done % {"count": count})
    if left:
        skipped = _("Left as they are: %(count)s. They were decided or changed meanwhile, or are out of date.")
        messages.warning(request, skipped % {"count": left})
    elif not count:
        messages.info(request, _("There was nothing to accept. Tick the students whose advice you accept."))
    return redirect(f"{reverse('electives:group', args=[key])}?{request.GET.urlencode()}")


@allow(*STAFF)
@in_bulk()
def export(request: StaffRequest, key: str) -> HttpResponse:
    listing = find_listing(request, key)
    batch = listing.latest_batch
    if batch is None:
        return redirect("electives:group", key)
    found = _read(request, listing, listing.find(**_filters(request)))
    names = names_in(batch, subject_names(request.school))
    message = log_events.ADVICE_EXPORTED(count=len(found), group=str(listing.group))
    log(request.school, request.user, Topic.EXPORT, message)
    return download_workbook(
        f"{_('Advice')} {listing.group}",
        advice_table(found, listing.outdated, names),
        tally_table(tally_of(listing.all), batch.electives, names),
    )


@allow(*STAFF)
@in_bulk()
def slips(request: StaffRequest, key: str) -> HttpResponse:
    listing = find_listing(request, key)
    page = paginate(request, listing.in_class_order(), SLIPS_AT_ONCE)
    cases = [Case(advice) for advice in _read(request, listing, list(page))]
    if cases:
        message = log_events.SLIPS_OPENED(count=len(cases), group=str(listing.group))
        log(request.school, request.user, Topic.EXPORT, message)
    context = {
        "title": listing.group,
        "back_url": f"{reverse('electives:group', args=[key])}?year={listing.year}",
        "page": page,
        "cases": cases,
        "outdated": listing.outdated,
        "unsigned": sum(not case.advice.is_signed for case in cases),
        "classes": [
            each
            for each in advised_groups(reach_of(request.user)).values()
            if each.school_class and _are_alike(each, listing.group)
        ],
        "listing": listing,
    }
    return render(request, "electives/slips.html", context)


def _filters(request: StaffRequest) -> dict[str, Any]:
    asked = request.GET
    return {"show": asked.get("show", ""), "query": asked.get("q", ""), "elective": asked.get("elective", "")}


def _are_alike(one: Group, other: Group) -> bool:
    return cohort_of(one) == cohort_of(other)


def _read(request: StaffRequest, listing: Listing, ids: Sequence[int]) -> list[Advice]:
    return read_advice(request.school, load_named(ids, listing.group.year))
