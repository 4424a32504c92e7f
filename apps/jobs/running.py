"""Running one job exactly once, whichever kind of worker asks."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F
from django.utils import timezone

from apps.core.messages import BadInput, Message
from apps.db.planner import refresh_statistics
from apps.jobs.kinds import KINDS
from apps.jobs.models import Job
from apps.jobs.repeating import repeating
from apps.schools.access import school_scope
from apps.schools.models import School
from apps.ui.errors import is_disk_full

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_REPORTS = 0.2
DISK_FULL = Message("The server has run out of disk space. Nothing was changed. Tell the person who runs this site.")


class Withdrawn(Exception):
    """The job was cancelled, or given to another worker."""


class Run:
    """One worker's hold on a job."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.owner = job.owner
        self.arguments: dict[str, Any] = job.arguments
        self.result_url = job.back_url
        self.is_finished = False
        self._reported_at = 0.0

    @property
    def school(self) -> School:
        assert self.job.school is not None
        return self.job.school

    def report(self, share: float, step: Message | None = None) -> None:
        """Show progress from 0 to 1. Raises if the job has been cancelled."""
        if step or time.monotonic() - self._reported_at >= SECONDS_BETWEEN_REPORTS:
            self._reported_at = time.monotonic()
            self._update_or_stop(progress=share, **({"message": step.to_json()} if step else {}))

    @contextmanager
    def finishing(self) -> Iterator[None]:
        """The one transaction in which a job writes its results. Set `result_url` in it to say where they are."""
        with transaction.atomic():
            # Locks the job's row, so that it cannot be cancelled or handed on while the results are written.
            self._update_or_stop(progress=1)
            yield
            refresh_statistics()
            self._update_or_stop(state=Job.State.DONE, result_url=self.result_url, message=None)
        self.is_finished = True

    def renew_lease(self) -> None:
        self._update(lease_until=timezone.now() + settings.JOB_LEASE)

    def end(self, state: Job.State, message: Message) -> None:
        self._update(state=state, message=message.to_json())

    def _update(self, **fields: Any) -> int:
        return Job.objects.filter(pk=self.job.pk, state=Job.State.RUNNING, claims=self.job.claims).update(**fields)

    def _update_or_stop(self, **fields: Any) -> None:
        if not self._update(**fields):
            raise Withdrawn


def run_job(job_id: UUID | str) -> bool:
    """Run the job. False if another worker has it or it is over."""
    run = claim(job_id)
    if run is None:
        return False
    try:
        with repeating(run.renew_lease, settings.JOB_LEASE / 4), school_scope(run.job.school_id):
            _work(run)
    except Withdrawn:
        pass
    except BadInput as error:
        run.end(Job.State.FAILED, error.message)
    except Exception as error:
        logger.exception("Job %s (%s) raised.", job_id, run.job.kind)
        if is_disk_full(error):
            run.end(Job.State.ERRORED, DISK_FULL)
        # A job that lost the database runs again when its lease ends.
        elif not isinstance(error, OperationalError | InterfaceError):
            run.end(Job.State.ERRORED, Message("Something went wrong on the server. Nothing was changed."))
    return True


def claim(job_id: UUID | str) -> Run | None:
    with transaction.atomic():
        claimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
            state=Job.State.RUNNING,
            claims=F("claims") + 1,
            attempts=F("attempts") + 1,
            started_at=timezone.now(),
            lease_until=timezone.now() + settings.JOB_LEASE,
        )
        return Run(Job.objects.select_related("owner", "school").get(pk=job_id)) if claimed else None


def _work(run: Run) -> None:
    kind = KINDS[run.job.kind]
    if not run.owner.is_active or run.owner.role not in kind.roles:
        raise BadInput("The person who started this no longer has the right to do it.")
    kind.work(run)
    if not run.is_finished:
        with run.finishing():
            pass
