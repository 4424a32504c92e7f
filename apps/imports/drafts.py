"""A pending import: making it from files, reading it, correcting it and discarding it."""

import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import TypedDict

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import QuerySet
from django.utils.crypto import salted_hmac
from django.utils.text import Truncator

from apps.core.messages import BadInput
from apps.imports.gradebook import ColumnChoice, Corrections, Gradebook, Role, SchoolSubject, read_gradebook
from apps.imports.gradebook.garbage_collection import collector_paused
from apps.imports.gradebook.national_ids import mask_national_ids
from apps.imports.models import Draft, Import, Layout
from apps.schools.models import School, User
from apps.sheets import LIMITS, Sheet, cell_text, read_sheets
from apps.students.models import Subject

KEPT_FOR = {Import.State.DRAFT: timedelta(days=7), Import.State.HANDED_OVER: timedelta(days=30)}


class Answers(TypedDict, total=False):
    """What a person says about a file that the reader has no use for."""

    school: str  # the file's name for this school; "" if every row is this school's
    grade: int  # of an admission list, and of new classes whose names do not give it
    students: dict[str, str]  # `Known.ref` or "new", by `Person.key`


class UnreadableFile(Exception):
    def __init__(self, name: str, refusal: BadInput) -> None:
        self.name = name
        self.refusal = refusal


@collector_paused()
def start_import(school: School, uploader: User, files: Sequence[UploadedFile]) -> Import:
    sheets: list[Sheet] = []
    labels: list[str] = []
    names = [cell_text(file.name or "") for file in files]
    for name, file in zip(names, files, strict=True):
        try:
            LIMITS.check_file_size(file.size or 0)
            found = read_sheets(file.read())
            sheets += found
            # The limits hold for all the files together.
            sizes = [(len(sheet.rows), len(sheet.rows[0])) for sheet in sheets if sheet.rows]
            LIMITS.check_extent(sum(rows for rows, _ in sizes), 0, sum(rows * columns for rows, columns in sizes))
        except BadInput as refusal:
            raise UnreadableFile(name, refusal) from refusal
        for sheet in found:
            title = cell_text(sheet.name)
            labels.append((title or name) if len(files) == 1 else name if len(found) == 1 else f"{name} · {title}")
    return _create(Import(school=school, uploader=uploader, file_names=", ".join(names)), sheets, labels, {})


def offer_import(school: School, sender: User, name: str, sheets: list[Sheet], corrections: Corrections) -> Import:
    """Leave sheets for the school's principals to look at and confirm. The school must be in scope."""
    upload = Import(school=school, uploader=sender, file_names=name, state=Import.State.HANDED_OVER)
    return _create(upload, sheets, [sheet.name or name for sheet in sheets], corrections)


def _create(upload: Import, sheets: list[Sheet], labels: list[str], corrections: Corrections) -> Import:
    upload.file_names = Truncator(upload.file_names).chars(200)
    draft = Draft(school=upload.school, sheet_labels=labels, corrections=corrections)
    for sheet in sheets:
        mask_national_ids(sheet, digest_national_id)
    store_sheets(draft, sheets)
    with transaction.atomic():
        upload.save()
        draft.upload = upload
        draft.save()
    return upload


def digest_national_id(number: str) -> str:
    return salted_hmac("national ID", number, algorithm="sha256").hexdigest()[:32]


def store_sheets(draft: Draft, sheets: list[Sheet]) -> None:
    """Set the draft's cells, first hashing any column that people have said holds national IDs."""
    choices = [choice for layout in _layouts(draft).values() for choice in layout.values()]
    if any(choice["role"] == Role.NATIONAL_ID for choice in choices):
        for table in read_draft(draft, sheets).tables:
            columns = [column.index for column in table.columns_of(Role.NATIONAL_ID)]
            mask_national_ids(sheets[table.sheet], digest_national_id, columns)
    draft.cells = zlib.compress(json.dumps(sheets, separators=(",", ":")).encode(), level=1)


def load_sheets(draft: Draft) -> list[Sheet]:
    return [Sheet(*fields) for fields in json.loads(zlib.decompress(draft.cells))]


def read_draft(draft: Draft, sheets: Sequence[Sheet]) -> Gradebook:
    corrections: Corrections = draft.corrections.copy()
    corrections.setdefault("scale", draft.school.top_mark)
    corrections["layouts"] = _layouts(draft)
    subjects = Subject.objects.values_list("key", "name", "top_mark")
    return read_gradebook(sheets, corrections, {key: SchoolSubject(name, top) for key, name, top in subjects})


def choices_for(draft: Draft, layout: str) -> dict[str, ColumnChoice]:
    return _layouts(draft).get(layout, {})


@contextmanager
def changing(draft: Draft, *other_fields: str) -> Iterator[None]:
    """Save what is changed in the block, unless the draft has been applied or discarded meanwhile."""
    yield
    draft.version += 1
    fields = {name: getattr(draft, name) for name in ("corrections", "answers", "version", *other_fields)}
    Draft.objects.filter(pk=draft.pk).update(**fields)


@transaction.atomic
def abandon(imports: QuerySet[Import]) -> int:
    """Delete the cells of those that are pending, and return how many were."""
    count = imports.filter(state__in=Import.PENDING).update(state=Import.State.ABANDONED)
    Draft.objects.filter(upload__state=Import.State.ABANDONED).delete()
    return count


def abandon_pending(school_id: int) -> int:
    """For when a student is erased, since any pending import may name them."""
    return abandon(Import.objects.filter(school=school_id))


def _layouts(draft: Draft) -> dict[str, dict[str, ColumnChoice]]:
    return dict(Layout.objects.values_list("key", "choices")) | draft.corrections.get("layouts", {})
