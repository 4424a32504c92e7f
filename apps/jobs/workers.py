"""The two kinds of worker process: Celery's, and the embedded one that `serve` starts."""

import logging
import os
import sys
import time
from collections.abc import Sequence

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from django.urls import reverse
from django.utils import timezone

from apps.jobs.doorbells import wait_for_ring
from apps.jobs.kinds import KINDS
from apps.jobs.models import Lane, WorkerSighting
from apps.jobs.repeating import repeat, repeating
from apps.jobs.running import run_job
from apps.jobs.turns import waiting_line

logger = logging.getLogger(__name__)

# For jobs that no doorbell announced, since a process outside `serve` queued them.
SECONDS_BETWEEN_LOOKS = 1
# Where cores are short, pages and previews come first: a long job then gets a third of a process's usual share.
LONG_LANE_NICENESS = 5


def work(lanes: Sequence[Lane]) -> None:
    """Run jobs until the process is stopped."""
    if Lane.QUICK not in lanes and sys.platform != "win32":
        os.nice(LONG_LANE_NICENESS)
    if settings.WARM_UP:
        # A first start compiles for a while, and jobs that wait meanwhile must not be given up.
        with repeating(lambda: _show_alive(lanes), settings.JOB_LEASE / 3):
            _warm_up(lanes)
    if settings.REDIS_URL:
        _work_for_celery(lanes)
    else:
        _work_embedded(lanes)


def run_next(lanes: Sequence[str] = tuple(Lane)) -> bool:
    """Run the job whose turn it is, or the next one if another worker was quicker. False if none waits."""
    return any(run_job(job_id) for lane in lanes for job_id in waiting_line(lane))


def _warm_up(lanes: Sequence[Lane]) -> None:
    for warm_up in {kind.warm_up for kind in KINDS.values() if kind.lane in lanes and kind.warm_up}:
        try:
            warm_up()
        except Exception:
            logger.exception("Warming up failed. Jobs that do not need this code will still run.")


def _work_embedded(lanes: Sequence[Lane]) -> None:
    repeat(lambda: _show_alive(lanes), settings.JOB_LEASE / 3, at_once=True)
    while True:
        try:
            if not run_next(lanes):
                wait_for_ring(lanes[0], SECONDS_BETWEEN_LOOKS)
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

    reverse(settings.LOGIN_URL)  # Imports every view once, before the forks, since jobs link to their results.
    worker_ready.connect(start_showing, weak=False)
    name = f"{'-'.join(lanes)}-{os.getpid()}@%h"
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", "--queues", ",".join(lanes), "--hostname", name, *quiet])


def _show_alive(lanes: Sequence[Lane]) -> None:
    for lane in lanes:
        WorkerSighting.objects.update_or_create(lane=lane, defaults={"at": timezone.now()})
