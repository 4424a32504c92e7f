"""Whether the database, the queue and the workers answer."""

from django.conf import settings
from django.db import Error as DatabaseError
from django.utils import timezone

from apps.jobs.models import Lane, WorkerSighting


def check_health() -> dict[str, bool]:
    try:
        recent = WorkerSighting.objects.filter(at__gte=timezone.now() - settings.JOB_LEASE)
        lanes = set(recent.values_list("lane", flat=True))
    except DatabaseError:
        lanes = None
    database = lanes is not None
    return {
        "database": database,
        # Without Redis the queue is the job table.
        "queue": _redis_answers() if settings.REDIS_URL else database,
        **{f"{lane}_worker": lane in (lanes or ()) for lane in Lane},
    }


def _redis_answers() -> bool:
    from config.celery import queue_answers

    return queue_answers()
