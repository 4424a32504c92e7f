"""What became of a gradebook: passing it on, its result, and undoing it."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.imports import jobs
from apps.imports.flow.pages import imports_of
from apps.imports.models import Import
from apps.imports.storing.undo import may_undo
from apps.jobs.queueing import start_job
from apps.schools.access import STAFF, TEACHER, StaffRequest, UserRequest, allow
from apps.students.models import AdmissionList
from apps.students.reports.report import newest_first, url_for_marks
from apps.students.subjects.names import subject_names
from apps.students.visibility import reach_of
from apps.ui.pages import render_page


def show_outcome(request: UserRequest, upload: Import) -> HttpResponse:
    names = subject_names(upload.school)
    latest = max(upload.summary.list_periods(), key=newest_first, default=None)
    context = {
        "upload": upload,
        "subjects": [names[key] for key in upload.summary.subjects],
        "periods": upload.summary.name_periods(AdmissionList.objects.values_list("year", flat=True)),
        "latest": latest,
        "may_undo": may_undo(request.user, upload),
    }
    if latest and upload.state == Import.State.APPLIED:
        classes = {class_id for class_id, _subjects in upload.summary.taught}
        context["report_url"] = url_for_marks(reach_of(request.user), latest, classes, upload.summary.subjects)
    return render_page(request, "imports/outcome.html", context)


@allow(TEACHER)
@require_POST
def hand_over(request: StaffRequest, import_id: int) -> HttpResponse:
    upload = get_object_or_404(imports_of(request.user), pk=import_id)
    if not Import.objects.filter(pk=upload.pk, state=Import.State.DRAFT).update(state=Import.State.HANDED_OVER):
        return redirect(upload)
    messages.success(request, _("The principal will find this file on their upload page, ready to import."))
    return redirect("imports:upload")


@allow(*STAFF)
@require_POST
def undo(request: StaffRequest, import_id: int) -> HttpResponse:
    upload = get_object_or_404(imports_of(request.user), pk=import_id)
    if not may_undo(request.user, upload):
        return redirect(upload)
    return redirect(start_job(jobs.undo, request.user, back_url=upload.get_absolute_url(), import_id=upload.pk))
