"""Storing a draft, only if that still does what its preview said."""

from typing import Any

from django.http import QueryDict
from django.utils import translation

from apps.core.messages import BadInput, Message
from apps.db.locks import lock_school
from apps.imports.flow.drafts import find_draft
from apps.imports.flow.kinds import FILE_KINDS, fingerprint_effects
from apps.imports.flow.lanes import start_for_size
from apps.imports.gradebook.garbage_collection import collector_paused
from apps.imports.models import Draft, Import
from apps.jobs.kinds import job_kind
from apps.jobs.models import Job, Lane
from apps.jobs.running import Run
from apps.schools.access import DEPARTMENT, STAFF
from apps.schools.models import User


def start_applying(draft: Draft, user: User, form: QueryDict) -> Job:
    choices = form.copy()
    for name in ("csrfmiddlewaretoken", "seen"):
        choices.pop(name, None)
    return start_for_size(
        apply,
        user,
        draft.size,
        back_url=draft.upload.get_absolute_url(),
        import_id=draft.upload_id,
        seen=form.get("seen", "")[:64],
        choices=choices.urlencode(),
    )


@job_kind("imports.apply", title=Message("Importing"), roles=(*STAFF, DEPARTMENT), lane=Lane.QUICK)
@collector_paused()
def apply(run: Run) -> None:
    draft = find_draft(run.arguments["import_id"])
    if draft is None:
        return
    kind = FILE_KINDS[draft.upload.kind]
    if run.owner.role not in kind.roles:
        raise BadInput("The person who started this no longer has the right to do it.")
    with translation.override(run.arguments["language"]):
        run.report(0.1, Message("Reading the file…"))
        try:
            content = kind.load_for_applying(draft)
        except Draft.DoesNotExist:  # It was discarded just now.
            return
        run.report(0.4, Message("Saving…"))
        with run.finishing():
            choices = QueryDict(run.arguments["choices"])
            run.result_url = apply_draft(draft, content, run.owner, choices, run.arguments["seen"])


def apply_draft(draft: Draft, content: Any, user: User, choices: QueryDict, seen: str | None = None) -> str:
    """Call this in a transaction. `seen` is the fingerprint of the preview, if there was one to compare with."""
    if draft.school_id:
        lock_school(draft.school_id)
    # The row's lock makes a discard wait, and then find nothing to discard.
    upload = draft.upload = Import.everywhere.select_for_update().get(pk=draft.upload_id)
    if not upload.is_pending:
        return upload.get_absolute_url()
    kind = FILE_KINDS[upload.kind]
    plan = kind.plan(draft, content, user)
    if kind.is_previewed and (not (now := fingerprint_effects(kind, plan, draft)) or seen not in (None, now)):
        raise BadInput("Something changed since the preview, so nothing was imported. Go back and look again.")
    stays_pending = kind.stays_pending(plan, draft)
    result_url = kind.apply(plan, draft, user, choices)
    if not stays_pending:
        Import.everywhere.filter(pk=upload.pk).update(state=Import.State.APPLIED, next_url=result_url)
        Draft.everywhere.filter(upload=upload).only("pk").delete()
    return result_url
