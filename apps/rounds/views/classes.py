"""Splitting into classes, publishing, and the published lists."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.rounds import log_events
from apps.rounds.forms.seats import ClassNamesForm, ExportForm
from apps.rounds.models import Change, Round, Section
from apps.rounds.publishing import classes
from apps.rounds.publishing.workbooks import class_tables
from apps.rounds.roster import Roster
from apps.rounds.views.common import get_entry, get_round, log_export, render_step, reporting
from apps.schools.access import PRINCIPAL, StaffRequest, allow
from apps.ui.downloads import download_workbook
from apps.ui.pages import paginate


@allow(PRINCIPAL)
def classes_page(request: StaffRequest, round_id: int) -> HttpResponse:
    round = get_round(round_id)
    form = ClassNamesForm(classes.sections_of(round), request.POST or None)
    if form.is_valid():
        with reporting(request):
            # Publishing takes the names as they are typed, saved or not.
            if not round.is_published:
                classes.rename_classes(round, form.names())
            if "publish" not in request.POST:
                return redirect("rounds:classes", round.pk)
            classes.publish(round, request.user)
            return redirect("rounds:lists", round.pk)
    roster = Roster(round)
    lists = classes.class_lists(roster)
    context = {
        "rows": [(each, form[f"name_{each.section.pk}"]) for each in lists],
        "obstacles": [] if round.is_published else classes.obstacles_to_publishing(roster),
        "waiting": roster.taken[None],
        "has_genders": any(member.gender for member in roster.members),
    }
    return render_step(request, round, "classes", "rounds/classes.html", context)


@allow(PRINCIPAL)
@require_POST
def split(request: StaffRequest, round_id: int) -> HttpResponse:
    with reporting(request):
        classes.split_into_classes(get_round(round_id), request.user)
    return redirect("rounds:classes", round_id)


@allow(PRINCIPAL)
@require_POST
def move_to_class(request: StaffRequest, entry_id: int, section_id: int) -> HttpResponse:
    entry = get_entry(request, entry_id)
    with reporting(request, _("The changes have been saved.")):
        classes.move_to_class(entry, get_object_or_404(Section, pk=section_id, option=entry.seat_id), request.user)
    return redirect(entry)


@allow(PRINCIPAL)
def lists_page(request: StaffRequest, round_id: int) -> HttpResponse:
    round = get_round(round_id)
    changes = Change.objects.filter(entry__round=round).select_related("entry__student", "old_option", "new_option")
    roster = Roster(round)
    context = {
        "lists": classes.class_lists(roster),
        "has_genders": any(member.gender for member in roster.members),
        "strays": paginate(request, classes.find_strays(round)),
        "changes": changes,
    }
    return render_step(request, round, "lists", "rounds/lists.html", context)


@allow(PRINCIPAL)
def export(request: StaffRequest, round_id: int) -> HttpResponse:
    round = get_round(round_id)
    form = ExportForm(round, request.POST or None)
    if round.is_published and form.is_valid():
        Round.objects.filter(pk=round.pk).update(export_columns=form.columns)
        log_export(request, log_events.CLASS_LISTS_DOWNLOADED(round=round.name))
        tables = class_tables(Roster(round), form.columns, in_one_sheet=form.cleaned_data["in_one_sheet"])
        return download_workbook(f"{_('Class lists')} - {round}", *tables)
    return render_step(request, round, "lists", "rounds/export.html", {"form": form})
