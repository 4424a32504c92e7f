"""Writing a school's audit log."""

from collections.abc import Iterable

from apps.core.messages import Message
from apps.schools.models import AuditEntry, School, User

Topic = AuditEntry.Topic


def log(school: School, actor: User | None, topic: Topic, message: Message, *, student_id: int | None = None) -> None:
    """Record what was done. A message holds no student's name, and holds their marks only with `student_id`."""
    log_each(school, actor, topic, [(student_id, message)])


def log_each(school: School, actor: User | None, topic: Topic, entries: Iterable[tuple[int | None, Message]]) -> None:
    AuditEntry.objects.bulk_create(
        AuditEntry(school=school, actor=actor, topic=topic, message=message.to_json(), student_id=student_id)
        for student_id, message in entries
    )
