"""The steps that every kind of file shares, once it is uploaded."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.imports.flow.confirming import start_applying
from apps.imports.flow.drafts import abandon, find_draft
from apps.imports.flow.pages import imports_of, run_on_draft, show_preview
from apps.imports.flow.receiving import start_reading
from apps.imports.models import GRADEBOOK, Import
from apps.imports.views.outcome import show_outcome
from apps.schools.access import DEPARTMENT, STAFF, UserRequest, allow


@allow(*STAFF, DEPARTMENT)
def show(request: UserRequest, import_id: int) -> HttpResponse:
    upload = get_object_or_404(imports_of(request.user), pk=import_id)
    if draft := find_draft(upload.pk):
        return run_on_draft(show_preview, request, draft)
    if upload.state == Import.State.UNREAD:
        return redirect(start_reading(upload, request.user))
    return show_outcome(request, upload) if upload.kind == GRADEBOOK else redirect(upload.back_url)


@allow(*STAFF, DEPARTMENT)
@require_POST
def confirm(request: UserRequest, import_id: int) -> HttpResponse:
    upload = get_object_or_404(imports_of(request.user), pk=import_id)
    draft = find_draft(upload.pk)
    return redirect(start_applying(draft, request.user, request.POST) if draft else upload)


@allow(*STAFF, DEPARTMENT)
@require_POST
def discard(request: UserRequest, import_id: int) -> HttpResponse:
    upload = get_object_or_404(imports_of(request.user), pk=import_id)
    abandon(Import.everywhere.filter(pk=upload.pk))
    upload.refresh_from_db()
    if upload.state != Import.State.ABANDONED:
        messages.warning(request, _("It was too late to discard the file: it had already been imported."))
        return redirect(upload)
    messages.success(request, _("The file was discarded. Nothing of it is kept."))
    return redirect(upload.back_url)
