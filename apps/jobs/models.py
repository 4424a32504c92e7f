import uuid

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from apps.schools.models import School, User


class Lane(models.TextChoices):
    """Each lane has its own workers, so a long job never holds up a teacher's preview."""

    QUICK = "quick"
    LONG = "long"


class Job(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        CANCELLED = "cancelled"
        FAILED = "failed"  # The input was unusable or out of date, and would be so again.
        ERRORED = "errored"  # A bug, a fault or a full queue: trying again may work.

    ACTIVE = (State.QUEUED, State.RUNNING)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    kind = models.CharField(max_length=50)
    lane = models.CharField(max_length=10, choices=Lane)
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    school = models.ForeignKey(School, models.CASCADE, null=True, related_name="+")
    arguments = models.JSONField()
    fingerprint = models.CharField(max_length=64)
    back_url = models.CharField(max_length=2000)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    progress = models.FloatField(default=0)
    message = models.JSONField(null=True)
    result_url = models.CharField(max_length=2000, blank=True)

    # Counts up with every claim, and so tells the worker that holds the job from one that lost it.
    claims = models.PositiveIntegerField(default=0)
    attempts = models.PositiveSmallIntegerField(default=0)
    lease_until = models.DateTimeField(null=True)
    queued_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    sent_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["state", "lane", "queued_at"])]
        constraints = [
            models.UniqueConstraint(
                fields=["fingerprint"], condition=Q(state__in=["queued", "running"]), name="same_job_once_at_a_time"
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("jobs:job", args=[self.id])

    @property
    def is_active(self) -> bool:
        return self.state in self.ACTIVE

    @property
    def may_retry(self) -> bool:
        return self.state in (self.State.CANCELLED, self.State.ERRORED)

    @property
    def milliseconds_to_next_look(self) -> int:
        """A tenth of the wait so far: a quick result shows at once, and a long job is not pestered."""
        return round(min(max(100 * (timezone.now() - self.queued_at).total_seconds(), 25), 500))

    @property
    def is_interrupted(self) -> bool:
        return self.state == self.State.RUNNING and self.lease_until is not None and self.lease_until < timezone.now()


class JobFile(models.Model):
    """A download that a job made for its owner. It may name students, so it is kept only briefly."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True, related_name="file")
    name = models.TextField()
    content = models.BinaryField()
    at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class WorkerSighting(models.Model):
    """When a worker of each lane last showed that it was alive."""

    lane = models.CharField(primary_key=True, max_length=10, choices=Lane)
    at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.lane} at {self.at}"
