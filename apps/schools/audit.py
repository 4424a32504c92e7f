"""Writing a school's audit log. An entry stores its event's code, so the sentence may be reworded at any time."""

from collections.abc import Callable, Iterable

from django.conf import settings
from django.utils import translation

from apps.schools.models import AuditEntry, Occurrence, School, User

Topic = AuditEntry.Topic


class Event:
    """A kind of entry, declared in an app's `log_events`. Once released, its code and its values' names stay."""

    def __init__(self, code: str, sentence: str) -> None:
        self.code = code
        AuditEntry.SENTENCES[code] = sentence

    def __call__(self, **values: str | int | float | Callable[[], str]) -> Occurrence:
        """Give a value that depends on the reader's language as a function. It is stored in each."""
        stored = {name: _in_each_language(value) if callable(value) else value for name, value in values.items()}
        return Occurrence(self.code, stored)


def _in_each_language(word: Callable[[], str]) -> dict[str, str]:
    return {language: translation.override(language)(word)() for language, _name in settings.LANGUAGES}


def log(school: School, actor: User | None, topic: Topic, what: Occurrence, *, student_id: int | None = None) -> None:
    """Record what was done. The values hold no student's name, and hold their marks only with `student_id`."""
    log_each(school, actor, topic, [(student_id, what)])


def log_each(
    school: School, actor: User | None, topic: Topic, entries: Iterable[tuple[int | None, Occurrence]]
) -> None:
    AuditEntry.objects.bulk_create(
        AuditEntry(school=school, actor=actor, topic=topic, message=what, student_id=student_id)
        for student_id, what in entries
    )
