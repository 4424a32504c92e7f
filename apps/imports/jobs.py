from apps.core.messages import BadInput, Message
from apps.db.locks import lock_school
from apps.imports import assignment_files, gradebook_files  # noqa: F401 (they register their kinds of file)
from apps.imports.gradebook.garbage_collection import collector_paused
from apps.imports.models import Import
from apps.imports.storing.undo import may_undo, undo_import
from apps.jobs.kinds import job_kind
from apps.jobs.models import Lane
from apps.jobs.running import Run
from apps.schools.access import STAFF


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
