"""The order in which waiting jobs start: schools take turns, so that no one's long list holds up the others."""

from collections import Counter
from uuid import UUID

from django.db.models import Max, Q

from apps.jobs.models import Job


def waiting_line(lane: str) -> list[UUID]:
    """Each school's oldest job, then each one's second, and so on. The school that was served last comes last.

    The departments' jobs, which belong to no school, share one turn.
    """
    in_lane = Job.objects.filter(lane=lane)
    waiting = list(in_lane.filter(state=Job.State.QUEUED).order_by("queued_at").values_list("pk", "school_id"))
    schools = {school for _job, school in waiting}
    served: dict[int | None, float] = {}
    if len(schools) > 1:
        started = in_lane.filter(Q(school__in=schools) | Q(school=None), started_at__isnull=False)
        served = {school: at.timestamp() for school, at in started.values_list("school").annotate(Max("started_at"))}
    jobs_so_far: Counter[int | None] = Counter()
    turns = {}
    for job, school in waiting:
        jobs_so_far[school] += 1
        turns[job] = (jobs_so_far[school], served.get(school, 0))
    return sorted(turns, key=turns.__getitem__)


def place_in_line(job: Job) -> int | None:
    """1 for the job that starts next. None if it is not waiting."""
    line = waiting_line(job.lane) if job.state == Job.State.QUEUED else []
    return line.index(job.pk) + 1 if job.pk in line else None
