"""Workbooks that are too large to write in a request."""

from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from apps.jobs.kinds import hourly
from apps.jobs.models import JobFile
from apps.jobs.running import Run
from apps.ui.downloads import Table, write_workbook

FILE_LIFE = timedelta(hours=1)
# Up to this many rows, writing a workbook is quicker than waiting for a job.
ROWS_IN_A_REQUEST = 1000


def finish_with_workbook(run: Run, name: str, *tables: Table) -> None:
    """End the job on a page that downloads the workbook."""
    content = write_workbook(tables)
    with run.finishing():
        JobFile.objects.create(job=run.job, name=f"{name}.xlsx", content=content)
        run.result_url = reverse("jobs:file", args=[run.job.pk])


@hourly
def delete_old_files() -> None:
    JobFile.objects.filter(at__lt=timezone.now() - FILE_LIFE).delete()
