"""The two kinds of worker process: Celery's, and the embedded one that watches the job table."""

import logging
import os
import time
from collections.abc import Sequence

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from django.utils import timezone

from apps.jobs.kinds import KINDS
from apps.jobs.models import Job, Lane, WorkerSighting
from apps.jobs.repeating import repeat, repeating
from apps.jobs.running import run_job

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.025


def work(lanes: Sequence[Lane]) -> None:
    """Run jobs until the process is stopped."""
    # A first start compiles for a while, and jobs that wait meanwhile must not be given up.
    with repeating(lambda: _show_alive(lanes), settings.JOB_LEASE / 3):
        for warm_up in {kind.warm_up for kind in KINDS.values() if kind.lane in lanes and kind.warm_up}:
            warm_up()
    if settings.REDIS_URL:
        _work_for_celery(lanes)
    else:
        _watch_table(lanes)


def run_next(lanes: Sequence[Lane] = tuple(Lane)) -> bool:
    """Run the job that has waited longest. False if none waits."""
    waiting = Job.objects.filter(state=Job.State.QUEUED, lane__in=lanes).order_by("queued_at")
    job_id = waiting.values_list("pk", flat=True).first()
    if job_id:
        run_job(job_id)
    return job_id is not None


def _watch_table(lanes: Sequence[Lane]) -> None:
    repeat(lambda: _show_alive(lanes), settings.JOB_LEASE / 3, at_once=True)
    while True:
        try:
            if not run_next(lanes):
                time.sleep(POLL_SECONDS)
        except (OperationalError, InterfaceError):
            logger.exception("The database is not answering.")
            connection.close()
            time.sleep(1)


def _work_for_celery(lanes: Sequence[Lane]) -> None:
    from celery.signals import worker_ready

    from config.celery import app, queue_answers

    def show_alive_while_queue_answers() -> None:
        if queue_answers():
            _show_alive(lanes)

    def start_showing(**signal: object) -> None:
        repeat(show_alive_while_queue_answers, settings.JOB_LEASE / 3, at_once=True)

    worker_ready.connect(start_showing, weak=False)
    name = f"{'-'.join(lanes)}-{os.getpid()}@%h"
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", "--queues", ",".join(lanes), "--hostname", name, *quiet])


def _show_alive(lanes: Sequence[Lane]) -> None:
    for lane in lanes:
        WorkerSighting.objects.update_or_create(lane=lane, defaults={"at": timezone.now()})
