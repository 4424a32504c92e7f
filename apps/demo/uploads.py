"""Putting an invented workbook through the upload flow, so that the demo holds nothing that an upload cannot give."""

from collections.abc import Iterable
from typing import Any

from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import QueryDict

from apps.imports.flow import FileKind
from apps.imports.flow.confirming import apply_draft
from apps.imports.flow.drafts import find_draft
from apps.imports.flow.kinds import FILE_KINDS
from apps.imports.flow.receiving import start_reading, store_files
from apps.imports.gradebook_files import Gradebooks
from apps.jobs.running import run_job
from apps.schools.models import User
from apps.ui.downloads import Table, write_workbook


def upload(
    user: User, name: str, tables: Iterable[Table], kind: type[FileKind[Any]] = Gradebooks, **answers: Any
) -> None:
    """Upload, answer the preview and confirm. It raises if the preview would ask anything else."""
    stored = store_files(user, kind, [SimpleUploadedFile(name, write_workbook(tables))])
    run_job(start_reading(stored, user).pk)
    draft = find_draft(stored.pk)
    assert draft is not None
    draft.answers |= answers
    apply_draft(draft, FILE_KINDS[kind.name].load(draft), user, QueryDict())
