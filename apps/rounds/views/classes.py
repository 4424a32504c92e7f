"""Splitting into classes, publishing, and the published lists."""

from functools import partial

from django.contrib import messages
from django.db.models import Sum
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.jobs.downloads import Workbook, send_workbook
from apps.jobs.queueing import start_job
from apps.rounds import jobs, log_events
from apps.rounds.forms.seats import ClassNamesForm, ExportForm
from apps.rounds.models import Change, Section
from apps.rounds.publishing import classes
from apps.rounds.publishing.workbooks import class_tables
from apps.rounds.roster import Roster
from apps.rounds.stages import log_round
from apps.rounds.views.common import count_genders, get_entry, get_roster, get_round, render_step, reporting
from apps.rounds.views.listings import list_changes, list_classes, list_strays
from apps.schools.access import PRINCIPAL, StaffRequest, allow
from apps.schools.audit import Topic
from apps.schools.models import User
from apps.schools.refusals import refuse_unseen, stamp_of


@allow(PRINCIPAL)
def classes_page(request: StaffRequest, round_id: int) -> HttpResponse:
    round = get_round(round_id)
    form = ClassNamesForm(classes.sections_of(round), request.POST or None)
    if form.is_bound and round.is_published:
        if form.has_other_names():
            messages.error(request, _("These classes were published meanwhile. The names on your page were not saved."))
        return redirect("rounds:lists", round.pk)
    # The sum of a class's ids stands for who is in it, so that a press need not read every student.
    stamp = stamp_of([*round.active_entries().values_list("section").annotate(Sum("pk")).order_by("section")])
    if form.is_valid():
        with reporting(request):
            if "publish" in request.POST:
                refuse_unseen(request, stamp, "seen_lists")
            # Publishing takes the names as they are typed, saved or not.
            classes.rename_classes(round, form.names())
            if "publish" not in request.POST:
                return redirect("rounds:classes", round.pk)
            return redirect(start_job(jobs.publish_round, request.user, back_url=request.path, round_id=round.pk))
    roster = Roster(round)
    lists = classes.class_lists(roster)
    is_split = any(member.section_id for member in roster.members)
    if round.is_published:
        obstacles = []
    else:
        obstacles = (
            classes.obstacles_to_publishing(roster, lists) if is_split else classes.obstacles_to_splitting(roster)
        )
    context = {
        "classes": list_classes(round, lists if is_split else [], None if round.is_published else form),
        "form": form,
        "obstacles": obstacles,
        "seen_lists": stamp,
        **count_genders(roster),
    }
    return render_step(request, round, "classes", "rounds/classes.html", context)


@allow(PRINCIPAL)
@require_POST
def split(request: StaffRequest, round_id: int) -> HttpResponse:
    back_url = reverse("rounds:classes", args=[round_id])
    return redirect(start_job(jobs.split, request.user, back_url=back_url, round_id=get_round(round_id).pk))


@allow(PRINCIPAL)
@require_POST
def move_to_class(request: StaffRequest, entry_id: int, section_id: int) -> HttpResponse:
    entry = get_entry(request, entry_id)
    section = get_object_or_404(Section, pk=section_id, option__round=entry.round)
    with reporting(request, _("The changes have been saved.")):
        classes.move_to_class(entry, section, request.user)
    return redirect(entry)


@allow(PRINCIPAL)
def lists_page(request: StaffRequest, round_id: int) -> HttpResponse:
    round = get_round(round_id)
    roster = Roster(round)
    context = {
        "classes": list_classes(round, classes.class_lists(roster)),
        "strays": list_strays(roster),
        "classless": classes.find_classless(roster),
        "changes": list_changes(Change.objects.filter(entry__round=round)),
    }
    return render_step(request, round, "lists", "rounds/lists.html", context)


@allow(PRINCIPAL)
def export(request: StaffRequest, round_id: int) -> HttpResponse:
    round = get_round(round_id)
    form = ExportForm(round, request.POST or None)
    if round.is_published and form.is_valid():
        round.export_columns = form.columns
        round.save(update_fields=["export_columns"])
        log_round(round, request.user, log_events.CLASS_LISTS_DOWNLOADED, topic=Topic.EXPORT)
        in_one_sheet = form.cleaned_data["in_one_sheet"]
        return send_workbook(request, plan_workbook, request.path, round_id=round.pk, in_one_sheet=in_one_sheet)
    return render_step(request, round, "lists", "rounds/export.html", {"form": form})


def plan_workbook(user: User, _query: QueryDict, round_id: int, in_one_sheet: bool) -> Workbook:
    roster = get_roster(user, round_id)
    name = f"{_('Class lists')} - {roster.round}"
    return Workbook(name, roster.entries.count(), partial(class_tables, roster, in_one_sheet))
