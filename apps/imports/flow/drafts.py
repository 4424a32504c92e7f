"""A draft's cells and answers, and how long they are kept."""

import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

import msgspec
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from apps.imports.flow.lanes import NARROWEST_ROW
from apps.imports.models import Answers, Draft, FilePiece, Import
from apps.jobs.kinds import hourly
from apps.schools.models import Role
from apps.sheets import Sheet

KEPT_FOR = {
    Import.State.UNREAD: timedelta(hours=6),
    Import.State.DRAFT: timedelta(days=7),
    Import.State.HANDED_OVER: timedelta(days=30),
}
LONGEST_STEP = timedelta(days=1)


def digest_national_id(number: str) -> str:
    return salted_hmac("national ID", number, algorithm="sha256").hexdigest()[:32]


def set_sheets(draft: Draft, sheets: Sequence[Sheet]) -> None:
    draft.cells = zlib.compress(json.dumps(sheets, separators=(",", ":")).encode(), level=1)
    draft.size = sum(len(sheet.rows) * max(len(sheet.rows[0]), NARROWEST_ROW) for sheet in sheets if sheet.rows)


def load_sheets(draft: Draft) -> list[Sheet]:
    return [Sheet(*fields) for fields in json.loads(zlib.decompress(draft.cells))]


def find_draft(upload_id: int) -> Draft | None:
    """Its cells are fetched only when they are used."""
    return Draft.everywhere.select_related("school", "upload").defer("cells").filter(upload=upload_id).first()


@contextmanager
def changing(draft: Draft, *other_fields: str) -> Iterator[None]:
    """Save what is changed in the block, unless the draft has been applied or discarded meanwhile."""
    yield
    draft.version += 1
    fields = {name: getattr(draft, name) for name in ("corrections", "answers", "version", *other_fields)}
    Draft.everywhere.filter(pk=draft.pk).update(**fields)


@contextmanager
def answering(draft: Draft, document_type: type[Answers]) -> Iterator[Answers]:
    """As `changing`, and gives the draft's answers to change."""
    with changing(draft):
        yield (answers := draft.read_answers(document_type))
        draft.answers = msgspec.to_builtins(answers, str_keys=True)


@transaction.atomic
def abandon(imports: QuerySet[Import]) -> int:
    """Delete the content of those that are pending, and return how many were. It waits for one that is being stored."""
    count = imports.filter(state__in=Import.PENDING).update(state=Import.State.ABANDONED)
    FilePiece.objects.filter(upload__state=Import.State.ABANDONED).delete()
    Draft.everywhere.filter(upload__state=Import.State.ABANDONED).only("pk").delete()
    return count


def own_pending(school_id: int) -> QuerySet[Import]:
    """What the department sent is not the school's."""
    return Import.everywhere.filter(school=school_id, state__in=Import.PENDING).exclude(uploader__role=Role.DEPARTMENT)


def abandon_pending(school_id: int) -> int:
    """For when a student is erased, since any upload may name them."""
    return abandon(own_pending(school_id))


@hourly
def abandon_forgotten_imports() -> None:
    """A wait is added up in small steps, so a clock that leaps ahead ages an upload by only one of them."""
    now = timezone.now()
    for upload in Import.everywhere.filter(state__in=Import.PENDING):
        life, same = KEPT_FOR[Import.State(upload.state)], Import.everywhere.filter(pk=upload.pk, state=upload.state)
        passed = max(now - (upload.counted_at or upload.uploaded_at), timedelta())
        waited = upload.waited + min(passed, life / 6, LONGEST_STEP)
        if same.update(waited=waited, counted_at=now) and waited > life:
            abandon(same)
