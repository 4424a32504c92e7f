from django.utils import timezone
from django_scopes import scopes_disabled

from apps.core.messages import BadInput, Message
from apps.db.locks import lock_school
from apps.imports.drafts import KEPT_FOR, abandon, load_sheets, read_draft
from apps.imports.gradebook.garbage_collection import collector_paused
from apps.imports.models import Draft, Import
from apps.imports.preview.plan import make_plan
from apps.imports.storing.apply import apply_plan, stamp_roster
from apps.imports.storing.undo import may_undo, undo_import
from apps.jobs.kinds import hourly, job_kind
from apps.jobs.models import Lane
from apps.jobs.running import Run
from apps.schools.access import STAFF


@job_kind("imports.apply", title=Message("Importing marks"), roles=STAFF, lane=Lane.QUICK)
@collector_paused()
def apply(run: Run) -> None:
    draft = Draft.objects.select_related("school", "upload").filter(upload=run.arguments["import_id"]).first()
    if draft is None:
        return
    run.report(0.1, Message("Reading the file…"))
    book = read_draft(draft, load_sheets(draft))
    run.report(0.3, Message("Matching students…"))
    stamp = stamp_roster()
    plan = make_plan(draft, book, run.owner)
    run.report(0.5, Message("Saving marks…"))
    with run.finishing():
        lock_school(run.school.pk)
        upload = Import.objects.select_for_update().get(pk=draft.upload_id)
        if not upload.is_pending:
            return
        # A colleague's import may just have added the students that this one was about to add.
        if stamp_roster() != stamp:
            plan = make_plan(draft, book, run.owner)
        is_as_seen = Draft.objects.filter(pk=draft.pk, version=run.arguments["version"]).exists()
        if not (is_as_seen and plan.is_ready):
            raise BadInput("Something changed since the preview, so nothing was imported. Go back and look again.")
        apply_plan(plan, draft, run.owner)


@job_kind("imports.undo", title=Message("Undoing an import"), roles=STAFF, lane=Lane.QUICK)
@collector_paused()
def undo(run: Run) -> None:
    with run.finishing():
        lock_school(run.school.pk)
        upload = Import.objects.get(pk=run.arguments["import_id"])
        if may_undo(run.owner, upload):
            undo_import(upload, run.owner)
        elif upload.state != Import.State.UNDONE:
            raise BadInput("The person who started this no longer has the right to do it.")


@hourly
def abandon_forgotten_imports() -> None:
    with scopes_disabled():
        for state, time in KEPT_FOR.items():
            abandon(Import.objects.filter(state=state, uploaded_at__lt=timezone.now() - time))
