"""The kinds of background work. Each app registers its own in its `jobs` module."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from apps.core.messages import Message
from apps.jobs.models import Lane
from apps.schools.models import Role

if TYPE_CHECKING:
    from apps.jobs.running import Run

Work = Callable[["Run"], None]
Chore = Callable[[], None]


@dataclass(frozen=True)
class JobKind:
    name: str
    title: Message
    roles: tuple[Role, ...]
    lane: Lane
    work: Work
    warm_up: Callable[[], None] | None


KINDS: dict[str, JobKind] = {}
CHORES: list[Chore] = []


def job_kind(
    name: str, *, title: Message, roles: tuple[Role, ...], lane: Lane, warm_up: Callable[[], None] | None = None
) -> Callable[[Work], JobKind]:
    """Register work that people with these roles may start. A worker calls `warm_up` when it starts."""

    def register(work: Work) -> JobKind:
        KINDS[name] = JobKind(name, title, roles, lane, work, warm_up)
        return KINDS[name]

    return register


def hourly(chore: Chore) -> Chore:
    """Register tidying that the server does at its start and then every hour, with no school in scope."""
    CHORES.append(chore)
    return chore
