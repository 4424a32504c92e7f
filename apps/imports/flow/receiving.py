"""From uploaded files to a draft. The request only passes the bytes on, through the database; a worker reads them."""

import os
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings
from django.core.exceptions import TooManyFilesSent
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Sum
from django.db.models.functions import Length
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils import translation
from django.utils.crypto import salted_hmac
from django.utils.text import Truncator
from django.views import defaults

from apps.core.messages import BadInput, Message
from apps.imports.flow.confirming import apply_draft
from apps.imports.flow.kinds import FILE_KINDS, File, FileKind, naming_the_file
from apps.imports.flow.lanes import BYTES_IN_A_CELL, start_for_size
from apps.imports.gradebook.garbage_collection import collector_paused
from apps.imports.models import Draft, FilePiece, Import
from apps.jobs.kinds import job_kind
from apps.jobs.models import Job, Lane
from apps.jobs.running import Run
from apps.schools.access import DEPARTMENT, STAFF, UserRequest
from apps.schools.models import User
from apps.sheets import cell_text
from apps.sheets.limits import MEGABYTE
from apps.ui.pages import render_page, say

PIECE_BYTES = MEGABYTE
NONCE_BYTES = 12


def receive_files(request: UserRequest, kind: type[FileKind[Any]], **arguments: int | str) -> HttpResponse:
    """Answer the form of `imports/_dropzone.html`. The `arguments` are kept in `Import.arguments`."""
    back_url = request.get_full_path()
    try:
        upload = store_files(request.user, kind, request.FILES.getlist("files"), back_url, **arguments)
    except BadInput as refusal:
        context = {"error": say(refusal), "back_url": back_url}
        return render_page(request, "imports/refused.html", context, parts=("progress",))
    return redirect(start_reading(upload, request.user))


def store_files(
    user: User, kind: type[FileKind[Any]], files: Sequence[UploadedFile], back_url: str = "", **arguments: int | str
) -> Import:
    if not files:
        raise BadInput("Choose at least one file.")
    if len(files) > kind.most_files():
        raise _too_many(kind.most_files())
    names = [cell_text(file.name or "")[:200] for file in files]
    for name, file in zip(names, files, strict=True):
        with naming_the_file(name):
            kind.limits.check_file_size(file.size or 0)
    cipher = _cipher()
    with transaction.atomic():
        upload = Import.everywhere.create(
            kind=kind.name,
            arguments=arguments,
            school_id=user.school_id,
            uploader=user,
            file_names=Truncator(", ".join(names)).chars(200),
            state=Import.State.UNREAD,
            next_url=back_url[:2000],
        )
        for number, (name, file) in enumerate(zip(names, files, strict=True)):
            for _start in range(0, file.size or 1, PIECE_BYTES):
                nonce = os.urandom(NONCE_BYTES)
                content = nonce + cipher.encrypt(nonce, file.read(PIECE_BYTES), None)
                upload.pieces.create(file_number=number, file_name=name, content=content)
    return upload


def start_reading(upload: Import, user: User) -> Job:
    size = upload.pieces.aggregate(size=Sum(Length("content")))["size"] or 0
    return start_for_size(read, user, size // BYTES_IN_A_CELL, back_url=upload.back_url, import_id=upload.pk)


@job_kind("imports.read", title=Message("Reading the file"), roles=(*STAFF, DEPARTMENT), lane=Lane.QUICK)
@collector_paused()
def read(run: Run) -> None:
    unread = Import.everywhere.filter(pk=run.arguments["import_id"], state=Import.State.UNREAD)
    upload = unread.select_related("school").first()
    if upload is None:
        return
    kind, draft = FILE_KINDS[upload.kind], Draft(school=upload.school, upload=upload)
    try:
        with translation.override(run.arguments["language"]):
            kind.read(draft, _fetch_files(upload, run))
            draft.size = draft.size or len(draft.cells) // BYTES_IN_A_CELL
            content = None if kind.is_previewed else kind.load(draft)
            with run.finishing():
                run.result_url = upload.get_absolute_url()
                if unread.update(state=Import.State.DRAFT):  # unless it was discarded meanwhile
                    upload.pieces.all().delete()
                    if kind.is_previewed:
                        draft.save()
                    else:
                        run.result_url = apply_draft(draft, content, run.owner, QueryDict())
    except BadInput:
        unread.delete()
        raise


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django refuses a form with too many files before any view sees it."""
    if not isinstance(exception, TooManyFilesSent):
        return defaults.bad_request(request, exception)
    context = {"error": say(_too_many(settings.DATA_UPLOAD_MAX_NUMBER_FILES)), "back_url": request.get_full_path()}
    return render(request, "imports/refused.html", context, status=400)


def _fetch_files(upload: Import, run: Run) -> Iterator[File]:
    """One at a time, so that only one is in memory."""
    pieces = list(upload.pieces.order_by("pk").values_list("file_number", "file_name", "pk"))
    if not pieces:
        raise BadInput("The file did not arrive whole. Upload it again.")
    cipher = _cipher()
    for (number, name), own in groupby(pieces, key=lambda piece: piece[:2]):
        run.report(number / (pieces[-1][0] + 1), Message("Reading {file}…", file=name))
        sealed = FilePiece.objects.filter(pk__in=[pk for *_, pk in own]).order_by("pk")
        contents = map(bytes, sealed.values_list("content", flat=True))
        yield File(name, b"".join(cipher.decrypt(each[:NONCE_BYTES], each[NONCE_BYTES:], None) for each in contents))


def _cipher() -> AESGCM:
    """A file may hold national IDs, and a database keeps deleted rows in its journal for a while."""
    return AESGCM(salted_hmac("uploaded files", "", algorithm="sha256").digest())


def _too_many(most: int) -> BadInput:
    return BadInput("That is too many files at once. The most is {most}.", most=most)
