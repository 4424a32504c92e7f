"""Sending a workbook: at once where it is small, and otherwise through a job."""

from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any, NamedTuple

from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.module_loading import import_string

from apps.core.messages import BadInput, Message
from apps.jobs.kinds import hourly, job_kind
from apps.jobs.models import Job, JobFile, Lane
from apps.jobs.queueing import start_job
from apps.jobs.running import Run
from apps.schools.access import DEPARTMENT, STAFF, UserRequest
from apps.ui.downloads import XLSX, Table, download, write_workbook

FILE_LIFE = timedelta(hours=1)
# Up to this many rows, writing a workbook is quicker than waiting for a job.
ROWS_IN_A_REQUEST = 1000


class Workbook(NamedTuple):
    name: str
    rows: int  # in plain rows; one that is costly to word counts as several
    write: Callable[[], Iterable[Table] | bytes]  # the sheets, or a finished file of another kind
    suffix: str = "xlsx"

    @property
    def file_name(self) -> str:
        return f"{self.name}.{self.suffix}"

    def content(self) -> bytes:
        written = self.write()
        return written if isinstance(written, bytes) else write_workbook(written)


def send_file(name: str, content: bytes) -> HttpResponse:
    return download(content, name, "image/svg+xml" if name.endswith(".svg") else XLSX)


def send_workbook(request: UserRequest, plan: Callable[..., Workbook], back_url: str, **ids: Any) -> HttpResponse:
    """`plan(user, query, **ids)` is a module's function that keeps to the user's rights. A worker may call it again."""
    workbook = plan(request.user, request.GET, **ids)
    if workbook.rows <= ROWS_IN_A_REQUEST:
        return send_file(workbook.file_name, workbook.content())
    where = f"{plan.__module__}.{plan.__name__}"
    asked = {"plan": where, "query": request.GET.urlencode(), "language": translation.get_language(), "ids": ids}
    return redirect(start_job(export, request.user, back_url=back_url, **asked))


@job_kind("jobs.export", title=Message("Preparing the file"), roles=(*STAFF, DEPARTMENT), lane=Lane.QUICK)
def export(run: Run) -> None:
    plan = import_string(run.arguments["plan"])
    with translation.override(run.arguments["language"]):
        run.report(0.2, Message("Writing the file…"))
        try:
            workbook = plan(run.owner, QueryDict(run.arguments["query"]), **run.arguments["ids"])
        except Http404:
            raise BadInput("This is no longer there, or you may no longer do it. Reload the page.") from None
        content = workbook.content()
    with run.finishing():
        JobFile.objects.create(job=run.job, name=workbook.file_name, content=content)
        run.result_url = reverse("jobs:file", args=[run.job.pk])


def forget_exports(school_id: int) -> None:
    """For when a student's data goes. An export under way may have read it already, and so starts afresh."""
    Job.objects.filter(school=school_id, kind=export.name, state__in=Job.ACTIVE).update(state=Job.State.QUEUED)
    JobFile.objects.filter(job__school=school_id).delete()


@hourly
def delete_old_files() -> None:
    JobFile.objects.filter(at__lt=timezone.now() - FILE_LIFE).delete()
