"""What each kind of file tells the flow. An app registers its own from its `jobs` module."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import msgspec
from django.conf import settings
from django.http import HttpResponse, QueryDict

from apps.core.messages import BadInput
from apps.imports.flow.drafts import digest_national_id, load_sheets, set_sheets
from apps.imports.gradebook.national_ids import mask_national_ids
from apps.imports.models import Draft
from apps.schools.access import UserRequest
from apps.schools.models import Role, User
from apps.sheets import LIMITS, Limits, Sheet, cell_text, read_sheets
from apps.sheets.limits import MEGABYTE
from apps.ui.pages import render_page, say

Plan = TypeVar("Plan")
Registered = TypeVar("Registered", bound="type[FileKind[Any]]")


class File(NamedTuple):
    name: str
    data: bytes


class FileKind(ABC, Generic[Plan]):
    """`read` runs once. `load` and `plan` run for the preview, and again before `apply`. Any may raise `BadInput`."""

    name: ClassVar[str]  # stored with each upload, so it never changes
    roles: ClassVar[tuple[Role, ...]]
    template: ClassVar[str] = "imports/base_preview.html"
    limits: ClassVar[Limits] = LIMITS  # for all the files of an upload together
    extensions: ClassVar[str] = ".xlsx,.xlsm,.xls,.ods,.csv,.tsv,.txt"
    takes_several: ClassVar[bool] = False
    is_previewed: ClassVar[bool] = True
    do_not_call_in_templates = True

    def read(self, draft: Draft, files: Iterable[File]) -> None:
        """Set `draft.cells`: by default to the files' sheets, with national IDs hashed."""
        set_sheets(draft, self.read_sheets(draft, files))

    def read_sheets(self, draft: Draft, files: Iterable[File]) -> list[Sheet]:
        sheets: list[Sheet] = []
        labels = []
        for name, data in files:
            with naming_the_file(name):
                found = read_sheets(data, self.limits)
                sheets += found
                cells = sum(len(sheet.rows) * len(sheet.rows[0]) for sheet in sheets if sheet.rows)
                self.limits.check_extent(sum(len(sheet.rows) for sheet in sheets), 0, cells)
            labels.append((name, [cell_text(sheet.name) for sheet in found]))
        for sheet in sheets:
            mask_national_ids(sheet, digest_national_id)
        draft.sheet_labels = [
            (title or name) if len(labels) == 1 else name if len(titles) == 1 else f"{name} · {title}"
            for name, titles in labels
            for title in titles
        ]
        return sheets

    def load(self, draft: Draft) -> Any:
        """The content that `plan` is given. Slow work belongs here, where it holds no lock."""
        return load_sheets(draft)

    def load_for_applying(self, draft: Draft) -> Any:
        return self.load(draft)

    @abstractmethod
    def plan(self, draft: Draft, content: Any, user: User) -> Plan:
        """Compare the content with what is stored, and write nothing."""

    def effects(self, plan: Plan) -> object:
        """What confirming would do, in values that JSON can hold. None while something stands in its way."""
        return plan

    def show(self, request: UserRequest, draft: Draft, plan: Plan, context: dict[str, Any]) -> HttpResponse:
        """The preview. It may take answers by POST; a worker may run it, so it has no session and no messages."""
        return render_page(request, self.template, context)

    @abstractmethod
    def apply(self, plan: Plan, draft: Draft, user: User, choices: QueryDict) -> str:
        """Store the plan, and return where the result is shown. `choices` are the fields of the confirming form."""

    def stays_pending(self, plan: Plan, draft: Draft) -> bool:
        """Whether someone else has yet to confirm the rest of the file."""
        return False

    @classmethod
    def file_megabytes(cls) -> int:
        return cls.limits.file_bytes // MEGABYTE

    @classmethod
    def most_files(cls) -> int:
        return settings.DATA_UPLOAD_MAX_NUMBER_FILES if cls.takes_several else 1

    @staticmethod
    def total_megabytes() -> int:
        return settings.MAX_REQUEST_BYTES // MEGABYTE - 1  # The form around the files takes room too.


FILE_KINDS: dict[str, FileKind[Any]] = {}


def file_kind(kind: Registered) -> Registered:
    FILE_KINDS[kind.name] = kind()
    return kind


def fingerprint_effects(kind: FileKind[Plan], plan: Plan, draft: Draft) -> str:
    """Equal only for plans that do the same. Blank for one that cannot be confirmed."""
    effects = kind.effects(plan)
    if effects is None:
        return ""
    return hashlib.sha256(msgspec.json.encode([draft.version, effects], order="deterministic")).hexdigest()


@contextmanager
def naming_the_file(name: str) -> Iterator[None]:
    try:
        yield
    except BadInput as refusal:
        raise BadInput("{file}: {reason}", file=name, reason=say(refusal)) from refusal
