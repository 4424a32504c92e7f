"""The Celery application. It only carries job ids: the job's row in the database is the truth."""

from celery import Celery
from django.conf import settings
from kombu.exceptions import OperationalError

app = Celery("nangkhieu", broker=settings.REDIS_URL)
app.conf.update(
    task_ignore_result=True,
    # A lost message is sent again by the sweeper, so a page never waits for Redis to come back.
    task_publish_retry=False,
    broker_transport_options={"socket_connect_timeout": 2, "socket_timeout": 5},
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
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


@app.task(name="run_job")
def run_job_task(job_id: str) -> None:
    from apps.jobs.running import run_job

    run_job(job_id)
