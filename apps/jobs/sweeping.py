"""Finding jobs that a worker or the queue has lost. `serve` does this, since it outlives both."""

import time
from datetime import timedelta

from django.conf import settings
from django.db import connection
from django.utils import timezone

from apps.core.messages import Message
from apps.jobs.kinds import CHORES, hourly
from apps.jobs.models import Job, Lane, WorkerSighting
from apps.jobs.queueing import call_worker
from apps.jobs.repeating import attempt, repeat

RESENT_PER_SWEEP = 20
SECONDS_BETWEEN_CHORES = 3600
KEEP_ENDED_JOBS = timedelta(days=30)


def sweep_for_ever() -> None:
    repeat(sweep, settings.JOB_LEASE / 6, at_once=True)
    # Not at once: after a night switched off, the workers need a moment to show that they are back.
    repeat(give_up_without_workers, settings.JOB_LEASE)
    while True:
        # One after another, so that they share a connection and do not wait for each other's locks.
        for chore in CHORES:
            attempt(chore)
        connection.close()
        time.sleep(SECONDS_BETWEEN_CHORES)


def sweep() -> None:
    _recover_abandoned()
    for lane in Lane:
        _resend_waiting(lane)


def give_up_without_workers() -> None:
    long_ago = timezone.now() - settings.JOB_WAIT_FOR_WORKER
    answering = WorkerSighting.objects.filter(at__gte=long_ago).values("lane")
    forsaken = Job.objects.filter(state=Job.State.QUEUED, queued_at__lt=long_ago).exclude(lane__in=answering)
    if forsaken.exists():
        no_worker = Message("The background worker is not answering. Tell the person who runs this site.")
        forsaken.update(state=Job.State.ERRORED, message=no_worker.to_json())


@hourly
def forget_old_jobs() -> None:
    Job.objects.filter(queued_at__lt=timezone.now() - KEEP_ENDED_JOBS).exclude(state__in=Job.ACTIVE).delete()


def _recover_abandoned() -> None:
    abandoned = Job.objects.filter(state=Job.State.RUNNING, lease_until__lt=timezone.now())
    if abandoned.exists():
        stopped = Message("The work was interrupted several times. Nothing was changed.")
        abandoned.filter(attempts__gte=settings.JOB_MAX_ATTEMPTS).update(
            state=Job.State.ERRORED, message=stopped.to_json()
        )
        abandoned.update(state=Job.State.QUEUED, progress=0, message=None, queued_at=timezone.now())


def _resend_waiting(lane: Lane) -> None:
    if not settings.REDIS_URL:
        return
    now = timezone.now()
    waiting = Job.objects.filter(state=Job.State.QUEUED, lane=lane, sent_at__lt=now - settings.JOB_LEASE / 3)
    for job in waiting.order_by("queued_at")[:RESENT_PER_SWEEP]:
        Job.objects.filter(pk=job.pk).update(sent_at=now)
        call_worker(lane)
