"""The Celery application. It only says that a lane has work: the job's row in the database is the truth."""

import os

from celery import Celery
from django.conf import settings
from django.db import close_old_connections
from kombu.exceptions import OperationalError

# Or each worker would import every view, to repeat the checks that the tests have made.
os.environ["CELERY_SKIP_CHECKS"] = "1"

app = Celery("nangkhieu", broker=settings.REDIS_URL)
app.conf.update(
    task_ignore_result=True,
    # A lost message is sent again by the sweeper, so a page never waits for Redis to come back.
    task_publish_retry=False,
    broker_transport_options={"socket_connect_timeout": 2, "socket_timeout": 5},
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    # Otherwise Celery connects to the database anew for each task.
    CELERY_DB_REUSE_MAX=1000,
    worker_prefetch_multiplier=1,
    worker_hijack_root_logger=False,
)


def queue_answers() -> bool:
    try:
        with app.connection_for_read() as queue:
            queue.ensure_connection(max_retries=0)
    except OperationalError:
        return False
    return True


@app.task(name="run_next")
def run_next_task(lane: str) -> None:
    from apps.jobs.workers import run_next

    close_old_connections()  # As at the start of a request.
    run_next([lane])
