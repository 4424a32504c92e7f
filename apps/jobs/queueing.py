"""Starting, cancelling and retrying jobs."""

import hashlib
import json
import logging
from functools import partial
from typing import Any

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils import timezone

from apps.jobs.kinds import JobKind
from apps.jobs.models import Job
from apps.schools.models import User

logger = logging.getLogger(__name__)


def start_job(kind: JobKind, owner: User, *, back_url: str, **arguments: Any) -> Job:
    """Queue a job in the owner's school. A second press of the button gets the job that the first one started.

    `arguments` are JSON and hold ids, never names or marks. `back_url` is where a failed job's page leads.
    """
    fingerprint = hashlib.sha256(json.dumps([kind.name, owner.pk, arguments], sort_keys=True).encode()).hexdigest()
    job, created = Job.objects.filter(state__in=Job.ACTIVE).get_or_create(
        fingerprint=fingerprint,
        defaults={
            "kind": kind.name,
            "lane": kind.lane,
            "owner": owner,
            "school_id": owner.school_id,
            "arguments": arguments,
            "back_url": back_url,
        },
    )
    if created:
        transaction.on_commit(partial(send, job))
    return job


def cancel(job: Job) -> None:
    """The worker stops at its next report, and can no longer store a result."""
    Job.objects.filter(pk=job.pk, state__in=Job.ACTIVE).update(state=Job.State.CANCELLED, message=None)


def retry(job: Job) -> Job:
    """Queue a job again that did not finish. Returns the job to watch: its twin, if one was started meanwhile."""
    unfinished = Job.objects.filter(pk=job.pk).exclude(state__in=[*Job.ACTIVE, Job.State.DONE])
    try:
        with transaction.atomic():
            if unfinished.update(
                state=Job.State.QUEUED, attempts=0, progress=0, message=None, queued_at=timezone.now()
            ):
                transaction.on_commit(partial(send, job))
    except IntegrityError:
        return Job.objects.filter(fingerprint=job.fingerprint).exclude(pk=job.pk).latest("queued_at")
    return job


def send(job: Job) -> None:
    """Tell Celery of a job. The embedded workers need no telling: they watch the table."""
    if not settings.REDIS_URL:
        return
    from kombu.exceptions import OperationalError

    from config.celery import run_job_task

    try:
        run_job_task.apply_async((str(job.pk),), queue=job.lane)
    except OperationalError:
        logger.warning("Redis did not take job %s; it will be sent again.", job.pk)
