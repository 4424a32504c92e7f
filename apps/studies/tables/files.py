"""The two kinds of file that a study takes. Each is read by a worker, and needs no preview."""

from collections.abc import Iterable
from pathlib import PurePath

import msgspec
from django.http import QueryDict
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.core.messages import BadInput
from apps.imports.flow import File, FileKind, file_kind, receiving
from apps.imports.models import Draft
from apps.jobs.models import Job, JobFile
from apps.schools.access import DEPARTMENT, STAFF
from apps.schools.models import User
from apps.sheets import Limits, read_frame
from apps.sheets.limits import MEGABYTE
from apps.studies.models import StudyTable, start_study, studies_of
from apps.ui.downloads import write_workbook

EVERYONE = (*STAFF, DEPARTMENT)


class StudyFile(FileKind[bytes]):
    roles = EVERYONE
    is_previewed = False

    def load(self, draft: Draft) -> bytes:
        return bytes(draft.cells)

    def plan(self, draft: Draft, content: bytes, user: User) -> bytes:
        return content


@file_kind
class TableFile(StudyFile):
    name = "study table"
    # The bytes allow for twelve in each cell.
    limits = Limits(file_bytes=60 * MEGABYTE, rows=200_000, columns=300, cells=5_000_000)

    def read(self, draft: Draft, files: Iterable[File]) -> None:
        from apps.studies.tables.uploads import prepare_table

        [file] = files
        stored = prepare_table(read_frame(file.data, text=True, limits=self.limits))
        draft.cells = stored.content
        draft.answers = {name: msgspec.to_builtins(getattr(stored, name)) for name in ("rows", "columns", "left_out")}

    def apply(self, plan: bytes, draft: Draft, user: User, choices: QueryDict) -> str:
        study = start_study(user, PurePath(draft.upload.file_names).stem, StudyTable(content=plan, **draft.answers))
        return reverse("studies:set_up", args=[study.pk])


@file_kind
class CasesFile(StudyFile):
    name = "study cases"
    limits = Limits(file_bytes=12 * MEGABYTE, rows=20_000, columns=300, cells=1_000_000)

    def read(self, draft: Draft, files: Iterable[File]) -> None:
        from apps.studies.tables.new_cases import answer_cases

        [file] = files
        study = studies_of(draft.upload.uploader).filter(pk=draft.upload.arguments["study_id"]).first()
        if study is None:
            raise BadInput("This study has been deleted.")
        draft.cells = write_workbook([answer_cases(study, read_frame(file.data, text=True, limits=self.limits))])
        draft.answers = {"name": f"{_('New cases')} - {study}.xlsx"}

    def apply(self, plan: bytes, draft: Draft, user: User, choices: QueryDict) -> str:
        """The answers are a download of the job that is reading the file."""
        reading = Job.objects.filter(kind=receiving.read.name, owner=user, state=Job.State.RUNNING)
        job = reading.get(arguments__import_id=draft.upload_id)
        JobFile.objects.create(job=job, name=draft.answers["name"], content=plan)
        return reverse("jobs:file", args=[job.pk])
