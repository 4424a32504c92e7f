"""Starting, cancelling and retrying jobs."""

import hashlib
import json
import logging
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from apps.core.messages import Message
from apps.jobs.doorbells import ring
from apps.jobs.kinds import JobKind
from apps.jobs.models import Job, Lane
from apps.schools.models import User

logger = logging.getLogger(__name__)

MOST_JOBS_PER_ACCOUNT: dict[str, int] = {Lane.QUICK: 20, Lane.LONG: 10}


def start_job(kind: JobKind, owner: User, *, back_url: str, **arguments: Any) -> Job:
    """Queue a job in the owner's school. A second press of the button gets the job that the first one started.

    `arguments` are JSON and hold ids, never names or marks. `back_url` is where a failed job's page leads.
    Past the owner's cap the job is stored as errored, so that its page says why and offers to try again.
    """
    fingerprint = hashlib.sha256(json.dumps([kind.name, owner.pk, arguments], sort_keys=True).encode()).hexdigest()
    job = Job(kind=kind.name, lane=kind.lane, owner=owner, school_id=owner.school_id, back_url=back_url)
    job.arguments, job.fingerprint = arguments, fingerprint
    with transaction.atomic():
        _lock_jobs_of(owner.pk)
        return _queue(job)


def cancel(job: Job) -> None:
    """The worker stops at its next report, and can no longer store a result."""
    Job.objects.filter(pk=job.pk, state__in=Job.ACTIVE).update(state=Job.State.CANCELLED, message=None)


def retry(job: Job) -> Job:
    """Queue a job again, if that may help. Returns the job to watch: its twin, if one was started meanwhile."""
    with transaction.atomic():
        _lock_jobs_of(job.owner_id)
        job.refresh_from_db()
        return _queue(job) if job.may_retry else job


def call_worker(lane: str) -> None:
    """Say that a job waits in this lane. Which one is next is decided when a worker is free."""
    if not settings.REDIS_URL:
        ring(lane)
        return
    from kombu.exceptions import OperationalError

    from config.celery import run_next_task

    try:
        run_next_task.apply_async((str(lane),), queue=str(lane))
    except OperationalError:
        logger.warning("Redis is not answering; the workers will be called again.")


def _lock_jobs_of(owner_id: int) -> None:
    """Two presses at once must not both find no twin, or both find room under the cap."""
    User.objects.select_for_update(no_key=True).values_list("pk").get(pk=owner_id)


def _queue(job: Job) -> Job:
    active = Job.objects.filter(owner=job.owner_id, state__in=Job.ACTIVE)
    if twin := active.filter(fingerprint=job.fingerprint).first():
        return twin
    job.state, job.message, job.attempts, job.progress = Job.State.QUEUED, None, 0, 0
    job.queued_at = job.sent_at = timezone.now()
    cap = MOST_JOBS_PER_ACCOUNT[job.lane]
    if active.filter(lane=job.lane).count() >= cap:
        too_many = Message("You already have {count} tasks under way. Try again when one has finished.", count=cap)
        job.state, job.message = Job.State.ERRORED, too_many.to_json()
    job.save()
    if job.is_active:
        transaction.on_commit(partial(call_worker, job.lane))
    return job
